"""The data of the arms' kernels. Poses are in the robot's root frame, unless a comment says otherwise."""

from __future__ import annotations

from enum import Enum
from typing import Annotated

from hand_retarget.kernels.records import Floats, Ints, Record
from hand_retarget.solver.records import MAX_DRIVEN, MAX_POSES, Tree
from hand_retarget.solver.terms import Objective

HEAD, INPUTS = MAX_POSES, MAX_POSES + 1
"""The inputs are a pose for each wrist, and last the head's."""
SHARED = -1


class ArmStatus(str, Enum):
    """What an arm made of a frame."""

    OK = "ok"
    DISENGAGED = "disengaged"
    LOST = "lost"
    LAGGING = "lagging"
    BLOCKED = "blocked"
    UNREACHABLE = "unreachable"

    def __str__(self) -> str:
        return str(self.value)

    @property
    def following(self) -> bool:
        """Whether the arm moves toward its target. Otherwise it stands still."""
        return self not in (ArmStatus.DISENGAGED, ArmStatus.LOST)

    @property
    def message(self) -> str:
        """The cause and the remedy, for people."""
        return _MESSAGES[self]


_MESSAGES = {
    ArmStatus.OK: "The arm is at its target.",
    ArmStatus.DISENGAGED: "The clutch is not engaged, so the arm stands still.",
    ArmStatus.LOST: "The wrist, or the head that it is measured from, is not tracked. The arm stands still.",
    ArmStatus.LAGGING: "The arm is at a speed limit, and will catch up. Move more slowly.",
    ArmStatus.BLOCKED: "The arm stops short, to keep clear of the robot or the table.",
    ArmStatus.UNREACHABLE: "The target is out of reach or of the workspace. The arm is as near as it can be.",
}
ARM_STATUSES = tuple(ArmStatus)
OK, DISENGAGED, LOST, LAGGING, BLOCKED, UNREACHABLE = range(len(ARM_STATUSES))


class ArmPlan(Record):
    """What does not change."""

    tree: Tree
    arm_of: Annotated[Ints, MAX_DRIVEN]  # Which arm a joint belongs to, or SHARED.
    speed: Annotated[Floats, MAX_DRIVEN]
    home: Annotated[Floats, MAX_DRIVEN]
    home_weight: Annotated[Floats, MAX_DRIVEN]
    flange_from_palm: Annotated[Floats, MAX_POSES, 4, 3]
    workspace: Annotated[Floats, 2, 3]
    shoulders: Annotated[Floats, 1, 3]  # The point between them.
    from_head: int
    scale: float
    heading: float
    smoothing_s: float
    jitter_m: float
    speed_m_per_s: float
    turn_per_s: float
    timeout_s: float


class ArmState(Record):
    """What one frame leaves to the next."""

    objective: Objective  # Its pose targets are the wrist targets.
    q: Annotated[Floats, MAX_DRIVEN]
    last_t: float
    engaged: int
    speed_share: float  # Of the joints' limits. A driver ramps it up after a start.
    seen: Annotated[Floats, INPUTS, 4, 3]  # The last inputs, in the tracker's frame.
    seen_s: Annotated[Floats, INPUTS]  # How long ago each changed.
    head_heading: float
    latched: Annotated[Ints, INPUTS]
    offset: Annotated[Floats, MAX_POSES, 2, 3]  # The palm's shift from the operator's, and its turn in its own frame.
    goal: Annotated[Floats, MAX_POSES, 4, 3]  # The flange's target, before the filter and the speed limit.
    is_outside: Annotated[Ints, MAX_POSES]  # Whether the workspace holds the goal back.
    status: Annotated[Ints, MAX_POSES]
    miss_m: float
