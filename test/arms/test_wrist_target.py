"""The wrist target, on the shipped arm."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hand_retarget import ArmRetargeter, ArmStatus, BatchRetargeter
from hand_retarget.core.errors import ConfigError
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.retargeting.arm.solver import ArmSolver
from hand_retarget.robot.arm.loading import load_arms

HAND = gesture_keypoints(0.0, "right")
DT = 1 / 90


def moved(arm, shifts, turn=(0, 0, 0), **options):
    """Move the hand through some shifts, a second for each, and return how far the target went and the last result."""
    start = arm.step(HAND, 0.0).targets["right"]
    path = np.vstack([np.linspace(a, b, 90) for a, b in zip([(0, 0, 0), *shifts], [*shifts, shifts[-1]], strict=True)])
    for frame, shift in enumerate(path, start=1):
        spin = Rotation.from_rotvec(np.multiply(turn, min(frame / 90, 1)))
        result = arm.step(spin.apply(HAND - HAND[0]) + HAND[0] + shift, frame * DT, **options)
    end = result.targets["right"]
    return end[:3] - start[:3], (Rotation.from_quat(end[3:]) * Rotation.from_quat(start[3:]).inv()).as_rotvec(), result


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, (0.1, 0.06, 0.04)), ({"scale": 0.5}, (0.05, 0.03, 0.02)), ({"heading_deg": 90}, (0.06, -0.1, 0.04))],
)
def test_the_target_moves_as_the_operator_does(settings, expected):
    shift, _, result = moved(ArmRetargeter(arm_settings=settings), [(0.1, 0.06, 0.04)])
    assert shift == pytest.approx(expected, abs=1e-4)
    assert result.statuses["right"] is ArmStatus.OK


def test_it_turns_about_the_same_axis_of_the_room():
    shift, turn, _ = moved(ArmRetargeter(), [(0, 0, 0)], turn=(0.5, 0, 0.2))
    assert turn == pytest.approx((0.5, 0, 0.2), abs=1e-3)
    assert np.abs(shift).max() < 1e-4


def test_a_released_clutch_holds_the_arm_while_the_fingers_follow():
    arm = ArmRetargeter()
    shift, _, result = moved(arm, [(0.1, 0, 0)], engaged=False)
    assert np.abs(shift).max() < 1e-9
    assert result.statuses["right"] is ArmStatus.DISENGAGED
    assert result.hand_statuses["right"].tracking


def test_the_workspace_holds_the_target_back_and_lets_it_return():
    arm = ArmRetargeter(arm_settings={"workspace": "0, -0.1, 0, 1, 0.1, 1"})
    _, _, result = moved(arm, [(0, 0.3, 0)])
    assert result.targets["right"][1] == pytest.approx(0.1, abs=1e-4)
    assert result.statuses["right"] == "unreachable"
    arm.reset()
    assert np.abs(moved(arm, [(0, 0.3, 0), (0, 0, 0)])[0]).max() < 1e-4
    with pytest.raises(ConfigError, match="outside the workspace"):
        ArmRetargeter(arm_settings={"workspace": [1, 1, 1, 2, 2, 2]})


@pytest.mark.parametrize(("shift", "status"), [((0.9, 0, 0), "unreachable"), ((0, 0, -0.4), "blocked")])
def test_a_target_that_cannot_be_taken_has_a_status(shift, status):
    assert moved(ArmRetargeter(), [shift])[2].statuses["right"] == status


@pytest.mark.parametrize("from_head", [False, True])
def test_a_thousand_clutchings_losses_leaps_and_recentrings_never_make_it_jump(from_head):
    solver = ArmSolver(load_arms("simple_arm"), {"from_head": from_head})
    rng = np.random.default_rng(0)
    t = 0.0
    place = np.zeros(3)
    turn = Rotation.identity()
    rows = []
    for event in rng.permutation(np.repeat(["clutch", "loss", "leap", "recentre", "stall"], 250)):
        for frame in range(12):
            t += rng.uniform(0.3, 3.0) if event == "stall" and frame == 3 else rng.uniform(0.005, 0.04)
            if frame == 3 or (frame == 4 and event == "leap"):
                place = rng.uniform(-1, 1, 3)
                turn = Rotation.random(random_state=rng)
            place = place + rng.normal(0, 0.003, 3)
            solver.poses[0] = [*place, *turn.as_quat()]
            solver.poses[2] = [*place * (event == "recentre"), 0, 0, 0, 1]
            solver.poses[0] *= np.nan if event == "loss" and 2 <= frame < 6 else 1
            solver.step(t, engaged=not (event == "clutch" and 2 <= frame < 6))
            rows.append([t, *solver.targets[0, :7]])
    rows = np.array(rows)
    steps_s = np.minimum(np.diff(rows[:, 0]), 0.05)
    turns = Rotation.from_quat(rows[:, 4:])
    speeds = np.linalg.norm(np.diff(rows[:, 1:4], axis=0), axis=1) / steps_s
    assert 0.1 < speeds.max() <= solver.settings.wrist_speed_m_per_s + 1e-9
    assert (np.degrees((turns[1:] * turns[:-1].inv()).magnitude()) / steps_s).max() <= 240.0 + 1e-6


@pytest.mark.parametrize("between", [None, "released", "nothing"])
def test_a_hand_that_comes_back_elsewhere_leaves_the_arm_where_it_is(between):
    arm = ArmRetargeter()
    before = [arm.step(HAND, frame * DT) for frame in range(10)][-1].targets["right"]
    if between != "nothing":
        arm.step(between and HAND, 10 * DT, engaged=between is None)
    elsewhere = Rotation.from_rotvec((0, 0, 1.0)).apply(HAND) + 0.3
    after = [arm.step(elsewhere, frame * DT) for frame in range(11, 100)][-1]
    assert after.targets["right"] == pytest.approx(before, abs=1e-4)
    assert after.statuses["right"] == "ok"


def test_a_batch_gives_what_each_arm_would():
    t = np.arange(60) * DT
    hands = [np.array([gesture_keypoints(3 * at_s, "right") + way * at_s for at_s in t]) for way in 0.2 * np.eye(3)]
    hands[1][20:25] = np.nan
    for points, result in zip(hands, BatchRetargeter(3, "simple_arm").solve(hands, [t] * 3), strict=True):
        arm = ArmRetargeter()
        expected = [arm.step(*frame).joint_positions for frame in zip(points, t, strict=True)]
        assert np.ptp(expected, axis=0)[:7].max() > 0.1
        assert result.joint_positions == pytest.approx(np.array(expected))
