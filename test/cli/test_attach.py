import json
import shutil

import numpy as np
import pytest
import trimesh
import yaml
from figures import marching

from benchmarks.pilot_scenes import ORIGIN_XY, among_clutter, real_box, scripted
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.resources import resource_path
from hand_retarget.core.transforms import from_poses
from hand_retarget.episode.phases import LABELS
from hand_retarget.grasp.holding import palm_frames
from hand_retarget.pipeline.loading import open_episode
from tools.write_human_urdf import hand_text


@pytest.fixture
def cup(tmp_path):
    return scripted(tmp_path, "left", trimesh.creation.cylinder(0.033, 0.09), "cup")


def edit(task, **keys):
    task.write_text(yaml.safe_dump(yaml.safe_load(task.read_text()) | keys))


def failing(path):
    return {gate.name: gate.reason for gate in Measurements(open_episode(path), load_thresholds()).gates if gate.fails}


def test_the_shipped_hands_are_what_their_generator_writes():
    assert all(resource_path("urdf", f"human_{side}.urdf").read_text() == hand_text(side) for side in ("left", "right"))


def test_the_whole_chain(cli, cup, tmp_path):
    pytest.importorskip("torch")
    result = cli("attach motion.npz --task task.yaml -o out --chain --device cpu")
    assert result.code == 0, result.out
    out = tmp_path / "out"
    manifest = json.loads((out / "pipeline_manifest.json").read_text())
    assert [stage["name"] for stage in manifest["stages"]] == ["attach", "refine", "audit"]
    assert manifest["final_motion"]["path"] == "motion_hoi_refined.npz"
    source, attached, refined = (
        dict(np.load(path)) for path in (cup[0], out / "motion_augmented.npz", out / "motion_hoi_refined.npz")
    )
    assert all(refined[key].tobytes() == source[key].tobytes() for key in source) and set(LABELS) <= attached.keys()
    assert [key for key in attached if attached[key].tobytes() != refined[key].tobytes()] == [
        "left_hand_joint_positions"
    ]
    assert json.loads((out / "visual_qa_report.json").read_text())["scene_origin_xy"] == list(ORIGIN_XY)
    assert "carry.grasp" in failing(out / "motion_augmented.npz")

    refined["posed_joints"][50, 3, 0] += 2e-4
    np.savez(out / "moved.npz", **refined)
    assert "posed_joints has changed" in cli("audit out/moved.npz --no-render").out


def test_the_object_rests_is_held_upright_and_rests_again(cli, cup, tmp_path):
    assert cli("attach motion.npz --task task.yaml -o a.npz").code == 0
    assert cli("view a.npz --port 0 --duration-s 0.1").code == 0
    found = np.load(tmp_path / "a.npz")
    task = yaml.safe_load(cup[1].read_text())
    places = found["dynamic_object_pos"]
    turns = found["dynamic_object_rot_mat"]
    origin = np.insert(ORIGIN_XY, 1, 0.0)
    np.testing.assert_allclose(
        places[[0, -1]] - origin, [task["start"]["position"], task["support"]["position"]], atol=1e-9
    )
    np.testing.assert_allclose(
        turns[:, :, 2], np.tile([0, 1, 0], (len(turns), 1)), atol=1e-9
    )  # Its z stays the motion's up.
    assert np.linalg.norm(np.diff(places, 2, axis=0), axis=1).max() < 0.005 and np.ptp(places[:, 1]) > 0.1
    carried = found["object_carried"]
    assert (found["left_hand_object"] >= carried).all() and not (found["right_hand_object"] | found["object_support"])[
        carried
    ].any()
    episode = open_episode(tmp_path / "a.npz")
    in_palm = (np.linalg.inv(palm_frames(episode.hands["left"])) @ from_poses(episode.object_poses))[carried, :3, 3]
    np.testing.assert_allclose(in_palm, np.tile([0.011 + 0.002 + 0.033, 0, 0], (len(in_palm), 1)), atol=0.008)


def test_given_windows_are_kept_and_bad_ones_refused(cli, cup):
    edit(cup[1], windows={"attach": [25, 44], "carry": [44, 80], "release": [90, 120], "place": [80, 90]})
    assert (
        "attach 25 to 44, carry 44 to 80, place 80 to 90, release 90 to 120"
        in cli("attach motion.npz --task task.yaml -o out").out
    )
    for windows, words in (
        ({"carry": [44, 800]}, "past the motion's"),
        ({"attach": [25, 60], "carry": [44, 80]}, "do not follow"),
    ):
        edit(cup[1], windows=windows)
        result = cli("attach motion.npz --task task.yaml -o out")
        assert result.code == 2 and words in result.err


@pytest.mark.parametrize("place", ["start", "support"])
def test_a_place_out_of_reach_fails_and_writes_nothing(cli, cup, tmp_path, place):
    edit(cup[1], **{place: {"position": [0.3, 1.05, 0.9]}})
    result = cli("attach motion.npz --task task.yaml -o out")
    assert result.code == 1 and f"never comes near the {place.replace('start', 'object')}" in result.err
    assert not (tmp_path / "out").exists()


def test_clutter_in_the_way_fails(cli, tmp_path):
    among_clutter(tmp_path, gap_m=0.03)
    assert cli("attach motion.npz --task task.yaml -o a.npz").code == 0
    assert "object and clutter 1" in failing(tmp_path / "a.npz")["clutter"]


def test_a_box_lies_between_real_palms_and_the_clip_is_audited_untouched(cli, shared, tmp_path):
    shutil.copy(shared / "data/bodies/omomo_box.npz", tmp_path / "motion.npz")
    real_box(tmp_path, tmp_path / "motion.npz")
    assert cli("attach motion.npz --task task.yaml -o a.npz").code == 0
    episode = open_episode(tmp_path / "a.npz")
    both = episode.expected.labels()["both_hands_object"] & episode.expected.carried
    middles = np.mean([palm_frames(track)[:, :3, 3] for track in episode.hands.values()], axis=0)
    assert both.sum() > 100 and np.linalg.norm(episode.object_poses[:, :3] - middles, axis=1)[both].max() < 0.02
    assert cli("audit motion.npz --object-mesh object.obj --no-render -o o").code == 1
    assert json.loads((tmp_path / "o/strict_hand_object_audit.json").read_text())["active_hands"] == ["left", "right"]


def test_amass_and_kimodo_without_rotations(cli, cup, tmp_path):
    np.savez(tmp_path / "bare.npz", posed_joints=np.load(cup[0])["posed_joints"], prompt=np.array({"a": 1}))
    edit(cup[1], scene_origin_xy=list(ORIGIN_XY))
    assert cli("attach bare.npz --task task.yaml -o a.npz").code == 0
    assert (
        "prompt" in np.load(tmp_path / "a.npz").files
        and "continues its forearm" in open_episode(tmp_path / "a.npz").notes[-1]
    )
    assert "has an object already" in cli("attach a.npz --task task.yaml -o b.npz").err
    assert "would be lost" in cli("attach bare.npz --task task.yaml -o motion.npz").err
    np.savez(tmp_path / "amass.npz", **marching())
    rest = {"position": palm_frames(open_episode(tmp_path / "amass.npz").hands["left"])[0, :3, 3].tolist()}
    edit(cup[1], start=rest, support=rest, scene_origin_xy=[0, 0])
    assert (
        cli("attach amass.npz --task task.yaml -o c.npz").code == 0
        and np.load(tmp_path / "c.npz")["object_carried"][30]
    )


def test_a_humanoids_motion(cli, cup, shared, tmp_path):
    urdf = shared / "robots/unitree_g1/g1_29dof_rev_1_0_with_inspire_hand_DFQ.urdf"
    assert cli(f"run motion.npz -o g1.npz --robot g1 --urdf {urdf}").code == 0
    palms = palm_frames(open_episode(tmp_path / "g1.npz").hands["left"])[:, :3, 3]
    edit(cup[1], start={"position": palms[40].tolist()}, support={"position": palms[90].tolist()})
    assert cli("attach g1.npz --task task.yaml -o a.npz").code == 0
    episode = open_episode(tmp_path / "a.npz")
    assert (
        episode.parts["body"]
        and episode.expected.carried[65]
        and np.linalg.norm(episode.object_poses[65, :3] - palms[65]) < 0.08
    )
