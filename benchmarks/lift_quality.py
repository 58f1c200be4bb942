"""Plan the shared DexYCB sequences with `hand-retarget dexycb --physics`, and score their lifts with the yardstick.

    python benchmarks/lift_quality.py DATA OUTPUT [--shard I/N]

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
from scipy.spatial.transform import Rotation

from hand_retarget.audit.measures.human import palm_axes
from hand_retarget.audit.measures.replay import Replay
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import NoGraspError
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.workers import each

SIDES = ("right", "left")
WORLDS = ("nominal", "slippery", "shifted")
INSPIRE_URDF = "robots/inspire_dexurdf/inspire_hand_{side}.urdf"
TUNED_EVERY = 2
LEAST_PCT = {"held": 97.0, "followed": 80.0, "slippery": 75.0, "shifted": 80.0}
LEAST_OBJECT_PCT = 90.0
MOST_HASTE = 1.5
MOST_TIP_MM = 22.0
MOST_CPU_S = 5.0
MOST_MB = 1024.0
LEAST_AGREEMENT = 0.9
LEAST_CAUGHT = 0.75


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
        episode = open_episode(path, Overrides(physics=True))
        replay = Replay(episode, load_thresholds())
    except NoGraspError:
        return None
    return replay.outcome.held and not (episode.stored.physics and replay.is_marginal)


def fastest(t: np.ndarray, positions: np.ndarray, turns: Rotation) -> np.ndarray:
    """Return the greatest speed and the greatest rate of turn, from one frame to the next."""
    moves = [np.linalg.norm(np.diff(positions, axis=0), axis=1), (turns[1:] * turns[:-1].inv()).magnitude()]
    return np.asarray((moves / np.diff(t)).max(axis=1))


def wrist_figures(path: Path) -> dict[str, float]:
    """Return the wrist's greatest speed and rate of turn over the human's, and its greatest turn from the human's."""
    episode = open_episode(path)
    ((side, hand),) = episode.hands.items()
    assert hand.keypoints is not None
    seen = hand.tracked
    palms = hand.world_from_root @ hand.hand.anatomy.root_from_palm
    turns = Rotation.from_matrix(palms[:, :3, :3])
    human_turns = Rotation.from_matrix(palm_axes(hand.keypoints[seen], side))
    robot = fastest(episode.t, hand.world_from_root[:, :3, 3], turns)
    speed, turning = robot / fastest(episode.t[seen], hand.keypoints[seen, 0], human_turns)
    turn_deg = np.degrees((turns[seen] * human_turns.inv()).magnitude().max())
    return {"speed_ratio": speed, "turning_ratio": turning, "turn_deg": turn_deg}


def scored(data: Path, folder: Path, shard: str, worlds: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """Return the yardstick's scores and the gate's verdict for each sequence with a lift."""

    def score(side: str, world: str) -> dict[str, Any]:
        options = ["--json", "--each", "--world", world]
        command = [sys.executable, str(data / "yardstick/score_lift.py"), str(packed(data, side)), str(folder)]
        figures = json.loads(subprocess.run([*command, *options], capture_output=True, check=True).stdout)
        return {name: found for name, found in figures.items() if isinstance(found, dict)}

    first, every = map(int, shard.split("/"))
    jobs = list(product(SIDES, worlds))
    rows: dict[str, dict[str, Any]] = {}
    with ThreadPoolExecutor(2) as pool:
        for (side, world), scores in zip(jobs, pool.map(lambda job: score(*job), jobs), strict=True):
            names = [name.replace("/", "_") for name in np.load(packed(data, side))["sequence"]]
            if missing := [name for name in names[first::every] if not (folder / f"{name}.npz").exists()]:
                sys.exit(f"{folder} lacks {len(missing)} results.")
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


def misses(rows: list[dict[str, Any]]) -> bool:
    """Print the planned grasps' figures, and return whether one misses its target."""
    worst = {key: max(row[key] for row in rows) for key in ("speed_ratio", "turning_ratio", "turn_deg")}
    print("The worst wrist:", ", ".join(f"{key} {value:.2f}" for key, value in worst.items()))
    missed = max(worst["speed_ratio"], worst["turning_ratio"]) > MOST_HASTE
    if tuned := [row for row in rows if row["tuned"]]:
        summary("used for tuning", tuned)
    judged = [row for row in rows if not row["tuned"]] or tuned
    for side in SIDES:
        summary(side, [row for row in judged if row["side"] == side])
    for name in sorted({row["object"] for row in judged}):
        missed |= summary(name, [row for row in judged if row["object"] == name])["held"] < LEAST_OBJECT_PCT
    figures = summary("all of these", judged)
    missed |= any(figures[key] < least for key, least in LEAST_PCT.items())
    return bool(missed or figures["tip_mm"] > MOST_TIP_MM)


def gate_agreement(title: str, rows: list[dict[str, Any]], held: bool) -> float:
    """Print and return the share of one of the yardstick's verdicts that the gate gives too."""
    agrees = [row["gate"] == held for row in rows if row["held"] == held]
    print(f"{title}, {'held' if held else 'not held'}: the gate agrees in {sum(agrees)} of {len(agrees)}.", flush=True)
    return float(np.mean(agrees or [True]))


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--shard", default="0/1", help="1/2 has all the sequences that were not used for tuning.")
    parser.add_argument("--urdf", default=INSPIRE_URDF, help="Within DATA. If empty, the package's own model is used.")
    args = parser.parse_args()
    urdf = ("--urdf", args.data / args.urdf) if args.urdf else ()
    cpu_s, largest_mb = convert(args.data, args.output / "physics", args.shard, *urdf, "--physics")
    print(f"Planning took {cpu_s:.2f} CPU s a sequence, and the largest process {largest_mb:.0f} MB.", flush=True)
    planned = scored(args.data, args.output / "physics", args.shard, WORLDS)
    for name, row in planned.items():
        row |= wrist_figures(args.output / "physics" / f"{name}.npz")
    (args.output / "scores.json").write_text(json.dumps(planned, indent=1))
    rows = list(planned.values())
    missed = misses(rows) or cpu_s > MOST_CPU_S or largest_mb > MOST_MB
    missed |= gate_agreement("planned", rows, held=True) < LEAST_AGREEMENT
    missed |= gate_agreement("planned", rows, held=False) < LEAST_CAUGHT

    convert(args.data, args.output / "plain", args.shard, *urdf)
    plain = list(scored(args.data, args.output / "plain", args.shard, WORLDS[:1]).values())
    summary("plain grasp mode", plain)
    for held in (True, False):
        missed |= gate_agreement("all", rows + plain, held) < LEAST_AGREEMENT
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
