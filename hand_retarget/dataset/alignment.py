"""Bring an episode's tracks onto one grid of times, by the stamps that their sources gave them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.dataset.sources import POSE_NAMES, Part, Streams
from hand_retarget.episode.tracks import Track

ACTION = "action"
STATE = "observation.state"
LONGEST_S = 2000.0
"""Beyond this, LeRobot's float32 timestamps no longer find their pictures."""
_MOVED_RAD = 0.03
_MOVED_M = 0.005
_MARGIN_S = 0.2
_SILENT_S = 0.25


@dataclass
class Table:
    """An episode with a row for each frame. `pictures` has the number of the picture that each camera shows in it."""

    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    pictures: dict[str, NDArray[np.intp]] = field(default_factory=dict)
    report: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[ACTION])

    def extend(self, column: str, values: Array, names: list[str], dtype: type = np.float32) -> None:
        """Add to a column's vectors."""
        self.columns[column] = np.hstack([self.columns.get(column, values[:, :0]), values]).astype(dtype)
        self.names[column] = self.names.get(column, []) + names


def aligned(streams: Streams, fps: int, trims: bool, with_wrist: bool) -> Table:
    """Return the stretch in which every track is running.

    The state is interpolated to each frame's time, the action is the last command by then, and a picture the nearest.
    """
    t = _grid(streams, fps)
    table = Table()
    if trims:
        t, table.report["trimmed_frames"] = (kept := t[_active(streams, t, fps)]), len(t) - len(kept)
    for name, part in streams.parts.items():
        names = [f"{joint}.pos" for joint in part.commands.names]
        commands = _commands(part, t)
        table.extend(ACTION, commands, names)
        table.extend(STATE, _interpolated(part.measured, t) if part.measured else commands, names)
        if part.forces:
            table.extend("forces", _interpolated(part.forces, t), list(part.forces.names))
        if with_wrist and name not in ("arm", "body") and not part.wrist:
            raise InputError(f"It has no pose of the {name} wrist. Leave --wrist out.")
        for column in (("wrists", ACTION, STATE) if with_wrist else ("wrists",)) if part.wrist else ():
            assert part.wrist
            table.extend(column, _poses(part.wrist, t), [f"{name}_wrist.{axis}" for axis in POSE_NAMES])
        if silent := int((np.abs(_offsets_s(part.measured or part.commands, t)) > _SILENT_S / 2).sum()):
            table.report.setdefault("frames_without_joint_states", {})[name] = silent
    table.extend("source_time", t[:, None], ["seconds"], np.float64)
    for name, camera in streams.cameras.items():
        rows = _nearest(camera.t, t)
        offsets_s = _offsets_s(camera, t)
        table.pictures[name] = camera.values[rows]
        table.extend("picture_offsets", offsets_s[:, None], [name])
        table.report.setdefault("cameras", {})[name] = {
            "repeated": int((np.diff(rows) == 0).sum()),
            "skipped": int(np.maximum(np.diff(rows) - 1, 0).sum()),
            "missing": int((np.abs(offsets_s) > 0.5 / fps + 1e-6).sum()),
        }
    return table


def _grid(streams: Streams, fps: int) -> Array:
    """The grid is in step with the first camera, whose jitter would otherwise repeat some pictures and skip others."""
    tracks = [*(part.measured or part.commands for part in streams.parts.values()), *streams.cameras.values()]
    if not all(len(track.t) for track in tracks):
        raise InputError("It has no usable frame.")
    start_s = max(track.t[0] for track in tracks)
    end_s = min(track.t[-1] for track in tracks)
    slack = 1e-3
    if end_s - start_s > LONGEST_S:
        raise InputError(f"It lasts {end_s - start_s:.0f} s. Record episodes of under {LONGEST_S:g} s.")
    for camera in list(streams.cameras.values())[:1]:
        beat = np.exp(2j * np.pi * fps * (camera.t - start_s)).mean()
        start_s += ((np.angle(beat) / (2 * np.pi) + slack) % 1.0 - slack) / fps if abs(beat) > 0.5 else 0.0
    t = start_s + np.arange(np.floor((end_s - start_s) * fps + slack) + 1) / fps
    if len(t) < 2:
        raise InputError("Its joint states and pictures have under two frames in common.")
    return np.asarray(t)


def _active(streams: Streams, t: Array, fps: int) -> slice:
    """Return the frames from just before the first motion to just after the last."""
    parts = streams.parts.values()
    motions = [_commands(part, t) / _MOVED_RAD for part in parts]
    motions += [_poses(part.wrist, t) / np.repeat([_MOVED_M, _MOVED_RAD / 2], [3, 4]) for part in parts if part.wrist]
    motion = np.hstack(motions)
    margin = round(_MARGIN_S * fps)
    has_begun, is_unfinished = ((np.abs(motion - motion[end]) > 1.0).any(axis=1) for end in (0, -1))
    if not (has_begun.any() and is_unfinished.any()):
        raise InputError("The robot never moves in it, so nothing is left after trimming.")
    first, last = sorted((int(has_begun.argmax()), int(np.flatnonzero(is_unfinished)[-1])))
    return slice(max(first - margin, 0), last + 1 + margin)


def _commands(part: Part, t: Array) -> Array:
    """Until a robot is first commanded, it is left where it is."""
    commands = part.commands.at(t)
    return np.where(np.isnan(commands), _interpolated(part.measured or part.commands, t), commands)


def _interpolated(track: Track, t: Array) -> Array:
    return np.column_stack([np.interp(t, track.t, column) for column in track.values.T])


def _poses(track: Track, t: Array) -> Array:
    """A quaternion keeps its sign from one row to the next, and starts with a positive w."""
    poses = track.values.copy()
    flips = np.append(poses[0, 6], (poses[1:, 3:] * poses[:-1, 3:]).sum(axis=1)) < 0.0
    poses[:, 3:] *= np.cumprod(np.where(flips, -1.0, 1.0))[:, None]
    poses = _interpolated(Track(track.t, poses), t)
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return poses


def _nearest(times: Array, t: Array) -> NDArray[np.intp]:
    return np.searchsorted(times[:-1] + np.diff(times) / 2, t)


def _offsets_s(track: Track, t: Array) -> Array:
    return np.asarray(track.t[_nearest(track.t, t)] - t)
