"""The list of a scene's meshes, and the rasteriser that draws it."""

import numpy as np
import pytest

from hand_retarget.core.transforms import from_xyz_rpy
from hand_retarget.display.meshes import Mesh, Piece, capsules
from hand_retarget.display.raster import render
from hand_retarget.display.scene import RobotPose, SceneState, scene_pieces
from hand_retarget.display.viewpoints import UP, Viewpoint, overview
from hand_retarget.robot.robot import load_robot

ALONG_X = Viewpoint(np.zeros(3), np.array([1.0, 0.0, 0.0]), UP, 90.0)
SQUARE = Mesh(
    0.5 * np.array([(0, -1, -1), (0, 1, -1), (0, 1, 1), (0, -1, 1)]), np.array([(0, 1, 2), (0, 2, 3)]), (1, 0, 0)
)


def test_the_nearer_piece_hides_the_farther_and_sizes_follow_the_field():
    depths = {"far": 2.0, "near": 1.0, "behind": -1.0, "lost": np.nan}
    pieces = [Piece(SQUARE, from_xyz_rpy((x, 0, 0)), tag) for tag, x in depths.items()]
    for order in (pieces, pieces[::-1]):
        assert render(order, ALONG_X, 120, 100).pixels == {"near": 50 * 50, "far": 0, "behind": 0, "lost": 0}


def test_each_copy_of_a_piece_is_drawn_at_its_own_size():
    halved = from_xyz_rpy((1, 0.6, 0)) @ np.diag([1.0, 0.4, 1.0, 1.0])
    piece = Piece(SQUARE, np.array([from_xyz_rpy((1, -0.6, 0)), halved]), "both")
    assert render([piece], ALONG_X, 120, 100).pixels == {"both": 50 * 50 + 20 * 50}


def test_a_capsule_reaches_its_radius_beyond_each_end():
    start = np.array([0.1, 0.2, 0.3])
    direction = np.array([2.0, -1.0, 2.0]) / 3
    (piece,) = capsules(start[None], start[None] + 0.3 * direction, 0.02, (1, 0, 0))
    along_m = (piece.points - start) @ direction
    np.testing.assert_allclose([along_m.min(), along_m.max()], [-0.02, 0.32], atol=1e-3)


@pytest.mark.parametrize(
    ("profile", "urdf", "tags"),
    [
        ("inspire", None, {"right hand"}),
        ("simple_arm", None, {"arm", "right hand"}),
        ("g1", "robots/unitree_g1/g1_29dof_rev_1_0_with_inspire_hand_DFQ.urdf", {"body", "left hand", "right hand"}),
    ],
)
def test_every_part_of_any_robot_is_listed_within_its_visual_shapes(request, profile, urdf, tags):
    robot = load_robot(profile, request.getfixturevalue("shared") / urdf if urdf else None)
    state = SceneState([RobotPose(robot, robot.home, from_xyz_rpy((3.0, -2.0, 1.0), (0.3, 0.2, 1.0)))])
    collision = scene_pieces(state, "collision")
    touched = np.vstack([piece.points for piece in collision])
    seen = np.vstack([piece.points for piece in scene_pieces(state, "visual")])
    assert (touched.min(axis=0) > seen.min(axis=0) - 0.01).all()
    assert (touched.max(axis=0) < seen.max(axis=0) + 0.01).all()

    pixels = render(collision, overview(seen), 640, 480).pixels
    assert pixels.keys() == tags
    assert min(pixels.values()) > 100
    assert [piece.mesh for piece in scene_pieces(state)] == [piece.mesh for piece in collision]
