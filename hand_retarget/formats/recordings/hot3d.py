"""HOT3D's `mano_hand_pose_trajectory.jsonl`, whose fingers are 15 PCA values and so need MANO's model files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.formats.recordings.raw import RawRecording, check_lost_frames, chosen_side
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.source import Source

_SAME_FRAME_NS = 1_000_000
"""Aria's cameras each get a line, a tenth of a millisecond apart."""


def read_hot3d(records: Iterable[dict[str, Any]], side: str | None, source: Source) -> RawRecording:
    """Read one hand from the lines, whose keys are plain. The hand numbered 0 is the left."""
    lines: list[tuple[int, dict[str, Any]]] = []
    seen = 0
    try:
        for record in records:
            if not lines or not 0 <= record["timestamp_ns"] - lines[-1][0] < _SAME_FRAME_NS:
                lines.append((int(record["timestamp_ns"]), dict(record["hand_poses"])))
                if record["hand_poses"]:
                    seen += 1
                check_lost_frames(len(lines), seen)
        present = [one for number, one in enumerate(SIDES) if any(str(number) in hands for _, hands in lines)]
        side = chosen_side(side, present)
        preset = {} if "preset" in source.model_fields_set else {"preset": "hot3d"}
        decoder = ManoDecoder(side, source.model_copy(update=preset))
        key = str(SIDES.index(side))
        points = [
            decoder.keypoints(_pose(hands[key])) if key in hands else np.full((KEYPOINT_COUNT, 3), np.nan)
            for _, hands in lines
        ]
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            "is not laid out as HOT3D's hand poses are: a timestamp_ns, and each hand's pose, betas and wrist_xform. "
            "Give its mano_hand_pose_trajectory.jsonl."
        ) from None
    return RawRecording(
        np.array(points), np.array([at_ns - lines[0][0] for at_ns, _ in lines], np.float64), "ns", [side], "MANO"
    )


def _pose(hand: dict[str, Any]) -> dict[str, Any]:
    from scipy.spatial.transform import Rotation

    if "joint_angles" in hand:
        raise InputError(
            "holds HOT3D's UmeTrack joint angles, which need UmeTrack's own model. "
            "Give mano_hand_pose_trajectory.jsonl from the same folder."
        )
    root = hand["wrist_xform"]  # Despite its name, it is MANO's root.
    turn = Rotation.from_quat(np.roll(root["q_wxyz"], -1)).as_rotvec()
    return {"hand_pca": hand["pose"], "betas": hand["betas"], "global_orient": turn, "transl": root["t_xyz"]}
