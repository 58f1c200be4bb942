"""A way for digits that are caught behind each other, such as fingers that must open under a folded thumb."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hand_retarget.core.transforms import Array

SAMPLES_PER_CYCLE = 12
MOST_SAMPLES = 600
_NEAREST_TRIED = 2
"""A new pose tries to join so many of the other tree's."""
_BRANCHING = 0.7
"""The chance that a sample goes on from any pose of its tree, and not from the root."""
_PART_OF_DIGIT = 0.6
"""The chance that a sample moves only some of a digit's joints."""
_CHANCES = (0.1, 0.4, 0.5)
"""How often the joints go to their start, to their goal, and open."""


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
            detour = self._grow(is_outward=self._samples % 2 == 1)
            if detour:
                return detour
        return []

    def _grow(self, is_outward: bool) -> list[Array]:
        """Try to add a pose to one tree. Return the whole detour if that pose joins the other tree."""
        own = self._ways_out if is_outward else self._ways_in
        others = self._ways_in if is_outward else self._ways_out
        way = own[0]
        if self._random.random() < _BRANCHING:
            way = own[self._random.integers(len(own))]
        pose = self._varied(way[-1])
        if not self._joins(way[-1], pose, is_outward):
            return []
        way = [*way, pose]
        own.append(way)
        by_distance = sorted(others, key=lambda other: np.abs(other[-1] - pose).sum())
        for other in by_distance[:_NEAREST_TRIED]:
            if self._joins(pose, other[-1], is_outward):
                detour = way + other[::-1]
                return detour if is_outward else detour[::-1]
        return []

    def _joins(self, near: Array, far: Array, is_outward: bool) -> bool:
        """Measure a move in the direction in which it would be made."""
        return self._is_clear(near, far) if is_outward else self._is_clear(far, near)

    def _varied(self, pose: Array) -> Array:
        """Send some of one digit's joints, or all of them, to their start, their goal or open."""
        motors = np.array(self._digits[self._random.integers(len(self._digits))])
        if self._random.random() < _PART_OF_DIGIT:
            motors = motors[self._random.random(len(motors)) < 0.5]
        varied = pose.copy()
        varied[motors] = self._choices[self._random.choice(3, p=_CHANCES), motors]
        return varied
