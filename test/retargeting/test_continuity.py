"""A small move of the operator is a small move of the robot, and no digit passes through another."""

from itertools import pairwise

import numpy as np
import pytest
from operators import between, key_pinch, squeezed, tripod
from population import morphed, population, recorded, slowed, stranger

from benchmarks.quality import FOLLOWING, SAFETY
from hand_retarget import Retargeter
from hand_retarget.audit.measures.self_contact import self_contact_of
from hand_retarget.core.transforms import from_poses
from hand_retarget.human.gestures import held_keypoints
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile

GESTURES = ("open", "pinch", "fist", "thumb to middle", "thumb to ring", "thumb to little", "thumbs up", "release")
POSES = {name: between(*[held_keypoints(name, "right")] * 2, 0.0) for name in GESTURES}
POSES |= {"key": key_pinch(170), "tripod": tripod()}


def played(hand, frames, rate_hz=60):
    hand.reset()
    return np.array([hand.step(points, frame / rate_hz).joint_positions for frame, points in enumerate(frames)])


def greatest_step(hand, frames):
    return np.abs(np.diff(played(hand, slowed(frames))[30:], axis=0)).max()


def tour(seed, count):
    """Return the poses in a seeded order."""
    return np.array(list(POSES.values()))[np.random.default_rng(seed).integers(len(POSES), size=count)]


def smooth_tour(seed, count):
    return np.vstack([morphed(first, second, np.linspace(0, 1, 20)) for first, second in pairwise(tour(seed, count))])


@pytest.fixture(scope="module")
def inspire():
    return Retargeter()


@pytest.fixture(scope="module", params=[("shadow", "right"), ("leap", "left"), ("ability", "right")], ids="-".join)
def other(request, shared):
    """A retargeter, its hand, and what turns a right hand's keypoints into that side's."""
    name, side = request.param
    urdf = shared / f"robots/{name}/{name}_hand_{side}.urdf"
    mirror = (1, 1 if side == "right" else -1, 1)
    return Retargeter(name, side, urdf), load_hand(load_profile(name), side, urdf), mirror


@pytest.mark.parametrize("seed", range(3))
def test_the_inspire_hand_never_leaps_between_any_two_gestures(inspire, seed):
    assert 0.005 < greatest_step(inspire, smooth_tour(seed, 20)) < 0.05


def test_other_hands_never_leap(other):
    hand, _, mirror = other
    assert 0.005 < greatest_step(hand, smooth_tour(0, 15) * mirror) < 0.1


def test_strangers_never_make_the_inspire_hand_leap(shared, inspire):
    for operator in population(shared, "tuning")[8::6]:
        assert greatest_step(inspire, operator.as_side("right").keypoints[:400]) < 0.05, operator.name


def test_a_stranger_keeps_the_lengths_of_their_bones(shared):
    (glove,) = (operator for operator in recorded(shared) if operator.name == "glove_right")
    own, others = (
        np.linalg.norm(np.diff(one.keypoints[:, 1:].reshape(-1, 5, 4, 3), axis=2), axis=-1)
        for one in (glove, stranger(glove, 3))
    )
    assert np.ptp(others / own, axis=0).max() < 1e-9
    assert np.ptp(others / own) > 0.1


def test_a_thumb_beside_a_curled_index_finger_is_calm(shared, yardstick):
    (case,) = (operator for operator in recorded(shared) if operator.name == "thumb_beside_index")
    hand = Retargeter(urdf=shared / "robots/inspire_dexurdf/inspire_hand_right.urdf")
    figures = yardstick.score(case.keypoints, case.t, "right", hand.joint_names, played(hand, case.keypoints))
    for key, (low, high) in (SAFETY | FOLLOWING).items():
        assert low <= figures[key] <= high, key
    assert greatest_step(hand, case.keypoints) < 0.05


def test_no_digit_passes_through_another_however_the_gestures_change(other):
    hand, robot, mirror = other
    joints = played(hand, tour(1, 30).repeat(6, axis=0) * mirror, rate_hz=30)
    assert self_contact_of(robot).overlaps(robot.model.link_transforms(joints)).depth_m.max() < 0.002


def test_a_pinch_closes_whichever_gesture_came_before(other):
    hand, robot, mirror = other
    contact = self_contact_of(robot)
    pinches = ("pinch", "thumb to middle", "thumb to ring", "thumb to little")
    for finger in contact.reachable:
        for name, before in POSES.items():
            frames = morphed(before, POSES[pinches[finger - 1]], np.clip(np.arange(-10, 70) / 6, 0, 1))
            links = robot.model.link_transforms(played(hand, frames * mirror, rate_hz=30)[-1:])
            assert abs(contact.pinch_gaps(links, finger)[0]) < 0.002, (finger, name)


def test_a_pinch_is_not_stopped_short_by_a_crease_between_capsules(other):
    hand, robot, mirror = other
    frames = between(POSES["release"], POSES["pinch"], np.clip(np.arange(-10, 20) / 6, 0, 1))
    links = robot.model.link_transforms(played(hand, frames * mirror, rate_hz=30)[-1:])
    assert abs(self_contact_of(robot).pinch_gaps(links, 1)[0]) < 0.002


def test_the_thumb_leaves_the_way_of_a_quick_fist(inspire):
    tucked = POSES["open"].copy()
    tucked[1:5] = POSES["thumb to little"][1:5]
    joints = played(inspire, squeezed(tucked, np.clip(np.arange(-20, 60) * 15.0, 0, 215)))
    last = dict(zip(inspire.joint_names, joints[-1], strict=True))
    assert min(last[f"{finger}_proximal_joint"] for finger in ("index", "middle")) > 0.8 * 1.47


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_robot_pinches_where_the_operator_does(side):
    hand = Retargeter(side=side)
    keypoints = held_keypoints("pinch", side)
    result = hand.step(keypoints, 0.0)
    base = from_poses([*result.base_position, *result.base_quaternion])
    links = base @ hand.model.link_transforms(result.joint_positions)
    tips = links[[hand.model.link_index(link) for link in hand.tip_links[:2]], :3, 3]
    assert np.linalg.norm(tips.mean(axis=0) - keypoints[[4, 8]].mean(axis=0)) < 0.025
