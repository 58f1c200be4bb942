"""The cost of a grip. With the fields of its `PlannedGrip`, that is

    bias + log(effort + _ENOUGH_EFFORT) + tips_m / leeway_m
    + (overlap_m / _OVERLAP_M + cramped_m / _CRAMPED_M) / (1 + _SLACK_OVERLAP slack).

So to be `leeway_m` nearer the human's fingertips is worth a factor of e in effort. Each field starts at zero and only
grows, so a grip is dropped as soon as its cost so far rules it out.
"""

from __future__ import annotations

import math

from hand_retarget.grasp.physics.closing import check_opened, check_palm, check_touching, close
from hand_retarget.grasp.physics.forces import effort_against, find_squeeze, list_contacts
from hand_retarget.grasp.physics.records import LOADS, Goal, Gripper, PlannedGrip, Scratch
from hand_retarget.kernels.jit import cpu_entry, kernel
from hand_retarget.kernels.records import Floats, Records
from hand_retarget.kernels.vectors import frame_in, norm, place, row, sub

_ENOUGH_EFFORT = 0.1
"""Less effort than this gains little."""
_OVERLAP_M = 0.001
"""This much overlap costs as much as a factor of e in effort."""
_CRAMPED_M = 0.01
"""So does this lack of clearance."""
_SLACK_OVERLAP = 6.0
"""How much less an overlap costs under full slack."""


@cpu_entry
def evaluate(grippers: Records, goals: Records, grid: Floats, grips: Records, least: Floats, scratch: Records) -> None:
    """Find the cheapest grips, and fill those in from their given fields.

    `least` starts as infinities, one for each grip that is wanted, and ends as their costs. Any other grip's `cost` is
    only a lower bound, which is higher than those.
    """
    for candidate in range(len(grips)):
        grip = grips[candidate]
        _fill_in(grippers[0], goals[0], grid, grip, least[len(least) - 1], scratch[0])
        grip.cost = _cost(goals[0], grip)
        cost = grip.cost
        for rank in range(len(least)):
            displaced = max(cost, least[rank])
            least[rank] = min(cost, least[rank])
            cost = displaced


@kernel
def _cost(goal: Goal, grip: PlannedGrip) -> float:
    in_the_way = grip.overlap_m / _OVERLAP_M + grip.cramped_m / _CRAMPED_M
    cost = grip.bias + math.log(grip.effort + _ENOUGH_EFFORT) + grip.tips_m / goal.leeway_m
    return cost + in_the_way / (1.0 + _SLACK_OVERLAP * goal.slack)


@kernel
def _fill_in(gripper: Gripper, goal: Goal, grid: Floats, grip: PlannedGrip, most: float, scratch: Scratch) -> None:
    """Fill in a grip's fields, for as long as its cost is at most `most`."""
    check_palm(gripper, goal, grid, grip, scratch)
    if _cost(goal, grip) > most:
        return
    close(gripper, goal, grid, grip, scratch)
    for digit in range(gripper.digits):
        tip = place(frame_in(scratch.solver.frames[gripper.tip_body[digit]]), row(gripper.tip_site, digit))
        off = sub(place(frame_in(grip.object_from_root), tip), row(goal.human_tips, digit))
        grip.tips_m += norm(off) / gripper.digits
    if _cost(goal, grip) > most:
        return
    check_touching(gripper, goal, grid, grip, scratch)
    if _cost(goal, grip) > most:
        return
    list_contacts(gripper, goal, grid, grip, scratch)
    for load in range(LOADS):
        grip.effort += effort_against(goal, load, scratch) / LOADS
        if _cost(goal, grip) > most:
            return
    find_squeeze(gripper, grip, scratch)
    check_opened(gripper, goal, grid, grip, scratch)
