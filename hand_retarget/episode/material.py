"""What an object is made of."""

from __future__ import annotations

from pydantic import Field

from hand_retarget.core.schema import Schema


class Material(Schema):
    """An object's mass and friction. Only an object of the YCB set, whose mass is known, can do without the mass."""

    mass_kg: float | None = Field(
        default=None, ge=0.001, le=50.0, description="The object's mass; needed unless it is of the YCB set."
    )
    friction: float | None = Field(
        default=None, ge=0.01, le=5.0, description="The object's coefficient of friction; 1 if unset."
    )
