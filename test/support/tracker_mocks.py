"""What each tracker would send for a hand whose (25, 3) points are given in ROS's axes."""

import json
from types import SimpleNamespace

import numpy as np
from scipy.spatial.transform import Rotation

from hand_retarget.human.gestures import gesture_keypoints

COMMON = np.delete(np.arange(25), [5, 10, 15, 20])
TURN = Rotation.from_rotvec((0.3, -0.8, 0.5))


def hand(side="right", t_s=1.0):
    points = np.empty((25, 3))
    points[COMMON] = gesture_keypoints(t_s, side) + np.array([0.3, -0.2, 1.1])
    points[5::5] = points[0] + 0.4 * (points[6::5] - points[0])
    return points


def y_up(points):
    return np.column_stack([-points[:, 1], points[:, 2], -points[:, 0]])


def webxr_packet(right, **more):
    return json.dumps({"left": None, "right": y_up(right).ravel().tolist(), "head": [0, 1.6, 0, 0, 0, 0, 1], **more})


def streamer_lines(points, side="Right", debug=""):
    unity = y_up(points[COMMON]) * (1, 1, -1)
    wrist, landmarks = [*unity[0], *TURN.as_quat()], TURN.inv().apply(unity - unity[0]).ravel()
    return "".join(
        f"{side} {kind}{debug}:, {', '.join(f'{value:.6f}' for value in values)}\n"
        for kind, values in (("wrist", wrist), ("landmarks", landmarks))
    )


def vision_pro_frame(points, head_x=0.0):
    world, wrist, fingers = np.column_stack([-points[:, 1], points[:, 0], points[:, 2]]), np.eye(4), np.eye(4)[None]
    wrist[:3, :3], wrist[:3, 3], fingers, head = TURN.as_matrix(), world[0], fingers.repeat(25, axis=0), np.eye(4)
    fingers[:, :3, 3], head[:3, 3] = TURN.inv().apply(world - world[0]), (0.0, head_x, 1.6)
    lost = {"left_wrist": np.eye(4)[None], "left_fingers": np.eye(4)[None].repeat(25, axis=0)}
    return {"head": head[None], "right_wrist": wrist[None], "right_fingers": fingers, **lost}


def poses(points):
    return [SimpleNamespace(position=SimpleNamespace(x=x, y=y, z=z)) for x, y, z in points]


def isaac_message(count, left, right):
    left, right = y_up(left), y_up(right)
    if count != "named":
        return SimpleNamespace(poses=poses([*left, *right] if count == 50 else [*right[1:], *left[1:]]))
    names = [f"{side}_{joint}" for side in ("left", "right") for joint in ("WRIST", *range(24))]
    return SimpleNamespace(name=names, pose=poses([*left, *right]), is_valid=[True] * 50)


def manus_message(points, side="Right"):
    chains = ["Hand", *["Thumb"] * 4, *np.repeat(["Index", "Middle", "Ring", "Pinky"], 5)]
    nodes = [
        SimpleNamespace(node_id=i, parent_node_id=i - 1 if chain == chains[i - 1] else 0, chain_type=chain, pose=pose)
        for i, (chain, pose) in enumerate(zip(chains, poses(points), strict=True))
    ]
    return SimpleNamespace(side=side, raw_nodes=nodes[::-1])
