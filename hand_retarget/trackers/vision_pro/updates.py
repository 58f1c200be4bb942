"""The app's messages. Their axes are WebXR's: x right, y up and z backward."""

from __future__ import annotations

from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array, apply, to_poses
from hand_retarget.trackers.bridge import Sample, checked

METHOD = "/handtracking.HandTrackingService/StreamHandUpdates"
_JOINTS = 25
"""They are in WebXR's order. The forearm, markers and a stylus may follow."""
_CELLS = [f"m{row}{column}" for row in range(4) for column in range(4)]
_FIELDS = {
    "Matrix": dict.fromkeys(_CELLS, "float"),
    "Skeleton": {"joints": "Matrix"},
    "Hand": {"wrist": "Matrix", "skeleton": "Skeleton"},
    "Update": {"left": "Hand", "right": "Hand", "head": "Matrix"},
}
"""Each message's fields and their types, in the order of their numbers."""
_GREETING = 888.0
"""The app knows a client's request by this value in the head's first cell."""
_REVISION = 25_000.0
"""The revision of the protocol that is spoken here. The app sends only empty updates to a client that is too old."""
_FORWARD_FROM_Y_UP = np.array([[0.0, 0, -1, 0], [-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def update_type() -> Any:
    """Return the protobuf class of both the request and the replies."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="updates.proto", syntax="proto3")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, (field_name, kind) in enumerate(fields.items(), 1):
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if field_name == "joints" else field.LABEL_OPTIONAL
            if kind == "float":
                field.type = field.TYPE_FLOAT
            else:
                field.type = field.TYPE_MESSAGE
                field.type_name = f".{kind}"
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Update"))


def request(kind: Any, own_address: str) -> bytes:
    """Return the stream's request. The app reads it from the head's cells, and shows its wearer the address."""
    head = {"m00": _GREETING, "m30": _REVISION}
    for cell, number in zip(("m01", "m02", "m03", "m10"), own_address.split("."), strict=True):
        head[cell] = float(number)
    return bytes(kind(head=head).SerializeToString())


class Changes:
    """The app repeats the last pose of a hand that it has lost. So only what differs from the last update counts."""

    def __init__(self) -> None:
        self._last: dict[str, Array] = {}

    def read(self, update: Any) -> Sample:
        """Return what is new in an update, in ROS's axes."""
        if not update.HasField("head"):
            raise InputError("The app sends empty updates, as it does to a client that is too old. Upgrade this one.")
        found = {str(side): _points(getattr(update, side), side) for side in SIDES}
        found["head"] = to_poses(_FORWARD_FROM_Y_UP @ _matrix(update.head, "head") @ _FORWARD_FROM_Y_UP.T)
        new = {}
        for name, values in found.items():
            if name in self._last and (values != self._last[name]).any():
                new[name] = values
        self._last = found
        return Sample({side: new[side] for side in SIDES if side in new}, new.get("head"))


def _points(hand: Any, side: str) -> Array:
    joints = hand.skeleton.joints[:_JOINTS]
    if len(joints) < _JOINTS:
        raise InputError(f"An update's {side} hand does not have {_JOINTS} joints.")
    in_wrist = checked(np.array([(joint.m03, joint.m13, joint.m23) for joint in joints]), f"An update's {side} hand")
    return apply(_FORWARD_FROM_Y_UP @ _matrix(hand.wrist, f"{side} wrist"), in_wrist)


def _matrix(message: Any, name: str) -> Array:
    rows = np.reshape([getattr(message, cell) for cell in _CELLS[:12]], (3, 4))
    return np.vstack([checked(rows, f"An update's {name}"), (0.0, 0.0, 0.0, 1.0)])
