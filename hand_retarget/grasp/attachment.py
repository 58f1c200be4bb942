"""Add a carried object to a body's motion, which stays exactly as it is."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from hand_retarget.audit.gates.result import plain
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.transforms import Array, from_poses, to_poses
from hand_retarget.episode.episode import HELD
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.attached import ORIGIN, POSITION, Attachment, read_body_file, write_body_file
from hand_retarget.formats.manifest import reference, write_manifest
from hand_retarget.grasp.holding import held_poses, palm_frames
from hand_retarget.grasp.schedule import expectation, plan_windows
from hand_retarget.grasp.task import UPRIGHT, Place, Task
from hand_retarget.pipeline.loading import load, with_fingers
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.robot.geometry.objects import load_object


def attach(path: Path, task_file: Path, output: Path, manifest: Path, overrides: Overrides | None = None) -> Attachment:
    """Write the motion with its object, and then the manifest. Return what was recorded."""
    task = Task.load(task_file)
    overrides = overrides or Overrides()
    if output.resolve() == path.resolve():
        raise ConfigError(f"{output}: is the input, and would be lost. Choose another output.")
    stored = read_body_file(archive := Archive(path), overrides.source)
    episode = load(stored, path, overrides)
    mesh = load_object(task_file.parent / task.object_mesh)
    axes = stored.provenance.to_ros_axes
    if POSITION in archive.keys:
        raise InputError(f"{path}: has an object already. Audit it as it is, or give the motion that it was made from.")
    if lacking := [side for side in task.sides if side not in episode.hands]:
        raise InputError(f"{path}: its robot has no {lacking[0]} hand. Retarget to a URDF that has hands.")
    tracks = [episode.hands[side] for side in task.sides]
    if not (is_whole := np.isfinite(sum(track.world_from_root for track in tracks)).all(axis=(1, 2))).all():
        raise InputError(f"{path}: frame {is_whole.argmin()} has no hand. Give a motion without gaps.")
    origin_xy = np.array(task.scene_origin_xy or episode.stored.scene.origin_xy or (0.0, 0.0))
    if episode.stored.scene.origin_xy and not np.allclose(origin_xy, episode.stored.scene.origin_xy):
        raise ConfigError(
            f"{task_file}: its {ORIGIN} is not the motion's, {episode.stored.scene.origin_xy}. Leave it out."
        )
    start, support = (_placed(place, origin_xy, axes) for place in (task.start, task.support))

    centre = np.append((mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2, 1.0)
    middles = np.mean([palm_frames(track)[:, :3, 3] for track in tracks], axis=0)
    lift = int(np.linalg.norm(middles - start[:3] @ centre, axis=1).argmin())
    for _ in range(2):  # The grasp tells when the lift is, and the lift how the object lies in the grasp.
        held = held_poses(tracks, mesh, start[:3, :3], lift, task.category in UPRIGHT, task.rules.palm_gap_m)
        to_start_m, to_support_m = (np.linalg.norm((held - rest)[:, :3] @ centre, axis=1) for rest in (start, support))
        windows = plan_windows(episode, task, to_start_m, to_support_m)
        lift = windows["carry"].start
    if task.support.quaternion is None:
        support = _upright(held[windows["carry"].stop - 1], start, support[:3, 3])
    expected, into_grasp, onto_support = expectation(episode, task, windows)
    moves = _blended(_blended(start, held, into_grasp), support, onto_support)

    in_palms = {
        side: to_poses(np.linalg.inv(palm_frames(track)[lift]) @ held[lift])
        for side, track in zip(task.sides, tracks, strict=True)
    }
    details = {"task": task.model_dump(mode="json"), ORIGIN: origin_xy, "object_in_grasp": in_palms}
    details |= {"into_grasp_m": to_start_m[lift - 1], "onto_support_m": to_support_m[windows["place"].stop - 1]}
    record = Attachment(
        source=overrides.source.model_dump(exclude_unset=True) if overrides.source else {},
        object_mesh=str(mesh.path),
        windows=expected.windows,
        rests=to_poses(np.array([start, support])).tolist(),
        clutter=[
            (str(load_object(task_file.parent / one.mesh).path), to_poses(_placed(one, origin_xy, axes)).tolist())
            for one in task.clutter
        ],
        details=plain(details | {"proposed_windows": [phase for phase in windows if phase not in task.windows]}),
    )
    added = {HELD: to_poses(moves)} | {f"label/{name}": mask for name, mask in expected.labels().items()}
    stored = with_fingers(stored, episode).changed({name: Track(stored.t, values) for name, values in added.items()})
    write_body_file(output, archive, replace(stored, scene=replace(stored.scene, origin_xy=origin_xy.tolist())), record)
    final = reference(output, manifest.parent)
    stage = {"name": "attach", "input": reference(path, manifest.parent), "output": final}
    write_manifest(manifest, final, [stage | record.model_dump(mode="json")])
    return record


def _placed(place: Place, origin_xy: Array, axes: Array) -> Array:
    """Return a task's pose in the episode's frame. The origin is in the motion's two level axes."""
    move = from_poses([*place.position, *(place.quaternion or (0, 0, 0, 1))])
    move[np.flatnonzero(axes[:, 2] == 0.0), 3] += origin_xy
    move[:3] = axes.T @ move[:3]
    if place.quaternion is None:
        move[:3, :3] = np.eye(3)
    return move


def _upright(held: Array, start: Array, position: Array) -> Array:
    """Return the pose that stands as the object did at its start, facing the way that it arrives."""
    since = held[:3, :3] @ start[:3, :3].T
    move = np.eye(4)
    yaw = np.arctan2(since[1, 0] - since[0, 1], since[0, 0] + since[1, 1])
    move[:3, :3] = Rotation.from_rotvec((0.0, 0.0, yaw)).as_matrix() @ start[:3, :3]
    move[:3, 3] = position
    return move


def _blended(first: Array, second: Array, share: Array) -> Array:
    first, second = (np.broadcast_to(moves, (len(share), 4, 4)).copy() for moves in (first, second))
    turn = Rotation.from_matrix(second[:, :3, :3] @ first[:, :3, :3].swapaxes(1, 2)).as_rotvec()
    moves = first + share[:, None, None] * (second - first)
    moves[:, :3, :3] = Rotation.from_rotvec(share[:, None] * turn).as_matrix() @ first[:, :3, :3]
    return np.where(share[:, None, None] == 1.0, second, moves)
