"""Each gate passes a sound episode, and fails it once the fault that it is for has been planted."""

from dataclasses import replace

import numpy as np
import pytest

from hand_retarget import Recording, Retargeter, retarget
from hand_retarget.audit.gates import following as following_gates
from hand_retarget.audit.gates import grasp as grasp_gates
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.measures.grasp import Grasp
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.compat import episode_of
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.pipeline.loaded import Hardware
from hand_retarget.pipeline.loading import load, open_episode
from hand_retarget.robot.geometry.surface_points import skin_of
from hand_retarget.robot.transforms import apply, from_poses, invert, to_poses

LIMITS = load_thresholds()


@pytest.fixture(scope="module")
def grasp(ball_motions):
    return open_episode(ball_motions / "aware.npz")


@pytest.fixture(scope="module")
def windows(grasp):
    return {window.phase: slice(window.start, window.stop) for window in Grasp(grasp, LIMITS).expected.windows}


@pytest.fixture(scope="module")
def teleop():
    t = np.arange(0.0, 13.0, 0.05)
    recording = Recording(np.array([gesture_keypoints(t_s, "right") for t_s in t]), t, "right", "gestures", "")
    return load(episode_of(retarget(Retargeter(), recording)))


def gates_of(episode):
    return {gate.name: gate for gate in Measurements(episode, LIMITS).gates}


def failing(episode):
    return {name: gate.reason for name, gate in gates_of(episode).items() if gate.fails}


def with_hand(episode, **fields):
    return replace(episode, hands={"right": replace(episode.hands["right"], **fields)})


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
    bases, centre = track.world_from_root.copy(), np.append(0.8 * track.hand.anatomy.knuckles.mean(0), 1.0)
    bases[rows, :3, 3] += episode.object_poses[rows, :3] - (bases[rows] @ centre)[:, :3]
    return with_hand(episode, world_from_root=bases)


def test_sound_episodes_pass_and_between_them_meet_every_gate(grasp, teleop):
    found = [gates_of(grasp), gates_of(teleop)]
    assert not [gate for gates in found for gate in gates.values() if gate.fails]
    passed = {name for gates in found for name, gate in gates.items() if gate.outcome == "pass"}
    assert {*grasp_gates.NAMES, *following_gates.NAMES} - passed == {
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
    hand, row = grasp.hands["right"].hand, windows["carry"].start
    driven = hand.opened.copy()
    driven[hand.driven_joints(0)[0]], driven[2:] = hand.closed[hand.driven_joints(0)[0]], 1.47
    driven[hand.driven_joints(0)[1]] = 0.3
    links = hand.model.link_transforms(hand.model.expand(driven))
    patches = {(hand.model.link_names[patch.link], patch.is_back): patch for patch in skin_of(hand).patches}
    pad, back = patches["thumb_distal", False], patches["index_intermediate", True]
    thumbs, backs = (apply(links[patch.link], patch.points) for patch in (pad, back))
    gaps = np.linalg.norm(thumbs[:, None] - backs, axis=2)
    i, j = np.unravel_index(gaps.argmin(), gaps.shape)
    thumb, finger, radius = thumbs[i], backs[j], gaps.min() / 2
    ball = type(grasp.object)(grasp.object.path)
    ball.vertices *= radius / np.linalg.norm(ball.vertices, axis=1).max()
    bases = from_poses(grasp.object_poses) @ invert(from_poses([*(thumb + finger) / 2, 0, 0, 0, 1]))
    wedged = with_driven(
        with_hand(replace(grasp, object=ball), world_from_root=bases), lambda old, _: np.copyto(old, driven)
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
    assert found.keys() == {"release.grasp", "no_contact_after_release"}


def test_an_object_left_in_the_air(grasp):
    lowest = grasp.object_poses[0, 2] - np.linalg.norm(grasp.object.vertices, axis=1).max()
    assert not failing(replace(grasp, table=[0, 0, 1, lowest]))
    assert "not on its support" in failing(replace(grasp, table=[0, 0, 1, lowest - 0.05]))["place.grasp"]


def test_slip_teleport_and_flicker(grasp, windows):
    start = windows["carry"].start
    assert "slip" in failing(shifted(grasp, slice(start + 30, start + 34), (0, 0.05, 0)))
    poses = grasp.object_poses.copy()
    poses[start + 9, 0] += 0.3
    assert "The object leaps" in failing(replace(grasp, object_poses=poses))["teleport"]
    found = failing(
        with_driven(grasp, lambda driven, hand: np.copyto(driven[start + 5 : start + 30 : 10], hand.opened))
    )
    assert "flicker" in found and "carry.grasp" not in found


def test_what_applies_but_cannot_be_computed_fails(grasp, windows):
    assert "--object-mesh" in failing(replace(grasp, object=None))["object"]
    bases = grasp.hands["right"].world_from_root.copy()
    bases[windows["carry"]] = np.nan
    gate = gates_of(with_hand(grasp, world_from_root=bases))["carry.grasp"]
    assert gate.outcome == "not_computed" and gate.fails


def test_the_verdict_does_not_depend_on_the_frame(grasp):
    move, track = from_poses([1.0, -2.0, 0.5, 0.3, -0.5, 0.1, 0.8]), grasp.hands["right"]
    moved = with_hand(
        grasp, world_from_root=move @ track.world_from_root, keypoints=track.keypoints @ move[:3, :3].T + move[:3, 3]
    )
    moved = replace(moved, object_poses=to_poses(move @ from_poses(grasp.object_poses)))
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
    assert "speed" in failing(replace(teleop, t=teleop.t / 40))
    assert "dropouts" in failing(with_hand(teleop, tracked=np.arange(len(teleop.t)) % 50 < 30))


@pytest.mark.parametrize(("late", "stuck", "reason"), [(2, False, ""), (9, False, "behind"), (2, True, "middle")])
def test_hardware_against_its_commands(teleop, late, stuck, reason):
    commanded = teleop.hands["right"].driven
    measured = commanded[np.maximum(np.arange(len(commanded)) - late, 0)] * (np.arange(6) != (3 if stuck else -1))
    gate = gates_of(with_hand(teleop, hardware=Hardware(teleop.t, commanded, commanded, measured, np.nan * measured)))[
        "hardware"
    ]
    assert gate.fails == bool(reason) and reason in gate.reason
    assert gate.figures["lag_s"] == pytest.approx(0.05 * late, abs=0.02)
