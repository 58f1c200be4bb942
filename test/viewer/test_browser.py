"""What the browser is told to draw, and how hands are laid out in it."""

import http.client
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hand_retarget import Retargeter
from hand_retarget.core.transforms import from_poses, from_xyz_rpy
from hand_retarget.display.browser.close_up import CloseUp
from hand_retarget.display.browser.layouts import InPlace
from hand_retarget.display.browser.text import Line, TextBox, status_line
from hand_retarget.display.browser.view import Arrangement, BrowserView
from hand_retarget.display.meshes import Piece, box
from hand_retarget.display.scene import RobotPose, SceneState, human_hand, robot_table
from hand_retarget.display.viewpoints import overview
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.keypoints import BONES
from hand_retarget.robot.robot import load_robot

OPEN = gesture_keypoints(0.0, "right")
CUBE = box((0.1, 0.1, 0.1), (1.0, 0.0, 0.0))


@pytest.fixture
def step(robot):
    """Retarget keypoints, and return the scene that a viewer is given."""
    hand = Retargeter()

    def step(keypoints, t_s=0.0):
        result = hand.step(keypoints, t_s)
        base = from_poses(np.concatenate([result.base_position, result.base_quaternion]))
        human_hands = {"right": keypoints} if result.status.tracking else {}
        return SceneState([RobotPose(robot, result.joint_positions, base)], human_hands=human_hands)

    step.reset = hand.reset
    return step


@pytest.fixture
def close_up(view):
    layout = CloseUp(view.gui, ["right"])
    layout.pieces = lambda state: layout.arrange(state).pieces
    return layout


def keypoints_in(pieces):
    """Return where the balls of a human hand are, or None."""
    return next((piece.pose[:, :3, 3] for piece in pieces if piece.pose.ndim == 3), None)


def links_in(pieces):
    return np.array([piece.pose[:3, 3] for piece in pieces if piece.pose.ndim == 2])


def handles(view):
    return [*view._singles.values(), *view._copies.values()]


def test_a_mesh_is_sent_once_and_then_moved_or_hidden(view):
    view.draw([Piece(CUBE), Piece(CUBE, from_xyz_rpy((1, 2, 3), (0, 0, np.pi / 2)))])
    first, second = handles(view)
    np.testing.assert_allclose(second.position, (1, 2, 3))
    np.testing.assert_allclose(second.wxyz, (0.5**0.5, 0, 0, 0.5**0.5), atol=1e-9)

    view.draw([Piece(CUBE, np.full((4, 4), np.nan)), Piece(CUBE)])
    assert (first.visible, second.visible) == (False, True)
    np.testing.assert_allclose(second.position, (0, 0, 0))

    view.draw([Piece(CUBE)])
    assert (first.visible, second.visible) == (True, False)
    assert len(handles(view)) == 2


def test_rods_join_the_keypoints(view):
    keypoints = gesture_keypoints(2.0, "right")
    view.draw(human_hand(keypoints))
    balls, rods = handles(view)
    np.testing.assert_allclose(balls.batched_positions, keypoints, atol=1e-6)
    halves = Rotation.from_quat(np.roll(rods.batched_wxyzs, -1, axis=1)).apply(rods.batched_scales * (0, 0, 0.5))
    ends = np.stack([rods.batched_positions - halves, rods.batched_positions + halves], axis=1)
    np.testing.assert_allclose(ends[: len(BONES)], keypoints[np.array(BONES)], atol=1e-6)


def test_a_hand_is_upright_and_in_view_whatever_its_frame(close_up, step):
    pieces = close_up.pieces(step(OPEN))
    human = keypoints_in(pieces)
    np.testing.assert_allclose(human[0], (0.0, -0.105, 0.0), atol=1e-6)
    assert human[12, 2] > 0.16
    assert human[4, 1] - human[0, 1] > 0.04
    heights_m = links_in(pieces)[:, 2]
    assert heights_m.max() - heights_m[0] > 0.12
    assert human[0, 2] < heights_m.max() < human[12, 2]

    step.reset()
    moved = Rotation.from_rotvec([2.0, -1.0, 0.5]).apply(OPEN) + np.array([3.0, -20.0, 1.0])
    state = step(moved)
    close_up.face("right", moved, state.robots[0].world_from_root)
    np.testing.assert_allclose(keypoints_in(close_up.pieces(state)), human, atol=1e-5)
    np.testing.assert_allclose(links_in(close_up.pieces(state)), links_in(pieces), atol=1e-4)


@pytest.mark.parametrize(("follows", "height_m"), [(True, 0.0), (False, 0.05)])
def test_the_wrist_stays_in_place_only_while_followed(close_up, step, follows, height_m):
    close_up._follows.value = follows
    close_up.pieces(step(OPEN))
    for frame in range(1, 100):
        raised = step(OPEN + np.array([0.0, 0.0, 0.05]), frame / 30)
    assert keypoints_in(close_up.pieces(raised))[0, 2] == pytest.approx(height_m, abs=0.002)


@pytest.mark.parametrize("bad", [None, OPEN * np.nan, OPEN * 1000, OPEN[:5]], ids=["none", "nan", "mm", "count"])
def test_a_bad_frame_hides_the_human_and_holds_the_robot(close_up, step, bad):
    close_up.pieces(step(bad, 0.0))
    good = close_up.pieces(step(OPEN, 0.1))
    held = close_up.pieces(step(bad, 0.2))
    assert keypoints_in(good) is not None
    assert keypoints_in(held) is None
    np.testing.assert_allclose(links_in(held), links_in(good))


def test_a_measured_hand_is_drawn_see_through_over_the_commanded_one(close_up, robot):
    pieces = close_up.pieces(SceneState([RobotPose(robot, robot.home, measured=robot.home)]))
    ghost = [piece for piece in pieces if piece.mesh.colour[3] < 1.0]
    solid = [piece for piece in pieces if piece not in ghost]
    np.testing.assert_allclose(np.unique(links_in(ghost), axis=0), np.unique(links_in(solid), axis=0))


def test_two_robot_hands_cannot_reach_each_other_however_they_are_turned(view, robot):
    reach_m = np.linalg.norm(robot.model.link_transforms(robot.home)[:, :3, 3], axis=1).max()
    close_up = CloseUp(view.gui, ["left", "right"])
    roots = []
    for hand in (load_robot("inspire", side="left"), robot):
        roots.append(links_in(close_up.arrange(SceneState([RobotPose(hand, hand.home)])).pieces)[0])
    assert roots[0][1] - roots[1][1] > 2 * reach_m


def test_a_robots_own_table_gives_way_to_a_simulators():
    layout = InPlace(overview(np.eye(3)), robot_table(load_robot("simple_arm")))
    assert layout.arrange(SceneState()).pieces
    assert [piece.mesh for piece in layout.arrange(SceneState(tables=[Piece(CUBE)])).pieces] == [CUBE]


def test_the_operators_hand_is_beside_the_robots_wherever_the_tracker_has_it(robot):
    root = from_xyz_rpy((5.0, -3.0, 1.0))
    state = SceneState([RobotPose(robot, robot.home, root)], human_hands={"right": OPEN + 20.0})
    pieces, labels = InPlace(overview(np.eye(3))).arrange(state)
    np.testing.assert_allclose(keypoints_in(pieces), OPEN - OPEN[0] + (5.0, -3.3, 1.15))
    assert list(labels) == ["Operator, right"]


def test_a_label_goes_with_what_it_names(view):
    view.show(Arrangement([], {"Human": np.ones(3)}))
    view.show(Arrangement([], {"Robot": np.ones(3)}))
    assert {text: label.visible for text, label in view._labels.items()} == {"Human": False, "Robot": True}


def test_words_from_a_file_stay_text(view):
    box = TextBox(view.gui, [status_line("<u>", "<i>lost</i>"), Line(text="<img src=x> \udcff")])
    content = box._handle.content
    assert "&lt;i&gt;lost" in content
    assert not any(tag in content for tag in ("<u>", "<i>", "<img"))
    assert content.encode()


def test_only_the_page_itself_may_use_its_server(view):
    own = view.url.removeprefix("http://")
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": 22 * "A" + "==",
    }

    def answer(path="/", **headers):
        with closing(http.client.HTTPConnection(own, timeout=60)) as connection:
            connection.request("GET", path, headers=headers)
            return connection.getresponse()

    assert answer(Origin=view.url, **upgrade).status == 101
    assert answer(Host="localhost:9000", Origin="http://localhost:9000", **upgrade).status == 101  # Through ssh -L.
    for origin in ("http://site.invalid", "http://127.0.0.1:1", "null"):
        assert answer(Origin=origin, **upgrade).status == 403
    assert answer(Host="site.invalid:8080", Origin="http://site.invalid:8080", **upgrade).status == 403
    assert answer("/?websocket=ws://site.invalid").headers["Location"] == "/"
    assert answer().headers["Content-Security-Policy"] == "frame-ancestors 'none'"


def test_a_taken_port_is_reported_and_the_new_one_is_freed(caplog):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with BrowserView(port) as view:
            assert view._server.get_host() == "127.0.0.1"
            assert f"Port {port} is not free, so the viewer is at {view.url}" in caplog.text
    socket.create_server(("127.0.0.1", int(view.url.rpartition(":")[2]))).close()


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_with_no_network_draws_the_human_beside_the_robot(view, close_up, step, tmp_path):
    view.look_from(close_up.viewpoint)
    view.draw(close_up.pieces(step(OPEN)))
    flags = [
        "--headless",
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={tmp_path}",
    ]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    with subprocess.Popen(["chromium", *flags, view.url], stderr=subprocess.DEVNULL, start_new_session=True) as browser:
        try:
            human = []
            robot = []
            deadline_s = time.monotonic() + 90.0
            while min(len(human), len(robot)) < 1000 and time.monotonic() < deadline_s:
                time.sleep(0.5)
                for client in view._server.get_clients().values():
                    image = client.get_render(240, 320, transport_format="png", timeout=60.0).astype(int)
                    solid = image[..., 3] == 255
                    warmth = image[..., 0] - image[..., 2]
                    human = np.argwhere(solid & (warmth > 30))
                    robot = np.argwhere(solid & (warmth < 10))
        finally:
            os.killpg(browser.pid, signal.SIGKILL)
    assert min(len(human), len(robot)) >= 1000
    assert human[:, 1].mean() < 160 < robot[:, 1].mean()
