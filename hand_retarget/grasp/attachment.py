"""Add a carried object to a body's motion, which stays exactly as it is."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hand_retarget.audit.gates.result import plain
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.transforms import Array, from_poses, to_poses
from hand_retarget.episode.episode import HELD
from hand_retarget.episode.phases import ExpectedContact
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.attached import ORIGIN, POSITION, Attachment, read_body_file, write_body_file
from hand_retarget.formats.manifest import reference, write_manifest
from hand_retarget.grasp.holding import held_poses, palm_frames
from hand_retarget.grasp.schedule import expectation, plan_windows
from hand_retarget.grasp.task import UPRIGHT, Place, Task
from hand_retarget.pipeline.loading import load, with_fingers
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.robot.geometry.objects import ObjectMesh, load_object


class _Carry(NamedTuple):
    world_from_object: Array
    """(frames, 4, 4)."""
    rests: Array
    """(2, 4, 4): at the start, and on the support."""
    expected: ExpectedContact
    details: dict[str, Any]


def attach(path: Path, task_file: Path, output: Path, manifest: Path, overrides: Overrides | None = None) -> Attachment:
    """Write the motion with its object, and then the manifest. Return what was recorded."""
    task = Task.load(task_file)
    overrides = overrides or Overrides()
    if output.resolve() == path.resolve():
        raise ConfigError(f"{output}: is the input, and would be lost. Choose another output.")
    archive = Archive(path)
    stored = read_body_file(archive, overrides.source)
    episode = load(stored, path, overrides)
    mesh = load_object(task_file.parent / task.object_mesh)
    if POSITION in archive.keys:
        raise InputError(f"{path}: has an object already. Audit it as it is, or give the motion that it was made from.")
    _check_hands(path, episode, task)
    origin_xy = _origin_xy(task_file, task, stored.scene.origin_xy)
    axes = stored.provenance.to_ros_axes
    carry = _carry(episode, task, mesh, _placed(task.start, origin_xy, axes), _placed(task.support, origin_xy, axes))

    clutter = [
        (str(load_object(task_file.parent / thing.mesh).path), to_poses(_placed(thing, origin_xy, axes)).tolist())
        for thing in task.clutter
    ]
    record = Attachment(
        source=overrides.source.model_dump(exclude_unset=True) if overrides.source else {},
        object_mesh=str(mesh.path),
        windows=carry.expected.windows,
        rests=to_poses(carry.rests).tolist(),
        clutter=clutter,
        details=plain({"task": task.model_dump(mode="json"), ORIGIN: origin_xy, **carry.details}),
    )
    tracks = {f"label/{name}": Track(stored.t, mask) for name, mask in carry.expected.labels().items()}
    tracks[HELD] = Track(stored.t, to_poses(carry.world_from_object))
    attached = with_fingers(stored, episode).changed(tracks)
    attached = replace(attached, scene=replace(stored.scene, origin_xy=origin_xy.tolist()))
    write_body_file(output, archive, attached, record)
    final = reference(output, manifest.parent)
    stage = {"name": "attach", "input": reference(path, manifest.parent), "output": final}
    write_manifest(manifest, final, [stage | record.model_dump(mode="json")])
    return record


def _check_hands(path: Path, episode: PosedEpisode, task: Task) -> None:
    for side in task.sides:
        if side not in episode.hands:
            raise InputError(f"{path}: its robot has no {side} hand. Retarget to a URDF that has hands.")
    roots = np.array([episode.hands[side].world_from_root for side in task.sides])
    is_whole = np.isfinite(roots).all(axis=(0, 2, 3))
    if not is_whole.all():
        raise InputError(f"{path}: frame {is_whole.argmin()} has no hand. Give a motion without gaps.")


def _origin_xy(task_file: Path, task: Task, of_motion: list[float] | None) -> Array:
    origin_xy = np.array(task.scene_origin_xy or of_motion or (0.0, 0.0))
    if of_motion and not np.allclose(origin_xy, of_motion):
        raise ConfigError(f"{task_file}: its {ORIGIN} is not the motion's, {of_motion}. Leave it out.")
    return origin_xy


def _carry(episode: PosedEpisode, task: Task, mesh: ObjectMesh, start: Array, support: Array) -> _Carry:
    """Move the object from its start into the grasp, with the hands, and onto its support."""
    hands = [episode.hands[side] for side in task.sides]
    centre = np.append((mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2, 1.0)
    middles = np.mean([palm_frames(hand)[:, :3, 3] for hand in hands], axis=0)
    lift = int(np.linalg.norm(middles - start[:3] @ centre, axis=1).argmin())
    for _ in range(2):  # The grasp tells when the lift is, and the lift how the object lies in the grasp.
        held = held_poses(hands, mesh, start[:3, :3], lift, task.category in UPRIGHT, task.rules.palm_gap_m)
        to_start_m = np.linalg.norm((held - start)[:, :3] @ centre, axis=1)
        to_support_m = np.linalg.norm((held - support)[:, :3] @ centre, axis=1)
        windows = plan_windows(episode, task, to_start_m, to_support_m)
        lift = windows["carry"].start
    if task.support.quaternion is None:
        support = _upright(held[windows["carry"].stop - 1], start, support[:3, 3])
    expected, into_grasp, onto_support = expectation(episode, task, windows)
    lifted = _blended(start, held, into_grasp)
    in_palms = {hand.part.name: to_poses(np.linalg.inv(palm_frames(hand)[lift]) @ held[lift]) for hand in hands}
    details = {
        "object_in_grasp": in_palms,
        "into_grasp_m": to_start_m[lift - 1],
        "onto_support_m": to_support_m[windows["place"].stop - 1],
        "proposed_windows": [phase for phase in windows if phase not in task.windows],
    }
    return _Carry(_blended(lifted, support, onto_support), np.array([start, support]), expected, details)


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
    """Return (frames, 4, 4): so far along the way from the first pose to the second in each frame."""
    first = np.broadcast_to(first, (len(share), 4, 4)).copy()
    second = np.broadcast_to(second, (len(share), 4, 4)).copy()
    turn = Rotation.from_matrix(second[:, :3, :3] @ first[:, :3, :3].swapaxes(1, 2)).as_rotvec()
    moves = first + share[:, None, None] * (second - first)
    moves[:, :3, :3] = Rotation.from_rotvec(share[:, None] * turn).as_matrix() @ first[:, :3, :3]
    return np.where(share[:, None, None] == 1.0, second, moves)
