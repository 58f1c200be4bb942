"""The result of a gate. A *gate* is one check of an episode, and a *verdict* is the results of all of them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

Outcome = Literal["pass", "fail", "not_applicable", "not_computed"]
UNREADABLE = "unreadable"
"""The gate that fails in place of all others if an episode cannot be read."""
Spans = Sequence[tuple[float, float]]
"""Starts and stops, in seconds after an episode's first frame."""
Demand = tuple[Any, str] | tuple[Any, str, Spans]
"""A condition that must be true, the reason to give if it is not, and when it is not, if the fault has a time."""
_MOST_STRETCHES = 100


class GateResult(NamedTuple):
    """A gate's outcome, its reason unless it passed, and the figures that it measured.

    A gate that does not apply does not count. One that applies but could not be computed fails the episode.
    `stretches_s` has the start and stop of each stretch that fails, in seconds after the episode's first frame. It is
    empty if the fault has no place in time.
    """

    name: str
    outcome: Outcome
    reason: str
    figures: Mapping[str, Any]
    stretches_s: tuple[tuple[float, float], ...] = ()

    @property
    def fails(self) -> bool:
        """Whether this result fails the episode."""
        return self.outcome in ("fail", "not_computed")

    def named(self, part: str) -> GateResult:
        """Return the result with a part's name before its own, as in `arm.speed`."""
        return self._replace(name=f"{part}.{self.name}")

    def shifted(self, by_s: float) -> GateResult:
        """Return the result with its stretches later by some seconds."""
        return self._replace(stretches_s=tuple((start + by_s, stop + by_s) for start, stop in self.stretches_s))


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
            gate.name: {
                "outcome": gate.outcome,
                "reason": gate.reason,
                "figures": gate.figures,
                "stretches_s": plain(gate.stretches_s),
            }
            for gate in self.gates
        }
        return {"passed": self.passed, "reasons": self.reasons, "gates": gates}


def judge(name: str, figures: Mapping[str, Any], *demands: Demand) -> GateResult:
    """Return a pass if every demand is met, or else a failure with the reasons of those that are not."""
    reasons = []
    spans: list[tuple[float, float]] = []
    for demand in demands:
        if demand[0]:
            continue
        reasons.append(demand[1])
        if len(demand) == 3:
            spans += demand[2]
    return GateResult(name, "fail" if reasons else "pass", " ".join(reasons), plain(figures), _merged(spans))


def _merged(spans: Spans) -> tuple[tuple[float, float], ...]:
    """Return spans in order, with those that overlap joined. If they are too many, the nearest are joined too."""
    if not spans:
        return ()
    starts, stops = np.array(sorted(spans)).T
    stops = np.maximum.accumulate(stops)
    gaps_s = starts[1:] - stops[:-1]
    widest = np.sort(np.argsort(-gaps_s)[: _MOST_STRETCHES - 1])
    kept = widest[gaps_s[widest] > 0.0]
    firsts = np.append(0, kept + 1)
    lasts = np.append(kept, -1)
    return tuple(zip(starts[firsts].tolist(), stops[lasts].tolist(), strict=True))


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
