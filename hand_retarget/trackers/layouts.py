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
    by_side = _named_hands(message) if hasattr(message, "is_valid") else _ordered_hands(message)
    hands: dict[str, Array | None] = {}
    for side, points in by_side.items():
        is_tracked = points.any(axis=1).all()  # A lost joint is at the origin.
        hands[side] = _with_wrist(checked(points, "A hand")) if is_tracked else None
    return Sample(hands)


def _named_hands(message: Any) -> dict[str, Array]:
    """Read the layout in which each pose has a name and a flag."""
    points = _positions(message.pose)
    names = np.array(message.name, str)
    is_valid = np.array(message.is_valid, bool)
    is_consistent = len(names) == len(points) == len(is_valid)
    hands: dict[str, Array] = {}
    for side in SIDES:
        rows = np.flatnonzero(np.char.startswith(names, f"{side}_"))
        if not is_consistent or len(rows) != _JOINTS:
            raise InputError(f"A message does not have {_JOINTS} named poses for each hand.")
        hands[side] = np.where(is_valid[rows, None], points[rows], 0.0)
    return hands


def _ordered_hands(message: Any) -> dict[str, Array]:
    """Read the layouts that are a plain list of poses. The one without wrists has the right hand first."""
    points = _positions(message.poses)
    half = len(points) // 2
    if len(points) == 2 * _JOINTS:
        return {"left": points[:half], "right": points[half:]}
    if len(points) == 2 * (_JOINTS - 1):
        return {"right": points[:half], "left": points[half:]}
    raise InputError(f"A message has {len(points)} poses, where Isaac Teleop sends 48 or 50.")


def _with_wrist(points: Array) -> Array:
    """Return a hand's 25 points. The oldest layout leaves the wrist out, so it is estimated."""
    if len(points) == _JOINTS:
        return points
    bases = points[_METACARPALS].mean(axis=0)
    knuckles = points[_KNUCKLES].mean(axis=0)
    return np.vstack([bases - _WRIST_BEHIND * (knuckles - bases), points])


def read_manus(message: Any) -> Sample:
    """Read a ManusGlove. Its nodes may come in any order, so each finger is followed from its tip to the wrist."""
    side = message.side.lower()
    if side not in SIDES:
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
