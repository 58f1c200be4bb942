import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hand_retarget import Kinematics, RetargetError

POINTS = ["tip", "g", "d_joint", "root"]
Q = np.array([0.3, 0.05, -0.7, 0.4])
SCALES = {"a": 1.2, "f": 0.7, "c": 1.1}


@pytest.fixture
def robot(odd_urdf):
    return Kinematics(odd_urdf, {"tip": ("f", (0.02, -0.03, 0.05))})


def slopes(function, count):
    return np.stack([(function(1e-6 * step) - function(-1e-6 * step)) / 2e-6 for step in np.eye(count)], axis=-1)


def test_jacobians_against_finite_differences(robot):
    groups = {"one": ["a", "f"], "other": ["root", "c", "d"]}

    def scaled(members, changes):
        pairs = zip(members, changes, strict=True)
        return robot.positions(
            Q, POINTS, SCALES | {link: SCALES.get(link, 1) + by for links, by in pairs for link in links}
        )

    for found, expected in (
        (robot.joint_jacobian(Q, POINTS, SCALES), slopes(lambda step: robot.positions(Q + step, POINTS, SCALES), 4)),
        (robot.scale_jacobian(Q, POINTS), slopes(lambda step: scaled([[link] for link in robot.link_names], step), 8)),
        (robot.group_jacobian(Q, POINTS, groups), slopes(lambda step: scaled(groups.values(), step), 2)),
    ):
        assert np.abs(expected).max() > 0.02
        np.testing.assert_allclose(found, expected, atol=1e-8)
    links = robot.model.link_transforms(robot.model.expand(Q))
    np.testing.assert_allclose(robot.positions(Q, robot.link_names), links[:, :3, 3], atol=1e-12)


def test_velocities_move_a_point_as_wanted_and_stay_within_limits(robot):
    wanted = np.array([0.01, -0.02, 0.015])
    v = robot.joint_velocities(Q, {"tip": wanted}, 1e-4, damping_m=1e-5)
    np.testing.assert_allclose(
        (robot.positions(Q + 1e-6 * v, ["tip"]) - robot.positions(Q, ["tip"]))[0] / 1e-6, wanted, atol=1e-5
    )
    after = Q + 0.5 * robot.joint_velocities(Q, {"tip": 1e3 * wanted}, 0.5)
    assert (after >= robot.lower - 1e-9).all()
    assert (after <= robot.upper + 1e-9).all()
    assert np.isclose(np.abs(after), 2).any()


def test_a_point_that_can_hardly_move_that_way_asks_no_great_speed(robot):
    across = np.linalg.svd(robot.joint_jacobian(Q, ["g"])[0])[0]
    assert np.linalg.norm(robot.joint_velocities(Q, {"g": across[:, 1] + 1e-9 * across[:, 0]}, 1e-6)) < 1e-3
    with pytest.raises(RetargetError, match="Did you mean 'tip'"):
        robot.positions(Q, ["tipp"])


def test_the_example_reaches_its_target(shared):
    example = Path(__file__).parents[2] / "examples/reach.py"
    urdf = shared / "robots/unitree_g1/g1_29dof_rev_1_0.urdf"
    assert float(subprocess.check_output([sys.executable, example, urdf]).split()[0]) < 1.0
