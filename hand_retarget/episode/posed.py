"""An episode with its robots and meshes loaded, and each part posed in every frame."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hand_retarget.core.sides import SIDES, Side
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.episode import HELD, SIMULATED, Episode
from hand_retarget.episode.material import Material
from hand_retarget.episode.phases import ExpectedContact, Mask
from hand_retarget.episode.tracks import Track
from hand_retarget.robot.geometry.objects import ObjectMesh
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.humanoid.loading import Humanoid
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.parts import ArmPart, BodyPart, HandPart, Part
from hand_retarget.robot.robot import Robot

FLOOR = [0.0, 0.0, 1.0, 0.0]
"""The plane z = 0."""


class PlacedMesh(NamedTuple):
    """Something that stands still."""

    mesh: ObjectMesh
    world_from_mesh: Array


class Hardware(NamedTuple):
    """What is known of a real part at the times `t` of its reports. Each array has a column for each driven joint."""

    t: Array
    target: Array
    """Where the retargeter last asked it to be; NaN before the first joint state."""
    commanded: Array
    """What the driver last sent it; NaN before the first command, and so throughout if it was never enabled."""
    measured: Array
    forces_n: Array
    """NaN where it reports none."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PosedPart:
    """One part of a robot, with a row for each frame.

    Attributes:
        part: What it is.
        joint_positions: (frames, joints), in the order of `model.joint_names`.
        world_from_root: (frames, 4, 4): the pose of its root link; NaN where that is unknown.
        tracked: (frames,): false where its pose was only held.
        hardware: What a real one was sent and reported.
        commands: (frames, driven): the motors' targets, if they were planned apart from the positions.
    """

    part: Part
    joint_positions: Array
    world_from_root: Array
    tracked: Mask
    hardware: Hardware | None = None
    commands: Array | None = None

    @property
    def model(self) -> RobotModel:
        """The part's links and joints."""
        return self.part.model

    @property
    def driven(self) -> Array:
        """(frames, driven): the driven joints' positions."""
        columns = [self.model.joint_names.index(name) for name in self.model.driven_names]
        return self.joint_positions[:, columns]

    @property
    def travel(self) -> Array:
        """(frames, driven): those as shares of their ranges."""
        return (self.driven - self.model.lower) / (self.model.upper - self.model.lower)

    def world_from_links(self, rows: Any = slice(None)) -> Array:
        """Return (frames, links, 4, 4) for some frames, or (links, 4, 4) for one."""
        root_from_links = self.model.link_transforms(self.joint_positions[rows])
        return np.asarray(self.world_from_root[rows, None] @ root_from_links)


@dataclass(frozen=True, eq=False, kw_only=True)
class PosedHand(PosedPart):
    """A hand, and the human hand that it follows.

    Attributes:
        keypoints: (frames, 21, 3): the human's, in metres.
        mode: The retargeter's, if it is known.
    """

    part: HandPart
    keypoints: Array | None = None
    mode: str = ""

    @property
    def hand(self) -> RobotHand:
        """The model with its anatomy."""
        return self.part.hand


@dataclass(frozen=True, eq=False, kw_only=True)
class PosedArms(PosedPart):
    """One arm or two, and what their flanges follow.

    Attributes:
        targets: Each flange's target pose, with the arm's status.
    """

    part: ArmPart
    targets: dict[Side, Track]


@dataclass(frozen=True, eq=False, kw_only=True)
class PosedBody(PosedPart):
    """A humanoid's trunk and limbs, and the human whom they follow.

    Attributes:
        human: (frames, 17, 3): the recorded points, in metres.
        fitted_human: (frames, 17, 3): the same pose, with the robot's proportions.
        stands: Whether the base floats over a floor at z = 0.
    """

    part: BodyPart
    human: Array
    fitted_human: Array
    stands: bool

    @property
    def humanoid(self) -> Humanoid:
        """The model with its markers and capsules."""
        return self.part.humanoid


_SomePart = TypeVar("_SomePart", bound=PosedPart)


@dataclass(frozen=True, eq=False, kw_only=True)
class PosedEpisode:
    """What audits, refinement, exports and pictures work on. `pipeline.loading.load` makes one.

    Attributes:
        stored: The episode, with any mesh or table that the user gave in place of its own.
        name: Its file's.
        robots: One robot, or a hand for each side if nothing joins them.
        parts: Every robot's parts, by name.
        meshes: The scene's objects, under the same names.
        material: The held object's.
        notes: What had to be assumed.
    """

    stored: Episode
    name: str
    robots: list[Robot]
    parts: dict[str, PosedPart]
    meshes: dict[str, ObjectMesh] = field(default_factory=dict)
    material: Material = field(default_factory=Material)
    notes: list[str] = field(default_factory=list)

    @property
    def t(self) -> Array:
        """(frames,): the times, in seconds."""
        return self.stored.t

    @property
    def period_s(self) -> float:
        """The usual time between frames."""
        steps_s = np.diff(self.t)
        forward_s = steps_s[steps_s > 0.0]
        return float(np.median(forward_s)) if len(forward_s) else 1.0

    def frames(self, duration_s: float) -> int:
        """Return how many frames last so long: one at least."""
        return max(1, round(duration_s / self.period_s))

    def parts_of(self, kind: type[_SomePart]) -> list[_SomePart]:
        """Return the parts of one class, such as `PosedArms`."""
        return [part for part in self.parts.values() if isinstance(part, kind)]

    @property
    def hands(self) -> dict[str, PosedHand]:
        """The hands, by side."""
        return {hand.part.name: hand for hand in self.parts_of(PosedHand)}

    @property
    def tracked(self) -> Mask:
        """(frames,): whether any part follows its input."""
        return np.asarray(np.any([part.tracked for part in self.parts.values()], axis=0))

    def robot_of(self, part: PosedPart) -> Robot:
        """Return the robot that a part belongs to."""
        return next(robot for robot in self.robots if part.part.name in robot.parts)

    def joint_positions(self, robot: Robot, rows: Any = slice(None)) -> Array:
        """Return (frames, joints) of a whole robot, or (joints,) for one frame."""
        positions = np.tile(robot.home, (*np.shape(self.t[rows]), 1))
        for name, part in robot.parts.items():
            positions[..., part.columns] = self.parts[name].joint_positions[rows]
        return positions

    def world_from_links(self, robot: Robot, rows: Any = slice(None)) -> Array:
        """Return (frames, links, 4, 4) of a whole robot, or (links, 4, 4) for one frame."""
        root_from_links = robot.model.link_transforms(self.joint_positions(robot, rows))
        return np.asarray(self.parts[robot.name].world_from_root[rows, None] @ root_from_links)

    def with_parts(self, *parts: PosedPart) -> PosedEpisode:
        """Return the episode with some parts posed otherwise."""
        return replace(self, parts=self.parts | {posed.part.name: posed for posed in parts})

    def with_tracks(self, tracks: dict[str, Track]) -> PosedEpisode:
        """Return the episode with tracks added or replaced. Its parts stay as they are posed."""
        return replace(self, stored=self.stored.changed(tracks))

    @property
    def frozen(self) -> dict[str, Array]:
        """What refinement must leave alone: a body file's own arrays, and every part but the hands."""
        frozen = dict(self.stored.provenance.frozen)
        for name, part in self.parts.items():
            if name not in self.hands:
                frozen[name] = part.joint_positions
                frozen["base"] = part.world_from_root
        return frozen

    @property
    def object(self) -> ObjectMesh | None:
        """The object that is picked up."""
        return self.meshes.get(HELD)

    @property
    def object_poses(self) -> Array | None:
        """(frames, 7): that object's poses beside the robot, so simulated ones if there are any; NaN where unknown."""
        return self.stored.values(SIMULATED if SIMULATED in self.stored.tracks else HELD)

    @property
    def recorded_poses(self) -> Array | None:
        """(frames, 7): its poses as the human moved it."""
        return self.stored.values(HELD if HELD in self.stored.tracks else SIMULATED)

    @property
    def rests(self) -> Array | None:
        """(N, 7): its poses on its supports, if a task states them."""
        held = self.stored.scene.objects.get(HELD)
        return held.rests if held else None

    @property
    def clutter(self) -> list[PlacedMesh]:
        """The other objects that a task states."""
        return [
            PlacedMesh(self.meshes[name], from_poses(other.rests[0]))
            for name, other in self.stored.scene.objects.items()
            if name != HELD and other.rests is not None
        ]

    @cached_property
    def expected(self) -> ExpectedContact | None:
        """The contact that a task states."""
        if not self.stored.phases:
            return None
        labels = {name.removeprefix("label/"): track.values for name, track in self.stored.tracks.items()}
        touches = {str(side): labels[f"{side}_hand_object"] for side in SIDES}
        contact = {side: mask for side, mask in touches.items() if mask.any()}
        return ExpectedContact(self.stored.phases, contact, labels["object_carried"], labels["object_support"])

    @property
    def table(self) -> list[float] | None:
        """The plane that nothing may pass: the scene's table, or the floor under a body that stands."""
        if any(body.stands for body in self.parts_of(PosedBody)):
            return FLOOR
        return self.stored.scene.table

    @property
    def up(self) -> Array:
        """(3,): the table's normal, or else z."""
        normal = np.array((self.table or FLOOR)[:3])
        return normal / np.linalg.norm(normal)

    @property
    def skeleton(self) -> Array | None:
        """(frames, 17, 3): the human body to draw, with the robot's proportions if it was fitted."""
        return self.stored.values("human/fitted" if "human/fitted" in self.stored.tracks else "human/body")
