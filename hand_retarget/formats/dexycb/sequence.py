"""One sequence, and the changes that may be made to it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array, frame_along, from_poses, to_poses
from hand_retarget.episode.episode import HELD, SIMULATED, Episode, Provenance, Scene
from hand_retarget.episode.tracks import Track
from hand_retarget.human.source import Source

RATE_HZ = 30.0
FRAMES = ("camera", "table", "object")
MOVED_M = 0.004
_TABLE = "table/frame"


class Label(NamedTuple):
    """What sequences are chosen by, besides their names."""

    side: str
    object: str


def as_sequence(
    name: str, side: str, keypoints: Array, poses: Array, camera_from_table: Array | None, notes: Sequence[str] = ()
) -> Episode:
    """Return a sequence in the master camera's frame. A frame without a hand or an object is NaN."""
    t = np.arange(len(keypoints)) / RATE_HZ
    tracks = {f"human/{side}": Track(t, keypoints), HELD: Track(t, poses)}
    scene = Scene()
    if camera_from_table is not None:
        up = camera_from_table[:3, 2]
        tracks[_TABLE] = Track(t, np.broadcast_to(camera_from_table, (len(t), 4, 4)))
        scene = Scene(table=[*up.tolist(), float(up @ camera_from_table[:3, 3])])
    return _hashed(Episode(tracks, Provenance(name, notes=tuple(notes)), scene))


def reach_of(sequence: Episode) -> Episode:
    """Return the frames before the object has moved 4 mm."""
    places = sequence.tracks[HELD].values[:, :3]
    moved = np.linalg.norm(places - places[np.isfinite(places).all(axis=1).argmax()], axis=1) > MOVED_M
    rows = slice(int(moved.argmax()) if moved.any() else None)
    return _hashed(sequence.changed({name: track.rows(rows) for name, track in sequence.tracks.items()}))


def in_frame(motion: Episode, frame: str) -> Episode:
    """Return a retargeted sequence in the frame of the camera, of the table or of the moving object."""
    camera_from_table = motion.values(_TABLE)
    motion = replace(motion, tracks={name: track for name, track in motion.tracks.items() if name != _TABLE})
    if frame == "camera":
        return motion
    human = motion.human
    poses = motion.tracks[HELD].values
    base = f"{motion.side}/base"
    camera_from_new = from_poses(poses) if frame == "object" else camera_from_table
    if camera_from_new is None:
        raise InputError("has no calibration, so no table frame. Download calibration.tar.gz too.")
    if not np.isfinite(camera_from_new).all():
        raise InputError("lacks the object in some frames, so has no object frame. Choose another --frame.")
    moves = np.linalg.inv(camera_from_new)
    table = [0.0, 0.0, 1.0, 0.0] if frame == "table" else None
    bases = to_poses(moves @ from_poses(motion.tracks[base].values))
    if SIMULATED not in motion.tracks:  # A planned hand waits at its first pose.
        bases[~np.logical_or.accumulate(human.tracked)] = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0
    human = replace(human, values=human.values @ moves[:, :3, :3].swapaxes(1, 2) + moves[:, None, :3, 3])
    objects = {name: track.values for name, track in motion.tracks.items() if name in (HELD, SIMULATED)}
    tracks = {name: Track(motion.t, to_poses(moves @ from_poses(one))) for name, one in objects.items()}
    tracks[base] = Track(motion.t, bases)
    arguments = motion.provenance.arguments | {"table": table if motion.provenance.arguments["table"] else None}
    moved = motion.changed(tracks | {f"human/{motion.side}": human}, arguments=arguments)
    return replace(moved, scene=replace(motion.scene, table=table))


def _hashed(sequence: Episode) -> Episode:
    """A sequence's hash is that of its numbers, whichever files they came from."""
    numbers = sequence.human.values.tobytes() + sequence.tracks[HELD].values.tobytes()
    return sequence.changed(sha256=hashlib.sha256(numbers).hexdigest())


class Sequences(Protocol):
    """Sequences, each named `<subject>/<sequence>`. A fault of one raises `InputError` when that one is asked for."""

    names: list[str]
    models: Path
    """Where the objects' meshes are, unless the user says otherwise."""

    def label(self, name: str) -> Label: ...
    def read(self, name: str, source: Source) -> Episode: ...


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
    for place in places:
        if place.is_file():
            return place
    raise InputError(f"its object's mesh {places[0]} is missing. Give --models, or --no-object.")
