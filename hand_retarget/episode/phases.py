"""The phases of a grasp, and the contact that is expected in them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
LABELS = ("left_hand_object", "right_hand_object", "both_hands_object", "object_carried", "object_support")


class Window(NamedTuple):
    """Frames `start` to `stop - 1`."""

    phase: str
    start: int
    stop: int


class ExpectedContact(NamedTuple):
    """`contact` has a mask for each active hand."""

    windows: list[Window]
    contact: dict[str, Mask]
    carried: Mask
    supported: Mask

    def mask(self, *phases: str) -> Mask:
        """Return the frames of these phases."""
        found = np.zeros(len(self.carried), bool)
        for window in self.windows:
            found[window.start : window.stop] |= window.phase in phases
        return found

    def labels(self) -> dict[str, Mask]:
        """Return the channels of `LABELS`."""
        left, right = (self.contact.get(side, np.zeros_like(self.carried)) for side in ("left", "right"))
        return dict(zip(LABELS, (left, right, left & right, self.carried, self.supported), strict=True))
