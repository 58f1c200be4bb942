"""The one recorder. Its three nodes differ only in when they start and stop it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from rclpy.qos import QoSProfile, ReliabilityPolicy

from hand_retarget.core.errors import ConfigError
from hand_retarget.episode.channels import channels_of, is_latched
from hand_retarget.episode.episode import HELD
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.writing import BagRecorder
from hand_retarget.robot.parts import ARM
from hand_retarget.ros.base_node import LATCHED, BaseNode
from hand_retarget.ros.recording.topics import RecordedTopic

FLUSH_S = 0.4
"""How often a node calls `Recorder.flush`, and so the most that a kill loses."""
_DRAIN_S = 0.05
_EVERY_MESSAGE = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)


class Recorder:
    """Listens to every channel of some hands and of the arms, and keeps the messages' bytes while a bag is open.

    Messages queue in the middleware and are taken in batches, so none is lost between two bags. Waking rclpy's executor
    for each would cost six times as much: over half a core for two hands at 120 Hz.

    Args:
        node: The node that subscribes.
        sides: The hands.
        named: Cameras and other topics to record too.
        on_message: It is given every message, whether or not a bag is open.

    Attributes:
        standing: The last message of each topic whose message stands until another comes. Each bag begins with them.
        named: Those of the named topics that are no channel.
    """

    def __init__(
        self,
        node: BaseNode,
        sides: Iterable[str],
        named: Sequence[RecordedTopic] = (),
        on_message: Callable[[Stored], None] = lambda _: None,
    ) -> None:
        self.standing: dict[str, Stored] = {}
        self._clock = node.get_clock()
        self._on_message = on_message
        self._bag: BagRecorder | None = None
        self._topics: dict[str, RecordedTopic] = {}
        for channel, part in channels_of([ARM, *sides]):
            topic = RecordedTopic(node, channel.topic_of(part))
            if topic.stored_name not in self._topics:
                topic.subscribe(channel.kind, LATCHED if is_latched(topic.stored_name) else _EVERY_MESSAGE)
                topic.stands = topic.stands or channel.track == HELD
                self._topics[topic.stored_name] = topic
        self.named = []
        for topic in named:
            if topic.stored_name not in self._topics:
                self._topics[topic.stored_name] = topic
                self.named.append(topic)

        node.every(_DRAIN_S, self.drain)
        # Simulated time tells only the present, and may run at any speed. So messages are taken before it moves on.
        any_step = JumpThreshold(min_forward=Duration(nanoseconds=1), min_backward=Duration(nanoseconds=-1))
        self._on_clock = self._clock.create_jump_callback(any_step, pre_callback=self.drain)

    @property
    def is_recording(self) -> bool:
        """Whether a bag is open."""
        return self._bag is not None

    def start(self, folder: Path) -> None:
        """Open a bag in a folder that is new or empty. It gets every message that has not been taken yet."""
        self._bag = BagRecorder(folder, {name: topic.stored_kind for name, topic in self._topics.items()})
        now_ns = self._clock.now().nanoseconds
        for message in self.standing.values():
            self._bag.add(message.topic, now_ns, message.raw)

    def stop(self) -> None:
        """Close the bag, if one is open, with every message that has come."""
        self.drain()
        bag = self._bag
        self._bag = None
        if bag:
            bag.close()

    def flush(self) -> None:
        """Write what has come. If the disk refuses it, give the bag up as it was at the last flush, and raise."""
        for topic in self.named:
            topic.look()
        self.drain()
        if self._bag is None:
            return
        try:
            self._bag.flush()
        except ConfigError:
            self._bag = None
            raise

    def drain(self) -> None:
        """Take the messages that wait, in the order of their arrival."""
        messages = [message for topic in self._topics.values() for message in topic.take(self.is_recording)]
        for message in sorted(messages, key=lambda message: message.at_ns):
            self._keep(self._on_own_clock(message))

    def _on_own_clock(self, message: Stored) -> Stored:
        """The middleware's times of arrival are the wall clock's."""
        return message._replace(at_ns=self._clock.now().nanoseconds) if self._clock.ros_time_is_active else message

    def _keep(self, message: Stored) -> None:
        if self._topics[message.topic].stands:
            self.standing[message.topic] = message
        if self._bag:
            self._bag.add(message.topic, message.at_ns, message.raw)
        self._on_message(message)
