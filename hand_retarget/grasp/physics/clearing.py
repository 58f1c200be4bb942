"""Move a hand's path out of the object and the table."""

from __future__ import annotations

from hand_retarget.grasp.physics.closing import FAR_M, gap_of, height_of, object_at
from hand_retarget.grasp.physics.records import Goal, Gripper, Scratch
from hand_retarget.kernels.jit import cpu_entry, kernel
from hand_retarget.kernels.records import Floats, Records
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    compose,
    dot,
    frame_in,
    frame_of_pose,
    norm,
    place,
    row,
    scale,
    set_row,
    unit,
    unrotate,
)
from hand_retarget.solver.kinematics import forward

_PUSHES = 5
_LONGEST_PUSH_M = 0.002
_LEAST_PUSH_M = 1e-4
_RETURN_M = 0.001
"""At each step of a path, the shift first shrinks by this much."""
_TABLE_GAP_M = 0.0005


@cpu_entry
def withdraw(
    grippers: Records, goals: Records, grid: Floats, poses: Floats, joints: Floats, gaps_m: Floats, scratch: Records
) -> None:
    """Shift each of a path's poses, given in the object's frame, so that it keeps its gap from the object.

    The path must start at the grip and lead away in small steps. Each step starts from the shift of the one before, so
    the hand slides out along the object, and never passes through it. An approach is such a path, played backward.
    """
    shift = (0.0, 0.0, 0.0)
    for step in range(len(poses)):
        x_axis, y_axis, z_axis, origin = frame_of_pose(poses[step])
        shift = scale(shift, max(0.0, 1.0 - _RETURN_M / max(norm(shift), 1e-9)))
        forward(grippers[0].tree, joints[step], scratch[0].solver.frames)
        for _ in range(_PUSHES):
            root = (x_axis, y_axis, z_axis, add(origin, shift))
            push = _push(grippers[0], goals[0], grid, root, gaps_m[step], scratch[0])
            shift = add(shift, push)
            if norm(push) < _LEAST_PUSH_M:
                break
        set_row(poses, step, add(origin, shift))


@kernel
def _push(gripper: Gripper, goal: Goal, grid: Floats, root: Frame, gap_m: float, scratch: Scratch) -> Vector:
    """Return a short shift out of the object, weighted toward the deepest bodies, and wholly out of the table."""
    tree = gripper.tree
    up = row(goal.table_up, 0)
    push = (0.0, 0.0, 0.0)
    total_m = 1e-9
    height_m = FAR_M
    for body in range(tree.bodies):
        frame = compose(root, frame_in(scratch.solver.frames[body]))
        height_m = min(height_m, height_of(tree, body, unrotate(frame, up), dot(up, frame[3]) - goal.table_height))
        gap = gap_of(gripper, goal, grid, body, frame, gap_m, scratch)
        if gap < gap_m:
            outward = unit(object_at(goal, grid, place(frame, row(gripper.ball_centre, scratch.nearest[body])))[1])
            push = add(push, scale(outward, (gap_m - gap) ** 2))
            total_m = total_m + gap_m - gap
    push = scale(unit(push), min(norm(push) / total_m, _LONGEST_PUSH_M))
    return add(push, scale(up, max(0.0, _TABLE_GAP_M - height_m - dot(up, push))))


@cpu_entry
def object_gaps(
    grippers: Records, goals: Records, grid: Floats, poses: Floats, joints: Floats, gaps_m: Floats, scratch: Records
) -> None:
    """Lower each of `gaps_m` to the hand's gap to the object in one of its poses, given in the object's frame."""
    tree = grippers[0].tree
    forward(tree, joints, scratch[0].solver.frames)
    for step in range(len(poses)):
        for body in range(tree.bodies):
            frame = compose(frame_of_pose(poses[step]), frame_in(scratch[0].solver.frames[body]))
            gaps_m[step] = gap_of(grippers[0], goals[0], grid, body, frame, gaps_m[step], scratch[0])


@cpu_entry
def lowest_heights(grippers: Records, poses: Floats, joints: Floats, heights_m: Floats, scratch: Records) -> None:
    """Find the height of the hand's lowest point over z = 0, up to `FAR_M`, in each of its poses."""
    tree = grippers[0].tree
    forward(tree, joints, scratch[0].solver.frames)
    for step in range(len(poses)):
        heights_m[step] = FAR_M
        for body in range(tree.bodies):
            frame = compose(frame_of_pose(poses[step]), frame_in(scratch[0].solver.frames[body]))
            height_m = height_of(tree, body, unrotate(frame, (0.0, 0.0, 1.0)), frame[3][2])
            heights_m[step] = min(heights_m[step], height_m)
