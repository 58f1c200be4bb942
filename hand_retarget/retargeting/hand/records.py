"""The records of a tracked hand: a constant plan, and a state that each frame updates.

A *pose* is the driven joints, then from `POSITION` the palm's position and from `QUATERNION` its xyzw quaternion.
The palm is filtered and not the base, which may lie far from it: the lag of a turn would swing the hand about the base.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

from hand_retarget.human.frame_checks import CheckedHand
from hand_retarget.human.keypoints import FINGERS, KEYPOINT_COUNT
from hand_retarget.kernels.records import Floats, Indices, Ints, Record
from hand_retarget.retargeting.hand.touch_gap import TouchGaps
from hand_retarget.retargeting.settings import Settings
from hand_retarget.solver.records import MAX_BODIES, MAX_DRIVEN, MAX_VECTORS, Tree
from hand_retarget.solver.terms import Objective

DIGITS = 5
THUMB = -1
"""In place of a finger's number: a motor of the thumb, or one that several digits share."""

# The *grips* are each finger's pinch, a tripod for each two neighbours, and the key pinch at several closures.
FIRST_TRIPOD = FINGERS
FIRST_KEY = FIRST_TRIPOD + FINGERS - 1
KEYS = 7
GRIPS = FIRST_KEY + KEYS

CEILING_CELLS = 16
"""The thumb's ceiling is tabulated with this many cells along each axis."""
OPENINGS = 3
"""A hold ends as the operator opens the thumb, the index finger or the middle finger."""
TELEOP, VECTOR, GRASP, JAWS = range(4)
POSITION = MAX_DRIVEN
QUATERNION = MAX_DRIVEN + 3
POSE_SIZE = MAX_DRIVEN + 7
JOINTS_OUT = 7
"""The output is the base's position and quaternion, then from here every joint's position."""


class GraspTuning(NamedTuple):
    """`grasp` mode's constants. Weights are relative to a fingertip's."""

    knee_m: float = 0.005  # Beyond this error, the cost is linear.
    middle_joint: float = 0.03  # The weight of each digit's last joint.
    palm: float = 0.02  # Its loss stays quadratic, so that the hand is never turned around to reach a fingertip.
    collision: float = 10.0
    thumb_touch: float = 2.0
    thumb_heel: float = 3.0  # Pulls the thumb's next-to-last link to `heel_gap_m`, so that the pad grips.
    heel_gap_m: float = 0.0028
    finger_touch: float = 0.4
    touching_m: float = 0.02  # A human finger counts as touching when a keypoint is this near the object.
    touch_from_m: float = 0.035  # The pull toward the object starts at this distance.
    touch_s: float = 0.02  # The time constant with which that pull changes.
    steady_s: float = 0.033  # The `steady_` weights apply at this frame time, and grow with the frame rate.
    steady_tip: float = 0.15  # The cost of changing a fingertip's error.
    steady_joint_m2: float = 3e-5  # The cost of moving a joint, per square radian.
    steady_turn_m2: float = 3e-4  # The cost of turning the base, per square radian.
    least_gain: float = 1e-3
    iterations: int = 8
    first_iterations: int = 60


class VectorTerms(Record):
    """The human side of each vector in `vector` mode."""

    keypoints: Annotated[Ints, MAX_VECTORS, 2]
    weight: Annotated[Floats, MAX_VECTORS]
    kind: Annotated[Ints, MAX_VECTORS]
    pinches: Annotated[Ints, MAX_VECTORS, 2]  # For a vector between two fingers: their vectors to the thumb.
    snap_m: float
    release_m: float


class Plan(Record):
    """Everything about the robot, the mode and the operator that stays constant from frame to frame."""

    tree: Tree
    thumb: Tree  # The thumb alone, whose motors are `thumb_motor` in the whole hand.
    thumb_motor: Annotated[Indices, MAX_DRIVEN]
    settings: Settings
    # The operator's calibration.
    open_curl: Annotated[Floats, FINGERS]
    closed_curl: Annotated[Floats, FINGERS]
    pinch_closed_m: float
    pinch_open_m: float
    mode: int
    motors: int  # The number of driven joints, without those of a floating base.
    fingers: int  # The number of the robot's fingers, without the thumb.
    handedness: float  # 1 for a right hand, -1 for a left.
    vector_scale: float
    root_from_palm: Annotated[Floats, 4, 3]
    palm_from_root: Annotated[Floats, 4, 3]
    knuckles_m: float  # From the robot's wrist to the middle of its knuckles.
    grip_point: Annotated[Floats, 1, 3]  # The robot's, in its palm frame.
    thumb_scale: float  # The robot's thumb length relative to an average human's.
    opened: Annotated[Floats, MAX_DRIVEN]
    closing: Annotated[Floats, MAX_DRIVEN]  # The closed position minus the open one.
    travel: Annotated[Floats, MAX_DRIVEN]  # The joint's whole range, with the sign of closing.
    finger_of: Annotated[Ints, MAX_DRIVEN]  # 0 for the index; THUMB for thumb motors and shared motors.
    digit_of_body: Annotated[Ints, MAX_BODIES]  # 0 for the thumb, and -1 for the palm.
    of_thumb: Annotated[Ints, MAX_DRIVEN]
    holds: Annotated[Ints, MAX_DRIVEN]  # Whether a motor closes its digit, and so must not let go.
    dexterous: int  # Whether any finger has several motors, or the thumb has over two.
    bends: Annotated[Floats, MAX_DRIVEN, 3]  # Which of a human finger's three bends a motor follows.
    bend_share: Annotated[Floats, MAX_DRIVEN]  # The fraction of a fist's curl that those bends make up.
    spread: Annotated[Floats, MAX_DRIVEN, FINGERS]  # Motor radians per radian of a finger's sideways angle.
    heading: Annotated[Floats, FINGERS]  # That sideways angle in the open hand.
    pinch_allowed: Annotated[Ints, FINGERS]
    terms: VectorTerms
    grip: Annotated[Floats, GRIPS, MAX_DRIVEN]  # The pose that makes each grip's contacts, or comes nearest to it.
    grip_moves: Annotated[Ints, GRIPS, MAX_DRIVEN]  # Whether a motor takes part in a grip.
    grip_pull: Annotated[Floats, GRIPS, MAX_DRIVEN]  # How much of the way to that pose it then goes.
    pad_body: Annotated[Ints, DIGITS]  # The middle of each digit's pad is `pad_site` on this body.
    pad_site: Annotated[Floats, DIGITS, 3]
    pinched_m: Annotated[Floats, FINGERS]  # The distance between those sites in each pinch.
    thumb_base_m: float  # Along the palm frame's y.
    resting: Annotated[Floats, MAX_DRIVEN]  # For a motor that follows no digit.
    thumb_map: Annotated[Floats, MAX_DRIVEN, 3]  # For a thumb of two motors: its posture, from its features.
    swing_motor: int  # Such a thumb's first motor.
    bend_motor: int  # Its last.
    ceiling: Annotated[Floats, FINGERS, CEILING_CELLS + 1, CEILING_CELLS + 1]  # By the swing and a finger's closure.
    grasp: GraspTuning
    end_link_m: Annotated[Floats, DIGITS]  # From each digit's last joint to its tip.
    inertia: Annotated[Floats, MAX_DRIVEN]  # The cost of moving each joint from its warm start.


class Surroundings(Record):
    """The object and the table, in the input's frame."""

    object_pose: Annotated[Floats, 7]
    grid_corner: Annotated[Floats, 1, 3]
    cell_m: float  # Zero if there is no object.
    table_up: Annotated[Floats, 1, 3]  # Zero if there is no table.
    table_height: float


class Hold(Record):
    """What keeps the joints from opening while the operator only closes. Each value is a fraction of its range."""

    floor: Annotated[Floats, MAX_DRIVEN]  # The most open that each joint may be.
    free_peak: Annotated[Floats, MAX_DRIVEN]  # The most closed that each joint of the free pose has lately been.
    human_peak: Annotated[Floats, OPENINGS]  # The same for the operator's thumb, index and middle finger.
    closures: Annotated[Floats, FINGERS]  # The fingers' closures, trailing a little behind the present ones.
    together: float  # From 0 to 1: how alike the fingers last moved.
    leading: float  # 0 if they closed together, and 1 if some of them led.


class Intent(Record):
    """Which grip the operator means, and how far they have closed it. All but the gaps run from 0 to 1."""

    gap_m: Annotated[Floats, FINGERS]  # From the thumb's tip to each finger's, on an average hand.
    claim: Annotated[Floats, FINGERS]  # How nearly a finger is the nearest to the thumb.
    keyness: float  # How clearly the thumb is at the side of a curled index finger, and not at its tip.
    closing: Annotated[Floats, FINGERS]  # How far each finger is into its grip.
    gripping: float  # How far the thumb is.


class Freeing(Record):
    """An attempt to free a digit that is caught under others."""

    caught: int  # That digit; 0 for the thumb.
    left_s: float  # Until the attempt is given up; 0 if there is none.
    is_aside: Annotated[Ints, DIGITS]  # Whether each digit has been in its way.
    tried_for: Annotated[Floats, MAX_DRIVEN]  # The target at the last attempt.
    attempts: int  # How many there have been for that target.


class Leash(Record):
    """What ties the robot's step to the operator's."""

    in_world: Annotated[Floats, KEYPOINT_COUNT, 3]  # The last frame's keypoints.
    in_palm: Annotated[Floats, KEYPOINT_COUNT, 3]
    slack: float  # The fraction of a joint's range that the operator's latest moves allow in one frame.


class State(CheckedHand):
    """Everything that a frame updates."""

    output: Annotated[Floats, JOINTS_OUT + MAX_BODIES]
    scene: Surroundings
    # Running estimates of the operator's hand size and the tracker's noise.
    hand_size: float
    size_age_s: float
    noise: float
    reach: Objective  # The first solve, which follows the human.
    reached: Annotated[Floats, MAX_DRIVEN]  # In `teleop` mode, only the joints of `Plan.thumb`.
    touch: TouchGaps
    free: Annotated[Floats, MAX_DRIVEN]  # The pose before any grip is blended in.
    intent: Intent
    aim: Annotated[Floats, MAX_DRIVEN]  # The grip that the operator means, complete.
    aim_pull: Annotated[Floats, MAX_DRIVEN]  # Its `grip_pull`.
    aim_weight: Annotated[Floats, MAX_DRIVEN]  # The summed weights of the grips that it is the mean of.
    pinching: Annotated[Floats, MAX_DRIVEN]  # How far each joint is blended toward it.
    hold: Hold
    snapped: Annotated[Ints, MAX_VECTORS]  # In `vector` mode: whether DexPilot has snapped a pinch shut.
    clear: Objective  # The second solve, which finds the nearest pose without self-collision.
    cleared: Annotated[Floats, MAX_DRIVEN]  # Its result.
    is_apart: int  # Whether no parts touch in it.
    goal: Annotated[Floats, MAX_DRIVEN]  # Where that solve would have ended with no contact and no leash.
    freeing: Freeing
    leash: Leash
    # In `grasp` mode: the robot's root and fingertip errors in the last frame, in the human's palm frame.
    palm_from_root: Annotated[Floats, 4, 3]
    tip_offset: Annotated[Floats, DIGITS, 3]
    # The pose at each stage of filtering, from the target to the command.
    wanted: Annotated[Floats, POSE_SIZE]  # The target.
    previous: Annotated[Floats, POSE_SIZE]  # The last frame's target.
    last_speed: Annotated[Floats, POSE_SIZE]  # The speed between those two, in ranges a second.
    speed: Annotated[Floats, POSE_SIZE]  # That speed, smoothed.
    half_smooth: Annotated[Floats, POSE_SIZE]  # The output of the filter's first stage.
    smooth: Annotated[Floats, POSE_SIZE]  # The filter's output.
    held: Annotated[Floats, POSE_SIZE]  # Where a fade starts.
    pose: Annotated[Floats, POSE_SIZE]  # The command.
    refused: int  # The number of bad frames in a row.
    fade: float  # After lost tracking, this rises from 0 (the held pose) to 1 (the live one).
    fade_s: float
