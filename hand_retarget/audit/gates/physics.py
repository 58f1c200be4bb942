"""The gates of a simulation: played in it, the commands must hold the object and carry it well.

A planned motion also stores the joints and the object's path that its commands gave. A data set takes those for what
was measured, so `physics_record` checks that the commands do give them.
"""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.gates.result import GateResult, judge, mm, not_applicable, not_computed
from hand_retarget.audit.gates.scopes import with_object
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.grasp import Grasp
from hand_retarget.audit.measures.replay import DISTURBED, MARGINAL_DROPS, Replay

HOLDS = "physics"
FOLLOWS = "physics_path"
RECORD = "physics_record"
NAMES = (HOLDS, FOLLOWS, RECORD)
_MARGINAL = (
    f"The grasp is marginal: it drops in at least {MARGINAL_DROPS} of {len(DISTURBED)} worlds in which the object is "
    "more slippery, heavier or a few millimetres aside. Plan it with another --seed."
)


@with_object(NAMES)
def gates(measured: MeasuredEpisode, _: Grasp) -> list[GateResult]:
    """Return the gates of `NAMES`."""
    replay = measured.replay
    if replay is None and not measured.replay_fault:
        reason = "The motion has no commands of its own. Give --physics to play its joint positions."
        return [not_applicable(name, reason) for name in NAMES]
    nothing_held = [not_applicable(name, "The object is not held.") for name in (FOLLOWS, RECORD)]
    if replay is None:
        return [not_computed(HOLDS, measured.replay_fault), *nothing_held]
    outcome = replay.outcome
    lifts = replay.lifts
    carries = [
        measured.clock.span(lifts.first + one.lift, min(lifts.first + one.landing, len(lifts.track.tracked)))[0]
        for one in lifts.pick_ups
    ]
    world = {"mass_kg": replay.held.mass_kg, "friction": replay.held.friction, "deepest_m": outcome.deepest_m}
    is_marginal = measured.is_planned and replay.is_marginal
    holds = judge(HOLDS, world, (outcome.held, outcome.reason, carries), (not is_marginal, _MARGINAL, carries))
    if not outcome.held:
        return [holds, *nothing_held]
    errors = {"error_m": outcome.error_m, "error_deg": outcome.error_deg}
    return [holds, judge(FOLLOWS, errors, (outcome.followed, outcome.reason, carries)), _record(measured, replay)]


def _record(measured: MeasuredEpisode, replay: Replay) -> GateResult:
    if not measured.is_planned:
        return not_applicable(RECORD, "The motion stores no simulation.")
    clock = measured.clock
    limits = measured.limits
    stored = replay.lifts.track
    played = replay.episode.hands[stored.part.name]
    stored_poses = measured.episode.object_poses
    played_poses = replay.episode.object_poses
    assert stored_poses is not None and played_poses is not None
    counted = np.arange(len(stored.tracked)) >= replay.lifts.first
    joint_errors = np.abs(stored.travel - played.travel).max(axis=1)
    object_errors_m = np.nan_to_num(np.linalg.norm(stored_poses[:, :3] - played_poses[:, :3], axis=1), nan=np.inf)
    joints = clock.sustained(joint_errors, counted, limits.fault_s)
    thing = clock.sustained(object_errors_m, counted, limits.fault_s)
    return judge(
        RECORD,
        {"travel": joints.value, "object_m": thing.value},
        (
            joints.value <= limits.hardware_error,
            f"A stored joint is {joints.value:.0%} of its range from where the commands put it, in {joints.place}.",
            clock.lasting(joint_errors > limits.hardware_error, counted, limits.fault_s),
        ),
        (
            thing.value <= limits.astray_m,
            f"The stored object is {mm(thing.value)} from where the commands put it, in {thing.place}.",
            clock.lasting(object_errors_m > limits.astray_m, counted, limits.fault_s),
        ),
    )
