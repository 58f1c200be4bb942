"""Force closure: how hard a grip's contacts must work to resist loads, and the torques that squeeze.

Each contact pushes along the four edges of its friction cone, in units of what its motors can give. For a load b, the
*effort* is the least |x|^2 + |A x + b|^2 over x >= 0, where A's columns are the edges' wrenches. It is found from the
dual problem, which has six unknowns y however many contacts there are, and x = max(0, A' y).
"""

from __future__ import annotations

from hand_retarget.grasp.physics.closing import object_at, touch_range_m
from hand_retarget.grasp.physics.records import EDGES, PALM, Goal, Gripper, PlannedGrip, Scratch
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import (
    Vector,
    add,
    cross,
    dot,
    frame_in,
    lerp,
    place,
    row,
    scale,
    set_row,
    smoothstep,
    sub,
    unit,
    unrotate,
)
from hand_retarget.solver.kinematics import velocity

LEVER_M = 0.04
"""A torque counts as much as the force that makes it at this distance."""
_SLACK_FRICTION = 1.2
"""The friction under full slack."""
_STRONGEST_N = 30.0
_UNRESISTED = 0.15
"""This share of the weight, left unresisted, costs as much as a contact at its full strength."""
_PRELOAD = 0.05
"""The force along each edge with which a pressing digit starts a squeeze."""
_NEWTON_STEPS = 12
_SHORTENINGS = 8


@kernel
def effort_against(goal: Goal, load: int, scratch: Scratch) -> float:
    """Return the effort with which the listed contacts resist one of the goal's loads."""
    for i in range(6):
        scratch.load[i] = goal.loads[load, i] / _UNRESISTED
    return least_effort(scratch)


@kernel
def find_squeeze(gripper: Gripper, grip: PlannedGrip, scratch: Scratch) -> None:
    """Fill in a grip's `torque`: every digit that can press does, and the other forces are what balances them."""
    for i in range(6):
        scratch.load[i] = 0.0
        for edge in range(EDGES * scratch.contacts):
            scratch.load[i] += scratch.preload[edge // EDGES] * scratch.edges[edge, i]
    least_effort(scratch)
    tree = gripper.tree
    root = frame_in(grip.object_from_root)
    for motor in range(tree.driven):
        grip.torque[motor] = 0.0
    for edge in range(EDGES * scratch.contacts):
        contact = edge // EDGES
        share = scratch.preload[contact] + max(0.0, _along(scratch, edge, scratch.dual))
        force = unrotate(root, scale(row(scratch.edges, edge), share))
        body = scratch.contact_body[contact]
        while body > 0:
            lever = velocity(tree, scratch.solver.frames, body, row(scratch.contact_point, contact))
            grip.torque[tree.driver[body]] += dot(lever, force)
            body = tree.parent[body]


@kernel
def list_contacts(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, scratch: Scratch) -> None:
    """List a contact, with the edges of its friction cone, for each body that is near the object."""
    tree = gripper.tree
    root = frame_in(grip.object_from_root)
    scratch.contacts = 0
    friction = lerp(goal.friction, _SLACK_FRICTION, goal.slack)
    for digit in range(PALM + 1):
        grip.presses[digit] = False
    for body in range(tree.bodies):
        digit = gripper.body_digit[body]
        sphere = scratch.nearest[body]
        contact = scratch.contacts
        whole_m, none_m = touch_range_m(goal, digit)
        nearness = smoothstep(scratch.gap[body], none_m, whole_m) ** 2
        if not nearness > 0.0:
            continue
        centre = place(frame_in(scratch.solver.frames[body]), row(gripper.ball_centre, sphere))
        inward = scale(unit(object_at(goal, grid, place(root, centre))[1]), -1.0)
        point = add(centre, scale(unrotate(root, inward), gripper.ball_radius[sphere]))
        strength_n, approach = _strength(gripper, body, point, unrotate(root, inward), scratch)
        is_pressing = approach > 0.0 and scratch.gap[body] == scratch.digit_gap[digit]
        grip.presses[digit] |= is_pressing
        scratch.contacts = contact + 1
        scratch.contact_body[contact] = body
        scratch.preload[contact] = _PRELOAD if is_pressing else 0.0
        set_row(scratch.contact_point, contact, point)

        arm = scale(sub(place(root, point), row(goal.centre_of_mass, 0)), 1.0 / LEVER_M)
        oblique = (1.0, 0.0, 0.0) if abs(inward[0]) < 0.7 else (0.0, 1.0, 0.0)
        across = unit(cross(inward, oblique))
        edge_size = nearness * strength_n / (2.0 * _UNRESISTED * goal.weight_n)
        for edge in range(EDGES * contact, EDGES * (contact + 1)):
            force = scale(add(inward, scale(across, friction)), edge_size)
            torque = cross(arm, force)
            for axis in range(3):
                scratch.edges[edge, axis] = force[axis]
                scratch.edges[edge, 3 + axis] = torque[axis]
            across = cross(inward, across)


@kernel
def _strength(gripper: Gripper, body: int, point: Vector, inward: Vector, scratch: Scratch) -> tuple[float, float]:
    """Return the force that the motors can bear at a contact, and how fast closing drives it into the object."""
    tree = gripper.tree
    strength_n = _STRONGEST_N
    approach = 0.0
    levers_m = scratch.q  # The joints have been posed, so their memory is free.
    for motor in range(tree.driven):
        levers_m[motor] = 0.0
    while body > 0:
        motor = tree.driver[body]
        lever_m = dot(velocity(tree, scratch.solver.frames, body, point), inward)
        levers_m[motor] += lever_m
        approach = approach + lever_m * gripper.closing[motor]
        body = tree.parent[body]
    for motor in range(tree.driven):
        strength_n = min(strength_n, gripper.torque[motor] / max(abs(levers_m[motor]), 1e-9))
    return strength_n, approach


@kernel
def least_effort(scratch: Scratch) -> float:
    """Return the effort for `scratch.load`, and leave y in `scratch.dual`. This is Newton's method, damped."""
    for i in range(6):
        scratch.dual[i] = 0.0
    effort = 0.0
    for _ in range(_NEWTON_STEPS):
        _newton_point(scratch)
        gain = _dual_value(scratch, scratch.trial) - effort
        for _ in range(_SHORTENINGS):
            if gain >= 0.0:
                break
            for i in range(6):
                scratch.trial[i] = 0.7 * scratch.dual[i] + 0.3 * scratch.trial[i]
            gain = _dual_value(scratch, scratch.trial) - effort
        for i in range(6):
            scratch.dual[i] = scratch.trial[i]
        effort += gain
        if gain <= 1e-3 * effort:
            break
    return effort


@kernel
def _along(scratch: Scratch, edge: int, y: Floats) -> float:
    """Return one element of A' y."""
    total = 0.0
    for i in range(6):
        total += scratch.edges[edge, i] * y[i]
    return total


@kernel
def _dual_value(scratch: Scratch, y: Floats) -> float:
    """Return -|y|^2 - 2 b' y - |max(0, A' y)|^2, whose greatest value is the effort."""
    value = 0.0
    for i in range(6):
        value -= y[i] * (y[i] + 2.0 * scratch.load[i])
    for edge in range(EDGES * scratch.contacts):
        value -= max(0.0, _along(scratch, edge, y)) ** 2
    return value


@kernel
def _newton_point(scratch: Scratch) -> None:
    """Solve (I + A A') y = -b for the edges that now push, by elimination, into `scratch.trial`."""
    system = scratch.system
    for i in range(6):
        for j in range(6):
            system[i, j] = 1.0 if i == j else 0.0
        system[i, 6] = -scratch.load[i]
    for edge in range(EDGES * scratch.contacts):
        if _along(scratch, edge, scratch.dual) >= 0.0:
            for i in range(6):
                for j in range(i, 6):
                    system[i, j] += scratch.edges[edge, i] * scratch.edges[edge, j]
    # The matrix is symmetric, so only its upper triangle is kept.
    for i in range(6):
        for below in range(i + 1, 6):
            factor = system[i, below] / system[i, i]
            for j in range(below, 7):
                system[below, j] -= factor * system[i, j]
    for i in range(5, -1, -1):
        for j in range(i + 1, 6):
            system[i, 6] -= system[i, j] * scratch.trial[j]
        scratch.trial[i] = system[i, 6] / system[i, i]
