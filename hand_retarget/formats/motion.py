"""The motion file of any robot: its pose in each frame, with the input and the settings that made it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import HEAD, HELD, SIMULATED, Episode, Provenance, Scene
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.archive import Archive, write_archive
from hand_retarget.formats.recordings.arrays import read_object_entries
from hand_retarget.human.bodies import POINTS
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.robot.parts import ARM, BODY

FORMAT_VERSION = 1
BODY_KEY = "input_points"
"""Only a humanoid's motion has this entry."""
_ARM_KEY = "arm_sides"
_TRACK = "track/"
"""It begins the entry of any track that has no entry of its own."""
_REMEDY = "Make it again with `hand-retarget run`."


class _Layout(NamedTuple):
    """The entries that a file has besides the common ones, and the tracks that those hold."""

    write: Callable[[Episode], dict[str, Any]]
    read: Callable[[Archive, Track], dict[str, Track]]
    placed: tuple[str, ...]


def _layout_of(root: str) -> _Layout:
    """Return a file's layout, given the part that carries the others."""
    layouts = {
        BODY: _Layout(_body_entries, _body_tracks, (f"human/{BODY}", "human/fitted", f"{BODY}/planted")),
        ARM: _Layout(_arm_entries, _arm_tracks, (HEAD, "left/target", "right/target")),
    }
    for side in SIDES:
        layouts[side] = _Layout(_hand_entries, partial(_hand_tracks, side), (HELD, SIMULATED, f"{side}/joint_commands"))
    return layouts[root]


def read_motion(path: str | os.PathLike[str]) -> Episode:
    """Read and check the motion file of a hand, an arm or a humanoid.

    Args:
        path: An `.npz` file of this release or an earlier one.

    Returns:
        The robot's motion, with the input that it was made from.

    Raises:
        RetargetError: The file is missing, damaged or no motion file.
    """
    return read_motion_file(Archive(Path(path)))


read_body_motion = read_motion


def write_motion(path: str | os.PathLike[str], motion: Episode) -> None:
    """Write a motion file, whole or not at all.

    Args:
        path: The `.npz` file.
        motion: A retargeted episode.
    """
    robot = motion.root
    origin = motion.provenance
    joints = motion.track(f"{robot}/joints")
    bases = motion.tracks[f"{robot}/base"].values
    entries = {
        "format_version": FORMAT_VERSION,
        "t": motion.t,
        "joint_names": np.array(joints.names, dtype=str),
        "joint_positions": joints.values,
        "base_position": bases[:, :3],
        "base_quaternion": bases[:, 3:],
        "status": np.array(motion.human.status, dtype=str),
        "input_name": origin.name,
        "input_sha256": origin.sha256,
        "settings": json.dumps(origin.arguments),
    }
    layout = _layout_of(robot)
    write_archive(Path(path), entries | layout.write(motion) | _other_entries(motion, layout))


def _other_entries(episode: Episode, layout: _Layout) -> dict[str, Any]:
    """Return the entries of the tracks that have no place of their own in the file."""
    placed = {f"{episode.root}/joints", f"{episode.root}/base", *(f"human/{side}" for side in SIDES), *layout.placed}
    entries: dict[str, Any] = {}
    for name, track in episode.tracks.items():
        if name in placed:
            continue
        entries[f"{_TRACK}{name}"] = track.values
        entries[f"track_t/{name}"] = track.t
        if track.names:
            entries[f"track_names/{name}"] = np.array(track.names, dtype=str)
        if track.status is not None:
            entries[f"track_status/{name}"] = np.array(track.status, dtype=str)
    return entries


def _hand_entries(episode: Episode) -> dict[str, Any]:
    origin = episode.provenance
    poses = episode.values(HELD)
    entries: dict[str, Any] = {
        "side": episode.side,
        "input_keypoints": episode.human.values,
        "source": json.dumps(origin.source),
    }
    if origin.refinement is not None:
        entries["refinement"] = json.dumps(origin.refinement)
    if poses is not None:
        entries |= {"object_position": poses[:, :3], "object_quaternion": poses[:, 3:]}
    if origin.physics is not None:
        entries["physics"] = json.dumps(origin.physics)
    if episode.joint_commands is not None:
        entries["joint_commands"] = episode.joint_commands
    simulated = episode.values(SIMULATED)
    if simulated is not None:
        entries |= {"simulated_object_position": simulated[:, :3], "simulated_object_quaternion": simulated[:, 3:]}
    if episode.scene.held_mesh:
        entries["object_mesh"] = episode.scene.held_mesh
    if episode.scene.table:
        entries["table"] = episode.scene.table
    return entries


def _body_entries(episode: Episode) -> dict[str, Any]:
    hands = {side: episode.tracks[f"human/{side}"] for side in SIDES}
    return {
        BODY_KEY: episode.human.values,
        "input_hands": np.stack([hand.values for hand in hands.values()], axis=1),
        "fitted_human": episode.values("human/fitted"),
        "planted": episode.values(f"{BODY}/planted"),
        **{f"{side}_hand_status": hand.status for side, hand in hands.items() if hand.status},
    }


def _arm_entries(episode: Episode) -> dict[str, Any]:
    entries = {_ARM_KEY: np.array(episode.sides), "source": json.dumps(episode.provenance.source)}
    for side in episode.sides:
        hand = episode.tracks[f"human/{side}"]
        target = episode.tracks[f"{side}/target"]
        entries |= {f"{side}_keypoints": hand.values, f"{side}_hand_status": hand.status}
        entries |= {f"{side}_target": target.values, f"{side}_arm_status": target.status}
    if HEAD in episode.tracks:
        entries["input_head"] = episode.values(HEAD)
    return entries


def read_motion_file(archive: Archive) -> Episode:
    """Read a motion file of this version or an earlier one."""
    _check_version(archive)
    t = archive.numbers("t", (None,))
    names = tuple(archive.texts("joint_names", (None,)))
    frames = len(t)
    if frames == 0:
        raise archive.error(f"has no frames. {_REMEDY}")
    joints = archive.numbers("joint_positions", (frames, len(names)))
    bases = np.hstack([archive.numbers("base_position", (frames, 3)), archive.numbers("base_quaternion", (frames, 4))])
    valid = np.isfinite(joints).all(axis=1) & np.isfinite(bases).all(axis=1) & bases[:, 3:].any(axis=1)
    if not valid.all():
        raise archive.error(f"row {valid.argmin()} is not a valid pose. {_REMEDY}")

    arguments, robot = _read_settings(archive)
    scene = read_object_entries(archive, frames)
    tracks = _layout_of(robot).read(archive, Track(t, joints, names))
    tracks |= {f"{robot}/joints": Track(t, joints, names), f"{robot}/base": Track(t, bases)}
    if "object_poses" in scene:
        tracks[HELD] = Track(t, scene["object_poses"])
    for name, track in _other_tracks(archive).items():
        tracks.setdefault(name, track)
    origin = Provenance(
        name=archive.text("input_name"),
        sha256=archive.text("input_sha256"),
        source=archive.json("source") or {},
        arguments=arguments,
        refinement=read_refinement(archive),
        physics=_read_record(archive, "physics", "`--physics`"),
    )
    return Episode(tracks, origin, Scene(table=scene.get("table")).holding(scene.get("object_mesh")))


def _read_settings(archive: Archive) -> tuple[dict[str, Any], str]:
    """Return the retargeter's arguments, and the name of the part that carries the others."""
    arguments = archive.json("settings")
    if not isinstance(arguments, dict):
        arguments = {}
    urdf = arguments.get("urdf")
    if BODY_KEY in archive.keys:
        robot = BODY
        is_whole = isinstance(urdf, str)
    elif _ARM_KEY in archive.keys:
        robot = ARM
        is_whole = isinstance(urdf, str | None)
    else:
        robot = arguments.get("side", "")
        is_whole = isinstance(urdf, str | None) and robot in SIDES
    if not is_whole or not isinstance(arguments.get("robot"), str):
        needed = "URDF" if BODY_KEY in archive.keys else "side"
        raise archive.error(f"'settings' is not JSON with a robot and a {needed}. {_REMEDY}")
    return arguments, robot


def _other_tracks(archive: Archive) -> dict[str, Track]:
    tracks = {}
    for name in [key.removeprefix(_TRACK) for key in archive.keys if key.startswith(_TRACK)]:
        t = archive.numbers(f"track_t/{name}", (None,))
        values = archive.array(_TRACK + name)
        if values.shape[:1] != t.shape:
            raise archive.error(f"{_TRACK + name!r} has other rows than times. {_REMEDY}")
        track = Track(t, values)
        if f"track_names/{name}" in archive.keys:
            track = replace(track, names=tuple(archive.texts(f"track_names/{name}", values.shape[1:2])))
        if f"track_status/{name}" in archive.keys:
            track = replace(track, status=archive.texts(f"track_status/{name}", t.shape))
        tracks[name] = track
    return tracks


def _body_tracks(archive: Archive, joints: Track) -> dict[str, Track]:
    t = joints.t
    hands = archive.numbers("input_hands", (len(t), 2, KEYPOINT_COUNT, 3))
    tracks = {
        f"human/{BODY}": _judged(archive, t, BODY_KEY, (len(POINTS), 3), "status"),
        "human/fitted": Track(t, archive.numbers("fitted_human", (len(t), len(POINTS), 3))),
        f"{BODY}/planted": Track(t, archive.flags("planted", (len(t), 2))),
    }
    for place, side in enumerate(SIDES):
        key = f"{side}_hand_status"
        status = archive.texts(key, (len(t),)) if key in archive.keys else None
        tracks[f"human/{side}"] = Track(t, hands[:, place], status=status)
    return tracks


def _arm_tracks(archive: Archive, joints: Track) -> dict[str, Track]:
    t = joints.t
    tracks = {}
    sides = archive.texts(_ARM_KEY, (None,))
    if not sides or set(sides).difference(SIDES):
        raise archive.error(f"{_ARM_KEY!r} is damaged. {_REMEDY}")
    for side in sides:
        tracks[f"human/{side}"] = _judged(archive, t, f"{side}_keypoints", (KEYPOINT_COUNT, 3), f"{side}_hand_status")
        tracks[f"{side}/target"] = _judged(archive, t, f"{side}_target", (7,), f"{side}_arm_status")
    if "input_head" in archive.keys:
        tracks[HEAD] = Track(t, archive.numbers("input_head", (len(t), 7)))
    return tracks


def _judged(archive: Archive, t: Array, key: str, shape: tuple[int, ...], status_key: str) -> Track:
    return Track(t, archive.numbers(key, (len(t), *shape)), status=archive.texts(status_key, (len(t),)))


def _hand_tracks(side: str, archive: Archive, joints: Track) -> dict[str, Track]:
    frames = len(joints.t)
    tracks = {f"human/{side}": _judged(archive, joints.t, "input_keypoints", (KEYPOINT_COUNT, 3), "status")}
    if "joint_commands" in archive.keys:
        commands = archive.numbers("joint_commands", joints.values.shape)
        valid = np.isfinite(commands).all(axis=1)
        if not valid.all():
            raise archive.error(f"row {valid.argmin()} of 'joint_commands' is not finite. {_REMEDY}")
        tracks[f"{side}/joint_commands"] = replace(joints, values=commands)
    if "simulated_object_position" in archive.keys:
        positions = archive.numbers("simulated_object_position", (frames, 3))
        quaternions = archive.numbers("simulated_object_quaternion", (frames, 4))
        tracks[SIMULATED] = Track(joints.t, np.hstack([positions, quaternions]))
    return tracks


def read_refinement(archive: Archive) -> dict[str, Any] | None:
    """Return the record of a file's refinement, if it has had one."""
    return _read_record(archive, "refinement", "`hand-retarget refine`")


def _read_record(archive: Archive, key: str, maker: str) -> dict[str, Any] | None:
    record = archive.json(key)
    if key in archive.keys and not isinstance(record, dict):
        raise archive.error(f"{key!r} is damaged. Make the file again with {maker}.")
    return record if isinstance(record, dict) else None


def _check_version(archive: Archive) -> None:
    if "format_version" not in archive.keys:
        raise archive.error("is not a motion file. Make one from a recording with `hand-retarget run`.")
    version = float(archive.numbers("format_version", ()))
    if version > FORMAT_VERSION:
        raise archive.error(
            f"has format_version {version:g}, and this release reads up to {FORMAT_VERSION}. Upgrade hand_retarget."
        )
    if version != FORMAT_VERSION:
        raise archive.error(f"format_version {version:g} does not exist. {_REMEDY}")
