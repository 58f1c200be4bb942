"""A planned grasp is judged by what it is for: it holds, and an arm could play it."""

from dataclasses import replace

import numpy as np
import pytest
from episodes import edited
from scipy.spatial.transform import Rotation

from hand_retarget import load_thresholds, read_motion
from hand_retarget.audit.gates import levels, physics, playable
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.pipeline.loading import load

pytest.importorskip("mujoco")
LIMITS = load_thresholds()


@pytest.fixture(scope="module")
def planned(block_motions):
    return read_motion(block_motions / "planned.npz")


def reasons(motion, *files):
    measured = MeasuredEpisode(load(motion), LIMITS)
    failed = [gate for file in files for gate in file.gates(measured) if gate.fails]
    assert all(gate.stretches_s for gate in failed)
    return {gate.name: gate.reason for gate in failed}


def test_a_plan_that_holds_need_not_look_like_the_human(planned):
    assert not [gate for gate in Measurements(load(planned), LIMITS).gates if gate.fails]
    unlike = edited(planned, keypoints=planned.keypoints + np.array([0.0, 0.0, 0.1]))
    assert not reasons(unlike, levels)
    assert "fingertips" in reasons(edited(unlike, physics=None), levels)


def test_a_plan_that_drops_its_object_fails_whatever_it_says_of_itself(planned):
    opened = planned.joint_commands[:1].repeat(len(planned.t), axis=0)
    assert "physics" in reasons(edited(planned, joint_commands=opened), physics)


def test_a_plan_that_only_just_holds_fails(planned):
    heavy = edited(planned, physics=planned.physics | {"mass_kg": 2.25})
    assert "marginal" in reasons(heavy, physics)["physics"]


def test_stored_joints_that_the_commands_do_not_give(planned):
    frozen = planned.joint_positions[:1].repeat(len(planned.t), axis=0)
    assert list(reasons(edited(planned, joint_positions=frozen), physics)) == ["physics_record"]


@pytest.mark.parametrize(
    ("shift_m", "turn_deg", "words"),
    [
        ((0, 0, 0.4), 0, "moves at"),
        ((0, 0, 0.15), 0, "accelerates"),
        ((0, 0, 0), 90, "turns"),
        ((0.3, 0, -0.3), 0, "table"),
    ],
)
def test_a_wrist_that_no_arm_could_play(planned, shift_m, turn_deg, words):
    bases = planned.tracks["right/base"]
    poses = bases.values.copy()
    poses[4:6, :3] += shift_m
    poses[4:6, 3:] = (Rotation.from_euler("z", turn_deg, degrees=True) * Rotation.from_quat(poses[4:6, 3:])).as_quat()
    assert words in reasons(planned.changed({"right/base": replace(bases, values=poses)}), playable)["playable"]
