import numpy as np
import pytest

from hand_retarget import Status, gesture_keypoints
from hand_retarget.control.guards.bursts import BurstGuard
from hand_retarget.control.guards.operator import FrozenGuard, OperatorGuard
from hand_retarget.control.guards.pedal import Pedal
from hand_retarget.control.guards.publishers import PublisherGuard
from hand_retarget.control.guards.stamps import StampGuard

NOW_S = 1.8e9
HAND = gesture_keypoints(0.0, "right")


def followed(senders, locked=True, until_s=10.0):
    """Each sender is a topic, a start, an end and a rate. Return the times at which each was followed."""
    guard = PublisherGuard()
    found = [[] for _ in senders]
    messages = [
        (at_s + 1e-4 * who, who, topic, number)
        for who, (topic, start_s, end_s, rate_hz) in enumerate(senders)
        for number, at_s in enumerate(np.arange(start_s, min(end_s, until_s), 1 / rate_hz), start=1)
    ]
    for at_s, who, topic, number in sorted(messages):
        if guard.allows(topic, number, at_s, locked):
            found[who].append(at_s)
    return [np.array(times_s) for times_s in found]


@pytest.mark.parametrize("rate_hz", [1, 30, 200])
@pytest.mark.parametrize("topic", ["points", "mano"])
def test_a_second_publisher_holds_the_hand_and_is_never_followed(rate_hz, topic):
    first, second = followed([("points", 0, 10, 50), (topic, 3, 5, rate_hz)])
    assert not len(second) and not ((first > 3.05) & (first < 5)).any() and (first > 7).sum() >= 149


@pytest.mark.parametrize("locked", [True, False])
def test_a_rival_that_outlasts_the_operator_takes_over_only_while_no_hand_is_enabled(locked):
    _, second = followed([("points", 0, 5, 50), ("points", 3, 10, 50)], locked)
    assert len(second) == 0 if locked else 5.4 < second[0] < 5.6


@pytest.mark.parametrize("silence_s", [0.01, 1, 6])
def test_a_restarted_publisher_is_followed(silence_s):
    _, second = followed([("points", 0, 2, 50), ("points", 2 + silence_s, 10, 50)])
    assert second[0] < 2.55 + silence_s and np.diff(second).max() < 0.021


def follows(first_s, then_s, silence_s=1.0):
    """Whether, after a minute of one clock, another is followed. Each is given by its first stamp."""
    guard = StampGuard()
    guard.allows(first_s and first_s - 1, NOW_S - 1, False)
    assert all(guard.allows(first_s and first_s + t, NOW_S + t, True) for t in range(61))
    return guard, {guard.allows(then_s and then_s + t, NOW_S + 60 + silence_s + t, True) for t in range(5)}


@pytest.mark.parametrize(
    ("first_s", "then_s"), [(NOW_S, NOW_S - 540), (0, NOW_S - 540), (5000, NOW_S - 540), (5000, 4400), (NOW_S, NOW_S)]
)
def test_a_recording_is_refused_until_it_is_accepted(first_s, then_s):
    guard, answers = follows(first_s, then_s)
    assert answers == {False}
    guard.accept(NOW_S + 65.5)
    assert guard.allows(then_s + 5, NOW_S + 66, True)


@pytest.mark.parametrize(
    ("first_s", "then_s", "silence_s"),
    [
        (NOW_S - 600, NOW_S - 510, 30),  # A clock that is ten minutes slow
        (NOW_S + 600, NOW_S + 661, 1),
        (NOW_S - 600, NOW_S + 61, 1),  # It is set right
        (NOW_S, 0, 1),
        (NOW_S, 0.5, 1),
        (NOW_S, 5000, 1),
        (5000, 0.5, 1),
        (5000, 400, 500),  # The computer was started again
        (1000, 1000, 1),
        (1000, 1061, 30),  # A simulation was paused
    ],
)
def test_a_clock_of_its_own_is_followed_and_so_is_its_restart(first_s, then_s, silence_s):
    assert follows(first_s, then_s, silence_s)[1] == {True}


@pytest.mark.parametrize(("age_s", "is_heard_before_enable"), [(86_400, False), (86_400, True), (600, False)])
def test_old_stamps_are_refused_even_as_the_first_input(age_s, is_heard_before_enable):
    guard = StampGuard()
    if is_heard_before_enable:
        assert guard.allows(NOW_S - age_s, NOW_S, False)
        guard.accept(NOW_S)
    assert not guard.allows(NOW_S - age_s + 0.1, NOW_S + 0.1, True)
    guard.accept(NOW_S + 0.1)
    assert guard.allows(NOW_S - age_s + 0.2, NOW_S + 0.2, True)


@pytest.mark.parametrize("clock_error_s", [0, -600, 600])
def test_a_backlog_is_refused_until_it_is_nearly_current(clock_error_s):
    guard, _ = follows(NOW_S + clock_error_s, NOW_S + clock_error_s + 61)
    late_s = np.arange(1.5, -0.01, -0.1)
    answers = [guard.allows(NOW_S + clock_error_s + 66.5 - late, NOW_S + 66.5, True) for late in late_s]
    assert answers == (late_s < 0.301).tolist()


@pytest.mark.parametrize("haste", [2, 5, 100])
def test_frames_that_queued_during_a_stall_are_refused_whatever_their_stamps(haste):
    guard = BurstGuard(0.25)
    made_s = np.arange(0.0, 8.0, 1 / 60)
    heard_s = np.where(made_s < 2.0, made_s, np.maximum(made_s, 3.5 + (made_s - 2.0) / haste))
    is_allowed = np.array([guard.allows(at_s) for at_s in heard_s])
    assert (heard_s - made_s)[is_allowed].max() < 0.1
    assert is_allowed[(made_s < 2.0) | (made_s > 5.5)].all()


@pytest.mark.parametrize(("rate_hz", "within_s"), [(1, 1.51), (20, 0.51)])
def test_a_pedal_is_down_for_as_long_as_it_says_so(rate_hz, within_s):
    pedal = Pedal()
    assert pedal.hear(True, 0.0)
    for at_s in np.arange(1, 5 * rate_hz + 1) / rate_hz:
        assert not pedal.has_died(at_s)
        assert not pedal.hear(True, at_s)
    assert pedal.has_died(5.0 + within_s)
    assert not pedal.has_died(9.0)


def test_enable_with_no_recording_playing_admits_none():
    guard, _ = follows(NOW_S, NOW_S - 540)
    guard.accept(NOW_S + 100)
    assert not guard.allows(NOW_S - 500, NOW_S + 101, True)


def reasons(frames, locked=True, t=None):
    guard = OperatorGuard("right")
    times_s = np.arange(len(frames)) / 30 if t is None else t
    return [guard.reason(frame, at_s, at_s, locked) for frame, at_s in zip(frames, times_s, strict=True)]


@pytest.mark.parametrize(
    ("stranger", "status"),
    [
        (HAND[0] + 1.1 * (HAND - HAND[0]), Status.OTHER_PERSON),
        (HAND[0] + 0.88 * (HAND - HAND[0]), Status.OTHER_PERSON),
        (HAND + np.array([0.3, 0, 0]), Status.WRIST_JUMP),
    ],
)
def test_a_stranger_is_refused_for_good_while_a_hand_is_enabled_and_else_for_two_seconds(stranger, status):
    frames = [*[HAND] * 30, *[stranger] * 100, *[HAND * np.nan] * 100, *[stranger] * 10, HAND]
    assert reasons(frames) == [*[None] * 30, *[status] * 100, *[None] * 100, *[status] * 10, None]
    assert reasons(frames[:130], locked=False) == [*[None] * 30, *[status] * 61, *[None] * 39]


def test_the_operator_may_leave_the_view_and_return_elsewhere():
    assert not any(reasons([*[HAND] * 30, *[HAND * np.nan] * 15, *[HAND + np.array([0.8, 0, 0])] * 5]))


def test_no_real_recording_is_taken_for_a_stranger_or_a_frozen_tracker(shared):
    files = [*(shared / "data/hands").glob("*.npz"), *(shared / "data/headset").glob("quest3_[lr]*.npz")]
    assert len(files) == 9
    for take in map(np.load, files):
        keypoints = take["keypoints"].astype(float)
        t = take["t"]
        frozen = FrozenGuard()
        for start in range(0, len(t), len(t) // 8):
            assert not any(reasons(keypoints[start : start + 600], t=t[start : start + 600]))
        seen = np.isfinite(keypoints).all(axis=(1, 2))
        assert not any(map(frozen.is_frozen, keypoints[seen], t[seen]))


def test_the_demos_held_gestures_are_not_frozen_but_three_seconds_of_one_are():
    guard = FrozenGuard()
    assert not any(guard.is_frozen(gesture_keypoints(t, "right"), t) for t in np.arange(0, 25, 0.05))
    assert [guard.is_frozen(2 * HAND, t) for t in (30, 31, 33)] == [False, False, True]
