"""The planner's compiled data. A *grip* is where the hand sits on the object, and what its joints do there.

A digit *closes* along a fixed line in joint space, and its `travel` along that line is in metres of its tip.
"""

from __future__ import annotations

from typing import Annotated

from hand_retarget.kernels.records import Floats, Ints, Record
from hand_retarget.retargeting.hand.records import DIGITS
from hand_retarget.solver.records import MAX_BODIES, MAX_DRIVEN, MAX_SPHERES, Tree, Work

PALM = DIGITS
"""In place of a digit: what closing does not move."""
LOADS = 6
"""A grip is judged against so many loads."""
EDGES = 4
"""The edges of each contact's friction cone."""


class Gripper(Record):
    """A hand, which does not change after set-up."""

    tree: Tree
    digits: int
    body_digit: Annotated[Ints, MAX_BODIES]
    motor_digit: Annotated[Ints, MAX_DRIVEN]
    closing: Annotated[Floats, MAX_DRIVEN]  # Each motor's change for a metre of travel.
    torque: Annotated[Floats, MAX_DRIVEN]
    tip_body: Annotated[Ints, DIGITS]
    tip_site: Annotated[Floats, DIGITS, 3]

    # Each body's spheres, in nested balls. A ball is followed by those that it holds, and a sphere holds none.
    first_ball: Annotated[Ints, MAX_BODIES + 1]
    ball_centre: Annotated[Floats, 2 * MAX_SPHERES, 3]
    ball_radius: Annotated[Floats, 2 * MAX_SPHERES]
    ball_after: Annotated[Ints, 2 * MAX_SPHERES]  # The next ball that this one does not hold.


class Goal(Record):
    """What a grip must do, in the object's frame."""

    grid_corner: Annotated[Floats, 1, 3]
    cell_m: float
    table_up: Annotated[Floats, 1, 3]
    table_height: float
    centre_of_mass: Annotated[Floats, 1, 3]
    clearance_m: float  # An opened digit should be so far from the object.
    friction: float
    weight_n: float
    loads: Annotated[Floats, LOADS, 6]  # Forces, and torques over `forces.LEVER_M`, in units of the weight.
    human_tips: Annotated[Floats, DIGITS, 3]
    leeway_m: float  # How readily the fingertips leave the human's places. See `evaluation`.
    slack: float  # From 1 to 0 as a search goes on. With slack, a body pushes from a distance, and with more friction.


class PlannedGrip(Record):
    """One candidate grip."""

    # Given:
    object_from_root: Annotated[Floats, 4, 3]  # Three axes and the origin.
    seed: Annotated[Floats, MAX_DRIVEN]  # The joints, before each digit is closed or opened until it just touches.
    opening_m: float  # The travel from `opened` to `touching`.
    bias: float  # A cost of its own, for straying from the human's grip.

    # Found:
    touching: Annotated[Floats, MAX_DRIVEN]
    opened: Annotated[Floats, MAX_DRIVEN]
    presses: Annotated[Ints, DIGITS + 1]  # Whether closing drives each digit into the object.
    torque: Annotated[Floats, MAX_DRIVEN]  # For a squeeze that leaves the object where it is. Its scale is arbitrary.
    effort: float  # Small if little of the motors' strength resists the loads, and large if they cannot be resisted.
    overlap_m: float  # With the object, the table or itself.
    cramped_m: float  # What the opened digits lack of their clearance.
    tips_m: float  # The fingertips' mean distance from the human's.
    cost: float


class Scratch(Record):
    """Memory that keeps nothing but guesses between candidates."""

    solver: Work
    q: Annotated[Floats, MAX_DRIVEN]

    # Closing the digits:
    travel: Annotated[Floats, DIGITS + 1]
    last_travel: Annotated[Floats, DIGITS + 1]
    last_gap: Annotated[Floats, DIGITS + 1]
    is_moving: Annotated[Ints, DIGITS + 1]
    digit_gap: Annotated[Floats, DIGITS + 1]
    under_table_m: float
    gap: Annotated[Floats, MAX_BODIES]
    nearest: Annotated[Ints, MAX_BODIES]  # Each body's sphere that was last nearest the object: a good guess.

    # The contacts:
    contacts: int
    contact_body: Annotated[Ints, MAX_BODIES]
    contact_point: Annotated[Floats, MAX_BODIES, 3]  # In the root's frame.
    preload: Annotated[Floats, MAX_BODIES]  # The force along each edge with which a contact starts a squeeze.
    edges: Annotated[Floats, MAX_BODIES * EDGES, 6]  # The wrenches of the friction cones' edges.

    # Finding the least effort:
    load: Annotated[Floats, 6]
    dual: Annotated[Floats, 6]
    trial: Annotated[Floats, 6]
    system: Annotated[Floats, 6, 7]
