"""What every bridge shares."""

from __future__ import annotations

import contextlib
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from pydantic import Field

from hand_retarget.core.errors import InputError
from hand_retarget.core.schema import Schema
from hand_retarget.core.transforms import Array

LOOPBACK = "127.0.0.1"
_FARTHEST_M = 1e4
_MOST_KINDS = 20
_LONGEST_FAULT = 300


class Connection(Schema):
    """How a tracker is reached. Each source uses only some of these."""

    tracker_host: str = Field(default="", description="The address to listen on, or the Vision Pro's own.")
    tracker_port: int | None = Field(default=None, ge=0, le=65535, description="The port; 0 takes any free one.")
    certificate: str = Field(default="", description="For WebXR on a network: a TLS certificate, as PEM.")
    private_key: str = Field(default="", description="The certificate's key.")
    camera: str | int = Field(default=0, description="A webcam's number, or a video file.")
    landmarker: str = Field(default="", description="MediaPipe's model file, hand_landmarker.task.")


class Sample(NamedTuple):
    """Some hands' points by side, or None for one that is known to be lost, and perhaps the head's pose."""

    hands: dict[str, Array | None]
    head: Array | None = None


class Sink:
    """Where a bridge puts what it receives. Any thread may call."""

    def __init__(self, take: Callable[[Sample], None]) -> None:
        self.take = take
        self.faults = Counter[str]()
        self.last_fault = ""
        self._lock = threading.Lock()

    def refuse(self, fault: str) -> None:
        """Count a packet or a client that moves nothing."""
        fault = re.sub(r"[^ -~]", "?", fault[:_LONGEST_FAULT])  # It may quote a packet, and ROS must encode it.
        with self._lock:
            has_room = fault in self.faults or len(self.faults) < _MOST_KINDS
            self.faults[fault if has_room else "Other faults."] += 1
            self.last_fault = fault

    def tally(self) -> Counter[str]:
        """Return the count of each fault."""
        with self._lock:
            return self.faults.copy()

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        """Count whatever reading one packet raises as a fault, and go on."""
        try:
            yield
        except InputError as error:
            self.refuse(str(error))
        except Exception as error:  # The sender chooses the bytes, so even an unforeseen error must not end the bridge.
            self.refuse(f"A packet could not be read: {error!r}")


class Bridge:
    """The base of the bridges that run on a thread of their own. `greeting` tells the user how to connect."""

    greeting = ""

    def __init__(self, sink: Sink) -> None:
        self.sink = sink
        self.closing = threading.Event()
        self.thread = threading.Thread(target=self.run, daemon=True)

    def run(self) -> None:
        """Receive until `closing` is set."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop, and release what the bridge holds."""
        self.closing.set()
        self.thread.join(2.0)


def checked(values: Array, what: str) -> Array:
    """Refuse numbers that no tracker would measure."""
    if not (np.abs(values) < _FARTHEST_M).all():
        raise InputError(f"{what} holds NaN, infinity or a huge number.")
    return values


def checked_pose(values: Array, what: str) -> Array:
    """Also refuse a quaternion that is far from unit length."""
    if not 0.9 < np.linalg.norm(checked(values, what)[3:]) < 1.1:
        raise InputError(f"{what} has no unit quaternion.")
    return values
