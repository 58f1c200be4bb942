"""The data of a tracked hand: a constant plan, and a state that each frame updates.

A *pose* is the driven joints, then from `POSITION` the base's position and from `QUATERNION` its xyzw quaternion.
"""

from __future__ import annotations

from typing import NamedTuple

from hand_retarget.human.hand_features import HUMAN
from hand_retarget.human.keypoints import FINGERS, KEYPOINT_COUNT
from hand_retarget.kernels.records import record_type
from hand_retarget.retargeting.settings import Settings
from hand_retarget.solver.records import MAX_BODIES, MAX_DRIVEN, MAX_VECTORS, OBJECTIVE, TREE

DIGITS = 5
THUMB = -1
TELEOP, VECTOR, GRASP = range(3)
MIDDLE_VECTORS, STEADY_VECTORS, PALM_VECTORS = DIGITS, 2 * DIGITS, 3 * DIGITS
"""Where each kind of `grasp` mode's vectors starts, after the fingertips'."""
PALM_POINTS = ((0.0, 0.03, 0.0), (0.0, -0.03, 0.0), (0.0, 0.0, -0.07))
"""In the palm frame, from the middle of the knuckles."""
POSITION, QUATERNION, POSE_SIZE = MAX_DRIVEN, MAX_DRIVEN + 3, MAX_DRIVEN + 7
JOINTS_OUT = 7
"""The output is the base's position and quaternion, then from here every joint's position."""


class GraspTuning(NamedTuple):
    """`grasp` mode's constants. Weights are relative to a fingertip's."""

    knee_m: float = 0.005
    middle_joint: float = 0.03
    palm: float = 0.02
    """Its loss is square, unlike the others', so that no fingertip is bought by turning the hand around."""
    collision: float = 10.0
    thumb_touch: float = 2.0
    thumb_heel: float = 3.0
    """The thumb's link before last is drawn in too, to the next gap, so that it grips with its pad, not its point."""
    heel_gap_m: float = 0.0028
    finger_touch: float = 0.4
    touching_m: float = 0.02
    """A human finger whose keypoints come this near the object touches it..."""
    touch_from_m: float = 0.035
    """...and from here it begins to."""
    touch_s: float = 0.02
    steady_s: float = 0.033
    """The frame time at which the next three hold; they grow as frames come more quickly."""
    steady_tip: float = 0.15
    steady_joint_m2: float = 3e-5
    steady_turn_m2: float = 3e-4
    least_gain: float = 1e-3
    iterations: int = 8
    first_iterations: int = 60


PLAN = record_type(
    tree=TREE,
    settings=record_type(**dict.fromkeys(Settings.model_fields, "f8")),
    # The operator's calibration.
    open_curl=("f8", FINGERS),
    closed_curl=("f8", FINGERS),
    pinch_closed_m="f8",
    pinch_open_m="f8",
    mode="i8",
    motors="i8",  # The driven joints, without a floating base's.
    fingers="i8",  # The robot's, without the thumb.
    handedness="f8",  # 1 for a right hand, -1 for a left.
    vector_scale="f8",
    root_from_palm=("f8", (4, 3)),
    palm_from_root=("f8", (4, 3)),
    knuckles_m="f8",  # From the robot's wrist to the middle of its knuckles.
    thumb_scale="f8",  # Its thumb over an average human's.
    opened=("f8", MAX_DRIVEN),
    closing=("f8", MAX_DRIVEN),  # Closed less opened.
    travel=("f8", MAX_DRIVEN),  # The whole range, with that sign.
    finger_of=("i8", MAX_DRIVEN),  # 0 for the index; THUMB for the thumb's motors, and those that fingers share.
    of_thumb=("i8", MAX_DRIVEN),
    dexterous="i8",
    bends=("f8", (MAX_DRIVEN, 3)),  # Which of a human finger's bends a motor follows...
    bend_share=("f8", MAX_DRIVEN),  # ...and their share of a fist.
    spread=("f8", (MAX_DRIVEN, FINGERS)),  # Its radians for each of a finger's heading...
    heading=("f8", FINGERS),  # ...which is this in the open hand.
    one_partner="i8",  # Whether the thumb can touch several fingers, and so must choose.
    pinch_allowed=("i8", FINGERS),
    terms=record_type(  # Of `vector` mode.
        keypoints=("i8", (MAX_VECTORS, 2)),
        weight=("f8", MAX_VECTORS),
        kind=("i8", MAX_VECTORS),
        pinches=("i8", (MAX_VECTORS, 2)),
        snap_m="f8",
        release_m="f8",
    ),
    pinch=("f8", (FINGERS, MAX_DRIVEN)),  # The pose that brings each finger's pad nearest the thumb's.
    pinch_touches=("i8", FINGERS),
    grasp=record_type(**{name: type(value) for name, value in GraspTuning()._asdict().items()}),
    end_link_m=("f8", DIGITS),  # From each finger's last joint to its tip.
    inertia=("f8", MAX_DRIVEN),  # What it costs to move each joint from its seed.
)

# What surrounds the hand, in the input's frame. A cell of zero is no object, and an up of zero no table.
SCENE = record_type(
    object_pose=("f8", 7),
    grid_corner=("f8", (1, 3)),
    cell_m="f8",
    table_up=("f8", (1, 3)),
    table_height="f8",
)

STATE = record_type(
    keypoints=("f8", (KEYPOINT_COUNT, 3)),
    output=("f8", JOINTS_OUT + MAX_BODIES),
    human=HUMAN,
    scene=SCENE,
    # Screening.
    last_t="f8",
    patience_s="f8",
    stray_t="f8",
    strays="i8",
    side_vote="f8",
    wrong_side="i8",
    bones=("f8", KEYPOINT_COUNT),
    misfits="i8",
    wrist=("f8", (1, 3)),  # Where it was last believed to be, and when, and how fast it moved.
    wrist_t="f8",
    wrist_speed="f8",
    # The operator and the tracker.
    hand_size="f8",
    size_age_s="f8",
    noise="f8",
    # Solving: first for what the operator means, then for the nearest pose that is free of collision.
    reach=OBJECTIVE,
    reached=("f8", MAX_DRIVEN),
    pinch_share=("f8", FINGERS),
    pinching=("f8", MAX_DRIVEN),  # The sum of the shares that act on a joint.
    partner="i8",  # The finger that the thumb is nearest.
    claim=("f8", FINGERS),
    snapped=("i8", MAX_VECTORS),
    clear=OBJECTIVE,
    spare=("f8", MAX_DRIVEN),
    # How the robot lay on the human in the last frame of `grasp` mode, in the human's palm frame.
    palm_from_root=("f8", (4, 3)),
    tip_offset=("f8", (DIGITS, 3)),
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
    refused="i8",  # Frames in a row.
    fade="f8",  # From 0, the held pose, to 1, the live one.
    fade_s="f8",
)
