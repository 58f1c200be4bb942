"""Real cameras' encodings, and bags that are compressed or that would unpack to gigabytes."""

import io
import sqlite3
import struct
import tracemalloc

import lz4.frame
import numpy as np
import pytest
from PIL import Image
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from hand_retarget.core.errors import InputError
from hand_retarget.episode.channels import JOINT_STATE
from hand_retarget.episode.pictures import DEPTH_UNIT
from hand_retarget.formats.bags.codecs import new_message, serialized, typestore
from hand_retarget.formats.bags.pictures import COMPRESSED, compressed, default_cameras, read_picture
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.storage import Stored, zstd
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.reading import read_episode
from hand_retarget.human.source import Source

IMAGE = "sensor_msgs/msg/Image"
HEADER = new_message("std_msgs/msg/Header", new_message("builtin_interfaces/msg/Time", 5, 0), "")
WIDTH = 36
HEIGHT = 20
ACROSS, DOWN = np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))
RGB = np.dstack([200 - ACROSS, 90 + ACROSS + DOWN, 30 + 2 * DOWN]).astype(np.uint8)
DEPTH_MM = (300 + 1700 * ACROSS + DOWN).astype(np.uint16)
DEPTH_M = np.where(ACROSS == 3, np.nan, DEPTH_MM / 997).astype(np.float32)


def image(encoding, samples, padding=0, is_bigendian=False, height=HEIGHT):
    stored = samples.astype(samples.dtype.newbyteorder(">" if is_bigendian else "<"))
    rows = np.pad(stored.reshape(len(stored), -1).view(np.uint8), [(0, 0), (0, padding)], constant_values=255)
    message = new_message(IMAGE, HEADER, height, WIDTH, encoding, is_bigendian, rows.shape[1], rows.ravel())
    return Stored("/cam", IMAGE, 0, serialized(message))


def packed(stated, data):
    message = new_message(COMPRESSED, HEADER, stated, np.frombuffer(data, np.uint8))
    return Stored("/cam", COMPRESSED, 0, serialized(message))


def saved(samples, kind):
    file = io.BytesIO()
    Image.fromarray(samples).save(file, kind, quality=98)
    return file.getvalue()


def as_recorded(message):
    return Stored("/cameras/cam/compressed", COMPRESSED, 0, compressed(message))


def mosaic(pattern):
    colours = np.reshape(["rgb".index(letter) for letter in pattern], (2, 2))
    return RGB[DOWN, ACROSS, colours[DOWN % 2, ACROSS % 2]]


def colour_encodings():
    """The luma and chroma are BT.601's, in its limited range, as V4L2 and OpenCV have them."""
    weights = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112.0], [112.0, -93.786, -18.214]]
    y, u, v = np.rint(RGB / 255 @ np.transpose(weights) + (16, 128, 128)).astype(np.uint8).transpose(2, 0, 1)
    uv = np.dstack([u, v])[:, ::2].reshape(HEIGHT, WIDTH)
    vu = np.dstack([v, u])[:, ::2].reshape(HEIGHT, WIDTH)
    bgr = RGB[..., ::-1]
    encodings = {"rgb8": RGB, "bgr8": bgr, "8UC3": bgr, "rgba8": np.dstack([RGB, y]), "bgra8": np.dstack([bgr, y])}
    encodings |= {"rgb16": RGB * np.uint16(256), "bgr16": bgr * np.uint16(256)}
    encodings |= dict.fromkeys(("yuv422", "uyvy"), np.dstack([uv, y]))
    encodings |= dict.fromkeys(("yuv422_yuy2", "yuyv"), np.dstack([y, uv]))
    encodings |= {"nv12": np.vstack([y, uv[::2]]), "nv21": np.vstack([y, vu[::2]])}
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        encodings[f"bayer_{pattern}8"] = mosaic(pattern)
        encodings[f"bayer_{pattern}16"] = mosaic(pattern) * np.uint16(256)
    return encodings, np.vstack([y, np.dstack([u, v]).reshape(-1, WIDTH)])


def assert_shows_the_colours(message):
    assert np.abs(np.asarray(read_picture(message), int) - RGB).max() <= 8


@pytest.mark.parametrize("encoding", colour_encodings()[0])
def test_a_raw_picture_has_its_colours_whatever_its_padding_and_byte_order(encoding):
    samples = colour_encodings()[0][encoding]
    for message in (image(encoding, samples), image(encoding, samples, padding=6, is_bigendian=True)):
        assert_shows_the_colours(message)
        assert_shows_the_colours(as_recorded(message))


def test_so_have_nv24_and_compressed_pictures():
    assert_shows_the_colours(image("nv24", colour_encodings()[1]))
    assert_shows_the_colours(packed("jpeg", saved(RGB, "JPEG") + bytes(100)))
    assert_shows_the_colours(packed("rgb8; png compressed bgr8", saved(RGB, "PNG")))
    assert_shows_the_colours(packed("rgb8; png compressed rgb8", saved(RGB[..., ::-1], "PNG")))
    assert_shows_the_colours(packed("bayer_grbg8; png compressed ", saved(mosaic("grbg"), "PNG")))


@pytest.mark.parametrize(
    ("message", "expected", "unit"),
    [
        (image("16UC1", DEPTH_MM, padding=3, is_bigendian=True), DEPTH_MM, "mm"),
        (image("mono16", DEPTH_MM), DEPTH_MM, None),
        (image("32FC1", DEPTH_M, padding=8, is_bigendian=True), DEPTH_M, "m"),
        (packed("16UC1; compressedDepth png", bytes(12) + saved(DEPTH_MM, "PNG")), DEPTH_MM, "mm"),
        (packed("16UC1; png compressed ", saved(DEPTH_MM, "PNG")), DEPTH_MM, "mm"),
    ],
)
def test_depth_is_read_and_recorded_without_loss(message, expected, unit):
    for picture in (read_picture(message), read_picture(as_recorded(message))):
        np.testing.assert_array_equal(np.asarray(picture), expected, strict=True)
        assert picture.info.get(DEPTH_UNIT) == unit


def test_compressed_depth_in_metres_is_inverted_as_its_header_says():
    scale_m = 100.0 * 101.0
    offset = 1.0 - scale_m / 10.0
    depth_m = 0.5 + DEPTH_M / 100
    levels = np.nan_to_num(np.rint(scale_m / depth_m + offset)).astype(np.uint16)
    message = packed("32FC1; compressedDepth", struct.pack("<iff", 0, scale_m, offset) + saved(levels, "PNG"))
    np.testing.assert_allclose(np.asarray(read_picture(message)), depth_m, atol=1e-4)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (packed("h264", b"\0\0\0\1\x67" + bytes(50)), "its format is 'h264'"),
        (packed("jpeg", saved(RGB, "JPEG")[:-40]), "cut short"),
        (packed("jpeg", saved(RGB, "JPEG")[:-40] + bytes(5000)), "cut short"),
        (packed("png", saved(RGB, "PNG")[:-60]), "cut short"),
        (packed("jpeg", b""), "no JPEG or PNG"),
        (packed("16UC1; jpeg compressed mono8", saved(RGB[..., 0], "JPEG")), "with loss"),
        (packed("16UC1; compressedDepth rvl", bytes(40)), "as PNG"),
        (packed("png", saved(np.zeros((5000, 5000), bool), "PNG")), "5000 by 5000 pixels"),
        (image("8SC3", RGB), "its encoding is '8SC3'"),
        (image("rgb8", RGB[:-1]), "too short"),
        (image("rgb8", RGB, height=2**31), "pixels"),
        (image("bayer_rggb8", RGB[:1, :, 0], height=1), "even numbers"),
    ],
)
def test_a_picture_that_cannot_be_read_says_why(message, words):
    with pytest.raises(InputError, match=words):
        read_picture(message)


def test_a_camera_on_several_transports_is_one_camera_and_two_cameras_never_share_a_name():
    counts = {"/a/image_raw": 99, "/a/image_raw/compressed": 100, "/b/image_raw": 20, "/b/image_raw/compressed": 100}
    counts |= {"/d/image/compressedDepth": 100, "/d/image/compressed": 100, "/e/image": 9, "/e/image_raw": 9}
    assert default_cameras(counts) == {
        "a": "/a/image_raw",
        "b": "/b/image_raw/compressed",
        "d": "/d/image/compressedDepth",
        "e_image": "/e/image",
        "e_image_raw": "/e/image_raw",
    }


def write_bag(folder, messages, storage="SQLITE3", mode="NONE"):
    writer = Writer(folder, version=8, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with writer:
        kinds = {message.topic: message.kind for message in messages}
        connections = {
            topic: writer.add_connection(topic, kind, typestore=typestore()) for topic, kind in kinds.items()
        }
        for number, message in enumerate(messages):
            writer.write(connections[message.topic], 5 * 10**9 + number, message.raw)
    return folder


def joint_state(topic="/hand/right/joint_states", count=1):
    names = [str(number) for number in range(count)]
    message = new_message(JOINT_STATE, HEADER, names, np.zeros(count), np.empty(0), np.empty(0))
    return Stored(topic, JOINT_STATE, 0, serialized(message))


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("mode", ["FILE", "MESSAGE", "lz4 file", "lz4 message"])
def test_a_compressed_bag_is_read_with_or_without_its_metadata(tmp_path, storage, mode):
    messages = [joint_state(), image("rgb8", RGB)]
    if mode == "lz4 message":
        messages = [message._replace(raw=lz4.frame.compress(message.raw)) for message in messages]
    folder = write_bag(tmp_path / "bag", messages, storage, "NONE" if "lz4" in mode else mode)
    metadata = folder / "metadata.yaml"
    if mode == "lz4 file":
        (file,) = folder.glob("bag*")
        file.with_name(f"{file.name}.lz4").write_bytes(lz4.frame.compress(file.read_bytes()))
        metadata.write_text(metadata.read_text().replace(file.name, f"{file.name}.lz4"))
    for _ in range(2):
        episode = read_episode(folder, with_human=False)
        assert is_bag(folder) and episode.provenance.damage == () and len(episode.t) == 1
        assert np.array_equal(episode.cameras["cam"].read(0), RGB)
        metadata.unlink(missing_ok=True)


def test_two_robots_in_one_bag_are_not_chosen_between(tmp_path):
    messages = [joint_state("/a/hand/right/joint_states"), joint_state("/b/hand/right/joint_states", 2)]
    folder = write_bag(tmp_path / "bag", messages)
    with pytest.raises(InputError, match="two robots, under /a/ and /b/"):
        read_episode(folder, with_human=False)
    assert read_episode(folder, None, Source(topic="b/hand/right/points"), False).joint_names == ["0", "1"]


def test_small_bags_that_stand_for_gigabytes_are_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("hand_retarget.formats.bags.storage._ALWAYS_UNPACKED_BYTES", 8 << 20)
    zeros = zstd.compress(bytes(4 << 20))
    (tmp_path / "file.db3.zstd").write_bytes(zeros * 1000)
    write_bag(tmp_path / "messages", [Stored("/cam", IMAGE, 0, zeros)] * 100, "MCAP")
    with sqlite3.connect(tmp_path / "view.db3") as database:
        database.execute("CREATE TABLE topics (id, name, type)")
        database.execute("CREATE VIEW messages AS SELECT 1 id, 1 topic_id, 0 timestamp, zeroblob(9e8) data")
    tracemalloc.start()
    try:
        for name, words in [("file.db3.zstd", "far more"), ("messages", "far more"), ("view.db3", "no plain table")]:
            bag = Bag(tmp_path / name)
            try:
                count = sum(1 for _ in bag.scan())
            except InputError:
                count = 0
            assert count < 10 and words in bag.damage[0]
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()


def test_one_wide_joint_state_does_not_widen_many_small_ones_to_gigabytes(tmp_path):
    folder = write_bag(tmp_path / "bag", [joint_state(count=0)] * 1000 + [joint_state(count=20_000)])
    with pytest.raises(InputError, match="differ far too much in length"):
        read_episode(folder, with_human=False)
