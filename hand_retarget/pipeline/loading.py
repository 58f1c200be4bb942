"""An episode from a file of any kind."""

from __future__ import annotations

from pathlib import Path

from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.motion import BODY_KEY, motion_in
from hand_retarget.formats.recordings.hands import BODY_KEYS
from hand_retarget.pipeline.loaded import LoadedEpisode
from hand_retarget.pipeline.of_motions import episode_of
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.scenes import read_scene


def open_episode(path: Path, overrides: Overrides | None = None) -> LoadedEpisode:
    """Read a motion file or a bag, as it is."""
    overrides = overrides or Overrides()
    if is_bag(path):  # rosbags is slow to import.
        from hand_retarget.formats.bags.reading import Bag
        from hand_retarget.pipeline.of_bags import episode_of_bag

        return episode_of_bag(Bag(path), overrides)
    archive = Archive(path)
    if is_of_body(archive):
        return read_scene(archive, overrides).episode
    return episode_of(motion_in(archive), path, overrides)


def is_of_body(archive: Archive) -> bool:
    """Return whether a file holds a body's motion, a human's or a humanoid's."""
    if archive.find(BODY_KEY, *BODY_KEYS, "body_pose"):
        return True
    return "poses" in archive.keys and archive.numbers("poses").shape[-1:] in ((156,), (165,))
