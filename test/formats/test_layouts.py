"""A message that is read by the layout of an earlier one gives just what decoding it would."""

import numpy as np
import pytest

from hand_retarget.core.status import STATUSES, Status
from hand_retarget.episode.channels import JOINT_STATE, JOINTS, POINT_CLOUD, POSE_ARRAY, STATUS
from hand_retarget.formats.bags import reading
from hand_retarget.formats.bags.codecs import new_message, new_pose, typestore
from hand_retarget.formats.bags.layouts import Layout
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.stamped import new_header
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.topics import Topics
from hand_retarget.formats.recordings.bags import InputTopics
from hand_retarget.human.source import Source

NONE = np.empty(0)


def joints(names, positions, velocities=()):
    return "joint_states", JOINT_STATE, (list(names), np.array(positions, float), np.array(velocities, float), NONE)


def status(word):
    return "status", STATUS.kind, ([new_message("diagnostic_msgs/msg/DiagnosticStatus", 0, "frame", word, "", [])],)


def poses(points):
    return "keypoints", POSE_ARRAY, ([new_pose([*point, 0.0, 0.0, 0.0, 1.0]) for point in points.tolist()],)


def cloud(points, dtype="<f4", names="xyz"):
    size = np.dtype(dtype).itemsize
    datatype = 7 if size == 4 else 8
    fields = [new_message("sensor_msgs/msg/PointField", name, size * i, datatype, 1) for i, name in enumerate(names)]
    data = np.frombuffer(points.astype(dtype).tobytes(), np.uint8)
    return (
        "points",
        POINT_CLOUD,
        (1, len(points), fields, dtype[0] == ">", len(data) // len(points), len(data), data, 1),
    )


def stored(number, topic, kind, fields, little_endian=True):
    message = new_message(kind, new_header(10**9 + 7 * 10**6 * number), *fields)
    raw = typestore().serialize_cdr(message, kind, little_endian=little_endian)
    return Stored(f"/hand/right/{topic}", kind, 10**9 + number, bytes(raw))


def gathered(tmp_path, messages):
    bag = Bag(tmp_path, messages)
    topics = Topics(bag, ["right"])
    inputs = InputTopics(bag, ["right"], Source())
    for message in bag.scan():
        topics.add(message)
        inputs.add(message)
    return topics, inputs, bag


@pytest.fixture
def decoded(monkeypatch):
    messages = []
    decode = reading.decode
    monkeypatch.setattr(reading, "decode", lambda message: messages.append(message) or decode(message))
    return messages


def test_joints_keep_their_names_whatever_changes_between_messages(tmp_path, decoded):
    sent = [
        (joints("ab", [0, 0], [0, 0]), [0, 0]),  # Which zeros are the positions is not certain.
        (joints("ab", [0, 0], [1, 2]), [0, 0]),
        (joints("ab", [1, 2]), [1, 2]),
        (joints("ab", [3, 4]), [3, 4]),
        (joints("ba", [5, 5]), [5, 5]),
        (joints("ba", [6, 7]), [7, 6]),
        (joints("a", [8]), [8, np.nan]),
        (joints("ab", [9, np.nan]), [9, np.nan]),
    ]
    messages = [stored(number, *message) for number, (message, _) in enumerate(sent)]
    cut = messages[3]._replace(raw=messages[3].raw[:-12])
    big_endian = stored(8, *joints("ab", [1, 2]), little_endian=False)
    topics, _, bag = gathered(tmp_path, [*messages, cut, big_endian])
    stream = topics.streams[JOINTS, "right"]
    np.testing.assert_array_equal(stream.values, [*(row for _, row in sent), [1, 2]])
    assert stream.stamps_s == pytest.approx(1.0 + 0.007 * np.arange(9))
    assert bag.damage == ["1 messages on /hand/right/joint_states are damaged."]
    assert messages[3] not in decoded and messages[7] not in decoded


def test_a_status_is_decoded_only_when_it_changes(tmp_path, decoded):
    words = [Status.OK, Status.OK, Status.SILENT, Status.SILENT, Status.OK]
    topics, _, _ = gathered(tmp_path, [stored(number, *status(word.value)) for number, word in enumerate(words)])
    assert topics.streams[STATUS, "right"].values[:, 0].tolist() == [STATUSES.index(word) for word in words]
    assert len(decoded) == 3


@pytest.mark.parametrize(
    ("make", "shape", "decodes"),
    [
        (poses, (21, 3), 1),
        (poses, (26, 3), 1),
        (cloud, (25, 4), 1),
        (lambda points: cloud(points, "<f8"), (21, 3), 1),
        (lambda points: cloud(points, ">f4"), (21, 3), 4),
        (lambda points: cloud(points, names="zyx"), (21, 3), 4),
    ],
)
def test_keypoints_are_those_that_decoding_gives(tmp_path, monkeypatch, decoded, make, shape, decodes):
    messages = [stored(number, *make(one)) for number, one in enumerate(np.random.default_rng(0).random((4, *shape)))]

    def points():
        _, inputs, _ = gathered(tmp_path, messages)
        topic = inputs.topic_of("right")
        raw = inputs.hands[topic, "right"].raw(inputs.streams[topic].t)
        return raw.points.tolist(), inputs.streams[topic].t.tolist(), raw.stated_count

    quickly = points()
    assert len(decoded) == decodes
    monkeypatch.setattr(Layout, "around", lambda *_: None)
    assert quickly == points()
