"""The gates `physics` and `physics_path`: played in simulation, the commands must hold the object and carry it well."""

from __future__ import annotations

from hand_retarget.audit.gates.result import GateResult, judge, not_applicable, not_computed
from hand_retarget.audit.gates.scopes import with_object
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.grasp import Grasp

HOLDS = "physics"
FOLLOWS = "physics_path"
NAMES = (HOLDS, FOLLOWS)


@with_object(NAMES)
def gates(measured: MeasuredEpisode, _: Grasp) -> list[GateResult]:
    """Return the gates of `NAMES`."""
    replay = measured.replay
    if replay is None and not measured.replay_fault:
        reason = "The motion has no commands of its own. Give --physics to play its joint positions."
        return [not_applicable(name, reason) for name in NAMES]
    nothing_held = not_applicable(FOLLOWS, "The object is not held.")
    if replay is None:
        return [not_computed(HOLDS, measured.replay_fault), nothing_held]
    outcome = replay.outcome
    world = {"mass_kg": replay.held.mass_kg, "friction": replay.held.friction, "deepest_m": outcome.deepest_m}
    errors = {"error_m": outcome.error_m, "error_deg": outcome.error_deg}
    return [
        judge(HOLDS, world, (outcome.held, outcome.reason)),
        judge(FOLLOWS, errors, (outcome.followed, outcome.reason)) if outcome.held else nothing_held,
    ]
