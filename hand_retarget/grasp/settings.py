"""What a user may adjust in a refinement."""

from __future__ import annotations

from pydantic import Field

from hand_retarget.core.schema import Schema

TERMS = ("contact", "penetration", "self_penetration", "force_closure", "nearness", "smoothness")


class RefineSettings(Schema):
    """Each of `TERMS` is a weight, and 0 turns it off. Lengths count in mm, and angles in tenths of a radian."""

    contact: float = Field(default=1.0, ge=0.0, description="Draws the pads to the object.")
    penetration: float = Field(default=2.0, ge=0.0, description="Pushes the hand out of the object and the table.")
    self_penetration: float = Field(default=10.0, ge=0.0, description="Keeps the hand's parts out of each other.")
    force_closure: float = Field(default=1.0, ge=0.0, description="Balances the thumb's push against the fingers'.")
    nearness: float = Field(default=0.1, ge=0.0, description="Keeps the pose near the input's.")
    smoothness: float = Field(default=3.0, ge=0.0, description="Keeps the change alike from frame to frame.")
    delta_rad: float = Field(default=0.6, gt=0.0, le=3.2, description="The most that a driven joint may change.")
    wrist_m: float = Field(default=0.0, ge=0.0, le=0.03, description="The most that the wrist may shift.")
    wrist_deg: float = Field(default=0.0, ge=0.0, le=20.0, description="The most that it may turn.")
    blend_s: float = Field(default=0.15, ge=0.0, le=2.0, description="The change fades in and out over this time.")
    start_gap_m: float = Field(default=0.025, gt=0.0, description="A hand farther from a carried object is refused.")
    steps: int = Field(default=60, ge=1, le=100_000, description="Adam's.")

    @property
    def moves_wrist(self) -> bool:
        """Whether the wrist may change at all."""
        return self.wrist_m > 0.0 or self.wrist_deg > 0.0
