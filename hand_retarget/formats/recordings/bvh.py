"""Motion capture in BVH, which states neither its units nor which way is up."""

from __future__ import annotations

import tempfile
import warnings
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import as_text, check_size, read_file
from hand_retarget.core.transforms import Array

UNITS_M = (1.0, 0.01, 0.001, 0.0254, 0.056444)
"""Metres, centimetres, millimetres, inches, and the unit of CMU's recordings."""
_LARGEST_BYTES = 512 << 20


def read_bvh(path: Path) -> tuple[list[str], Array, Array]:
    """Return the joints' names, their (frames, joints, 3) positions in the file's unit, and the times.

    An end site is kept where it is a fingertip or a toe that has no joint of its own.
    """
    import pybvh

    text = as_text(read_file(path, _LARGEST_BYTES))
    check_size(path, 128 * text.count("OFFSET") * text.count("\n"))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        copy = Path(folder, "motion.bvh")
        copy.write_text(text, "utf-8")
        try:
            motion = pybvh.read_bvh_file(copy)
            positions = np.asarray(motion.node_positions(), np.float64)
            names = [node.name for node in motion.nodes]
        except Exception as error:  # Its parser raises many kinds.
            reason = " ".join(str(error).replace(str(copy), path.name).split())[:200]
            raise InputError(f"is not a whole BVH file ({reason}). Export it again.") from None
    if not motion.frame_time > 0.0:
        raise InputError("has no Frame Time. Give the seconds from one frame to the next.")
    return [_named(name) for name in names], positions, motion.frame_time * np.arange(len(positions))


def _named(node: str) -> str:
    parent = node.removeprefix("EndSite")
    if parent == node:
        return node
    if parent.endswith("3"):
        return parent.removesuffix("3") + "End"
    if parent.endswith("Foot"):
        return parent.removesuffix("Foot") + "Toe"
    return node
