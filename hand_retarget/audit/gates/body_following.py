"""The gates that go back to the recorded human, since the solver made the fitted one, and may have made it wrong."""

from __future__ import annotations

from itertools import product

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from hand_retarget.audit.gates.body_demands import lasting
from hand_retarget.audit.gates.result import GateResult, judge
from hand_retarget.audit.measures.body import LIMB_SIDES, MeasuredBody, across, angles_deg, between, bone, spine
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array, directions
from hand_retarget.human.bodies import ANKLE, ELBOW, HIP, KNEE, POINTS, SHOULDER, WRIST

_ARM_BENDS = ((SHOULDER, ELBOW, WRIST), (HIP, SHOULDER, ELBOW))
_LEG_BENDS = ((HIP, KNEE, ANKLE), (SHOULDER, HIP, KNEE))
_LIMB_NAMES = {SHOULDER: "arms", HIP: "legs"}
_PATH_S = 1.0
_PATH_SHARE = 0.25
"""A solver may scale the human's path by other lengths than the legs'."""
_SIDES_S = 0.5
_LEAST_LOPSIDED = 0.2
"""Limbs whose directions differ by less than this, 11 degrees, look the same when they are exchanged."""
_BACKWARD = 0.5
"""Shoulders that are turned 120 degrees from the hips face backward by this much."""


def _following(body: MeasuredBody, limits: Thresholds) -> GateResult:
    """Compare the fitted human with the recorded one, in ways that no size, place or heading changes."""
    bends = _ARM_BENDS + _LEG_BENDS if body.posed.stands else _ARM_BENDS
    bends_deg = {}
    for bend, side in product(bends, LIMB_SIDES):
        points = [point + side for point in bend]
        bends_deg[POINTS[points[1]]] = np.abs(_bend_deg(body.fitted[:, points]) - _bend_deg(body.human[:, points]))
    reason = "{name} is bent {value:.0f} degrees otherwise than the human's in {place}."
    figures = {}
    figures["worst_deg"], bent = lasting(body, bends_deg, limits.body_bend_deg, limits.fault_s, reason)
    if not body.posed.stands:
        return judge("following", figures, bent)

    human = _with_heading_of(body.human, body.fitted)
    trunk_deg = {
        "spine": angles_deg(spine(body.fitted), spine(human)),
        "pelvis": angles_deg(across(body.fitted, HIP), across(human, HIP)),
    }
    reason = "The {name} is turned {value:.0f} degrees from the human's in {place}."
    figures["trunk_deg"], turned = lasting(body, trunk_deg, limits.body_bend_deg, limits.fault_s, reason)
    astray_m = {"hips": _off_the_hips_path_m(body, human)}
    reason = "The {name} leave the human's path by {value:.2f} m, in the second before {place}."
    figures["path_m"], on_path = lasting(body, astray_m, limits.pelvis_m, limits.fault_s, reason)
    return judge("following", figures, bent, turned, on_path)


def _bend_deg(points: Array) -> Array:
    """Return how far (frames, 3, 3) points are from a straight line, at the middle one."""
    return angles_deg(bone(points, 0), bone(points, 1))


def _with_heading_of(points: Array, other: Array) -> Array:
    """Return a body's points, turned about the vertical by the one angle that best matches its hips to another's."""
    own, wanted = (across(one, HIP) @ (1.0, 1j, 0.0) for one in (points, other))
    yaw = np.angle(np.nansum(wanted * own.conj()))
    return np.asarray(points @ Rotation.from_rotvec((0.0, 0.0, yaw)).as_matrix().T)


def _off_the_hips_path_m(body: MeasuredBody, human: Array) -> Array:
    """Return how far the fitted hips' move up to each frame is from the human's, beyond what a scale explains."""
    earlier = np.maximum(np.arange(len(body.t)) - body.clock.frames(_PATH_S), 0)
    moves, wanted = (hips - hips[earlier] for hips in (between(body.fitted, HIP), between(human, HIP)))
    errors_m = np.linalg.norm(moves - wanted, axis=1) - _PATH_SHARE * np.linalg.norm(wanted, axis=1)
    return np.where(body.seen[earlier], np.maximum(errors_m, 0.0), 0.0)


def _sides(body: MeasuredBody, limits: Thresholds) -> GateResult:
    """Check that the robot's left limbs do what the human's left ones do, and that those are truly the left ones."""
    exchanged = {name: _exchanged(body, first) for first, name in _LIMB_NAMES.items() if first in body.limbs}
    of_robot = "Left and right are exchanged: each of the robot's {name} moves as the human's other does, in {place}."
    backward = _backwardness(body.human)
    if not body.posed.stands:
        del backward["legs"]
    of_human = "Left and right are exchanged in the input: the human's {name} face backward in {place}."
    figures = {}
    figures["exchanged"], in_robot = lasting(body, exchanged, limits.exchanged_correlation, limits.fault_s, of_robot)
    figures["backward"], in_human = lasting(body, backward, _BACKWARD, limits.fault_s, of_human)
    return judge("sides", figures, in_robot, in_human)


def _exchanged(body: MeasuredBody, first: int) -> Array:
    """Return (frames,): 1 where two of the robot's limbs are the human's mirror image, and -1 where they are alike."""
    robots = _lopsidedness(body.robot, first)
    humans = _lopsidedness(body.human, first)
    width = body.clock.frames(_SIDES_S)
    agreement = uniform_filter1d((robots * humans).sum(axis=1), width)
    size = uniform_filter1d((robots**2 + humans**2).sum(axis=1) / 2, width)
    return np.asarray(-agreement / np.maximum(size, _LEAST_LOPSIDED**2))


def _backwardness(human: Array) -> dict[str, Array]:
    """Return how far the legs and the shoulders face against the hips, from about -1 if they face alike to 1.

    A leg faces the way that its knee and its ankle bend, so a straight one with a pointed foot has no say.
    """
    left = directions(across(human, HIP))
    hinges = np.zeros_like(left)
    for side in LIMB_SIDES:
        thigh, shin, foot = (directions(bone(human, start + side)) for start in (HIP, KNEE, ANKLE))
        hinges += (np.cross(thigh, shin) + np.cross(foot, shin)) / 2
    return {
        "legs": -(hinges * left).sum(axis=1),
        "shoulders": -(directions(across(human, SHOULDER)) * left).sum(axis=1),
    }


def _lopsidedness(points: Array, first: int) -> Array:
    """Return (frames, 6): the directions of a left limb's two bones, less the mirror images of the right limb's.

    They are taken in the trunk's own frame, so exchanging left and right changes only their signs.
    """
    left = directions(across(points, first))
    forward = directions(np.cross(left, spine(points)))
    trunk_from_world = np.stack([forward, left, np.cross(forward, left)], axis=1)
    differences = []
    for start in (first, first + 1):
        own, other = (
            np.einsum("fij,fj->fi", trunk_from_world, directions(bone(points, start + s))) for s in LIMB_SIDES
        )
        differences.append(own - other * (1.0, -1.0, 1.0))
    return np.hstack(differences)


FOLLOWING_GATES = {"following": _following, "sides": _sides}
