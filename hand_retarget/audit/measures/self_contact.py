"""Measure a robot hand against itself, on the collision shapes of its URDF: self-collisions, and the gaps of pinches.

A *part* is a link that has collision shapes. A quick estimate rules out most points, and the rest are measured exactly.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hand_retarget.audit.measures.distances import Surfaces
from hand_retarget.audit.measures.rough_distances import SLACK_M, NearPoints, bytes_of, lower_gaps, rough_part
from hand_retarget.core.transforms import Array, invert
from hand_retarget.episode.phases import Mask
from hand_retarget.robot.geometry.cache import cached_array
from hand_retarget.robot.geometry.surface_points import Indices, skin_of
from hand_retarget.robot.hand.loading import RobotHand

_TOUCHING_AT_REST_M = 0.0005
_EXACT_M = 0.01
_STARTS = 6


class Overlaps(NamedTuple):
    """For each frame: the deepest overlap, and the place in `SelfContact.pairs` of the parts that have it."""

    depth_m: Array
    pair: Indices


class SelfContact:
    """One hand model's geometry. `pairs` are the parts that must not overlap.

    Parts that already overlap in the open hand were designed so, and are left out.
    """

    def __init__(self, hand: RobotHand) -> None:
        self._hand = hand
        self._skin = skin_of(hand)
        points = {part: [p.points for p in self._skin.patches if p.link == part] for part in self._skin.solids}
        self._surfaces = {part: Surfaces([np.vstack(found)]) for part, found in points.items()}
        self._rough = {part: rough_part(found, self._skin.solids[part]) for part, found in self._surfaces.items()}
        clashing = self._skin.clashing_parts()
        gaps_m = self._cached("open_gaps", self._open_gaps_m)
        self.pairs = [pair for pair, gap_m in zip(clashing, gaps_m, strict=True) if gap_m > -_TOUCHING_AT_REST_M]

    def overlaps(self, root_from_links: Array) -> Overlaps:
        """Return how far a point of one part lies inside another, given (frames, links, 4, 4) forward kinematics."""
        count = len(root_from_links)
        deepest = Overlaps(np.zeros(count), np.full(count, -1))
        poses = {part: np.ascontiguousarray(root_from_links[:, part]) for part in self._rough}
        for number, pair in enumerate(self.pairs):
            _, near = self._estimates(poses, pair, SLACK_M)
            for part, (frames, points) in near.items():
                if len(frames):
                    depths_m = self._depths_m(part, points)
                    deepest.pair[frames[depths_m > deepest.depth_m[frames]]] = number
                    np.maximum.at(deepest.depth_m, frames, depths_m)
        return deepest

    def pinch_gaps(self, root_from_links: Array, finger: int) -> Array:
        """Return the signed distance between the last parts of the thumb and of a finger, where it is under 1 cm."""
        pair = self._last_parts(finger)
        return self._gaps(root_from_links, pair, _EXACT_M) if pair else np.full(len(root_from_links), np.inf)

    def pinches(self, root_from_links: Array, finger: int, least_m: float, most_m: float) -> Mask:
        """Return the frames in which that distance lies between two bounds."""
        pair = self._last_parts(finger)
        if not pair:
            return np.zeros(len(root_from_links), bool)
        poses = {part: np.ascontiguousarray(root_from_links[:, part]) for part in pair}
        gaps_m, _ = self._estimates(poses, pair, most_m + SLACK_M)
        is_unsure = (gaps_m < most_m + SLACK_M) & ((gaps_m > most_m - SLACK_M) | (gaps_m < least_m + SLACK_M))
        gaps_m[is_unsure] = self._gaps(root_from_links[is_unsure], pair, most_m + SLACK_M)
        return (gaps_m > least_m) & (gaps_m < most_m)

    @cached_property
    def reachable(self) -> list[int]:
        """The fingers whose tips the tip of the thumb can touch. The index finger is number 1."""
        fingers = range(1, len(self._skin.digits))
        found = self._cached("pinched_fingers", lambda: np.array([one for one in fingers if self._can_pinch(one)]))
        return [int(finger) for finger in found]

    def _cached(self, kind: str, compute: Callable[[], Array]) -> Array:
        """Keep on disk what depends only on the hand and on the code of this folder."""
        hand = self._hand
        code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
        digits = [(finger.links, finger.tip) for finger in hand.anatomy.fingers]
        ranges = np.array([hand.opened, hand.closed, hand.model.lower, hand.model.upper])
        poses = hand.model.link_transforms(hand.model.expand(ranges))
        shapes = b"".join(bytes_of(solids) for solids in self._skin.solids.values())
        return cached_array(kind, code + repr(digits).encode() + ranges.tobytes() + poses.tobytes() + shapes, compute)

    def _open_gaps_m(self) -> Array:
        model = self._hand.model
        opened = model.link_transforms(model.expand(self._hand.opened)[None])
        return np.array([self._gaps(opened, pair, 0.0)[0] for pair in self._skin.clashing_parts()])

    def _can_pinch(self, finger: int) -> bool:
        from scipy.optimize import least_squares

        hand = self._hand
        model = hand.model
        tips = [model.link_index(hand.anatomy.fingers[digit].tip) for digit in (0, finger)]
        free = sorted({*hand.driven_joints(0), *hand.driven_joints(finger)})

        def posed(values: Array) -> Array:
            driven = hand.opened.copy()
            driven[free] = values
            return model.link_transforms(model.expand(driven))

        def apart_cm(values: Array) -> Array:
            thumb_tip, fingertip = posed(values)[tips, :3, 3]
            return np.asarray(100 * (thumb_tip - fingertip))

        lower = model.lower[free]
        upper = model.upper[free]
        for start in np.random.default_rng(0).uniform(lower, upper, (_STARTS, len(free))):
            found = least_squares(apart_cm, start, bounds=(lower, upper), ftol=1e-3)
            if self.pinch_gaps(posed(found.x)[None], finger)[0] < 0.0 and np.linalg.norm(found.fun) < 1.0:
                return True
        return False

    def _last_parts(self, finger: int) -> tuple[int, int] | None:
        of_thumb = [link for link in self._skin.digits[0] if link in self._surfaces]
        of_finger = [link for link in self._skin.digits[finger] if link in self._surfaces]
        return (of_thumb[-1], of_finger[-1]) if of_thumb and of_finger else None

    def _estimates(
        self, poses: dict[int, Array], pair: tuple[int, int], most_m: float
    ) -> tuple[Array, dict[int, NearPoints]]:
        """Return two parts' gap in each frame, up to `most_m`, and for each part the other's points near it."""
        gaps_m = np.full(len(poses[pair[0]]), most_m)
        near = {}
        for moving, fixed in (pair, pair[::-1]):
            both = (poses[moving], poses[fixed])
            near[fixed] = lower_gaps(gaps_m, self._rough[moving], self._rough[fixed], both, most_m)
        return gaps_m, near

    def _depths_m(self, part: int, points: Array) -> Array:
        """Return how far each of some points lies inside a part."""
        depths_m: Array = np.max([solid.depth(points) for solid in self._skin.solids[part]], axis=0)
        return depths_m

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
    """Return a hand's `SelfContact`. It takes a moment to build, so it is kept for the next episode."""
    return SelfContact(hand)
