"""One hand's topics, recorded or live, brought onto the timeline of its joint states."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.formats.messages import latest, seconds
from hand_retarget.human.hand_statistics import survey
from hand_retarget.pipeline.loaded import Hardware, LoadedHand
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.transforms import Array, from_poses

_STALE_S = 0.25
_SAME_S = 1e-6


class Sample(NamedTuple):
    """A message's time and content."""

    t: float
    value: Any


@dataclass
class Streams:
    """Joint states are mappings from name to position, poses are seven numbers, and keypoints are (21, 3)."""

    joint_states: list[Sample] = field(default_factory=list)
    commanded_joint_states: list[Sample] = field(default_factory=list)
    measured_joint_states: list[Sample] = field(default_factory=list)
    keypoints: list[Sample] = field(default_factory=list)
    base_poses: list[Sample] = field(default_factory=list)
    object_poses: list[Sample] = field(default_factory=list)

    @property
    def t(self) -> Array:
        """The joint states' times."""
        return np.array([sample.t for sample in self.joint_states])

    def track(self, hand: RobotHand, mode: str) -> LoadedHand:
        """Return the hand as it was published."""
        t, keypoints, tracked = self.t, None, np.ones(len(self.joint_states), bool)
        if self.keypoints:
            keypoints = _latest_values(self.keypoints, t, (21, 3), _STALE_S)
            tracked = survey(keypoints, hand.side).good
        bases = from_poses(_latest_values(self.base_poses, t, (7,), _STALE_S))
        positions = _positions(self.joint_states, hand.model)
        return LoadedHand(hand, positions, bases, tracked, keypoints, mode, self._hardware(hand.model))

    def object_track(self) -> Array | None:
        """Return the object's pose in each frame, if it has any. The newest stands until another comes."""
        return _latest_values(self.object_poses, self.t, (7,), np.inf) if self.object_poses else None

    def _hardware(self, model: RobotModel) -> Hardware | None:
        if not self.measured_joint_states:
            return None
        driven = [model.joint_names.index(name) for name in model.driven_names]
        t = np.array([sample.t for sample in self.measured_joint_states])

        def at_reports(samples: list[Sample]) -> Array:
            rows = (
                [Sample(one.t, row[driven]) for one, row in zip(samples, _positions(samples, model), strict=True)]
                if samples
                else []
            )
            return _latest_values(rows, t, (len(driven),), np.inf)

        streams = (self.joint_states, self.commanded_joint_states, self.measured_joint_states)
        target, commanded, measured = map(at_reports, streams)
        return Hardware(t, target, commanded, measured, np.full_like(measured, np.nan))


def joints_of(message: Any) -> dict[str, float]:
    """Return a JointState's positions by name."""
    return dict(zip(message.name, message.position, strict=False))


def base_pose_of(message: Any, root_frame: str) -> Sample | None:
    """Return the pose of a frame in its parent, if a TFMessage has it."""
    for edge in message.transforms:
        if edge.child_frame_id.lstrip("/") == root_frame:
            shift, turn = edge.transform.translation, edge.transform.rotation
            return Sample(seconds(edge.header.stamp), (shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w))
    return None


def _latest_values(samples: list[Sample], at_s: Array, shape: tuple[int, ...], within_s: float) -> Array:
    times_s = np.array([*(sample.t for sample in samples), np.inf])
    rows = latest(times_s[:-1], at_s + _SAME_S)
    values = np.array([*(sample.value for sample in samples), np.full(shape, np.nan)], np.float64)
    found: Array = values[np.where(at_s - times_s[rows] <= within_s, rows, -1)]
    return found


def _positions(samples: list[Sample], model: RobotModel) -> Array:
    """Followers that a publisher leaves out are where their couplings put them."""
    if lacking := [name for name in model.driven_names if any(name not in sample.value for sample in samples)]:
        raise InputError(
            f"The joint states lack {', '.join(lacking)}. Give the robot and the URDF that they were published for."
        )
    found = np.array([[sample.value.get(name, np.nan) for name in model.joint_names] for sample in samples])
    coupled = model.expand(found[:, [model.joint_names.index(name) for name in model.driven_names]])
    return np.where(np.isnan(found), coupled, found)
