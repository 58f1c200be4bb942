"""One hand's frame: check and measure the keypoints, solve inverse kinematics, smooth, and remove self-collisions."""

from __future__ import annotations

from hand_retarget.core.status import NO_OBJECT_POSE, OK, RECOVERING
from hand_retarget.human.frame_checks import check_frame, time_step
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import compose, frame_in, set_pose
from hand_retarget.retargeting.hand.filtering import filter_pose, write_output
from hand_retarget.retargeting.hand.grasp_mode import has_object, solve_grasp
from hand_retarget.retargeting.hand.jaws_mode import follow_gap
from hand_retarget.retargeting.hand.records import GRASP, JAWS, POSITION, TELEOP, Plan, State
from hand_retarget.retargeting.hand.teleop.ceiling import lower_thumb
from hand_retarget.retargeting.hand.teleop.clearing import clear_collisions
from hand_retarget.retargeting.hand.teleop.following import follow_digits, palm_at_grip
from hand_retarget.retargeting.hand.teleop.gripping import blend_grips
from hand_retarget.retargeting.hand.teleop.intent import read_intent
from hand_retarget.retargeting.hand.vector_mode import aim_vectors
from hand_retarget.solver.kinematics import root_frame
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.records import Work


@kernel
def advance(plan: Plan, state: State, work: Work, grid: Floats, t: float) -> int:
    """Take `state.keypoints` at time t, update `state.output` if they are good, and return a status code."""
    tree = plan.tree
    dt = time_step(plan.settings.timeout_s, state, t)
    status = check_frame(state, plan.handedness, t, dt)
    if status != OK:
        state.holding = 1
        state.refused += 1
        return status

    world_from_root = compose(frame_in(state.human.world_from_palm), frame_in(plan.palm_from_root))
    if plan.mode == TELEOP:
        follow_digits(plan, state, work, grid, dt)
        lower_thumb(plan, state)
        read_intent(plan, state, dt)
        blend_grips(plan, state)
        world_from_root = compose(palm_at_grip(plan, state), frame_in(plan.palm_from_root))
    elif plan.mode == JAWS:
        follow_gap(plan, state, dt)
    else:
        if plan.mode == GRASP:
            world_from_root = solve_grasp(plan, state, work, grid, dt)
            state.holding &= state.tracked  # The first grasp has no earlier pose to fade from.
        else:
            aim_vectors(plan, state)
            minimise(tree, state.reach, grid, state.reached[:], work)
            if tree.root:  # The base floats.
                world_from_root = compose(world_from_root, root_frame(tree, state.reached[:], work.frames))
        for i in range(plan.motors):
            state.wanted[i] = state.reached[i]
    set_pose(state.wanted, POSITION, compose(world_from_root, frame_in(plan.root_from_palm)), state.pose)

    filter_pose(plan, state, dt)
    if plan.mode == TELEOP:
        clear_collisions(plan, state, work, grid, dt)
    write_output(plan, state)
    if state.fade < 1.0:
        return RECOVERING
    has_mesh = state.scene.cell_m > 0.0
    if has_mesh and not has_object(state.scene):
        return NO_OBJECT_POSE
    return OK
