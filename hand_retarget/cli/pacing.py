"""The clock of the commands that run until they are stopped."""

from __future__ import annotations

import time
from collections.abc import Iterator


def ticks(rate_hz: float, duration_s: float | None) -> Iterator[float]:
    """Yield the seconds since the start at a steady rate, at least once. Ticks that were missed are left out."""
    start_s = time.monotonic()
    elapsed_s = 0.0
    while duration_s is None or elapsed_s <= duration_s:
        yield elapsed_s
        time.sleep((start_s - time.monotonic()) % (1.0 / rate_hz))
        elapsed_s = time.monotonic() - start_s
