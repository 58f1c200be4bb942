"""How the gates of a humanoid judge errors that count only once they have lasted."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from hand_retarget.audit.gates.result import Demand
from hand_retarget.audit.measures.body import MeasuredBody
from hand_retarget.core.transforms import Array


def lasting(
    body: MeasuredBody, errors: Mapping[str, Array], limit: float, duration_s: float, reason: str
) -> tuple[float, Demand]:
    """Return the largest error that lasts for a duration, and the demand that none stays over a limit so long.

    `reason` may use the worst one's name, value and place.
    """
    clock = body.clock
    known = {name: np.nan_to_num(error, nan=np.inf) for name, error in errors.items()}
    stretch, name = max((clock.sustained(error, body.seen, duration_s), name) for name, error in known.items())
    spans = [span for error in known.values() for span in clock.lasting(error > limit, body.seen, duration_s)]
    return stretch.value, (not spans, reason.format(name=name, value=stretch.value, place=stretch.place), spans)
