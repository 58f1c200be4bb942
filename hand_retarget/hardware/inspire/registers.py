"""The registers that the driver uses. Addresses count bytes, on every protocol."""

from __future__ import annotations

CHANNELS = ("little", "ring", "middle", "index", "thumb bend", "thumb rotation")
"""The motors, in the order of every block of six values."""
FINGERS = slice(0, 4)
THUMB = slice(4, 6)
BEND = 4
ROTATION = 5
OPEN = 1000
"""An open channel's counts. A closed one has zero."""
FULL_SPEED = 1000
"""The highest speed setting."""

CLEAR_ERROR = 1004
ANGLE_SET = 1486
FORCE_SET = 1498
SPEED_SET = 1522
ANGLE_ACT = 1546
FORCE_ACT = 1582
ERROR = 1606
STATUS = 1612
TEMP = 1618

WRITABLE = {ANGLE_SET: range(OPEN + 1), FORCE_SET: range(1, 3001), SPEED_SET: range(1, FULL_SPEED + 1)}
"""With `CLEAR_ERROR`, all that may be written, and the values allowed. None of them touches flash."""

OVER_TEMPERATURE = 0x02
ERROR_BITS = {
    0x01: "stall",
    OVER_TEMPERATURE: "over-temperature",
    0x04: "over-current",
    0x08: "motor abnormal",
    0x10: "communication",
}
CLEARABLE = sum(ERROR_BITS) - OVER_TEMPERATURE
STATUS_NAMES = {
    0: "opening",
    1: "closing",
    2: "at target",
    3: "at force limit",
    5: "stopped by current protection",
    6: "stopped by stall",
    7: "stopped by actuator fault",
}
MOVING = (0, 1)
"""The statuses of a motor that runs."""
STOPPED_SHORT = (3, 5, 6, 7)
"""The statuses of a motor that has stopped before its target."""
MOST_FORCE_G = (1000, 3000)
"""The greatest FORCE_SET of the DFX, and of the DFTP."""

SLOWEST_COUNTS_PER_S = 1250.0
"""The DFX's speed at `FULL_SPEED`."""
FASTEST_COUNTS_PER_S = 1670.0
"""The DFTP's speed at `FULL_SPEED`."""
