"""The messages of Isaac Teleop and of Manus gloves, whose layouts are their own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.trackers.bridge import Sample, checked

_JOINTS = 25
_METACARPALS = [4, 9, 14, 19]
_KNUCKLES = [5, 10, 15, 20]
_WRIST_BEHIND = 0.65
"""On a Quest, the wrist lies this many metacarpals' lengths behind their bases, to within a centimetre."""
_MANUS_CHAINS = ("thumb", "index", "middle", "ring", "pinky")


def read_isaac(message: Any) -> Sample:
    """Read any of the three layouts of `xr_teleop/hand`. A hand is lost if any of its joints is."""
    points = _positions(message.pose if hasattr(message, "is_valid") else message.poses)
    if hasattr(message, "is_valid"):
        names = np.array(message.name, str)
        is_valid = np.array(message.is_valid, bool)
        rows = {side: np.flatnonzero(np.char.startswith(names, f"{side}_")) for side in SIDES}
        if not len(names) == len(points) == len(is_valid) or any(len(own) != _JOINTS for own in rows.values()):
            raise InputError(f"A message does not have {_JOINTS} named poses for each hand.")
        hands = {str(side): np.where(is_valid[own, None], points[own], 0.0) for side, own in rows.items()}
    elif len(points) in (2 * _JOINTS, 2 * _JOINTS - 2):
        order = ("left", "right") if len(points) == 2 * _JOINTS else ("right", "left")
        hands = dict(zip(order, np.split(points, 2), strict=True))
    else:
        raise InputError(f"A message has {len(points)} poses, where Isaac Teleop sends 48 or 50.")
    return Sample(
        {side: _with_wrist(checked(own, "A hand")) if own.any(axis=1).all() else None for side, own in hands.items()}
    )


def _with_wrist(points: Array) -> Array:
    """The oldest layout leaves the wrist out."""
    if len(points) == _JOINTS:
        return points
    bases = points[_METACARPALS].mean(axis=0)
    knuckles = points[_KNUCKLES].mean(axis=0)
    return np.vstack([bases - _WRIST_BEHIND * (knuckles - bases), points])


def read_manus(message: Any) -> Sample:
    """Read a ManusGlove. Its nodes may come in any order, so each finger is followed from its tip to the wrist."""
    if (side := message.side.lower()) not in SIDES:
        raise InputError("A glove's side is neither Left nor Right.")
    by_id = {node.node_id: node for node in message.raw_nodes}
    parents = {node.parent_node_id for node in message.raw_nodes}
    tips = {node.chain_type.lower(): node for node in message.raw_nodes if node.node_id not in parents}
    try:
        nodes = [next(node for node in message.raw_nodes if node.chain_type.lower() == "hand")]
        for chain in _MANUS_CHAINS:
            digit = [tips[chain]]
            for _ in range(3):
                digit.insert(0, by_id[digit[0].parent_node_id])
            if digit[0].chain_type.lower() != chain:
                raise KeyError(chain)
            nodes += digit
    except (KeyError, StopIteration):
        raise InputError("A glove's raw_nodes lack the wrist, or four nodes of some digit.") from None
    return Sample({side: checked(_positions(node.pose for node in nodes), "A glove's skeleton")})


def _positions(poses: Iterable[Any]) -> Array:
    return np.array([(pose.position.x, pose.position.y, pose.position.z) for pose in poses]).reshape(-1, 3)
