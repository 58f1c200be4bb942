"""Build the plan and the initial state of a body."""

from __future__ import annotations

from itertools import product

import numpy as np
from pydantic import Field

from hand_retarget.core.schema import Schema
from hand_retarget.core.transforms import Array, from_xyz_rpy
from hand_retarget.human.bodies import ANKLE, ELBOW, HIP, KNEE, LIMB_POINTS, RIGHT, SHOULDER, WRIST, Skeleton
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.kernels.records import new_record
from hand_retarget.retargeting.body.fit import BodyFit
from hand_retarget.retargeting.body.fitting import ROBOT_FROM_SMPL, BodyFitter
from hand_retarget.retargeting.body.records import LEVER_M, MARKED_PARTS, BodyPlan, BodyState
from hand_retarget.retargeting.body.targets import palm_axes
from hand_retarget.robot.humanoid.loading import MARKED, Humanoid
from hand_retarget.solver.packing import PackedRobot, Site, add_vector, frame_rows
from hand_retarget.solver.terms import Objective

WEIGHTS = {HIP: 1.0, KNEE: 0.5, ANKLE: 500.0, SHOULDER: 1.0, ELBOW: 1.0, WRIST: 10.0}
"""The weight of each marked point's position."""
FOOT_WEIGHT = 10.0
"""The weight of the vectors that orient a foot."""
HAND_WEIGHT = 0.5
"""The weight of those that orient a hand."""
KNEE_M = 0.05
"""Beyond this error, a vector's cost is linear."""
COLLISION_WEIGHT = 2000.0

# The posture's weights, in square metres per square radian.
REST_WEIGHT = 5e-5
WAIST_WEIGHT = 5e-3  # The waist is stiffer, or it would take part in every bend at the hips.
STEADY_WEIGHT = 2e-3
HELD_WEIGHT = 1e6

_BENT_KNEE_RAD = 0.3
"""The knees' rest. A straight knee could bend either way."""
_TOE_DROP_RAD = 0.45
"""The first guess at `BodyState.toe_drop`."""


class BodySettings(Schema):
    """Settings of a `BodyRetargeter`, given as keywords.

    Raises:
        ValueError: A name is unknown or a value is out of range.
    """

    floating_base: bool = Field(default=True, description="If false, the pelvis stays upright at the origin.")
    upper_body: bool = Field(default=False, description="Move only the waist, arms and hands, on a fixed base.")
    standing_ankle_m: float | None = Field(
        default=None, description="The human ankle's z when it stands on the floor; the lowest so far if unset."
    )
    joint_speed_rad_per_s: float = Field(default=20.0, gt=0.0, description="No joint of the body moves faster.")

    @property
    def stands(self) -> bool:
        """Whether the base floats over a floor."""
        return self.floating_base and not self.upper_body


def make_body_records(
    humanoid: Humanoid, fit: BodyFit, settings: BodySettings, timeout_s: float
) -> tuple[BodyPlan, BodyState]:
    """Return the plan, and the state before the first frame."""
    model = humanoid.body
    motors = len(model.driven_names)
    root_from = model.link_transforms(np.zeros(len(model.joint_names)))
    marked = humanoid.marked(root_from)
    hips = marked[[MARKED.index(HIP), MARKED.index(HIP + RIGHT)]].mean(axis=0)
    packed = _pack(humanoid, hips if settings.stands else None)

    plan = new_record(BodyPlan)
    plan.tree = packed.tree
    plan.motors = motors
    plan.floating = settings.stands
    plan.ankle_m = humanoid.ankle_height_m
    plan.timeout_s = timeout_s
    plan.hand_weight = HAND_WEIGHT
    plan.foot_weight = 0.0 if settings.upper_body else FOOT_WEIGHT
    plan.steady_weight = STEADY_WEIGHT
    plan.most_per_s = settings.joint_speed_rad_per_s
    _plan_bones(fit, plan)
    _plan_posture(humanoid, settings, plan)

    state = new_record(BodyState)
    objective = state.objective
    _plan_vectors(humanoid, packed, settings, objective)
    objective.collision_weight = COLLISION_WEIGHT
    objective.has_table = settings.stands
    objective.longest_step = 0.3
    objective.least_gain = 0.02

    state.q[:motors] = plan.rest[:motors]
    state.last_t = -np.inf
    state.toe_drop = _TOE_DROP_RAD
    state.hips_from_root = frame_rows(from_xyz_rpy(-hips))
    height_m = humanoid.root_height_m(plan.rest[:motors]) if settings.stands else 0.0  # Until a pose comes, it stands.
    state.root_pose = (0.0, 0.0, height_m, 0.0, 0.0, 0.0, 1.0)
    return plan, state


def _pack(humanoid: Humanoid, pivot: Array | None) -> PackedRobot:
    """Return the body with its capsules, and the pairs that the profile keeps apart."""
    packed = PackedRobot(humanoid.body, pivot)
    packed.add_capsules()
    packed.add_end_spheres()
    pairs = set()
    for one_group, other_group in humanoid.profile.keep_apart:
        for one, other in product(one_group, other_group):
            pairs.add((packed.site(one).body, packed.site(other).body))
    packed.set_pairs(sorted(pairs))
    return packed


def _plan_bones(fit: BodyFit, plan: BodyPlan) -> None:
    """Set the lengths of the fitted human's bones."""
    rest = Skeleton(JOINT_NAMES).body(np.array(fit.rest_joints) @ ROBOT_FROM_SMPL.T).points
    plan.bone_m[1:LIMB_POINTS] = np.linalg.norm(np.diff(rest[:LIMB_POINTS], axis=0), axis=1)
    for left in (HIP, SHOULDER):
        plan.bone_m[[left, left + RIGHT]] = np.linalg.norm(rest[left] - rest[left + RIGHT]) / 2
    plan.torso_m = np.linalg.norm(rest[SHOULDER] + rest[SHOULDER + RIGHT] - rest[HIP] - rest[HIP + RIGHT]) / 2
    plan.leg_m = plan.bone_m[[KNEE, ANKLE, KNEE + RIGHT, ANKLE + RIGHT]].sum() / 2


def _plan_posture(humanoid: Humanoid, settings: BodySettings, plan: BodyPlan) -> None:
    """Set each joint's rest, and how strongly it is pulled there."""
    model = humanoid.body

    def motors_to(point: int) -> list[int]:
        link, _ = humanoid.marker(point)
        return [model.driver[model.joint_index(step)] for step in model.chain(model.link_index(link))]

    plan.rest[: plan.motors] = model.neutral
    plan.rest_weight[: plan.motors] = REST_WEIGHT
    waist = set(motors_to(WRIST)) & set(motors_to(WRIST + RIGHT))
    plan.rest_weight[list(waist)] = WAIST_WEIGHT
    for side in (0, RIGHT):
        if settings.upper_body:
            plan.rest_weight[motors_to(ANKLE + side)] = HELD_WEIGHT
        else:
            knee = motors_to(KNEE + side)[-1]
            mid_range = (model.lower[knee] + model.upper[knee]) / 2
            plan.rest[knee] += np.clip(mid_range, -_BENT_KNEE_RAD, _BENT_KNEE_RAD)


def _plan_vectors(humanoid: Humanoid, packed: PackedRobot, settings: BodySettings, objective: Objective) -> None:
    """Add the position and orientation terms. Foot and hand axes are taken from the human's in the zero pose."""
    model = humanoid.body
    root_from = model.link_transforms(np.zeros(len(model.joint_names)))

    def add_orientation(link: str, axes: Array) -> None:
        """Add a vector along each axis. Every frame sets their weights."""
        for lever in LEVER_M * axes @ root_from[model.link_index(link), :3, :3]:
            add_vector(objective, packed.site(link), packed.site(link, lever), 0.0, KNEE_M)

    fitter = BodyFitter(humanoid.profile, humanoid.urdf, built_in=True)
    hands = Skeleton(JOINT_NAMES).body(fitter.unshaped(fitter.poses[0])).hands
    origin = Site(0, np.zeros(3))
    for side, hand in zip((0, RIGHT), hands, strict=True):
        for part in MARKED_PARTS:
            is_held = settings.upper_body and part in (HIP, KNEE, ANKLE)
            link, offset = humanoid.marker(part + side)
            add_vector(objective, origin, packed.site(link, offset), 0.0 if is_held else WEIGHTS[part], KNEE_M)
        foot, _ = humanoid.marker(ANKLE + side)
        add_orientation(foot, np.eye(3)[:2])
        wrist, _ = humanoid.marker(WRIST + side)
        last_to_turn = max(model.beyond(model.link_index(wrist)), key=lambda link: len(model.chain(link)))
        add_orientation(model.link_names[last_to_turn], np.array(palm_axes(hand)))
