"""An arm that stands short of its last command: it may sag, or it may not have heard the command."""

import numpy as np
import pytest
from benches import ArmBench, shares_of_limits

from hand_retarget.control.smooth import Takes
from hand_retarget.robot.arm.loading import load_arms

pytestmark = pytest.mark.parametrize("takes", [Takes.POINTS, Takes.PATHS])
SAG_RAD = 0.02


class ClutchedArm(ArmBench):
    """As under a clutch, each move counts from where the commands would have ended."""

    target = None

    def aim(self):
        if self.target is None:
            self.follower.hold()
        else:
            self.follower.command(self.target)

    def turn(self, angle, duration_s):
        """Engage, turn the first joint, and return the commands."""
        self.target = self.follower.rest + angle * np.eye(7)[0]
        return self.run(duration_s)

    def release(self, duration_s):
        self.target = None
        self.run(duration_s)

    @property
    def shortfall(self):
        return np.abs(self.follower.rest - self.servo.position).max()


@pytest.fixture(scope="module")
def arm():
    return load_arms("simple_arm")


def following(arm, takes):
    bench = ClutchedArm(arm, takes).enabled()
    bench.turn(0.1, 1.5)
    return bench


def assert_within_limits(bench):
    assert max(shares_of_limits(bench.commands, bench.limits, bench.period_s)) <= 1.0 + 1e-6


@pytest.mark.parametrize("waits_s", [0.5, 6.0])
def test_an_arm_that_was_left_short_by_an_inactive_controller_starts_from_where_it_is(arm, takes, waits_s):
    bench = following(arm, takes)
    for _ in range(3):
        bench.switch(False)
        bench.turn(0.02, waits_s)
        assert bench.shortfall == pytest.approx(0.02)
        bench.release(1.5)
        assert not bench.follower.is_sending
        bench.switch(True)
        standing = bench.servo.position
        assert bench.turn(0.1, 1.5)[0] == pytest.approx(standing)
    assert_within_limits(bench)


def test_so_does_one_whose_controller_went_inactive_as_it_braked(arm, takes):
    shortfalls = []
    for braked_s in np.arange(0.0, 0.3, 0.03):
        bench = following(arm, takes)
        bench.turn(1.0, 0.5)
        bench.release(braked_s)
        bench.switch(False)
        shortfalls.append(bench.shortfall)
        bench.run(2.5)
        times_s = [at_s for at_s, _ in bench.sent]
        assert np.diff(times_s).max() < 0.015, "A way back that begins after a pause begins with a jump."
        assert bench.shortfall < 0.006
    assert max(shortfalls) > 0.1
    assert any(0.01 < one < 0.04 for one in shortfalls)


def test_one_that_is_held_far_short_as_it_brakes_has_a_fault(arm, takes):
    bench = ClutchedArm(arm, takes, delay_s=0.18, speed_share=1.0).enabled()
    bench.turn(0.0, 1.1)
    bench.turn(1.5, 0.6)
    while np.abs(bench.follower.rest - bench.follower.position).max() > 0.01:
        bench.release(0.01)
    bench.servo.is_held[:] = True
    assert 0.05 < bench.shortfall < 0.3
    bench.run(0.5)
    assert bench.state == "fault"


def test_the_way_back_ends_when_an_arm_that_was_held_is_let_go(arm, takes):
    bench = following(arm, takes)
    bench.servo.is_held[:] = True
    bench.turn(0.03, 0.5)
    last = bench.follower.rest
    bench.release(0.01)
    assert not bench.follower.is_ready
    bench.servo.is_held[:] = False
    bench.run(1.5)
    assert bench.state == "holding"
    assert bench.shortfall < 1e-6
    assert np.abs(bench.follower.rest - last).max() < 0.025


def test_readings_that_freeze_as_it_stops_cause_no_jump(arm, takes):
    bench = following(arm, takes)
    frozen = bench.servo.position
    bench.report = lambda _: [frozen]
    bench.turn(0.02, 0.5)
    bench.release(1.5)
    bench.turn(0.0, 0.5)
    assert_within_limits(bench)


def suspended_on_its_way(arm, takes, cycles):
    bench = ClutchedArm(arm, takes, speed_share=1.0).enabled()
    bench.turn(0.0, 1.1)
    bench.turn(1.5, 0.4)
    for _ in range(cycles):
        bench.tick(is_missed=True)
    return bench


@pytest.mark.parametrize("cycles", [20, 40])
def test_nor_do_readings_that_freeze_while_it_brakes_for_a_busy_machine(arm, takes, cycles):
    bench = suspended_on_its_way(arm, takes, cycles)
    first = bench.run(0.05)
    assert len(first) == 5, "Its own braking was taken for a jog, so it would start again at a reading."
    frozen = bench.servo.position
    bench.report = lambda _: [frozen]
    commands = np.vstack([first, bench.run(0.8)])
    assert np.abs(np.diff(commands, axis=0)).max() <= arm.speeds.max() * bench.period_s + 1e-9


def test_an_arm_that_was_pushed_back_while_its_node_was_suspended_starts_from_there(arm, takes):
    bench = suspended_on_its_way(arm, takes, 300)
    pushed = bench.servo.position - 0.25 * np.eye(7)[0]
    bench.servo.place(pushed)
    bench.switch(True)
    assert bench.run(1.0)[0] == pytest.approx(pushed)


@pytest.mark.parametrize("released_s", [0.1, 0.3, 0.6, 1.5])
def test_an_arm_that_sags_is_not_lowered_by_clutching_between_its_moves(arm, takes, released_s):
    bench = ClutchedArm(arm, takes)
    bench.report = lambda position: [position - SAG_RAD]
    start = bench.enabled().follower.rest
    angles = [0.1, 0.1, -0.1, 0.1, 0.1, -0.1, 0.1, 0.1]
    for angle in angles:
        before = bench.turn(angle, 1.5)[-1]
        bench.release(released_s)
        while not bench.follower.is_ready:
            bench.tick()
        assert np.abs(bench.follower.rest - before).max() == 0.0
    assert bench.follower.enabled
    assert bench.follower.rest[0] - start[0] == pytest.approx(sum(angles))
    assert_within_limits(bench)
