"""Read a stored motion of any kind, with nothing solved again."""

from __future__ import annotations

from pathlib import Path

from hand_retarget.core.errors import InputError
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.attached import read_body_file
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.motion import BODY_KEY, read_motion_file
from hand_retarget.formats.recordings.hands import BODY_KEYS
from hand_retarget.human.source import Source


def read_episode(path: Path, side: str | None = None, source: Source | None = None) -> Episode:
    """Read any robot's motion file, a human body's file, or one hand of a bag."""
    if is_bag(path):  # rosbags is slow to import.
        from hand_retarget.formats.bags.episodes import read_bag_episode
        from hand_retarget.formats.bags.reading import Bag

        return read_bag_episode(Bag(path), side, source or Source())
    archive = Archive(path)
    is_smplh = "poses" in archive.keys and archive.numbers("poses").shape[-1:] in ((156,), (165,))
    if is_smplh or archive.find(BODY_KEY, *BODY_KEYS, "body_pose"):
        return read_body_file(archive, source)
    episode = read_motion_file(archive)
    if side not in (None, *episode.sides):
        raise InputError(f"{path}: is of a {episode.side} hand. Leave --side out.")
    return episode
