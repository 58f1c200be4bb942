"""A way for digits that are caught behind each other, such as fingers that must open under a folded thumb."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hand_retarget.core.transforms import Array

SAMPLES_PER_CYCLE = 12
MOST_SAMPLES = 600
_NEAREST_TRIED = 2


class DetourSearch:
    """Grows one tree of clear moves from the start and one from the goal, a little in each cycle, until they meet.

    A digit only goes between its start, its goal and open, so a detour never closes on anything.

    Args:
        start: The driven joints.
        goal: Where they should go. It must be clear.
        opened: The open hand.
        digits: The motors of each digit that may move.
        is_clear: Returns whether the straight way from one pose to another is clear.
    """

    def __init__(
        self,
        start: Array,
        goal: Array,
        opened: Array,
        digits: list[list[int]],
        is_clear: Callable[[Array, Array], bool],
    ) -> None:
        self._choices = np.array([start, goal, opened])
        self._digits = digits
        self._is_clear = is_clear
        self._random = np.random.default_rng(0)
        self._ways_out = [[start]]
        """Each is the poses from the start to a pose that can be reached."""
        self._ways_in = [[goal]]
        """Each is the poses from the goal back to a pose from which it can be reached."""
        self._samples = 0

    @property
    def has_failed(self) -> bool:
        """Whether it has given up."""
        return self._samples >= MOST_SAMPLES

    def go_on(self) -> list[Array]:
        """Return the poses from the start to the goal, if this cycle's work finds them."""
        for _ in range(SAMPLES_PER_CYCLE):
            self._samples += 1
            is_outward = self._samples % 2 == 1
            own = self._ways_out if is_outward else self._ways_in
            way = own[self._random.integers(len(own)) if self._random.random() < 0.7 else 0]
            pose = self._varied(way[-1])
            if not self._joins(way[-1], pose, is_outward):
                continue
            way = [*way, pose]
            own.append(way)
            others = self._ways_in if is_outward else self._ways_out
            nearest = sorted(others, key=lambda other: np.abs(other[-1] - pose).sum())[:_NEAREST_TRIED]
            for other in nearest:
                if self._joins(pose, other[-1], is_outward):
                    return [*way, *reversed(other)] if is_outward else [*other, *reversed(way)]
        return []

    def _joins(self, near: Array, far: Array, is_outward: bool) -> bool:
        """Measure a move in the direction in which it would be made."""
        return self._is_clear(near, far) if is_outward else self._is_clear(far, near)

    def _varied(self, pose: Array) -> Array:
        """Send some of one digit's joints, or all of them, to their start, their goal or open."""
        motors = np.array(self._digits[self._random.integers(len(self._digits))])
        if self._random.random() < 0.6:
            motors = motors[self._random.random(len(motors)) < 0.5]
        varied = pose.copy()
        varied[motors] = self._choices[self._random.choice(3, p=(0.1, 0.4, 0.5)), motors]
        return varied
