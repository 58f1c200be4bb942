"""The pilot's cases: scripted motions in Kimodo's format, which are synthetic, and a box for a real carry."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import trimesh
import yaml
from scipy.spatial.transform import Rotation

from hand_retarget.core.transforms import Array, frame_along, to_poses
from hand_retarget.grasp.holding import palm_faces, palm_frames
from hand_retarget.human.skeleton import WRISTS, built_in_body
from hand_retarget.pipeline.loading import open_episode

TIMES_S = (0.0, 0.5, 1.0, 1.5, 2.1, 2.7, 3.3, 3.8, 4.2)
ORIGIN_XY = (1.5, -0.5)


def scripted(folder: Path, side: str, mesh: trimesh.Trimesh, category: str, **more: Any) -> tuple[Path, Path]:
    """Write a standing person who takes an object from the side, lifts it inward and puts it down; and the task."""
    out = 1.0 if side == "left" else -1.0
    skeleton = built_in_body()
    t = np.arange(0.0, TIMES_S[-1], 1 / 30)
    # The wrist, in SMPL's axes with x turned outward: it waits, reaches, holds, lifts, sets down and withdraws.
    path = [(0.4, 1.0, 0.1), (0.4, 1.05, 0.3), *[(0.3, 1.05, 0.3)] * 2, (0.2, 1.2, 0.33), *[(0.1, 1.05, 0.33)] * 2]
    stops = np.array([*path, (0.2, 1.05, 0.28), (0.28, 1.0, 0.15)]) * (out, 1.0, 1.0)
    leg = np.clip(np.searchsorted(TIMES_S, t, "right") - 1, 0, len(stops) - 2)
    share = (t - np.take(TIMES_S, leg)) / np.diff(TIMES_S)[leg]
    wrists = stops[leg] + (share**2 * (3 - 2 * share))[:, None] * (stops[leg + 1] - stops[leg])

    joints = np.tile(skeleton.rest[:22] + np.array([0.0, 1.2, 0.0]), (len(t), 1, 1))
    turns = np.tile(np.eye(3), (len(t), 22, 1, 1))
    for name, wrist in WRISTS.items():
        sign = 1.0 if name == "left" else -1.0
        shoulder = joints[:, wrist - 4]
        goal = wrists if name == side else shoulder + np.array([0.1 * sign, -0.48, 0.05])
        reach = np.linalg.norm(goal - shoulder, axis=1, keepdims=True)
        aside = np.cross(np.cross(goal - shoulder, (0.4 * sign, -1.0, -0.5)), goal - shoulder)
        elbow_out = (
            np.sqrt(np.maximum(0.26**2 - reach**2 / 4, 0.0)) * aside / np.linalg.norm(aside, axis=1, keepdims=True)
        )
        joints[:, wrist - 2] = (shoulder + goal) / 2 + elbow_out
        joints[:, wrist] = goal
        thumb_up = Rotation.from_euler(
            "xyx", [(-90, -90 * sign, tilt) for tilt in -60.0 * (wrists[:, 1] - 1.05).clip(0)], degrees=True
        )
        turns[:, wrist] = (thumb_up if name == side else Rotation.from_euler("z", -85 * sign, degrees=True)).as_matrix()
    folder.mkdir(parents=True, exist_ok=True)
    shift = np.array([ORIGIN_XY[0], 0.0, ORIGIN_XY[1]])
    np.savez(folder / "motion.npz", posed_joints=joints + shift, global_rot_mats=turns, scene_origin_xy=ORIGIN_XY)
    start, support = ({"position": (stops[i] + (-0.055 * out, 0.0, 0.085)).round(3).tolist()} for i in (2, 5))
    return _with_task(
        folder, folder / "motion.npz", mesh, category=category, hand=side, start=start, support=support, **more
    )


def real_box(folder: Path, motion: Path) -> tuple[Path, Path]:
    """Write a box that fits between the palms while the clip's own object is carried, and the task."""
    episode = open_episode(motion)
    lifted = np.load(motion)["object_position"][:, 2]
    carried = np.flatnonzero(lifted > lifted[0] + 0.05)[[0, -1]]
    left, right = (palm_frames(track)[:, :3, 3] for track in episode.hands.values())
    width_m = np.subtract(*palm_faces(list(episode.hands.values()))[1:])[carried[0] : carried[1]].min()

    def place(row: int) -> dict[str, Any]:
        pose: Array = to_poses(frame_along((0, 0, 1), left[row] - right[row], (left[row] + right[row]) / 2))
        return {"position": pose[:3].round(3).tolist(), "quaternion": pose[3:].round(4).tolist()}

    box = trimesh.creation.box((0.24, width_m, 0.24))
    return _with_task(
        folder,
        motion,
        box,
        category="box",
        hand="both",
        start=place(carried[0] - 3),
        support=place(min(carried[1] + 3, len(left) - 1)),
    )


def among_clutter(folder: Path, gap_m: float = 0.09) -> tuple[Path, Path]:
    """Write a bottle that is put down between two blocks."""
    folder.mkdir(parents=True, exist_ok=True)
    trimesh.creation.box((0.05, 0.05, 0.1)).export(folder / "block.obj")
    places = [-0.045 + gap_m, 1.04, 0.415], [-0.03, 1.04, 0.47 + gap_m]
    clutter = [{"mesh": "block.obj", "position": position} for position in places]
    return scripted(folder, "right", trimesh.creation.capsule(0.08, 0.028), "bottle", clutter=clutter)


def _with_task(folder: Path, motion: Path, mesh: trimesh.Trimesh, **task: Any) -> tuple[Path, Path]:
    folder.mkdir(parents=True, exist_ok=True)
    mesh.export(folder / "object.obj")
    (folder / "task.yaml").write_text(yaml.safe_dump({"object_mesh": "object.obj", **task}, default_flow_style=None))
    return motion, folder / "task.yaml"
