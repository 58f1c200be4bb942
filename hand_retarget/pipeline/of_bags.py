"""A bag as an episode: what was published, with nothing solved again."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES, Side
from hand_retarget.formats.bags.poses import input_topics, read_bag_poses, timed_messages
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.messages import read_object_pose, seconds
from hand_retarget.formats.recordings.hands import as_recording
from hand_retarget.human.source import Source
from hand_retarget.pipeline.loaded import LoadedEpisode
from hand_retarget.pipeline.overrides import Overrides, hand_of
from hand_retarget.pipeline.streams import Sample, Streams, base_pose_of, joints_of
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile

_SAME_CLOCK_S = 1.0


def episode_of_bag(bag: Bag, overrides: Overrides) -> LoadedEpisode:
    """Return one hand of a bag, on the robot that the bag describes."""
    path, recipe = bag.path, bag.summary.retargeting
    found = {side: topic for topic in bag.counts for side in SIDES if topic.endswith(f"/hand/{side}/joint_states")}
    if overrides.side:
        found = {side: topic for side, topic in found.items() if side == overrides.side}
    if len(found) != 1:
        problem = f"has no /hand/{overrides.side or '<side>'}/joint_states. Retarget it with `hand-retarget run` first."
        raise InputError(f"{path}: {'has both hands. Choose one with --side.' if found else problem}")
    ((side, topic),) = found.items()
    prefix = topic.rpartition("/")[0]
    descriptions = [message for message in bag.messages if message.topic == f"{prefix}/robot_description"]
    if descriptions and not (overrides.urdf or recipe):
        hand = _described_hand(overrides.robot or "inspire", side, bag.decoded(descriptions[-1]).data)
    else:
        hand = hand_of(path, recipe | {"side": side}, overrides)
    try:
        streams = _streams(bag, prefix, side, f"{side}/{hand.model.link_names[0]}", overrides.source or Source())
        if not streams.joint_states:
            raise InputError(f"{topic} has no message that can be read. Record it again.")
        track = streams.track(hand, overrides.mode or recipe.get("mode", ""))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    mesh = recipe.get("object_mesh") or _shown_mesh(bag, prefix)
    scene = overrides.scene(mesh, streams.object_track(), recipe.get("table"))
    return LoadedEpisode(path.resolve().name, streams.t, {side: track}, *scene, notes=[*bag.notes, *hand.notes])


@lru_cache(maxsize=4)
def _described_hand(robot: str, side: Side, description: str) -> RobotHand:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "robot_description")).write_text(description)
        return load_hand(load_profile(robot), side, file)


def _streams(bag: Bag, prefix: str, side: str, root_frame: str, source: Source) -> Streams:
    streams = Streams()
    for name in ("joint_states", "commanded_joint_states", "measured_joint_states"):
        messages, t = timed_messages(bag, f"{prefix}/{name}")
        streams = replace(streams, **{name: list(map(Sample, t, map(joints_of, messages)))})
    messages, t = timed_messages(bag, f"{prefix}/object_pose")
    if messages:
        poses = source.object_poses_to_ros(np.array([read_object_pose(message) for message in messages]))
        streams.object_poses = list(map(Sample, t, poses))
    if source.topic or input_topics(bag, side):
        recording = as_recording(read_bag_poses(bag, side, source), side, source, bag.path.name)
        streams.keypoints = list(map(Sample, recording.t, recording.keypoints))
    streams.base_poses = list(_base_poses(bag, f"{prefix}/joint_states", root_frame))
    return streams


def _base_poses(bag: Bag, joints_topic: str, root_frame: str) -> Iterator[Sample]:
    """Where a tracker has a clock of its own, TF is on the ROS clock, and belongs to the joint state before it."""
    joints_s = 0.0
    for message in bag.messages:
        with contextlib.suppress(InputError):  # A damaged one leaves its frame without a base, which the audit reports.
            if message.topic == joints_topic:
                joints_s = seconds(bag.decoded(message).header.stamp)
            elif message.topic == "/tf" and (base := base_pose_of(bag.decoded(message), root_frame)):
                is_restamped = base.t and joints_s and abs(base.t - joints_s) >= _SAME_CLOCK_S
                yield base._replace(t=joints_s) if is_restamped else base


def _shown_mesh(bag: Bag, prefix: str) -> str | None:
    markers = timed_messages(bag, f"{prefix}/object")[0]
    return unquote(markers[-1].mesh_resource.removeprefix("file://")) if markers else None
