"""The gate `playable`: an arm must be able to carry a planned grasp's wrist along its path.

A plan is made to hold the object, and not to look like the human's grasp. So this gate and `physics` take the place of
`wrist` and `fingertips`. No particular arm's reach is considered.
"""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.gates.result import Demand, GateResult, judge, mm, not_applicable, not_computed
from hand_retarget.audit.gates.scopes import with_object
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.flanges import pose_errors
from hand_retarget.audit.measures.grasp import Grasp
from hand_retarget.audit.measures.stretches import blocks
from hand_retarget.core.transforms import Array, invert
from hand_retarget.episode.posed import PosedHand
from hand_retarget.episode.tracks import Rows
from hand_retarget.robot.geometry.surface_points import skin_of

NAME = "playable"
_OVER_S = 0.1
"""Speeds are taken over this time, since an arm's controller smooths what is shorter."""


@with_object([NAME])
def gates(measured: MeasuredEpisode, _: Grasp) -> list[GateResult]:
    """Return `playable`."""
    if not measured.is_planned:
        return [not_applicable(NAME, "The motion is not a planned grasp.")]
    if measured.replay is None:
        return [not_computed(NAME, "The plan cannot be simulated.")]
    clock = measured.clock
    limits = measured.limits
    lifts = measured.replay.lifts
    hand = lifts.track
    rows = np.arange(lifts.first, len(hand.tracked))
    span = clock.frames(_OVER_S)
    if len(rows) <= 2 * span:
        return [not_computed(NAME, "The plan is too short.")]

    palms = hand.world_from_root[rows] @ hand.hand.anatomy.root_from_palm
    t = clock.edges_s[rows]
    steps_s = np.maximum(t[span:] - t[:-span], span * clock.period_s)
    moves_m, turns_deg = pose_errors(palms[span:], palms[:-span])
    velocities = (palms[span:, :3, 3] - palms[:-span, :3, 3]) / steps_s[:, None]
    accelerations = np.linalg.norm(velocities[span:] - velocities[:-span], axis=1) / steps_s[span:]
    under_m = -_lowest_m(hand, rows, invert(lifts.world_from_level))

    def at_most(values: Array, limit: float, frames: int, fault: str) -> Demand:
        starts = rows[np.flatnonzero(values > limit)]
        return len(starts) == 0, fault, [clock.span(start, start + frames + 1)[0] for start in starts]

    speeds = moves_m / steps_s
    turning = turns_deg / steps_s
    return [
        judge(
            NAME,
            {
                "m_per_s": speeds.max(),
                "m_per_s2": accelerations.max(),
                "deg_per_s": turning.max(),
                "clearance_m": -under_m.max(),
            },
            at_most(speeds, limits.plan_m_per_s, span, f"The wrist moves at {speeds.max():.2f} m/s."),
            at_most(
                accelerations, limits.plan_m_per_s2, 2 * span, f"It accelerates at {accelerations.max():.0f} m/s2."
            ),
            at_most(turning, limits.plan_deg_per_s, span, f"The wrist turns {turning.max():.0f} degrees a second."),
            at_most(under_m, limits.arm_overlap_m, 0, f"The hand is {mm(under_m.max())} under the table."),
        )
    ]


def _lowest_m(hand: PosedHand, rows: Rows, table_from_world: Array) -> Array:
    """Return the height of the hand's lowest point over the table, in some frames."""
    solids = skin_of(hand.hand).solids
    corners = {link: np.vstack([solid.vertices for solid in own]) for link, own in solids.items()}
    lowest_m = np.full(len(rows), np.inf)
    for block in blocks(len(rows), "Checking the table"):
        table_from_links = table_from_world @ hand.world_from_links(rows[block])
        for link, points in corners.items():
            heights_m = table_from_links[:, link, 2, :3] @ points.T + table_from_links[:, link, 2, 3:]
            lowest_m[block] = np.minimum(lowest_m[block], heights_m.min(axis=1))
    return lowest_m
