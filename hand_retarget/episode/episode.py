"""An episode: named tracks, the scene that they move in, and where they came from."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hand_retarget.core.sides import SIDES, Side
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Window
from hand_retarget.episode.tracks import Track

BODY = "body"
ARM = "arm"
HEAD = "human/head"
HELD = "object/held"
SIMULATED = "object/simulated"


@dataclass(frozen=True, eq=False)
class SceneObject:
    """A mesh's file, and the (N, 7) poses in which the object is known to rest."""

    mesh: str
    rests: Array | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    """References only: `pipeline.loading` loads the models. An object that moves is keyed by its track's name."""

    objects: dict[str, SceneObject] = field(default_factory=dict)
    table: list[float] | None = None
    """The plane (a, b, c, d), where a x + b y + c z >= d is above it."""
    description: str = ""
    """The robot's URDF, if a bag holds it and names no file."""
    origin_xy: list[float] | None = None

    @property
    def held_mesh(self) -> str | None:
        """The file of the object that is picked up."""
        return self.objects[HELD].mesh if HELD in self.objects else None

    def holding(self, mesh: str | None) -> Scene:
        """Return the scene with this mesh as the object that is picked up, if one is given."""
        held = replace(self.objects.get(HELD, SceneObject("")), mesh=mesh or "")
        return replace(self, objects=self.objects | {HELD: held}) if mesh else self


@dataclass(frozen=True, eq=False)
class Provenance:
    """`name` and `sha256` are those of the recording that the episode began as."""

    name: str
    sha256: str = ""
    source: dict[str, Any] = field(default_factory=dict)
    """The fields of `Source` with which it was read."""
    layout: str = ""
    notes: tuple[str, ...] = ()
    """What had to be assumed, or was found damaged."""
    recipe: dict[str, Any] = field(default_factory=dict)
    """The arguments of the retargeter that made the robot's tracks. They name the robot."""
    refinement: dict[str, Any] | None = None
    to_ros_axes: Array = field(default_factory=lambda: np.eye(3))
    """What the file's rows of points were multiplied by."""
    frozen: dict[str, Array] = field(default_factory=dict)
    """A body file's own arrays, which refinement must leave alone."""
    physics: dict[str, Any] | None = None
    """The settings and the verdict of planning in simulation."""


@dataclass(frozen=True, eq=False)
class Episode:
    """A track's name says its role. docs/architecture.md lists them: `human/right`, `right/joints` and so on.

    The first track sets the frames. Only a real hand's tracks have times of their own.
    """

    tracks: dict[str, Track]
    provenance: Provenance
    scene: Scene = field(default_factory=Scene)
    phases: list[Window] = field(default_factory=list)

    @property
    def t(self) -> Array:
        """The frames' times."""
        return next(iter(self.tracks.values())).t

    @property
    def has_body(self) -> bool:
        """Whether it is of a whole body, rather than of one hand."""
        return f"human/{BODY}" in self.tracks

    @property
    def has_arms(self) -> bool:
        """Whether its robot is one arm or two, with their hands."""
        return f"{ARM}/joints" in self.tracks

    @property
    def sides(self) -> list[Side]:
        """The sides of its hands."""
        return [side for side in SIDES if self.tracks.keys() & {f"human/{side}", f"{side}/joints"}]

    @property
    def side(self) -> Side:
        """The side of an episode of one hand."""
        return self.sides[0]

    @property
    def robot(self) -> str:
        """What the names of the robot's tracks begin with."""
        return BODY if self.has_body else ARM if self.has_arms else self.side

    @property
    def human(self) -> Track:
        """The human's body, or else their one hand."""
        return self.tracks[f"human/{BODY if self.has_body else self.side}"]

    def values(self, name: str) -> Array | None:
        """Return a track's values, if the episode has that track."""
        return self.tracks[name].values if name in self.tracks else None

    def changed(self, tracks: dict[str, Track] | None = None, **provenance: Any) -> Episode:
        """Return the episode with tracks added or replaced, and with fields of its provenance set."""
        return replace(self, tracks=self.tracks | (tracks or {}), provenance=replace(self.provenance, **provenance))
