"""Cost terms for an object and a table. The hand is a set of spheres, and the object a signed distance grid."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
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
from hand_retarget.solver.collision import add_spring, keep_contact, start_slope
from hand_retarget.solver.proximity import NEAR_M
from hand_retarget.solver.records import Obstacles, Tree, Work


@kernel
def field_at(grid: Floats, point: Vector, cell_m: float) -> tuple[float, Vector]:
    """Return the distance at a point given in metres from the grid's corner, and its gradient.

    Inside the grid it is interpolated trilinearly. Outside it is the lower bound sqrt(d^2 + |beyond|^2), where d is the
    distance at the nearest point inside, and `beyond` is the way from there.
    """
    cells = (point[0] / cell_m, point[1] / cell_m, point[2] / cell_m)
    x = clip(cells[0], 0.0, grid.shape[0] - 1.001)
    y = clip(cells[1], 0.0, grid.shape[1] - 1.001)
    z = clip(cells[2], 0.0, grid.shape[2] - 1.001)
    i = int(x)
    j = int(y)
    k = int(z)
    low, low_y, low_z = _on_face(grid, i, j, k, y - j, z - k)
    high, high_y, high_z = _on_face(grid, i + 1, j, k, y - j, z - k)
    distance = lerp(low, high, x - i)
    slope_x = (high - low) / cell_m
    slope_y = lerp(low_y, high_y, x - i) / cell_m
    slope_z = lerp(low_z, high_z, x - i) / cell_m

    beyond = scale(sub(cells, (x, y, z)), cell_m)  # Exactly zero inside, even in float32.
    if dot(beyond, beyond) < 1e-18:
        return distance, (slope_x, slope_y, slope_z)
    # Along an axis on which the point is outside, the nearest point inside does not move with it.
    along = (
        slope_x if abs(beyond[0]) < 1e-9 else 0.0,
        slope_y if abs(beyond[1]) < 1e-9 else 0.0,
        slope_z if abs(beyond[2]) < 1e-9 else 0.0,
    )
    bound = math.sqrt(distance * distance + dot(beyond, beyond))
    return bound, scale(add(scale(along, distance), beyond), 1.0 / bound)


@kernel
def _on_face(grid: Floats, i: int, j: int, k: int, v: float, w: float) -> Vector:
    """Return the bilinear value on one face of a cell, and its derivatives along the face."""
    a = 1.0 * grid[i, j, k]  # The product turns the grid's float32 into the kernel's own type.
    b = 1.0 * grid[i, j, k + 1]
    c = 1.0 * grid[i, j + 1, k]
    d = 1.0 * grid[i, j + 1, k + 1]
    near = lerp(a, b, w)
    far = lerp(c, d, w)
    return lerp(near, far, v), far - near, lerp(b - a, d - c, v)


@kernel
def _press(tree: Tree, body: int, sphere: int, gap: float, normal: Vector, weight: float, work: Work) -> float:
    """List a sphere's contact, and return its cost."""
    centre = place(frame_in(work.frames[body]), row(tree.sphere_centre, sphere))
    start_slope(tree, body, centre, normal, work)
    keep_contact(tree, gap, weight, work)
    return 0.5 * weight * min(gap, 0.0) ** 2


@kernel
def table_term(tree: Tree, objective: Obstacles, body: int, work: Work) -> float:
    """Keep a body above the plane up . x = height. Each of its spheres costs collision_weight min(gap, 0)^2 / 2.

    The gap is up . centre - height - radius. The body's enclosing capsule shows when no sphere can be near.
    """
    frame = frame_in(work.frames[body])
    up = row(objective.table_up, 0)
    cost = 0.0
    up_in_body = unrotate(frame, up)
    height = dot(up, frame[3]) - objective.table_height
    lowest = min(dot(up_in_body, row(tree.capsule_start, body)), dot(up_in_body, row(tree.capsule_end, body)))
    if height + lowest - tree.capsule_radius[body] < NEAR_M:
        for sphere in range(tree.first_sphere[body], tree.first_sphere[body + 1]):
            gap = height + dot(up_in_body, row(tree.sphere_centre, sphere)) - tree.sphere_radius[sphere]
            if gap < NEAR_M:
                cost += _press(tree, body, sphere, gap, up, objective.collision_weight, work)
    return cost


@kernel
def object_term(tree: Tree, objective: Obstacles, grid: Floats, body: int, work: Work) -> float:
    """Keep a body out of the object. Each of its spheres costs collision_weight min(gap, 0)^2 / 2.

    The gap is distance(centre) - radius. If the body has a touch weight, `_touch` also pulls its nearest sphere in.
    """
    grid_from_root = frame_in(objective.grid_from_root)
    grid_from_body = compose(grid_from_root, frame_in(work.frames[body]))
    cost = 0.0
    least = math.inf
    nearest = -1
    clear_by = -math.inf  # A lower bound on the distance of the present sphere's centre.
    for sphere in range(tree.first_sphere[body], tree.first_sphere[body + 1]):
        clear_by -= tree.sphere_step[sphere]  # The distance can have fallen by at most this much.
        matters_within_m = max(least, NEAR_M) if objective.touch_weight[body] > 0.0 else NEAR_M
        if clear_by > matters_within_m + tree.sphere_radius[sphere]:
            continue
        clear_by, normal = field_at(grid, place(grid_from_body, row(tree.sphere_centre, sphere)), objective.cell_m)
        gap = clear_by - tree.sphere_radius[sphere]
        if gap < least:
            least = gap
            nearest = sphere
        if gap < NEAR_M:
            cost += _press(tree, body, sphere, gap, unrotate(grid_from_root, normal), objective.collision_weight, work)
    if objective.touch_weight[body] > 0.0 and objective.touch_gap[body] < least < math.inf:
        cost += _touch(tree, objective, grid, grid_from_body, body, nearest, work)
    return cost


@kernel
def _touch(
    tree: Tree, objective: Obstacles, grid: Floats, grid_from_body: Frame, body: int, sphere: int, work: Work
) -> float:
    """Pull a sphere to the object: touch_weight huber(distance(centre) - radius - touch_gap)."""
    centre = row(tree.sphere_centre, sphere)
    slope = work.contact_slope[work.contacts]
    distance, normal = field_at(grid, place(grid_from_body, centre), objective.cell_m)
    gap = distance - tree.sphere_radius[sphere] - objective.touch_gap[body]
    normal = unrotate(frame_in(objective.grid_from_root), normal)
    start_slope(tree, body, place(frame_in(work.frames[body]), centre), normal, work)
    root = math.sqrt(1.0 + (gap / objective.touch_knee_m) ** 2)
    add_spring(tree.driven, objective.touch_weight[body] / root, gap, slope, work.gradient, work.hessian)
    return float(objective.touch_weight[body] * gap * gap / (1.0 + root))


@kernel
def surroundings_term(tree: Tree, objective: Obstacles, grid: Floats, work: Work) -> float:
    """Return the cost of the object and the table, where there are any, and add to the list of contacts."""
    cost = 0.0
    for body in range(tree.root, tree.bodies):
        if objective.has_object:
            cost += object_term(tree, objective, grid, body, work)
        if objective.has_table:
            cost += table_term(tree, objective, body, work)
    return cost
