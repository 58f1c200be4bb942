"""The gates that compare a humanoid with the *fitted human*: the recorded one, with the robot's proportions."""

from __future__ import annotations

from itertools import product

import numpy as np

from hand_retarget.audit.gates.body_demands import lasting
from hand_retarget.audit.gates.result import Demand, GateResult, judge, mm, worst
from hand_retarget.audit.measures.body import LIMB_SIDES, MeasuredBody, across, angles_deg, between, bone, spine
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.human.bodies import ANKLE, HIP, POINTS, RIGHT
from hand_retarget.human.keypoints import BASES
from hand_retarget.robot.humanoid.loading import MARKED

_BENT_DEG = 30.0
"""A straighter limb does not show which way it bends."""
_BACKWARD_DEG = 120.0


def _tracking(body: MeasuredBody, limits: Thresholds) -> GateResult:
    """Judge the wrists and ankles by their mean error and each one's worst stretch, and the pelvis in every frame."""
    errors = body.errors_m
    means_m = errors[body.seen].mean(axis=0)
    ends = [first + 2 + side for first in body.limbs for side in LIMB_SIDES]
    mean_m = float(means_m[ends].mean())
    of_ends = {POINTS[end]: errors[:, end] for end in ends}
    astray = "{name} is {value:.3f} m from the fitted human's in {place}."
    worst_m, stays_near = lasting(body, of_ends, limits.body_stray_m, limits.fault_s, astray)
    figures = {"ends_m": mean_m, "worst_m": worst_m}
    figures |= {f"{POINTS[point]}_m": means_m[point] for point in MARKED}
    on_average = f"The limbs' ends are {mm(mean_m)} from the fitted human's on average."
    demands: list[Demand] = [(mean_m <= limits.body_error_m, on_average, body.clock.whole), stays_near]
    if body.posed.stands:
        pelvis_m = body.pelvis_errors_m
        figures["pelvis_m"], place = worst(pelvis_m[:, None], ["The pelvis"])
        reason = f"{place} is {figures['pelvis_m']:.3f} m from the fitted human's."
        demands.append((pelvis_m.max() <= limits.pelvis_m, reason, body.clock.spans(pelvis_m > limits.pelvis_m)))
    return judge("tracking", figures, *demands)


def _flips(body: MeasuredBody, limits: Thresholds) -> GateResult:
    """Check for a limb that goes to another inverse kinematics solution, or is in one, while the human's is not."""
    rows = np.arange(len(body.t))
    moved = [first + step + side for first in body.limbs for step in range(3) for side in LIMB_SIDES]
    offsets = (body.robot - body.fitted)[:, moved]
    starts, stops = body.lagged(limits.flip_s)
    astray_m = _off_the_limbs_paths_m(body, limits.flip_s)[:, moved]
    swings_m = np.minimum(np.linalg.norm(offsets[stops] - offsets[starts], axis=2), astray_m[starts] + astray_m[stops])
    swing_m, place = worst(swings_m, [POINTS[point] for point in moved], rows[stops])
    reason = f"{place} leaves the human's path by {mm(swing_m)} within {limits.flip_s:g} s."
    spans = body.clock.spans_of_rows(rows[stops][swings_m.max(axis=1) > limits.flip_m])
    swings: Demand = swing_m <= limits.flip_m, reason, spans

    starts, stops = body.lagged(limits.spin_s)
    by_point = _spins_deg(body, starts, stops)
    spins_deg = np.column_stack(list(by_point.values()))
    spin_deg, place = worst(spins_deg, list(by_point), rows[stops])
    reason = f"{place} has spun {spin_deg:.0f} degrees more than the human's within {limits.spin_s:g} s."
    spans = body.clock.spans_of_rows(rows[stops][spins_deg.max(axis=1) > limits.spin_deg])
    spins: Demand = spin_deg <= limits.spin_deg, reason, spans

    backward_deg = _backward_deg(body)
    reason = "{name} points the other way than the human's in {place}."
    figures = {"swing_m": swing_m, "spin_deg": spin_deg}
    figures["backward_deg"], backward = lasting(body, backward_deg, _BACKWARD_DEG, limits.flip_s, reason)
    return judge("flips", figures, swings, spins, backward)


def _off_the_limbs_paths_m(body: MeasuredBody, slack_s: float) -> Array:
    """Return (frames, 14): each marker's least distance from the fitted human's poses within some time either way.

    A limb that is only too slow for the human's stays on its path, and has not flipped.
    """
    rows = np.arange(len(body.t))
    hips = between(body.fitted, HIP)[:, None]
    markers = body.robot - hips
    poses = body.fitted - hips
    reach = body.clock.frames(slack_s)
    least_m = body.errors_m
    for shift in range(-reach, reach + 1):
        least_m = np.minimum(least_m, np.linalg.norm(markers - poses[np.clip(rows + shift, 0, rows[-1])], axis=2))
    return least_m


def _hinge(points: Array, first: int) -> Array:
    """Return (frames, 3): the axis about which a limb is bent, or NaN where it is nearly straight."""
    upper = bone(points, first)
    lower = bone(points, first + 1)
    return np.where(angles_deg(upper, lower)[:, None] > _BENT_DEG, np.cross(upper, lower), np.nan)


def _spins_deg(body: MeasuredBody, starts: slice, stops: slice) -> dict[str, Array]:
    """Return how much farther each limb's links turn between some frames than any line of the human's limb does."""
    spins_deg = {}
    for first, side in product(body.limbs, LIMB_SIDES):
        middle = first + side + 1
        end = middle + 1
        of_end = [bone(body.fitted, end)] if first == HIP else _palm_lines(body, side)
        of_trunk = [across(body.fitted, first), spine(body.fitted)]
        of_limb = [bone(body.fitted, first + side), bone(body.fitted, middle), _hinge(body.fitted, first + side)]
        turns_deg = [angles_deg(line[starts], line[stops]) for line in (*of_end, *of_trunk, *of_limb)]
        explained_deg = np.fmax.reduce(turns_deg, initial=0.0)
        for point in (middle, end):
            spins_deg[POINTS[point]] = _turns_deg(body.rotations(point), starts, stops) - explained_deg

        # If the human has no hand to follow, nothing explains a turn of the wrist itself, however the arm swings.
        own_deg = _turns_deg(body.rotations(middle).swapaxes(1, 2) @ body.rotations(end), starts, stops)
        spins_deg[POINTS[end]] = np.maximum(spins_deg[POINTS[end]], np.where(np.isnan(turns_deg[0]), own_deg, 0.0))
    return spins_deg


def _turns_deg(rotations: Array, starts: slice, stops: slice) -> Array:
    cosines = ((rotations[starts] * rotations[stops]).sum(axis=(1, 2)) - 1.0) / 2
    return np.asarray(np.degrees(np.arccos(np.clip(cosines, -1.0, 1.0))))


def _palm_lines(body: MeasuredBody, side: int) -> list[Array]:
    """Return the (frames, 3) normal of the human's palm, and the ways along it and across it; NaN if unknown."""
    hand = body.episode.stored.track(f"human/{SIDES[side // RIGHT]}").values
    along = hand[:, BASES[2]] - hand[:, 0]
    sideways = hand[:, BASES[1]] - hand[:, BASES[4]]
    return [np.cross(along, sideways), along, sideways]


def _backward_deg(body: MeasuredBody) -> dict[str, Array]:
    """Return the angle by which each elbow, knee and foot points otherwise than the human's, or zero if none shows."""
    angles = {}
    for first, side in product(body.limbs, LIMB_SIDES):
        start = first + side
        angles[POINTS[start + 1]] = np.nan_to_num(angles_deg(_hinge(body.robot, start), _hinge(body.fitted, start)))
    if body.posed.stands:
        model = body.humanoid.model
        at_zero = model.link_transforms(np.zeros(len(model.joint_names)))
        for ankle in (ANKLE, ANKLE + RIGHT):
            link, _ = body.humanoid.marker(ankle)
            forward = at_zero[model.link_index(link), 0, :3]
            angles[POINTS[ankle + 1]] = angles_deg(body.rotations(ankle) @ forward, bone(body.fitted, ankle))
    return angles


TRACKING_GATES = {"tracking": _tracking, "flips": _flips}
