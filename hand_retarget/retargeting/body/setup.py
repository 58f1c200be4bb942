"""Build the plan and the initial state of a body."""

from __future__ import annotations

from itertools import product

import numpy as np
from pydantic import Field

from hand_retarget.core.schema import Schema
from hand_retarget.core.transforms import from_xyz_rpy
from hand_retarget.human.bodies import ANKLE, ELBOW, HIP, KNEE, LIMB_POINTS, RIGHT, SHOULDER, WRIST, Skeleton
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.kernels.records import new_record
from hand_retarget.retargeting.body.fit import BodyFit
from hand_retarget.retargeting.body.fitting import ROBOT_FROM_SMPL, BodyFitter
from hand_retarget.retargeting.body.records import LEVER_M, MARKED_PARTS, BodyPlan, BodyState
from hand_retarget.retargeting.body.targets import palm_axes
from hand_retarget.robot.humanoid.loading import Humanoid
from hand_retarget.solver.packing import PackedRobot, Site, add_vector, frame_rows
from hand_retarget.solver.terms import Objective

WEIGHTS = {HIP: 1.0, KNEE: 0.5, ANKLE: 500.0, SHOULDER: 1.0, ELBOW: 1.0, WRIST: 10.0}
FOOT_WEIGHT = 10.0
HAND_WEIGHT = 0.5
KNEE_M = 0.05
COLLISION_WEIGHT = 2000.0
REST_WEIGHT = 5e-5
WAIST_WEIGHT = 5e-3
STEADY_WEIGHT = 2e-3
HELD_WEIGHT = 1e6
"""In square metres per square radian. The waist is stiffer, or it would take part in every bend at the hips."""
_BENT_KNEE_RAD = 0.3
_TOE_DROP_RAD = 0.45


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
    plan = new_record(BodyPlan)
    state = new_record(BodyState)
    root_from = model.link_transforms(np.zeros(len(model.joint_names)))
    motors = len(model.driven_names)
    hips = humanoid.marked(root_from)[[0, len(MARKED_PARTS)]].mean(axis=0)
    floating = settings.stands
    packed = PackedRobot(model, hips if floating else None)
    packed.add_capsules()
    packed.add_end_spheres()
    pairs = (pair for one, other in humanoid.profile.keep_apart for pair in product(one, other))
    packed.set_pairs(sorted({(packed.site(a).body, packed.site(b).body) for a, b in pairs}))

    rest = Skeleton(JOINT_NAMES).body(np.array(fit.rest_joints) @ ROBOT_FROM_SMPL.T).points
    plan.bone_m[1:LIMB_POINTS] = np.linalg.norm(np.diff(rest[:LIMB_POINTS], axis=0), axis=1)
    for left in (HIP, SHOULDER):
        plan.bone_m[[left, left + RIGHT]] = np.linalg.norm(rest[left] - rest[left + RIGHT]) / 2
    plan.torso_m = np.linalg.norm(rest[SHOULDER] + rest[SHOULDER + RIGHT] - rest[HIP] - rest[HIP + RIGHT]) / 2
    plan.leg_m = plan.bone_m[[KNEE, ANKLE, KNEE + RIGHT, ANKLE + RIGHT]].sum() / 2
    plan.motors = motors
    plan.floating = floating
    plan.ankle_m = humanoid.ankle_height_m
    plan.timeout_s = timeout_s
    plan.hand_weight = HAND_WEIGHT
    plan.steady_weight = STEADY_WEIGHT
    plan.most_per_s = settings.joint_speed_rad_per_s
    plan.foot_weight = FOOT_WEIGHT * (not settings.upper_body)
    _plan_posture(humanoid, settings, plan)
    _plan_vectors(humanoid, packed, settings, state.objective)

    objective = state.objective
    objective.collision_weight = COLLISION_WEIGHT
    objective.has_table = floating
    objective.longest_step = 0.3
    objective.least_gain = 0.02
    state.q[:motors] = plan.rest[:motors]
    state.root_pose[6] = 1.0
    state.last_t = -np.inf
    state.toe_drop = _TOE_DROP_RAD
    state.root_pose[2] = floating * humanoid.root_height_m(plan.rest[:motors])  # Until a pose comes, it stands.
    state.hips_from_root = frame_rows(from_xyz_rpy(-hips))
    plan.tree = packed.tree
    return plan, state


def _plan_posture(humanoid: Humanoid, settings: BodySettings, plan: BodyPlan) -> None:
    model = humanoid.body

    def motors(point: int) -> list[int]:
        chain = model.chain(model.link_index(humanoid.marker(point)[0]))
        return [model.driver[model.joint_index(link)] for link in chain]

    plan.rest[: plan.motors] = model.neutral
    plan.rest_weight[: plan.motors] = REST_WEIGHT
    plan.rest_weight[list(set(motors(WRIST)) & set(motors(WRIST + RIGHT)))] = WAIST_WEIGHT
    for side in (0, RIGHT):
        if settings.upper_body:
            plan.rest_weight[motors(ANKLE + side)] = HELD_WEIGHT
        else:  # A straight knee could bend either way.
            knee = motors(KNEE + side)[-1]
            plan.rest[knee] += np.clip((model.lower[knee] + model.upper[knee]) / 2, -_BENT_KNEE_RAD, _BENT_KNEE_RAD)


def _plan_vectors(humanoid: Humanoid, packed: PackedRobot, settings: BodySettings, objective: Objective) -> None:
    """Add the position and orientation terms. Foot and hand axes are taken from the human's in the zero pose."""
    model = humanoid.body
    fitter = BodyFitter(humanoid.profile, humanoid.urdf, built_in=True)
    root_from = model.link_transforms(np.zeros(len(model.joint_names)))
    hands = Skeleton(JOINT_NAMES).body(fitter.unshaped(fitter.poses[0])).hands
    for side, hand in zip((0, RIGHT), hands, strict=True):
        for part in MARKED_PARTS:
            weight = WEIGHTS[part] * (part > ANKLE or not settings.upper_body)
            add_vector(objective, Site(0, np.zeros(3)), packed.site(*humanoid.marker(part + side)), weight, KNEE_M)
        foot = humanoid.marker(ANKLE + side)[0]
        wrist = model.link_index(humanoid.marker(WRIST + side)[0])
        palm = model.link_names[max(model.beyond(wrist), key=lambda link: len(model.chain(link)))]  # The last to turn.
        for link, axes in ((foot, np.eye(3)[:2]), (palm, np.array(palm_axes(hand)))):
            for lever in LEVER_M * axes @ root_from[model.link_index(link), :3, :3]:  # Each frame sets their weights.
                add_vector(objective, packed.site(link), packed.site(link, lever), 0.0, KNEE_M)
