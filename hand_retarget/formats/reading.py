"""Read a stored episode of any kind, with nothing solved again."""

from __future__ import annotations

from pathlib import Path

from hand_retarget.core.errors import InputError
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.attached import read_body_file
from hand_retarget.formats.bags.summary import bag_of, is_bag
from hand_retarget.formats.motion import BODY_KEY, read_motion_file
from hand_retarget.formats.recordings.arrays import BODY_KEYS
from hand_retarget.formats.recordings.foreign import refuse_foreign
from hand_retarget.human.source import Source

_BODY_POSE_SIZES = (66, 72, 156, 165)
"""The length of a row of `poses` in a body alone, SMPL, SMPL+H and SMPL-X."""


def is_recorded(path: Path) -> bool:
    """Return whether a path is a bag or a demonstration's folder."""
    return bag_of(path) != path or is_bag(path)


def read_episode(path: Path, side: str | None = None, source: Source | None = None, with_human: bool = True) -> Episode:
    """Read any robot's motion file, a human body's file, a bag or a demonstration.

    Args:
        path: The file or the folder.
        side: The one hand to take from a bag or a demonstration. Without it, every part is read.
        source: The conventions of the human's poses. A demonstration states its own.
        with_human: Whether to decode a bag's input. That takes most of the time, and may need a human model's files.

    Returns:
        The episode. A recorded one's tracks and cameras keep their own times, all on the recorder's clock.

    Raises:
        RetargetError: The input is missing, damaged, or holds no robot's or body's motion.
    """
    if is_recorded(path):
        from hand_retarget.formats.recorded import read_recorded  # rosbags is slow to import.

        return read_recorded(path, side, source, with_human)
    refuse_foreign(path)
    archive = Archive(path)
    if _is_of_a_body(archive):
        return read_body_file(archive, source)
    episode = read_motion_file(archive)
    if side not in (None, *episode.sides):
        raise InputError(f"{path}: is of a {episode.side} hand. Leave --side out.")
    return episode


def _is_of_a_body(archive: Archive) -> bool:
    if archive.find(BODY_KEY, *BODY_KEYS, "body_pose", "pose_body"):
        return True
    if "poses" not in archive.keys:
        return False
    poses = archive.numbers("poses")
    return poses.ndim > 0 and poses.shape[-1] in _BODY_POSE_SIZES
