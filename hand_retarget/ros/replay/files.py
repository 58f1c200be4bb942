"""An `.npz` file as the messages that a bag of it would hold."""

from __future__ import annotations

from pathlib import Path

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.codecs import serialized
from hand_retarget.formats.bags.motion import motion_messages
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.reading import read_episode
from hand_retarget.formats.recordings.hands import read_recording
from hand_retarget.human.source import Source
from hand_retarget.pipeline.overrides import Overrides, robot_of


def file_messages(path: Path, side: str | None, source: Source, urdf: str) -> list[Stored]:
    """Return a motion's topics, or a recording's inputs, in metres and ROS's axes."""
    if "joint_positions" in Archive(path).keys:
        episode = read_episode(path, side)
        if episode.root not in SIDES:
            raise InputError(f"{path}: is not a hand's motion, and only a hand's is replayed. Open it with `view`.")
        model = robot_of(path, episode, Overrides(urdf=Path(urdf) if urdf else None)).model
    else:
        episode = read_recording(path, side, source)
        model = None
    timed = motion_messages(episode, model)
    return [Stored(topic, message.__msgtype__, at_ns, serialized(message)) for topic, at_ns, message in timed]
