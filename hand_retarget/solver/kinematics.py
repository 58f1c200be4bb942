"""Forward kinematics and its derivatives, with respect to the driven joints."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    compose,
    cross,
    dot,
    frame_in,
    place,
    row,
    scale,
    set_row,
    sub,
)
from hand_retarget.solver.records import Tree


@kernel
def forward(tree: Tree, q: Floats, frames: Floats) -> None:
    """Fill `frames` with root_from_body."""
    for axis in range(4):
        set_row(frames[0], axis, row(tree.parent_from_body[0], axis))
    for body in range(1, tree.bodies):
        x, y, z, origin = compose(frame_in(frames[tree.parent[body]]), frame_in(tree.parent_from_body[body]))
        position = tree.multiplier[body] * q[tree.driver[body]] + tree.offset[body]
        if tree.slides[body]:
            origin = add(origin, scale(z, position))
        else:
            cos = math.cos(position)
            sin = math.sin(position)
            turned_x = add(scale(x, cos), scale(y, sin))
            y = sub(scale(y, cos), scale(x, sin))
            x = turned_x
        frame = frames[body]
        set_row(frame, 0, x)
        set_row(frame, 1, y)
        set_row(frame, 2, z)
        set_row(frame, 3, origin)


@kernel
def point_at(tree: Tree, q: Floats, body: int, point: Vector) -> Vector:
    """Return a body's point in the frame of body 0. For one point, this is quicker than `forward`."""
    while body > 0:
        x, y, z = point
        position = tree.multiplier[body] * q[tree.driver[body]] + tree.offset[body]
        cos = math.cos(position)
        sin = math.sin(position)
        moved = (x, y, z + position) if tree.slides[body] else (cos * x - sin * y, sin * x + cos * y, z)
        point = place(frame_in(tree.parent_from_body[body]), moved)
        body = tree.parent[body]
    return point


@kernel
def root_frame(tree: Tree, q: Floats, frames: Floats) -> Frame:
    """Run forward kinematics, and return where the floating base has put the root link."""
    forward(tree, q, frames)
    return compose(frame_in(frames[tree.root]), frame_in(tree.body_from_root))


@kernel
def velocity(tree: Tree, frames: Floats, joint: int, point: Vector) -> Vector:
    """Return a point's velocity per unit of a joint's driver: z x (point - origin), or z for a prismatic joint."""
    axis = scale(row(frames[joint], 2), tree.multiplier[joint])
    return axis if tree.slides[joint] else cross(axis, sub(point, row(frames[joint], 3)))


@kernel
def add_jacobian(tree: Tree, frames: Floats, body: int, point: Vector, sign: float, jacobian: Floats) -> None:
    """Add sign * d(point)/dq to the rows of `jacobian`, for a point carried by a body."""
    while body > 0:
        i = tree.driver[body]
        set_row(jacobian, i, add(row(jacobian, i), scale(velocity(tree, frames, body, point), sign)))
        body = tree.parent[body]


@kernel
def add_curvature(tree: Tree, frames: Floats, body: int, point: Vector, force: Vector, hessian: Floats) -> None:
    """Add force . d2(point)/dq2 to a lower triangle. For joint a at or above b, that is force . (z_a x velocity_b)."""
    while body > 0:
        moment = cross(velocity(tree, frames, body, point), force)
        above = body
        while above > 0:
            if not tree.slides[above]:
                i = tree.driver[body]
                j = tree.driver[above]
                # Two joints of one driver meet on the diagonal, which then gets the entries of both triangles.
                mirrored = 2.0 if i == j and above != body else 1.0
                hessian[max(i, j), min(i, j)] += mirrored * tree.multiplier[above] * dot(row(frames[above], 2), moment)
            above = tree.parent[above]
        body = tree.parent[body]
