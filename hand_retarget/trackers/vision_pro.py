"""Apple's Vision Pro, through the package avp_stream and its app, Tracking Streamer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.robot.transforms import Array, from_xyz_rpy, to_poses
from hand_retarget.trackers.bridge import Bridge, Connection, Sample, Sink, checked

_POLL_S = 0.004
_FORWARD_FROM_Y = from_xyz_rpy((0.0, 0.0, 0.0), (0.0, 0.0, -np.pi / 2))
"""Its z is up, but the wearer faces along y, and so does the head's own frame."""


class VisionPro(Bridge):
    """The stream has no stamps, and repeats the last pose of a hand that is lost. So only a change is passed on."""

    def __init__(self, connection: Connection, sink: Sink) -> None:
        super().__init__(sink)
        if not connection.tracker_host:
            raise ConfigError("Give the address that the Vision Pro's app shows as tracker_host.")
        try:
            from avp_stream import VisionProStreamer
        except ImportError as error:
            raise ConfigError(f"The source avp needs avp_stream ({error}). Run: pip install avp_stream") from error
        self._connect, self._host, self._last = VisionProStreamer, connection.tracker_host, dict[str, Array]()
        self.greeting = f"Connecting to {self._host}. Start the app Tracking Streamer there."

    def run(self) -> None:
        streamer = self._connect(ip=self._host, record=False)  # This waits for the first frame.
        while not self.closing.wait(_POLL_S):
            with self.sink.checking():
                if (frame := streamer.get_latest()) is not None:
                    self.sink.take(self.changes(frame))

    def changes(self, frame: Mapping[str, Any]) -> Sample:
        """Return what is new in a frame."""
        found = {"head": to_poses(_FORWARD_FROM_Y @ _matrices(frame, "head", 1)[0] @ _FORWARD_FROM_Y.T)}
        for side in SIDES:
            joints = _FORWARD_FROM_Y @ _matrices(frame, f"{side}_wrist", 1) @ _matrices(frame, f"{side}_fingers", 25)
            found[side] = joints[:, :3, 3]
        new = {name: one for name, one in found.items() if name in self._last and (one != self._last[name]).any()}
        self._last = found
        return Sample({side: new[side] for side in SIDES if side in new}, new.get("head"))


def _matrices(frame: Mapping[str, Any], key: str, count: int) -> Array:
    try:
        return checked(np.asarray(frame[key], np.float64)[:count].reshape(count, 4, 4), f"A frame's {key}")
    except (KeyError, IndexError, TypeError, ValueError):
        raise InputError(f"A frame's {key} is not {count} matrices of 4 by 4.") from None
