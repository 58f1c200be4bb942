"""Reach a humanoid's right wrist to a target, with its pelvis fixed: python examples/reach.py g1_29dof_rev_1_0.urdf"""

import sys

import numpy as np

from hand_retarget import Kinematics

robot = Kinematics(sys.argv[1], markers={"palm": ("right_wrist_yaw_link", (0.05, 0.0, 0.0))})
q = np.zeros(len(robot.joint_names))
target = np.array([0.3, -0.25, 0.35])
dt_s = 0.02
for _ in range(150):
    error = target - robot.positions(q, ["palm"])[0]
    q += dt_s * robot.joint_velocities(q, {"palm": 5.0 * error}, dt_s, most_per_s=3.0)
print(f"{1e3 * np.linalg.norm(error):.2f} mm from the target")
