"""Where a joint's limits come from, and that the commands keep any limits."""

import re
from dataclasses import replace

import numpy as np
import pytest
import yaml
from benches import shares_of_limits

from hand_retarget.control.motion import Motion, StepLimits
from hand_retarget.core.errors import ConfigError
from hand_retarget.core.resources import resource_path
from hand_retarget.robot.arm.loading import load_arms
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.hand.servos import hand_limits
from hand_retarget.robot.limits import JointLimits

MOVEIT = """
default_velocity_scaling_factor: 0.1
joint_limits:
  turret_joint: {has_velocity_limits: true, max_velocity: 2.0, has_acceleration_limits: true, max_acceleration: 7.5}
  shoulder_joint: {has_acceleration_limits: false, max_acceleration: 0, has_jerk_limits: true, max_jerk: 3750}
  elbow_joint: {has_position_limits: true, min_position: 0.5, max_position: 9.0, max_effort: 80}
  finger_joint: {has_velocity_limits: true, max_velocity: 0.1}
"""


def profile_with(folder, moveit=MOVEIT, **keys):
    profile = yaml.safe_load(resource_path("config/arms/simple_arm.yaml").read_text())
    profile |= {"urdf": str(resource_path("urdf/simple_arm.urdf")), "joint_limits": "joint_limits.yaml", **keys}
    (folder / "joint_limits.yaml").write_text(moveit)
    (folder / "arm.yaml").write_text(yaml.safe_dump(profile))
    return folder / "arm.yaml"


def test_the_profile_comes_before_moveit_and_that_before_the_urdf_and_the_defaults(tmp_path):
    limits = load_arms(profile_with(tmp_path, speeds={"shoulder_joint": 1.0}, accelerations={"turret_joint": 6})).limits
    assert limits.speed[:3].tolist() == [2.0, 1.0, 3.0]
    assert limits.acceleration[:3].tolist() == [6.0, 5.0, 5.0]
    assert limits.jerk[:3].tolist() == [250.0, 3750.0, 250.0]
    assert (limits.lower[3], limits.upper[3]) == (0.5, 2.6)


def test_a_speed_counts_as_a_guess_until_something_states_it(tmp_path):
    urdf = tmp_path / "arm.urdf"
    urdf.write_text(re.sub(r'velocity="[^"]*"', 'velocity="0"', resource_path("urdf/simple_arm.urdf").read_text()))
    limits = load_arms(profile_with(tmp_path, urdf=str(urdf), speeds={"shoulder_joint": 1.0})).limits
    assert limits.guessed_speeds == tuple(limits.names[2:])
    with pytest.raises(ConfigError, match=r"how fast upper_arm_joint, .*`speeds`"):
        limits.require_speeds("speeds")
    limits.updated({"speed": dict.fromkeys(limits.names, 1.0)}).require_speeds("speeds")


def test_a_hands_stated_speed_holds_even_if_its_effort_is_not_stated(tmp_path):
    urdf = tmp_path / "hand.urdf"
    text = resource_path("urdf/inspire_right.urdf").read_text()
    text = re.sub(r'effort="[^"]*"', 'effort="0"', re.sub(r'velocity="[^"]*"', 'velocity="0.5"', text))
    urdf.write_text(text.replace('velocity="0.5"', 'velocity="0"', 1))
    limits = hand_limits(replace(load_hand(load_profile("inspire"), "right", urdf), motors={}))
    assert limits.guessed_speeds == (limits.names[0],)
    assert limits.speed[1:].tolist() == [0.5] * 5


@pytest.mark.parametrize(
    ("moveit", "words"),
    [
        ("joint_limits: {panda_joint1: {max_velocity: 2}}", "has none of the joints"),
        ("joint_limits: {turret_joint: {has_acceleration_limits: true, max_acceleration: 0}}", "above zero"),
        ("joint_limits: {turret_joint: {max_jerk: .nan}}", "turret_joint.max_jerk"),
        ("joint_limits: {turret_joint: {max_acceleraton: 1}}", "Did you mean 'max_acceleration'"),
        ("joint_limits: {turret_joint: {has_jerk_limits: true, max_jerk: }}", "there is no max_jerk"),
        ("joint_limits: {turret_joint: {min_position: 4}}", "no range"),
        ("joint_limits: {elbow_joint: {max_position: 2}}", "home of elbow_joint"),
        ("controller_manager: {}", "joint_limits.yaml"),
    ],
)
def test_limits_that_cannot_be_meant_are_refused(tmp_path, moveit, words):
    with pytest.raises(ConfigError, match=words):
        load_arms(profile_with(tmp_path, moveit))


@pytest.mark.parametrize("seed", range(10))
def test_any_limits_are_kept_and_the_goal_is_reached_without_passing_it(seed):
    rng = np.random.default_rng(seed)
    speed, acceleration, jerk = 10.0 ** rng.uniform((-0.3, 0.0, 1.0), (1.0, 2.0, 4.0), (4, 3)).T
    limits = JointLimits(list("abcd"), np.full(4, -1.0), np.full(4, 1.0), speed, acceleration, jerk)
    period_s = rng.choice([0.002, 0.01, 0.04])
    motion = Motion.at_rest(StepLimits(limits, period_s), np.zeros(4))
    commands = [motion.position]
    goal = rng.uniform(-0.3, 0.3, 4)
    while not (len(commands) > 1 and motion.is_at_rest):
        motion = motion.toward(goal, 1.0)
        commands.append(motion.position)
        assert len(commands) < 5.0 / period_s
    assert (commands[-1] == goal).all()
    assert (np.abs(commands) <= np.abs(goal) + 1e-9).all()
    for _ in range(300):
        goal = rng.uniform(-1.0, 1.0, 4) if rng.random() < 0.1 else goal
        motion = motion.braked() if rng.random() < 0.2 else motion.toward(goal, rng.uniform(0.5, 1.0))
        commands.append(motion.position)
    assert max(shares_of_limits(np.vstack([commands, motion.path[3:]]), limits, period_s)) <= 1.0 + 1e-4
