"""Stored files of arms, physics and cameras open whole, keep their verdicts, and export the same numbers.

An earlier release's own commands and nodes wrote `arms_and_cameras_v1.zip`, which is never written again. It holds:

- `arm.yaml`, from `init arm.urdf --arm`, and `arm_motion.npz`, from `run reach.npz` with that profile;
- `physics.npz`, from `run --physics` on the example's pick-up;
- `demos/episode_000001`, recorded from the shipped arm behind a mock controller, the physics hand and a small camera;
- the verdict of each in `reports` or its own `audit`, and its export as HDF5 in `exports`.
"""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from hand_retarget import ArmRetargeter, AuditOptions, audit_file, load_thresholds, read_motion, write_motion
from hand_retarget.audit.demonstration import audit_demonstration
from hand_retarget.audit.gates.hardware import arm_hardware_gate
from hand_retarget.dataset.export import export
from hand_retarget.dataset.settings import ExportSettings
from hand_retarget.episode.channels import POSE
from hand_retarget.episode.posed import Hardware
from hand_retarget.formats.bags.codecs import new_message, new_pose, serialized
from hand_retarget.formats.bags.reading import Bag, decode
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.writing import BagRecorder
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides

DEMONSTRATION = "demos/episode_000001"
VERDICT = "case_quality_audit.json"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arms_and_cameras")
    with zipfile.ZipFile(Path(__file__).with_name("arms_and_cameras_v1.zip")) as archive:
        archive.extractall(folder)
    return folder


def assert_same_verdicts(report, gates, retired=()):
    before = json.loads(report.read_text())["gates"]
    verdicts = {name: gate["outcome"] for name, gate in before.items() if gate["outcome"] != "not_applicable"}
    verdicts = {name: outcome for name, outcome in verdicts.items() if name not in retired}
    now = {gate.name: gate.outcome for gate in gates}
    assert len(verdicts) > 20
    assert {name: now[name] for name in verdicts} == verdicts
    assert not [gate for gate in gates if gate.fails]


def moved(stored, name, folder):
    """Return a copy of a motion file that names its profile and its mesh where they now are."""
    entries = dict(np.load(stored / name))
    settings = json.loads(str(entries["settings"]))
    if "object_mesh" in entries:
        entries["object_mesh"] = str(stored / "block/block.obj")
    else:
        settings["robot"] = str(stored / "arm.yaml")
    entries["settings"] = json.dumps(settings)
    np.savez(folder / name, **entries)
    return folder / name


def datasets_of(path):
    """Return each array of an HDF5 file, with the names of its columns."""
    found = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = (item[:], list(item.attrs.get("names", [])))

    with h5py.File(path) as file:
        file.visititems(keep)
    return found


def test_an_arms_profile_loads_with_its_home_and_its_hand(stored):
    arm = ArmRetargeter(stored / "arm.yaml")
    assert list(arm.joint_names) == read_motion(stored / "arm_motion.npz").joint_names
    assert arm.robot.home.tolist() == [0.0, 0.629, 0.0, 2.467, 0.0, -1.525, 0.0]
    assert arm.robot.hands["right"].flange == "flange"


@pytest.mark.parametrize("name", ["arm_motion.npz", "physics.npz"])
def test_a_motion_that_is_read_and_written_again_has_every_entry(stored, tmp_path, name):
    write_motion(tmp_path / name, read_motion(stored / name))
    before = np.load(stored / name)
    after = np.load(tmp_path / name)
    assert set(after) == set(before)
    for key in before:
        np.testing.assert_array_equal(after[key], before[key], err_msg=key)


def test_a_demonstration_has_every_message(stored):
    bag = Bag(stored / DEMONSTRATION / "bag")
    assert len(list(bag.scan())) == sum(bag.summary.counts.values())
    assert not bag.notes


def test_an_arms_motion_keeps_its_verdicts(stored, tmp_path):
    options = AuditOptions(overrides=Overrides(robot=str(stored / "arm.yaml")), renders=False)
    verdict = audit_file(stored / "arm_motion.npz", tmp_path, options)
    assert_same_verdicts(stored / "reports/arm_motion" / VERDICT, verdict.gates)


def test_a_physics_result_keeps_its_verdicts(stored, tmp_path):
    pytest.importorskip("mujoco")
    options = AuditOptions(overrides=Overrides(object_mesh=stored / "block/block.obj"), renders=False)
    verdict = audit_file(stored / "physics.npz", tmp_path, options)
    likeness = ("wrist", "fingertips")  # A planned grasp is judged by whether it holds, and not by these.
    assert_same_verdicts(stored / "reports/physics" / VERDICT, verdict.gates, retired=likeness)


def test_a_demonstration_keeps_its_verdicts(stored, tmp_path):
    copy = shutil.copytree(stored / DEMONSTRATION, tmp_path / "episode")
    verdict = audit_demonstration(copy, AuditOptions(renders=False))
    assert_same_verdicts(stored / DEMONSTRATION / "audit" / VERDICT, verdict.gates)


@pytest.mark.parametrize(
    ("name", "options"),
    [("arm_motion", {"task": "Reach"}), ("physics", {"task": "Lift", "wrist": True}), ("demonstration", {})],
)
def test_an_export_has_the_same_numbers(stored, tmp_path, name, options):
    source = stored / DEMONSTRATION if name == "demonstration" else moved(stored, f"{name}.npz", tmp_path)
    report = export([source], tmp_path / "set", ExportSettings(format="hdf5", **options), workers=1)

    before = datasets_of(stored / "exports" / name / "episode_0.hdf5")
    after = datasets_of(tmp_path / "set/episode_0.hdf5")
    stored_report = json.loads((stored / "exports" / name / "export_report.json").read_text())
    assert after.keys() >= before.keys()

    # That release copied what was not measured from the action, took velocities from later frames, and gave the
    # clock's time in seconds.
    state = before["observations/qpos"][0]
    is_copied = (state == before["action"][0]).all(axis=0)
    state[1:, is_copied] = state[:-1, is_copied]
    velocity = before.pop("observations/qvel")[0]
    assert after["observations/qvel"][0].shape == velocity.shape
    assert after["observations/qvel"][0][1:] == pytest.approx(30 * np.diff(state, axis=0), abs=1e-4)
    assert 1e-9 * after["source_time_ns"][0] == pytest.approx(before.pop("source_time")[0], rel=0, abs=1e-6)
    for key, (values, columns) in before.items():
        tolerance = 2 if key.startswith("observations/images") else 1e-6  # JPEG decoders may round otherwise.
        np.testing.assert_allclose(after[key][0].astype(float), values, rtol=0, atol=tolerance, err_msg=key)
        assert after[key][1] == columns

    assert report["state_is_measured"] == stored_report["state_is_measured"]
    assert report["episodes"][0] | {"source": ""} == stored_report["episodes"][0] | {"source": "", "objections": []}


def test_poses_that_the_arm_was_sent_are_its_action(stored, tmp_path):
    copy = shutil.copytree(stored / DEMONSTRATION, tmp_path / "episode")
    messages = list(Bag(stored / DEMONSTRATION / "bag").scan())
    for message in [one for one in messages if one.topic == "/arm/commanded_joint_states"]:
        command = decode(message)
        pose = new_message(POSE, command.header, new_pose([command.position[1], 0.2, 0.3, 1.0, 0.0, 0.0, 0.0]))
        messages.append(Stored("/arm/right/commanded_pose", POSE, message.at_ns, serialized(pose)))
    shutil.rmtree(copy / "bag")
    bag = BagRecorder(copy / "bag", {message.topic: message.kind for message in messages})
    for message in messages:
        bag.add(message.topic, message.at_ns, message.raw)
    bag.close()
    export([copy], tmp_path / "set", ExportSettings(format="hdf5", include_failed=True), workers=1)

    joint_actions, joint_names = datasets_of(stored / "exports/demonstration/episode_0.hdf5")["action"]
    after = datasets_of(tmp_path / "set/episode_0.hdf5")
    actions, names = after["action"]
    assert names[0] == "right_flange.x" and names[7:] == joint_names[7:]
    assert actions[:, 0] == pytest.approx(joint_actions[:, 1]) and np.ptp(actions[:, 0]) > 0.01
    assert after["observations/qpos"][1] == joint_names


def test_a_demonstration_opens_with_its_arm_its_hand_and_its_camera(stored):
    counts = Bag(stored / DEMONSTRATION / "bag").summary.counts
    posed = open_episode(stored / DEMONSTRATION)
    assert list(posed.parts) == ["arm", "right"]
    assert len(posed.parts["arm"].hardware.t) == counts["/arm/measured_joint_states"]
    assert len(posed.parts["right"].hardware.t) == counts["/hand/right/measured_joint_states"]
    assert len(posed.stored.cameras["front"].t) == counts["/cameras/front/compressed"]
    assert posed.stored.cameras["front"].size == (80, 32)
    assert posed.stored.task == "Reach for the block"
    assert np.isfinite(posed.world_from_links(posed.robots[0])).all()


def test_its_bag_alone_names_no_arm_and_so_opens_as_its_hand(stored):
    assert list(open_episode(stored / DEMONSTRATION / "bag").parts) == ["right"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda reports: reports, ""),
        (lambda reports: reports._replace(commanded=np.nan * reports.commanded), "never enabled"),
        (lambda reports: reports._replace(measured=0 * reports.measured + reports.measured[0]), "mm from its command"),
        (lambda reports: reports._replace(measured=reports.measured + np.eye(7)[6]), "degrees from its command"),
        (lambda reports: Hardware(*(values[:100] for values in reports)), "sends no reports"),
    ],
)
def test_its_arms_hardware_is_judged(stored, fault, words):
    posed = open_episode(stored / DEMONSTRATION)
    arms = replace(posed.parts["arm"], hardware=fault(posed.parts["arm"].hardware))
    gate = arm_hardware_gate(arms, posed.t, load_thresholds())
    assert gate.outcome == ("fail" if words else "pass")
    assert words in gate.reason
