"""The shipped RViz views, and the descriptions that RViz is given."""

import xml.etree.ElementTree as ET
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from cameras import Camera
from dexycb_views import stay_in_view

from hand_retarget import BodyRetargeter, Retargeter
from hand_retarget.core.resources import resource_path
from hand_retarget.robot.description.shapes import Shape
from hand_retarget.robot.model import RobotModel

OTHER_HANDS = {
    "shadow": "shadow/shadow_hand_right",
    "svh": "schunk_svh/schunk_svh_hand_right",
    "inspire": "inspire_unitree_ftp/FTP_right_hand",
}


def assert_rviz_can_draw(model):
    root = ET.fromstring(model.description)
    assert all(Path(unquote(mesh.get("filename").removeprefix("file://"))).is_file() for mesh in root.iter("mesh"))
    colours = {material.get("name") for material in root.iter("material") if material.find("color") is not None}
    visuals = root.findall("link/visual")
    assert visuals
    assert all(visual.find("material").get("name") in colours for visual in visuals)


@pytest.mark.parametrize(
    ("name", "robot"),
    [
        ("left", "left"),
        ("right", "right"),
        ("left_object", "left"),
        ("right_object", "right"),
        ("both", "right"),
        ("humanoid", "body"),
    ],
)
def test_each_view_follows_its_robot_and_has_the_views_panel(name, robot):
    camera = Camera(resource_path("config", f"{name}.rviz"))
    assert camera.target_frame == f"{robot}/base"
    assert "rviz_common/Views" in [panel["Class"] for panel in camera.configuration["Panels"]]


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_hand_and_its_object_are_in_view_in_a_sample_of_dexycb(shared, tmp_path, side):
    """benchmarks/rviz_framing.py checks every sequence."""
    verdicts = stay_in_view(shared / "data", side, tmp_path, every=37)
    assert len(verdicts) >= 10
    assert [name for name, stays in verdicts.items() if not stays] == []


def test_both_hands_of_a_headset_are_in_view(shared):
    left, right = (np.load(shared / f"data/headset/quest3_{side}.npz")["keypoints"] for side in ("left", "right"))
    turned = np.hstack([left, right])[..., [2, 0, 1]] * (-1, -1, 1)  # From y up to z up.
    turned = turned[np.isfinite(turned).all(axis=(1, 2))]
    assert len(turned) > 600
    assert Camera(resource_path("config", "both.rviz")).sees(turned, turned[:, 21:22]).all()


@pytest.mark.parametrize("robot", OTHER_HANDS)
def test_another_hand_has_its_meshes_and_colours_and_fits_the_view_however_it_is_turned(shared, robot):
    hand = Retargeter(robot, urdf=shared / f"robots/{OTHER_HANDS[robot]}.urdf")
    assert_rviz_can_draw(hand.model)
    reach_m = np.linalg.norm(hand.model.link_transforms(hand.open_positions)[:, :3, 3], axis=1).max()
    assert Camera(resource_path("config", "right.rviz")).sees(reach_m * np.vstack([np.eye(3), -np.eye(3)]), 0).all()


@pytest.mark.parametrize("file", ["unitree_g1/g1_29dof_rev_1_0.urdf", "unitree_h1/h1_with_hand.urdf"])
def test_a_humanoid_without_meshes_can_be_drawn_and_stands_on_the_floor_before_any_pose(shared, file):
    robot = BodyRetargeter(urdf=shared / "robots" / file)
    assert_rviz_can_draw(robot.model)
    idle = robot.step(None, 0.0)
    links = robot.model.link_transforms(idle.joint_positions)
    capsules = np.vstack([robot.humanoid.capsules(name, links) for name in robot.humanoid.profile.shapes])
    assert idle.base_position[2] + (capsules[:, [2, 5]] - capsules[:, 6:]).min() == pytest.approx(0, abs=1e-3)
    assert Camera(resource_path("config", "humanoid.rviz")).sees(links[:, :3, 3], 0).all()


def test_a_missing_mesh_is_left_out_of_the_description_and_a_bare_shape_gets_a_colour(tmp_path):
    root = ET.parse(resource_path("urdf", "inspire_right.urdf")).getroot()
    for visual in root.iter("visual"):
        visual.remove(visual.find("material"))
    ET.ElementTree(root).write(tmp_path / "hand.urdf")
    model = Retargeter(urdf=tmp_path / "hand.urdf").model
    missing = Shape("mesh", np.eye(4), np.ones(3), tmp_path / "x.stl")
    model = RobotModel(model.robot.with_shapes("base", "collision", [missing]))
    assert_rviz_can_draw(model)
