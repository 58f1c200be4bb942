"""The simulated hand's true poses, judged by MuJoCo."""

import numpy as np
import pytest
from rig import OPEN, PROTOCOLS, Rig, assert_safe_writes, clearance, count_map, sent_angles

from hand_retarget import Retargeter

THUMB_IN = np.array([1000, 1000, 1000, 1000, 100, 50.0])
THUMB_OVER_FIST = np.array([0, 0, 0, 0, 650, 100.0])


@pytest.fixture
def deepest_m(overlap_m):
    measure = overlap_m("right")
    return lambda poses: max(measure(count_map().to_joints(pose)) for pose in poses)


@pytest.mark.parametrize(("start", "goal"), [(THUMB_IN, THUMB_OVER_FIST), (THUMB_OVER_FIST, THUMB_IN)])
def test_it_goes_around_where_the_straight_way_collides(deepest_m, start, goal):
    assert deepest_m(np.linspace(start, goal, 30)) > 0.004
    rig = Rig(starts=[start], speed=1000).enabled()
    assert rig.run(4, goal).tolist() == goal.tolist()
    assert deepest_m(rig.poses) < 0.001


def test_a_trembling_target_does_not_stall_a_detour():
    rig = Rig(starts=[THUMB_IN], speed=1000).enabled()
    random = np.random.default_rng(0)
    assert np.abs(rig.run(3, lambda _: THUMB_OVER_FIST + random.uniform(0, 5, 6)) - THUMB_OVER_FIST).max() < 6


def test_a_command_of_zeros_is_never_sent(deepest_m):
    rig = Rig().enabled()
    assert rig.run(4, np.zeros(6))[:2].max() == 0
    assert_safe_writes(rig.hand)
    assert deepest_m(rig.poses) < 0.001


def test_the_thumb_waits_for_a_finger_that_has_not_left(deepest_m):
    rig = Rig(starts=[THUMB_OVER_FIST]).enabled()
    rig.run(0.1, THUMB_OVER_FIST)
    rig.hand.write(1522 + 2 * 3, bytes([100, 0]))  # The index finger alone is slow.
    assert rig.run(12, THUMB_IN).tolist() == THUMB_IN.tolist()
    assert deepest_m(rig.poses) < 0.001


def test_there_is_a_way_between_any_two_clear_poses():
    pairs = np.random.default_rng(0).uniform(0, 700, (1000, 2, 6))
    assert all(clearance().step(a, a, b, 10) is not None for a, b in pairs if clearance().gap_m(a) > -0.0004)


def test_a_hand_found_in_a_deep_overlap_gets_out():
    poses = np.random.default_rng(0).uniform(0, 600, (150, 6)).round()
    touching = [pose for pose in poses if -0.005 < clearance().gap_m(pose) < -0.001]
    assert len(touching) > 10
    for pose in touching:
        assert Rig(starts=[pose], speed=1000).enabled().run(3, OPEN).tolist() == OPEN.tolist()


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("own_model", [False, True])
def test_arbitrary_commands_arrive_and_never_collide_on_the_true_meshes(shared, yardstick, side, own_model):
    urdf = None if own_model else shared / f"robots/inspire_dexurdf/inspire_hand_{side}.urdf"
    rig = Rig(side=side, urdf=urdf, speed=1000).enabled()
    judge = yardstick.Hand(side)
    random = np.random.default_rng(0)
    for turn, target in enumerate((1000 * random.beta(0.6, 0.9, (40, 6))).round()):
        reached = rig.run(0.4 if turn % 2 else 3, target)
        if turn % 2 == 0 and clearance(side, urdf).gap_m(target) > 0:
            assert reached.tolist() == target.tolist()
    deepest = max(judge.measure(count_map(side, urdf).to_joints(pose))[2] for pose in rig.poses)
    print(f"deepest {1e3 * deepest:.2f} mm")
    assert deepest < 0.002 and "blocked" not in rig.states


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_glove_recording_keeps_every_limit_and_its_pinches(shared, yardstick, protocol):
    glove = dict(np.load(shared / "data/hands/glove_right.npz"))
    urdf = shared / "robots/inspire_dexurdf/inspire_hand_right.urdf"
    hand = Retargeter(urdf=urdf)
    counts = count_map("right", urdf)
    times_s = glove["t"] - glove["t"][0]
    targets = [
        counts.to_counts(hand.joint_names, hand.step(frame, t).joint_positions)
        for frame, t in zip(glove["keypoints"], times_s, strict=True)
    ]
    rig = Rig(protocol, urdf=urdf).enabled()
    judge = yardstick.Hand("right")
    rig.run(times_s[-1], lambda t: targets[np.searchsorted(times_s, t, side="right") - 1])
    assert_safe_writes(rig.hand)
    assert len(sent_angles(rig.hand)[0]) > 50 * times_s[-1] and set(rig.states[9:]) == {"following"}
    _, pad_gaps, overlaps, _ = np.transpose([judge.measure(counts.to_joints(pose)) for pose in rig.poses])
    assert overlaps.max() < 0.002 and (np.abs(pad_gaps) < 0.002).sum() > 30
    assert np.ptp(rig.poses, axis=0).min() > 450
