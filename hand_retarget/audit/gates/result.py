"""The result of a gate. A *gate* is one check of an episode, and a *verdict* is the results of all of them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

Outcome = Literal["pass", "fail", "not_applicable", "not_computed"]
UNREADABLE = "unreadable"
"""The gate that fails in place of all others if an episode cannot be read."""
Demand = tuple[Any, str]
"""A condition that must be true, and the reason to give if it is not."""


class GateResult(NamedTuple):
    """A gate's outcome, its reason unless it passed, and the figures that it measured.

    A gate that does not apply does not count. One that applies but could not be computed fails the episode.
    """

    name: str
    outcome: Outcome
    reason: str
    figures: Mapping[str, Any]

    @property
    def fails(self) -> bool:
        """Whether this result fails the episode."""
        return self.outcome in ("fail", "not_computed")


class Verdict(NamedTuple):
    """The results of all of an episode's gates."""

    gates: list[GateResult]

    @property
    def passed(self) -> bool:
        """Whether no gate fails."""
        return not self.reasons

    @property
    def reasons(self) -> list[str]:
        """The name and the reason of each gate that fails."""
        return [f"{gate.name}: {gate.reason}" for gate in self.gates if gate.fails]

    def as_json(self) -> dict[str, Any]:
        """Return the keys that every JSON report has: `passed`, `reasons` and `gates`."""
        gates = {
            gate.name: {"outcome": gate.outcome, "reason": gate.reason, "figures": gate.figures} for gate in self.gates
        }
        return {"passed": self.passed, "reasons": self.reasons, "gates": gates}


def judge(name: str, figures: Mapping[str, Any], *demands: Demand) -> GateResult:
    """Return a pass if every demand is met, or else a failure with the reasons of those that are not."""
    unmet = [reason for is_met, reason in demands if not is_met]
    return GateResult(name, "fail" if unmet else "pass", " ".join(unmet), plain(figures))


def not_applicable(name: str, reason: str, figures: Mapping[str, Any] | None = None) -> GateResult:
    """Return the result of a gate whose subject this episode does not have, such as an object."""
    return GateResult(name, "not_applicable", reason, plain(figures or {}))


def not_computed(name: str, reason: str) -> GateResult:
    """Return the result of a gate that applies but lacks the data to decide. It fails the episode."""
    return GateResult(name, "not_computed", reason, {})


def plain(value: Any) -> Any:
    """Return figures as JSON holds them: no NumPy types, six decimals, and null for what is not finite."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else None
    return value


def worst(values: Any, names: Sequence[str], frames: Any = None) -> tuple[float, str]:
    """Return the greatest of (rows, names) values, and its name and frame in words.

    If the rows are only some of the episode's frames, `frames` must give each row's frame number.
    """
    row, column = np.unravel_index(values.argmax(), values.shape)
    return float(values[row, column]), f"{names[int(column)]} in frame {row if frames is None else frames[row]}"


def mm(length_m: float) -> str:
    """Return a length in millimetres, for a gate's reason."""
    return f"{1e3 * length_m:.1f} mm"
