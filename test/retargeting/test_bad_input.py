import numpy as np
import pytest

from hand_retarget import Retargeter, Source, Status
from hand_retarget.core.errors import ConfigError
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.pipeline.input_diagnosis import examine

OPEN = gesture_keypoints(0.0, "right")
FIST = gesture_keypoints(1.8, "right")


def with_value(value):
    keypoints = OPEN.copy()
    keypoints[7, 1] = value
    return keypoints


@pytest.mark.parametrize("mode", ["teleop", "vector"])
@pytest.mark.parametrize(
    ("keypoints", "t", "status"),
    [
        (with_value(np.nan), 1.02, Status.NOT_FINITE),
        (with_value(np.inf), 1.02, Status.NOT_FINITE),
        (OPEN, np.nan, Status.NOT_FINITE),
        (np.zeros((21, 3)), 1.02, Status.ALL_ZEROS),
        (OPEN[:20], 1.02, Status.WRONG_COUNT),
        (None, 1.02, Status.WRONG_COUNT),
        ([[1, 2], [3]], 1.02, Status.WRONG_COUNT),
        (OPEN * 1000, 1.02, Status.WRONG_UNITS),
        (OPEN * 1e300, 1.02, Status.WRONG_UNITS),
        (np.full((21, 3), -1.0), 1.02, Status.COLLAPSED),
        (OPEN * (1, 0, 1), 1.02, Status.COLLAPSED),
        (FIST * (-1, 1, 1), 1.02, Status.BENT_BACKWARD),
        (OPEN + np.array([0.0, 0.3, 0.0]), 1.02, Status.WRIST_JUMP),
        (OPEN, 0.5, Status.BACKWARD_STAMP),
        (OPEN, 1.0, Status.BACKWARD_STAMP),
    ],
)
def test_the_hand_holds_and_returns_without_a_jump(mode, keypoints, t, status):
    hand = Retargeter(mode=mode)
    good = hand.step(FIST, 1.0)
    held = hand.step(keypoints, t)
    assert held.status is status
    assert all(np.array_equal(before, after) for before, after in zip(good[:3], held[:3], strict=True))
    results = [held, *(hand.step(OPEN, 1.04 + frame / 50) for frame in range(50))]
    motion = np.array([result.joint_positions for result in results])
    assert (results[1].status, results[-1].status) == (Status.RECOVERING, Status.OK)
    assert np.abs(np.diff(motion, axis=0)).max() < 0.1
    assert np.abs(motion[-1] - motion[0]).max() > 1.0


def test_the_other_hand_is_voted_out_and_the_right_one_back_in():
    hand = Retargeter()
    wrong = [hand.step(gesture_keypoints(t, "left"), t).status for t in np.arange(0, 6, 0.02)]
    assert wrong[0] is not Status.WRONG_SIDE
    assert set(wrong[100:]) == {Status.WRONG_SIDE}
    assert [hand.step(FIST, t).status for t in np.arange(6, 8, 0.02)][-1] is Status.OK


def test_a_clock_that_restarts_is_followed():
    hand = Retargeter()
    hand.step(FIST, 100.0)
    statuses = [hand.step(OPEN, frame / 50).status for frame in range(50)]
    assert (statuses[0], statuses[-1]) == (Status.BACKWARD_STAMP, Status.OK)


@pytest.mark.parametrize("mode", ["teleop", "vector"])
def test_no_input_takes_a_joint_past_its_limits(mode):
    hand = Retargeter(mode=mode)
    random = np.random.default_rng(0)
    driven = [hand.joint_names.index(name) for name in hand.model.driven_names]
    for frame in range(3000):
        result = hand.step(OPEN + random.normal(0, 10 ** random.uniform(-4, 0), (21, 3)), frame / 50)
        assert np.isfinite(np.concatenate(result[:3])).all()
        positions = result.joint_positions[driven]
        assert (hand.model.lower <= positions).all()
        assert (positions <= hand.model.upper).all()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"robot": "inspir"}, "Did you mean 'inspire'"),
        ({"side": "both"}, "left, right"),
        ({"settings": {"smoothing_s": -1}}, "smoothing_s"),
        ({"settings": {"pinch_closed_m": 0.09}}, "less than pinch_open_m"),
    ],
)
def test_bad_arguments_name_the_choices(arguments, words):
    with pytest.raises(ConfigError, match=words):
        Retargeter(**arguments)


@pytest.mark.parametrize("mode", ["teleop", "grasp", "vector"])
def test_a_wrist_that_leaps_and_stays_is_held_and_then_eased_to(mode):
    hand = Retargeter(mode=mode)
    results = [hand.step(FIST + np.array([frame >= 20, 0, 0]), frame / 90) for frame in range(120)]
    bases = np.array([result.base_position for result in results])
    assert {result.status for result in results[20:35]} == {Status.WRIST_JUMP}
    assert results[-1].status is Status.OK
    assert np.linalg.norm(np.diff(bases, axis=0), axis=1).max() < 0.05
    assert bases[-1, 0] - bases[0, 0] > 0.99


@pytest.mark.parametrize("rate_hz", [15, 30, 120])
def test_a_throw_at_twelve_metres_a_second_is_no_leap(rate_hz):
    hand = Retargeter()
    t = np.arange(0, 1, 1 / rate_hz)
    way_m = np.cumsum(12 * np.sin(np.pi * np.clip(t / 0.6, 0, 1)) ** 2) / rate_hz
    assert {hand.step(FIST + np.array([x, 0, 0]), at).status for x, at in zip(way_m, t, strict=True)} == {Status.OK}


def test_a_real_headsets_glitch_is_held_and_reported(shared):
    take = np.load(shared / "cases/teleop/wrist_jump.npz")
    hand = Retargeter()
    results = [hand.step(*frame) for frame in zip(take["keypoints"], take["t"], strict=True)]
    assert {frame: one.status for frame, one in enumerate(results) if not one.status.tracking} == {
        90: Status.WRIST_JUMP
    }
    assert np.linalg.norm(np.diff([result.base_position for result in results], axis=0), axis=1).max() < 0.05
    (fault,) = (finding for finding in examine(take["keypoints"], take["t"], "right", Source()) if finding.fault)
    assert fault.subject == "wrist jumps"
    assert fault.text.startswith("2, the first by 1.00 m in frame 90")
