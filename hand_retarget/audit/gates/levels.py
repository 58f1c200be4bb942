"""The gates of whether a robot hand takes the human's pose: `finger_level`, `thumb`, `wrist` and `fingertips`.

A correlation cannot see a robot that stays open while the human holds a fist. These gates compare the poses themselves,
and judge the largest error that lasts for `fault_s`.

Each retargeting mode copies something else. `teleop` copies how far each finger is closed, `vector` puts the fingertips
at a multiple of the human's as seen from the wrist, and `grasp` puts them on the human's in the world. A `vector`
profile may aim for any of the three, and a bag may not say its mode, so for those a frame may match in any way.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from hand_retarget.audit.gates.result import GateResult, Spans, judge, mm, not_applicable, not_computed
from hand_retarget.audit.gates.scopes import TOO_LITTLE, with_fingers
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.human import HumanHand
from hand_retarget.audit.measures.likeness import Likeness
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.stretches import Stretch
from hand_retarget.audit.measures.windows import PHASES
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask
from hand_retarget.robot.hand.profile import FINGER_NAMES

NAMES = ("finger_level", "thumb", "wrist", "fingertips")
_IN_A_PINCH = 2.0
"""A digit that shapes a pinch goes where the robot's geometry demands, and is allowed this many times the error."""
_FIST = 0.8
_OVER_A_FIST = 1.5
"""In a fist, the robot's fingers are in its thumb's way, which is then allowed more error."""
_ON_AN_OBJECT = 1.5
"""So many times the error is allowed while the hand touches the object, which keeps fingers from their goals."""
_PLANNED = "A planned grasp need not look like the human's. `physics` and `playable` judge it."


@with_fingers(NAMES)
def gates(measured: MeasuredEpisode, posture: Posture, human: HumanHand) -> list[GateResult]:
    """Return the gates of `NAMES`."""
    likeness = Likeness(posture, human)
    mode = posture.track.mode
    limits = measured.limits
    counted = measured.settled(posture)
    if counted.sum() < measured.clock.frames(limits.fault_s):
        return [not_computed(name, TOO_LITTLE) for name in NAMES]
    if mode == "grasp" or measured.is_planned:
        by_tips = [not_applicable(name, "In grasp mode, `fingertips` judges every digit.") for name in NAMES[:2]]
        is_laid_on = np.ones_like(counted)
        placed = [_wrist(measured, likeness, counted, is_laid_on), _fingertips(measured, likeness, counted)]
        if measured.is_planned:
            return [not_applicable(gate.name, _PLANNED, gate.figures) for gate in (*by_tips, *placed)]
        return [*by_tips, *placed]

    is_laid_on = np.zeros_like(counted)
    if mode != "teleop":
        errors_m = likeness.placement.tips_m
        is_laid_on = (errors_m.mean(axis=1) <= limits.fingertips_m) & (errors_m.max(axis=1) <= limits.fingertip_m)
    is_free = counted & ~is_laid_on & ~_shaped_by_object(measured, posture)
    return [
        _finger_level(measured, likeness, counted, is_free),
        _thumb(measured, likeness, counted, is_free),
        _wrist(measured, likeness, counted, is_laid_on),
        not_applicable("fingertips", "Only grasp mode must put the fingertips on the human's."),
    ]


def _shaped_by_object(measured: MeasuredEpisode, posture: Posture) -> Mask:
    """Return the frames in which the fingers answer to the object, and so to the grasp's gates."""
    if measured.grasp is None:
        return np.zeros_like(posture.seen)
    touching = measured.grasp.contacts[posture.hand.side].touching
    if measured.episode.expected:
        return touching | measured.grasp.expected.mask(*PHASES)
    return touching


def _worst(measured: MeasuredEpisode, errors: Mapping[str, Array], counted: Mask) -> dict[str, Stretch]:
    return {name: measured.clock.sustained(one, counted, measured.limits.fault_s) for name, one in errors.items()}


def _over(measured: MeasuredEpisode, errors: Iterable[Array], limit: float, counted: Mask) -> Spans:
    """Return when any of some errors stays over a limit."""
    return [span for one in errors for span in measured.clock.lasting(one > limit, counted, measured.limits.fault_s)]


def _finger_level(measured: MeasuredEpisode, likeness: Likeness, counted: Mask, is_free: Mask) -> GateResult:
    limits = measured.limits
    errors: dict[str, Array] = {}
    for digit, error in enumerate(likeness.closure_errors().T, start=1):
        leeway = np.where(likeness.shapes_pinch(digit), _IN_A_PINCH, 1.0)
        error = np.where(is_free, error / leeway, 0.0)
        if likeness.posture.track.mode != "teleop":
            rows = np.flatnonzero(error > limits.closure_error)
            error[rows[likeness.scaled_error_m(digit, rows) <= limits.digit_m * leeway[rows]]] = 0.0
        errors[FINGER_NAMES[digit]] = error
    found = _worst(measured, errors, counted)
    name, stretch = max(found.items(), key=lambda item: item[1].value)
    robot, human = (closure[stretch.start, FINGER_NAMES.index(name) - 1] for closure in likeness.closures)
    reason = (
        f"The {name} finger's curl is not the human's in {stretch.place}: the robot's is {robot:.0%} closed, and the "
        f"human's {human:.0%}."
    )
    figures = {"closure_error": {name: one.value for name, one in found.items()}}
    spans = _over(measured, errors.values(), limits.closure_error, counted)
    return judge("finger_level", figures, (stretch.value <= limits.closure_error, reason, spans))


def _thumb(measured: MeasuredEpisode, likeness: Likeness, counted: Mask, is_free: Mask) -> GateResult:
    limits = measured.limits
    error_m = np.zeros(len(counted))
    leeway = np.where(likeness.is_near_pinch.any(axis=1), _IN_A_PINCH, 1.0)
    leeway *= np.where(likeness.closures[1].max(axis=1) > _FIST, _OVER_A_FIST, 1.0)
    rows = np.flatnonzero(is_free & ~likeness.shares_pinch())
    error_m[rows] = likeness.thumb_error_m(rows) / leeway[rows]
    if likeness.posture.track.mode != "teleop":
        rows = np.flatnonzero(error_m > limits.digit_m)
        error_m[rows] = np.minimum(error_m[rows], likeness.scaled_error_m(0, rows) / leeway[rows])
    stretch = measured.clock.sustained(error_m, counted, limits.fault_s)
    reason = f"The thumb does not follow the human's in {stretch.place}: its tip is {mm(stretch.value)} or more astray."
    spans = _over(measured, [error_m], limits.digit_m, counted)
    return judge("thumb", {"error_m": stretch.value}, (stretch.value <= limits.digit_m, reason, spans))


def _wrist(measured: MeasuredEpisode, likeness: Likeness, counted: Mask, is_laid_on: Mask) -> GateResult:
    """Where the fingertips are laid on the human's, a hand of another build must shift and turn to get them there."""
    carrier = measured.episode.robot_of(likeness.posture.track).name
    if carrier != likeness.posture.hand.side:
        return not_applicable("wrist", f"The wrist is the {carrier}'s, and `{carrier}.tracking` judges it.")
    placement = likeness.placement
    limits = measured.limits
    if np.isinf(placement.wrist_m[counted]).all():
        if likeness.posture.track.mode == "grasp":
            return not_computed("wrist", "The episode has no pose of the robot's base.")
        return not_applicable("wrist", "The episode records the fingers only, with no pose of the robot's base.")
    is_lost = counted & np.isinf(placement.wrist_m)
    lost = measured.clock.longest(is_lost)
    is_posed = counted & np.isfinite(placement.wrist_m)

    def worst(errors: Array) -> Stretch:
        return measured.clock.sustained(errors, is_posed, limits.fault_s)

    # One placement must serve throughout: the wrist on the human's, or as in teleop mode the grip point on theirs.
    placed_m = min(placement.wrist_m, placement.grip_m, key=lambda errors: worst(errors).value)
    error_m = np.where(is_laid_on, placement.knuckles_m, placed_m)
    error_deg = placement.turn_deg
    beyond_m = error_m - np.where(is_laid_on, limits.grasp_wrist_m, limits.wrist_m)
    beyond_deg = error_deg - np.where(is_laid_on, limits.grasp_wrist_deg, limits.wrist_deg)
    shifted = worst(beyond_m)
    turned = worst(beyond_deg)
    return judge(
        "wrist",
        {"error_m": worst(error_m).value, "error_deg": worst(error_deg).value},
        (
            lost.value <= limits.dropout_s,
            f"The robot's base has no pose in {lost.place}.",
            measured.clock.longer(is_lost, limits.dropout_s),
        ),
        (
            shifted.value <= 0.0,
            f"The wrist is {mm(error_m[shifted.start])} from the human's in {shifted.place}.",
            _over(measured, [beyond_m], 0.0, is_posed),
        ),
        (
            turned.value <= 0.0,
            f"The wrist is {error_deg[turned.start]:.0f} degrees from the human's in {turned.place}.",
            _over(measured, [beyond_deg], 0.0, is_posed),
        ),
    )


def _fingertips(measured: MeasuredEpisode, likeness: Likeness, counted: Mask) -> GateResult:
    leeway = np.where(_shaped_by_object(measured, likeness.posture), _ON_AN_OBJECT, 1.0)
    errors_m = likeness.placement.tips_m / leeway[:, None]
    limits = measured.limits
    counted = counted & np.isfinite(errors_m[:, 0])
    if counted.sum() < measured.clock.frames(limits.fault_s):
        return not_computed("fingertips", "The episode has too few poses of the robot's base.")
    mean = measured.clock.sustained(errors_m.mean(axis=1), counted, limits.fault_s)
    found = _worst(measured, dict(zip(FINGER_NAMES, errors_m.T, strict=False)), counted)
    name, stretch = max(found.items(), key=lambda item: item[1].value)
    return judge(
        "fingertips",
        {"mean_m": mean.value, **{f"{name}_m": one.value for name, one in found.items()}},
        (
            mean.value <= limits.fingertips_m,
            f"The fingertips are {mm(mean.value)} or more from the human's in {mean.place}.",
            _over(measured, [errors_m.mean(axis=1)], limits.fingertips_m, counted),
        ),
        (
            stretch.value <= limits.fingertip_m or mean.value > limits.fingertips_m,
            f"The {name} fingertip is {mm(stretch.value)} or more from the human's in {stretch.place}.",
            _over(measured, errors_m.T, limits.fingertip_m, counted),
        ),
    )
