"""Plan the shared DexYCB sequences with `hand-retarget dexycb --physics`, and score their lifts with the yardstick.

    python benchmarks/lift_quality.py DATA OUTPUT [--every N]

The results stay in OUTPUT, where `lift_pybullet.py` can read them. Give a new folder, or the time is of a resumed run.
Exits with 1 if a target is missed on the sequences that were not used for tuning.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.audit.measures.replay import Replay
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import NoGraspError
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.workers import each

SIDES = ("right", "left")
WORLDS = ("nominal", "slippery", "shifted")
INSPIRE_URDF = "robots/inspire_dexurdf/inspire_hand_{side}.urdf"
TUNED_EVERY = 4
LEAST_PCT = {"held": 92.0, "followed": 80.0, "slippery": 75.0, "shifted": 80.0}
MOST_TIP_MM = 22.0
MOST_CPU_S = 5.0
MOST_MB = 1024.0
LEAST_AGREEMENT = 0.9


def packed(data: Path, side: str) -> Path:
    return data / f"data/grasps/dexycb_{side}.npz"


def convert(data: Path, folder: Path, shard: str, *options: str | Path) -> tuple[float, float]:
    """Convert both sides into a folder. Return the CPU seconds for a sequence, and the largest process's megabytes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for side in SIDES:
        command = ["hand_retarget", "dexycb", packed(data, side), "-o", folder, "--shard", shard, *options]
        done = subprocess.run([sys.executable, "-m", *map(str, command)], capture_output=True, text=True)
        if done.returncode not in (0, 1):
            sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return cpu_s / len(list(folder.glob("*.npz"))), after.ru_maxrss / 1024


def gate_passes(path: Path) -> bool | None:
    """Return the verdict of the audit's `physics` gate, or None if there is nothing that it could simulate."""
    try:
        return Replay(open_episode(path, Overrides(physics=True)), load_thresholds()).outcome.held
    except NoGraspError:
        return None


def scored(data: Path, folder: Path, every: int, worlds: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """Return the yardstick's scores and the gate's verdict for each sequence with a lift."""

    def score(side: str, world: str) -> dict[str, Any]:
        options = ["--json", "--each", "--every", str(every), "--world", world]
        command = [sys.executable, str(data / "yardstick/score_lift.py"), str(packed(data, side)), str(folder)]
        figures = json.loads(subprocess.run([*command, *options], capture_output=True, check=True).stdout)
        if figures["missing"]:
            sys.exit(f"{folder} lacks {figures['missing']} results.")
        return {name: found for name, found in figures.items() if isinstance(found, dict)}

    jobs = list(product(SIDES, worlds))
    rows: dict[str, dict[str, Any]] = {}
    with ThreadPoolExecutor(2) as pool:
        for (side, world), scores in zip(jobs, pool.map(lambda job: score(*job), jobs), strict=True):
            names = [name.replace("/", "_") for name in np.load(packed(data, side))["sequence"]]
            for name, found in scores.items():
                row = rows.setdefault(name, found | {"side": side, "tuned": names.index(name) % TUNED_EVERY == 0})
                row[world] = found["held"]
    verdicts = each(gate_passes, [folder / f"{name}.npz" for name in rows], None, 16)
    for row, verdict in zip(rows.values(), verdicts, strict=True):
        row["gate"] = bool(verdict)
    return rows


def summary(title: str, rows: list[dict[str, Any]]) -> dict[str, float]:
    """Print and return the figures of some sequences."""
    figures = {key: 100 * float(np.mean([row[key] for row in rows])) for key in (*LEAST_PCT, "gate") if key in rows[0]}
    figures["tip_mm"] = float(np.mean([row["tip_mm"] for row in rows]))
    print(f"{title:24} {len(rows):4} lifts:", ", ".join(f"{key} {value:.1f}" for key, value in figures.items()))
    return figures


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--urdf", default=INSPIRE_URDF, help="Within DATA. If empty, the package's own model is used.")
    args = parser.parse_args()
    shard = f"0/{args.every}"
    urdf = ("--urdf", args.data / args.urdf) if args.urdf else ()
    cpu_s, largest_mb = convert(args.data, args.output / "physics", shard, *urdf, "--physics")
    print(f"Planning took {cpu_s:.2f} CPU s a sequence, and the largest process {largest_mb:.0f} MB.", flush=True)
    convert(args.data, args.output / "plain", shard, *urdf)
    planned = scored(args.data, args.output / "physics", args.every, WORLDS)
    (args.output / "scores.json").write_text(json.dumps(planned, indent=1))
    rows = list(planned.values())
    plain = list(scored(args.data, args.output / "plain", args.every, WORLDS[:1]).values())

    for key in ("object", "side"):
        for value in sorted({row[key] for row in rows}):
            summary(value, [row for row in rows if row[key] == value])
    summary("plain grasp mode", plain)
    figures = summary("used for tuning", [row for row in rows if row["tuned"]])
    if others := [row for row in rows if not row["tuned"]]:
        figures = summary("not used for tuning", others)
    missed = any(figures[key] < least for key, least in LEAST_PCT.items()) or figures["tip_mm"] > MOST_TIP_MM

    for title, group in (("planned", rows), ("plain", plain), ("all", rows + plain)):
        for verdict in (True, False):
            agrees = [row["gate"] == verdict for row in group if row["held"] == verdict]
            print(f"{title}, {'held' if verdict else 'not held'}: the gate agrees in {sum(agrees)} of {len(agrees)}.")
            missed |= title == "all" and sum(agrees) < LEAST_AGREEMENT * len(agrees)
    return int(missed or cpu_s > MOST_CPU_S or largest_mb > MOST_MB)


if __name__ == "__main__":
    sys.exit(main())
