"""What an object is made of."""

from __future__ import annotations

from pydantic import Field

from hand_retarget.core.schema import Schema


class Material(Schema):
    """An object's mass and friction. What is None is the object's known value, or a default."""

    mass_kg: float | None = Field(default=None, ge=0.001, le=50.0, description="The object's mass; a default if unset.")
    friction: float | None = Field(
        default=None, ge=0.01, le=5.0, description="The object's coefficient of friction; a default if unset."
    )
