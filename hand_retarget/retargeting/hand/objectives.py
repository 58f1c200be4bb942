"""Plan `vector` mode from a profile's objective."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from hand_retarget.core.errors import ConfigError
from hand_retarget.human.keypoints import TIPS
from hand_retarget.kernels.jit import Record
from hand_retarget.retargeting.hand.vector_mode import ABSOLUTE, FINGER_TO_FINGER, PLAIN, THUMB_TO_FINGER
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.profile import Objective, Point
from hand_retarget.robot.transforms import apply, invert
from hand_retarget.solver.packing import PackedRobot, Site, add_vector
from hand_retarget.solver.records import MAX_VECTORS

STEADYING_WEIGHT = 1e-6
"""In square metres per square radian: holds a joint that no vector sees, and moves no other noticeably."""
_HELD_WEIGHT = 1e6


def plan_objective(hand: RobotHand, objective: Objective, packed: PackedRobot, plan: Record, state: Record) -> None:
    """Fill in the terms. With no points of its own, an objective takes the fingertips."""
    model, reach, terms = hand.model, state.reach, plan.terms
    tips = [Point(keypoint=TIPS[digit], link=finger.tip) for digit, finger in enumerate(hand.anatomy.fingers)]
    points = objective.points or tips
    pairs = list(combinations(range(len(points)), 2)) if objective.type == "dexpilot" else []
    if len(pairs) + len(points) > MAX_VECTORS:
        raise ConfigError(
            f"The objective has {len(pairs) + len(points)} terms; the solver holds {MAX_VECTORS}. Map fewer points."
        )
    palm_from_root = invert(model.link_transforms(model.expand(hand.opened))[model.link_index(hand.anatomy.palm)])
    wrist = packed.site(hand.anatomy.palm, apply(palm_from_root, hand.anatomy.root_from_palm[:3, 3]))
    sites = [packed.site(point.link, point.offset) for point in points]

    def add(tail: Site, head: Site, keypoints: tuple[int, int], weight: float, kind: int = PLAIN) -> None:
        terms.keypoints[reach.vectors], terms.weight[reach.vectors], terms.kind[reach.vectors] = keypoints, weight, kind
        add_vector(reach, tail, head, weight, objective.knee_m)

    for a, b in pairs:  # The first point is the thumb's, so pair i - 1 is its pinch with point i.
        terms.pinches[reach.vectors] = max(a - 1, 0), b - 1
        add(
            sites[a],
            sites[b],
            (points[a].keypoint, points[b].keypoint),
            1.0,
            FINGER_TO_FINGER if a else THUMB_TO_FINGER,
        )
    for point, site in zip(points, sites, strict=True):
        if objective.type == "position":
            add(Site(0, np.zeros(3)), site, (ABSOLUTE, point.keypoint), point.weight)
        else:
            tail = packed.site(point.from_link) if point.from_link else wrist
            add(
                tail,
                site,
                (point.from_keypoint, point.keypoint),
                point.weight * (len(pairs) + len(points) if pairs else 1),
            )
    terms.snap_m, terms.release_m = objective.snap_m, objective.release_m
    reach.posture_weight = STEADYING_WEIGHT * max(1, len(pairs))
    for motor, name in enumerate(model.driven_names):
        if objective.joints is not None and name not in objective.joints:
            reach.posture[motor], reach.posture_weight[motor] = model.neutral[motor], _HELD_WEIGHT
