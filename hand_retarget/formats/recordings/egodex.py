"""EgoDex's HDF5 files: a matrix for each of ARKit's joints in each frame, in the room's frame, y up, at 30 Hz."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import reading
from hand_retarget.core.transforms import Array, to_poses
from hand_retarget.formats.archive import check_unpacked
from hand_retarget.formats.recordings.foreign import A_ROBOTS_MOTION, SAVE_ARRAYS, lacking
from hand_retarget.formats.recordings.point_names import in_hand_order, of_side
from hand_retarget.formats.recordings.raw import RawRecording, plain
from hand_retarget.human.keypoints import LAYOUTS

RATE_HZ = 30.0
LEAST_CONFIDENCE = 0.1
_LEAST_CHUNK_BYTES = 8
"""What a chunk that was really written takes of its file."""


def read_egodex(path: Path, side: str | None) -> RawRecording:
    """Read one hand and the head. A frame is lost if the tracker has next to no confidence in its wrist."""
    import h5py

    with reading(path) as stream:
        try:
            with h5py.File(stream, "r") as file:
                return _read(path, file, side)
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
            raise InputError(f"is not a whole HDF5 file ({str(error)[:200]}). Copy it again.") from None


def _read(path: Path, file: Any, side: str | None) -> RawRecording:
    if "data" in file and "transforms" not in file:  # As in robomimic's and Isaac Lab's demonstrations.
        raise InputError(f"has a group 'data' and no 'transforms', so it {A_ROBOTS_MOTION}")
    if not _is_own(file, "transforms"):
        raise InputError(lacking("has no group 'transforms', as EgoDex's files do", file, SAVE_ARRAYS))
    transforms = file["transforms"]
    names = {plain(name): name for name in transforms}
    labels, stated = of_side(names, side)
    joints = [names[label] for label in in_hand_order(labels)]
    wrists = _numbers(path, transforms, joints[0], (None, 4, 4))
    points = np.stack([_numbers(path, transforms, name, wrists.shape)[:, :3, 3].copy() for name in joints], axis=1)
    if _is_own(file, "confidences") and joints[0] in file["confidences"]:
        points[_numbers(path, file["confidences"], joints[0], (len(points),)) < LEAST_CONFIDENCE] = np.nan
    heads = None
    if "camera" in names and len(points):
        heads = _head_poses(_numbers(path, transforms, names["camera"], wrists.shape))
    return RawRecording(points, sides=[stated], head_poses=heads, axes="y_up", is_in_order=True, rate_hz=RATE_HZ)


@np.errstate(all="ignore")
def _head_poses(cameras: Array) -> Array:
    """Give the camera the room's own axes. EgoDex's has y down and z forward, while ARKit's has y up already."""
    if np.nansum(cameras[:, 1, 1]) < 0.0:
        cameras = cameras @ np.diag([1.0, -1.0, -1.0, 1.0])
    return to_poses(cameras)


def _is_own(group: Any, name: str) -> bool:
    """A link could lead to any other file."""
    import h5py

    return isinstance(group.get(name, getlink=True), h5py.HardLink)


def _numbers(path: Path, group: Any, name: str, shape: tuple[int | None, ...]) -> Array:
    """Read a data set, once its description shows what that will take."""
    if not _is_own(group, name) or group[name].external or group[name].is_virtual:
        raise InputError(f"keeps {name!r} in another file. Save it whole.")
    values = group[name]
    if values.dtype.kind not in "fiu":  # One element of an array type or a compound one may be gigabytes.
        raise InputError(f"{values.name} does not hold plain numbers. Save it as float32 or float64.")
    if values.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, values.shape, strict=True)):
        wanted = str(shape).replace("None", "frames")
        raise InputError(f"{values.name} has shape {values.shape}. Save it with shape {wanted}.")
    check_unpacked(path, max(LAYOUTS) * 8 * values.size)
    if values.chunks:
        _check_chunks(path, values)
    return np.asarray(values[()], np.float64)


def _check_chunks(path: Path, values: Any) -> None:
    """A chunk is unpacked whole, through every filter, and HDF5 takes memory even for one that was never written."""
    check_unpacked(path, max(LAYOUTS) * 8 * math.prod(values.chunks))
    count = math.prod(math.ceil(size / chunk) for size, chunk in zip(values.shape, values.chunks, strict=True))
    if count * _LEAST_CHUNK_BYTES > path.stat().st_size:
        raise InputError(f"{values.name} has more chunks than the file can hold. Save it whole.")
    properties = values.id.get_create_plist()
    filters = [properties.get_filter(place)[0] for place in range(properties.get_nfilters())]
    if len(set(filters)) < len(filters):
        raise InputError(f"{values.name} is compressed more than once. Save it plainly.")
