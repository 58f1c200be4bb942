"""Check that the shipped RViz views keep the hand and its object in view, in all 800 DexYCB sequences.

    python benchmarks/rviz_framing.py DATA

DATA holds grasps/dexycb_left.npz, grasps/dexycb_right.npz and ycb/. Exits with 1 if any sequence leaves the view.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test" / "support"))

from dexycb_views import stay_in_view  # type: ignore[import-not-found]

SEQUENCES = {"left": 399, "right": 401}


def main() -> int:
    """Print how many of each side's sequences stay in view, and name the others."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    passed = True
    for side, count in SEQUENCES.items():
        with tempfile.TemporaryDirectory() as folder:
            verdicts = stay_in_view(data, side, Path(folder))
        in_view = sum(verdicts.values())
        print(f"{side}: {in_view} of {count} sequences stay in view.")
        for name, stays in verdicts.items():
            if not stays:
                print(f"  {name} leaves it.")
        passed = passed and in_view == count
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
