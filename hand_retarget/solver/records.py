"""The solver's data. Each is one flat record of fixed size, so it crosses from Python, or to a GPU, as one buffer.

A *body* is what one joint moves, with all links fixed to it; its frame has z on the joint's axis. Body 0 is the root.
`q` is the vector of driven joints.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from hand_retarget.solver.jit import Record

MAX_BODIES = 32
MAX_DRIVEN = 24
MAX_CAPSULES = 512
MAX_PAIRS = 256
MAX_VECTORS = 16
MAX_CONTACTS = 48


def record_type(**fields: Any) -> np.dtype[Any]:
    """Return a structured type. Each field is a type, or a type and a shape."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def new_record(dtype: np.dtype[Any]) -> Record:
    """Return a zeroed record."""
    return np.zeros(1, dtype)[0]


TREE = record_type(
    bodies="i8",
    driven="i8",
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
    pairs="i8",
    pair=("i8", (MAX_PAIRS, 2)),  # Bodies to keep apart.
)

# The cost is the sum of three kinds of term: see terms.py and collision.py.
OBJECTIVE = record_type(
    posture=("f8", MAX_DRIVEN),
    posture_weight=("f8", MAX_DRIVEN),
    vectors="i8",
    vector_body=("i8", (MAX_VECTORS, 2)),  # A vector runs from site 0 to site 1, each a point on a body.
    vector_site=("f8", (MAX_VECTORS, 2, 3)),
    vector_target=("f8", (MAX_VECTORS, 3)),
    vector_weight=("f8", MAX_VECTORS),
    knee_m="f8",
    collision_weight="f8",
    longest_step="f8",  # For any joint in one iteration.
    iterations="i8",
)

WORK = record_type(
    frames=("f8", (MAX_BODIES, 4, 3)),  # root_from_body
    jacobian=("f8", (MAX_DRIVEN, 3)),
    gradient=("f8", MAX_DRIVEN),
    hessian=("f8", (MAX_DRIVEN, MAX_DRIVEN)),  # Only the lower triangle is kept.
    contacts="i8",
    contact_gap=("f8", MAX_CONTACTS),
    contact_slope=("f8", (MAX_CONTACTS + 1, MAX_DRIVEN)),
    contact_pressed=("i8", MAX_CONTACTS),
    factor=("f8", (MAX_DRIVEN, MAX_DRIVEN)),
    pinned=("i8", MAX_DRIVEN),
    step=("f8", MAX_DRIVEN),
    trial=("f8", MAX_DRIVEN),
)
