"""Teleoperation that grips: a gap that can be set, grasps that stay shut, and a steady thumb."""

import json
import subprocess
import sys

import numpy as np
import pytest
from operators import another_person, between, key_pinch, slow_pinch, squeezed, tripod

from hand_retarget import Retargeter, read_recording, retarget, write_motion
from hand_retarget.core.errors import ConfigError
from hand_retarget.human.gestures import held_keypoints

OPENED, PINCHED = (held_keypoints(name, "right") for name in ("release", "pinch"))


def played(hand, frames, t=None):
    t = np.arange(len(frames)) / 60 if t is None else t
    steps = (hand.step(frame, at).joint_positions for frame, at in zip(frames, t, strict=True))
    return [dict(zip(hand.joint_names, positions, strict=True)) for positions in steps]


def with_gap(gap_m):
    """Return the pinch as a tracker sees it that leaves this gap between the touching tips."""
    pose = PINCHED.copy()
    way = PINCHED[4] - PINCHED[8]
    pose[2:5] += np.outer([0.3, 0.6, 1], way * (gap_m / np.linalg.norm(way) - 1))
    return pose


@pytest.mark.parametrize("floor_m", [0.004, 0.015, 0.028])
def test_the_pinch_closes_near_where_the_operators_does_whatever_the_tracker(overlap_m, floor_m):
    keypoints, t = slow_pinch(OPENED, with_gap(floor_m))
    slow = (t > 3) & (t < 9.5)
    overlap = overlap_m("right", ("thumb", "index"))
    joints = played(Retargeter(), keypoints, t)
    is_closed = np.array([overlap(joints[row]) > -0.002 for row in np.flatnonzero(slow)])
    gaps_m = np.linalg.norm(keypoints[slow, 4] - keypoints[slow, 8], axis=1)
    assert is_closed[-1]
    assert gaps_m[is_closed].max() < floor_m + 0.021
    assert np.abs(np.diff([list(row.values()) for row in joints], axis=0))[t[1:] > 2.6].max() < 0.01


def test_a_given_gap_is_not_learned_anew(overlap_m):
    keypoints, t = slow_pinch(OPENED, with_gap(0.004))
    joints = played(Retargeter(settings={"pinch_closed_m": 0.034}), keypoints, t)
    row = np.flatnonzero((t > 3) & (np.linalg.norm(keypoints[:, 4] - keypoints[:, 8], axis=1) < 0.027))[0]
    assert overlap_m("right", ("thumb", "index"))(joints[row]) > -0.002


def test_the_yardsticks_slow_pinch(shared, tmp_path):
    case = shared / "cases/teleop/slow_pinch.npz"
    urdf = shared / "robots/inspire_dexurdf/inspire_hand_right.urdf"
    write_motion(tmp_path / "m.npz", retarget(Retargeter(urdf=urdf), read_recording(case)))
    words = [sys.executable, shared / "yardstick/score_aperture.py", case, tmp_path / "m.npz", "--json"]
    score = json.loads(subprocess.check_output(words))
    assert score["closes"]
    assert score["dead_zone_mm"] <= 20
    assert 0.6 <= score["least_gain"] <= score["most_gain"] <= 1.6


@pytest.mark.parametrize("name", ["release", "pinch", "thumb to middle"])
def test_no_digit_lets_go_while_the_operator_squeezes(overlap_m, name):
    joints = played(Retargeter(), squeezed(held_keypoints(name, "right"), np.linspace(0, 110, 200)))
    bends = np.array([[value for joint, value in row.items() if "yaw" not in joint] for row in joints])
    assert (np.maximum.accumulate(bends) - bends).max() < 0.03
    assert max(map(overlap_m("right"), joints[::5])) < 0.002


def test_the_shared_can_stays_held(shared):
    recording = read_recording(shared / "cases/teleop/can_then_squeeze.npz")
    pitch = [row["thumb_proximal_pitch_joint"] for row in played(Retargeter(), recording.keypoints, recording.t)]
    assert (np.maximum.accumulate(pitch) - pitch).max() < 0.03


@pytest.mark.parametrize(
    ("pose", "gaps_m"),
    [
        (key_pinch(140), {"index": 0.002}),
        (key_pinch(170), {"index": 0.002}),
        (tripod(), {"index": 0.002, "middle": 0.005}),
    ],
)
def test_a_key_pinch_and_a_tripod_make_their_contacts(overlap_m, pose, gaps_m):
    *_, joints = played(Retargeter(), [pose] * 60)
    for finger, gap_m in gaps_m.items():
        assert -gap_m < overlap_m("right", ("thumb", finger))(joints) < 0.002


@pytest.mark.parametrize("seed", range(4))
def test_the_thumb_is_continuous_in_its_input_for_other_people(seed):
    frames = between(
        *(held_keypoints(name, "right") for name in ("five", "thumb to little")), np.linspace(0, 1.15, 400)
    )
    frames[:, 5:] = frames[0, 5:]
    joints = played(Retargeter(settings={"smoothing_s": 0}), another_person(frames, seed, 0.0))
    yaw = [row["thumb_proximal_yaw_joint"] for row in joints]
    assert np.ptp(yaw) > 0.3
    assert np.abs(np.diff(yaw)).max() < 0.05


def test_tuning_is_validated_and_never_jumps():
    hand = Retargeter()
    before = hand.step(OPENED, 0.0).joint_positions
    with pytest.raises(ConfigError, match="less than"):
        hand.tune(pinch_closed_m=0.09)
    hand.tune(closed_curl_deg=40, smoothing_s=0)
    after = np.array([before, *(hand.step(OPENED, frame / 60).joint_positions for frame in range(1, 90))])
    assert (after[-1] - before).max() > 0.8
    assert np.abs(np.diff(after, axis=0)).max() < 0.1
