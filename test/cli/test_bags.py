import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from hostile import write_hostile_bag, write_xacro_bag
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Writer
from rosbags.typesys import Stores, get_typestore
from scenes import save_ball_grasp

from hand_retarget import Retargeter, read_motion, read_recording, retarget
from hand_retarget.core.errors import InputError
from hand_retarget.formats.bags.motion import STORAGES, write_motion_bag
from hand_retarget.formats.bags.reading import Bag

EVERY_STORAGE = pytest.mark.parametrize("storage", STORAGES)


@pytest.fixture
def write(tmp_path):
    def write(storage):
        hand = Retargeter(mode="grasp")
        motion = retarget(hand, read_recording(save_ball_grasp(tmp_path)))
        write_motion_bag(tmp_path / "bag", (motion), hand.model, storage)
        return tmp_path / "bag", motion

    return write


@EVERY_STORAGE
def test_a_bag_has_humbles_format_and_runs_and_plays_as_its_recording(cli, write, storage):
    folder, motion = write(storage)
    humble = get_typestore(Stores.ROS2_HUMBLE)
    with AnyReader([folder]) as bag:
        last = {one.topic: humble.deserialize_cdr(raw, one.msgtype) for one, _, raw in bag.messages()}
    assert last["/hand/right/joint_states"].position.tolist() == motion.joint_positions[-1].tolist()
    assert {"right/object", "right/base", "right/index_tip"} < {edge.child_frame_id for edge in last["/tf"].transforms}
    assert last["/hand/right/object"].mesh_resource.endswith("/ball.obj")
    information = yaml.safe_load((folder / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    (qos,) = yaml.safe_load(information["topics_with_message_count"][0]["topic_metadata"]["offered_qos_profiles"])
    assert (information["version"], qos["durability"], qos["reliability"], qos["history"]) == (8, 1, 1, 1)
    assert cli("run bag -o again.npz --mode grasp").code == 0
    np.testing.assert_allclose(read_motion("again.npz").joint_positions, motion.joint_positions, atol=1e-6)
    assert "as recorded" in cli("view bag --port 0 --duration-s 0").err


@EVERY_STORAGE
@pytest.mark.parametrize("keeps_metadata", [True, False])
def test_a_truncated_bag_gives_its_start_and_says_what_is_missing(write, storage, keeps_metadata):
    folder, motion = write(storage)
    (file,) = folder.glob("motion.*")
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    if not keeps_metadata:
        (folder / "metadata.yaml").unlink()
    recording = read_recording(folder)
    assert 50 < len(recording.t) < 100 and "truncated" in " ".join(recording.provenance.notes)
    assert ("of 150 on /hand/right/points" in " ".join(recording.provenance.notes)) == keeps_metadata
    assert np.array_equal(recording.keypoints, motion.keypoints[: len(recording.t)])
    for size in (0, 5, 60):
        file.write_bytes(whole[:size])
        with pytest.raises(InputError, match="no message that can be read"):
            Bag(folder).load()


@EVERY_STORAGE
def test_damage_anywhere_is_said_or_harmless(write, storage):
    (file,) = write(storage)[0].glob("motion.*")
    whole = file.read_bytes()
    random = np.random.default_rng(0)
    said = 0
    for place in random.integers(len(whole), size=25):
        file.write_bytes(whole[:place] + random.bytes(3000) + whole[place + 3000 :])
        try:
            recording = read_recording(file)
            assert recording.provenance.notes or len(recording.t) == 150
            said += bool(recording.provenance.notes)
        except InputError:
            said += 1
    assert said > 5


@pytest.mark.parametrize(("storage", "mode"), [("sqlite3", "FILE"), ("sqlite3", "MESSAGE"), ("mcap", "STORAGE")])
def test_a_users_compressed_bag_with_its_own_topic_is_read(cli, write, storage, mode):
    folder, motion = write("sqlite3")
    writer = Writer("theirs", version=9, storage_plugin=STORAGES[storage])
    writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with writer:
        kind = "sensor_msgs/msg/PointCloud2"
        types = get_typestore(Stores.ROS2_JAZZY)
        topics = [writer.add_connection(name, kind, typestore=types) for name in ("/glove/a", "/glove/b")]
        for message in Bag(folder).load():
            if message.kind != kind:
                continue
            for topic in topics:
                writer.write(topic, message.at_ns, message.raw + bytes(8))
    assert "/glove/a and /glove/b. Choose" in cli("run theirs -o out.npz").err
    Path("takes").mkdir()
    shutil.move("theirs", "takes/one")
    assert cli("run takes -o out --topic glove/b").code == 0
    assert np.array_equal(read_motion("out/one.npz").keypoints, motion.keypoints)


def test_a_bag_that_names_a_python_file_and_a_gpu_is_viewed_and_audited_without_either(cli, tmp_path):
    write_hostile_bag(tmp_path)
    viewed = cli("view bag --port 0 --duration-s 0")
    audited = cli("audit bag --no-render -o report")
    assert viewed.code == 0 and "as recorded" in viewed.err
    assert audited.code in (0, 1) and (tmp_path / "report" / "report.html").is_file()
    assert cli("run bag -o again.npz").code == 0 and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("in_arguments", "line"), [(True, "view bag --port 0 --duration-s 0"), (True, "audit bag"), (False, "audit bag")]
)
def test_a_bags_xacro_runs_no_code(cli, tmp_path, in_arguments, line):
    write_xacro_bag(tmp_path, in_arguments)
    result = cli(line)
    assert result.code == 2 and "not allowed" in result.err and not (tmp_path / "ran").exists()
