"""Set up the objectives of `vector` mode and `grasp` mode."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.transforms import apply, invert
from hand_retarget.human.keypoints import TIPS
from hand_retarget.retargeting.hand.grasp_mode import PALM_POINTS
from hand_retarget.retargeting.hand.records import DIGITS, GraspTuning, Plan, State
from hand_retarget.retargeting.hand.vector_mode import ABSOLUTE, FINGER_TO_FINGER, PLAIN, THUMB_TO_FINGER
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.profile import Point, VectorObjective
from hand_retarget.solver.contacts import add_collisions
from hand_retarget.solver.packing import PackedRobot, Site, add_vector
from hand_retarget.solver.records import MAX_VECTORS

STEADYING_WEIGHT = 1e-6
"""In square metres per square radian. It holds a joint that affects no vector, and barely moves the others."""
_HELD_WEIGHT = 1e6
_ORIGIN = Site(0, np.zeros(3))
"""A vector from here is a position."""


def plan_objective(hand: RobotHand, objective: VectorObjective, packed: PackedRobot, plan: Plan, state: State) -> None:
    """Set up `vector` mode from a profile's objective. If that lists no points, the fingertips are used."""
    model = hand.model
    reach = state.reach
    terms = plan.terms
    tips = [Point(keypoint=TIPS[digit], link=finger.tip) for digit, finger in enumerate(hand.anatomy.fingers)]
    points = objective.points or tips
    pairs = list(combinations(range(len(points)), 2)) if objective.type == "dexpilot" else []
    count = len(pairs) + len(points)
    if count > MAX_VECTORS:
        raise ConfigError(f"The objective has {count} terms; the solver holds {MAX_VECTORS}. Map fewer points.")
    sites = [packed.site(point.link, point.offset) for point in points]

    def add(tail: Site, head: Site, keypoints: tuple[int, int], weight: float, kind: int = PLAIN) -> None:
        terms.keypoints[reach.vectors] = keypoints
        terms.weight[reach.vectors] = weight
        terms.kind[reach.vectors] = kind
        add_vector(reach, tail, head, weight, objective.knee_m)

    for a, b in pairs:  # The first point is the thumb's, so pair i - 1 is its pinch with point i.
        terms.pinches[reach.vectors] = max(a - 1, 0), b - 1
        kind = THUMB_TO_FINGER if a == 0 else FINGER_TO_FINGER
        add(sites[a], sites[b], (points[a].keypoint, points[b].keypoint), 1.0, kind)
    wrist = _wrist_site(hand, packed)
    gain = count if pairs else 1  # DexPilot weighs each vector from the wrist as much as all vectors together.
    for point, site in zip(points, sites, strict=True):
        if objective.type == "position":
            add(_ORIGIN, site, (ABSOLUTE, point.keypoint), point.weight)
        else:
            tail = packed.site(point.from_link) if point.from_link else wrist
            add(tail, site, (point.from_keypoint, point.keypoint), gain * point.weight)

    terms.snap_m = objective.snap_m
    terms.release_m = objective.release_m
    reach.posture_weight = STEADYING_WEIGHT * max(1, len(pairs))
    for motor, name in enumerate(model.driven_names):
        if objective.joints is not None and name not in objective.joints:
            reach.posture[motor] = model.neutral[motor]
            reach.posture_weight[motor] = _HELD_WEIGHT


def _wrist_site(hand: RobotHand, packed: PackedRobot) -> Site:
    anatomy = hand.anatomy
    root_from_link = hand.model.posed(hand.opened)[hand.model.link_index(anatomy.palm)]
    return packed.site(anatomy.palm, apply(invert(root_from_link), anatomy.root_from_palm[:3, 3]))


def plan_grasp(hand: RobotHand, packed: PackedRobot, plan: Plan, state: State) -> None:
    """Set up `grasp` mode, which matches the fingertips, the last joints and the palm to the human's."""
    anatomy = hand.anatomy
    reach = state.reach
    tuning = GraspTuning()
    add_collisions(hand, packed)
    packed.add_spheres()

    # The kernels expect five digits. The last finger stands in for those that are missing, with no weight.
    digits = list(anatomy.fingers)
    digits += [digits[-1]] * (DIGITS - len(digits))
    tips = [packed.site(digit.tip) for digit in digits]
    last_joints = [packed.site(digit.links[-1]) for digit in digits]

    def add_digit_vectors(sites: list[Site], weight: float) -> None:
        for digit, site in enumerate(sites):
            add_vector(reach, _ORIGIN, site, weight if digit < len(anatomy.fingers) else 0.0, tuning.knee_m)

    add_digit_vectors(tips, 1.0)
    add_digit_vectors(last_joints, tuning.middle_joint)
    add_digit_vectors(tips, 0.0)  # These steady the motion, and every frame sets their weights.
    for point in anatomy.knuckles.mean(0) + np.array(PALM_POINTS) @ anatomy.root_from_palm[:3, :3].T:
        add_vector(reach, _ORIGIN, packed.site(hand.model.link_names[0], point), tuning.palm, knee_m=1.0)

    plan.grasp = tuning
    plan.end_link_m = [np.linalg.norm(tip.point - joint.point) for tip, joint in zip(tips, last_joints, strict=True)]
    first_turn = plan.motors + 3  # The base's three slides, which come before, cost nothing.
    plan.inertia[: plan.motors] = tuning.steady_joint_m2
    plan.inertia[first_turn : first_turn + 3] = tuning.steady_turn_m2
    reach.touch_knee_m = tuning.knee_m
    reach.collision_weight = tuning.collision
    reach.least_gain = tuning.least_gain
    reach.longest_step = 0.3
    reach.last_step = 1e-5  # Steps of the floating base are in metres.
