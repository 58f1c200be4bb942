"""When the object should be held. That is read from the object and the human, never from the hand being judged."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.episode.phases import ExpectedContact, Mask, Window
from hand_retarget.pipeline.loaded import LoadedEpisode
from hand_retarget.robot.geometry.objects import ObjectMesh
from hand_retarget.robot.transforms import Array, from_poses

PHASES = ("attach", "carry", "release", "place")
_BRIDGED_S = 0.3
_STIRRING_M_PER_S, _AS_NEAR_M = 0.03, 0.08


def runs(mask: Mask) -> list[tuple[int, int]]:
    """Return the start and stop of each stretch that is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def expect(episode: LoadedEpisode, mesh: ObjectMesh, poses: Array, limits: Thresholds) -> ExpectedContact:
    """Return the windows of each time that the object is picked up."""
    known = np.isfinite(from_poses(poses)[:, 0, 0])
    filled = poses[np.maximum.accumulate(np.where(known, np.arange(len(known)), known.argmax()))]
    places, touches = filled[:, :3], _human_touches(episode, mesh, filled, limits)
    rows, span = np.arange(len(places)), episode.frames(_BRIDGED_S / 2)
    moved_m = np.linalg.norm(places[np.minimum(rows + span, rows[-1])] - places[np.maximum(rows - span, 0)], axis=1)
    in_hand = np.array([*touches.values(), moved_m > _STIRRING_M_PER_S * _BRIDGED_S]).sum(axis=0) > 0
    for (_, stop), (start, _) in pairwise(runs(in_hand)):
        in_hand[stop:start] |= start - stop <= 2 * span

    windows, carried = list[Window](), np.zeros(len(places), bool)
    for start, stop in runs(in_hand):
        is_away = np.linalg.norm(places[start:stop] - places[start], axis=1) > limits.lifted_m
        if not is_away.any():
            continue
        lift, landing = start + int(is_away.argmax()), stop
        if stop < len(places):
            is_away = np.linalg.norm(places[lift:stop] - places[stop], axis=1) > limits.lifted_m
            landing = lift + 1 + int(np.flatnonzero(is_away).max(initial=0))
        release_end = min(len(places), stop + episode.frames(limits.release_s))
        ends = (max(0, lift - episode.frames(limits.attach_s)), lift, landing, stop, release_end)
        found = zip(("attach", "carry", "place", "release"), ends, ends[1:], strict=False)
        windows += [Window(*window) for window in found if window[1] < window[2]]
        carried[lift:landing] = True
    active = [side for side, touch in touches.items() if touch[carried].any()] or _nearest(
        episode, mesh, filled, carried
    )
    contact = {side: carried | touches[side] for side in active}
    for window in windows:  # With no human to say when, the hand must be there just before the lift.
        for mask in contact.values():
            mask[window.stop - 1] |= window.phase == "attach"
    return ExpectedContact(windows, contact, carried, ~carried)


def _human_touches(episode: LoadedEpisode, mesh: ObjectMesh, poses: Array, limits: Thresholds) -> dict[str, Mask]:
    touches = {side: np.zeros(len(poses), bool) for side in episode.hands}
    for side, track in episode.hands.items():
        if track.keypoints is not None:
            seen = track.tracked & np.isfinite(track.keypoints).all(axis=(1, 2))
            moves = from_poses(poses[seen])
            points = (track.keypoints[seen] - moves[:, None, :3, 3]) @ moves[:, :3, :3]
            touches[side][seen] = mesh.signed_distance(points).min(axis=1, initial=np.inf) < limits.human_touch_m
    return touches


def _nearest(episode: LoadedEpisode, mesh: ObjectMesh, poses: Array, carried: Mask) -> list[str]:
    """With no human to tell, the active hands are those whose wrists stay about as near the object as any."""
    moves, gaps_m = from_poses(poses[carried]), {}
    for side, track in episode.hands.items():
        wrists = np.nan_to_num(track.world_from_root[carried] @ track.hand.anatomy.root_from_palm)[:, None, :3, 3]
        gaps_m[side] = mesh.signed_distance((wrists - moves[:, None, :3, 3]) @ moves[:, :3, :3]).sum() / max(
            len(moves), 1
        )
    return [side for side, gap_m in gaps_m.items() if gap_m < min(gaps_m.values()) + _AS_NEAR_M]
