"""What a user may adjust. The defaults suit gloves, depth trackers and webcams alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import Field, model_validator

from hand_retarget.core.schema import Schema

GAPS = "pinch_closed_m", "pinch_open_m"


class Settings(Schema):
    """Settings of a `Retargeter`. Gaps are those of an average hand, and are scaled to the operator's."""

    smoothing_s: float = Field(
        default=0.2, ge=0.0, le=2.0, description="The filter's time constant while a joint is still; 0 turns it off."
    )
    smoothing_speed_per_s: float = Field(
        default=0.1, ge=0.001, le=100.0, description="The speed, in full travels a second, that halves that constant."
    )
    noise_gain_per_s: float = Field(
        default=18.0, ge=0.0, le=1000.0, description="How much the tracker's measured noise adds to that speed."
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
        for low, high in (("open_curl_deg", "closed_curl_deg"), ("pinch_closed_m", "pinch_open_m")):
            if getattr(self, low) >= getattr(self, high):
                raise ValueError(f"{low} must be less than {high}.")
        return self

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """Return these settings with some replaced. To give a gap ends the learning, as it does at the start."""
        return self.parse(self.model_dump() | _without_learning(dict(changes)))


def _without_learning(given: dict[str, Any]) -> dict[str, Any]:
    return {"learn_pinch": False} | given if given.keys() & GAPS else given


class TorchSettings(Schema):
    """Settings of the torch solver."""

    torch_loss: str = Field(default="", description="A loss to add, as FILE.py:FUNCTION or MODULE:FUNCTION.")
    torch_learning_rate: float = Field(default=0.001, gt=0.0, description="Adam's.")
    torch_first_steps: int = Field(default=1000, ge=1, description="Steps on the first frame.")
    torch_steps: int = Field(default=100, ge=1, description="Steps on each later frame.")
    torch_budget_s: float | None = Field(default=None, gt=0.0, description="The most time that those may take.")
