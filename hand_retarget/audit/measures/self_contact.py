"""A hand against itself, on its true collision shapes: overlaps, and the gaps of pinches."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hand_retarget.audit.measures.distances import Surfaces
from hand_retarget.robot.geometry.surface_points import Indices, skin_of
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.transforms import Array, invert

_TOUCHING_AT_REST_M = 0.0005
_EXACT_M = 0.01
_STARTS = 6


class Overlaps(NamedTuple):
    """For each frame: the deepest overlap, and the place in `SelfContact.pairs` of the parts that have it."""

    depth_m: Array
    pair: Indices


class SelfContact:
    """Parts that overlap in the open hand are built so, and are never held against it."""

    def __init__(self, hand: RobotHand) -> None:
        self._hand, self._skin = hand, skin_of(hand)
        points = {part: [p.points for p in self._skin.patches if p.link == part] for part in self._skin.solids}
        self._surfaces = {part: Surfaces([np.vstack(found)]) for part, found in points.items()}
        opened = hand.model.link_transforms(hand.model.expand(hand.opened)[None])
        self.pairs = [
            pair for pair in self._skin.clashing_parts() if self._gaps(opened, pair, 0.0)[0] > -_TOUCHING_AT_REST_M
        ]

    def overlaps(self, root_from_links: Array) -> Overlaps:
        """Return how far a point of one part lies inside another."""
        depths = [np.zeros(len(root_from_links)), *(-self._gaps(root_from_links, pair, 0.0) for pair in self.pairs)]
        return Overlaps(np.max(depths, axis=0), np.argmax(depths, axis=0) - 1)

    def pinch_gaps(self, root_from_links: Array, finger: int) -> Array:
        """Return the signed distance between the last parts of the thumb and of a finger, where it is under 1 cm."""
        ends = [[link for link in self._skin.digits[digit] if link in self._surfaces][-1:] for digit in (0, finger)]
        if not all(ends):
            return np.full(len(root_from_links), np.inf)
        return self._gaps(root_from_links, (ends[0][0], ends[1][0]), _EXACT_M)

    @cached_property
    def reachable(self) -> list[int]:
        """The fingers whose tips the thumb's can touch."""
        return [finger for finger in range(1, len(self._skin.digits)) if self._can_pinch(finger)]

    def _can_pinch(self, finger: int) -> bool:
        from scipy.optimize import least_squares

        hand, model = self._hand, self._hand.model
        tips = [model.link_index(hand.anatomy.fingers[digit].tip) for digit in (0, finger)]
        free = sorted({*hand.driven_joints(0), *hand.driven_joints(finger)})

        def posed(values: Array) -> Array:
            driven = hand.opened.copy()
            driven[free] = values
            return model.link_transforms(model.expand(driven))

        bounds = model.lower[free], model.upper[free]
        for start in np.random.default_rng(0).uniform(*bounds, (_STARTS, len(free))):
            found = least_squares(lambda q: 100 * np.subtract(*posed(q)[tips, :3, 3]), start, bounds=bounds, ftol=1e-3)
            if self.pinch_gaps(posed(found.x)[None], finger)[0] < 0.0 and np.linalg.norm(found.fun) < 1.0:
                return True
        return False

    def _gaps(self, root_from_links: Array, pair: tuple[int, int], exact_m: float) -> Array:
        a_from_b = (invert(root_from_links[:, pair[0]]) @ root_from_links[:, pair[1]])[:, None]
        ways = (pair[0], pair[1], a_from_b), (pair[1], pair[0], invert(a_from_b))
        gaps = [
            self._surfaces[points].nearest(solid, moves, exact_m).distance[:, 0]
            for part, points, moves in ways
            for solid in self._skin.solids[part]
        ]
        least: Array = np.min(gaps, axis=0)
        return least


@lru_cache(maxsize=8)
def self_contact_of(hand: RobotHand) -> SelfContact:
    """Return a hand's, which takes a moment to make."""
    return SelfContact(hand)
