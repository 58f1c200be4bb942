"""Whether the shipped RViz view of a grasp shows DexYCB's sequences."""

import numpy as np
from cameras import Camera

from hand_retarget import Retargeter, read_motion
from hand_retarget.cli.main import app
from hand_retarget.core.transforms import from_poses
from hand_retarget.ros.launching.hands import plan_hands


def stay_in_view(data, side, folder, every=1):
    """Retarget every so many of a side's sequences into a folder.

    Return, by name, whether each has its hand and its object in view in every tracked frame.
    """
    command = ["dexycb", str(data / f"grasps/dexycb_{side}.npz"), "-o", str(folder), "--models", str(data / "ycb")]
    app([*command, "--no-object", "--shard", f"1/{every}", "--jobs", "1"], standalone_mode=False)
    _, rviz = plan_hands({"side": side, "mode": "grasp", "object_mesh": "any.obj"})
    camera = Camera(rviz.arguments[1])
    model = Retargeter(side=side).model
    verdicts = {}
    for file in sorted(folder.glob("*.npz")):
        motion = read_motion(file)
        bases = from_poses(np.hstack([motion.base_position, motion.base_quaternion]))
        links = bases[:, None] @ model.link_transforms(motion.joint_positions)
        points = np.hstack([links[..., :3, 3], motion.object_poses[:, None, :3]])
        verdicts[file.stem] = camera.sees(points, motion.base_position[:, None])[motion.tracked].all()
    return verdicts
