"""One bounded refinement of an episode's grasp. It runs once, and repairs nothing but the fingers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.audit.gates.provenance import changes
from hand_retarget.audit.gates.result import mm, plain
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.measures.grasp import Grasp, lacks_scene
from hand_retarget.audit.measures.stretches import runs
from hand_retarget.audit.measures.windows import PHASES
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import InputError, NoGraspError
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.posed import PosedEpisode, PosedHand
from hand_retarget.grasp.descent import Descent
from hand_retarget.grasp.objective import Problem
from hand_retarget.grasp.settings import TERMS, RefineSettings
from hand_retarget.human.keypoints import TIPS

_AROUND_CARRY_S = 0.1
"""The thumb must touch this long before and after a carry too."""
_SOUND = "It passes every gate as it is."


class Refined(NamedTuple):
    """The new episode, the record of what was done, and each active hand's windows."""

    episode: PosedEpisode
    record: dict[str, Any]
    frames: dict[str, list[tuple[int, int]]]


def refine(episode: PosedEpisode, settings: RefineSettings, limits: Thresholds, device: str) -> Refined:
    """Refine the active hands. The input stands if it passes every gate, or if the audit likes the result less."""
    lack = lacks_scene(episode)
    if lack:
        raise InputError(lack)
    before = Measurements(episode, limits)
    grasp = before.grasp
    assert grasp
    _check_start(grasp, settings)
    weights = {term: getattr(settings, term) for term in TERMS}
    off = {term: "Its weight is 0." for term, weight in weights.items() if weight == 0.0}
    if len(grasp.active) == 2:
        weights["force_closure"] = 0.0
        off["force_closure"] = "Two hands balance each other, not each itself."

    failed_before = [gate.name for gate in before.gates if gate.fails]
    why_kept = None if failed_before else _SOUND
    if why_kept:
        off = dict.fromkeys(TERMS, why_kept)

    frames = {side: runs(grasp.expected.mask(*PHASES) & _posed(grasp, side)) for side in grasp.expected.contact}
    costs = {term: np.zeros(2) for term in TERMS}
    result = episode
    failed = []
    if failed_before:
        for side, windows in frames.items():
            hand, own_costs = _refined_hand(grasp, side, windows, weights, settings, device)
            result = result.with_parts(hand)
            costs = {term: costs[term] + own_costs[term] for term in TERMS}
        failed = [gate.name for gate in Measurements(result, limits).gates if gate.fails]
    if _is_worse(failed, failed_before):
        why_kept = f"The change would have failed {', '.join(failed)}."
        result = episode
        failed = failed_before

    terms: dict[str, Any] = {}
    for term, (cost_before, cost_after) in costs.items():
        if term in off:
            terms[term] = {"on": False, "reason": off[term]}
        else:
            terms[term] = {"on": True, "weight": weights[term], "cost_before": cost_before, "cost_after": cost_after}
    record = {
        "device": device,
        "settings": settings.model_dump(),
        "terms": terms,
        "input_kept": why_kept,
        "failed_gates": {"before": failed_before, "after": failed},
        "deltas": {side: _deltas(episode.hands[side], result.hands[side]) for side in frames},
    }
    return Refined(result, plain(record), frames)


def _refined_hand(
    grasp: Grasp,
    side: str,
    windows: list[tuple[int, int]],
    weights: dict[str, float],
    settings: RefineSettings,
    device: str,
) -> tuple[PosedHand, dict[str, Array]]:
    """Return a hand with each window refined, and each term's cost before and after."""
    hand = grasp.episode.hands[side]
    positions = hand.joint_positions.copy()
    bases = hand.world_from_root.copy()
    costs = {term: np.zeros(2) for term in TERMS}
    for start, stop in windows:
        rows = slice(start, stop)
        change = Descent(_problem(grasp, side, rows, settings), weights, settings, device).run()
        positions[rows] = hand.model.expand(change.driven)
        if settings.moves_wrist:
            bases[rows] = bases[rows] @ change.old_from_new
        for term in TERMS:
            costs[term] += change.costs[term]
    return replace(hand, joint_positions=positions, world_from_root=bases), costs


def _is_worse(failed: list[str], failed_before: list[str]) -> bool:
    """More gates fail, or a window's grasp fails that did not."""
    is_grasp_lost = any(name.endswith(".grasp") and name not in failed_before for name in failed)
    return is_grasp_lost or len(failed) > len(failed_before)


def _check_start(grasp: Grasp, settings: RefineSettings) -> None:
    carried = grasp.expected.carried & grasp.known
    if not carried.any():
        raise NoGraspError("The object is never carried while the hand is tracked, so there is no grasp to refine.")
    remedy = "Retarget it in grasp mode with its object, or mend the motion."
    for side, contact in zip(grasp.expected.contact, grasp.active, strict=True):
        gap_m = np.median(contact.gap_m[carried])
        palm_m = np.median(contact.digit_gaps_m()["palm"][carried])
        if gap_m > settings.start_gap_m:
            raise NoGraspError(
                f"The start is too far from a grasp: the {side} hand is {mm(gap_m)} from the object. {remedy}"
            )
        if -palm_m > grasp.limits.deepest_m + settings.wrist_m:
            raise NoGraspError(
                f"The start is too far from a grasp: the {side} palm is {mm(-palm_m)} inside the object, which no "
                f"finger can mend. {remedy}"
            )


def _posed(grasp: Grasp, side: str) -> Any:
    """A held pose is refined with its neighbours, or the fingers would twitch at every lost frame."""
    track = grasp.episode.hands[side]
    is_finite = np.isfinite(from_poses(grasp.poses) + track.world_from_root).all(axis=(1, 2))
    return np.logical_or.accumulate(track.tracked) & is_finite


def _problem(grasp: Grasp, side: str, rows: slice, settings: RefineSettings) -> Problem:
    episode = grasp.episode
    hand = episode.hands[side]
    should_touch = grasp.expected.contact[side]
    is_released = grasp.expected.mask("release") & ~should_touch
    world_from_object = from_poses(grasp.poses[rows])
    return Problem(
        hand=hand.hand,
        mesh=grasp.mesh,
        driven=hand.driven[rows],
        object_from_root=np.linalg.solve(world_from_object, hand.world_from_root[rows]).astype(np.float64),
        table=_table_in(world_from_object, episode.table) if episode.table else None,
        wanted=_wanted(grasp, hand, rows) * (should_touch & hand.tracked)[rows, None],
        clear=is_released[rows].astype(np.float64),
        blend=_blend(hand, rows, episode.frames(settings.blend_s)),
        period_s=episode.period_s,
    )


def _table_in(world_from_object: Array, table: list[float]) -> Array:
    """Return (frames, 4): the table's plane in the object's frame."""
    plane = np.array(table) / np.linalg.norm(table[:3])
    normals = plane[:3] @ world_from_object[:, :3, :3]
    heights = plane[3] - world_from_object[:, :3, 3] @ plane[:3]
    return np.column_stack([normals, heights])


def _blend(hand: PosedHand, rows: slice, fade_frames: int) -> Array:
    """A change fades in and out, except at the two ends of the motion, where nothing unchanged lies beside it."""
    frames = np.arange(rows.start, rows.stop)
    from_edge = np.full(len(frames), np.inf)
    if rows.start != hand.tracked.argmax():
        from_edge = np.minimum(from_edge, frames - rows.start + 1)
    if rows.stop != len(hand.tracked):
        from_edge = np.minimum(from_edge, rows.stop - frames)
    return np.asarray((1.0 - np.cos(np.pi * np.minimum(from_edge / (fade_frames + 1), 1.0))) / 2)


def _wanted(grasp: Grasp, track: PosedHand, rows: slice) -> Array:
    """A finger should touch if the human's does, or if there is no human. In a carry the thumb must."""
    digits = len(track.hand.anatomy.fingers)
    if track.keypoints is None or grasp.episode.expected:
        return np.ones((rows.stop - rows.start, digits))
    moves = from_poses(grasp.poses[rows])
    from_object = track.keypoints[rows, TIPS[:digits]] - moves[:, None, :3, 3]
    tips = np.nan_to_num(from_object @ moves[:, :3, :3], nan=1.0)
    gaps = grasp.mesh.signed_distance(tips) / grasp.limits.human_touch_m
    wanted = np.clip(2.0 - 2.0 * gaps, 0.0, 1.0)
    margin = grasp.episode.frames(_AROUND_CARRY_S)
    soon = np.convolve(grasp.expected.carried, np.ones(2 * margin + 1))[margin:]
    wanted[soon[rows] > 0.0, 0] = 1.0
    return wanted


def _deltas(before: PosedHand, after: PosedHand) -> dict[str, Any]:
    by_joint = np.abs(after.driven - before.driven).max(axis=0)
    most = {name: change.max() for name, change in changes(before, after).items()}
    return most | {"by_joint_rad": dict(zip(before.hand.model.driven_names, by_joint, strict=True))}
