"""One bounded refinement of an episode's grasp. It runs once, and repairs nothing but the fingers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.audit.gates.provenance import changes
from hand_retarget.audit.gates.result import mm, plain
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.measures.grasp import Grasp, lacks_scene
from hand_retarget.audit.measures.windows import PHASES, runs
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import InputError, NoGraspError
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.posed import PosedEpisode, PosedHand
from hand_retarget.grasp.descent import Descent
from hand_retarget.grasp.objective import Problem
from hand_retarget.grasp.settings import TERMS, RefineSettings
from hand_retarget.human.keypoints import TIPS

_SOUND = "It passes every gate as it is."


class Refined(NamedTuple):
    """The new episode, the record of what was done, and each active hand's windows."""

    episode: PosedEpisode
    record: dict[str, Any]
    frames: dict[str, list[tuple[int, int]]]


def refine(episode: PosedEpisode, settings: RefineSettings, limits: Thresholds, device: str) -> Refined:
    """Refine the active hands. The input stands if it passes every gate, or if the audit likes the result less."""
    if lack := lacks_scene(episode):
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

    hands = dict(episode.hands)
    frames = {}
    costs = {term: np.zeros(2) for term in TERMS}
    for side in grasp.expected.contact:
        track = episode.hands[side]
        positions = track.joint_positions.copy()
        bases = track.world_from_root.copy()
        frames[side] = runs(grasp.expected.mask(*PHASES) & _posed(grasp, side))
        for rows, problem in _problems(grasp, side, frames[side] if failed_before else [], settings):
            change = Descent(problem, weights, settings, device).run()
            positions[rows] = track.hand.model.expand(change.driven)
            if settings.moves_wrist:
                bases[rows] = bases[rows] @ change.old_from_new
            costs = {term: total + change.costs[term] for term, total in costs.items()}
        hands[side] = replace(track, joint_positions=positions, world_from_root=bases)

    result = episode.with_parts(*hands.values())
    failed = [gate.name for gate in Measurements(result, limits).gates if gate.fails] if failed_before else []
    is_worse = len(failed) > len(failed_before) or any(
        name.endswith(".grasp") and name not in failed_before for name in failed
    )
    if is_worse:
        why_kept = f"The change would have failed {', '.join(failed)}."
        result = episode
        failed = failed_before
    record = {
        "device": device,
        "settings": settings.model_dump(),
        "terms": {
            term: {"on": False, "reason": off[term]}
            if term in off
            else {"on": True, "weight": weights[term], "cost_before": costs[term][0], "cost_after": costs[term][1]}
            for term in TERMS
        },
        "input_kept": why_kept,
        "failed_gates": {"before": failed_before, "after": failed},
        "deltas": {side: _deltas(episode.hands[side], result.hands[side]) for side in frames},
    }
    return Refined(result, plain(record), frames)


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


def _problems(
    grasp: Grasp, side: str, windows: list[tuple[int, int]], settings: RefineSettings
) -> Iterator[tuple[slice, Problem]]:
    episode = grasp.episode
    track = grasp.episode.hands[side]
    expected = grasp.expected
    world_from_object = from_poses(grasp.poses)
    fade = episode.frames(settings.blend_s)
    should_touch = expected.contact[side]
    is_released = expected.mask("release") & ~expected.contact[side]
    for start, stop in windows:
        rows = slice(start, stop)
        places = np.arange(start, stop)
        moves = world_from_object[rows]
        table = None
        if episode.table:
            plane = np.array(episode.table) / np.linalg.norm(episode.table[:3])
            table = np.column_stack([plane[:3] @ moves[:, :3, :3], plane[3] - moves[:, :3, 3] @ plane[:3]])
        first = start == track.tracked.argmax()
        last = stop == len(episode.t)
        edge = np.minimum(np.where(first, np.inf, places - start + 1), np.where(last, np.inf, stop - places))
        blend = (1.0 - np.cos(np.pi * np.minimum(edge / (fade + 1), 1.0))) / 2
        wanted = _wanted(grasp, track, rows) * (should_touch & track.tracked)[rows, None]
        object_from_root: Array = np.linalg.solve(moves, track.world_from_root[rows]).astype(np.float64)
        driven = track.driven[rows]
        clear = is_released[rows].astype(np.float64)
        yield (
            rows,
            Problem(track.hand, grasp.mesh, driven, object_from_root, table, wanted, clear, blend, episode.period_s),
        )


def _wanted(grasp: Grasp, track: PosedHand, rows: slice) -> Array:
    """A finger should touch if the human's does, or if there is no human. In a carry the thumb must."""
    digits = len(track.hand.anatomy.fingers)
    if track.keypoints is None or grasp.episode.expected:
        return np.ones((rows.stop - rows.start, digits))
    moves = from_poses(grasp.poses[rows])
    tips = np.nan_to_num((track.keypoints[rows, TIPS[:digits]] - moves[:, None, :3, 3]) @ moves[:, :3, :3], nan=1.0)
    wanted = np.clip(2.0 - 2.0 * grasp.mesh.signed_distance(tips) / grasp.limits.human_touch_m, 0.0, 1.0)
    soon = np.convolve(grasp.expected.carried, np.ones(2 * grasp.episode.frames(0.1) + 1))[grasp.episode.frames(0.1) :]
    wanted[soon[rows] > 0.0, 0] = 1.0
    return wanted


def _deltas(before: PosedHand, after: PosedHand) -> dict[str, Any]:
    by_joint = np.abs(after.driven - before.driven).max(axis=0)
    most = {name: change.max() for name, change in changes(before, after).items()}
    return most | {"by_joint_rad": dict(zip(before.hand.model.driven_names, by_joint, strict=True))}
