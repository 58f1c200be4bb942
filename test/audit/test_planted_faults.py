"""Each gate passes a sound episode, and fails it once the fault that it is for has been planted."""

from dataclasses import replace

import numpy as np
import pytest
from episodes import reposed, with_hand

from hand_retarget.audit.gates import following, levels, object_use, pinches
from hand_retarget.audit.gates import grasp as grasp_gates
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.measures.grasp import Grasp
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.transforms import apply, from_poses, invert, to_poses
from hand_retarget.episode.episode import HELD
from hand_retarget.robot.geometry.surface_points import skin_of

LIMITS = load_thresholds()


@pytest.fixture(scope="module")
def windows(grasp):
    return {window.phase: slice(window.start, window.stop) for window in Grasp(grasp, LIMITS).expected.windows}


def gates_of(episode):
    return {gate.name: gate for gate in Measurements(episode, LIMITS).gates}


def failing(episode):
    gates = gates_of(episode)
    assert all(gate.stretches_s for gate in gates.values() if gate.outcome == "fail"), "Each fault has its times."
    return {name: gate.reason for name, gate in gates.items() if gate.fails}


def with_driven(episode, edit):
    track = episode.hands["right"]
    driven = track.driven.copy()
    edit(driven, track.hand)
    return with_hand(episode, joint_positions=track.hand.model.expand(driven))


def shifted(episode, rows, in_palm):
    """Move the hand alone. In the palm's frame, x is out of the palm and z along the fingers."""
    track = episode.hands["right"]
    bases = track.world_from_root.copy()
    bases[rows, :3, 3] += (bases[rows] @ track.hand.anatomy.root_from_palm)[:, :3, :3] @ np.array(in_palm)
    return with_hand(episode, world_from_root=bases)


def buried(episode, rows):
    track = episode.hands["right"]
    bases = track.world_from_root.copy()
    centre = np.append(0.8 * track.hand.anatomy.knuckles.mean(0), 1.0)
    bases[rows, :3, 3] += episode.object_poses[rows, :3] - (bases[rows] @ centre)[:, :3]
    return with_hand(episode, world_from_root=bases)


def test_two_keypoints_that_are_mixed_up(teleop):
    keypoints = teleop.hands["right"].keypoints.copy()
    keypoints[130:150, [7, 15]] = keypoints[130:150, [15, 7]]
    (stretch_s,) = gates_of(with_hand(teleop, keypoints=keypoints))["bones"].stretches_s
    assert stretch_s == pytest.approx((6.5, 7.5), abs=0.1)


def test_sound_episodes_pass_and_between_them_meet_every_gate(grasp, teleop):
    found = [gates_of(grasp), gates_of(teleop)]
    assert not [gate for gates in found for gate in gates.values() if gate.fails]
    passed = {name for gates in found for name, gate in gates.items() if gate.outcome == "pass"}
    assert {*grasp_gates.NAMES, *following.NAMES, *pinches.NAMES, *levels.NAMES, *object_use.NAMES} - passed == {
        "release.distance",
        "clutter",
    }  # No contact is expected there.


def test_a_hovering_hand_is_near_but_does_not_grasp(grasp):
    opened = with_driven(grasp, lambda driven, hand: np.copyto(driven, hand.opened))
    radius = np.linalg.norm(grasp.object.vertices, axis=1).max()
    found = failing(shifted(buried(opened, slice(None)), slice(None), (-radius - 0.04, 0, -0.03)))
    assert "does not touch" in found["carry.grasp"] and "carry.distance" not in found


def test_a_buried_hand_is_near_but_does_not_grasp(grasp):
    found = failing(buried(grasp, slice(None)))
    assert "inside the object" in found["carry.grasp"] and "carry.distance" not in found
    assert "penetration_elsewhere" in found


def test_a_distant_hand_fails_each_windows_distance(grasp):
    assert {"attach.distance", "carry.distance", "place.distance"} <= failing(
        shifted(grasp, slice(None), (-0.1, 0, 0))
    ).keys()


def test_fingers_with_no_thumb_against_them(grasp):
    def lift_thumb(driven, hand):
        driven[:, hand.driven_joints(0)] = hand.opened[hand.driven_joints(0)]

    assert "not opposed" in failing(with_driven(grasp, lift_thumb))["carry.grasp"]


def test_an_object_on_the_back_of_the_hand(grasp, windows):
    """The ball is wedged between the back of a curled index finger and the thumb."""
    hand = grasp.hands["right"].hand
    row = windows["carry"].start
    driven = hand.opened.copy()
    driven[hand.driven_joints(0)[0]] = hand.closed[hand.driven_joints(0)[0]]
    driven[2:] = 1.47
    driven[hand.driven_joints(0)[1]] = 0.3
    links = hand.model.link_transforms(hand.model.expand(driven))
    patches = {(hand.model.link_names[patch.link], patch.is_back): patch for patch in skin_of(hand).patches}
    pad = patches["thumb_distal", False]
    back = patches["index_intermediate", True]
    thumbs, backs = (apply(links[patch.link], patch.points) for patch in (pad, back))
    gaps = np.linalg.norm(thumbs[:, None] - backs, axis=2)
    i, j = np.unravel_index(gaps.argmin(), gaps.shape)
    thumb = thumbs[i]
    finger = backs[j]
    radius = gaps.min() / 2
    ball = type(grasp.object)(grasp.object.path)
    ball.vertices *= radius / np.linalg.norm(ball.vertices, axis=1).max()
    bases = from_poses(grasp.object_poses) @ invert(from_poses([*(thumb + finger) / 2, 0, 0, 0, 1]))
    wedged = with_driven(
        with_hand(replace(grasp, meshes={HELD: ball}), world_from_root=bases), lambda old, _: np.copyto(old, driven)
    )
    criteria = Grasp(wedged, LIMITS).criteria
    assert criteria["opposed"][row] and criteria["shallow"][row]
    assert "back of the hand" in failing(wedged)["carry.grasp"]


@pytest.mark.parametrize("phase", ["attach", "place", "release"])
def test_a_good_carry_hides_no_other_window(grasp, windows, phase):
    gates = gates_of(buried(grasp, slice(windows[phase].start + 2, windows[phase].start + 4)))
    assert [name for name, gate in gates.items() if gate.fails and name.endswith(".grasp")] == [f"{phase}.grasp"]


def test_a_grasp_that_forms_too_late(grasp, windows):
    found = failing(with_driven(grasp, lambda driven, hand: np.copyto(driven[windows["attach"]], hand.opened)))
    assert "No grasp has formed" in found["attach.grasp"] and "carry.grasp" not in found


def test_a_hand_that_does_not_let_go(grasp, windows):
    rows = np.minimum(np.arange(len(grasp.t)), windows["release"].start - 8)
    track = grasp.hands["right"]
    found = failing(
        with_hand(grasp, joint_positions=track.joint_positions[rows], world_from_root=track.world_from_root[rows])
    )
    assert found.keys() == {"release.grasp", "no_contact_after_release", "fingertips"}


def test_an_object_left_in_the_air(grasp):
    lowest = grasp.object_poses[0, 2] - np.linalg.norm(grasp.object.vertices, axis=1).max()
    assert not failing(reposed(grasp, table=[0, 0, 1, lowest]))
    assert "not on its support" in failing(reposed(grasp, table=[0, 0, 1, lowest - 0.05]))["place.grasp"]


def test_slip_teleport_and_flicker(grasp, windows):
    start = windows["carry"].start
    assert "slip" in failing(shifted(grasp, slice(start + 30, start + 34), (0, 0.05, 0)))
    poses = grasp.object_poses.copy()
    poses[start + 9, 0] += 0.3
    assert "The object leaps" in failing(reposed(grasp, object_poses=poses))["teleport"]
    found = failing(
        with_driven(grasp, lambda driven, hand: np.copyto(driven[start + 5 : start + 30 : 10], hand.opened))
    )
    assert "flicker" in found and "carry.grasp" not in found


def test_what_applies_but_cannot_be_computed_fails(grasp, windows):
    assert "--object-mesh" in failing(replace(grasp, meshes={}))["object"]
    bases = grasp.hands["right"].world_from_root.copy()
    bases[windows["carry"]] = np.nan
    gate = gates_of(with_hand(grasp, world_from_root=bases))["carry.grasp"]
    assert gate.outcome == "not_computed" and gate.fails


def test_the_verdict_does_not_depend_on_the_frame(grasp):
    move = from_poses([1.0, -2.0, 0.5, 0.3, -0.5, 0.1, 0.8])
    track = grasp.hands["right"]
    moved = with_hand(
        grasp, world_from_root=move @ track.world_from_root, keypoints=track.keypoints @ move[:3, :3].T + move[:3, 3]
    )
    moved = reposed(moved, object_poses=to_poses(move @ from_poses(grasp.object_poses)))
    assert gates_of(moved)["carry.grasp"].figures == pytest.approx(gates_of(grasp)["carry.grasp"].figures, abs=1e-5)


def noisy(driven, hand):
    driven[:, 3] = np.clip(driven[:, 3] + np.random.default_rng(0).normal(0, 0.2, len(driven)), 0, 1.4)


JOINT_FAULTS = {
    "limits": lambda driven, hand: np.copyto(driven[5, 4:5], -0.01),
    "jumps": lambda driven, hand: np.copyto(driven[8, 4:5], 0.6),
    "jitter": noisy,
    "self_collision": lambda driven, hand: np.copyto(driven[20:25], hand.closed),
    "lag": lambda driven, hand: np.copyto(driven, np.roll(driven, 4, axis=0)),
    "curl": lambda driven, hand: np.copyto(driven[:, 4], driven[::-1, 4].copy()),
    "range": lambda driven, hand: np.copyto(driven[:, 5], 0.4 * driven[:, 5]),
    "pinch_hits": lambda driven, hand: np.copyto(driven[:, 1], 0.5 * driven[:, 1]),
    "false_pinches": lambda driven, hand: np.copyto(driven[:20], driven[212]),
}


@pytest.mark.parametrize("gate", JOINT_FAULTS)
def test_a_fault_of_the_joints(teleop, gate):
    assert gate in failing(with_driven(teleop, JOINT_FAULTS[gate]))


def test_couplings_speed_and_dropouts(teleop):
    track = teleop.hands["right"]
    positions = track.joint_positions.copy()
    positions[3, track.hand.model.joint_names.index("ring_intermediate_joint")] += 0.05
    assert "ring_intermediate_joint in frame 3" in failing(with_hand(teleop, joint_positions=positions))["couplings"]
    assert "speed" in failing(reposed(teleop, t=teleop.t / 40))
    assert "dropouts" in failing(with_hand(teleop, tracked=np.arange(len(teleop.t)) % 50 < 30))


def frames(episode, rows, **fields):
    """Return an episode made of some of another's frames, evenly timed."""
    track = episode.hands["right"]
    t = np.arange(len(rows)) * episode.period_s
    own = {key: getattr(track, key)[rows] for key in ("joint_positions", "world_from_root", "tracked", "keypoints")}
    poses = None if episode.object_poses is None else episode.object_poses[rows]
    return with_hand(reposed(episode, t=t, object_poses=poses), **own | fields)


def repeated(episode, times):
    """Play an episode forward and backward, so that a short fault is a tiny share of it."""
    rows = np.arange(len(episode.t))
    return frames(episode, np.concatenate([rows[:: -1 if turn % 2 else 1] for turn in range(times)]))


@pytest.mark.parametrize(
    ("lost", "gate"),
    [
        (slice(0, 22), None),
        (slice(0, 40), "coverage"),
        (slice(240, None), "coverage"),
        (slice(100, 105), None),
        (slice(100, 120), "dropouts"),
    ],
)
def test_a_hand_may_enter_late_but_not_stay_away(teleop, lost, gate):
    tracked = np.ones(len(teleop.t), bool)
    tracked[lost] = False
    assert list(failing(with_hand(teleop, tracked=tracked))) == ([gate] if gate else [])


@pytest.mark.parametrize("count", [0, 1, 10])
def test_no_gate_stands_aside_because_the_episode_is_empty(teleop, grasp, count):
    for episode in (teleop, grasp):
        whole = gates_of(episode)
        empty = gates_of(with_hand(episode, tracked=np.arange(len(episode.t)) < count))
        aside = [name for name, gate in empty.items() if gate.outcome == "not_applicable"]
        assert empty["coverage"].fails and [name for name in aside if whole[name].outcome != "not_applicable"] == []


@pytest.mark.parametrize("stamp", [np.nan, np.inf, 0.0, 2.45])
def test_a_bad_stamp(teleop, stamp):
    t = teleop.t.copy()
    t[50] = min(stamp, t[49]) if np.isfinite(stamp) else stamp
    assert "from frame 50" in failing(reposed(teleop, t=t))["times"]


def test_a_frozen_tracker(teleop):
    rows = np.arange(len(teleop.t))
    assert "repeats one pose" in failing(frames(teleop, np.r_[rows[:60], [60] * 50, rows[60:]]))["live_input"]
    assert "repeats one pose" in failing(frames(teleop, [60] * 30))["live_input"]
    assert "then leaps" in failing(frames(teleop, np.r_[rows[:20], [20] * 20, rows[40:]]))["live_input"]
    assert not failing(frames(teleop, np.r_[rows[:60], [60] * 20, rows[60:]]))


def test_a_robot_without_its_human(teleop):
    assert "poses are missing" in failing(with_hand(teleop, keypoints=None))["live_input"]
    assert not failing(with_hand(teleop, keypoints=None, mode=""))
    assert "never moves" in failing(frames(teleop, [60] * 30, keypoints=None, mode=""))["live_input"]
    assert gates_of(with_hand(teleop, keypoints=np.nan * teleop.hands["right"].keypoints))["coverage"].fails


@pytest.mark.parametrize("mode", ["teleop", "vector", "grasp"])
def test_a_short_fault_of_a_long_episode_in_every_mode(gestures, mode):
    """The robot sticks halfway through one fist, its thumb misses one gesture, or its wrist strays for a second."""
    long = repeated(gestures[mode], 4)
    fist = slice(26, 46)
    over_fingers = slice(100, 120)
    by_fingers = "fingertips" if mode == "grasp" else "finger_level"
    by_thumb = "fingertips" if mode == "grasp" else "thumb"

    def stick(driven, hand):
        driven[fist, 2:] = (0.6 * hand.opened + 0.4 * hand.closed)[2:]

    assert not failing(long) and failing(with_hand(long, mode="")).keys().isdisjoint(levels.NAMES)
    assert by_fingers in failing(with_driven(long, stick))
    assert by_thumb in failing(with_driven(long, lambda driven, _: np.copyto(driven[over_fingers, :2], driven[10, :2])))
    assert "wrist" in failing(shifted(long, fist, (0.12, 0, 0)))


def test_shares_hide_no_long_collision_missed_pinch_or_burst_of_shaking(teleop):
    long = repeated(teleop, 14)
    noise = np.random.default_rng(0).uniform(0.0, 0.8, 40)

    def spoil(driven, hand):
        driven[20:34] = hand.closed
        driven[195:225, 1] = 0.0
        driven[520:560, 4] = noise

    found = failing(with_driven(long, spoil))
    assert found["self_collision"].startswith("Parts collide for 0.7 s")
    assert found["pinch_hits"].startswith("The robot misses") and "starts to shake" in found["jitter"]


def test_a_pinch_that_is_open_for_one_frame_passes_but_that_frame_is_counted(teleop):
    def open_the_thumb(driven, hand):
        driven[205, 1] = 0.0

    def pinch_gate(episode):
        return next(gate for gate in Measurements(episode, load_thresholds()).gates if gate.name == "pinch_hits")

    spoilt = pinch_gate(with_driven(teleop, open_the_thumb))
    assert spoilt.figures["share"] == 1.0
    assert spoilt.figures["share_of_frames"] < pinch_gate(teleop).figures["share_of_frames"]


def test_an_object_must_be_tracked_while_it_is_held_and_only_then(grasp, windows):
    def lost(rows):
        poses = grasp.object_poses.copy()
        poses[rows] = np.nan
        return failing(reposed(grasp, object_poses=poses))

    assert not lost(slice(0, 5)) and not lost(slice(70, 73))
    assert "while it is held" in lost(slice(70, 85))["object_tracking"]
    assert "of the frames" in lost(slice(30, 130, 2))["object_tracking"]


def test_an_object_must_be_used(grasp, windows):
    still = np.tile(grasp.object_poses[0], (len(grasp.t), 1))
    assert "never carried" in failing(reposed(grasp, object_poses=still))["object_use"]
    far = reposed(grasp, object_poses=still + np.eye(7)[0])
    assert "never touched" in failing(far)["object_use"]
    assert not [gate for gate in Measurements(far, LIMITS, is_excerpt=True).gates if gate.fails]
    twice = repeated(grasp, 2)
    twice.object_poses[len(still) :] = still
    assert "stays behind" in failing(twice)["object_use"]
    assert not failing(frames(grasp, np.arange(windows["carry"].start - 6)))  # A reach that ends at the grasp.


def test_blocks_change_no_result(grasp, teleop, monkeypatch):
    whole = [gates_of(episode) for episode in (grasp, teleop)]
    monkeypatch.setattr("hand_retarget.audit.measures.stretches.BLOCK_FRAMES", 37)
    assert [gates_of(episode) for episode in (grasp, teleop)] == whole
