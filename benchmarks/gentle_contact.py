"""Close the simulated Inspire hand's ring finger on an object, through the real driver, and print the peak force.

    python benchmarks/gentle_contact.py

Exits with 1 if a careful approach passes twice `force_g`, or if `gentle` slows a quick stroke in free air.
"""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test" / "support"))

from rig import peak_force_g, stroke_s

from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.simulation.hand import RIGID_G_PER_COUNT

SPEEDS = (25, 50, 100, 150, 200, 400, 700)
CAREFUL = 100
OBJECTS = {"rigid": RIGID_G_PER_COUNT, "soft": 5.0}


def main() -> int:
    """Print the worst peak of several places of the object, for each of the operator's speeds in counts a second."""
    missed = False
    print(f"{'counts a second':24}", *(f"{speed:6}" for speed in SPEEDS))
    for name, stiffness in OBJECTS.items():
        for is_gentle in (False, True):
            peaks = [max(peak_force_g(v, stiffness, at, gentle=is_gentle) for at in range(700, 740, 7)) for v in SPEEDS]
            print(f"{f'{name}, gentle {is_gentle}':24}", *(f"{peak:6.0f}" for peak in peaks))
            missed |= is_gentle and max(peaks[: SPEEDS.index(CAREFUL) + 1]) > 2 * Limits().force_g
    for protocol in ("serial", "rtu", "tcp"):
        before_s, after_s = (stroke_s(protocol, gentle=is_gentle) for is_gentle in (False, True))
        print(f"A stroke in free air on {protocol} takes {before_s:.3f} s, and with gentle {after_s:.3f} s.")
        missed |= after_s > before_s + 1 / 60
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
