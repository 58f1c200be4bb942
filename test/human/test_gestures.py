from itertools import combinations

import numpy as np
import pytest

from hand_retarget.core.errors import ConfigError
from hand_retarget.human.gestures import GESTURES_DURATION_S, gesture_keypoints, gesture_name
from hand_retarget.human.keypoints import TIPS

STEP_S = 0.02
TIMES_S = np.arange(0.0, GESTURES_DURATION_S + 0.5, STEP_S)


@pytest.fixture(scope="module")
def frames():
    return np.array([gesture_keypoints(t_s, "right") for t_s in TIMES_S])


def held(frames, name):
    """The last frame of a gesture."""
    return frames[[gesture_name(t_s) == name for t_s in TIMES_S]][-1]


def straight_fingers(keypoints):
    fingers = keypoints[5:].reshape(4, 4, 3)
    lengths = np.linalg.norm(np.diff(fingers, axis=1), axis=2).sum(axis=1)
    return (np.linalg.norm(fingers[:, 3] - fingers[:, 0], axis=1) > 0.9 * lengths).tolist()


def test_the_loop_is_smooth_also_across_its_end(frames):
    assert np.linalg.norm(np.diff(frames, axis=0), axis=2).max() / STEP_S < 1.2
    assert np.linalg.norm(np.diff(frames, 2, axis=0), axis=2).max() / STEP_S**2 < 15.0


@pytest.mark.parametrize("laps", [-1, 1, 1000])
def test_it_repeats(laps):
    later_s = 2.9 + laps * GESTURES_DURATION_S
    np.testing.assert_allclose(gesture_keypoints(later_s, "right"), gesture_keypoints(2.9, "right"), atol=1e-9)
    assert gesture_name(later_s) == gesture_name(2.9)


def test_it_starts_open_and_upright(frames):
    assert gesture_name(0.0) == "open"
    assert frames[0, 12, 2] - frames[0, 0, 2] > 0.16


@pytest.mark.parametrize(
    ("name", "count"),
    [("open", 4), ("fist", 0), ("thumbs up", 0), ("point", 1), ("two", 1), ("three", 2), ("four", 3), ("five", 4)],
)
def test_the_named_fingers_are_straight(frames, name, count):
    assert straight_fingers(held(frames, name)) == [finger < count for finger in range(4)]


@pytest.mark.parametrize(
    ("name", "tip"), [("pinch", 8), ("thumb to middle", 12), ("thumb to ring", 16), ("thumb to little", 20)]
)
def test_the_thumb_touches_one_fingertip(frames, name, tip):
    keypoints = held(frames, name)
    gaps_m = {other: np.linalg.norm(keypoints[other] - keypoints[4]) for other in TIPS[1:]}
    assert gaps_m.pop(tip) < 0.01
    assert min(gaps_m.values()) > 0.06


def test_the_thumb_is_outside_the_fist_and_on_top_in_thumbs_up(frames):
    fist = held(frames, "fist")
    assert fist[4, 0] > fist[9:, 0].max() + 0.01
    assert held(frames, "thumbs up")[:, 2].argmax() == 4


def test_digits_never_pass_through_each_other(frames):
    digits = frames[:, 1:].reshape(-1, 5, 4, 3)
    points = np.concatenate([digits[:, :, :-1] + s * np.diff(digits, axis=2) for s in np.linspace(0, 0.8, 5)], axis=2)
    for first, second in combinations(range(5), 2):
        assert np.linalg.norm(points[:, first, :, None] - points[:, second, None], axis=-1).min() > 0.012


def test_the_left_hand_is_the_mirror_image_and_stays_apart(frames):
    np.testing.assert_allclose(gesture_keypoints(TIMES_S[300], "left"), frames[300] * (1, -1, 1))
    assert frames[:, :, 1].max() < -0.02


def test_an_unknown_side_is_refused():
    with pytest.raises(ConfigError, match="left, right"):
        gesture_keypoints(0.0, "both")
