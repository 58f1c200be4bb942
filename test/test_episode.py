"""One `Robot`, one `Episode` and one `retarget` serve a hand, an arm and a humanoid."""

import numpy as np
import pytest
from figures import write_figure

import hand_retarget
from hand_retarget import ArmRetargeter, Episode, Retargeter, RetargetError, gesture_keypoints, retarget
from hand_retarget.episode.tracks import Track
from hand_retarget.pipeline.loading import load
from hand_retarget.robot.robot import load_robot

T = np.arange(30) / 30


@pytest.fixture(scope="module")
def recording():
    keypoints = [gesture_keypoints(t_s, "right") + np.array([0.05 * t_s, 0.0, 0.0]) for t_s in T]
    return Episode.from_keypoints(keypoints, T, "right")


@pytest.mark.parametrize(
    ("profile", "parts", "floats"),
    [("inspire", ["right"], True), ("simple_arm", ["arm", "right"], False), (None, ["body"], True)],
)
def test_a_robots_parts_share_out_its_joints(tmp_path, profile, parts, floats):
    robot = load_robot(profile or write_figure(tmp_path))
    assert list(robot.parts) == parts
    assert robot.floats is floats
    columns = np.concatenate([part.columns for part in robot.parts.values()])
    assert sorted(columns) == list(range(len(robot.model.joint_names)))
    for part in robot.parts.values():
        assert part.limits.names == part.model.driven_names
        assert np.all((part.limits.lower <= part.home) & (part.home <= part.limits.upper))


def test_a_hand_on_an_arm_is_posed_where_the_whole_robot_puts_it(recording):
    motion = retarget(ArmRetargeter(), recording)
    posed = load(motion)
    (robot,) = posed.robots
    np.testing.assert_allclose(posed.joint_positions(robot), motion.joint_positions)
    hand = posed.hands["right"]
    on_its_own = hand.world_from_links()[:, hand.model.link_index("index_tip")]
    on_the_robot = posed.world_from_links(robot)[:, robot.model.link_index("right_hand_index_tip")]
    np.testing.assert_allclose(on_its_own, on_the_robot, atol=1e-9)
    assert np.ptp(on_its_own[:, 0, 3]) > 0.02


def test_a_motion_that_is_retargeted_again_keeps_nothing_of_its_first_robot(recording):
    first = retarget(ArmRetargeter(), recording)
    commands = Track(T, first.joint_positions, tuple(first.joint_names))
    first = first.changed({"right/joint_commands": commands}, physics={"held": True})
    again = retarget(Retargeter(), first)
    assert again.tracks.keys() == {"human/right", "right/joints", "right/base"}
    assert again.physics is None
    np.testing.assert_array_equal(again.joint_positions, retarget(Retargeter(), recording).joint_positions)


@pytest.mark.parametrize("retargeter", [Retargeter, ArmRetargeter])
def test_any_robots_motion_is_written_and_read(recording, tmp_path, retargeter):
    motion = retarget(retargeter(), recording)
    hand_retarget.write_motion(str(tmp_path / "motion.npz"), motion)
    stored = hand_retarget.read_motion(str(tmp_path / "motion.npz"))
    assert isinstance(stored, hand_retarget.Motion)
    assert stored.joint_names == motion.joint_names
    assert stored.status == motion.status
    np.testing.assert_array_equal(stored.joint_positions, motion.joint_positions)
    np.testing.assert_array_equal(stored.keypoints, recording.keypoints)


def test_mistakes_name_their_cause(recording, tmp_path):
    with pytest.raises(RetargetError, match="has no left hand"):
        retarget(Retargeter(side="left"), recording)
    with pytest.raises(RetargetError, match="Was it retargeted"):
        hand_retarget.write_motion(tmp_path / "motion.npz", recording)
    with pytest.raises(RetargetError, match=r"Give \(frames, 21, 3\)"):
        Episode.from_keypoints(recording.keypoints[1:], T, "right")
    assert not list(tmp_path.iterdir())
