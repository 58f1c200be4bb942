"""The rules between a target and a position controller."""

from types import SimpleNamespace

import numpy as np
import pytest

from hand_retarget.control.follower import Follower, FollowerLimits, State

START, TARGET, SPEEDS = np.array([0.5, -0.5]), np.array([2.5, 0.5]), np.array([2.0, 3.0])


@pytest.fixture
def rig():
    """A robot that is always at its last command, unless it is stuck or silent."""
    rig = SimpleNamespace(now_s=0.0, position=START)
    rig.follower = Follower(SPEEDS, FollowerLimits(), 0.3, lambda: rig.now_s)

    def run(duration_s, target=TARGET, is_stuck=False, is_silent=False):
        sent = []
        for _ in range(round(100 * duration_s)):
            rig.now_s += 0.01
            if not is_silent:
                rig.follower.observe(rig.position)
            if target is not None:
                rig.follower.command(target)
            if (command := rig.follower.step()) is not None:
                sent.append(command)
                rig.position = rig.position if is_stuck else command
        return np.array(sent)

    rig.run = run
    return rig


def test_nothing_is_sent_until_it_is_enabled_and_it_cannot_be_enabled_blind(rig):
    assert not rig.follower.enable()
    assert len(rig.run(1.0)) == 0 and rig.follower.state is State.DISABLED


def test_it_ramps_from_the_measured_pose_within_the_speed_limits(rig):
    rig.run(0.1)
    assert rig.follower.enable()
    sent = rig.run(3.0)
    speeds = np.abs(np.diff(sent, axis=0)) / 0.01
    assert (sent[0] == START).all() and sent[-1] == pytest.approx(TARGET)
    assert (speeds <= SPEEDS + 1e-9).all() and speeds[:20].max() < 0.45 and speeds[:, 0].max() > 1.99


def test_a_stale_target_is_not_followed_and_the_next_is_ramped_again(rig):
    rig.run(0.1), rig.follower.enable(), rig.run(0.5)
    assert len(rig.run(1.0, target=None)) <= 25 and rig.follower.state is State.HOLDING
    assert np.abs(np.diff(rig.run(0.1), axis=0)).max() < 0.003


def test_stop_sends_the_measured_pose_once(rig):
    rig.run(0.1), rig.follower.enable(), rig.run(0.3, is_stuck=True), rig.follower.stop()
    assert rig.run(1.0).tolist() == [START.tolist()]


@pytest.mark.parametrize(("trouble", "state"), [("is_stuck", State.FAULT), ("is_silent", State.RECONNECTED)])
def test_after_trouble_it_moves_only_when_enabled_again(rig, trouble, state):
    rig.run(0.1), rig.follower.enable()
    assert np.abs(rig.run(2.0, **{trouble: True}) - START).max() < 0.33
    assert len(rig.run(1.0)) == 0 and rig.follower.state is state
    assert rig.follower.enable() and len(rig.run(0.1)) == 10
