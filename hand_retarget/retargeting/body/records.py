"""The data of a tracked body: a constant plan, and a state that each frame updates. Side 0 is the left."""

from __future__ import annotations

from typing import Annotated

from hand_retarget.human.bodies import ANKLE, ELBOW, HIP, KNEE, POINTS, SHOULDER, WRIST
from hand_retarget.human.frame_checks import StampHistory
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.kernels.records import Floats, Ints, Record
from hand_retarget.solver.records import MAX_DRIVEN, Tree
from hand_retarget.solver.terms import Objective

MARKED_PARTS = (HIP, KNEE, ANKLE, SHOULDER, ELBOW, WRIST)
LEVER_M = 0.1
"""The length of the vectors that orient a foot or a hand."""


class BodyPlan(Record):
    """Everything about the robot and the fitted human that stays constant from frame to frame."""

    tree: Tree
    motors: int  # The number of driven joints, without those of a floating base.
    floating: int  # Whether the base floats over a floor.
    leg_m: float  # The fitted leg's length.
    bone_m: Annotated[Floats, len(POINTS)]  # The bone that ends at each point; for hips and shoulders, half their span.
    torso_m: float
    ankle_m: float  # The height of the robot's ankle above its sole.
    standing_ankle_m: float  # The height of the standing human's ankle in the input; NaN to estimate it.
    foot_weight: float
    hand_weight: float
    rest: Annotated[Floats, MAX_DRIVEN]  # The pose that spare joints are pulled to.
    rest_weight: Annotated[Floats, MAX_DRIVEN]
    steady_weight: float  # The cost of moving a joint from the last frame.
    most_per_s: float  # The joints' greatest speed.
    timeout_s: float


class BodyState(StampHistory):
    """Everything that a frame updates."""

    points: Annotated[Floats, len(POINTS), 3]
    hands: Annotated[Floats, 2, KEYPOINT_COUNT, 3]
    targets: Annotated[Floats, len(POINTS), 3]  # The human's pose with the fitted bone lengths.
    planted: Annotated[Ints, 2]
    root_pose: Annotated[Floats, 7]
    q: Annotated[Floats, MAX_DRIVEN]
    last_q: Annotated[Floats, MAX_DRIVEN]
    objective: Objective
    hips_from_root: Annotated[Floats, 4, 3]  # The robot's root in the frame of the fitted human's hips.
    tracked: int  # Whether any frame has been used yet.
    scale: float  # The fitted leg's length over the human's.
    ground_m: float  # The height of the human's ankle when the foot is on the floor.
    last_ankle: Annotated[Floats, 2, 3]
    foot: Annotated[Floats, 2, 3]  # The target position of each ankle.
    heading: Annotated[Floats, 2]  # The target yaw of each foot.
    toe_drop: Annotated[Floats, 2]  # The angle from the human's ankle down to the toe of a flat foot.
