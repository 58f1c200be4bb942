"""Run dexi-rs and dex-retargeting for the other benchmarks, in their own environment.

The first line of input is the job as JSON. Each later line names a peer, and is answered with one timed pass.
"""

from __future__ import annotations

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dex_retargeting
import dexi_rs
import numpy as np
from dex_retargeting.retargeting_config import RetargetingConfig


def build(peer: str, job: dict[str, Any]) -> Any:
    """Return a peer set up as for its shipped Inspire `vector` mode, but unfiltered, which lowers its error."""
    config = {
        "type": "vector",
        "urdf_path": job["urdf"],
        "target_joint_names": job["driven"],
        "target_origin_link_names": [job["root"]] * len(job["tips"]),
        "target_task_link_names": job["tips"],
        "target_link_human_indices": [[0] * len(job["tips"]), [4, 8, 12, 16, 20][: len(job["tips"])]],
        "scaling_factor": job["scale"],
        "low_pass_alpha": 1.0,
    }
    return (dexi_rs.RetargetingConfig(**config) if peer == "dexi-rs" else RetargetingConfig.from_dict(config)).build()


def time_positions(job: dict[str, Any]) -> list[float]:
    """Return the seconds of each frame in dex-retargeting's shipped `position` mode, started at the human wrist."""
    config = {
        "type": "position",
        "urdf_path": job["urdf"],
        "target_joint_names": job["driven"],
        "target_link_names": job["tips"],
        "target_link_human_indices": [4, 8, 12, 16, 20],
        "add_dummy_free_joint": True,
        "low_pass_alpha": 1.0,
    }
    solver = RetargetingConfig.from_dict(config).build()
    seconds = []
    for sequence in job["sequences"]:
        solver.reset()
        solver.warm_start(np.array(sequence["wrist"]), np.array(sequence["wxyz"]))
        for tips in np.array(sequence["tips"]):
            start = time.perf_counter()
            solver.retarget(tips)
            seconds.append(time.perf_counter() - start)
    return seconds


def follow(job: dict[str, Any]) -> dict[str, Any]:
    """Return dex-retargeting's joints for keypoints in its axes, with a shipped configuration as it is."""
    folder = Path(dex_retargeting.__file__).parent / "configs" / "teleop"
    solver = RetargetingConfig.load_from_file(folder / job["config"], {"urdf_path": job["urdf"]}).build()
    tails, heads = solver.optimizer.target_link_human_indices
    positions = [solver.retarget(points[heads] - points[tails]).tolist() for points in np.array(job["points"])]
    return {"names": solver.joint_names, "positions": positions}


def main() -> None:
    """Answer requests until the input ends."""
    print("ready", flush=True)
    job = json.loads(sys.stdin.readline())
    if "sequences" in job or "config" in job:
        print(json.dumps(follow(job) if "config" in job else time_positions(job)))
        return
    vectors = np.array(job["vectors"])
    for line in sys.stdin:
        peer = line.strip()
        solver = build(peer, job)
        frames = vectors.reshape(len(vectors), -1).tolist() if peer == "dexi-rs" else list(vectors)
        seconds = []
        poses = []
        for frame in frames:
            start = time.perf_counter()
            pose = solver.retarget(frame)
            seconds.append(time.perf_counter() - start)
            poses.append([float(pose[solver.joint_names.index(name)]) for name in job["driven"]])
        print(json.dumps({"version": version(peer), "seconds": seconds, "driven": poses}), flush=True)


if __name__ == "__main__":
    main()
