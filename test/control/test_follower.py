"""The rules between a target and a position controller, in simulated time."""

import numpy as np
import pytest
from benches import ArmBench, HandBench, shares_of_limits
from servos import Servo, TrajectoryController

from hand_retarget import ArmStatus
from hand_retarget.control.readings import Readings
from hand_retarget.control.smooth import Takes
from hand_retarget.core.errors import InputError
from hand_retarget.robot.arm.loading import load_arms
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.limits import JointLimits

BOTH = pytest.mark.parametrize("takes", [Takes.POINTS, Takes.PATHS])
AWAY = np.array([0.6, 0.1, -0.7, -0.2, 0.5, 0.1, 0.1])


@pytest.fixture(scope="module")
def arm():
    return load_arms("simple_arm")


@pytest.fixture(scope="module")
def hand():
    return load_hand(load_profile("inspire"), "right")


def following(arm, **options):
    bench = ArmBench(arm, **options).enabled()
    bench.run(1.1)
    return bench


def fingers_closed(hand):
    pose = hand.closed.copy()
    pose[hand.driven_joints(0)] = hand.opened[hand.driven_joints(0)]
    return pose


def test_it_cannot_be_enabled_blind_or_moving_and_sends_nothing_until_it_is(hand):
    bench = HandBench(hand)
    bench.target = hand.closed
    assert not bench.follower.enable()
    for position in np.linspace(hand.opened, hand.opened + 0.3, 40):
        bench.servo.place(position)
        bench.tick()
    assert not bench.follower.enable()
    assert "moving" in bench.follower.refusal()
    assert not len(bench.run(1.0))
    assert bench.state == "disabled"
    assert bench.follower.enable()


@BOTH
def test_it_ramps_from_the_measured_pose_within_every_limit(hand, takes):
    bench = HandBench(hand, takes).enabled()
    bench.target = fingers_closed(hand)
    sent = bench.run(3.0)
    assert (sent[0] == hand.opened).all()
    assert bench.servo.position == pytest.approx(bench.target)
    assert 0.5 < max(shares_of_limits(sent, bench.limits, bench.period_s)) <= 1.0 + 1e-6
    assert shares_of_limits(sent[:12], bench.limits, bench.period_s)[0] < 0.2


def test_a_stale_target_is_not_followed_and_the_next_is_ramped_again(hand):
    bench = HandBench(hand).enabled()
    bench.target = fingers_closed(hand)
    bench.run(0.5)
    bench.target = None
    assert len(bench.run(1.0)) < 0.35 * 60
    assert bench.state == "holding"
    bench.target = fingers_closed(hand)
    assert shares_of_limits(bench.run(0.1), bench.limits, bench.period_s)[0] < 0.1


@pytest.mark.parametrize("spoil", [lambda q: q * np.nan, lambda q: q + np.inf, np.degrees, lambda q: q[1:]])
def test_a_bad_target_is_refused_and_leaves_no_trace(hand, spoil):
    bench = HandBench(hand).enabled()
    with pytest.raises(InputError):
        bench.follower.command(spoil(hand.closed))
    assert not len(bench.run(0.2))
    bench.target = fingers_closed(hand)
    assert bench.run(3.0)[-1] == pytest.approx(bench.target)


def test_a_grip_is_kept_through_a_pause_is_no_fault_and_can_be_opened(hand):
    bench = HandBench(hand).enabled()
    bench.target = fingers_closed(hand)
    bench.run(0.7)
    bench.servo.is_held[:] = True
    squeeze = bench.run(2.0)[-1]
    assert (squeeze - bench.servo.position).max() > 0.1
    bench.target = None
    bench.run(1.0)
    bench.target = fingers_closed(hand)
    assert (bench.run(0.5) == squeeze).all()
    bench.target = hand.opened
    assert (bench.run(1.5)[-1] <= bench.servo.position).all()
    bench.servo.is_held[:] = False
    assert bench.run(2.0)[-1] == pytest.approx(hand.opened)


@BOTH
def test_stop_brakes_within_the_limits_and_sends_no_reading(arm, takes):
    bench = following(arm, takes=takes, speed_share=1.0)
    bench.move((0.0, 0.3, 0.0), 0.4)
    bench.report = lambda _: [np.zeros(7)]
    bench.follower.stop()
    assert 10 < len(bench.run(1.0)) < 60
    assert max(shares_of_limits(bench.commands, arm.limits, 0.01)) <= 1.0 + 1e-6


def test_a_trajectory_brakes_the_arm_by_itself_if_the_node_dies(arm):
    bench = following(arm, takes=Takes.PATHS, speed_share=1.0, delay_s=0.0)
    bench.move((0.0, 0.3, 0.0), 0.4)
    setpoints = np.array([bench.controller.update(bench.now_s + t, 0.01, bench.servo) for t in 0.01 * np.arange(1, 80)])
    assert np.abs(setpoints[1] - setpoints[0]).max() > 0.005
    assert np.abs(np.diff(setpoints, 2, axis=0)).max() < 1.2 * 5.0 * 0.01**2
    assert setpoints[-1] == pytest.approx(bench.follower.rest)


def test_a_trajectory_controller_in_its_default_mode_follows_as_promptly_as_a_forward_one(arm):
    """A stream of single points 40 ms ahead, which restart from the measured pose, is much later."""
    lags_s = {}
    for takes in (Takes.POINTS, Takes.PATHS):
        bench = following(arm, takes=takes)
        for _ in range(150):
            bench.wrist = bench.wrist + np.array([0.0, 0.001, 0, 0, 0, 0])
            bench.tick()
        last = bench.commands[-30:, 0]
        lags_s[takes] = (last[-1] - bench.servo.position[0]) / (last[-1] - last[0]) * 0.29
    controller = TrajectoryController()
    servo = Servo([0.0], 3.0, 5.0)
    for t in np.arange(0.0, 3.0, 0.01):
        controller.hear([0.04], [[0.2 * t]])
        servo.advance(controller.update(t, 0.01, servo), t, 0.01)
    assert lags_s[Takes.PATHS] < lags_s[Takes.POINTS] + 0.015
    assert t - servo.position[0] / 0.2 > 1.5 * lags_s[Takes.PATHS]


@pytest.mark.parametrize("held", [slice(None), 0])
def test_an_arm_that_meets_something_stops_pushing_and_waits_for_enable(arm, held):
    bench = following(arm)
    bench.servo.is_held[held] = True
    bench.move((0.0, 0.4, 0.1), 2.5)
    assert bench.state == "fault"
    bench.follower.command(arm.home + AWAY)
    bench.run(3.0)
    assert bench.commands[-1, 0] == pytest.approx(bench.servo.position[0], abs=0.01)
    assert max(shares_of_limits(bench.commands, arm.limits, 0.01)) <= 1.0 + 1e-6
    bench.servo.is_held[:] = False
    assert not len(bench.move((0.0, -0.1, 0.0), 1.0))
    assert len(bench.enabled().run(0.1)) == 10


@pytest.mark.parametrize("delay_s", [0.0, 0.15])
def test_an_arm_that_obeys_its_limits_is_no_fault_at_full_speed(arm, delay_s):
    bench = following(arm, delay_s=delay_s, speed_share=1.0)
    for way in [1.0, -1.0] * 4:
        bench.move(way * np.array([0.0, 0.5, 0.1, 1.5, 0.0, 0.0]), 0.7)
        assert bench.follower.enabled


def test_a_joint_that_wraps_during_a_silence_keeps_its_turn():
    limits = JointLimits(["roll"], *np.array([[-np.inf], [np.inf], [3.0], [5.0], [250.0]]))
    readings = Readings(limits, 0.01)
    stream = [*[(t, 3.1) for t in np.arange(0.0, 0.5, 0.01)], (1.0, 0.2), (1.5, 3.3 - 2 * np.pi)]
    assert all(readings.take(np.array([angle]), t) for t, angle in stream)
    assert readings.position == pytest.approx(3.3)


def test_after_a_silence_it_brakes_and_moves_only_when_enabled_again(arm):
    bench = following(arm)
    bench.report = lambda _: []
    bench.move((0.0, 0.2, 0.0), 1.0)
    assert bench.state == "disconnected"
    assert max(shares_of_limits(bench.commands, arm.limits, 0.01)) <= 1.0 + 1e-6
    bench.report = lambda position: [position]
    assert not len(bench.move((0.0, 0.1, 0.0), 1.0))
    assert bench.state == "reconnected"


def test_an_arm_that_sags_is_not_lowered_at_each_clutching(arm):
    bench = ArmBench(arm)
    bench.report = lambda position: [position - 0.02]
    first = bench.enabled().run(1.0)[0]
    for _ in range(3):
        bench.engaged = False
        bench.run(0.5)
        bench.engaged = True
        assert (bench.run(0.5) == first).all()


@pytest.mark.parametrize("jog_rad", [0.02, 0.28])
def test_a_jogged_arm_goes_on_from_where_it_is(arm, jog_rad):
    bench = following(arm)
    bench.engaged = False
    bench.run(0.3)
    bench.servo.place(arm.home + jog_rad)
    bench.switch(True)
    bench.engaged = True
    assert (bench.run(1.0) == arm.home + jog_rad).all()


def test_nor_does_a_node_that_was_suspended_send_its_old_command(arm):
    bench = following(arm)
    bench.servo.place(arm.home + 0.2)
    bench.switch(True)
    for _ in range(300):
        bench.tick(is_missed=True)
    assert (bench.run(1.0) == arm.home + 0.2).all()


def test_a_still_hand_with_a_tremor_moves_nothing_and_a_moving_one_tidies_the_elbow_slowly(arm):
    bench = ArmBench(arm, start=arm.home + AWAY).enabled()
    rng = np.random.default_rng(0)
    bench.tremor = lambda: rng.normal(0.0, 0.0003, 6)
    assert (bench.run(3.0) == arm.home + AWAY).all()
    bench.move((0.0, 0.0, 0.02), 1.0)
    elbows = arm.joint_origins([3], np.array([arm.home + AWAY, bench.servo.position]))
    assert np.linalg.norm(elbows[1] - elbows[0]) < 0.03
    for way in [1.0, -1.0] * 5:
        bench.move((0.0, 0.0, 0.1 * way), 1.0)
    assert abs(bench.servo.position[2] - arm.home[2]) < 0.7 * abs(AWAY[2])


@pytest.mark.parametrize("share", [0.1, 0.3, 1.0])
@pytest.mark.parametrize("move", [(0.0, -0.5, 0.1), (0.0, 0.0, 0.0, 2.0, 0.0, 0.0), (0.0, 0.0, 0.15)])
def test_the_arm_stops_when_its_operator_does(arm, share, move):
    bench = following(arm, start=arm.home + AWAY, speed_share=share)
    bench.move(move, 0.5)
    braking_s = share * 3.0 / 5.0
    bench.run(0.3 + braking_s)
    assert np.ptp(bench.run(2.0), axis=0).max() < 0.01


@pytest.mark.parametrize("glitch", [(0, 0, 0, 3.1, 0, 0), (0, 0, 0, 0, 1.0, 0), (0.2, 0, 0, 0, 0, 0)])
@pytest.mark.parametrize("is_lost_first", [False, True])
def test_a_glitch_that_eases_back_is_not_followed(arm, glitch, is_lost_first):
    bench = following(arm)
    bench.move((0.0, 0.02, 0.0), 0.5)
    rng = np.random.default_rng(0)
    bench.tremor = lambda: rng.normal(0.0, 1e-5, 6)
    before = bench.run(1.0)[-1]
    bench.is_lost = is_lost_first
    bench.run(0.05)
    bench.is_lost = False
    bench.wrist = bench.wrist + glitch
    bench.run(0.2)
    bench.move(-np.array(glitch), 1.0)
    bench.run(1.0)
    assert np.abs(bench.servo.position - before).max() < 0.02
    assert bench.solver.statuses == [ArmStatus.OK]


def test_nor_is_a_second_flip_or_one_that_began_before_the_clutch_engaged(arm):
    bench = ArmBench(arm).enabled()
    flip = np.array([0, 0, 0, 3.0, 0, 0])
    bench.engaged = False
    for _ in range(2):
        bench.wrist = bench.wrist + flip
        bench.tick()
        bench.engaged = True
        bench.move(-flip, 0.6)
    assert np.abs(bench.run(1.0) - arm.home).max() < 0.02


def test_an_arm_slides_along_the_table_and_comes_back_with_its_operator(arm):
    bench = following(arm)
    start = bench.flange
    bench.move((0.0, 0.0, -0.25), 3.0)
    bench.run(1.0)
    assert bench.solver.statuses == [ArmStatus.BLOCKED]
    bench.move((0.05, 0.1, 0.0), 1.5)
    bench.move((0.0, 0.0, 0.25), 3.0)
    bench.run(0.5)
    assert bench.flange - start == pytest.approx((0.05, 0.1, 0.0), abs=0.003)
