"""Close each digit until it touches the object, and measure what is in the way."""

from __future__ import annotations

import math

from hand_retarget.grasp.physics.records import PALM, Goal, Gripper, PlannedGrip, Scratch
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    clip,
    compose,
    dot,
    frame_in,
    lerp,
    place,
    row,
    scale,
    sub,
    unrotate,
)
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
_TOUCH_M = 0.002
_PALM_TOUCH_M = 0.005
_PALM_GAP_M = 0.003
_TABLE_GAP_M = 0.0005


@kernel
def object_at(goal: Goal, grid: Floats, point: Vector) -> tuple[float, Vector]:
    """Return the signed distance at a point of the object's frame, and its gradient."""
    return field_at(grid, sub(point, row(goal.grid_corner, 0)), goal.cell_m)


@kernel
def touch_range_m(goal: Goal, digit: int) -> tuple[float, float]:
    """Return the gap within which a body counts as touching, and that beyond which it does not count at all."""
    touch_m = _PALM_TOUCH_M if digit == PALM else _TOUCH_M
    return touch_m - 0.001, lerp(touch_m + 0.001, FAR_M, goal.slack)


@kernel
def _distance(grid: Floats, cells: Vector, cell_m: float) -> float:
    """Return the distance of `object_at` alone, for a point that is given in cells from the grid's corner."""
    x = clip(cells[0], 0.0, grid.shape[0] - 1.001)
    y = clip(cells[1], 0.0, grid.shape[1] - 1.001)
    z = clip(cells[2], 0.0, grid.shape[2] - 1.001)
    # Compiled code need not check an index for its sign, once it is known to have none.
    i = max(int(x), 0)
    j = max(int(y), 0)
    k = max(int(z), 0)
    low = lerp(_along_z(grid, i, j, k, z - k), _along_z(grid, i, j + 1, k, z - k), y - j)
    high = lerp(_along_z(grid, i + 1, j, k, z - k), _along_z(grid, i + 1, j + 1, k, z - k), y - j)
    distance = lerp(low, high, x - i)
    beyond = scale(sub(cells, (x, y, z)), cell_m)
    return math.sqrt(distance * distance + dot(beyond, beyond)) if dot(beyond, beyond) > 0.0 else distance


@kernel
def _along_z(grid: Floats, i: int, j: int, k: int, share: float) -> float:
    return lerp(1.0 * grid[i, j, k], 1.0 * grid[i, j, k + 1], share)


@kernel
def gap_of(
    gripper: Gripper, goal: Goal, grid: Floats, body: int, object_from_body: Frame, most_m: float, scratch: Scratch
) -> float:
    """Return a body's gap to the object, up to `most_m`. If it is less, `scratch.nearest` has the sphere.

    The spheres are in nested balls, and a ball that is clear of the object is skipped with all that it holds.
    """
    per_m = 1.0 / goal.cell_m
    x_axis, y_axis, z_axis, origin = object_from_body
    origin = scale(sub(origin, row(goal.grid_corner, 0)), per_m)
    cells_from_body = (scale(x_axis, per_m), scale(y_axis, per_m), scale(z_axis, per_m), origin)
    ball = int(gripper.first_ball[body])
    stop = gripper.first_ball[body + 1]
    least = most_m
    guess = scratch.nearest[body]
    if ball <= guess < stop and gripper.ball_after[guess] == guess + 1:
        least = min(least, _ball_gap(gripper, goal, grid, cells_from_body, guess))
    while ball < stop:
        gap = _ball_gap(gripper, goal, grid, cells_from_body, ball)
        after = gripper.ball_after[ball]
        if gap < least and after == ball + 1:
            least = gap
            scratch.nearest[body] = ball
        ball = ball + 1 if gap < least else after
    return least


@kernel
def _ball_gap(gripper: Gripper, goal: Goal, grid: Floats, cells_from_body: Frame, ball: int) -> float:
    centre = place(cells_from_body, row(gripper.ball_centre, ball))
    return float(_distance(grid, centre, goal.cell_m) - gripper.ball_radius[ball])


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
def _measure(
    gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, most_m: float, beside_m: float, scratch: Scratch
) -> None:
    """Find the gaps of the digits that are moving, up to `most_m`.

    Beyond `beside_m`, a body's own gap is found only if it is its digit's least.
    """
    for digit in range(PALM + 1):
        if scratch.is_moving[digit]:
            scratch.digit_gap[digit] = most_m
    for body in range(gripper.tree.bodies - 1, -1, -1):  # The outer links are usually the nearest.
        digit = gripper.body_digit[body]
        if scratch.is_moving[digit]:
            frame = compose(frame_in(grip.object_from_root), frame_in(scratch.solver.frames[body]))
            gap = gap_of(gripper, goal, grid, body, frame, max(scratch.digit_gap[digit], beside_m), scratch)
            scratch.gap[body] = gap
            scratch.digit_gap[digit] = min(scratch.digit_gap[digit], gap)


@kernel
def _check_table(tree: Tree, goal: Goal, grip: PlannedGrip, scratch: Scratch) -> None:
    """Raise `overlap_m`, if the hand as it is now posed lacks more of its gap to the table than it has so far."""
    root = frame_in(grip.object_from_root)
    least = FAR_M
    up = unrotate(root, row(goal.table_up, 0))
    height = dot(row(goal.table_up, 0), root[3]) - goal.table_height
    for body in range(tree.bodies):
        frame = frame_in(scratch.solver.frames[body])
        least = min(least, height_of(tree, body, unrotate(frame, up), height + dot(up, frame[3])))
    further_m = max(0.0, _TABLE_GAP_M - least - scratch.under_table_m)
    scratch.under_table_m += further_m
    grip.overlap_m += further_m


@kernel
def check_palm(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, scratch: Scratch) -> None:
    """Start on a grip: find the gaps of what closing does not move, and add their lack to `overlap_m`."""
    for digit in range(PALM + 1):
        scratch.travel[digit] = 0.0
        scratch.is_moving[digit] = digit == PALM
    scratch.under_table_m = 0.0
    _pose(gripper, grip, 0.0, scratch)
    _, none_m = touch_range_m(goal, PALM)
    _measure(gripper, goal, grid, grip, none_m, none_m, scratch)
    grip.overlap_m += max(0.0, _PALM_GAP_M - scratch.digit_gap[PALM])


@kernel
def close(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, scratch: Scratch) -> None:
    """Step each digit toward the surface until it has crossed it, and fill in `touching`.

    One that finds none in reach stays at its seed. The hand is left posed so.
    """
    for digit in range(PALM + 1):
        scratch.is_moving[digit] = digit < gripper.digits
    moving = gripper.digits
    is_first = True
    while moving:
        _measure(gripper, goal, grid, grip, FAR_M, -math.inf, scratch)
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
        _pose(gripper, grip, 0.0, scratch)
    for motor in range(gripper.tree.driven):
        grip.touching[motor] = scratch.q[motor]


@kernel
def check_touching(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, scratch: Scratch) -> None:
    """Find the closed digits' gaps, and add what is in their way to `overlap_m`."""
    tree = gripper.tree
    for digit in range(gripper.digits):
        scratch.is_moving[digit] = True
    _, none_m = touch_range_m(goal, 0)
    _measure(gripper, goal, grid, grip, none_m, none_m, scratch)
    _check_table(tree, goal, grip, scratch)
    for digit in range(gripper.digits):
        grip.overlap_m += max(0.0, -_SOFT_M - scratch.digit_gap[digit])


@kernel
def check_opened(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, scratch: Scratch) -> None:
    """Check the closed digits against each other, and then open them as the hand arrives. Fill in `opened`."""
    tree = gripper.tree
    for pair in range(tree.pairs):
        grip.overlap_m -= min(0.0, fresh_gap(tree, tree.pair[pair, 0], tree.pair[pair, 1], scratch.solver))

    # Half open, a digit may swing lower than it is at either end.
    _pose(gripper, grip, grip.opening_m / 2, scratch)
    _check_table(tree, goal, grip, scratch)

    _pose(gripper, grip, grip.opening_m, scratch)
    _check_table(tree, goal, grip, scratch)
    _measure(gripper, goal, grid, grip, goal.clearance_m, -math.inf, scratch)
    for digit in range(gripper.digits):
        grip.cramped_m += goal.clearance_m - scratch.digit_gap[digit]
    for motor in range(tree.driven):
        grip.opened[motor] = scratch.q[motor]
