"""EgoDex's HDF5 files: a matrix for each of ARKit's joints in each frame, all in the room's frame, at 30 Hz."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import check_size, reading
from hand_retarget.core.transforms import Array
from hand_retarget.formats.recordings.point_names import in_hand_order, of_side
from hand_retarget.formats.recordings.raw import RawRecording, plain
from hand_retarget.human.source import Source

RATE_HZ = 30.0
LEAST_CONFIDENCE = 0.1


def read_egodex(path: Path, side: str | None, source: Source) -> RawRecording:
    """Read one hand. A frame is lost if the tracker has next to no confidence in its wrist."""
    import h5py

    with reading(path) as stream:
        try:
            with h5py.File(stream, "r") as file:
                if not _is_own(file, "transforms"):
                    raise InputError(f"has no group 'transforms', as EgoDex's files do, only {list(file)}.")
                names = {plain(name): name for name in file["transforms"]}
                labels, stated = of_side(names, side)
                joints = [names[label] for label in in_hand_order(labels)]
                points = np.stack([_numbers(path, file["transforms"], name)[:, :3, 3] for name in joints], axis=1)
                if _is_own(file, "confidences") and joints[0] in file["confidences"]:
                    points[_numbers(path, file["confidences"], joints[0]) < LEAST_CONFIDENCE] = np.nan
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
            raise InputError(
                f"is not a whole HDF5 file with (frames, 4, 4) transforms ({error}). Copy it again."
            ) from None
    return RawRecording(points, np.arange(len(points)) / (source.rate_hz or RATE_HZ), "s", [stated])


def _is_own(group: Any, name: str) -> bool:
    """A link could lead to any other file."""
    import h5py

    return isinstance(group.get(name, getlink=True), h5py.HardLink)


def _numbers(path: Path, group: Any, name: str) -> Array:
    if not _is_own(group, name) or group[name].external or group[name].is_virtual:
        raise InputError(f"keeps {name!r} in another file. Save it whole.")
    check_size(path, 21 * 8 * group[name].size)
    return np.asarray(group[name][()], np.float64)
