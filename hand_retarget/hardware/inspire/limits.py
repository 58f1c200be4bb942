"""What the driver holds a hand to."""

from __future__ import annotations

from pydantic import Field, model_validator

from hand_retarget.core.schema import Schema
from hand_retarget.hardware.inspire.registers import FULL_SPEED, SLOWEST_COUNTS_PER_S


class Limits(Schema):
    """The settings of an Inspire hand's driver."""

    speed: int = Field(default=600, ge=10, le=1000, description="The hand's top speed setting; 1000 is its fastest.")
    force_g: int = Field(default=400, ge=1, le=3000, description="The contact force at which a closing finger stops.")
    gentle: bool = Field(default=True, description="Close each finger only as fast as needed, and slow it at contact.")
    ramp_s: float = Field(default=0.5, ge=0.1, le=10.0, description="The time to reach full speed after a start.")
    command_timeout_s: float = Field(default=0.25, ge=0.02, le=5.0, description="An older command is not followed.")
    link_timeout_s: float = Field(
        default=2.0, ge=0.0, le=60.0, description="After the link is lost for longer, the hand must be enabled again."
    )
    warm_c: int = Field(default=60, ge=0, le=100, description="The temperature from which the driver warns.")
    hot_c: int = Field(default=70, ge=0, le=100, description="The temperature at which it halts, until under warm_c.")
    most_clears: int = Field(default=3, ge=0, le=10, description="Faults cleared in a minute before it gives up.")

    @model_validator(mode="after")
    def _check_order(self) -> Limits:
        if self.warm_c > self.hot_c:
            raise ValueError("warm_c must not be above hot_c.")
        return self

    @property
    def counts_per_s(self) -> float:
        """The commands' top speed: a little under the slower model's, so that the hand keeps to their path."""
        return 0.95 * SLOWEST_COUNTS_PER_S * self.speed / FULL_SPEED
