"""Plan every eighth shared DexYCB sequence for other hands, and count those that pass the audit's `physics` gate.

    python benchmarks/lift_other_hands.py DATA OUTPUT [--hands NAME ...] [--shard I/N]

Exits with 1 unless each hand holds 85% of the objects that the human carries.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from lift_quality import convert, gate_passes

from hand_retarget.pipeline.workers import each

LEAST_SHARE = 0.85


def main() -> int:
    """Print each hand's figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--hands", nargs="+", default=["allegro", "leap", "shadow"])
    parser.add_argument("--shard", default="1/8", help="The default has none of the sequences that were tuned on.")
    args = parser.parse_args()
    missed = False
    for hand in args.hands:
        folder = args.output / hand
        urdf = args.data / f"robots/{hand}/{hand}_hand_{{side}}.urdf"
        cpu_s, _ = convert(args.data, folder, args.shard, "--robot", hand, "--urdf", urdf, "--physics")
        verdicts = [held for held in each(gate_passes, sorted(folder.glob("*.npz")), None, 16) if held is not None]
        print(f"{hand}: holds {sum(verdicts)} of {len(verdicts)}, in {cpu_s:.1f} CPU s a sequence.", flush=True)
        missed |= sum(verdicts) < LEAST_SHARE * len(verdicts)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
