"""Motion capture in BVH, which states neither its units nor which way is up.

Any joint may have position channels, and lists its rotations in its own order.
"""

from __future__ import annotations

import io
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import as_text, read_file
from hand_retarget.core.transforms import Array
from hand_retarget.formats.archive import check_unpacked
from hand_retarget.formats.recordings.raw import check_line_lengths

_LARGEST_BYTES = 512 << 20
_LONGEST_HIERARCHY = 1 << 20
_MOST_JOINTS = 2000
_JOINT_BYTES = 12 * 8
"""A joint's position and rotation in one frame."""
_SCRATCH_JOINTS = 4
"""Posing one joint takes as much memory as keeping this many."""
_FIRST_FRAMES = 10
_LEAP_SHARE = 0.1
_LEAP_RATIO = 5.0
"""A step is a leap if it is over that share of the skeleton's size, and this many times the steps after it."""
_MOTION = re.compile(r"\bMOTION\s+Frames\s*:?\s*(\d{1,18})\s+Frame\s+Time\s*:?\s*(\S+)", re.IGNORECASE)
_STATEMENT = re.compile(r"[{}]|[^{}\s][^{}\r\n]*")
_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_ANKLE = re.compile("foot|ankle", re.IGNORECASE)


@dataclass
class _Joint:
    """A joint or an end site. `columns` gives each channel's place in a frame's row, in the file's order."""

    name: str
    parent: int | None
    offset: Array = field(default_factory=lambda: np.zeros(3))
    columns: dict[str, int] = field(default_factory=dict)


def read_bvh(path: Path) -> tuple[list[str], Array, float]:
    """Read a skeleton's motion.

    Returns:
        The joints' names, their (frames, joints, 3) positions in the file's unit, and the frame rate in hertz. An end
        site is among the joints, and is named for what it is if it is a fingertip or a toe.
    """
    text = as_text(read_file(path, _LARGEST_BYTES))
    motion = _MOTION.search(text, 0, _LONGEST_HIERARCHY)
    if motion is None:
        raise _damaged("it has no lines MOTION, Frames and Frame Time")
    joints = _hierarchy(text[: motion.start()])
    step_s = _numbers([motion[2]])[0]
    if not 0.0 < step_s < np.inf:
        raise InputError("has no Frame Time. Give the seconds from one frame to the next.")
    frames = text[motion.end() :]
    check_line_lengths(frames)
    line_count = max(frames.count("\n"), frames.count("\r"))
    check_unpacked(path, line_count * (len(joints) + _SCRATCH_JOINTS) * _JOINT_BYTES)
    rows = _rows(frames, int(motion[1]), sum(len(joint.columns) for joint in joints))
    return [joint.name for joint in joints], _positions(joints, rows), 1.0 / step_s


def begins_with_a_rest_pose(positions: Array) -> bool:
    """Return whether the first of (frames, joints, 3) is no part of the motion, as in CMU's and Noitom's files."""
    if len(positions) < 3:
        return False
    steps = np.linalg.norm(np.diff(positions[:_FIRST_FRAMES], axis=0), axis=2).max(axis=1)
    size = np.ptp(positions[1], axis=0).max()
    return bool(steps[0] > _LEAP_SHARE * size and steps[0] > _LEAP_RATIO * steps[1:].max())


def _hierarchy(text: str) -> list[_Joint]:
    """Return the joints, each after its parent."""
    joints: list[_Joint] = []
    opened: list[int] = []
    channel_count = 0
    for statement in _STATEMENT.findall(text):
        keyword, *words = statement.split()
        keyword = keyword.upper()
        parent = opened[-1] if opened else None
        if keyword == "ROOT" and joints:
            raise InputError("holds several skeletons. Export one person to each file.")
        if keyword in ("ROOT", "JOINT"):
            joints.append(_Joint(" ".join(words), parent))
        elif keyword == "END" and parent is not None:
            joints.append(_Joint(_end_name(joints[parent].name), parent))
        elif keyword == "{" and joints:
            opened.append(len(joints) - 1)
        elif keyword == "}" and opened:
            opened.pop()
        elif keyword == "OFFSET" and opened and len(words) >= 3:
            joints[opened[-1]].offset = _numbers(words[:3])  # SOMA's have three angles after these.
        elif keyword == "CHANNELS" and opened:
            channels = _channels(words)
            joints[opened[-1]].columns = {name: channel_count + place for place, name in enumerate(channels)}
            channel_count += len(channels)
        elif joints:
            raise _damaged(f"its hierarchy has the line {statement[:40]!r}")
        if len(joints) > _MOST_JOINTS:
            raise InputError(f"has over {_MOST_JOINTS} joints. Export the body's skeleton alone.")
    if opened or not channel_count or channel_count != sum(len(joint.columns) for joint in joints):
        raise _damaged("its hierarchy is incomplete")
    return joints


def _channels(words: list[str]) -> list[str]:
    """Return the names that follow a count."""
    names = [word.lower() for word in words[1:]]
    if words[:1] != [str(len(names))] or not all(map(_CHANNEL.fullmatch, names)):
        raise _damaged(f"it has the channels {' '.join(words)[:80]!r}")
    return names


def _end_name(parent: str) -> str:
    """Name an end site, since some skeletons have no joint at a fingertip or a toe."""
    if parent.endswith("3"):
        return parent.removesuffix("3") + "End"
    if _ANKLE.search(parent):
        return _ANKLE.sub("ToeEnd", parent)
    return ""


def _rows(text: str, stated_frames: int, width: int) -> Array:
    """Return (frames, channels). Some programs count one frame more than they write."""
    if not text.strip():
        raise InputError("has no frames. Record it again.")
    if "." not in text:
        text = text.replace(",", ".")
    try:
        rows = np.loadtxt(io.StringIO(text, newline=None), comments=None, ndmin=2)
    except ValueError as error:
        raise _damaged(f"in its frames, {str(error).partition(';')[0][:120]}") from None
    if rows.shape[1] != width:
        raise _damaged(f"its frames have {rows.shape[1]} numbers for {width} channels")
    if len(rows) < stated_frames - 1:
        raise _damaged(f"it has {len(rows)} of its {stated_frames} frames")
    return rows


@np.errstate(all="ignore")
def _positions(joints: list[_Joint], rows: Array) -> Array:
    positions = np.empty((len(joints), len(rows), 3))
    rotations = np.empty((len(joints), len(rows), 3, 3))
    for place, joint in enumerate(joints):
        position = _translation(joint, rows)
        rotation = np.tile(np.eye(3), (len(rows), 1, 1))
        if joint.parent is not None:
            rotation = rotations[joint.parent]
            position = positions[joint.parent] + np.einsum("fij,fj->fi", rotation, position)
        for channel, column in joint.columns.items():
            if channel.endswith("rotation"):
                rotation = rotation @ _turns("xyz".index(channel[0]), np.radians(rows[:, column]))
        positions[place] = position
        rotations[place] = rotation
    return positions.swapaxes(0, 1)


def _translation(joint: _Joint, rows: Array) -> Array:
    """Return (frames, 3): a joint's place in its parent's frame.

    Position channels replace the offset. Channels that are zero throughout would leave a bone without length, so
    their writer means them to be added to it.
    """
    translation = np.tile(joint.offset, (len(rows), 1))
    columns = {"xyz".index(name[0]): column for name, column in joint.columns.items() if name.endswith("position")}
    values = rows[:, list(columns.values())]
    if values.any():
        translation[:, list(columns)] = values
    return translation


def _turns(axis: int, angles_rad: Array) -> Array:
    """Return (frames, 3, 3): rotations about x, y or z."""
    first = (axis + 1) % 3
    second = (axis + 2) % 3
    turns = np.tile(np.eye(3), (len(angles_rad), 1, 1))
    turns[:, first, first] = np.cos(angles_rad)
    turns[:, first, second] = -np.sin(angles_rad)
    turns[:, second, first] = np.sin(angles_rad)
    turns[:, second, second] = np.cos(angles_rad)
    return turns


def _numbers(words: list[str]) -> Array:
    try:
        return np.array([float(word.replace(",", ".")) for word in words])
    except ValueError:
        raise _damaged(f"it has {' '.join(words)[:40]!r} where it needs numbers") from None


def _damaged(reason: str) -> InputError:
    return InputError(f"is not a whole BVH file: {reason}. Export it again.")
