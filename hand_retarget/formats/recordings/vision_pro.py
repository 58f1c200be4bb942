"""A Vision Pro's matrices, as avp_stream gives them and as the app Tracking Streamer saves them.

In both, a hand is a wrist's matrix in the room, and a matrix for each joint in the wrist's frame.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array, apply, to_poses
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings.point_names import in_hand_order
from hand_retarget.formats.recordings.raw import RawRecording, as_frames, check_lost_frames, chosen_side
from hand_retarget.human.keypoints import KEYPOINT_COUNT, WRIST

_JOINTS = 25
"""Any further ones are on the forearm."""
_IN_THE_HEAD_M = 0.03


def stream_prefix(archive: Archive) -> str | None:
    """Return what comes before avp_stream's names in an `.npz` file, often nothing; or None if it has none of them."""
    for key in map(str.lower, archive.keys):
        for side in SIDES:
            prefix = key.removesuffix(f"{side}_fingers")
            if prefix != key and archive.find(f"{prefix}{side}_wrist"):
                return prefix
    return None


@np.errstate(all="ignore")
def read_stream(archive: Archive, prefix: str, side: str | None) -> RawRecording:
    """Read avp_stream's entries, stacked over the frames. It has turned the room's axes, and the head's own alike."""
    side = chosen_side(side, [one for one in SIDES if archive.find(f"{prefix}{one}_fingers")])

    def entry(name: str, *shape: int | None) -> Array:
        return archive.numbers(archive.find(prefix + name) or prefix + name, (*shape, 4, 4))

    joints = entry(f"{side}_fingers", None, None)[:, :_JOINTS]
    wrists = entry(f"{side}_wrist", len(joints))
    points = as_frames(wrists[:, None] @ joints, f"'{side}_fingers'")
    heads = entry("head", len(joints)) if archive.find(f"{prefix}head") else None
    return _with_head(RawRecording(points, sides=[side], axes="y_forward", is_in_order=True), heads)


def is_app_line(record: dict[str, Any]) -> bool:
    """Return whether a frame of JSON, with plain keys, is one that the app has saved."""
    hands = [record.get(f"{side}_hand") for side in SIDES]
    return "head_matrix" in record or any(isinstance(hand, dict) and "thumb_knuckle" in hand for hand in hands)


@np.errstate(all="ignore")
def read_app_lines(records: Iterable[dict[str, Any]], side: str | None) -> RawRecording:
    """Read the app's `tracking.jsonl`, whose keys are plain. It is in ARKit's own axes."""
    times = []
    heads = []
    hands: dict[str, dict[int, Array]] = {one: {} for one in SIDES}
    try:
        for frame, record in enumerate(records):
            times.append(float(record["timestamp"]))
            heads.append(_matrix(record.get("head_matrix")))
            for one, by_frame in hands.items():
                if record.get(f"{one}_hand"):
                    by_frame[frame] = _points(record[f"{one}_hand"])
            check_lost_frames(len(times), max(map(len, hands.values())))
    except (KeyError, TypeError, ValueError, OverflowError, AttributeError):
        raise InputError(
            "is not laid out as Tracking Streamer's frames are, with a timestamp and 16 numbers for each joint. "
            "For another tracker, write each frame as in docs/sources.md."
        ) from None
    side = chosen_side(side, [one for one in SIDES if hands[one]])
    points = np.full((len(times), KEYPOINT_COUNT, 3), np.nan)
    points[list(hands[side])] = list(hands[side].values())
    raw = RawRecording(points, np.array(times), "s", [side], axes="y_up", is_in_order=True)
    return _with_head(raw, np.array(heads))


def _with_head(raw: RawRecording, heads: Array | None) -> RawRecording:
    """Add the head's (frames, 4, 4). The headset flags no hand as lost, but may put one that it cannot see there."""
    if heads is None or not np.isfinite(heads).any():
        return raw
    is_unseen = np.linalg.norm(raw.points[:, WRIST] - heads[:, :3, 3], axis=1) < _IN_THE_HEAD_M
    return raw._replace(points=np.where(is_unseen[:, None, None], np.nan, raw.points), head_poses=to_poses(heads))


def _points(hand: dict[str, Any]) -> Array:
    wrist, *joints = (_matrix(hand[name]) for name in in_hand_order(list(hand)))
    in_wrist = [np.zeros(3), *(joint[:3, 3] for joint in joints)]
    return apply(wrist, in_wrist).reshape(KEYPOINT_COUNT, 3)


def _matrix(by_columns: Any) -> Array:
    if by_columns is None:
        return np.full((4, 4), np.nan)
    return np.array(by_columns, np.float64).reshape(4, 4).T
