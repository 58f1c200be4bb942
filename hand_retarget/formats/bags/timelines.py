"""Every timed topic of a bag that a data set needs, each on its own stamps, gathered in one pass."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.bags import pictures
from hand_retarget.formats.bags.reading import Bag, decode
from hand_retarget.formats.bags.topics import Stream
from hand_retarget.formats.bags.transforms import edges_in
from hand_retarget.formats.messages import seconds

OWN_CLOCK_S = 0.5
"""Stamps that lie this far from their messages' arrival are taken to be of another clock."""
_JOINT_TOPICS = ("joint_states", "joint_commands", "measured_joint_states", "commanded_joint_states", "forces")


class Timelines:
    """`joints` are keyed as `hand/right/forces` or `arm/joint_states`, `frames` by TF's child, `cameras` by name."""

    def __init__(self, bag: Bag) -> None:
        self.joints, self.frames, self.cameras = (defaultdict[str, Stream](Stream) for _ in range(3))
        self.descriptions: dict[str, str] = {}
        for message in bag.scan():
            key = "/".join(message.topic.split("/")[-3 if "/hand/" in message.topic else -2 :])
            is_ours = key.startswith(("hand/", "arm/"))
            name = key.rpartition("/")[2]
            if message.kind in pictures.KINDS:
                self.cameras[pictures.camera_name(message.topic)].add(pictures.stamp_of(message.raw), message.at_ns)
            elif message.topic == "/tf":
                self._add_roots(message.raw, message.at_ns)
            elif is_ours and name == "robot_description" and (content := decode(message)):
                self.descriptions[key.rpartition("/")[0]] = content.data
            elif is_ours and name in _JOINT_TOPICS and (content := decode(message)):
                stream = self.joints[key]
                values = content.effort if name == "forces" else content.position
                by_name = dict(zip(content.name, values.tolist(), strict=False))
                stream.names = stream.names or tuple(by_name) or ("",)
                stream.add(
                    seconds(content.header.stamp), message.at_ns, (by_name.get(one, np.nan) for one in stream.names)
                )

    def _add_roots(self, raw: bytes, at_ns: int) -> None:
        """Keep the frames that are placed from outside a robot. They come first, so the rest is not read."""
        for edge in edges_in(raw):
            if edge.parent.startswith(("left/", "right/", "arm/")):
                return
            self.frames[edge.child].add(1e-9 * edge.stamp_ns, at_ns, edge.pose)


def clock_offset_s(stream: Stream) -> float:
    """Return what must be added to a stream's stamps to bring them onto the recorder's clock.

    For a clock of its own, the quickest message is taken to have had no delay.
    """
    delays_s = 1e-9 * stream.arrivals_ns - stream.t
    return float(delays_s.min()) if abs(np.median(delays_s)) > OWN_CLOCK_S else 0.0


def ordered(stream: Stream) -> tuple[Array, NDArray[np.intp]]:
    """Return the times of the messages that are later than all before them, and which messages those are."""
    t = stream.t + clock_offset_s(stream)
    rows = np.flatnonzero(t > np.maximum.accumulate(np.append(-np.inf, t[:-1])))
    return t[rows], rows


def as_track(stream: Stream) -> Track:
    """Return a stream on the recorder's clock."""
    t, rows = ordered(stream)
    return Track(t, stream.values[rows], stream.names)
