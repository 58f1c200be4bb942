"""Plays a bag, with its own clock."""

from __future__ import annotations

import bisect
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import Field
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64
from std_srvs.srv import SetBool

from hand_retarget.errors import InputError
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.writing import is_latched
from hand_retarget.human.source import Source
from hand_retarget.ros.messages import header
from hand_retarget.ros.program import LATCHED, Program
from hand_retarget.ros.replay_display import complete_display
from hand_retarget.schema import Schema

_TICK_S, _CLOCK_S, _SETTLE_S, _LONGEST_TICK_S = 0.002, 0.01, 1.0, 0.02
_SLOWEST, _FASTEST = 0.01, 100.0
_INPUTS = ("/keypoints", "/points", "/mano", "/smplh")


class ReplayParameters(Schema):
    """The node's parameters, besides those of `Source`."""

    bag: str = Field(min_length=1, description="A bag's folder, or its .db3 or .mcap file.")
    rate: float = Field(default=1.0, ge=_SLOWEST, le=_FASTEST, description="The speed, over the recording's.")
    loop: bool = Field(default=False, description="Start again at the end.")
    paused: bool = Field(default=False, description="Start paused.")
    retarget: bool = Field(default=False, description="Play only the inputs, once a hand node listens to them.")
    robot: str = Field(default="inspire", description="The profile to draw, if the bag lacks the description or TF.")
    urdf: str = Field(default="", description="Its URDF, if not the profile's own.")
    frame: str = Field(default="world", description="The frame to draw in, if the bag names none.")


class ReplayNode(Program):
    """`~/pause` pauses and resumes, `~/seek` goes to so many seconds from the start, and `~/rate` sets the speed."""

    def __init__(self) -> None:
        super().__init__("hand_replay", ReplayParameters, Source)
        options, source = self.read(ReplayParameters), self.read(Source)
        bag = Bag(Path(options.bag).expanduser())
        wanted = (*_INPUTS, "/object_pose", "/tf_static") if options.retarget else ("",)
        self._messages = [message for message in bag.messages if message.topic.endswith(wanted)]
        kinds = {message.topic: message.kind for message in self._messages}
        self._inputs = [topic for topic in kinds if topic.endswith(_INPUTS)] if options.retarget else []
        if not (self._inputs if options.retarget else kinds):
            lack = "no input topic to retarget" if options.retarget else "nothing about hands"
            raise InputError(f"{bag.path}: has {lack}, only: {', '.join(bag.counts)}. Give another bag.")
        for note in bag.notes:
            self.get_logger().warning(f"{bag.path}: {note}")
        self._kinds = {topic: _message_type(kind) for topic, kind in kinds.items()}
        self._outlets = {
            topic: self.create_publisher(kind, topic, LATCHED if is_latched(topic) else 100)
            for topic, kind in self._kinds.items()
        }
        if not options.retarget:
            complete_display(self, bag, options.robot, options.urdf, options.frame, source)
        self._rate, self._loop, self._paused = options.rate, options.loop, options.paused
        self._times_ns = [message.at_ns for message in self._messages]
        self._next, self._now_ns = 0, self._times_ns[0]
        self._ticked_s, self._clock_due_s, self._start_s = time.monotonic(), 0.0, time.monotonic() + _SETTLE_S
        self._clock_outlet = self.create_publisher(Clock, "/clock", 1)
        self.create_service(SetBool, "~/pause", self._on_pause)
        self.create_subscription(Float64, "~/seek", lambda message: self._seek(message.data), 1)
        self.create_subscription(Float64, "~/rate", self._on_rate, 1)
        self.every(_TICK_S, self._tick)
        left_out = f" Not played: {', '.join(others)}." if (others := sorted(bag.counts.keys() - kinds)) else ""
        self.get_logger().info(f"Playing {len(self._messages)} messages over {self._length_s:.1f} s.{left_out}")

    @property
    def _length_s(self) -> float:
        return 1e-9 * (self._times_ns[-1] - self._times_ns[0])

    def _tick(self) -> None:
        now_s = time.monotonic()
        # A stall of this process must not release a burst, of which a node would take only the newest.
        elapsed_s, self._ticked_s = min(now_s - self._ticked_s, _LONGEST_TICK_S), now_s
        if self._inputs and not self._next and not any(self.count_subscribers(topic) for topic in self._inputs):
            self._start_s = now_s + _SETTLE_S
        if not self._paused and now_s >= self._start_s and self._next < len(self._messages):
            self._now_ns += round(1e9 * self._rate * elapsed_s)
            self._publish_until(bisect.bisect_right(self._times_ns, self._now_ns))
            if self._next == len(self._messages):
                self._end()
        if now_s >= self._clock_due_s:
            self._clock_due_s = now_s + _CLOCK_S
            self._clock_outlet.publish(Clock(clock=header(1e-9 * self._now_ns).stamp))

    def _publish_until(self, end: int) -> None:
        for message in self._messages[self._next : end]:
            self._outlets[message.topic].publish(message.raw)
        self._next = end

    def _end(self) -> None:
        if self._loop:
            self._next, self._now_ns, self._start_s = 0, self._times_ns[0], time.monotonic() + _SETTLE_S / 2
        else:
            self.get_logger().info("The bag has ended. Publish on ~/seek to go back.")

    def _seek(self, offset_s: float) -> None:
        """Go to a time, and publish each topic's last message before it, so that a paused view shows that moment."""
        self._now_ns = self._times_ns[0] + round(1e9 * min(max(0.0, offset_s), self._length_s))
        self._next = bisect.bisect_right(self._times_ns, self._now_ns + 1000)
        self._clock_outlet.publish(Clock(clock=header(1e-9 * self._now_ns).stamp))
        for message in {message.topic: message for message in self._messages[: self._next]}.values():
            self._outlets[message.topic].publish(message.raw)

    def _on_pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._paused, response.success = request.data, True
        response.message = f"At {1e-9 * (self._now_ns - self._times_ns[0]):.3f} of {self._length_s:.3f} s."
        return response

    def _on_rate(self, message: Float64) -> None:
        if _SLOWEST <= message.data <= _FASTEST:
            self._rate = message.data
        else:
            self.get_logger().warning(f"A rate of {message.data} is refused. Give {_SLOWEST} to {_FASTEST}.")


def _message_type(kind: str) -> Any:
    package, _, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)
