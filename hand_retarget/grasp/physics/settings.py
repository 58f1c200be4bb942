"""What a user may say about planning in physics."""

from __future__ import annotations

from pydantic import Field

from hand_retarget.episode.material import Material


class PhysicsSettings(Material):
    """The planner's settings, besides the object's mass and friction.

    Attributes:
        seed: The same seed gives the same plan, unless the budget runs out.
        budget_s: The most CPU time that the search for one pick-up may take.
    """

    seed: int = Field(default=0, ge=0)
    budget_s: float = Field(default=30.0, gt=0.0)
