"""One hand's poses in a bag, as a take."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError, unknown_choice
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.messages import latest, read_object_pose, seconds, take_of_messages
from hand_retarget.formats.take import Take
from hand_retarget.human.source import Source
from hand_retarget.robot.transforms import Array

_INPUT_TOPIC = re.compile(r".*/(hand/(left|right)/(keypoints|points|mano)|body/smplh)")
_POINT_KINDS = ("geometry_msgs/msg/PoseArray", "sensor_msgs/msg/PointCloud2")


def read_bag_poses(bag: Bag, side: str | None, source: Source) -> Take:
    """Read the input topic of a side, with the object's poses and any scene that the bag states."""
    topic = _input_topic(bag, side, source.topic)
    messages, t = timed_messages(bag, topic)
    take = take_of_messages(topic, messages, t, side, source)
    take = take._replace(notes=(*bag.notes, *take.notes), table=bag.summary.retargeting.get("table"))
    poses, poses_t = timed_messages(bag, f"{topic.rpartition('/')[0]}/object_pose")
    if not poses:
        return take
    rows = np.array([np.full(7, np.nan), *map(read_object_pose, poses)])[latest(poses_t, t) + 1]
    return take._replace(object_poses=rows, object_mesh=bag.summary.retargeting.get("object_mesh"))


def timed_messages(bag: Bag, topic: str) -> tuple[list[Any], Array]:
    """Return a topic's messages and their stamps, or the times of recording if the stamps were left zero."""
    messages, recorded_ns, stored = [], [], [message for message in bag.messages if message.topic == topic]
    for message in stored:
        with contextlib.suppress(InputError):
            messages.append(bag.decoded(message))
            recorded_ns.append(message.at_ns)
    if len(messages) < len(stored):
        bag.notes.append(f"{len(stored) - len(messages)} messages on {topic} are damaged.")
    if messages and not hasattr(messages[0], "header"):
        raise InputError(f"{topic} is a {stored[0].kind}, which holds no pose. Choose another with --topic.")
    t = np.array([seconds(message.header.stamp) for message in messages])
    return messages, t if t.any() else 1e-9 * np.array(recorded_ns)


def input_topics(bag: Bag, side: str | None) -> list[str]:
    """Return the topics that may hold this side's poses."""
    topics = [topic for topic in dict.fromkeys(m.topic for m in bag.messages) if _INPUT_TOPIC.fullmatch(topic)]
    topics = topics or sorted({message.topic for message in bag.messages if message.kind in _POINT_KINDS})
    other_side = {"left": "right", "right": "left"}.get(side or "")
    return [topic for topic in topics if not (other_side and other_side in topic.lower())]


def _input_topic(bag: Bag, side: str | None, chosen: str) -> str:
    counts = Counter(message.topic for message in bag.messages)
    if chosen:
        if (topic := "/" + chosen.lstrip("/")) not in counts:
            raise InputError(unknown_choice("topic", topic, counts))
        return topic
    topics = input_topics(bag, side)
    if not topics:
        found = " ".join(
            [f"has no {f'{side} ' if side else ''}hand's poses, only: {', '.join(bag.counts)}.", *bag.notes]
        )
        raise InputError(f"{found} Record an input topic too, or name one with --topic.")
    if len(topics) > 1:
        raise InputError(f"has poses on {' and '.join(topics)}. Choose with --side, or with --topic.")
    return topics[0]
