"""What the planner makes of a block that is picked up, moved and put down, and what the gate makes of faults in it."""

import numpy as np
import pytest
from episodes import edited
from scipy.spatial.transform import Rotation

from hand_retarget import Retargeter, plan_physics, read_motion, read_recording, retarget, write_motion
from hand_retarget.audit.measures.human import palm_axes
from hand_retarget.audit.measures.replay import Replay
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import InputError
from hand_retarget.episode.material import Material
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.sim.motions import turn_between


@pytest.fixture
def planned(block_motions):
    return read_motion(block_motions / "planned.npz")


@pytest.fixture
def plain(block_motions):
    return read_motion(block_motions / "plain.npz")


@pytest.fixture
def replayed(tmp_path):
    def outcome(motion, **material):
        write_motion(tmp_path / "motion.npz", motion)
        episode = open_episode(tmp_path / "motion.npz", Overrides(physics=True, material=Material(**material)))
        return Replay(episode, load_thresholds()).outcome

    return outcome


def test_the_block_is_left_alone_carried_along_the_humans_path_and_let_go(planned, plain):
    off_m = np.linalg.norm(planned.simulated_object_poses[:, :3] - planned.object_poses[:, :3], axis=1)
    assert planned.physics["held"]
    assert planned.physics["followed"]
    assert off_m[:30].max() < 0.001
    assert off_m.max() < 0.015
    assert off_m[-1] < 0.01
    squeeze = np.abs(planned.joint_commands - planned.joint_positions).max(axis=1)
    assert squeeze[75] > 0.05
    assert squeeze[0] < 0.02


def test_given_the_time_the_hand_starts_and_ends_on_the_humans_path(plain):
    rows = np.pad(np.arange(len(plain.t)), 30, mode="edge")
    unhurried = edited(plain, rows=rows, t=np.arange(len(rows)) / 30)
    planned = plan_physics(unhurried, mass_kg=0.15, friction=1.0)
    np.testing.assert_allclose(planned.base_position[[0, -1]], plain.base_position[[0, -1]], atol=0.005)
    assert np.abs(planned.joint_commands - planned.joint_positions)[[0, -1]].max() < 0.02


def test_a_seed_gives_one_result_and_the_budget_ends_the_search(planned, plain):
    assert np.array_equal(plan_physics(plain, mass_kg=0.15).joint_commands, planned.joint_commands)
    hopeless = plan_physics(plain, mass_kg=40.0, friction=0.1, budget_s=0.01, seed=3)
    (search,) = hopeless.physics["pick_ups"]
    assert (search["candidates"], search["out_of_time"], hopeless.physics["held"]) == (1, True, False)
    assert "off the table" in hopeless.physics["reason"]
    assert hopeless.joint_commands is not None


def fastest(t, poses):
    """Return the greatest speed and rate of turn from one frame to the next."""
    moves_m = np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1)
    return (moves_m / np.diff(t)).max(), (turn_between(poses[1:], poses[:-1]) / np.diff(t)).max()


def test_the_wrist_does_not_copy_an_object_that_is_spun_in_the_fingers(plain):
    spun_rad = np.interp(plain.t, [2.1, 2.3, 2.7, 2.9], [0.0, 2.6, 2.6, 0.0])
    poses = plain.object_poses.copy()
    poses[:, 3:] = (Rotation.from_rotvec(np.outer(spun_rad, [0, 0, 1])) * Rotation.from_quat(poses[:, 3:])).as_quat()
    planned = plan_physics(edited(plain, object_poses=poses), mass_kg=0.15, friction=1.0, budget_s=0.01)
    bases = np.hstack([planned.base_position, planned.base_quaternion])
    humans = np.hstack([plain.keypoints[:, 0], Rotation.from_matrix(palm_axes(plain.keypoints, "right")).as_quat()])
    m_per_s, rad_per_s = fastest(plain.t, bases)
    human_m_per_s, human_rad_per_s = fastest(plain.t, humans)
    assert planned.physics["held"]
    assert turn_between(bases, bases[60]).max() < np.radians(90.0)
    assert m_per_s < 1.5 * human_m_per_s
    assert 0.5 < rad_per_s < max(1.5 * human_rad_per_s, 1.01)


def test_two_pick_ups_in_one_recording_both_hold(block_motions, replayed):
    once = read_recording(block_motions / "pick_up.npz")
    there_and_back = {name: getattr(once, name) for name in ("keypoints", "object_poses")}
    there_and_back = {name: np.concatenate([rows, rows[::-1]]) for name, rows in there_and_back.items()}
    twice = edited(once, t=np.arange(2 * len(once.t)) / 30, **there_and_back)
    planned = plan_physics(retarget(Retargeter(mode="grasp"), twice), mass_kg=0.15)
    assert len(planned.physics["pick_ups"]) == 2
    assert replayed(planned).followed


def test_the_gate_plays_the_commands_and_does_not_believe_the_stored_verdict(planned, replayed):
    assert replayed(edited(planned, physics=planned.physics | {"held": False})).held
    opened = np.zeros_like(planned.joint_commands)
    slackened = planned.joint_commands.copy()
    slackened[75:] = slackened[0]
    assert "off the table" in replayed(edited(planned, joint_commands=opened)).reason
    assert "slips out" in replayed(edited(planned, joint_commands=slackened)).reason
    assert not replayed(planned, mass_kg=30.0).held
    assert not replayed(planned, friction=0.01).held


def test_an_object_that_is_carried_beside_the_humans_path_is_held_but_does_not_follow(planned, replayed):
    aside = np.outer(np.interp(planned.t, [1.6, 1.8, 3.3, 3.5], [0, 1, 1, 0]), [0.042, 0, 0])
    outcome = replayed(edited(planned, base_position=planned.base_position + aside))
    assert outcome.held
    assert not outcome.followed


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda given: edited(given, table=[0, 0, 1, 0.03]), "30 mm inside the table"),
        (lambda given: edited(given, object_poses=given.object_poses[[0] * len(given.t)]), "never carried"),
        (lambda given: edited(given, keypoints=given.keypoints + np.array([0.4, 0, 0])), "not seen on it"),
        (lambda given: edited(given, t=np.arange(len(given.t)) * 5.0), "Cut it up"),
    ],
)
def test_a_scene_that_cannot_be_simulated_keeps_its_motion_and_gets_a_reason(plain, edit, words):
    result = plan_physics(edit(plain), mass_kg=0.15)
    assert not result.physics["held"]
    assert words in result.physics["reason"]
    assert result.joint_commands is None
    assert np.array_equal(result.joint_positions, plain.joint_positions)


def test_a_motion_without_an_object_is_refused(plain):
    with pytest.raises(InputError, match="no object"):
        plan_physics(edited(plain, object_mesh=None))
