"""Keep a planned wrist about as slow as the human's, and turned about the same way."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hand_retarget.audit.measures.human import palm_axes
from hand_retarget.audit.measures.lifts import Lifts
from hand_retarget.audit.measures.windows import fill_gaps
from hand_retarget.core.transforms import Array, from_poses, to_poses
from hand_retarget.episode.phases import Mask
from hand_retarget.human.keypoints import WRIST
from hand_retarget.sim.motions import Commands, blended, resampled, turn_between

MOST_TURN_RAD = np.radians(90.0)
"""No plan turns the palm farther from the human's."""
USUAL_TURN_RAD = np.radians(80.0)
"""Grips and paths aim to stay within this, which leaves room for a wrist that has to wait."""
_MOST_HASTE = 1.45
"""How much faster than the human's fastest a wrist may be."""
_OVER_S = 0.1
"""The human's speeds are taken over this time, so that a tracker's jitter does not count."""
_LEAST_M_PER_S = 0.3
_LEAST_RAD_PER_S = 1.0
"""A wrist may always be so fast. If the human's never turned, it could otherwise not turn to its grip."""
_CATCH_UP = 2.0
"""A hand that has fallen behind plays its commands at most so many times too fast."""


class WristBounds(NamedTuple):
    """What the human's wrist allows the robot's."""

    human_bases: Array
    """(rows, 7): the root's poses that would put the robot's palm on the human's. Gaps have the last one seen."""
    is_seen: Mask
    wrist_in_root: Array
    m_per_s: float
    rad_per_s: float

    def during(self, rows: slice) -> WristBounds:
        """Return the bounds of some rows. Their speeds are still those of the whole recording."""
        return self._replace(human_bases=self.human_bases[rows], is_seen=self.is_seen[rows])

    def widest_turn_rad(self, bases: Array) -> float:
        """Return the greatest angle between the robot's palm and the human's, where that is seen."""
        return float(turn_between(bases, self.human_bases)[self.is_seen].max(initial=0.0))

    def least_durations_s(self, bases: Array) -> Array:
        """Return the time that the way from each pose to the next must take."""
        wrists = from_poses(bases)[:, :3] @ np.append(self.wrist_in_root, 1.0)
        moves_m = np.linalg.norm(np.diff([bases[:, :3], wrists], axis=1), axis=2).max(axis=0)
        return np.asarray(np.maximum(moves_m / self.m_per_s, turn_between(bases[1:], bases[:-1]) / self.rad_per_s))


def wrist_bounds(lifts: Lifts) -> WristBounds:
    """Return a recording's bounds. Its speeds are also within those of the audit's gate `playable`."""
    track = lifts.track
    assert track.keypoints is not None
    root_from_palm = track.hand.anatomy.root_from_palm
    world_from_palms = np.tile(np.eye(4), (len(track.keypoints), 1, 1))
    world_from_palms[:, :3, :3] = palm_axes(track.keypoints, track.hand.side)
    world_from_palms[:, :3, 3] = track.keypoints[:, WRIST]
    palms = lifts.levelled(world_from_palms)
    is_seen = lifts.rows(track.tracked) & np.isfinite(palms).all(axis=1)
    palms = fill_gaps(np.where(is_seen[:, None], palms, np.nan))

    seen_s = lifts.t[is_seen]
    seen = palms[is_seen]
    later = np.searchsorted(seen_s, seen_s + 0.99 * _OVER_S)
    earlier = np.flatnonzero(later < len(seen))
    later = later[earlier]
    spans_s = seen_s[later] - seen_s[earlier]
    m_per_s = (np.linalg.norm(seen[later, :3] - seen[earlier, :3], axis=1) / spans_s).max(initial=0.0)
    rad_per_s = (turn_between(seen[later], seen[earlier]) / spans_s).max(initial=0.0)
    limits = lifts.limits
    return WristBounds(
        human_bases=to_poses(from_poses(palms) @ np.linalg.inv(root_from_palm)),
        is_seen=is_seen,
        wrist_in_root=root_from_palm[:3, 3],
        m_per_s=float(np.clip(_MOST_HASTE * m_per_s, _LEAST_M_PER_S, 0.95 * limits.plan_m_per_s)),
        rad_per_s=float(np.clip(_MOST_HASTE * rad_per_s, _LEAST_RAD_PER_S, 0.95 * np.radians(limits.plan_deg_per_s))),
    )


def turned_back(bases: Array, human_bases: Array, pivots: Array, shares: Array) -> Array:
    """Return poses that are turned about their pivots, by a share of what exceeds `USUAL_TURN_RAD` from the human's."""
    own = Rotation.from_quat(bases[:, 3:])
    to_human = (Rotation.from_quat(human_bases[:, 3:]) * own.inv()).as_rotvec()
    angles = np.maximum(np.linalg.norm(to_human, axis=1), USUAL_TURN_RAD)
    back = Rotation.from_rotvec(to_human * (shares * (1.0 - USUAL_TURN_RAD / angles))[:, None])
    return np.hstack([pivots + back.apply(bases[:, :3] - pivots), (back * own).as_quat()])


def turning_slowly(poses: Array, t: Array, rad_per_s: float) -> Array:
    """Return poses at the same places, each turned toward its given orientation by as much as the rate allows."""
    slow = poses.copy()
    for row, most_rad in enumerate(rad_per_s * np.diff(t), start=1):
        angle_rad = turn_between(slow[row - 1], poses[row])
        if angle_rad > most_rad:
            slow[row, 3:] = blended(slow[row - 1], poses[row], np.array([most_rad / angle_rad]))[0, 3:]
    return slow


def paced(commands: Commands, bounds: WristBounds, on_time_s: float) -> Commands:
    """Return commands along the same way, slowed wherever the wrist would be too fast.

    The hand is on time at `on_time_s`. It makes room before that by setting out sooner, and after it by arriving later.
    If the recording is too short for that, it starts or ends on its way.
    """
    t = commands.t
    durations_s = np.maximum(bounds.least_durations_s(commands.bases), np.diff(t) / _CATCH_UP)
    hurried_s = np.append(0.0, np.cumsum(durations_s))  # When it would pass each pose, always at its greatest speed.
    spare_s = t - hurried_s
    row = min(int(np.searchsorted(t, on_time_s)), len(t) - 1)
    spare_s[row:] = np.maximum.accumulate(spare_s[row:])
    spare_s[row::-1] = np.minimum.accumulate(spare_s[row::-1])
    return resampled(commands, np.interp(t - spare_s, hurried_s, t))._replace(t=t)
