"""Seeded mishaps, on arms and hands that lag, limit acceleration, wrap, go inactive and misreport.

`HAND_RETARGET_TEST_EVENTS=100000` runs the long form, and `-s` prints its figures.
"""

import os

import pytest
from mishaps import ArmJudge, ArmTrial, HandJudge, HandTrial, gesture_targets, run_trials

from hand_retarget.profiles.arm import init_arm
from hand_retarget.robot.arm.loading import load_arms
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile

ARMS = {
    "simple_arm": None,
    "continuous": "cases/robots/continuous_arm.yaml",
    "panda": "robots/panda/urdf/panda.urdf",
    "ur5": "robots/ur5/urdf/ur5_robot.urdf",
}
HANDS = {
    "inspire": None,
    "allegro": "robots/allegro/allegro_hand_right.urdf",
    "leap": "robots/leap/leap_hand_right.urdf",
    "svh": "robots/schunk_svh/schunk_svh_hand_right.urdf",
}
EVENTS = int(os.environ.get("HAND_RETARGET_TEST_EVENTS", "4000")) // (len(ARMS) + len(HANDS))
IS_LONG = "HAND_RETARGET_TEST_EVENTS" in os.environ


def assert_all_is_well(name, tally, worst):
    print(name, dict(sorted(tally.items())), {key: round(float(value), 3) for key, value in sorted(worst.items())})
    assert not {key: count for key, count in tally.items() if key.startswith("wrong")}
    assert tally["moving commands"] > tally["cycles"] / 10, "A robot that hardly moves proves nothing."
    assert tally["near an obstacle"] > 0


@pytest.mark.parametrize("name", ARMS if IS_LONG else ["simple_arm", "continuous"])
def test_an_arm_keeps_every_rule(request, tmp_path, name):
    profile = ARMS[name] and request.getfixturevalue("shared") / ARMS[name]
    if profile and profile.suffix == ".urdf":
        init_arm(profile, tmp_path / "arm.yaml", None, None, None, False)
        profile = tmp_path / "arm.yaml"
    robot = load_arms(profile or name)
    judge = ArmJudge(robot)
    assert_all_is_well(name, *run_trials(lambda rng: ArmTrial(robot, judge, rng), EVENTS, seed=0))


@pytest.mark.parametrize("name", HANDS if IS_LONG else ["inspire", "allegro"])
def test_a_hand_keeps_every_rule(request, name):
    urdf = HANDS[name] and request.getfixturevalue("shared") / HANDS[name]
    hand = load_hand(load_profile(name), "right", urdf)
    gestures = gesture_targets(name, urdf, hand)
    judge = HandJudge(hand)
    assert_all_is_well(name, *run_trials(lambda rng: HandTrial(hand, judge, gestures, rng), EVENTS, seed=0))
