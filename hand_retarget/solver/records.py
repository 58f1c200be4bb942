"""The solver's data. Each is one flat record of fixed size, so it crosses from Python, or to a GPU, as one buffer.

A *body* is what one joint moves, with all links fixed to it; its frame has z on the joint's axis. Body 0 is fixed.
`q` is the vector of driven joints. A floating robot hangs on six more, which come first as bodies and last in `q`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from hand_retarget.kernels.records import record_type

MAX_BODIES = 40
MAX_DRIVEN = 40
MAX_CAPSULES = 1024
MAX_PAIRS = 320
MAX_SPHERES = 4096
MAX_VECTORS = 20
MAX_CONTACTS = 48

NO_GRID = np.zeros((2, 2, 2), np.float32)


TREE = record_type(
    bodies="i8",
    driven="i8",
    root="i8",  # The body of the root link.
    body_from_root=("f8", (4, 3)),
    parent=("i8", MAX_BODIES),
    parent_from_body=("f8", (MAX_BODIES, 4, 3)),  # With the joint at zero.
    slides=("i8", MAX_BODIES),
    driver=("i8", MAX_BODIES),  # The joint's position is multiplier * q[driver] + offset.
    multiplier=("f8", MAX_BODIES),
    offset=("f8", MAX_BODIES),
    lower=("f8", MAX_DRIVEN),
    upper=("f8", MAX_DRIVEN),
    # Capsule b encloses body b. Its fine capsules are first_capsule[b] up to first_capsule[b + 1].
    first_capsule=("i8", MAX_BODIES + 1),
    capsule_start=("f8", (MAX_CAPSULES, 3)),
    capsule_end=("f8", (MAX_CAPSULES, 3)),
    capsule_radius=("f8", MAX_CAPSULES),
    # The same shapes as spheres, for objects. Each has its distance from the one before.
    first_sphere=("i8", MAX_BODIES + 1),
    sphere_centre=("f8", (MAX_SPHERES, 3)),
    sphere_radius=("f8", MAX_SPHERES),
    sphere_step=("f8", MAX_SPHERES),
    pairs="i8",
    pair=("i8", (MAX_PAIRS, 2)),  # Bodies to keep apart.
)

# The cost is the sum of the terms in terms.py, collision.py and surroundings.py.
OBJECTIVE = record_type(
    posture=("f8", MAX_DRIVEN),
    posture_weight=("f8", MAX_DRIVEN),
    vectors="i8",
    vector_body=("i8", (MAX_VECTORS, 2)),  # A vector runs from site 0 to site 1, each a point on a body.
    vector_site=("f8", (MAX_VECTORS, 2, 3)),
    vector_target=("f8", (MAX_VECTORS, 3)),
    vector_weight=("f8", MAX_VECTORS),
    vector_knee_m=("f8", MAX_VECTORS),
    touch_knee_m="f8",
    exact_hessian="i8",
    collision_weight="f8",
    has_object="i8",
    grid_from_root=("f8", (4, 3)),
    cell_m="f8",
    touch_weight=("f8", MAX_BODIES),
    touch_gap=("f8", MAX_BODIES),  # Near enough.
    has_table="i8",
    table_up=("f8", (1, 3)),
    table_height="f8",
    least_gain="f8",  # A step that lowers the cost by less than this share of it is the last.
    longest_step="f8",  # For any joint in one iteration.
    last_step="f8",  # One this short is taken on trust, and ends the iteration.
    iterations="i8",
)


def work_type(bodies: int, driven: int) -> np.dtype[Any]:
    """Return the scratch of a robot up to this size. It carries nothing from one frame to the next."""
    return record_type(
        frames=("f8", (bodies, 4, 3)),  # root_from_body
        jacobian=("f8", (driven, 3)),
        gradient=("f8", driven),
        hessian=("f8", (driven, driven)),  # Only the lower triangle is kept.
        contacts="i8",
        contact_gap=("f8", MAX_CONTACTS),
        contact_slope=("f8", (MAX_CONTACTS + 1, driven)),
        contact_pressed=("i8", MAX_CONTACTS),
        factor=("f8", (driven, driven)),
        pinned=("i8", driven),
        listed=("i8", driven),
        step=("f8", driven),
        trial=("f8", driven),
    )


WORK = work_type(MAX_BODIES, MAX_DRIVEN)
