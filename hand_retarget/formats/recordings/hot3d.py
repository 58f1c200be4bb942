"""HOT3D's `mano_hand_pose_trajectory.jsonl`, whose fingers are 15 PCA values and so need MANO's model files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.formats.recordings.raw import RawRecording
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.source import Source

_SAME_FRAME_NS = 1_000_000
"""Aria's cameras each get a line, a tenth of a millisecond apart."""


def read_hot3d(records: Iterable[dict[str, Any]], side: str | None, source: Source) -> RawRecording:
    """Read one hand from the lines, whose keys are plain. The hand numbered 0 is the left."""
    lines: list[tuple[int, dict[str, Any]]] = []
    try:
        for record in records:
            if not lines or not 0 <= record["timestamp_ns"] - lines[-1][0] < _SAME_FRAME_NS:
                lines.append((int(record["timestamp_ns"]), dict(record["hand_poses"])))
        present = [one for number, one in enumerate(SIDES) if any(str(number) in hands for _, hands in lines)]
        if side not in present and (side or len(present) != 1):
            raise InputError(f"has {' and '.join(present) or 'no'} hand poses. Choose among them with --side.")
        side = side or present[0]
        preset = {} if "preset" in source.model_fields_set else {"preset": "hot3d"}
        decoder = ManoDecoder(side, source.model_copy(update=preset))
        key = str(SIDES.index(side))
        points = [
            decoder.keypoints(_pose(hands[key])) if key in hands else np.full((KEYPOINT_COUNT, 3), np.nan)
            for _, hands in lines
        ]
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"is not laid out as HOT3D's hand poses are ({error!r}). Copy it again.") from None
    return RawRecording(
        np.array(points), np.array([at_ns - lines[0][0] for at_ns, _ in lines], np.float64), "ns", [side], "MANO"
    )


def _pose(hand: dict[str, Any]) -> dict[str, Any]:
    from scipy.spatial.transform import Rotation

    root = hand["wrist_xform"]  # Despite its name, it is MANO's root.
    turn = Rotation.from_quat(np.roll(root["q_wxyz"], -1)).as_rotvec()
    return {"hand_pca": hand["pose"], "betas": hand["betas"], "global_orient": turn, "transl": root["t_xyz"]}
