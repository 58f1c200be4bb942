"""Demonstrations made without ROS, whose pictures show the time at which they were taken."""

import io
from functools import cache

import av
import numpy as np
from PIL import Image

from hand_retarget import Retargeter
from hand_retarget.episode.channels import JOINT_STATE, POSE_ARRAY, STRING
from hand_retarget.formats.bags.codecs import new_message, new_pose, serialized
from hand_retarget.formats.bags.pictures import COMPRESSED, camera_topic
from hand_retarget.formats.bags.writing import BagRecorder
from hand_retarget.formats.demonstration import Note, write_note
from hand_retarget.human.gestures import gesture_keypoints

START_S = 1.8e9
BITS = 20
LAG_S = 0.05


def clock_picture(t_s, size=(160, 120)):
    """The top half has a bar for each bit of the time in milliseconds, and the rest is a texture that drifts."""
    width, height = size
    bits = round(1000 * t_s) >> np.arange(BITS) & 1
    rgb = np.empty((height, width, 3), np.uint8)
    rgb[:] = 255 * bits[np.arange(width) * BITS // width, None]
    waves = np.outer(np.sin(np.arange(height - height // 2) / 5 + t_s), np.sin(np.arange(width) / 7 + 3 * t_s))
    rgb[height // 2 :] = (128 + 100 * waves)[..., None] * (1.0, 0.6, 0.2)
    return Image.fromarray(rgb)


def depth_picture(t_s):
    """A slope of millimetres, which needs all 16 bits and comes nearer with time. Its width is odd."""
    across, down = np.meshgrid(np.arange(65), np.arange(48))
    return (60_000 - 700 * across - 3 * down - round(1000 * t_s)).astype(np.uint16)


def picture_file(camera, t_s, size):
    """Return a CompressedImage's format and data. The cameras `depth` and `small` are what they are called."""
    file = io.BytesIO()
    if camera == "depth":
        Image.fromarray(depth_picture(t_s)).save(file, "PNG", compress_level=1)
        return "16UC1; compressedDepth png", bytes(12) + file.getvalue()
    return "jpeg", _jpeg(float(t_s), (80, 64) if camera == "small" else size)


@cache
def _jpeg(t_s, size):
    file = io.BytesIO()
    clock_picture(t_s, size).save(file, "JPEG", quality=90)
    return file.getvalue()


@cache
def _retargeted(side, duration_s, rate_hz):
    hand = Retargeter(side=side)
    t = np.arange(0, duration_s, 1 / rate_hz)
    points = [gesture_keypoints(t_s, side) + 0.001 * np.sin(t_s) for t_s in t]
    poses = [[new_pose([*point, 0.0, 0.0, 0.0, 1.0]) for point in frame] for frame in points]
    joints = np.array([hand.step(*frame).joint_positions for frame in zip(points, t, strict=True)])
    return hand, poses, joints


def shown_time(rgb):
    bars = np.asarray(rgb)[len(rgb) // 4, (np.arange(BITS) * 2 + 1) * rgb.shape[1] // (2 * BITS), 0]
    return ((bars > 127) << np.arange(BITS)).sum() / 1000


def video_times(path):
    with av.open(str(path)) as video:
        return np.array([shown_time(frame.to_ndarray(format="rgb24")) for frame in video.decode(video=0)])


def record(
    folder,
    duration_s=3.0,
    cameras=None,
    measured="lagging",
    sides=("right",),
    size=(160, 120),
    rate_hz=60,
    tracker_error_s=0.0,
    picture=picture_file,
    **note,
):
    """`cameras` gives each camera's times, its delay and its clock's error. A `clock` for `measured` shows the time."""
    if cameras is None:
        cameras = {"front": (np.arange(0.011, duration_s, 1 / 30), 0.03, 0.0)}
    t = np.arange(0, duration_s, 1 / rate_hz)
    kinds = {}
    messages = []

    def add(topic, kind, at_s, *fields):
        kinds[topic] = kind
        messages.append((round(1e9 * (START_S + at_s)), topic, serialized(new_message(kind, *fields))))

    def header(t_s):
        stamp = new_message("builtin_interfaces/msg/Time", *divmod(round(1e9 * t_s) + int(START_S) * 10**9, 10**9))
        return new_message("std_msgs/msg/Header", stamp, "")

    for side in sides:
        hand, poses, joints = _retargeted(side, duration_s, rate_hz)
        streams = {"joint_states": joints}
        if measured:
            late = np.column_stack([np.interp(t - LAG_S, t, column) for column in joints.T])
            streams["commanded_joint_states"] = joints
            streams["measured_joint_states"] = late if measured == "lagging" else 0 * joints + t[:, None]
        add(f"/hand/{side}/robot_description", STRING, 0.0, hand.model.description)
        for row, t_s in enumerate(t):
            add(f"/hand/{side}/keypoints", POSE_ARRAY, t_s, header(t_s + tracker_error_s), poses[row])
            for name, values in streams.items():
                stamp_s = t_s + tracker_error_s if name == "joint_states" else t_s
                fields = (header(stamp_s), hand.joint_names, values[row], np.empty(0), np.empty(0))
                add(f"/hand/{side}/{name}", JOINT_STATE, t_s + 0.002, *fields)
    for name, (times, delay_s, clock_error_s) in cameras.items():
        for t_s in times:
            stated, data = picture(name, t_s, size)
            fields = (header(t_s + clock_error_s), stated, np.frombuffer(data, np.uint8))
            add(camera_topic(name), COMPRESSED, t_s + delay_s, *fields)
    given = {"task": "Wave", "outcome": "finished", "hands": {side: {} for side in sides}, "cameras": list(cameras)}
    write_note(folder, Note.parse(given | note))
    bag = BagRecorder(folder / "bag", kinds)
    for at_ns, topic, raw in sorted(messages):
        bag.add(topic, at_ns, raw)
    bag.close()
    return folder
