"""What a robot hand can reach, so that it is not blamed for failing to copy what it cannot."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from hand_retarget.audit.measures.posture import shape_of
from hand_retarget.core.transforms import Array
from hand_retarget.robot.hand.loading import RobotHand

_SAMPLES = 3000
_SWEEP_STEPS = 20


class Reach:
    """A hand model's ranges and sizes. A digit's *workspace* is every place that its tip can get to."""

    def __init__(self, hand: RobotHand) -> None:
        model = hand.model
        sweep = model.link_transforms(model.expand(np.linspace(hand.opened, hand.closed, _SWEEP_STEPS)))
        curl_deg = shape_of(hand, sweep).curl_deg
        self.open_deg: Array = curl_deg[0]
        self.span_deg: Array = np.ptp(curl_deg, axis=0)
        """How much each finger's curl grows from the open hand to the fist."""
        chains = [[model.link_index(link) for link in (*digit.links, digit.tip)] for digit in hand.anatomy.fingers]
        bones = [np.diff(sweep[0][chain, :3, 3], axis=0) for chain in chains]
        self.lengths_m = [float(np.linalg.norm(of_digit, axis=1).sum()) for of_digit in bones]
        """The length of each digit, with the thumb's first."""
        self.palm_m = float(np.linalg.norm(hand.anatomy.knuckles.mean(axis=0) - hand.anatomy.root_from_palm[:3, 3]))
        shares = np.random.default_rng(0).uniform(-0.1, 1.1, (_SAMPLES, len(model.lower))).clip(0.0, 1.0)
        poses = model.link_transforms(model.expand(model.lower + shares * (model.upper - model.lower)))
        self._workspaces = [
            KDTree(np.unique(tips.round(3), axis=0)) for tips in shape_of(hand, poses).tips_m.swapaxes(0, 1)
        ]

    def closure(self, curl_deg: Array) -> Array:
        """Return the robot's (frames, fingers) curl on a scale from 0, in the open hand, to 1, in the fist."""
        return np.asarray(np.clip((curl_deg - self.open_deg) / np.maximum(self.span_deg, 1.0), 0.0, 1.0))

    def nearest(self, digit: int, targets_m: Array) -> Array:
        """Return the places in a digit's workspace that are nearest to (frames, 3) targets in the palm frame."""
        workspace = self._workspaces[digit]
        return np.asarray(workspace.data[workspace.query(targets_m)[1]])


@lru_cache(maxsize=8)
def reach_of(hand: RobotHand) -> Reach:
    """Return a hand's `Reach`, which is kept for the next episode."""
    return Reach(hand)
