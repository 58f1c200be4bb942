"""Find, once at start-up, the poses in which a robot hand makes the contacts of pinches, tripods and key pinches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array, apply, invert, unit
from hand_retarget.kernels.records import new_record
from hand_retarget.retargeting.hand.records import KEYS
from hand_retarget.retargeting.hand.teleop.gripping import FIRST_KEY_CLOSURE
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import find_benders
from hand_retarget.solver.contacts import gaps_of, sampled_poses
from hand_retarget.solver.cpu import solve
from hand_retarget.solver.packing import PackedRobot, Site, add_vector
from hand_retarget.solver.records import NO_GRID, Work
from hand_retarget.solver.terms import Objective

PAD_BEHIND_TIP_M = 0.003
"""The middle of a pad is this far behind the tip."""
PAD_FORWARD_M = 0.002
"""It is this far toward the side that leads as the digit closes."""
TOUCH_M = 0.0005
"""Bodies with a smaller gap touch."""
STUCK_M = 0.002
"""Bodies with a deeper overlap are stuck in each other."""
STARTS = 8
"""A dexterous hand's pinch is sought from this many random poses of its thumb."""
PINCH_CLOSURE = 0.55
"""Its finger then prefers this closure."""
FIST_CLOSURE = 0.88
"""If one motor curls that finger, it closes no further. It would look like a fist's, and not like a pinch's."""
NATURAL_WEIGHT = 3e-5
"""The weight of that preference, in square metres per square radian."""
SPREAD_WEIGHT = 4 * NATURAL_WEIGHT
"""A finger that leans sideways to meet the thumb is in its neighbour's way."""
ALIKE_WEIGHT = 4 * NATURAL_WEIGHT
"""The weight that keeps the thumb of one grip near that of its neighbour."""
FACING_M = 0.03
"""Pads are face to face if the point this far in front of one is as far behind the other."""
FACING_WEIGHT = 0.05
KEY_PLACES = (0.6, 0.75, 0.9)
"""A key pinch presses at the first of these fractions of the index finger's length that the thumb can reach."""
PINCH_COLLISION_WEIGHT = 100.0
YIELDING_WEIGHT = 3.0
"""So soft a collision leaves an overlap of about a millimetre, and so a blend of two such poses still touches."""


class GripPose(NamedTuple):
    """The driven joints, and whether the thumb then touches the finger."""

    pose: Array
    touches: bool


def find_pinches(hand: RobotHand, packed: PackedRobot) -> list[GripPose]:
    """Return, for each finger, the pose that brings its pad nearest the thumb's with no collision."""
    pinches: list[GripPose] = []
    thumb = pad_of(hand, packed, 0)
    for finger in range(1, len(hand.anatomy.fingers)):
        objective = _objective(hand, [finger], PINCH_COLLISION_WEIGHT)
        pad = pad_of(hand, packed, finger)
        add_vector(objective, thumb, pad)
        if hand.is_dexterous:  # Of the many possible pinches, prefer one with the pads face to face.
            before_thumb = pad_of(hand, packed, 0, FACING_M)
            add_vector(objective, before_thumb, pad_of(hand, packed, finger, -FACING_M), FACING_WEIGHT)
        if pinches:
            _keep_thumb_near(hand, objective, pinches[-1].pose)
        pinches.append(_best(packed, objective, _starts(hand, objective), thumb.body, [[pad.body]]))
    return pinches


def find_tripod(hand: RobotHand, packed: PackedRobot, finger: int, first: Array, second: Array) -> Array:
    """Return the pose that brings the thumb's pad to those of a finger and the next, given the pinch of each."""
    fingers = (finger, finger + 1)
    objective = _objective(hand, fingers, YIELDING_WEIGHT)
    thumb = pad_of(hand, packed, 0)
    pads = [pad_of(hand, packed, one) for one in fingers]
    for pad in pads:
        add_vector(objective, thumb, pad)

    # Each finger starts as in its own pinch, and the thumb half way between the two.
    start = first.copy()
    of_second = hand.driven_joints(finger + 1)
    of_thumb = hand.driven_joints(0)
    start[of_second] = second[of_second]
    start[of_thumb] = (first[of_thumb] + second[of_thumb]) / 2
    objective.posture[: len(start)] = start
    _keep_thumb_near(hand, objective, start)
    return _best(packed, objective, [start, first.copy()], thumb.body, [[pad.body] for pad in pads]).pose


def _keep_thumb_near(hand: RobotHand, objective: Objective, pose: Array) -> None:
    """Neighbouring grips are blended, so a thumb that has a choice must be alike in them."""
    if hand.is_dexterous:
        thumb = hand.driven_joints(0)
        objective.posture[thumb] = pose[thumb]
        objective.posture_weight[thumb] = ALIKE_WEIGHT


def find_keys(hand: RobotHand, packed: PackedRobot) -> Iterator[Array]:
    """Yield the thumb pressed to the side of the index finger, as the fingers close from `FIRST_KEY_CLOSURE`."""
    objective = _objective(hand, [], YIELDING_WEIGHT)
    thumb = pad_of(hand, packed, 0)
    is_thumbs = _mask(hand, hand.driven_joints(0))
    is_bender = _mask(hand, find_benders(hand.model, hand.anatomy))
    starts = _starts(hand, objective)
    bodies = [packed.site(link).body for link in hand.anatomy.fingers[1].links]
    objective.is_bounded = 1
    for closure in np.linspace(FIRST_KEY_CLOSURE, 1.0, KEYS):
        # The bounds hold the fingers still, and leave the thumb free.
        fingers = np.where(is_bender, hand.opened + closure * (hand.closed - hand.opened), hand.opened)
        objective.lower[: len(fingers)] = np.where(is_thumbs, hand.model.lower, fingers)
        objective.upper[: len(fingers)] = np.where(is_thumbs, hand.model.upper, fingers)
        for place in KEY_PLACES:
            objective.vectors = 0
            add_vector(objective, thumb, _on_index(hand, packed, place))
            poses = [np.where(is_thumbs, start, fingers) for start in starts]
            grip = _best(packed, objective, poses, thumb.body, [bodies])
            if grip.touches:
                break
        starts = [grip.pose]  # Neighbours must be alike, since they are blended.
        yield grip.pose


def pad_of(hand: RobotHand, packed: PackedRobot, digit: int, forward_m: float = PAD_FORWARD_M) -> Site:
    """Return the middle of a digit's pad: a little behind the tip, on the side that leads as the digit closes."""
    model = hand.model
    finger = hand.anatomy.fingers[digit]
    end = model.link_index(finger.links[-1])
    tip = model.link_index(finger.tip)
    root_from = model.posed(hand.opened)
    tip_in_end = (invert(root_from[end]) @ root_from[tip])[:3, 3]
    joint = model.joints[end - 1]
    opened, closed = model.expand([hand.opened, hand.closed])[:, model.joint_index(end)]
    if closed == opened:  # A joint that stays straight in the fist is taken to bend the way that it has more room.
        closed = max(joint.upper, joint.lower, key=lambda limit: abs(limit - opened))
    forward = unit(np.cross((closed - opened) * joint.axis, tip_in_end))
    return packed.site(finger.links[-1], tip_in_end - PAD_BEHIND_TIP_M * unit(tip_in_end) + forward_m * forward)


def _on_index(hand: RobotHand, packed: PackedRobot, place: float) -> Site:
    """Return the point on the index finger's bones that lies a share of the way from its base to its tip."""
    model = hand.model
    index = hand.anatomy.fingers[1]
    root_from = model.posed(hand.opened)
    origins = root_from[[model.link_index(link) for link in (*index.links, index.tip)], :3, 3]
    from_base_m = np.linalg.norm(origins - origins[0], axis=1)
    wanted_m = place * from_base_m[-1]
    link = index.links[np.flatnonzero(from_base_m[:-1] <= wanted_m)[-1]]
    point = [np.interp(wanted_m, from_base_m, coordinates) for coordinates in origins.T]
    return packed.site(link, apply(invert(root_from[model.link_index(link)]), point))


def _objective(hand: RobotHand, fingers: Sequence[int], collision_weight: float) -> Objective:
    """Return an objective with no vectors yet.

    On a dexterous hand, it prefers these fingers half closed, and the thumb away from its limits.
    """
    objective = new_record(Objective)
    count = len(hand.opened)
    objective.posture[:count] = hand.opened
    objective.posture_weight[:count] = 1e-7
    objective.collision_weight = collision_weight
    objective.longest_step = 0.05
    objective.iterations = 400
    objective.exact_hessian = 1
    objective.last_step = 1e-7
    if not hand.is_dexterous:
        return objective

    half_closed = hand.opened + PINCH_CLOSURE * (hand.closed - hand.opened)
    for finger in fingers:
        motors = hand.driven_joints(finger)
        objective.posture[motors] = half_closed[motors]
    thumb = hand.driven_joints(0)
    objective.posture[thumb] = ((hand.opened + hand.model.lower + hand.model.upper) / 3)[thumb]
    benders = find_benders(hand.model, hand.anatomy)
    spreads = ~_mask(hand, thumb) & ~_mask(hand, benders)
    objective.posture_weight[:count] = np.where(spreads, SPREAD_WEIGHT, NATURAL_WEIGHT)

    curls_alone = _mask(hand, [motor for motor, bender in benders.items() if bender.bends.all()])
    fist = np.where(curls_alone, hand.opened + FIST_CLOSURE * (hand.closed - hand.opened), np.nan)
    objective.is_bounded = 1
    objective.lower[:count] = np.where(fist < hand.opened, fist, hand.model.lower)
    objective.upper[:count] = np.where(fist > hand.opened, fist, hand.model.upper)
    objective.least_gain = 1e-6
    objective.last_step = 1e-6
    return objective


def _mask(hand: RobotHand, motors: Iterable[int]) -> NDArray[np.bool_]:
    """Return whether each driven joint is among some motors."""
    return np.isin(np.arange(len(hand.opened)), list(motors))


def _starts(hand: RobotHand, objective: Objective) -> list[Array]:
    """Return the poses to solve from: the open hand, or for a dexterous one its posture with several thumbs."""
    if not hand.is_dexterous:
        return [hand.opened.copy()]
    is_thumbs = _mask(hand, hand.driven_joints(0))
    posture = objective.posture[: len(hand.opened)]
    return [np.where(is_thumbs, pose, posture) for pose in (hand.opened, *sampled_poses(hand, STARTS))]


def _best(packed: PackedRobot, objective: Objective, starts: list[Array], thumb: int, met: list[list[int]]) -> GripPose:
    """Solve from each start. Prefer a pose in which the thumb's body touches one of each list, the first above all.

    A start may lie on the wrong side of another part, and stay stuck in it. Such a pose comes last.
    """
    work = new_record(Work)
    pairs = packed.tree.pair[: packed.tree.pairs].tolist()
    ranks = []
    grips = []
    for pose in starts:
        cost = solve(packed.tree, objective, NO_GRID, pose, work)
        is_stuck = bool(gaps_of(packed, pairs, pose[None]).min(initial=0.0) < -STUCK_M)
        misses = []
        for bodies in met:
            gap_m = gaps_of(packed, [(thumb, body) for body in bodies], pose[None]).min()
            misses.append(bool(gap_m >= TOUCH_M))
        ranks.append((is_stuck, misses, cost))
        grips.append(GripPose(pose, touches=not is_stuck and not misses[0]))
    return grips[ranks.index(min(ranks))]
