"""The gates of a humanoid's body.

The robot is compared with the *fitted human*: the recorded human, rescaled to the robot's proportions. `following`
compares that with the recorded human in turn.
`self_collision`, `floor` and `skating` measure the solver's own capsules, and so miss whatever they miss.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from hand_retarget.audit.gates.joints import joint_gates
from hand_retarget.audit.gates.result import GateResult, judge, mm, not_applicable, not_computed, worst
from hand_retarget.audit.gates.scopes import TOO_LITTLE, is_enough
from hand_retarget.audit.gates.tracking import coverage, dropouts, live_input
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.stretches import Clock
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array
from hand_retarget.episode.posed import PosedBody, PosedEpisode
from hand_retarget.human.bodies import ANKLE, ELBOW, HIP, KNEE, POINTS, RIGHT, SHOULDER, WRIST
from hand_retarget.robot.humanoid.loading import MARKED

_ARM_BENDS = ((SHOULDER, ELBOW, WRIST), (HIP, SHOULDER, ELBOW))
_LEG_BENDS = ((HIP, KNEE, ANKLE), (SHOULDER, HIP, KNEE))


def gates(measured: MeasuredEpisode) -> list[GateResult]:
    """Return the body's gates, or none if the episode has no humanoid."""
    episode = measured.episode
    return [gate for body in episode.parts_of(PosedBody) for gate in body_gates(episode, body, measured.limits)]


def body_gates(episode: PosedEpisode, body: PosedBody, limits: Thresholds) -> list[GateResult]:
    """Return a humanoid's gates. Each one's name begins with `body.`."""
    model = body.model
    clock = Clock(episode.t)
    results = joint_gates(clock, model, body.joint_positions, body.tracked, limits)
    results += [coverage(clock, body.tracked, limits), dropouts(clock, body.tracked, limits)]
    results.append(live_input(clock, body.human, body.tracked, limits, may_rest=True))
    if not is_enough(body.tracked, clock, limits):
        results += [
            not_computed(name, TOO_LITTLE)
            for name in ("following", "tracking", "flips", "self_collision", "floor", "skating")
        ]
    else:
        links = body.world_from_links()[body.tracked]
        results += [
            _following(clock, body, limits),
            _tracking(clock, body, limits),
            _flips(clock, body, links, limits),
            _self_collision(clock, body, links, limits),
        ]
        results += _feet(clock, body, links, limits)
    return [gate.named("body") for gate in results]


def errors_m(body: PosedBody) -> dict[str, Array]:
    """Return each marked point's distance from the fitted human's, NaN where the frame is not tracked."""
    errors = np.linalg.norm(body.humanoid.marked(body.world_from_links()) - body.fitted_human[:, MARKED], axis=2)
    return {POINTS[point]: np.where(body.tracked, error, np.nan) for point, error in zip(MARKED, errors.T, strict=True)}


def _following(clock: Clock, body: PosedBody, limits: Thresholds) -> GateResult:
    """Compare the angles at the elbows, shoulders, knees and hips, which no size, place or heading changes."""
    bends = _ARM_BENDS + _LEG_BENDS if body.stands else _ARM_BENDS
    errors = {}
    for bend, side in product(bends, (0, RIGHT)):
        points = [point + side for point in bend]
        apart_deg = _angles_deg(body.fitted_human[:, points]) - _angles_deg(body.human[:, points])
        errors[POINTS[points[1]]] = np.nan_to_num(np.abs(apart_deg), nan=180.0)
    stray, name = max((clock.sustained(one, body.tracked, limits.fault_s), name) for name, one in errors.items())
    spans = [
        span
        for one in errors.values()
        for span in clock.lasting(one > limits.body_bend_deg, body.tracked, limits.fault_s)
    ]
    reason = f"{name} is bent {stray.value:.0f} degrees otherwise than the human's in {stray.place}."
    return judge("following", {"worst_deg": stray.value}, (not spans, reason, spans))


def _angles_deg(points: Array) -> Array:
    """Return the angle at the middle one of (frames, 3, 3) points."""
    back = points[:, 0] - points[:, 1]
    on = points[:, 2] - points[:, 1]
    return np.asarray(np.degrees(np.arctan2(np.linalg.norm(np.cross(back, on), axis=1), (back * on).sum(axis=1))))


def _tracking(clock: Clock, body: PosedBody, limits: Thresholds) -> GateResult:
    """Judge the wrists and ankles by their mean error, and each of them by its worst stretch."""
    errors = errors_m(body)
    means = {name: np.nanmean(error) for name, error in errors.items()}
    parts = (WRIST, ANKLE) if body.stands else (WRIST,)
    ends = [POINTS[part + side] for part in parts for side in (0, RIGHT)]
    mean_m = np.mean([means[name] for name in ends])
    stray, end = max((clock.sustained(errors[name], body.tracked, limits.fault_s), name) for name in ends)
    reason = f"The limbs' ends are {mm(float(mean_m))} from the fitted human's on average."
    figures = {"ends_m": mean_m, "worst_m": stray.value, **{f"{name}_m": mean for name, mean in means.items()}}
    is_astray = np.max([errors[name] for name in ends], axis=0) > limits.body_stray_m
    return judge(
        "tracking",
        figures,
        (mean_m <= limits.body_error_m, reason, clock.whole),
        (
            stray.value <= limits.body_stray_m,
            f"{end} is {mm(stray.value)} from the fitted human's in {stray.place}.",
            clock.lasting(is_astray, body.tracked, limits.fault_s),
        ),
    )


def _flips(clock: Clock, body: PosedBody, links: Array, limits: Thresholds) -> GateResult:
    """Check for an elbow or a knee that swings to another inverse kinematics solution while the human's does not."""
    moved = [i for i, point in enumerate(MARKED) if body.stands or point % RIGHT > ANKLE]
    offsets = (body.humanoid.marked(links) - body.fitted_human[body.tracked][:, MARKED])[:, moved]
    span = min(clock.frames(limits.flip_s), len(links) - 1)
    swings_m = np.linalg.norm(offsets[span:] - offsets[:-span], axis=2)
    most, place = worst(swings_m, [POINTS[MARKED[i]] for i in moved], np.flatnonzero(body.tracked)[span:])
    reason = f"{place} leaves the human's path by {mm(most)} within {limits.flip_s:g} s."
    spans = clock.spans_of_rows(np.flatnonzero(body.tracked)[span:][swings_m.max(axis=1) > limits.flip_m])
    return judge("flips", {"swing_m": most}, (most <= limits.flip_m, reason, spans))


def _self_collision(clock: Clock, body: PosedBody, links: Array, limits: Thresholds) -> GateResult:
    humanoid = body.humanoid
    pairs = [pair for one, other in humanoid.profile.keep_apart for pair in product(one, other)]
    if not pairs:
        return not_applicable("self_collision", "The profile keeps no links apart.")
    capsules = {link: humanoid.capsules(link, links) for pair in pairs for link in pair}
    depths = np.column_stack([_deepest(capsules[first], capsules[second]) for first, second in pairs])
    most, place = worst(depths, [" and ".join(pair) for pair in pairs], np.flatnonzero(body.tracked))
    spans = clock.spans_of_rows(np.flatnonzero(body.tracked)[depths.max(axis=1) > limits.body_overlap_m])
    return judge(
        "self_collision",
        {"deepest_m": max(most, 0.0)},
        (most <= limits.body_overlap_m, f"{place} overlap by {mm(most)}.", spans),
    )


def _deepest(first: Array, second: Array) -> Array:
    """Return the deepest overlap of two sets of (frames, capsules, 7), from balls along the first's axes."""
    balls = np.linspace(first[..., :3], first[..., 3:6], 17)[:, :, :, None] - second[:, None, :, :3]
    axes = (second[..., 3:6] - second[..., :3])[:, None]
    along = np.clip((balls * axes).sum(-1) / np.maximum((axes**2).sum(-1), 1e-12), 0.0, 1.0)
    gaps = np.linalg.norm(balls - along[..., None] * axes, axis=-1).min(axis=0) - first[..., 6:] - second[:, None, :, 6]
    return np.asarray(-gaps.min(axis=(1, 2)))


def _feet(clock: Clock, body: PosedBody, links: Array, limits: Thresholds) -> list[GateResult]:
    """Check for feet that slide or sink into the floor.

    Floor height and foot contact are estimated from the motion, not taken from the solver. A foot is planted while the
    human's is still, and the floor is where the lower of the planted feet stands.
    """
    if not body.stands:
        return [not_applicable(name, "The base is fixed.") for name in ("floor", "skating")]
    ankles = [ANKLE, ANKLE + RIGHT]
    steps_s = np.maximum(np.diff(clock.edges_s[:-1][body.tracked]), clock.period_s)[:, None]
    human = body.human[body.tracked][:, ankles]
    is_planted = np.linalg.norm(np.diff(human, axis=0), axis=2) < limits.planted_m_per_s * steps_s
    if not is_planted.any():
        return [not_applicable(name, "No foot ever stands still.") for name in ("floor", "skating")]
    soles = [body.humanoid.capsules(body.humanoid.marker(ankle)[0], links) for ankle in ankles]
    lowest = np.column_stack([(sole[..., [2, 5]] - sole[..., 6:]).min(axis=(1, 2)) for sole in soles])
    feet = [heights[is_still] for heights, is_still in zip(lowest[1:].T, is_planted.T, strict=True) if is_still.any()]
    floor_m = min(float(np.median(one[one < np.percentile(one, 10) + 3 * limits.floor_m])) for one in feet)
    under_m = floor_m - lowest.min()
    places = body.humanoid.marked(links)[:, [MARKED.index(ankle) for ankle in ankles], :2]
    speeds = np.linalg.norm(np.diff(places, axis=0), axis=2) / steps_s
    slides = speeds[is_planted]
    rows = np.flatnonzero(body.tracked)
    sinking = clock.spans_of_rows(rows[floor_m - lowest.min(axis=1) > limits.floor_m])
    sliding = clock.spans_of_rows(rows[1:][(is_planted & (speeds > limits.skating_m_per_s)).any(axis=1)])
    mean = slides.mean()
    p99 = np.percentile(slides, 99)
    figures = {"mean_m_per_s": mean, "p99_m_per_s": p99, "worst_a_frame_m": slides.max() * clock.period_s}
    return [
        judge(
            "floor",
            {"floor_m": floor_m, "under_m": under_m},
            (under_m <= limits.floor_m, f"A foot is {mm(under_m)} under the floor.", sinking),
        ),
        judge(
            "skating",
            figures,
            (p99 <= limits.skating_m_per_s, f"A planted foot slides at {mm(p99)} a second.", sliding),
        ),
    ]
