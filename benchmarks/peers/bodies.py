"""Run mink for `body.py`, in its own environment: python bodies.py JOB.npz ITERATIONS

It prints the seconds of each frame, and where the marked points ended.
"""

from __future__ import annotations

import json
import sys
import time
import xml.etree.ElementTree as ET

import mink
import mujoco
import numpy as np


def main() -> None:
    """Follow the job's poses, each frame from the last, stopping as GMR does once a step gains under 0.001."""
    job = np.load(sys.argv[1])
    most = int(sys.argv[2])
    root = ET.fromstring(str(job["urdf"]))
    root[:] = [part for part in root if part.tag in ("link", "joint")]
    for link in root.findall("link"):
        link[:] = link.findall("inertial")
    ET.SubElement(ET.SubElement(root, "mujoco"), "compiler", fusestatic="false", balanceinertia="true")
    spec = mujoco.MjSpec.from_string(ET.tostring(root, encoding="unicode"))
    spec.worldbody.first_body().add_freejoint()
    for number, (link, offset) in enumerate(zip(job["links"], job["offsets"], strict=True)):
        spec.body(str(link)).add_site(name=f"site{number}", pos=offset)
    model = spec.compile()
    robot = mink.Configuration(model)
    limits = [mink.ConfigurationLimit(model)]
    start = robot.q.copy()
    start[:7] = job["base"]
    for name, position in zip(job["names"], job["q"], strict=True):
        start[model.joint(str(name)).qposadr[0]] = position
    robot.update(start)
    tasks = [
        mink.FrameTask(f"site{i}", "site", *costs, lm_damping=0.01) for i, costs in enumerate(job["costs"].tolist())
    ]
    seconds = []
    places = []
    for poses in job["poses"]:
        begun = time.perf_counter()
        last = np.inf
        for task, pose in zip(tasks, poses, strict=True):
            task.set_target(mink.SE3(pose))
        for _ in range(most):
            robot.integrate_inplace(mink.solve_ik(robot, tasks, 1.0, "daqp", 1e-2, limits=limits), 1.0)
            error = (
                float(np.linalg.norm([task.cost * task.compute_error(robot) for task in tasks])) if most > 1 else 0.0
            )
            if last - error < 1e-3:
                break
            last = error
        seconds.append(time.perf_counter() - begun)
        places.append(robot.data.site_xpos[[model.site(f"site{i}").id for i in range(len(tasks))]].tolist())
    print(json.dumps({"seconds": seconds, "places": places}))


if __name__ == "__main__":
    main()
