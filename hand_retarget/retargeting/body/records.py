"""The data of a tracked body: a constant plan, and a state that each frame updates. Side 0 is the left."""

from __future__ import annotations

from hand_retarget.human.bodies import ANKLE, ELBOW, HIP, KNEE, POINTS, SHOULDER, WRIST
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.kernels.records import record_type
from hand_retarget.solver.records import MAX_DRIVEN, OBJECTIVE, TREE

MARKED_PARTS = (HIP, KNEE, ANKLE, SHOULDER, ELBOW, WRIST)
VECTORS_A_SIDE, FOOT_VECTORS, HAND_VECTORS = 10, 6, 8
"""A side has a vector to each of its six marked points, then two along the foot's axes and two along the hand's."""
LEVER_M = 0.1
"""The length of those four."""

PLAN = record_type(
    tree=TREE,
    motors="i8",
    floating="i8",
    leg_m="f8",  # The fitted leg's length.
    bone_m=("f8", len(POINTS)),  # Of the bone that ends at each point; half the span of hips and shoulders.
    torso_m="f8",
    ankle_m="f8",  # The robot's ankle over its sole.
    standing_ankle_m="f8",  # The human's, in the input; NaN if it is to be found.
    foot_weight="f8",
    hand_weight="f8",
    rest=("f8", MAX_DRIVEN),
    rest_weight=("f8", MAX_DRIVEN),
    steady_weight="f8",
    most_per_s="f8",
    timeout_s="f8",
)

STATE = record_type(
    points=("f8", (len(POINTS), 3)),
    hands=("f8", (2, KEYPOINT_COUNT, 3)),
    targets=("f8", (len(POINTS), 3)),  # The fitted human.
    planted=("i8", 2),
    root_pose=("f8", 7),
    q=("f8", MAX_DRIVEN),
    last_q=("f8", MAX_DRIVEN),
    objective=OBJECTIVE,
    hips_from_root=("f8", (4, 3)),
    tracked="i8",
    last_t="f8",
    strays="i8",
    scale="f8",
    ground_m="f8",  # The height of the human's ankle when it stands on the floor.
    last_ankle=("f8", (2, 3)),
    foot=("f8", (2, 3)),  # Where each ankle is wanted...
    heading=("f8", 2),  # ...and which way its foot.
    toe_drop=("f8", 2),  # The angle from the human's ankle down to the toe of a flat foot.
)
