"""The gates of how a robot hand follows a human's."""

from __future__ import annotations

from typing import Any

import numpy as np

from hand_retarget.audit.gates.motion import lag_s, worst
from hand_retarget.audit.gates.result import GateResult, judge, not_applicable
from hand_retarget.audit.measures.posture import Posture, finger_curl_deg
from hand_retarget.audit.measures.self_contact import self_contact_of
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.episode.phases import Mask
from hand_retarget.human.hand_statistics import Survey
from hand_retarget.human.keypoints import TIPS
from hand_retarget.pipeline.loaded import LoadedEpisode
from hand_retarget.robot.hand.profile import FINGER_NAMES

NAMES = ("jumps", "lag", "curl", "range", "pinch_hits", "false_pinches")
_FEWEST_FRAMES = 10
_MOVING_DEG, _STRAIGHT_DEG, _FIST_DEG = 15.0, 30.0, 170.0
_CLEAR_OF_PINCH_M = 0.04
_AT_THE_TIPS = 0.25
"""In a pinch, the tips are within this share of the finger's length of each other."""


def following_gates(episode: LoadedEpisode, posture: Posture, limits: Thresholds) -> list[GateResult]:
    """Return the gates of `NAMES`."""
    human = posture.human
    if human is None:
        return [not_applicable(name, "There is no human hand to compare with.") for name in NAMES]
    gates = [_jumps(episode, posture, human, limits), *_curls(episode, posture, human, limits)]
    if posture.track.mode == "grasp" or episode.object:
        reason = "In a grasp the fingertips follow the human's and the object, and the fingers' shape is free."
        gates[1:] = [not_applicable(gate.name, reason, gate.figures) for gate in gates[1:]]
        return [*gates, *(not_applicable(name, reason) for name in NAMES[len(gates) :])]
    return [*gates, *_pinches(posture, human, limits)]


def _jumps(episode: LoadedEpisode, posture: Posture, human: Survey, limits: Thresholds) -> GateResult:
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    window, tips = 1 + episode.frames(limits.still_s), np.nan_to_num(human.points[:, TIPS])
    back = (window - 1) // 2  # The window ends at the frame.
    swept = maximum_filter1d(tips, window, axis=0, origin=back) - minimum_filter1d(tips, window, axis=0, origin=back)
    is_still = (swept.max(axis=(1, 2)) < limits.still_m) & minimum_filter1d(posture.seen, window, origin=back)
    if not is_still[1:].any():
        return not_applicable("jumps", "The human never holds a pose.")
    travel = posture.track.travel
    steps = np.abs(np.diff(travel, axis=0, prepend=travel[:1])) * is_still[:, None]
    most, place = worst(steps, posture.hand.model.driven_names)
    reason = f"{place} jumps {most:.0%} of its range while the human is still."
    return judge("jumps", {"travel": most}, (most <= limits.jump, reason))


def _curls(episode: LoadedEpisode, posture: Posture, human: Survey, limits: Thresholds) -> list[GateResult]:
    """A pinch bends the robot's finger as its own shape demands, so those frames say nothing of curl."""
    hand, robot = posture.hand, posture.curl_deg
    names, wanted = FINGER_NAMES[1 : 1 + robot.shape[1]], human.curl_deg[:, : robot.shape[1]]
    is_free = posture.seen & (human.gaps_m.min(axis=1) > _CLEAR_OF_PINCH_M)
    moving: Any = np.flatnonzero(wanted[is_free].std(axis=0) > _MOVING_DEG) if is_free.sum() >= _FEWEST_FRAMES else []
    if len(moving) == 0:
        return [not_applicable(name, "The human's fingers hardly bend.") for name in ("lag", "curl", "range")]

    lag = lag_s(wanted[posture.seen], robot[posture.seen], episode.period_s)
    gates = [not_applicable("lag", "The episode is too short.")]
    if lag is not None:
        gates = [judge("lag", {"lag_s": lag}, (lag <= limits.lag_s, f"The fingers are {1e3 * lag:.0f} ms behind."))]

    with np.errstate(all="ignore"):  # A finger that never moves has no correlation.
        found = {names[i]: np.nan_to_num(np.corrcoef(wanted[is_free, i], robot[is_free, i])[0, 1]) for i in moving}
    name = min(found, key=found.__getitem__)
    reason = f"The {name} finger's curl has a correlation of {found[name]:.2f} with the human's."
    gates.append(judge("curl", {"correlation": found}, (found[name] >= limits.curl_correlation, reason)))

    sweep = hand.model.link_transforms(hand.model.expand(np.linspace(hand.opened, hand.closed, 20)))
    possible = np.minimum(np.ptp(finger_curl_deg(hand, sweep), axis=0), np.ptp(wanted[posture.seen], axis=0))
    used = dict(zip(names, np.minimum(np.ptp(robot[posture.seen], axis=0) / (possible + 1e-9), 1.0), strict=True))
    travel = dict(zip(hand.model.driven_names, np.ptp(posture.track.travel[posture.seen], axis=0), strict=True))
    whole = (wanted[is_free].min(axis=0) < _STRAIGHT_DEG) & (wanted[is_free].max(axis=0) > _FIST_DEG)
    figures = {"curl_used": used, "travel_used": travel}
    if not whole.any():
        return [*gates, not_applicable("range", "No human finger goes from straight to a fist.", figures)]
    name = min((names[i] for i in np.flatnonzero(whole)), key=used.__getitem__)
    reason = f"The {name} finger uses {used[name]:.0%} of its curl, while the human's opens and closes fully."
    return [*gates, judge("range", figures, (used[name] >= limits.range_used, reason))]


def _pinches(posture: Posture, human: Survey, limits: Thresholds) -> list[GateResult]:
    reachable, gaps_m = self_contact_of(posture.hand).reachable, human.gaps_m
    meant, hit, apart, false = ({FINGER_NAMES[finger]: 0 for finger in reachable} for _ in range(4))
    for finger, name in zip(reachable, meant, strict=True):
        gap_m, curl_deg = gaps_m[:, finger - 1], human.curl_deg[:, finger - 1]
        is_meant = (gap_m < limits.human_pinch_m) & (gap_m == gaps_m.min(axis=1)) & (curl_deg < _FIST_DEG)
        is_meant, is_apart = is_meant & posture.seen, (gap_m > limits.human_apart_m) & posture.seen
        is_closed = _closed(posture, finger, is_meant | is_apart, limits)
        meant[name], hit[name] = int(is_meant.sum()), int((is_meant & is_closed).sum())
        apart[name], false[name] = int(is_apart.sum()), int((is_apart & is_closed).sum())

    hits, falses = (sum(a.values()) / max(1, sum(b.values())) for a, b in ((hit, meant), (false, apart)))
    gates = [
        judge(
            "pinch_hits",
            {"share": hits, "frames": meant, "closed": hit},
            (hits >= limits.pinch_hit_share, f"Only {hits:.0%} of the pinches that the robot can reach are closed."),
        ),
        judge(
            "false_pinches",
            {"share": falses, "frames": apart, "closed": false},
            (falses <= limits.false_pinch_share, f"The robot pinches in {falses:.0%} of frames with fingers apart."),
        ),
    ]
    reason = f"Under {_FEWEST_FRAMES} frames call for it, with the fingers that the robot's thumb can reach."
    return [
        gate if sum(frames.values()) >= _FEWEST_FRAMES else not_applicable(gate.name, reason)
        for gate, frames in zip(gates, (meant, apart), strict=True)
    ]


def _closed(posture: Posture, finger: int, asked: Mask, limits: Thresholds) -> Mask:
    """Return where, among some frames, the thumb and a finger touch at their tips without piercing."""
    model, fingers, origins = posture.hand.model, posture.hand.anatomy.fingers, posture.root_from_links[..., :3, 3]
    chain = [model.link_index(name) for name in (*fingers[finger].links, fingers[finger].tip)]
    length_m = np.linalg.norm(np.diff(origins[0, chain], axis=0), axis=1).sum()
    tips_m = np.linalg.norm(origins[:, chain[-1]] - origins[:, model.link_index(fingers[0].tip)], axis=1)
    is_closed: Mask = asked & (tips_m < _AT_THE_TIPS * length_m)
    gaps_m = self_contact_of(posture.hand).pinch_gaps(posture.root_from_links[is_closed], finger)
    is_closed[is_closed] = (gaps_m < limits.pinch_gap_m) & (gaps_m > -limits.overlap_m)
    return is_closed
