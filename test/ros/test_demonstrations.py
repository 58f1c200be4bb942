"""Recording demonstrations, through the real nodes."""

import array
import json
import signal
import sys
import time

import numpy as np
import pyarrow.parquet as pq
import pytest
from demonstrations import clock_picture, shown_time
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Bool, Int32, String
from std_srvs.srv import Trigger

from hand_retarget.formats.bags.pictures import read_picture, stamp_of
from hand_retarget.formats.bags.reading import Bag, decode
from hand_retarget.formats.demonstration import read_note
from hand_retarget.human.pick_up import PICKING_S, picking_keypoints
from hand_retarget.ros.base_node import LATCHED
from hand_retarget.ros.launching.arms import plan_arms
from hand_retarget.ros.messages import header, points_message


def start_episode(probe):
    deadline = time.monotonic() + 60
    while not (answer := probe.call(Trigger, "/episodes/start")).success:
        assert time.monotonic() < deadline, answer.message


def numbers(folder):
    return [decode(message).data for message in Bag(folder / "bag").scan() if message.topic == "/counter"]


def test_episodes_follow_each_other_without_loss_and_survive_a_kill(start_node, probe, tmp_path):
    node = start_node("episode_recorder_node", episodes="demos", task="Count", cameras="top=/cam", topics="/counter")
    statuses = probe.listen(String, "/episodes/status", LATCHED)
    assert "Nothing publishes /cam" in probe.call(Trigger, "/episodes/start").message
    counter, camera = (probe.node.create_publisher(*topic, 100) for topic in ((Int32, "/counter"), (Image, "/cam")))
    sent = []
    start_s = time.time()

    def count():
        counter.publish(Int32(data=len(sent)))
        sent.append(time.monotonic())

    def shoot():
        bgr = array.array("B", np.asarray(clock_picture((now_s := time.time()) - start_s))[..., ::-1].tobytes())
        camera.publish(Image(header=header(now_s), height=120, width=160, encoding="bgr8", step=480, data=bgr))

    probe.node.create_timer(0.01, count)
    shutter = probe.node.create_timer(1 / 30, shoot)
    start_episode(probe)
    for _ in range(3):
        assert "Finished" in probe.call(Trigger, "/episodes/start").message
    assert probe.call(Trigger, "/episodes/discard").success
    pedal = probe.publisher(Bool, "/episodes/toggle_pedal")
    for pressed in (True, True, False):
        pedal.publish(Bool(data=pressed)), probe.pause(0.2)
    assert probe.call(Trigger, "/episodes/fail").success and not probe.call(Trigger, "/episodes/finish").success
    start_episode(probe)
    shutter.cancel()
    probe.until(lambda: "Camera top: It has stalled" in statuses[-1].data)
    assert statuses[-1].data.startswith("recording with a fault: 5 episodes") and "GB free" in statuses[-1].data
    probe.pause(2.0)
    node.has_processes(signal.SIGKILL)

    folders = sorted((tmp_path / "demos").glob("**/episode_*"), key=lambda folder: folder.name)
    assert [read_note(folder).outcome for folder in folders] == [*["finished"] * 3, "discarded", "failed", "recording"]
    assert folders[3].parent.name == "discarded" and read_note(folders[0]).task == "Count"
    assert set(np.diff([number for folder in folders[:4] for number in numbers(folder)])) == {1}
    assert sent[-1] - sent[numbers(folders[5])[-1]] < 1.5
    last = [message for message in Bag(folders[0] / "bag").scan() if "cameras/top" in message.topic][-1]
    rgb = np.asarray(read_picture(last))
    assert shown_time(rgb) == pytest.approx(stamp_of(last.raw) - start_s, abs=0.001)
    assert rgb[-1, :, 0].mean() > rgb[-1, :, 2].mean() + 50


def test_nothing_is_started_on_a_disk_that_is_nearly_full(start_node, probe):
    start_node("episode_recorder_node", episodes="demos", least_free_gb=1e9)
    assert "Free some space" in probe.call(Trigger, "/episodes/start").message


def test_an_arm_picks_a_block_up_and_the_episode_passes_and_is_exported(start_node, spawn, probe, tmp_path):
    """On a machine that is busy with other tests, the rendered camera drops frames and the hand may lag."""
    (tmp_path / "busy.yml").write_text("camera_dropped_share: 0.5\ncamera_stall_s: 1.0")
    for one in plan_arms(
        {
            "hardware": "physics",
            "episodes": "demos",
            "task": "Lift",
            "thresholds": "busy.yml",
            "engaged": "true",
            "rviz": "false",
        }
    ):
        start_node(one.executable, **one.parameters)
    tracker = probe.publisher(PointCloud2, "/hand/right/points", listeners=2)
    clock = {"start_s": np.inf}

    def play():
        t_s = np.clip(time.time() - clock["start_s"], 0.0, PICKING_S)
        tracker.publish(points_message(picking_keypoints(t_s, "right") + 0.001 * np.sin(time.time()), time.time()))

    probe.node.create_timer(1 / 60, play)
    poses = probe.listen(PoseArray, "/hand/right/object_poses")
    statuses = probe.listen(String, "/episodes/status", LATCHED)
    probe.until(lambda: poses, patience_s=180)
    for number in range(1, 5):
        assert probe.call(Trigger, "/hand/right/reset_objects").success
        start_episode(probe)
        clock["start_s"] = time.time()
        poses[:] = []
        probe.pause(PICKING_S)
        assert probe.call(Trigger, "/episodes/finish").success and max(one.poses[0].position.z for one in poses) > 0.1
        audit = spawn(
            sys.executable,
            *f"-m hand_retarget audit demos/episode_{number:06d} --no-render --thresholds busy.yml".split(),
        )
        probe.until(lambda audit=audit: audit.process.poll() is not None, patience_s=180)
        if audit.wait() == 0:
            break
    assert audit.wait() == 0 and f"{number} episodes" in statuses[-1].data, audit.output
    export = spawn(sys.executable, "-m", "hand_retarget", "export", "demos", "-o", "set", "--jobs", "1")
    assert export.wait() == 0 and f"Wrote 1 of {number} episodes" in export.output, export.output
    features = json.loads((tmp_path / "set/meta/info.json").read_text())["features"]
    rows = pq.read_table(tmp_path / "set/data/chunk-000/file-000.parquet").to_pydict()
    assert features["action"]["shape"] == [13] and features["observation.images.table"]["shape"] == [240, 320, 3]
    assert np.ptp(rows["action"], axis=0)[[1, 9]].min() > 0.2 and np.max(rows["forces"]) > 1.0
