"""The data of a tracked hand: a constant plan, and a state that each frame updates.

A *pose* is the driven joints, then from `POSITION` the base's position and from `QUATERNION` its xyzw quaternion.
"""

from __future__ import annotations

from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.solver.records import MAX_BODIES, MAX_DRIVEN, OBJECTIVE, TREE, WORK, record_type
from hand_retarget.tracking.settings import Settings

FINGERS = 4
"""Without the thumb."""
THUMB = -1
POSITION, QUATERNION, POSE_SIZE = MAX_DRIVEN, MAX_DRIVEN + 3, MAX_DRIVEN + 7
JOINTS_OUT = 7
"""The output is the base's position and quaternion, then from here every joint's position."""

PLAN = record_type(
    tree=TREE,
    settings=record_type(**dict.fromkeys(Settings.model_fields, "f8")),
    # The operator's calibration.
    open_curl=("f8", FINGERS),
    closed_curl=("f8", FINGERS),
    pinch_closed_m="f8",
    pinch_open_m="f8",
    teleop="i8",
    handedness="f8",  # 1 for a right hand, -1 for a left.
    vector_scale="f8",
    root_from_palm=("f8", (4, 3)),
    palm_from_root=("f8", (4, 3)),
    knuckles_m="f8",  # From the robot's wrist to the middle of its knuckles.
    thumb_scale="f8",  # Its thumb over an average human's.
    opened=("f8", MAX_DRIVEN),
    travel=("f8", MAX_DRIVEN),  # Closed less opened.
    finger_of=("i8", MAX_DRIVEN),  # 0 for the index, or THUMB.
    pinch=("f8", (FINGERS, MAX_DRIVEN)),  # The pose that brings each finger's pad nearest the thumb's.
    pinch_touches=("i8", FINGERS),
)

HUMAN = record_type(
    world_from_palm=("f8", (4, 3)),
    points=("f8", (KEYPOINT_COUNT, 3)),  # In the palm frame.
    size="f8",  # Over an average hand's.
    curl=("f8", FINGERS),
    outer_curl="f8",  # Beyond the knuckles; the mean of the fingers.
)

STATE = record_type(
    keypoints=("f8", (KEYPOINT_COUNT, 3)),
    output=("f8", JOINTS_OUT + MAX_BODIES),
    human=HUMAN,
    # Screening.
    last_t="f8",
    patience_s="f8",
    stray_t="f8",
    strays="i8",
    side_vote="f8",
    wrong_side="i8",
    # The operator and the tracker.
    size="f8",
    size_age_s="f8",
    noise="f8",
    # Solving: first for what the operator means, then for the nearest pose that is free of collision.
    reach=OBJECTIVE,
    reached=("f8", MAX_DRIVEN),
    pinch_share=("f8", FINGERS),
    pinching=("f8", MAX_DRIVEN),  # The sum of the shares that act on a joint.
    clear=OBJECTIVE,
    work=WORK,
    # Poses, in the order in which a frame passes through them.
    wanted=("f8", POSE_SIZE),
    previous=("f8", POSE_SIZE),
    last_speed=("f8", POSE_SIZE),
    speed=("f8", POSE_SIZE),
    smooth=("f8", POSE_SIZE),
    held=("f8", POSE_SIZE),
    pose=("f8", POSE_SIZE),
    # Loss and return of tracking.
    tracked="i8",  # Whether any frame has been used.
    holding="i8",
    fade="f8",  # From 0, the held pose, to 1, the live one.
    fade_s="f8",
)
