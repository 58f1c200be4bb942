import os
import shutil
import signal
import socket
import subprocess
import time

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hand_retarget.display.browser.scene import HandViewer
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.keypoints import BONES

OPEN = gesture_keypoints(0.0, "right")


def show(viewer, hand, keypoints, t_s=0.0):
    viewer.show("right", keypoints, *hand.step(keypoints, t_s))


def link_positions(node, hand):
    links = sorted({hand.model.link_index(name) for name, _, _ in hand.model.visuals()})
    return np.array([node(f"/right/robot/{link}").position for link in links])


def test_a_hand_is_upright_and_in_view_whatever_its_frame(viewer, hand, node):
    show(viewer, hand, OPEN)
    human = node("/right/human/joints").batched_positions.copy()
    robot = link_positions(node, hand)
    assert np.abs(human[0]).max() < 1e-6
    assert human[12, 2] > 0.16
    assert human[4, 1] > 0.04
    assert robot[:, 2].max() > 0.12

    hand.reset()
    moved = Rotation.from_rotvec([2.0, -1.0, 0.5]).apply(OPEN) + np.array([3.0, -20.0, 1.0])
    result = hand.step(moved, 0.0)
    viewer.face("right", moved, result.base_position, result.base_quaternion)
    viewer.show("right", moved, *result)
    np.testing.assert_allclose(node("/right/human/joints").batched_positions, human, atol=1e-5)
    np.testing.assert_allclose(link_positions(node, hand), robot, atol=1e-4)


def test_rods_join_the_keypoints(viewer, hand, node):
    show(viewer, hand, gesture_keypoints(2.0, "right"))
    points = node("/right/human/joints").batched_positions
    rods = node("/right/human/bones")
    halves = Rotation.from_quat(np.roll(rods.batched_wxyzs, -1, axis=1)).apply(rods.batched_scales * (0, 0, 0.5))
    ends = np.stack([rods.batched_positions - halves, rods.batched_positions + halves], axis=1)
    np.testing.assert_allclose(ends[: len(BONES)], points[np.array(BONES)], atol=1e-6)


@pytest.mark.parametrize(("follow", "height_m"), [(True, 0.0), (False, 0.05)])
def test_the_wrist_stays_in_place_only_while_followed(viewer, hand, node, follow, height_m):
    viewer._follow.value = follow
    for frame in range(100):
        show(viewer, hand, OPEN + np.array([0.0, 0.0, 0.05 if frame else 0.0]), frame / 30)
    assert node("/right/human/joints").batched_positions[0, 2] == pytest.approx(height_m, abs=0.002)


@pytest.mark.parametrize("bad", [None, OPEN * np.nan, OPEN * 1000, OPEN[:5]], ids=["none", "nan", "mm", "count"])
def test_a_bad_frame_hides_the_human_and_holds_the_robot(viewer, hand, node, bad):
    show(viewer, hand, bad, 0.0)
    show(viewer, hand, OPEN, 0.1)
    assert node("/right/human/joints").visible
    before = link_positions(node, hand)
    show(viewer, hand, bad, 0.2)
    assert not node("/right/human/joints").visible
    np.testing.assert_allclose(link_positions(node, hand), before)


def test_a_status_from_a_file_stays_text(viewer, hand):
    viewer.show("right", None, hand.open_positions, (0, 0, 0), (0, 0, 0, 1), "<i>lost</i>")
    assert "&lt;i&gt;lost" in viewer._hands["right"]._status.content


def test_a_taken_port_is_reported_and_the_new_one_is_freed(hand, caplog):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with HandViewer({"right": hand.model}, port) as viewer:
            assert viewer._server.get_host() == "127.0.0.1"
            assert f"Port {port} is not free, so the viewer is at {viewer.url}" in caplog.text
    socket.create_server(("127.0.0.1", int(viewer.url.rpartition(":")[2]))).close()


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_with_no_network_draws_the_human_beside_the_robot(viewer, hand, tmp_path):
    show(viewer, hand, OPEN)
    flags = [
        *("--headless", "--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
        *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
        f"--user-data-dir={tmp_path}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    with subprocess.Popen(
        ["chromium", *flags, viewer.url], stderr=subprocess.DEVNULL, start_new_session=True
    ) as browser:
        try:
            human = robot = ()
            deadline_s = time.monotonic() + 90.0
            while min(len(human), len(robot)) < 1000 and time.monotonic() < deadline_s:
                time.sleep(0.5)
                for client in viewer._server.get_clients().values():
                    image = client.get_render(240, 320, transport_format="png", timeout=60.0).astype(int)
                    solid = image[..., 3] == 255
                    warmth = image[..., 0] - image[..., 2]
                    human = np.argwhere(solid & (warmth > 30))
                    robot = np.argwhere(solid & (warmth < 10))
        finally:
            os.killpg(browser.pid, signal.SIGKILL)
    assert min(len(human), len(robot)) >= 1000
    assert human[:, 1].mean() < 160 < robot[:, 1].mean()


def test_two_robot_hands_cannot_reach_each_other_however_they_are_turned(hand):
    reach_m = np.linalg.norm(hand.model.link_transforms(hand.open_positions)[:, :3, 3], axis=1).max()
    with HandViewer({"left": hand.model, "right": hand.model}) as viewer:
        left, right = (viewer._hands[side]._places[1].position[1] for side in ("left", "right"))
    assert left - right > 2 * reach_m
