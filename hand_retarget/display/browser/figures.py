"""The figures: a human hand of rods and balls, a robot's visual shapes, and an object."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import trimesh
import viser
from numpy.typing import ArrayLike

from hand_retarget.core.transforms import Array, to_poses
from hand_retarget.human.bodies import BONES as BODY_BONES
from hand_retarget.human.keypoints import BONES, KEYPOINT_COUNT
from hand_retarget.robot.description.shapes import Rgba
from hand_retarget.robot.geometry.objects import OBJECT_RGBA, ObjectMesh
from hand_retarget.robot.model import RobotModel

_KNUCKLE_LINE = ((5, 9), (9, 13), (13, 17))
_STARTS, _ENDS = np.array([*BONES, *_KNUCKLE_LINE]).T
_JOINT_RADII_M = 1e-3 * np.array([13.0, 10.0, 8.5, 7.5, 6.5, *[8.5, 7.5, 7.0, 6.0] * 4])
_BONE_RADII_M = 0.85 * _JOINT_RADII_M[_ENDS]
_JOINT_RGB = (226, 124, 62)
_BONE_RGB = (240, 170, 118)


class HumanFigure:
    """A ball at each keypoint and a rod along each bone."""

    def __init__(self, scene: viser.SceneApi, name: str) -> None:
        def batch(part: str, mesh: trimesh.Trimesh, count: int, rgb: tuple[int, int, int]) -> viser.BatchedMeshHandle:
            return scene.add_batched_meshes_simple(
                f"{name}/{part}",
                mesh.vertices,
                mesh.faces,
                np.tile([1.0, 0.0, 0.0, 0.0], (count, 1)),
                np.zeros((count, 3)),
                batched_colors=rgb,
                lod="off",
                visible=False,
            )

        self._joints = batch("joints", trimesh.creation.icosphere(2), KEYPOINT_COUNT, _JOINT_RGB)
        self._joints.batched_scales = _JOINT_RADII_M
        self._bones = batch("bones", trimesh.creation.cylinder(1.0, 1.0, 20).smooth_shaded, len(_ENDS), _BONE_RGB)

    def show(self, keypoints: Array | None) -> None:
        """Move the figure, or hide it."""
        if keypoints is not None:
            bones = keypoints[_ENDS] - keypoints[_STARTS]
            self._joints.batched_positions = keypoints.astype(np.float32)
            self._bones.batched_positions = (keypoints[_STARTS] + bones / 2).astype(np.float32)
            self._bones.batched_wxyzs = _turns_from_z(bones).astype(np.float32)
            self._bones.batched_scales = np.column_stack([_BONE_RADII_M, _BONE_RADII_M, np.linalg.norm(bones, axis=1)])
        self._joints.visible = self._bones.visible = keypoints is not None


class SkeletonFigure:
    """A rod along each bone of a body. Each is moved as a robot's link is, so that the two never drift apart."""

    def __init__(self, scene: viser.SceneApi, name: str, points: Array) -> None:
        self._starts, self._ends = np.array(BODY_BONES).T
        lengths_m = np.linalg.norm(points[self._ends] - points[self._starts], axis=1)
        rods = (trimesh.creation.capsule(max(length_m, 1e-3), 0.014, count=(12, 12)) for length_m in lengths_m)
        self._rods = [
            scene.add_mesh_simple(f"{name}/{i}", rod.vertices, rod.faces, color=_BONE_RGB) for i, rod in enumerate(rods)
        ]

    def show(self, points: Array) -> None:
        """Move it."""
        starts = points[self._starts]
        ends = points[self._ends]
        for rod, middle, turn in zip(self._rods, (starts + ends) / 2, _turns_from_z(ends - starts), strict=True):
            rod.position = middle
            rod.wxyz = turn


class RobotFigure:
    """A frame for each link that has shapes, and under it one mesh a colour. `tint` replaces the model's colours."""

    def __init__(self, scene: viser.SceneApi, name: str, model: RobotModel, tint: Rgba | None = None) -> None:
        self._model = model
        shapes = defaultdict(list)
        for link_name, mesh, rgba in model.visuals():
            shapes[model.link_index(link_name), tuple(tint or rgba)].append(mesh.smooth_shaded)
        self._links = sorted({link for link, _ in shapes})
        self._frames = [scene.add_frame(f"{name}/{link}", show_axes=False) for link in self._links]
        for number, ((link, (red, green, blue, alpha)), meshes) in enumerate(shapes.items()):
            vertices, faces = trimesh.util.append_faces([m.vertices for m in meshes], [m.faces for m in meshes])
            scene.add_mesh_simple(
                f"{name}/{link}/{number}",
                vertices,
                faces,
                color=(round(255 * red), round(255 * green), round(255 * blue)),
                opacity=alpha if alpha < 1.0 else None,
            )

    def show(self, joint_positions: ArrayLike, scene_from_base: Array) -> None:
        """Move every link."""
        poses = to_poses(scene_from_base @ self._model.link_transforms(joint_positions)[self._links])
        for frame, pose in zip(self._frames, poses, strict=True):
            frame.position = pose[:3]
            frame.wxyz = np.roll(pose[3:], 1)


class ObjectFigure:
    """An object's mesh."""

    def __init__(self, scene: viser.SceneApi, name: str, mesh: ObjectMesh) -> None:
        self._mesh = scene.add_mesh_simple(name, mesh.vertices, mesh.faces, color=OBJECT_RGBA[:3], side="double")

    def show(self, scene_from_object: Array) -> None:
        """Move it, or hide it if its pose is NaN."""
        pose = to_poses(scene_from_object)
        self._mesh.visible = bool(np.isfinite(pose).all())
        if self._mesh.visible:
            self._mesh.position = pose[:3]
            self._mesh.wxyz = np.roll(pose[3:], 1)


def _turns_from_z(bones: Array) -> Array:
    """Return the wxyz quaternions that turn the z axis along each bone."""
    x, y, z = bones.T
    half_tilt = np.arctan2(np.hypot(x, y), z) / 2
    heading = np.arctan2(y, x)
    sine = np.sin(half_tilt)
    return np.column_stack([np.cos(half_tilt), -sine * np.sin(heading), sine * np.cos(heading), np.zeros_like(x)])
