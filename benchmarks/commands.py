"""Time whole commands, from the start of Python to its end, in processor time.

    python benchmarks/commands.py DATA [--against CHECKOUT] [--minutes N] [--rounds N] [--only WORD]

With --against, each command is also run from another checkout of this package, in turn. The least time of the rounds
counts, so the first may fill the caches. Exits with 1 if a command fails.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parents[1]
ROBOTS = {
    "a Panda": ("panda/urdf/panda.urdf", "--arm"),
    "a Shadow hand": ("shadow/shadow_hand_right.urdf",),
    "an xArm 7 with its hand": ("xarm7_ability/assembly/xarm7_ability/xarm7_ability_right_hand.urdf", "--arm"),
    "an RM75 with its hand": ("rm75_inspire/assembly/rm75_inspire/rm75_inspire_right_hand.urdf", "--arm"),
}
LONG_MOTION = """
import sys
from pathlib import Path
from audit_hour import RATE_HZ, write_long_motion
write_long_motion(Path(sys.argv[1]), Path("long.npz"), round(60 * RATE_HZ * float(sys.argv[2])))
"""
LONG_BAG = """
from pathlib import Path
from hand_retarget import Retargeter, read_motion
from hand_retarget.formats.bags.motion import write_motion_bag
write_motion_bag(Path("long"), read_motion("long.npz"), Retargeter().model, "mcap")
"""
DEMONSTRATION = """
from pathlib import Path
import numpy as np
from demonstrations import record
cameras = dict.fromkeys(("front", "top"), (np.arange(0.01, 20.0, 1 / 30), 0.03, 0.0))
record(Path("episodes/first"), 20.0, cameras, sides=("right", "left"), size=(640, 480), rate_hz=120)
"""


class Checkout(NamedTuple):
    """A copy of the package, and the folder in which its commands are run."""

    root: Path
    folder: Path

    def python(self, *words: object) -> float:
        """Run its Python, and return the processor time of that and of any workers."""
        paths = os.pathsep.join(str(self.root / name) for name in ("", "benchmarks", "test/support"))
        environment = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        before = os.times()
        command = [sys.executable, *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"In {self.root}, {' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system

    def command(self, *words: object) -> float:
        """Run `hand-retarget`, with an empty folder `out` for its output."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        return self.python("-m", "hand_retarget", *words)


class Case(NamedTuple):
    """A command's words, and what makes its input in a checkout's folder."""

    words: tuple[object, ...]
    prepare: Callable[[Checkout], object] = lambda _: None


def cases(data: Path, minutes: float, common: Checkout) -> dict[str, Case]:
    """Return the commands by their names. The long inputs are made once, in the `common` folder."""
    webcam = data / "data/hands/webcam_right.npz"

    def motion(checkout: Checkout) -> None:
        checkout.command("run", webcam, "-o", "motion.npz")

    def long_file(_: Checkout) -> None:
        if not (common.folder / "long.npz").exists():
            common.python("-c", LONG_MOTION, data / "data/hands/glove_right.npz", minutes)

    def long_bag(checkout: Checkout) -> None:
        long_file(checkout)
        if not (common.folder / "long").exists():
            common.python("-c", LONG_BAG)

    def episodes(checkout: Checkout) -> None:
        checkout.python("-c", DEMONSTRATION)
        checkout.command("audit", "episodes", "--no-render")
        shutil.copytree(checkout.folder / "episodes/first", checkout.folder / "episodes/second")

    without_video = ("-o", "out", "--no-render")
    found = {
        "run": Case(("run", webcam, "-o", "out/motion.npz")),
        "audit with its video": Case(("audit", "motion.npz", "-o", "out"), motion),
        "audit --no-render": Case(("audit", "motion.npz", *without_video), motion),
    }
    for name, (urdf, *flags) in ROBOTS.items():
        found[f"init of {name}"] = Case(("init", data / "robots" / urdf, *flags, "-o", "out/profile.yaml"))
    return found | {
        "a long file's audit": Case(("audit", common.folder / "long.npz", *without_video), long_file),
        "a long bag's audit": Case(("audit", common.folder / "long", *without_video), long_bag),
        "export": Case(("export", "episodes", "-o", "out", "--jobs", 1), episodes),
    }


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--against", type=Path, help="another checkout")
    parser.add_argument("--minutes", type=float, default=60.0, help="the length of the long file and bag")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", action="append", help="a word in the names of the commands to time; may be repeated")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        roots = [HERE, args.against.resolve()] if args.against else [HERE]
        checkouts = [Checkout(root, Path(tempfile.mkdtemp(dir=scratch))) for root in roots]
        for checkout in checkouts:
            checkout.python("-m", "compileall", "-q", checkout.root / "hand_retarget")
        for name, case in cases(args.data.resolve(), args.minutes, checkouts[0]).items():
            if args.only and not any(word in name for word in args.only):
                continue
            for checkout in checkouts:
                case.prepare(checkout)
            rounds_s = [[checkout.command(*case.words) for checkout in checkouts] for _ in range(args.rounds)]
            ours_s, *others_s = map(min, zip(*rounds_s, strict=True))
            ratios = [f", against {other_s:.2f} s: {other_s / ours_s:.2f} times as quick" for other_s in others_s]
            print(f"{name}: {ours_s:.2f} s{''.join(ratios)}", flush=True)


if __name__ == "__main__":
    main()
