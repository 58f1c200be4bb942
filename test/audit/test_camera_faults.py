"""Each bad camera fails for its own reason and at its own time, and the odd but good ones pass."""

from dataclasses import replace

import numpy as np
import pytest
from teleoperation import LIMITS, Film

from hand_retarget.audit.gates.cameras import recorded_camera_gate
from hand_retarget.episode.episode import Episode, Provenance
from hand_retarget.episode.tracks import Track

T = np.arange(0.0, 8.0, 1 / 30)
ROWS = np.arange(len(T))
IS_BAD = (T >= 2.0) & (T < 4.0)
PLACES = np.interp(T, (0, 0.5, 1.5, 1.8, 3.5, 4.0, 4.5, 6.0, 6.4, 8), (0, 0, 1, 1, -1, -1, -0.5, 1, 1, 0.7))
WALL = np.random.default_rng(0).integers(60, 90, (48, 64, 1), np.uint8).repeat(3, axis=2)


def pictures(places, noise=0.0):
    """Return a bright spot that is 14 pixels to the side for each radian of the robot's joint."""
    y, x = np.indices(WALL.shape[:2])
    spots = np.clip(6 - np.hypot(x - 32 - 14 * places[:, None, None], y - 24), 0, 1)
    noises = np.random.default_rng(1).normal(0.0, noise, (len(places), *WALL.shape)) if noise else 0.0
    return list(np.uint8(np.clip(WALL + 150 * spots[..., None] + noises, 0, 255)))


GOOD = pictures(PLACES, noise=2.0)


def judged(frames, places=PLACES, t=T):
    film = Film(t, frames, t + 0.03, (0.0, 8.0))
    episode = Episode({"right/joints": Track(T, places[:, None], ("joint",))}, Provenance("bag"))
    return recorded_camera_gate("front", replace(episode, cameras={"front": film}), LIMITS)


def spoilt(spoil):
    return [spoil(frame) if is_bad else frame for frame, is_bad in zip(GOOD, IS_BAD, strict=True)]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda _: GOOD[60], "frozen for 2.0 s while the robot moves"),
        (lambda rgb: rgb // 32, "black for 2.0 s"),
        (lambda rgb: rgb | 248, "white for 2.0 s"),
        (lambda rgb: 0 * rgb + 128, "all of one shade"),
        (lambda rgb: rgb[:24, :32], "64 x 48 RGB, then 32 x 24 RGB"),
        (lambda rgb: rgb[..., 0], "64 x 48 RGB, then 64 x 48 L"),
        (lambda _: None, "60 of its 240 pictures cannot be read. A picture cannot be read: it is cut short."),
        (lambda rgb: np.random.default_rng(rgb.sum()).integers(0, 256, rgb.shape, np.uint8), "drowned in noise"),
        (lambda rgb: np.roll(rgb, 12, axis=0), "view leaps"),
    ],
)
def test_a_bad_stretch(spoil, words):
    gate = judged(spoilt(spoil))
    assert words in gate.reason
    assert (gate.stretches_s[0][0], gate.stretches_s[-1][1]) == pytest.approx((2.0, 4.0), abs=0.1)


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        ([GOOD[0]] * len(T), "frozen for 8.0 s"),
        ([GOOD[min(row, 48)] for row in ROWS], "frozen for 6.4 s"),
        ([GOOD[row // 4 * 4] for row in ROWS], "too slow"),
        ([GOOD[max(row - 24, 0)] for row in ROWS], "0.8 s later than their stamps say"),
        ([None] * len(T), "240 of its 240 pictures cannot be read"),
        ([np.full((48, 64), 65535, np.uint16)] * len(T), "all of one shade"),
        ([np.full((48, 64), np.nan, np.float32)] * len(T), "all of one shade"),
    ],
)
def test_bad_pictures_under_good_stamps(frames, words):
    assert words in judged(frames).reason


@pytest.mark.parametrize(("every", "fails"), [(2, False), (4, True), (30, True)])
def test_a_slow_camera(every, fails):
    gate = judged(GOOD[::every], t=T[::every])
    assert gate.fails == fails
    assert ("too slow" in gate.reason) == fails


def test_a_simulated_camera_may_repeat_a_scene_that_is_still_or_that_the_robot_has_left():
    assert not judged(pictures(0 * PLACES), 0 * PLACES).fails
    assert not judged(pictures(PLACES)).fails
    leaving = np.interp(T, (0, 3, 4, 5, 8), (0, 3.5, 5, 3.5, 0))
    assert not judged(pictures(leaving), leaving).fails


def test_depth_a_change_of_light_and_a_display_pass():
    assert not judged([rgb[..., 0].astype(np.uint16) * 8 for rgb in GOOD]).fails
    assert not judged([rgb[..., 0].astype(np.float32) / 100 for rgb in GOOD]).fails
    assert not judged(spoilt(lambda rgb: rgb // 2)).fails
    assert not judged(spoilt(lambda rgb: np.vstack([255 * (np.indices((8, 64, 3), np.uint8)[1] // 32), rgb[8:]]))).fails


def test_jitter_is_no_loss_and_hides_none():
    stamps_s = T + np.random.default_rng(2).uniform(-0.013, 0.013, len(T))
    assert not judged(GOOD, t=stamps_s).fails
    kept = ROWS[ROWS % 20 != 10]
    assert "dropped 12 frames" in judged([GOOD[row] for row in kept], t=T[kept]).reason
    assert "dropped" in judged([GOOD[row] for row in kept], t=stamps_s[kept]).reason
