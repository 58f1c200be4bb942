"""A driven hand passes if it did what was asked or an object stopped it, and fails otherwise."""

import numpy as np
import pytest
from episodes import with_hand

from hand_retarget import load_thresholds
from hand_retarget.audit.gates.hardware import gates
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.episode.posed import Hardware

MIDDLE = np.arange(6) == 3


def delayed(values, frames=2):
    return values[np.maximum(np.arange(len(values)) - frames, 0)]


@pytest.fixture
def target(teleop):
    return teleop.hands["right"].driven


@pytest.fixture
def judged(teleop, target):
    def judge(commanded, measured=None, forces_n=np.nan, rows=slice(None)):
        measured = delayed(commanded) if measured is None else measured
        reports = Hardware(*(a[rows] for a in (teleop.t, target, commanded, measured, forces_n + 0 * target)))
        episode = with_hand(teleop, hardware=reports)
        (gate,) = gates(MeasuredEpisode(episode, load_thresholds()))
        return gate

    return judge


@pytest.mark.parametrize(("late", "reason"), [(2, ""), (9, "behind")])
def test_lag(judged, target, late, reason):
    gate = judged(target, delayed(target, late))
    assert gate.fails == bool(reason) and reason in gate.reason
    assert gate.figures["lag_s"] == pytest.approx(0.05 * late, abs=0.02)


def test_a_driver_that_limits_its_speed_is_not_halted(judged, target):
    commanded = target.copy()
    for row in range(1, len(target)):
        commanded[row] = commanded[row - 1] + np.clip(target[row] - commanded[row - 1], -0.03, 0.03)
    assert judged(commanded).outcome == "pass"


def test_a_hand_that_is_not_enabled(judged, target):
    assert "never enabled" in judged(np.nan * target, 0 * target).reason
    for start, fails in ((5, False), (60, True)):
        is_on = np.arange(len(target))[:, None] >= start
        assert judged(np.where(is_on, target, np.nan), np.where(is_on, delayed(target), target[0])).fails == fails


@pytest.mark.parametrize(("stop", "joints"), [(None, slice(None)), (45, slice(None)), (None, MIDDLE)])
def test_a_halted_hand_is_where_it_was_told_to_be_but_fails(judged, target, stop, joints):
    commanded = target.copy()
    commanded[18:stop, joints] = target[18, joints]
    assert "halted" in judged(commanded).reason


def test_reports_that_end_early(judged, target):
    assert "no reports" in judged(target, rows=slice(200)).reason


@pytest.mark.parametrize(("force_n", "fails"), [(3.0, False), (np.nan, False), (0.0, True)])
def test_a_grip_needs_force_if_force_is_reported(judged, target, force_n, fails):
    measured = np.minimum(delayed(target), [9, 9, 0.7, 0.7, 0.7, 0.7])
    gate = judged(target, measured, force_n * (measured == 0.7))
    assert gate.fails == fails and (fails or gate.figures["lag_s"] == pytest.approx(0.1, abs=0.02))


def test_a_finger_that_never_moves_or_does_not_open_is_no_grip(judged, target):
    assert "middle" in judged(target, delayed(target) * ~MIDDLE).reason
    assert "middle" in judged(target, np.where(MIDDLE, np.maximum.accumulate(target), delayed(target)), 3.0).reason
    measured = delayed(target)
    measured[150:162, MIDDLE] = 1.0
    assert "middle_proximal_joint stays" in judged(target, measured, 0.0).reason
