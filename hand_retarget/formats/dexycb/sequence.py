"""One sequence, and the changes that may be made to it."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.formats.motion import Motion
from hand_retarget.formats.recordings.hands import Recording
from hand_retarget.human.source import Source
from hand_retarget.robot.transforms import Array, frame_along, from_poses, to_poses

RATE_HZ = 30.0
FRAMES = ("camera", "table", "object")
MOVED_M = 0.004


class Label(NamedTuple):
    """What sequences are chosen by, besides their names."""

    side: str
    object: str


@dataclass(frozen=True, eq=False)
class Sequence:
    """In the master camera's frame. A frame without a hand or an object is NaN."""

    name: str
    label: Label
    keypoints: Array
    object_poses: Array
    """Position, then xyzw."""
    camera_from_table: Array | None
    notes: tuple[str, ...] = ()

    def reach(self) -> Sequence:
        """Return the frames before the object has moved 4 mm."""
        places = self.object_poses[:, :3]
        moved = np.linalg.norm(places - places[np.isfinite(places).all(axis=1).argmax()], axis=1) > MOVED_M
        end = int(moved.argmax()) if moved.any() else len(moved)
        return replace(self, keypoints=self.keypoints[:end], object_poses=self.object_poses[:end])

    def recording(self, mesh: Path | None, with_table: bool) -> Recording:
        """Return it as the retargeter's input. Its hash is that of its numbers, whichever files they came from."""
        digest = hashlib.sha256(self.keypoints.tobytes() + self.object_poses.tobytes()).hexdigest()
        table = self.camera_from_table if with_table else None
        return Recording(
            *(self.keypoints, np.arange(len(self.keypoints)) / RATE_HZ, self.label.side, self.name, digest),
            notes=self.notes,
            object_mesh=str(mesh.absolute()) if mesh else None,
            object_poses=self.object_poses,
            table=None if table is None else [*table[:3, 2].tolist(), float(table[:3, 2] @ table[:3, 3])],
        )

    def in_frame(self, motion: Motion, frame: str) -> Motion:
        """Return this sequence's motion in the frame of the camera, of the table or of the moving object."""
        if frame == "camera":
            return motion
        if frame == "table" and self.camera_from_table is None:
            raise InputError("has no calibration, so no table frame. Download calibration.tar.gz too.")
        camera_from_new = from_poses(self.object_poses) if frame == "object" else self.camera_from_table
        if camera_from_new is None or not np.isfinite(camera_from_new).all():
            raise InputError("lacks the object in some frames, so has no object frame. Choose another --frame.")
        moves = np.broadcast_to(np.linalg.inv(camera_from_new), (len(self.keypoints), 4, 4))
        table = [0.0, 0.0, 1.0, 0.0] if frame == "table" else None
        recording = replace(
            motion.recording,
            keypoints=self.keypoints @ moves[:, :3, :3].swapaxes(1, 2) + moves[:, None, :3, 3],
            object_poses=to_poses(moves @ from_poses(self.object_poses)),
            table=table,
        )
        bases = to_poses(moves @ from_poses(np.hstack([motion.base_position, motion.base_quaternion])))
        bases[~np.logical_or.accumulate(motion.tracked)] = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0
        recipe = motion.recipe | {"table": motion.recipe["table"] and table}
        return replace(
            motion, recording=recording, recipe=recipe, base_position=bases[:, :3], base_quaternion=bases[:, 3:]
        )


class Collection(Protocol):
    """Sequences, each named `<subject>/<sequence>`. A fault of one raises `InputError` when that one is asked for."""

    names: list[str]
    models: Path
    """Where the objects' meshes are, unless the user says otherwise."""

    def label(self, name: str) -> Label: ...
    def read(self, name: str, source: Source) -> Sequence: ...


def object_poses(pose_y: Array) -> Array:
    """Turn DexYCB's rows of quaternion and position around. It marks an absent object by the identity."""
    poses = np.roll(pose_y, 3, axis=1)
    poses[~poses[:, :3].any(axis=1)] = np.nan
    return poses


def table_frame(up: Array, height: float) -> Array:
    """Return camera_from_table of the plane up . x = height: under the camera, with y the way that it looks."""
    length = np.linalg.norm(up)
    return frame_along(up, (0.0, 0.0, 1.0) if up[:2].any() else None, up * height / length**2)


def find_mesh(models: Path, name: str) -> Path:
    """Return an object's mesh, as DexYCB has it or as `<name>.obj`."""
    places = [models / name / "textured_simple.obj", models / name / "textured.obj", models / f"{name}.obj"]
    if not (found := next(filter(Path.is_file, places), None)):
        raise InputError(f"its object's mesh {places[0]} is missing. Give --models, or --no-object.")
    return found
