"""A task file: what is carried, from where to where, by which hand, and when."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, model_validator

from hand_retarget.core.schema import Schema, Versioned
from hand_retarget.robot.hand.profile import Offset

Category = Literal["cup", "bottle", "bowl", "box", "ball", "tool", "other"]
Phase = Literal["attach", "carry", "release", "place"]
UPRIGHT: tuple[Category, ...] = ("cup", "bottle", "bowl")


class Place(Schema):
    """A pose in the motion's own axes, from the scene's origin. With no quaternion (xyzw), the mesh's z is up."""

    position: Offset
    quaternion: tuple[float, float, float, float] | None = None

    @model_validator(mode="after")
    def _check_turn(self) -> Place:
        if self.quaternion and not any(self.quaternion):
            raise ValueError("The quaternion is zero. Give x, y, z, w, or leave it out.")
        return self


class Clutter(Place):
    """Something that must not be touched."""

    mesh: Path


class Rules(Schema):
    """The same for every case, and recorded with each."""

    reach_m: float = Field(
        default=0.15, gt=0.0, description="The most that the object is moved into or out of a grasp."
    )
    palm_gap_m: float = Field(default=0.002, ge=0.0, description="Between the palm and the object.")
    pause_m: float = Field(default=0.01, gt=0.0, description="The hand is at a place while this near its nearest.")
    attach_s: float = Field(default=0.7, gt=0.0, description="The length of a proposed attach window.")
    settle_s: float = Field(default=0.4, gt=0.0, description="The object's time to come into the grasp, or to rest.")
    release_s: float = Field(
        default=0.6, gt=0.0, description="A proposed release lasts until so long after the hand leaves."
    )


class Task(Versioned):
    """Meshes are relative to the file. A window is its first frame, and the one after its last."""

    object_mesh: Path
    category: Category = "other"
    hand: Literal["left", "right", "both"]
    start: Place
    support: Place
    windows: dict[Phase, tuple[NonNegativeInt, NonNegativeInt]] = Field(default={})
    clutter: list[Clutter] = Field(default=[])
    scene_origin_xy: tuple[float, float] | None = None
    rules: Rules = Rules()

    @property
    def sides(self) -> tuple[str, ...]:
        """The active hands."""
        return ("left", "right") if self.hand == "both" else (self.hand,)
