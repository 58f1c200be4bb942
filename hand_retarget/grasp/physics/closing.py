"""Close each digit until it touches the object, and measure what is in the way."""

from __future__ import annotations

import math

from hand_retarget.grasp.physics.records import PALM, Goal, Gripper, PlannedGrip, Scratch
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import Frame, Vector, clip, compose, dot, frame_in, place, row, sub, unrotate
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.object_terms import field_at
from hand_retarget.solver.proximity import fresh_gap
from hand_retarget.solver.records import Tree

FAR_M = 0.015
"""Gaps are measured up to this."""
_REACH_M = 0.028
"""A digit travels at most so far from its seed, either way."""
_LEAST_STEP_M = 0.004
_SOFT_M = 0.0007
"""A digit may sink so far into the object."""
_PALM_GAP_M = 0.003
_TABLE_GAP_M = 0.0005
_CLEARANCE_M = 0.008
"""An opened digit should be so far from the object."""


@kernel
def object_at(goal: Goal, grid: Floats, point: Vector) -> tuple[float, Vector]:
    """Return the signed distance at a point of the object's frame, and its gradient."""
    return field_at(grid, sub(point, row(goal.grid_corner, 0)), goal.cell_m)


@kernel
def nearest_sphere(tree: Tree, goal: Goal, grid: Floats, body: int, object_from_body: Frame) -> tuple[float, int]:
    """Return a body's gap to the object, up to `FAR_M`, and the sphere that has it."""
    least = FAR_M
    nearest = -1
    clear_by = -math.inf
    for sphere in range(tree.first_sphere[body], tree.first_sphere[body + 1]):
        clear_by -= tree.sphere_step[sphere]  # The distance can have fallen by at most this much.
        if clear_by - tree.sphere_radius[sphere] < least:
            clear_by = object_at(goal, grid, place(object_from_body, row(tree.sphere_centre, sphere)))[0]
            if clear_by - tree.sphere_radius[sphere] < least:
                least = clear_by - tree.sphere_radius[sphere]
                nearest = sphere
    return least, nearest


@kernel
def height_of(tree: Tree, body: int, up: Vector, origin_height: float) -> float:
    """Return the height of a body's lowest point, up to `FAR_M`, given the upward direction in its frame."""
    if origin_height + _lowest(tree, body, up) > FAR_M:
        return FAR_M
    least = FAR_M
    for capsule in range(tree.first_capsule[body], tree.first_capsule[body + 1]):
        least = min(least, origin_height + _lowest(tree, capsule, up))
    return least


@kernel
def _lowest(tree: Tree, capsule: int, up: Vector) -> float:
    """Return the height of a capsule's lowest point. The capsule with a body's own index bounds that whole body."""
    ends = min(dot(up, row(tree.capsule_start, capsule)), dot(up, row(tree.capsule_end, capsule)))
    return float(ends - tree.capsule_radius[capsule])


@kernel
def _pose(gripper: Gripper, grip: PlannedGrip, back_m: float, scratch: Scratch) -> None:
    """Put each digit at its travel, and from there open it by `back_m`."""
    tree = gripper.tree
    for motor in range(tree.driven):
        rate = gripper.closing[motor]
        low = tree.lower[motor]
        high = tree.upper[motor]
        reached = clip(grip.seed[motor] + rate * scratch.travel[gripper.motor_digit[motor]], low, high)
        scratch.q[motor] = clip(reached - rate * back_m, low, high)
    forward(tree, scratch.q, scratch.solver.frames)


@kernel
def _measure(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, scratch: Scratch) -> None:
    """Find the gaps of the digits that are moving."""
    for digit in range(PALM + 1):
        scratch.digit_gap[digit] = FAR_M
    for body in range(gripper.tree.bodies):
        digit = gripper.body_digit[body]
        if scratch.is_moving[digit]:
            frame = compose(frame_in(grip.object_from_root), frame_in(scratch.solver.frames[body]))
            gap, sphere = nearest_sphere(gripper.tree, goal, grid, body, frame)
            scratch.gap[body] = gap
            scratch.nearest[body] = sphere
            scratch.digit_gap[digit] = min(scratch.digit_gap[digit], gap)


@kernel
def _under_table_m(tree: Tree, goal: Goal, grip: PlannedGrip, scratch: Scratch) -> float:
    """Return how far the hand, as it is posed in the scratch, lacks its gap to the table."""
    root = frame_in(grip.object_from_root)
    least = FAR_M
    up = unrotate(root, row(goal.table_up, 0))
    height = dot(row(goal.table_up, 0), root[3]) - goal.table_height
    for body in range(tree.bodies):
        frame = frame_in(scratch.solver.frames[body])
        least = min(least, height_of(tree, body, unrotate(frame, up), height + dot(up, frame[3])))
    return max(0.0, _TABLE_GAP_M - least)


@kernel
def _find_travel(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, scratch: Scratch) -> None:
    """Step each digit toward the surface until it has crossed it. One that finds none in reach stays at its seed."""
    for digit in range(PALM + 1):
        scratch.travel[digit] = 0.0
        scratch.is_moving[digit] = digit < gripper.digits
    moving = gripper.digits
    is_first = True
    while moving:
        _pose(gripper, grip, 0.0, scratch)
        _measure(gripper, goal, grid, grip, scratch)
        for digit in range(gripper.digits):
            if not scratch.is_moving[digit]:
                continue
            gap = scratch.digit_gap[digit]
            travel = scratch.travel[digit]
            last_gap = scratch.last_gap[digit]
            has_crossed = not is_first and (gap > 0.0) != (last_gap > 0.0)
            if has_crossed or not abs(travel) < _REACH_M:
                crossing = travel + (scratch.last_travel[digit] - travel) * gap / (gap - last_gap)
                scratch.travel[digit] = crossing if has_crossed else 0.0
                scratch.is_moving[digit] = False
                moving -= 1
            else:
                scratch.last_gap[digit] = gap
                scratch.last_travel[digit] = travel
                scratch.travel[digit] += max(abs(gap), _LEAST_STEP_M) * (1.0 if gap > 0.0 else -1.0)
        is_first = False


@kernel
def close(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, scratch: Scratch) -> None:
    """Fill in a grip's joints, `overlap_m` and `cramped_m`. The scratch is left with the touching pose's gaps."""
    tree = gripper.tree
    _find_travel(gripper, goal, grid, grip, scratch)
    for digit in range(PALM + 1):
        scratch.is_moving[digit] = digit != PALM

    # Half open, a digit may swing lower than it is at either end.
    _pose(gripper, grip, grip.opening_m / 2, scratch)
    under_m = _under_table_m(tree, goal, grip, scratch)

    # Opened, as the hand arrives.
    _pose(gripper, grip, grip.opening_m, scratch)
    _measure(gripper, goal, grid, grip, scratch)
    under_m = max(under_m, _under_table_m(tree, goal, grip, scratch))
    grip.cramped_m = 0.0
    for digit in range(gripper.digits):
        grip.cramped_m += max(0.0, _CLEARANCE_M - scratch.digit_gap[digit])
    for motor in range(tree.driven):
        grip.opened[motor] = scratch.q[motor]

    # Touching.
    scratch.is_moving[PALM] = True
    _pose(gripper, grip, 0.0, scratch)
    _measure(gripper, goal, grid, grip, scratch)
    grip.overlap_m = max(under_m, _under_table_m(tree, goal, grip, scratch))
    grip.overlap_m += max(0.0, _PALM_GAP_M - scratch.digit_gap[PALM])
    for digit in range(gripper.digits):
        grip.overlap_m += max(0.0, -_SOFT_M - scratch.digit_gap[digit])
    for pair in range(tree.pairs):
        grip.overlap_m -= min(0.0, fresh_gap(tree, tree.pair[pair, 0], tree.pair[pair, 1], scratch.solver))
    for motor in range(tree.driven):
        grip.touching[motor] = scratch.q[motor]
