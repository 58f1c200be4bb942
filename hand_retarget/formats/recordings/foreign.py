"""Files that users have, but that are no recording that we can read: what each is, and what to give instead."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import reading
from hand_retarget.formats.archive import listed

SAVE_ARRAYS = (
    "Load it in the program that made it, and save its arrays with numpy.savez: 'keypoints' (frames, 21, 3) and 't' "
    "for a hand, or 'joint_names', 'positions' and 't' for a body, or poses as in docs/mano.md."
)
A_ROBOTS_MOTION = "seems to be a robot's motion or a data set of one. Give the recording of the human that it follows."
_EXPORT_BVH = "Export the skeleton's motion as BVH, from its own program or from Blender."
_RUN_A_TRACKER = "Run a hand tracker or a pose estimator on it, and give what that saves."
_HEAD_BYTES = 64
_ROBOT_ENTRY = re.compile(r"(\w*_)?(qpos|joint_pos|joint_angles|dof|dof_pos|dof_positions|ctrl|actions?)")


class _Kind(NamedTuple):
    """A kind of file, known by a pattern of its first bytes or by its name's ending."""

    noun: str
    remedy: str
    start: bytes | None = None
    suffixes: tuple[str, ...] = ()


_PICKLE = _Kind("a Python pickle, which is unsafe to load", SAVE_ARRAYS, rb"\x80[\x02-\x05]", (".pkl", ".pickle"))
_TORCH = _Kind(
    "a torch archive, such as a model's weights or results",
    SAVE_ARRAYS,
    rb"\x80\x02\x8a\nl\xfc\x9cF",  # Before it wrote ZIP archives, torch began a pickle with this number.
    (".pt", ".safetensors"),
)
_SPREADSHEET = _Kind("a spreadsheet", "Save it as CSV.", rb"\xd0\xcf\x11\xe0", (".xlsx", ".xls", ".ods"))
_ARCHIVE = _Kind(
    "a packed archive", "Unpack it, and give the recording in it.", rb"\x1f\x8b|7z\xbc|Rar!|\xfd7zXZ", (".tar", ".bz2")
)
_KINDS = (
    _Kind("a Git LFS pointer, and not the file itself", "Fetch it with `git lfs pull`.", rb"version https://git-lfs"),
    _Kind("a web page", "Download the raw file that it shows.", rb"(?i)\s*<(!doctype html|html)"),
    _TORCH,
    _PICKLE,
    _SPREADSHEET,
    _ARCHIVE,
    _Kind("an FBX scene", _EXPORT_BVH, rb"Kaydara FBX|; FBX", (".fbx",)),
    _Kind("a 3D scene", _EXPORT_BVH, rb"glTF|BLENDER", (".glb", ".gltf", ".dae", ".usd", ".usda", ".usdz", ".blend")),
    _Kind("a file of markers, which are not joints", _EXPORT_BVH, rb"PathFileType", (".c3d", ".trc")),
    _Kind("a motion capture program's own file", _EXPORT_BVH, None, (".amc", ".asf", ".mvn", ".mvnx", ".tak", ".calc")),
    _Kind("a video", _RUN_A_TRACKER, rb"\0...ftyp|RIFF....AVI |\x1aE\xdf\xa3", (".mp4", ".mov", ".avi", ".vrs")),
    _Kind("a picture", _RUN_A_TRACKER, rb"\x89PNG|\xff\xd8\xff|GIF8[79]a"),
    _Kind("a MATLAB file", "Save the keypoints with writematrix, one frame a row.", rb"MATLAB \d\.\d MAT", (".mat",)),
    _Kind("a Parquet table", "If it holds keypoints, save it as CSV.", rb"PAR1", (".parquet",)),
    _Kind("a ROS 1 bag", "Convert it with `rosbags-convert`.", rb"#ROSBAG V"),
    _Kind("a robot's description", "Give it to `init`, or as --urdf.", None, (".urdf", ".xacro")),
)


def refuse_foreign(path: Path) -> None:
    """Refuse a file of a kind that is known, but that no reader takes."""
    with reading(path) as stream:
        head = stream.read(_HEAD_BYTES)
    kind = _kind_of(path, head)
    is_hawors = kind is _PICKLE and path.suffix.lower() == ".pth"
    if kind and not is_hawors:
        raise InputError(f"{path}: is {kind.noun}. {kind.remedy}")


def lacking(wanted: str, names: Iterable[str], remedy: str) -> str:
    """Return the message for a file that has these entries, and none that is wanted."""
    names = list(names)
    if any(_ROBOT_ENTRY.fullmatch(name.lower()) for name in names):
        return f"{A_ROBOTS_MOTION} It has {listed(names, 8)}."
    if not names:
        return f"{wanted}. {remedy}"
    return f"{wanted}, only {listed(names)}. {remedy}"


def _kind_of(path: Path, head: bytes) -> _Kind | None:
    if head.startswith(b"PK"):
        return _of_zip(path)
    for kind in _KINDS:
        if kind.start and re.match(kind.start, head, re.DOTALL):
            return kind
    return _by_name(path)


def _by_name(path: Path) -> _Kind | None:
    return next((kind for kind in _KINDS if path.suffix.lower() in kind.suffixes), None)


def _of_zip(path: Path) -> _Kind | None:
    """Many formats are ZIP archives. A damaged one is left for its reader to describe."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return None
    if any(name.endswith("/data.pkl") for name in names):
        return _TORCH
    if "xl/workbook.xml" in names:
        return _SPREADSHEET
    if not names or any(name.endswith(".npy") for name in names):
        return None
    return _by_name(path) or _ARCHIVE
