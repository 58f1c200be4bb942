"""What a user may say about planning in physics."""

from __future__ import annotations

from pydantic import Field

from hand_retarget.core.schema import Schema


class PhysicsSettings(Schema):
    """A mass or a friction that is None is the object's known one, or a default. `budget_s` is CPU time a pick-up."""

    mass_kg: float | None = Field(default=None, ge=0.001, le=50.0)
    friction: float | None = Field(default=None, ge=0.01, le=5.0)
    seed: int = Field(default=0, ge=0)
    budget_s: float = Field(default=30.0, gt=0.0)
