"""A planned wrist is slowed along its way, and turned back toward the human's."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hand_retarget.grasp.physics.wrist import USUAL_TURN_RAD, WristBounds, paced, turned_back
from hand_retarget.sim.motions import Commands, turn_between

T = np.arange(121) / 30


def poses(x_m, yaw_rad):
    turns = Rotation.from_rotvec(np.outer(yaw_rad, [0, 0, 1]))
    return np.hstack([np.outer(x_m, [1, 0, 0]), turns.as_quat()])


def bounds(wrist_in_root=(0, 0, 0)):
    return WristBounds(poses(0 * T, 0 * T), np.ones(len(T), bool), np.array(wrist_in_root), m_per_s=0.5, rad_per_s=2.0)


def test_a_hasty_wrist_sets_out_sooner_and_arrives_later_with_its_fingers_in_step():
    x_m = np.interp(T, [1.4, 1.5, 2.5, 2.6], [-0.3, 0.0, 0.0, 0.2])
    yaw_rad = np.interp(T, [2.5, 2.6], [0.0, 1.5])
    slowed = paced(Commands(T, poses(x_m, yaw_rad), x_m[:, None]), bounds(), on_time_s=2.0)
    assert 30 * np.diff(slowed.bases[:, 0]).max() == pytest.approx(0.5)
    assert 30 * turn_between(slowed.bases[1:], slowed.bases[:-1]).max() == pytest.approx(2.0, rel=0.02)
    np.testing.assert_allclose(slowed.bases[45:76, 0], 0.0, atol=1e-9)
    np.testing.assert_allclose(slowed.bases[[0, -1], 0], [-0.3, 0.2])
    np.testing.assert_allclose(slowed.joints[:, 0], slowed.bases[:, 0], atol=1e-9)


def test_a_wrist_far_from_the_root_is_slowed_too_and_a_slow_one_is_left_alone():
    given = Commands(T, poses(0 * T, 1.5 * T), T[:, None])
    np.testing.assert_allclose(paced(given, bounds(), 0.0).joints, given.joints, atol=1e-9)
    assert paced(given, bounds((0.5, 0, 0)), 0.0).joints[-1] == pytest.approx(4.0 * 0.5 / 0.75, rel=0.01)


def test_only_the_excess_of_a_turn_is_taken_back_and_the_pivot_stays():
    given = poses([0.1, 0.1, 0.1], [0.5, 2.7, 2.7])
    human = poses([0, 0, 0], [0, 0, 0])
    back = turned_back(given, human, np.zeros((3, 3)), np.array([1.0, 1.0, 0.0]))
    assert turn_between(back, human) == pytest.approx([0.5, USUAL_TURN_RAD, 2.7])
    assert np.arctan2(back[1, 1], back[1, 0]) == pytest.approx(USUAL_TURN_RAD - 2.7)
