"""A made-up grasp, and DexYCB's folders built from a packed file."""

import shutil

import numpy as np
import trimesh
import yaml

from hand_retarget.core.transforms import apply, from_poses
from hand_retarget.formats.dexycb.folders import OBJECTS
from hand_retarget.formats.dexycb.sequence import table_frame
from hand_retarget.human.gestures import gesture_pose
from hand_retarget.human.mano import ManoDecoder

MASTER = "840412060917"
OTHER = "836212060125"
MASTER_FROM_OTHER = from_poses([0.3, -0.1, 0.2, 0.1, 0.4, -0.2, 0.9])


def save_ball_grasp(folder, side="right"):
    """A hand reaches a ball, closes on it, lifts it, puts it back and lets go. Return the recording's path."""
    t = np.arange(150) / 30
    closed = np.interp(t, [0, 0.7, 1.3, 3.8, 4.3], [0, 0, 1, 1, 0])
    away = np.interp(t, [0, 0.8, 4.3, 5], [0.1, 0, 0, 0.1])
    lift = np.interp(t, [1.6, 2.4, 2.8, 3.5], [0, 0.1, 0.1, 0])
    opened = gesture_pose(0.0)
    pinched = gesture_pose(10.6)["hand_pose"]
    decoder = ManoDecoder("right")
    angles = opened["hand_pose"] + np.outer(closed, pinched - opened["hand_pose"]) * np.repeat([0.6, 1, 1, 1, 0.8], 9)
    angles[:, 9:36] = np.tile(angles[:, :9], 3)
    keypoints = np.array([decoder.keypoints(opened | {"hand_pose": pose}) for pose in angles])
    thumb = keypoints[60, 4]
    finger = keypoints[60, [8, 12]].mean(0)
    trimesh.creation.icosphere(3, np.linalg.norm(finger - thumb) / 2 - 0.003).export(folder / "ball.obj")
    centres = (thumb + finger) / 2 + np.outer(lift, (0, 0, 1))
    keypoints += (np.outer(lift, (0, 0, 1)) - np.outer(away, (1, 0, 0)))[:, None]
    mirror = (1, 1 if side == "right" else -1, 1)
    scene = {"object_mesh": "ball.obj", "object_position": centres * mirror, "object_quaternion": [0, 0, 0, 1]}
    np.savez(folder / "ball.npz", keypoints=keypoints * mirror, t=t, side=side, **scene)
    return folder / "ball.npz"


def unpack_dexycb(packed, side, places, root):
    """Write some of a packed file's sequences as DexYCB has them, with two cameras. Return their names."""
    data = dict(np.load(packed))
    for i in places:
        rows = slice(*data["start"][i : i + 2])
        name = str(data["object"][i])
        key = f"20200702_{i:06d}_{side}"
        folder = root / data["sequence"][i]
        frames = rows.stop - rows.start
        meta = {"serials": [OTHER, MASTER], "num_frames": int(frames), "extrinsics": key, "mano_calib": [key]}
        meta |= {"ycb_ids": [19, OBJECTS.index(name) + 1], "ycb_grasp_ind": 1, "mano_sides": [side]}
        table = table_frame(data["table_up"][i].astype(float), data["table_offset"][i])
        cameras = {OTHER: MASTER_FROM_OTHER, MASTER: np.eye(4)}
        extrinsics = {
            serial: tuple(pose[:3].ravel().tolist()) for serial, pose in (cameras | {"apriltag": table}).items()
        }
        for path, content in {
            folder / "meta.yml": meta,
            root / f"calibration/extrinsics_{key}/extrinsics.yml": {"extrinsics": extrinsics, "master": MASTER},
            root / f"calibration/mano_{key}/mano.yml": {"betas": data["betas"][i].tolist()},
        }.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(yaml.dump(content))
        pose_y = np.stack([np.tile([0, 0, 0, 1, 0, 0, 0], (frames, 1)), data["pose_y"][rows]], axis=1)
        np.savez(folder / "pose.npz", pose_m=data["pose_m"][rows, None], pose_y=pose_y)
        for serial, master_from_camera in cameras.items():
            (folder / serial).mkdir()
            move = np.linalg.inv(master_from_camera)
            objects = (move @ from_poses(np.roll(pose_y, 3, axis=2)))[:, :, :3]
            joints = np.nan_to_num(apply(move, data["keypoints"][rows]), nan=-1.0)
            for frame in range(frames):
                np.savez(
                    folder / serial / f"labels_{frame:06d}.npz", joint_3d=joints[frame, None], pose_y=objects[frame]
                )
        (root / "models" / name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(packed.parents[1] / "ycb" / f"{name}.obj", root / "models" / name / "textured_simple.obj")
    return [str(data["sequence"][i]) for i in places]
