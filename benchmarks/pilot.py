"""Run the whole chain, with one configuration, on four cases and on one that must fail.

    python benchmarks/pilot.py DATA OUTPUT [--device cpu] [--only WORD]

Exits with 1 unless three of the four pass every gate, and the unreachable object is refused.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import trimesh
import yaml
from pilot_scenes import among_clutter, real_box, scripted

from hand_retarget.cli.attaching import attach_object
from hand_retarget.pipeline.overrides import Overrides


def out_of_reach(folder: Path) -> tuple[Path, Path]:
    """Write a ball that lies half a metre beyond the hand."""
    motion, task = scripted(folder, "left", trimesh.creation.icosphere(3, 0.03), "ball")
    task.write_text(yaml.safe_dump(yaml.safe_load(task.read_text()) | {"start": {"position": [0.3, 1.05, 0.9]}}))
    return motion, task


def main() -> int:
    """Print each case's stages and verdict."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--only", default="")
    args = parser.parse_args()
    cases: dict[str, Callable[[Path], tuple[Path, Path]]] = {
        "synthetic_left_ball": lambda folder: scripted(folder, "left", trimesh.creation.icosphere(3, 0.03), "ball"),
        "synthetic_right_cup": lambda folder: scripted(folder, "right", trimesh.creation.cylinder(0.033, 0.09), "cup"),
        "real_two_handed_box": lambda folder: real_box(folder, args.data / "data/bodies/omomo_box.npz"),
        "synthetic_clutter": among_clutter,
        "synthetic_unreachable": out_of_reach,
    }
    statuses = {
        name: attach_object(*write(args.output / name), args.output / name, args.device, Overrides())
        for name, write in cases.items()
        if args.only in name
    }
    return int(statuses.pop("synthetic_unreachable", 1) != 1 or list(statuses.values()).count(0) < 3)


if __name__ == "__main__":
    sys.exit(main())
