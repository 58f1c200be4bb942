"""One frame of the arms: move the wrist targets, then solve inverse kinematics within the joints' limits of speed."""

from __future__ import annotations

import math

from hand_retarget.human.hand_features import palm_frame
from hand_retarget.kernels.jit import cpu_entry, kernel
from hand_retarget.kernels.records import Floats, Ints, Records
from hand_retarget.kernels.rotations import turn_between
from hand_retarget.kernels.vectors import Frame, frame_in, norm, set_pose, sub
from hand_retarget.retargeting.arm.leaps import LONGEST_FRAME_S, observe
from hand_retarget.retargeting.arm.pace import lean_toward_home, still_damping
from hand_retarget.retargeting.arm.records import BLOCKED, HEAD, LAGGING, OK, SHARED, UNREACHABLE, ArmPlan, ArmState
from hand_retarget.retargeting.arm.wrist import aim, face
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.pose_term import KNEE_M, posed_frame
from hand_retarget.solver.records import Work

DAMPING = 1e-4
"""The cost of a step, in square metres per square radian. It calms an arm near a singularity."""
DAMPING_PER_MISS = 0.25
"""It grows by this for each metre from the target, which calms an arm that stretches toward a point out of reach."""
DAMPED_S = 0.01
"""The damping is that of a step that takes this long. A longer step gets less."""
REACHED_M = 0.005
"""A flange this near a pose is at it, if it is also within `REACHED_RAD`."""
REACHED_RAD = 0.05
TOUCHING_M = 0.0005
"""A contact with a smaller gap holds the arm back."""
TARGET_OUT = 8
"""A row of output has this many values for each arm, and then the driven joints."""
STATUS_OUT = 7
"""Where among an arm's values its status is. Its target's pose comes before."""


@kernel
def advance_arms(
    plan: ArmPlan, state: ArmState, work: Work, grid: Floats, poses: Floats, t: float, out: Floats
) -> None:
    """Take the wrists' and the head's poses at time t. One that is NaN, or has a zero quaternion, is not tracked."""
    tree = plan.tree
    objective = state.objective
    elapsed_s = t - state.last_t
    dt = min(elapsed_s, LONGEST_FRAME_S) if elapsed_s > 0.0 else 0.0
    is_joined = 0.0 <= elapsed_s <= plan.timeout_s
    if math.isfinite(t):
        state.last_t = t
    forward(tree, state.q, work.frames)

    has_head = not plan.from_head or observe(state, HEAD, poses[HEAD], dt)
    if plan.from_head and has_head and not (state.latched[HEAD] and state.engaged):
        face(state, objective.poses)
    for k in range(objective.poses):
        if not is_joined:
            state.latched[k] = 0
            state.lost_s[k] = math.inf
        is_seen = observe(state, k, poses[k], dt) and has_head
        aim(plan, state, k, posed_frame(objective, k, work.frames), is_seen, dt)

    work.contacts = 0
    if _bound_step(plan, state, dt):
        minimise(tree, objective, grid, state.q[:], work)
        forward(tree, state.q, work.frames)

    state.miss_m = 0.0
    for k in range(objective.poses):
        if state.status[k] == OK:
            state.status[k] = _outcome(plan, state, work, k)
        set_pose(out, TARGET_OUT * k, frame_in(objective.pose_target[k]), out)
        out[TARGET_OUT * k + STATUS_OUT] = state.status[k]
    for i in range(tree.driven):
        out[TARGET_OUT * objective.poses + i] = state.q[i]


@kernel
def _bound_step(plan: ArmPlan, state: ArmState, dt: float) -> bool:
    """Set each joint's bounds, and its pull toward its posture and toward where it is. Return whether any may move."""
    objective = state.objective
    moving_damping = DAMPING + DAMPING_PER_MISS * min(state.miss_m, KNEE_M)
    any_follows = False
    for i in range(plan.tree.driven):
        q = state.q[i]
        follows = False
        still_s = math.inf
        for k in range(objective.poses):
            if (plan.arm_of[i] == k or plan.arm_of[i] == SHARED) and state.has_moved[k]:
                follows = True
                still_s = min(still_s, state.still_s[k])
                lean_toward_home(plan, state, i, state.travel_m[k])
        if not follows:
            state.preferred[i] = q
        any_follows |= follows
        reach = state.speed_share * plan.speed[i] * dt if follows else 0.0
        objective.lower[i] = max(q - reach, min(plan.tree.lower[i], q))  # A measured pose may be beyond a limit.
        objective.upper[i] = min(q + reach, max(plan.tree.upper[i], q))
        damping = (moving_damping + still_damping(still_s)) * DAMPED_S / max(dt, 1e-4)
        objective.posture_weight[i] = plan.home_weight[i] + damping
        objective.posture[i] = q + (state.preferred[i] - q) * plan.home_weight[i] / objective.posture_weight[i]
    return any_follows and dt > 0.0


@kernel
def _outcome(plan: ArmPlan, state: ArmState, work: Work, k: int) -> int:
    """Return the status of an arm that follows its operator, after the solve."""
    objective = state.objective
    goal = frame_in(state.goal[k])
    flange = posed_frame(objective, k, work.frames)
    target = frame_in(objective.pose_target[k])
    state.miss_m = max(state.miss_m, norm(sub(flange[3], target[3])))
    if _is_at(flange, goal):
        return UNREACHABLE if state.is_outside[k] else OK
    for c in range(work.contacts):
        for i in range(plan.tree.driven):
            if work.contact_gap[c] < TOUCHING_M and plan.arm_of[i] == k and work.contact_slope[c, i] != 0.0:
                return BLOCKED
    for i in range(plan.tree.driven):
        is_at_bound = state.q[i] <= objective.lower[i] or state.q[i] >= objective.upper[i]
        is_within_limits = plan.tree.lower[i] < state.q[i] < plan.tree.upper[i]
        if plan.arm_of[i] == k and is_at_bound and is_within_limits:  # So its speed is what holds it back.
            return LAGGING
    return LAGGING if _is_at(flange, target) else UNREACHABLE


@kernel
def _is_at(flange: Frame, pose: Frame) -> bool:
    return norm(sub(flange[3], pose[3])) < REACHED_M and norm(turn_between(flange, pose)) < REACHED_RAD


@cpu_entry
def advance_rows(
    plans: Records, states: Records, works: Records, grid: Floats, starts: Ints, poses: Floats, t: Floats, out: Floats
) -> None:
    """Advance robot i through the rows from `starts[i]` to `starts[i + 1]`."""
    for robot in range(len(states)):
        for row in range(starts[robot], starts[robot + 1]):
            advance_arms(plans[0], states[robot], works[0], grid, poses[row], t[row], out[row])


@cpu_entry
def palm_poses(keypoints: Floats, handedness: float, poses: Floats) -> None:
    """Fill (rows, 7) poses with the palms' frames of (rows, 21, 3) keypoints."""
    for row in range(len(keypoints)):
        set_pose(poses[row], 0, palm_frame(keypoints[row], handedness), poses[row])
