"""The solver's data: the robot, its obstacles and scratch memory.

A *body* is what one joint moves, with all links fixed to it; its frame has z on the joint's axis. Body 0 is fixed. `q`
is the vector of driven joints. A floating base adds six joints, which come first as bodies and last in `q`.
"""

from __future__ import annotations

from typing import Annotated

import numpy as np

from hand_retarget.kernels.records import Floats, Indices, Ints, Record, record_type

MAX_BODIES = 40
MAX_DRIVEN = 40
MAX_CAPSULES = 1024
MAX_PAIRS = 320
MAX_SPHERES = 4096
MAX_VECTORS = 20
MAX_POSES = 2
MAX_CONTACTS = 48
MAX_FACING = 32

NO_GRID = np.zeros((2, 2, 2), np.float32)
"""Stands for the distance grid where there is no object. It has the same type, so nothing is compiled again."""


class Tree(Record):
    """A robot's kinematic tree, joint limits and collision shapes. It does not change after set-up."""

    bodies: int
    driven: int  # The length of q.
    root: int  # The body that holds the root link.
    body_from_root: Annotated[Floats, 4, 3]
    parent: Annotated[Indices, MAX_BODIES]
    parent_from_body: Annotated[Floats, MAX_BODIES, 4, 3]  # With the joint at zero.
    slides: Annotated[Ints, MAX_BODIES]  # Whether the joint is prismatic.
    driver: Annotated[Indices, MAX_BODIES]  # The joint's position is multiplier * q[driver] + offset.
    multiplier: Annotated[Floats, MAX_BODIES]
    offset: Annotated[Floats, MAX_BODIES]
    lower: Annotated[Floats, MAX_DRIVEN]
    upper: Annotated[Floats, MAX_DRIVEN]
    # Capsule b encloses body b. The body's own capsules run from first_capsule[b] up to first_capsule[b + 1].
    first_capsule: Annotated[Indices, MAX_BODIES + 1]
    capsule_start: Annotated[Floats, MAX_CAPSULES, 3]
    capsule_end: Annotated[Floats, MAX_CAPSULES, 3]
    capsule_radius: Annotated[Floats, MAX_CAPSULES]
    reach_m: Annotated[Floats, MAX_BODIES]  # From a body's origin to the farthest end of a capsule's axis.
    span_m: Annotated[Floats, MAX_BODIES]  # The farthest that its origin can be from its parent's.
    # The same shapes as spheres, which are tested against the object and the table.
    first_sphere: Annotated[Ints, MAX_BODIES + 1]
    sphere_centre: Annotated[Floats, MAX_SPHERES, 3]
    sphere_radius: Annotated[Floats, MAX_SPHERES]
    sphere_step: Annotated[Floats, MAX_SPHERES]  # The distance from the previous sphere's centre.
    pairs: int
    pair: Annotated[Indices, MAX_PAIRS, 2]  # The bodies that must not collide.


class Obstacles(Record):
    """The part of an objective that concerns what is in the way: bounds, the robot itself, an object and a table."""

    is_bounded: int  # Whether `lower` and `upper` replace the joint limits. They must lie within them.
    lower: Annotated[Floats, MAX_DRIVEN]
    upper: Annotated[Floats, MAX_DRIVEN]
    collision_weight: float
    # These are carried from one pose to the next, so that most pairs need no measuring.
    measured: Annotated[Floats, MAX_DRIVEN]  # The last pose.
    pair_gap: Annotated[Floats, MAX_PAIRS]  # A lower bound on each pair's gap there.
    pair_nearest: Annotated[Indices, MAX_PAIRS, 2]  # Its nearest capsules, each counted from its body's first.
    pair_former: Annotated[Indices, MAX_PAIRS, 2]  # Those that were nearest before them.
    has_object: int
    grid_from_root: Annotated[Floats, 4, 3]
    cell_m: float
    touch_weight: Annotated[Floats, MAX_BODIES]  # How strongly each body is pulled to the object.
    touch_gap: Annotated[Floats, MAX_BODIES]  # The gap at which that pull ends.
    touch_knee_m: float
    has_table: int
    table_up: Annotated[Floats, 1, 3]
    table_height: float


class Work(Record):
    """The solver's scratch memory, which keeps nothing between frames. A GPU sizes it to the robot."""

    frames: Annotated[Floats, MAX_BODIES, 4, 3]  # root_from_body
    jacobian: Annotated[Floats, MAX_DRIVEN, 3]
    gradient: Annotated[Floats, MAX_DRIVEN]
    hessian: Annotated[Floats, MAX_DRIVEN, MAX_DRIVEN]  # Only the lower triangle is filled.
    moved: Annotated[Floats, MAX_BODIES]  # The most that a body can have moved since the last pose, in metres.
    turned: Annotated[Floats, MAX_BODIES]  # The most that it can have turned, in radians.
    facing: Annotated[Indices, MAX_FACING]  # The capsules of one body that may be nearest another.
    facing_columns: Annotated[Floats, 8, MAX_FACING]  # Their ends, radii and gaps.
    nearest: Annotated[Indices, 2]
    contacts: int
    contact_gap: Annotated[Floats, MAX_CONTACTS]
    contact_slope: Annotated[Floats, MAX_CONTACTS + 1, MAX_DRIVEN]  # d(gap)/dq
    contact_pressed: Annotated[Ints, MAX_CONTACTS]  # Whether the step ends in overlap.
    factor: Annotated[Floats, MAX_DRIVEN, MAX_DRIVEN]  # The step's matrix, and then its Cholesky factor.
    pinned: Annotated[Ints, MAX_DRIVEN]  # The limit, if any, at which the step leaves a joint.
    listed: Annotated[Indices, MAX_DRIVEN]  # Indices that one kernel keeps while it runs.
    step: Annotated[Floats, MAX_DRIVEN]
    iterations: int  # How many the last solve took.
    trial: Annotated[Floats, MAX_DRIVEN]  # The pose after the step.


WORK = record_type(Work)
