"""Check `hand-retarget run`, with default settings, against the independent yardstick's targets.

    python benchmarks/quality.py DATA

DATA holds `data/hands`, `robots/inspire_dexurdf` and `yardstick/score.py`. Each recording is run as it is, mirrored
onto the other hand, scaled by 0.8 and 1.2, and rigidly moved. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import math
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

Ranges = dict[str, tuple[float, float]]
SAFETY: Ranges = {"collision_pct": (0, 0), "deepest_mm": (0, 2), "snap_pct": (0, 8), "out_of_limits_pct": (0, 0)}
GESTURES: Ranges = {
    "pinch_closed_pct": (95, 100),
    "false_pinch_pct": (0, 0),
    "open_pct": (95, 100),
    "fist_pct": (95, 100),
}
FOLLOWING: Ranges = {"curl_r": (0.95, 1), "thumb_r": (0.87, 1), "thumb_range": (0.7, math.inf), "lag_ms": (0, 20)}
# The jitter bounds are dex-retargeting's figures in its `vector` mode.
TARGETS: dict[str, Ranges] = {
    "webcam_right": SAFETY | GESTURES | FOLLOWING | {"pinch_closed_pct": (85, 100), "jitter_counts": (0, 1.42)},
    "glove_right": SAFETY | GESTURES | FOLLOWING | {"jitter_counts": (0, 0.56)},
    "leap_pinch_right": SAFETY | GESTURES | FOLLOWING | {"lag_ms": (0, 30), "jitter_counts": (0, 0.12)},
    "leap_grab_right": SAFETY | GESTURES | FOLLOWING | {"lag_ms": (0, 30), "jitter_counts": (0, 0.53)},
    **{name: SAFETY | {"curl_r": (0.9, 1)} for name in ("leap_noisy_left", "leap_noisy_right", "leap_waiting_right")},
}
SCORED = ("as_is", "mirrored", "x0.8", "x1.2")
MOVED_TOLERANCE_RAD = 1e-5


def variants(recording: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the recording in each form that is run."""
    points = recording["keypoints"].astype(float)
    other_side = {"left": "right", "right": "left"}
    turned = points @ Rotation.from_rotvec((0.9, -1.7, 0.6)).as_matrix()
    return {
        "as_is": recording,
        "mirrored": recording | {"keypoints": points * (-1.0, 1.0, 1.0), "side": other_side[str(recording["side"])]},
        "x0.8": recording | {"keypoints": 0.8 * points},
        "x1.2": recording | {"keypoints": 1.2 * points},
        "moved": recording | {"keypoints": turned + np.array([0.7, -1.1, 2.3])},
    }


def python(*arguments: object) -> str:
    """Run this interpreter and return what it printed."""
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def retarget_all(data: Path, work: Path) -> dict[tuple[str, str], Path]:
    """Write every variant and run it, with results in `work / "out"`. Return the inputs, by recording and variant."""
    inputs = {}
    for name in TARGETS:
        for form, content in variants(dict(np.load(data / "data" / "hands" / f"{name}.npz"))).items():
            path = work / str(content["side"]) / f"{name}-{form}.npz"
            inputs[name, form] = path
            path.parent.mkdir(exist_ok=True)
            np.savez(path, **content)
    for side in ("left", "right"):
        urdf = data / "robots" / "inspire_dexurdf" / f"inspire_hand_{side}.urdf"
        python("-m", "hand_retarget", "run", work / side, "-o", work / "out", "--urdf", urdf)
    return inputs


def main() -> int:
    """Print each result's figures, then every miss."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    misses = []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        inputs = retarget_all(data, Path(folder))
        results = {case: Path(folder, "out", path.name) for case, path in inputs.items()}

        def score(case: tuple[str, str]) -> Any:
            reference = inputs[case if case[1] == "mirrored" else (case[0], "as_is")]
            return json.loads(python(data / "yardstick" / "score.py", reference, results[case], "--json"))

        cases = [(name, form) for name in TARGETS for form in SCORED]
        scores = dict(zip(cases, pool.map(score, cases), strict=True))
        print(f"{'':29}", *scores[cases[0]])
        for (name, form), figures in scores.items():
            print(f"{name:20}{form:9}", *(f"{value!s:>{len(key)}}" for key, value in figures.items()))
            for key, (low, high) in TARGETS[name].items():
                if figures[key] is not None and not low <= figures[key] <= high:
                    misses.append(f"{name} {form}: {key} is {figures[key]}, outside {low} to {high}")
        for name in TARGETS:
            plain, moved = (np.load(results[name, form])["joint_positions"] for form in ("as_is", "moved"))
            change = np.abs(plain - moved).max()
            print(f"{name:20}moved     changes the joints by {change:.1e} rad")
            if not change <= MOVED_TOLERANCE_RAD:
                misses.append(f"{name} moved: the joints change by {change:.1e} rad")
    print(*(f"MISSED {miss}" for miss in misses) if misses else ["Every target is met."], sep="\n")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
