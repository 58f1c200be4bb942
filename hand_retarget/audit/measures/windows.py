"""Work out when the object should be held, from the object's path and the human's keypoints.

Each pick-up is divided into *windows* of frames: attach (the hand closes), carry (the object is away from where it
rests), place (it is set down) and release (the hand lets go). The robot hand that is being judged has no say in them.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hand_retarget.audit.measures.stretches import Clock, blocks, runs, spread
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.phases import ExpectedContact, Mask, Window
from hand_retarget.episode.posed import PosedEpisode, PosedHand
from hand_retarget.human.keypoints import TIPS
from hand_retarget.robot.geometry.objects import ObjectMesh

PHASES = ("attach", "carry", "release", "place")
_BRIDGED_S = 0.3
_MOST_SAMPLES = 10_000
_STIRRING_M_PER_S = 0.03
_AS_NEAR_M = 0.08


class HumanTouch(NamedTuple):
    """For each frame, whether a human hand is on the object."""

    anywhere: Mask
    gripping: Mask
    """Whether both the tip of the thumb and another fingertip are."""


def has_pose(poses: Array) -> Mask:
    """Return which rows of (frames, 7) positions and quaternions are valid poses."""
    return np.asarray(np.isfinite(poses).all(axis=1) & poses[:, 3:].any(axis=1))


def fill_gaps(poses: Array) -> Array:
    """Return poses in which a lost object stays where it was last seen, or else where it is first seen."""
    known = has_pose(poses)
    return np.asarray(poses[np.maximum.accumulate(np.where(known, np.arange(len(known)), known.argmax()))])


def expect(
    episode: PosedEpisode, mesh: ObjectMesh, filled: Array, touches: Mapping[str, Mask], limits: Thresholds
) -> ExpectedContact:
    """Return the windows of every pick-up, given poses without gaps and the frames in which each human hand touches."""
    places = filled[:, :3]
    clock = Clock(episode.t)
    rows = np.arange(len(places))
    span = clock.frames(_BRIDGED_S / 2)
    moved_m = np.linalg.norm(places[np.minimum(rows + span, rows[-1])] - places[np.maximum(rows - span, 0)], axis=1)
    is_stirring = moved_m > _STIRRING_M_PER_S * _BRIDGED_S
    in_hand: Mask = np.any([is_stirring, *touches.values()], axis=0)
    for (_, stop), (start, _) in pairwise(runs(in_hand)):
        if start - stop <= 2 * span:
            in_hand[stop:start] = True

    windows: list[Window] = []
    carried = np.zeros(len(places), bool)
    for start, stop in runs(in_hand):
        is_away = np.linalg.norm(places[start:stop] - places[start], axis=1) > limits.lifted_m
        if not is_away.any():
            continue
        lift = start + int(is_away.argmax())
        landing = stop
        if stop < len(places):
            is_away = np.linalg.norm(places[lift:stop] - places[stop], axis=1) > limits.lifted_m
            landing = lift + 1 + int(np.flatnonzero(is_away).max(initial=0))
        release_end = min(len(places), stop + clock.frames(limits.release_s))
        found = [
            Window("attach", max(0, lift - clock.frames(limits.attach_s)), lift),
            Window("carry", lift, landing),
            Window("place", landing, stop),
            Window("release", stop, release_end),
        ]
        windows += [window for window in found if window.start < window.stop]
        carried[lift:landing] = True
    active = [side for side, touch in touches.items() if touch[carried].any()]
    if not active:
        active = _nearest(episode, mesh, filled, carried)
    contact = {side: carried | touches[side] for side in active}
    before_lifts = [window.stop - 1 for window in windows if window.phase == "attach"]
    for mask in contact.values():  # With no human to say when, the hand must be there just before the lift.
        mask[before_lifts] = True
    return ExpectedContact(windows, contact, carried, ~carried)


def human_touch(track: PosedHand, mesh: ObjectMesh, filled: Array, limits: Thresholds) -> HumanTouch:
    """Return when the human that a hand follows touches the object. Without keypoints, that is never."""
    found = HumanTouch(np.zeros(len(filled), bool), np.zeros(len(filled), bool))
    if track.keypoints is None:
        return found
    for rows in blocks(len(filled), "Finding the human's grasps"):
        moves = from_poses(filled[rows])
        keypoints = np.where(np.isfinite(track.keypoints[rows]), track.keypoints[rows], np.nan)
        points = (keypoints - moves[:, None, :3, 3]) @ moves[:, :3, :3]  # In the object's frame.
        seen = track.tracked[rows] & np.isfinite(points).all(axis=(1, 2))
        is_on = seen[:, None] & (mesh.box_distance(points) < limits.human_touch_m)
        is_on[is_on] = mesh.signed_distance(points[is_on]) < limits.human_touch_m
        found.anywhere[rows] = is_on.any(axis=1)
        found.gripping[rows] = is_on[:, TIPS[0]] & is_on[:, TIPS[1:]].any(axis=1)
    return found


def _nearest(episode: PosedEpisode, mesh: ObjectMesh, poses: Array, carried: Mask) -> list[str]:
    """With no human to tell, the active hands are those whose wrists stay about as near the object as any."""
    rows = spread(carried, _MOST_SAMPLES)
    moves = from_poses(poses[rows])
    gaps_m = {}
    for side, track in episode.hands.items():
        wrists = np.nan_to_num(track.world_from_root[rows] @ track.hand.anatomy.root_from_palm)[:, None, :3, 3]
        in_object_frame = (wrists - moves[:, None, :3, 3]) @ moves[:, :3, :3]
        gaps_m[side] = mesh.signed_distance(in_object_frame).sum() / max(len(moves), 1)
    return [side for side, gap_m in gaps_m.items() if gap_m < min(gaps_m.values()) + _AS_NEAR_M]
