"""The gates of the object's own track: it must be there while it is held, and it must be what the hand uses."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.gates.result import Demand, GateResult, judge, mm, not_applicable, not_computed
from hand_retarget.audit.gates.scopes import with_object
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.grasp import Grasp, lacks_scene
from hand_retarget.audit.measures.stretches import runs
from hand_retarget.audit.measures.windows import has_pose
from hand_retarget.episode.phases import Mask
from hand_retarget.human.keypoints import TIPS

NAMES = ("object_tracking", "object_use")
_TURNED_DEG = 20.0
_SAME_GRIP_M = 0.003
_LEFT_BEHIND_M = 0.04
_LEAVING_S = 2.0


def gates(measured: MeasuredEpisode) -> list[GateResult]:
    """Return the gates of `NAMES`, or the gate `object` if the episode has only half of its object."""
    return _whole_object_gates(measured) or [not_computed("object", lacks_scene(measured.episode))]


@with_object(NAMES)
def _whole_object_gates(measured: MeasuredEpisode, grasp: Grasp) -> list[GateResult]:
    return [_tracking(grasp), _use(grasp, measured.is_excerpt)]


def _human_touches(grasp: Grasp) -> Mask:
    return np.any([touch.anywhere for touch in grasp.human.values()], axis=0)


def _tracking(grasp: Grasp) -> GateResult:
    """A gap in the object's poses matters if a hand was on the object around it, or if the object moved meanwhile."""
    limits = grasp.limits
    places = grasp.filled_poses[:, :3]
    is_lost = ~has_pose(grasp.recorded_poses)
    in_use = _human_touches(grasp) | grasp.expected.carried | grasp.touching
    for start, stop in runs(is_lost):
        around = slice(max(start - 1, 0), stop + 1)
        has_moved = np.linalg.norm(places[around][-1] - places[around][0]) > limits.lifted_m
        in_use[start:stop] = has_moved or in_use[around].any()
    share = (is_lost & in_use).sum() / max(in_use.sum(), 1)
    lost = grasp.clock.longest(is_lost & in_use)
    is_tracked = np.all([contact.posture.usable for contact in grasp.active], axis=0)
    is_unseen = grasp.expected.carried & ~is_tracked
    unseen = grasp.clock.longest(is_unseen)
    return judge(
        "object_tracking",
        {"lost_share": share, "longest_s": lost.value, "hand_lost_s": unseen.value},
        (
            lost.value <= limits.fault_s,
            f"The object's pose is lost in {lost.place}, while it is held.",
            grasp.clock.longer(is_lost & in_use, limits.fault_s),
        ),
        (
            share <= limits.dropout_share or lost.value > limits.fault_s,
            f"The object's pose is lost in {share:.0%} of the frames in which it is held.",
            grasp.clock.spans(is_lost & in_use),
        ),
        (
            unseen.value <= limits.fault_s,
            f"The hand is not tracked in {unseen.place}, while the object is carried.",
            grasp.clock.longer(is_unseen, limits.fault_s),
        ),
    )


def _use(grasp: Grasp, is_excerpt: bool) -> GateResult:
    """An object is used if it is carried, if it is turned in the hand, or if it is in the hand when the episode ends.

    The last covers a reach that stops at the grasp, and results in the object's own frame, where it never moves. The
    grasp's gates judge a carry. In the other two cases this gate asks that the robot touches the object.
    """
    limits = grasp.limits
    carried = grasp.expected.carried
    demands = _not_left_behind(grasp)
    has_human = any(track.keypoints is not None for track in grasp.episode.hands.values())
    in_hand = _human_touches(grasp) if has_human else grasp.touching
    figures = {"carried_s": grasp.clock.duration_s(carried), "touched_s": grasp.clock.duration_s(in_hand)}
    if carried.any():
        reason = "The object moves, but no hand ever touches it."
        is_touched = (in_hand | grasp.touching)[carried].any()
        return judge("object_use", figures, (is_touched, reason, grasp.clock.spans(carried)), *demands)
    if is_excerpt and not demands:
        return not_applicable("object_use", "The object is not carried in this excerpt.", figures)
    if not in_hand.any():
        return judge("object_use", figures, (False, "The object is never touched or carried.", grasp.clock.whole))
    used = np.zeros_like(in_hand)
    last = np.flatnonzero(grasp.known).max(initial=0)
    for start, stop in runs(in_hand):
        turns = grasp.filled_poses[start:stop, 3:]
        turns = turns / np.linalg.norm(turns, axis=1, keepdims=True)
        is_turned = np.abs(turns @ turns[0]).min() < np.cos(np.radians(_TURNED_DEG / 2))
        is_kept = start <= last < stop
        used[start:stop] = is_kept or is_turned
    is_untouched = used & _grips(grasp) & ~grasp.touching
    untouched = grasp.clock.longest(is_untouched)
    return judge(
        "object_use",
        figures,
        (
            used.any(),
            "The object is touched, but never carried, turned or kept in the hand.",
            grasp.clock.spans(in_hand),
        ),
        (
            not used.any() or grasp.touching[used].any(),
            "The human holds the object, but the robot never touches it.",
            grasp.clock.spans(used),
        ),
        (
            untouched.value <= limits.attach_s,
            f"The human grips the object in {untouched.place}, and the robot does not.",
            grasp.clock.longer(is_untouched, limits.attach_s),
        ),
        *demands,
    )


def _grips(grasp: Grasp) -> Mask:
    return np.any([touch.gripping for touch in grasp.human.values()], axis=0)


def _not_left_behind(grasp: Grasp) -> list[Demand]:
    """Find a human hand that grips the object and moves off without opening, while the object's track stands still."""
    places = grasp.filled_poses[:, :3]
    clock = grasp.clock
    for side, touch in grasp.human.items():
        track = grasp.episode.hands[side]
        for start, stop in runs(touch.gripping):
            if track.keypoints is None or stop - start < clock.frames(grasp.limits.fault_s):
                continue
            rows = np.arange(stop - 1, min(stop + clock.frames(_LEAVING_S), len(places)))
            rows = rows[track.tracked[rows]]
            tips = track.keypoints[rows][:, TIPS]
            openings_m = np.linalg.norm(tips[:, 1:] - tips[:, :1], axis=2)
            is_same = np.abs(openings_m - openings_m[0]).max(axis=1) < _SAME_GRIP_M
            is_same &= np.linalg.norm(places[rows] - places[rows[0]], axis=1) < _SAME_GRIP_M
            away_m = np.linalg.norm(tips - tips[0], axis=2).mean(axis=1)[np.logical_and.accumulate(is_same)].max()
            if away_m > _LEFT_BEHIND_M and has_pose(grasp.recorded_poses[rows]).all():
                reason = (
                    f"After frame {stop - 1} the human's grip moves {mm(away_m)} without opening, but the object "
                    "stays behind. Its track is frozen, or is another object's."
                )
                return [(False, reason, clock.span(rows[0], rows[-1] + 1))]
    return []
