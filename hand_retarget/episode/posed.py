"""An episode with its models loaded and posed in every frame, for audits, refinement and pictures."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import ExpectedContact, Mask
from hand_retarget.episode.tracks import Track
from hand_retarget.robot.arm.loading import ArmRobot
from hand_retarget.robot.geometry.objects import ObjectMesh
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.humanoid.loading import Humanoid


class PlacedMesh(NamedTuple):
    """Something that stands still."""

    mesh: ObjectMesh
    world_from_mesh: Array


class Hardware(NamedTuple):
    """What is known of a real hand at the times `t` of its reports. Each array has a column for each driven joint."""

    t: Array
    target: Array
    """Where the retargeter last asked it to be; NaN before the first joint state."""
    commanded: Array
    """What the driver last sent it; NaN before the first command, and so throughout if it was never enabled."""
    measured: Array
    forces_n: Array
    """NaN where the hand reports none."""


@dataclass(frozen=True, eq=False)
class LoadedHand:
    """One hand, with a row for each frame."""

    hand: RobotHand
    joint_positions: Array
    """In the order of `hand.model.joint_names`."""
    world_from_root: Array
    """(frames, 4, 4); NaN where it is unknown."""
    tracked: Mask
    """False where the pose was only held."""
    keypoints: Array | None = None
    """Of the human hand that it follows."""
    mode: str = ""
    hardware: Hardware | None = None
    commands: Array | None = None
    """The driven joints' targets, if they were planned apart from the positions."""

    @property
    def driven(self) -> Array:
        """The driven joints' positions."""
        model = self.hand.model
        return self.joint_positions[:, [model.joint_names.index(name) for name in model.driven_names]]

    @property
    def travel(self) -> Array:
        """Those as shares of their ranges."""
        model = self.hand.model
        return (self.driven - model.lower) / (model.upper - model.lower)

    def world_from_links(self, rows: Any = slice(None)) -> Array:
        """Return (frames, links, 4, 4)."""
        transforms: Array = self.world_from_root[rows, None] @ self.hand.model.link_transforms(
            self.joint_positions[rows]
        )
        return transforms


@dataclass(frozen=True, eq=False)
class LoadedBody:
    """A humanoid, with a row for each frame. `human` and `fitted_human` are the common 17 points."""

    humanoid: Humanoid
    joint_positions: Array
    world_from_root: Array
    tracked: Mask
    human: Array
    fitted_human: Array
    stands: bool
    """Whether its base floats over a floor at z = 0."""

    def world_from_links(self, rows: Any = slice(None)) -> Array:
        """Return (frames, links, 4, 4)."""
        return np.asarray(
            self.world_from_root[rows, None] @ self.humanoid.model.link_transforms(self.joint_positions[rows])
        )


@dataclass(frozen=True, eq=False)
class LoadedArms:
    """One arm or two, with a row for each frame. `joint_positions` has the hands' joints too."""

    robot: ArmRobot
    joint_positions: Array
    targets: dict[Side, Track]

    @property
    def driven(self) -> Array:
        """The positions of the arms' driven joints."""
        return self.joint_positions[:, list(map(self.robot.model.joint_names.index, self.robot.arms.driven_names))]


@dataclass(frozen=True, eq=False)
class LoadedEpisode:
    """`hands` is keyed by side."""

    name: str
    t: Array
    hands: dict[str, LoadedHand]
    object: ObjectMesh | None = None
    object_poses: Array | None = None
    """(frames, 7): position and xyzw quaternion, NaN where unknown."""
    table: list[float] | None = None
    refinement: dict[str, Any] | None = None
    """The record of `refine`, if that made this episode."""
    notes: list[str] = field(default_factory=list)
    body: LoadedBody | None = None
    arms: LoadedArms | None = None
    human: Array | None = None
    """The common 17 points, if the hands are a human body's."""
    expected: ExpectedContact | None = None
    rests: Array | None = None
    """The object's poses on its supports. A task states these two, and the clutter."""
    clutter: list[PlacedMesh] = field(default_factory=list)
    scene_origin_xy: list[float] | None = None
    frozen: dict[str, Array] = field(default_factory=dict)
    """The arrays of a body, which refinement must leave alone."""
    wanted_poses: Array | None = None
    """The recorded poses, if `object_poses` are simulated ones."""
    mass_kg: float | None = None
    friction: float | None = None
    """The object's, if they were given."""

    @property
    def recorded_poses(self) -> Array | None:
        """The object's poses as the human moved it."""
        return self.object_poses if self.wanted_poses is None else self.wanted_poses

    @property
    def period_s(self) -> float:
        """The usual time between frames."""
        steps_s = np.diff(self.t)
        return float(np.median(steps_s[steps_s > 0.0])) if (steps_s > 0.0).any() else 1.0

    @property
    def skeleton(self) -> Array | None:
        """The common 17 points to draw, if there is a body."""
        return self.body.fitted_human if self.body else self.human

    @property
    def up(self) -> Array:
        """The table's normal, or else z."""
        return np.array(self.table[:3]) / np.linalg.norm(self.table[:3]) if self.table else np.array([0.0, 0.0, 1.0])

    def frames(self, duration_s: float) -> int:
        """Return how many frames last so long: one at least."""
        return max(1, round(duration_s / self.period_s))
