"""A gate: one question about an episode, with its answer, its reason and its figures."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Outcome = Literal["pass", "fail", "not_applicable", "not_computed"]


class GateResult(NamedTuple):
    """A gate that does not apply does not count. One that applies but could not be computed fails the case."""

    name: str
    outcome: Outcome
    reason: str
    figures: Mapping[str, Any]

    @property
    def fails(self) -> bool:
        """Whether it fails the case."""
        return self.outcome in ("fail", "not_computed")


class Verdict(NamedTuple):
    """An episode's gates."""

    gates: list[GateResult]

    @property
    def passed(self) -> bool:
        """Whether no gate fails."""
        return not self.reasons

    @property
    def reasons(self) -> list[str]:
        """One for each gate that fails."""
        return [f"{gate.name}: {gate.reason}" for gate in self.gates if gate.fails]

    def as_json(self) -> dict[str, Any]:
        """Return the part that every report has."""
        gates = {gate.name: {key: getattr(gate, key) for key in GateResult._fields[1:]} for gate in self.gates}
        return {"passed": self.passed, "reasons": self.reasons, "gates": gates}


def judge(name: str, figures: Mapping[str, Any], *demands: tuple[Any, str]) -> GateResult:
    """Return a gate that passes if every demand is met. A demand is a truth, and the reason to give if it is false."""
    unmet = [reason for is_met, reason in demands if not is_met]
    return GateResult(name, "fail" if unmet else "pass", " ".join(unmet), plain(figures))


def not_applicable(name: str, reason: str, figures: Mapping[str, Any] | None = None) -> GateResult:
    """Return a gate that has nothing to ask of this episode."""
    return GateResult(name, "not_applicable", reason, plain(figures or {}))


def not_computed(name: str, reason: str) -> GateResult:
    """Return a gate that lacks what it needs."""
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


def mm(length_m: float) -> str:
    """Return a length as a reason gives it."""
    return f"{1e3 * length_m:.1f} mm"
