"""What a user may adjust. The defaults suit gloves, depth trackers and webcams alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import Field, model_validator

from hand_retarget.core.schema import Schema

GAPS = "pinch_closed_m", "pinch_open_m"


class Settings(Schema):
    """Settings of a `Retargeter`, given as keywords. Gaps are those of an average hand, and scale with the operator's.

    A record cannot be changed. To change a running retargeter's settings, use `Retargeter.tune`.

    Raises:
        ValueError: A name is unknown or a value is out of range. Given as a mapping to a retargeter, the same fault
            raises `RetargetError`.
    """

    smoothing_s: float = Field(
        default=0.2, ge=0.0, le=2.0, description="The filter's time constant while a joint is still; 0 turns it off."
    )
    smoothing_speed_per_s: float = Field(
        default=0.13, ge=0.001, le=100.0, description="The speed, in full travels a second, that halves that constant."
    )
    noise_gain_per_s: float = Field(
        default=10.0, ge=0.0, le=1000.0, description="How much the tracker's measured noise adds to that speed."
    )
    speed_window_s: float = Field(
        default=0.08, ge=0.0, le=2.0, description="The time constant with which that speed is measured."
    )
    open_curl_deg: float = Field(
        default=10.0, ge=-90.0, le=270.0, description="A finger's three bends, summed, at which the robot's is open."
    )
    closed_curl_deg: float = Field(
        default=205.0, ge=0.0, le=360.0, description="The same sum at which the robot's finger is fully closed."
    )
    pinch_closed_m: float = Field(
        default=0.034, ge=0.0, le=0.1, description="The gap between thumb and fingertip at which the robot's touch."
    )
    pinch_open_m: float = Field(
        default=0.065, ge=0.0, le=0.2, description="The gap at which the robot starts to shape a pinch."
    )
    learn_pinch: bool = Field(
        default=True, description="Learn both gaps from the operator. It is off if you give either, unless you say so."
    )
    timeout_s: float = Field(
        default=0.25, ge=0.01, le=60.0, description="A longer wait between frames counts as lost tracking."
    )
    recovery_s: float = Field(
        default=0.5, ge=0.0, le=10.0, description="The time to cross a joint's full travel when tracking returns."
    )

    @model_validator(mode="before")
    @classmethod
    def _keep_given_gaps(cls, content: Any) -> Any:
        return _without_learning(content) if isinstance(content, dict) else content

    @model_validator(mode="after")
    def _check_order(self) -> Settings:
        if self.open_curl_deg >= self.closed_curl_deg:
            raise ValueError("open_curl_deg must be less than closed_curl_deg.")
        if self.pinch_closed_m >= self.pinch_open_m:
            raise ValueError("pinch_closed_m must be less than pinch_open_m.")
        return self

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """Replace some settings. To give a pinch gap ends the learning, as it does at the start.

        Args:
            changes: New values, by the field's name.

        Returns:
            A new record.

        Raises:
            RetargetError: A name is unknown, or a value is out of range.
        """
        return self.parse(self.model_dump() | _without_learning(dict(changes)))


def _without_learning(given: dict[str, Any]) -> dict[str, Any]:
    """Turn `learn_pinch` off if a gap is given, unless it is given too."""
    if any(gap in given for gap in GAPS):
        return {"learn_pinch": False} | given
    return given


class TorchSettings(Schema):
    """Settings of the torch solver, given as keywords.

    Raises:
        ValueError: A name is unknown or a value is out of range.
    """

    torch_loss: str = Field(default="", description="A loss to add, as FILE.py:FUNCTION or MODULE:FUNCTION.")
    torch_learning_rate: float = Field(default=0.001, gt=0.0, description="Adam's learning rate.")
    torch_first_steps: int = Field(default=1000, ge=1, description="Steps on the first frame.")
    torch_steps: int = Field(default=100, ge=1, description="Steps on each later frame.")
    torch_budget_s: float | None = Field(default=None, gt=0.0, description="The most time for a later frame.")
