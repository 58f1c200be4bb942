"""HaWoR's `world_space_res.pth`: both hands' MANO poses, the left first, in the frame of the video's first picture."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import read_file
from hand_retarget.formats.joblib_arrays import read_joblib_arrays
from hand_retarget.formats.recordings.poses import decode_hawor
from hand_retarget.formats.recordings.raw import RawRecording, chosen_side
from hand_retarget.human.source import Source

_WIDTHS = {"transl": 3, "global_orient": 3, "hand_pose": 45, "betas": 10}
"""The file's entries in their order. A last one says which frames are valid."""
_ROWS = {"left": 0, "right": 1}
_RATE_HZ = 30.0
"""HaWoR resamples every video to this."""
_REMEDY = "Give HaWoR's world_space_res.pth, or save the keypoints as an .npz file."


def read_hawor(path: Path, side: str | None, source: Source) -> RawRecording:
    """Decode one hand. Its axes are a camera's, unless the user has named others."""
    content = read_file(path)
    try:
        *poses, is_valid = read_joblib_arrays(io.BytesIO(content))
    except Exception as error:  # A damaged pickle can raise any kind.
        raise InputError(f"is not a list of arrays from joblib ({str(error)[:200]}). {_REMEDY}") from error
    shapes = [(*is_valid.shape, width) for width in _WIDTHS.values()]
    if is_valid.ndim != 2 or len(is_valid) != len(_ROWS) or [one.shape for one in poses] != shapes:
        raise InputError(f"does not hold two hands' translations, turns, poses, shapes and flags. {_REMEDY}")
    if is_valid.size == 0:
        raise InputError("has no frames. Record it again.")
    side = chosen_side(side, list(_ROWS))

    if "axes" not in source.model_fields_set:
        source = source.model_copy(update={"axes": "optical"})
    row = _ROWS[side]
    values = {name: one[row].astype(np.float64) for name, one in zip(_WIDTHS, poses, strict=True)}
    raw = decode_hawor(values, side, source)
    raw.points[is_valid[row] == 0] = np.nan
    return raw._replace(t=np.arange(len(raw.points)) / _RATE_HZ, time_units="s", axes="ros")
