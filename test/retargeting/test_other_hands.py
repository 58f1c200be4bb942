import numpy as np
import pytest
import yaml
from box_hands import hand_urdf

from hand_retarget import Retargeter, Status
from hand_retarget.audit.measures.posture import finger_curl_deg
from hand_retarget.audit.measures.self_contact import self_contact_of
from hand_retarget.core.errors import RetargetError
from hand_retarget.core.resources import resource_path
from hand_retarget.core.transforms import from_poses, rotation_about
from hand_retarget.human.gestures import gesture_keypoints, held_keypoints
from hand_retarget.human.hand_statistics import survey
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.discovery import discover
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.model import RobotModel
from hand_retarget.ros.launching.hands import plan_any_hand

OURS = resource_path("urdf", "inspire_right.urdf")


def urdf_of(shared, name, side="right"):
    return next((shared / "robots").glob(f"*{name}/*{side}.urdf"))


def settled(hand, keypoints):
    hand.reset()
    return hand.model.link_transforms([hand.step(keypoints, frame / 30).joint_positions for frame in range(50)][-1:])


def tips(hand, transforms):
    return transforms[0, list(map(hand.model.link_index, hand.tip_links)), :3, 3]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("name", ["allegro", "leap", "shadow", "ability", "svh"])
def test_shipped_profiles_load_and_agree_with_geometry(shared, name, side):
    found = discover(RobotModel(read_urdf(urdf_of(shared, name, side))))
    hand = load_hand(load_profile(name), side, urdf_of(shared, name, side))
    assert found.side == side
    assert [f.links[-1] for f in hand.anatomy.fingers] == [f.end for f in found.naming.fingers.values()]
    curls = finger_curl_deg(hand, hand.model.link_transforms(hand.model.expand([hand.opened, hand.closed])))
    assert np.abs(curls[0]).max() < 25
    assert curls[1].min() > 170


@pytest.fixture(scope="module", params=["allegro", "shadow"])
def dexterous(request, shared):
    urdf = urdf_of(shared, request.param)
    return Retargeter(request.param, urdf=urdf), load_hand(load_profile(request.param), "right", urdf)


def test_every_finger_pinches_and_a_second_keeps_clear(dexterous):
    hand, robot = dexterous
    contact = self_contact_of(robot)
    gestures = ("pinch", "thumb to middle", "thumb to ring", "thumb to little")
    poses = [held_keypoints(gesture, "right") for gesture in gestures[: len(hand.tip_links) - 1]]
    for finger, keypoints in enumerate(poses, start=1):
        assert abs(contact.pinch_gaps(settled(hand, keypoints), finger)[0]) < 0.002
    both = poses[0].copy()
    both[10:13] = both[6:9] + np.outer((1, 0.6, 0.3), both[9] - both[5])
    links = settled(hand, both)
    assert contact.overlaps(links).depth_m[0] < 0.002
    assert contact.pinch_gaps(links, 1)[0] < 0.002


def test_fingertips_point_and_spread_as_the_humans(dexterous):
    hand, robot = dexterous
    keypoints = gesture_keypoints(1.0, "right")
    # The thumb points away, since a finger that is near it follows their gap instead.
    keypoints[2:5] = keypoints[1] + np.outer((0.03, 0.06, 0.085), (-0.2, 0.98, 0.0))
    wanted = survey(keypoints[None], "right").curl_deg[0, : len(hand.tip_links) - 1]
    assert wanted.min() > 60
    assert np.abs(finger_curl_deg(robot, settled(hand, keypoints))[0] - wanted).max() < 12
    spread = keypoints.copy()
    spread[6:9] = (
        spread[5] + (spread[6:9] - spread[5]) @ rotation_about((0, 0, 1), 0.35).T @ rotation_about((1, 0, 0), -0.25).T
    )
    # A curled finger's tip lies near the axis that spreads it, so the width is taken at the middle joints.
    middles = [hand.model.link_index(finger.links[-2]) for finger in robot.anatomy.fingers[1:3]]
    widths = [np.linalg.norm(np.subtract(*settled(hand, pose)[0, middles, :3, 3])) for pose in (keypoints, spread)]
    assert widths[1] > widths[0] + 0.004


def test_garbage_is_forgotten_within_five_frames(dexterous):
    hand = dexterous[0]
    random = np.random.default_rng(0)
    pose = held_keypoints("thumb to middle", "right")
    expected = tips(hand, settled(hand, pose))
    scrambled = [random.permutation(pose) for _ in range(10)]
    for start, garbage in ((50, scrambled), (65, [gesture_keypoints(t, "right") for t in random.uniform(0, 15, 10)])):
        results = [hand.step(points, (start + i) / 30) for i, points in enumerate([*garbage, *[pose] * 5])]
        assert np.abs(tips(hand, hand.model.link_transforms([results[-1].joint_positions])) - expected).max() < 0.005
        assert garbage is not scrambled or Status.MISSHAPEN in [result.status for result in results]


@pytest.mark.parametrize("name", ["allegro", "leap"])
def test_grasp_mode_with_four_fingers(shared, name):
    hand = Retargeter(name, urdf=urdf_of(shared, name), mode="grasp")
    keypoints = held_keypoints("pinch", "right")
    result = hand.step(keypoints, 0.0)
    links = from_poses([*result.base_position, *result.base_quaternion]) @ hand.model.link_transforms(
        [result.joint_positions]
    )
    assert np.linalg.norm(tips(hand, links) - keypoints[4:17:4], axis=1).mean() < 0.015


def test_grasp_mode_with_three_digits(tmp_path):
    (tmp_path / "hand.urdf").write_text(hand_urdf(fingers=("index", "middle")))
    hand = Retargeter(profile(tmp_path, vector_scale=1.0), urdf=tmp_path / "hand.urdf", mode="grasp")
    keypoints = held_keypoints("pinch", "right")
    result = hand.step(keypoints, 0.0)
    base = from_poses([*result.base_position, *result.base_quaternion])
    links = base @ hand.model.link_transforms([result.joint_positions])
    assert np.linalg.norm(tips(hand, links) - keypoints[[4, 8, 12]], axis=1).mean() < 0.015


def profile(tmp_path, **content):
    (tmp_path / "p.yaml").write_text(yaml.safe_dump(content))
    return tmp_path / "p.yaml"


def test_an_explicit_map_with_offsets_and_weights(tmp_path):
    def ring(weight):
        points = [
            {"keypoint": 8, "link": "ring_intermediate", "offset": [0, 0.04, 0], "weight": weight},
            {"keypoint": 16, "link": "ring_tip"},
        ]
        hand = Retargeter(profile(tmp_path, objective={"points": points}, vector_scale=1.15), urdf=OURS, mode="vector")
        return hand.step(held_keypoints("point", "right"), 0.0).joint_positions[
            hand.joint_names.index("ring_proximal_joint")
        ]

    assert ring(50) < 0.4
    assert ring(0) > 1.3


def test_dex_retargetings_three_kinds_of_file(tmp_path):
    names = [f"{name}_tip" for name in ("thumb", "index", "middle", "ring", "pinky")]
    keypoints = held_keypoints("pinch", "right")
    kinds = {
        "vector": {
            "target_origin_link_names": ["base"] * 5,
            "target_task_link_names": names,
            "target_link_human_indices": [[0] * 5, [4, 8, 12, 16, 20]],
        },
        "DexPilot": {"wrist_link_name": "base", "finger_tip_link_names": names},
        "position": {
            "target_link_names": names,
            "target_link_human_indices": [4, 8, 12, 16, 20],
            "add_dummy_free_joint": True,
        },
    }
    found = {}
    for kind, keys in kinds.items():
        hand = Retargeter(
            profile(tmp_path, retargeting={"type": kind, "urdf_path": str(OURS), "scaling_factor": 1.15, **keys}),
            mode="vector",
        )
        result = hand.step(keypoints, 0.0)
        found[kind] = tips(
            hand,
            from_poses([*result.base_position, *result.base_quaternion])
            @ hand.model.link_transforms([result.joint_positions]),
        )
        if kind == "vector":
            np.testing.assert_allclose(
                result.joint_positions, Retargeter(mode="vector").step(keypoints, 0.0).joint_positions, atol=1e-4
            )
    gaps = {kind: np.linalg.norm(points[0] - points[1]) for kind, points in found.items()}
    errors = {kind: np.linalg.norm(points - keypoints[4::4], axis=1).mean() for kind, points in found.items()}
    assert gaps["DexPilot"] < 0.005 < gaps["vector"]
    assert errors["position"] < 0.01 < errors["vector"]


NAMING = load_profile("inspire").namings[0].model_dump(mode="json")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"namings": [NAMING | {"palm": "hand_bse_link"}]}, "Did you mean 'hand_base_link'"),
        ({"namings": [NAMING | {"pinches": ["indx"]}]}, "Did you mean 'index'"),
        ({"namings": [NAMING | {"poses": {"ring_proximal": [0, 1]}}]}, "Did you mean 'ring_proximal_joint'"),
        ({"namings": [NAMING | {"poses": {"ring_proximal_joint": [0, 2]}}]}, "between 0.0000 and 1.47"),
        ({"objective": {"type": "dexpilo"}}, "Did you mean 'dexpilot'"),
        ({"objective": {"points": [{"keypoint": 4, "link": "thumb_top"}]}}, "Did you mean 'thumb_tip'"),
        ({"objective": {"points": [{"keypoint": 24, "link": "thumb_tip"}]}}, "less than or equal to 20"),
        ({"retargeting": {"type": "vector", "urdf_path": "x", "low_pass_alpha": 0}}, "freeze"),
        ({"retargeting": {"type": "position", "urdf_path": "x", "target_link_names": ["a"]}}, "as many"),
    ],
)
def test_a_faulty_profile(tmp_path, content, words):
    with pytest.raises(RetargetError, match=words):
        Retargeter(profile(tmp_path, **content), urdf=OURS)


def test_the_launch_plan_for_any_hand():
    plan = plan_any_hand({"robot": "leap", "urdf": "leap_{side}.urdf", "side": "both", "rviz": "false"})
    assert [(process.parameters["side"], process.parameters["robot"]) for process in plan] == [
        ("right", "leap"),
        ("left", "leap"),
    ]
    for given, words in (
        ({}, "one of: ability, allegro"),
        ({"robot": "leap", "hardware": "sim"}, "is for Inspire hands"),
    ):
        with pytest.raises(RetargetError, match=words):
            plan_any_hand(given)
