from pathlib import Path

import numpy as np
import pytest
from episodes import edited

from hand_retarget import read_motion
from hand_retarget.display.browser.player import Player, hand_drawer, playback_times
from hand_retarget.pipeline.loading import load


@pytest.fixture
def motion():
    """Eight frames an eighth of a second apart; frame 5 is lost."""
    return read_motion(Path(__file__).parents[1] / "formats/motion_v1.npz")


def player_of(viewer, motion):
    episode = motion
    return Player(viewer.gui, "motion", episode.t, hand_drawer(viewer, episode, load(episode)))


def frames_at(player, *times_s):
    frames = []
    for now_s in times_s:
        player.update(now_s)
        frames.append(player.frame)
    return frames


def test_it_plays_in_real_time_and_loops(viewer, motion):
    assert frames_at(player_of(viewer, motion), 0.0, 0.3, 0.95, 1.2) == [0, 2, 7, 1]


def test_it_pauses_and_plays_on_from_a_sought_frame(viewer, motion, node):
    player = player_of(viewer, motion)
    player.update(0.3)
    player.toggle()
    assert frames_at(player, 0.6, 5.0) == [2, 2]
    player.seek(5)
    assert frames_at(player, 6.0, 7.0) == [5, 5]
    assert not node("/right/human/joints").visible
    player.toggle()
    assert frames_at(player, 7.15) == [6]
    assert node("/right/human/joints").visible


def test_joints_are_matched_by_name(viewer, motion, monkeypatch):
    shown = []
    monkeypatch.setattr(viewer, "show", lambda side, keypoints, positions, *rest: shown.append(positions))
    backward = edited(motion, joint_names=motion.joint_names[::-1], joint_positions=motion.joint_positions[:, ::-1])
    player_of(viewer, backward).update(0.95)
    np.testing.assert_array_equal(shown, motion.joint_positions[7:])


@pytest.mark.parametrize(
    ("t", "steps_s"),
    [
        ([5.0, 5.1, 5.2, 0.0, 0.1], [0.1] * 5),
        ([0.0, np.nan, 0.2, 0.3, 0.3], [0.1] * 5),
        ([0.0, 0.1, 0.2, 600.0], [0.1, 0.1, 1.0, 0.1]),
        ([3.0], [1 / 30]),
    ],
)
def test_every_frame_gets_its_turn_whatever_the_stamps(t, steps_s):
    np.testing.assert_allclose(np.diff(playback_times(np.array(t))), steps_s)
