"""The shipped layouts, against what their drivers accept."""

from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest

from hand_retarget import Retargeter, read_recording
from hand_retarget.core.errors import ConfigError
from hand_retarget.human.gestures import GESTURES_DURATION_S, gesture_keypoints
from hand_retarget.robot.controller import DriverLayout, JointMap
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.model import RobotModel

SIDES = ["left", "right"]
URDFS = {"allegro": "allegro/allegro_hand", "leap": "leap/leap_hand", "svh": "schunk_svh/schunk_svh_hand"}

SVH_CHANNELS = {
    "Thumb_Flexion": (0.97, [100_000, 170_000]),
    "Thumb_Opposition": (0.99, [100_000, 130_000, 145_000]),
    "Index_Finger_Distal": (1.33, [45_000]),
    "Index_Finger_Proximal": (0.8, [40_000]),
    "Middle_Finger_Distal": (1.33, [45_000]),
    "Middle_Finger_Proximal": (0.8, [40_000]),
    "Ring_Finger": (0.98, [45_000]),
    "Pinky": (0.98, [45_000]),
    "Finger_Spread": (0.58, [45_000, 50_000, 55_000]),
}
"""Each channel's travel in radians, and in ticks for every firmware that SCHUNK's driver and library know."""
ALLEGRO_THUMB = [(0.263, 1.396), (-0.105, 1.163), (-0.189, 1.644), (-0.162, 1.719)]
ALLEGRO_FINGER = [(-0.47, 0.47), (-0.196, 1.61), (-0.174, 1.709), (-0.227, 1.618)]
LEAP_FINGER = [(-1.047, 1.047), (-0.314, 2.23), (-0.506, 1.885), (-0.366, 2.042)]
LEAP_THUMB = [(-0.349, 2.094), (-0.47, 2.443), (-1.2, 1.9), (-1.34, 1.88)]
MAKERS_LIMITS = {
    "allegro": np.array(ALLEGRO_THUMB + 3 * ALLEGRO_FINGER),
    "leap": np.array(3 * LEAP_FINGER + LEAP_THUMB) + 3.14159,
}
"""In the driver's order and units. These two drivers pass any position on to the motors."""


def svh_accepts(names, commands):
    """Return which commands the SVH's driver passes on.

    It divides by a single-precision tick, cuts toward zero, and allows both soft stops. One joint spoils a command.
    """
    accepted = np.ones(len(commands), bool)
    for name, positions in zip(names, np.transpose(commands), strict=True):
        travel_rad, firmwares = SVH_CHANNELS[name.partition("_Hand_")[2]]
        for travel_ticks in firmwares:
            tick_rad = float(np.float32(travel_rad) / np.float32(travel_ticks))
            ticks = np.trunc(positions / tick_rad)
            accepted &= (ticks >= 0) & (ticks <= travel_ticks)
    return accepted


def urdf_of(shared, robot, side):
    return shared / f"robots/{URDFS[robot]}_{side}.urdf"


@cache
def shipped(robot, side, urdf):
    profile = load_profile(robot)
    hand = load_hand(profile, side, urdf)
    return hand, JointMap(hand.model, profile.drivers[side])


def retargeted(retargeter, keypoints, times_s):
    """Return the driven joints of each frame."""
    retargeter.reset()
    driven = [retargeter.joint_names.index(name) for name in retargeter.model.driven_names]
    frames = zip(keypoints, times_s, strict=True)
    return np.array([retargeter.step(points, t_s).joint_positions[driven] for points, t_s in frames])


def performances(shared, side):
    """Yield the keypoints and times of the built-in gestures, and of each recording of this side."""
    times_s = np.arange(0.0, GESTURES_DURATION_S, 1 / 30)
    yield [gesture_keypoints(t_s, side) for t_s in times_s], times_s
    for path in sorted(shared.glob(f"data/hands/*_{side}.npz")):
        with np.load(path) as recording:
            yield recording["keypoints"], recording["t"]
    quest = read_recording(shared / f"data/headset/quest3_{side}.npz")
    yield quest.keypoints, quest.t


@pytest.fixture(scope="module")
def left_svh_with_schunks_signs(shared, tmp_path_factory):
    """The left hand, in which each joint that dex-urdf turns negative has its axis and limits reversed."""
    original = urdf_of(shared, "svh", "left")
    tree = ElementTree.parse(original)
    for suffix in ("Thumb_Flexion", "j3", "j4", "j5", "Finger_Spread", "index_spread", "ring_spread"):
        joint = tree.find(f"joint[@name='left_hand_{suffix}']")
        limit = joint.find("limit")
        joint.find("axis").set("xyz", "0 0 -1")
        limit.set("upper", limit.get("lower").removeprefix("-"))
        limit.set("lower", "0")
    folder = tmp_path_factory.mktemp("svh")
    (folder / "meshes").symlink_to(original.parent / "meshes")
    tree.write(folder / "left.urdf")
    return folder / "left.urdf"


@pytest.mark.parametrize("side", SIDES)
def test_the_svh_takes_every_frame_and_none_is_changed_by_more_than_a_trace(shared, side):
    urdf = urdf_of(shared, "svh", side)
    _, joints = shipped("svh", side, urdf)
    retargeter = Retargeter("svh", side=side, urdf=urdf)
    frames = np.concatenate([retargeted(retargeter, *performance) for performance in performances(shared, side)])
    commands = [joints.to_driver(frame) for frame in frames]
    assert len(commands) > 2000
    assert svh_accepts(joints.names, commands).all()
    reached = np.array([joints.from_driver(joints.names, command) for command in commands])
    assert 0.0 < np.abs(reached - frames).max() < 0.005


@pytest.mark.parametrize("side", SIDES)
def test_the_svh_takes_both_ends_of_the_narrowed_limits_and_nothing_a_step_beyond(shared, side):
    hand, joints = shipped("svh", side, urdf_of(shared, "svh", side))
    assert (joints.lower >= hand.model.lower).all()
    assert (joints.upper <= hand.model.upper).all()
    assert svh_accepts(joints.names, [joints.to_driver(joints.lower), joints.to_driver(joints.upper)]).all()
    least, most = np.sort([joints.to_driver(joints.lower - 1.0), joints.to_driver(joints.upper + 1.0)], axis=0)
    steps = 1e-4 * np.eye(len(joints.names))
    assert svh_accepts(joints.names, [least, most]).all()
    assert not svh_accepts(joints.names, [*(least - steps), *(most + steps)]).any()


def svh_gestures(shared, side, urdf):
    """Return the commands that the driver gets for the built-in gestures."""
    _, joints = shipped("svh", side, urdf)
    frames = retargeted(Retargeter("svh", side=side, urdf=urdf), *next(performances(shared, side)))
    commands = np.array([joints.to_driver(frame) for frame in frames])
    assert svh_accepts(joints.names, commands).all()
    return commands


def test_the_left_svh_closes_and_spreads_as_the_right_does(shared, left_svh_with_schunks_signs):
    right = svh_gestures(shared, "right", urdf_of(shared, "svh", "right"))
    left = svh_gestures(shared, "left", urdf_of(shared, "svh", "left"))
    schunks_left = svh_gestures(shared, "left", left_svh_with_schunks_signs)
    travels_rad = np.array([travel_rad for travel_rad, _ in SVH_CHANNELS.values()])
    assert (np.ptp(left, axis=0) > 0.5 * travels_rad).all()
    assert np.abs(schunks_left - right).mean(axis=0).max() < 0.05

    # In dex-urdf's left hand, opposition folds the palm (j5) backward, so the solver uses that motor differently.
    errors_rad = dict(zip(SVH_CHANNELS, np.abs(left - right).mean(axis=0), strict=True))
    del errors_rad["Thumb_Opposition"]
    assert max(errors_rad.values()) < 0.05


@pytest.mark.parametrize(("robot", "side"), [("allegro", "left"), ("allegro", "right"), ("leap", "right")])
def test_the_allegro_and_the_leap_have_their_makers_limits_in_the_drivers_order(shared, robot, side):
    _, joints = shipped(robot, side, urdf_of(shared, robot, side))
    ends = np.transpose([joints.to_driver(joints.lower), joints.to_driver(joints.upper)])
    np.testing.assert_allclose(ends, MAKERS_LIMITS[robot], atol=1e-9)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(("robot", "first"), [("allegro", "ah_joint00"), ("svh", "_Hand_Thumb_Flexion")])
def test_a_shipped_driver_layout_has_every_joint_and_the_thumb_first(shared, robot, first, side):
    hand, joints = shipped(robot, side, urdf_of(shared, robot, side))
    driven = joints.lower + np.linspace(0.1, 0.9, len(joints.lower)) * (joints.upper - joints.lower)
    command = joints.to_driver(driven)
    assert joints.names[0].endswith(first)
    assert abs(command[0]) in np.abs(driven[hand.driven_joints(0)])
    assert (joints.from_driver(joints.names, command) == driven).all()


def odd_map(odd_urdf, *changed):
    """Its driven joints are a, b, d and g, from -2 to 2 but for the continuous d. Joint e is 0.1 - a / 2."""
    joints = {f"{name}_joint": {"joint": f"{name}_joint"} for name in "gdba"}
    joints |= {joint["joint"]: joint for joint in changed}
    return JointMap(RobotModel(read_urdf(odd_urdf)), DriverLayout.parse({"joints": list(joints.values())}))


def test_limits_are_narrowed_in_the_urdfs_units_and_order(odd_urdf):
    plain = odd_map(odd_urdf)
    joints = odd_map(
        odd_urdf,
        {"joint": "g_joint", "scale": -100, "offset": 50, "lower": 0, "upper": 1000},
        {"joint": "d_joint", "upper": 3},
        {"joint": "e_joint", "lower": -0.4, "upper": 0.35},
    )
    assert plain.lower[1:].tolist() == [-2, -np.inf, -2]
    assert plain.upper[1:].tolist() == [2, np.inf, 2]
    assert joints.lower == pytest.approx([-0.5, -2, -np.inf, -2])
    assert joints.upper == pytest.approx([1, 2, 3, 0.5])


def test_rounding_never_leaves_the_range(odd_urdf):
    random = np.random.default_rng(0)
    for scale, offset in random.uniform(0.5, 1.0, (50, 2)).tolist():
        joints = odd_map(odd_urdf, {"joint": "g_joint", "scale": -scale, "offset": offset, "lower": 0.1, "upper": 0.7})
        for end in (joints.lower, joints.upper):
            assert 0.1 <= joints.to_driver(np.clip(end, -5.0, 5.0))[0] <= 0.7


def test_a_position_that_is_no_number_is_never_sent(odd_urdf):
    with pytest.raises(ValueError, match="not finite"):
        odd_map(odd_urdf).to_driver(np.array([0.0, np.nan, 0.0, 0.0]))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"lower": 3, "upper": 4}, "g_joint from 3 to 4.*reverse that joint's scale"),
        ({"lower": 2}, "g_joint from 2 to inf.*no travel"),
        ({"lower": 1, "upper": 0}, "lower of g_joint must be less"),
        ({"scale": 0}, "scale of g_joint is zero"),
        ({"scale": "auto"}, "g_joint do not show which way.*Give 1 or -1"),
        ({"scale": "auto", "lower": 0, "upper": 1}, "g_joint do not show which way"),
    ],
)
def test_a_range_that_cannot_be_used_names_its_joint_and_the_remedy(odd_urdf, keys, words):
    with pytest.raises(ConfigError, match=words):
        odd_map(odd_urdf, {"joint": "g_joint", **keys})
