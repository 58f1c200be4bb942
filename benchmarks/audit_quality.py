"""Compare the audit's strict carry gate with the yardstick, and score `refine` with both.

    python benchmarks/audit_quality.py DATA [--every N] [--refine-every N] [--wrist] [--device cpu] [--jobs N]

Exits with 1 unless they agree on 90% of sequences with and without the object term, refinement at least doubles the
clean share of the object-blind results, and it makes no clean grasp unclean.
"""

from __future__ import annotations

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.audit.gates.grasp import strict_gate
from hand_retarget.audit.measures.grasp import Grasp
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import NoGraspError
from hand_retarget.grasp.files import RefineOptions, refine_file
from hand_retarget.grasp.settings import RefineSettings
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.workers import each

SIDES = ("right", "left")
WAYS = {"with the object term": (), "object-blind": ("--no-object",)}


@cache
def reference(data: Path, side: str) -> tuple[Any, Any, dict[str, Any]]:
    """Return the yardstick's module, its hand, and a side's sequences."""
    sys.path.insert(0, str(data / "yardstick"))
    module = import_module("score_grasp")
    return module, module.Hand(side), dict(np.load(data / f"data/grasps/dexycb_{side}.npz"))


def verdicts(data: Path, path: Path) -> dict[str, Any]:
    """Return whether the yardstick finds a motion clean (None if nothing is carried), and whether the gate passes."""
    result = dict(np.load(path))
    module, hand, sequences = reference(data, str(result["side"]))
    i = list(sequences["sequence"]).index(result["input_name"])
    rows = np.arange(*sequences["start"][i : i + 2])
    valid = sequences["valid"][rows]
    result |= {key: result[key][valid] for key in ("joint_positions", "base_position", "base_quaternion")}
    human = sequences["keypoints"][rows[valid]], sequences["pose_y"][rows[valid]].astype(float), sequences["object"][i]
    gate = strict_gate(Grasp(open_episode(path), load_thresholds()), "carry")
    score = module.score_sequence(hand, *human, result)
    why = (
        gate.reason.rpartition(": ")[2]
        if "held in" in gate.reason
        else gate.reason and "a point is 10 mm deep, or it is not measured."
    )
    return {"clean": score.get("clean"), "passes": gate.outcome == "pass", "why": why} | {
        key: score[key] for key in ("tip_mm", "shake")
    }


def refined(data: Path, options: RefineOptions, path: Path) -> dict[str, Any]:
    """Return the verdicts after refinement. A refused motion stands as it is."""
    target = path.with_suffix(".refined.npz")
    start_s = time.monotonic()
    with contextlib.suppress(NoGraspError):
        record = refine_file(path, target, options)
        took_s = time.monotonic() - start_s
        return verdicts(data, target) | {"took_s": took_s, "sound": not record["failed_gates"]["after"]}
    return verdicts(data, path) | {"took_s": np.nan, "sound": False}


def main() -> int:
    """Print the figures of both ways."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--refine-every", type=int, default=1, help="Of those that are audited.")
    parser.add_argument("--wrist", action="store_true", help="Let the wrist move 10 mm and 10 degrees.")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    missed = False
    options = RefineOptions(args.device, RefineSettings(wrist_m=0.01 * args.wrist, wrist_deg=10.0 * args.wrist))
    for way, flags in WAYS.items():
        with tempfile.TemporaryDirectory() as scratch:
            for side in SIDES:
                files = (
                    args.data / f"data/grasps/dexycb_{side}.npz",
                    "--urdf",
                    args.data / "robots/inspire_dexurdf/inspire_hand_{side}.urdf",
                )
                command = sys.executable, "-m", "hand_retarget", "dexycb", *files, "-o", scratch, *flags
                subprocess.run([*command, "--shard", f"0/{args.every}"], check=True, capture_output=True)
            paths = sorted(Path(scratch).glob("*.npz"))
            found = zip(paths, each(partial(verdicts, args.data), paths, args.jobs, 4), strict=True)
            before = {path: one for path, one in found if one["clean"] is not None}
            agreement = np.mean([one["clean"] == one["passes"] for one in before.values()])
            rest = Counter(one["why"] or "the gate passes." for one in before.values() if one["clean"] != one["passes"])
            print(f"{way}: {len(before)} carries, agreement {agreement:.1%}. The rest: {dict(rest)}", flush=True)
            chosen = list(before)[args.refine_every - 1 :: args.refine_every]
            old = [before[path] for path in chosen]
            new = list(each(partial(refined, args.data, options), chosen, args.jobs, 4))
        took_s = np.array([one["took_s"] for one in new])
        sound = np.mean([one["sound"] for one in new])
        print(f"  refined {len(new)}, refused {np.isnan(took_s).sum()}; median {np.nanmedian(took_s):.1f} s")
        print(f"  every gate passes in {sound:.1%}")
        for key in ("tip_mm", "shake"):
            print(f"  {key}: {np.mean([one[key] for one in old]):.2f} -> {np.mean([one[key] for one in new]):.2f}")
        for key in ("clean", "passes"):
            was, now = (np.array([one[key] for one in verdict]) for verdict in (old, new))
            print(
                f"  {key}: {was.sum()} ({was.mean():.1%}) -> {now.sum()} ({now.mean():.1%}), lost {(was & ~now).sum()}",
                flush=True,
            )
            missed |= bool((was & ~now).any()) or (bool(flags) and now.sum() < 2 * was.sum())
        missed |= bool(agreement < 0.9)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
