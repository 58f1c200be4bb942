"""Ways between poses on which the thumb stays clear of the fingers and the palm. All poses are counts."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.counts import CountMap
from hand_retarget.hardware.inspire.registers import BEND, FINGERS, OPEN, ROTATION, THUMB
from hand_retarget.solver.contacts import find_pairs
from hand_retarget.solver.cpu import least_gap
from hand_retarget.solver.packing import PackedRobot
from hand_retarget.solver.records import WORK

RESTING_M = -0.0004
PASSING_M = -0.0006
"""The least gap of a goal, and of the way to it. A pinch is a slight overlap of the model's shapes."""
SAMPLE_COUNTS = 10.0
"""About a millimetre at a fingertip."""
_CHANNEL = np.eye(6)
_THUMB_RETREATS = (_CHANNEL[BEND], _CHANNEL[ROTATION], _CHANNEL[BEND] + _CHANNEL[ROTATION])
_IS_THUMB = _THUMB_RETREATS[-1] > 0
_SIZES = (40.0, 150.0, 400.0, 1000.0)
_DETOURS = np.array(
    [
        (leaves * size * direction, arrives * size * direction, np.full(6, opening))
        for opening in (0.0, *_SIZES)
        for size, direction in ((0.0, _CHANNEL[BEND]), *product(_SIZES, _THUMB_RETREATS))
        for leaves, arrives in ((1, 1), (1, 0), (0, 1))
    ]
).swapaxes(0, 1)
"""How far beyond the goal the thumb is drawn back as it leaves and as it arrives, and the fingers are opened."""


def toward(start: Array, goal: Array, counts: float | Array) -> Array:
    """Return where the hand is when each channel has moved by at most so many counts, as its motors do."""
    moved: Array = start + np.clip(goal - start, -counts, counts)
    return moved


class ThumbClearance:
    """Plans on the same capsules that the retargeter uses."""

    def __init__(self, count_map: CountMap) -> None:
        hand = count_map.hand
        self._to_driven = count_map.to_driven
        packed = PackedRobot(hand.model)
        packed.add_capsules()
        pairs = find_pairs(hand, packed)
        packed.set_pairs(pairs)
        self._trees = np.array([packed.tree])
        self._works = np.zeros(1, WORK)
        thumb, *fingers = ({packed.site(link).body for link in finger.links} for finger in hand.anatomy.fingers)
        met = {body for pair in pairs if thumb.intersection(pair) for body in pair}
        self._meets_thumb = np.array([*(bool(met & finger) for finger in reversed(fingers)), False, False])
        self._near = self._meets_thumb | _IS_THUMB
        self.gap_m(np.full(6, float(OPEN)))  # Compile now.

    def gap_m(self, poses: Array, enough_m: float = -np.inf) -> float:
        """Return the least gap in some poses, or the first that is under `enough_m`."""
        return least_gap(self._trees, self._to_driven(np.atleast_2d(poses)), enough_m, self._works)

    def step(self, commanded: Array, measured: Array, target: Array, counts: float) -> Array | None:
        """Return the next command toward a target, or None if there is no clear way."""
        floor_m = min(PASSING_M, self.gap_m(commanded) - 1e-9)  # The hand may be found touching: never go deeper.
        goal = self._nearest_clear(target)
        blocked: set[bytes] = set()
        for route in self._routes(commanded, goal):
            legs = {start.tobytes() + end.tobytes(): (start, end) for start, end in pairwise(route)}
            if blocked.isdisjoint(legs):
                key = next((key for key, leg in legs.items() if not self._is_clear(_path(*leg), floor_m)), None)
                if key is None:
                    return self._waiting_for_the_hand(commanded, measured, self._along(route, counts), floor_m)
                blocked.add(key)
        return None

    def _along(self, route: Array, counts: float) -> Array:
        """Return the pose so far along a route. Fingers that never meet the thumb go straight to the goal."""
        pose = route[0]
        left = counts
        for waypoint in route[1:]:
            pose, left = toward(pose, waypoint, left), max(left - np.abs(waypoint - pose)[self._near].max(), 0.0)
        return np.where(self._near, pose, toward(route[0], route[-1], counts))

    def _is_clear(self, poses: Array, floor_m: float) -> bool:
        return self.gap_m(poses, floor_m) >= floor_m

    def _nearest_clear(self, target: Array) -> Array:
        """Open the thumb, or the fingers that it meets, as little as will part them."""
        if self._is_clear(target, RESTING_M):
            return target
        found = np.full(6, float(OPEN))
        farthest = float(OPEN)
        for direction in (*_THUMB_RETREATS, 1.0 * self._meets_thumb):
            clear = farthest
            touching = 0.0
            if self._is_clear(np.minimum(target + clear * direction, OPEN), RESTING_M):
                while clear - touching > 1.0:
                    middle = (clear + touching) / 2
                    is_clear = self._is_clear(np.minimum(target + middle * direction, OPEN), RESTING_M)
                    clear, touching = (middle, touching) if is_clear else (clear, middle)
                found = np.minimum(target + clear * direction, OPEN)
                farthest = clear
        return found

    def _routes(self, start: Array, goal: Array) -> Iterator[Array]:
        """Yield the direct way, then detours, shortest first.

        In a detour the thumb draws back, the fingers open, the thumb crosses, the fingers close and the thumb returns.
        How far is set by the goal alone, so the rest of a detour is a detour too, and planning anew never dithers.
        """
        yield np.array([start, goal])
        leaving, arriving, opening = _DETOURS
        drawn_back = np.where(self._near, np.maximum(start, _beyond(goal, leaving)), goal)
        opened = np.maximum(drawn_back, _beyond(goal, opening * self._meets_thumb))
        crossed = np.where(_IS_THUMB, np.where(arriving > 0, np.maximum(opened, _beyond(goal, arriving)), goal), opened)
        fingers_first = np.where(_IS_THUMB, start, goal)
        routes = np.stack(
            np.broadcast_arrays(start, drawn_back, opened, crossed, np.where(_IS_THUMB, crossed, goal), goal), 1
        )
        routes = np.concatenate([[[start, *[fingers_first] * 4, goal]], routes])
        lengths = np.abs(np.diff(routes, axis=1))[..., self._near].max(axis=2).sum(axis=1)
        yield from routes[lengths.argsort(kind="stable")]

    def _waiting_for_the_hand(self, commanded: Array, measured: Array, proposed: Array, floor_m: float) -> Array:
        """The hand lags its commands, and may be stuck. Neither thumb nor finger moves to where the other still is."""
        behind = _path(measured, commanded)
        result = proposed.copy()
        for group in (THUMB, FINGERS):
            before = behind.copy()
            after = behind.copy()
            before[:, group] = commanded[group]
            after[:, group] = proposed[group]
            if not self._is_clear(after, floor_m) and self.gap_m(after) < self.gap_m(before):
                result[group] = np.where(self._near, commanded, proposed)[group]
        return result


def _beyond(goal: Array, counts: Array) -> Array:
    """Return poses so much more open than the goal, with zero for each channel that is not to open."""
    return np.where(counts > 0, np.minimum(goal + counts, OPEN), 0.0)


def _path(start: Array, goal: Array) -> Array:
    length = np.abs(goal - start).max()
    return toward(start, goal, np.arange(0.0, length + SAMPLE_COUNTS, SAMPLE_COUNTS)[:, None])
