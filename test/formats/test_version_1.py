"""`version_1.zip` holds what the first release wrote: motions, an attached and a refined file, bags and reports."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from hand_retarget import AuditOptions, audit_file, read_motion, read_recording
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.manifest import MANIFEST, read_manifest
from hand_retarget.formats.reading import read_episode
from hand_retarget.hardware.inspire.counts import CountTable
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides

AUDITED = {"grasp.npz": "ball.obj", "refined.npz": "ball.obj", "sqlite3": "ball.obj", "mcap": "ball.obj"}
AUDITED |= {"attached.npz": "body/object.obj", "recorded": None}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with zipfile.ZipFile(Path(__file__).with_name("version_1.zip")) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("version_1"))
    return folder


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_a_bag_has_every_number_of_the_motion_that_it_was_made_from(stored, storage):
    bag = read_episode(stored / storage)
    motion = read_episode(stored / "grasp.npz")
    assert bag.tracks.keys() == motion.tracks.keys() and not bag.provenance.notes
    for name, track in motion.tracks.items():
        assert np.array_equal(bag.tracks[name].values, track.values) and bag.tracks[name].names == track.names
    assert bag.t - 1 == pytest.approx(motion.t) and bag.scene.held_mesh == motion.scene.held_mesh
    assert np.array_equal(read_recording(stored / storage).keypoints, read_motion(stored / "grasp.npz").keypoints)


def test_a_recorders_bag_has_every_report_of_its_driven_hand(stored):
    bag = Bag(stored / "recorded")
    assert sum(1 for _ in bag.scan()) == sum(bag.summary.counts.values()) and not bag.notes
    hand = open_episode(stored / "recorded").hands["right"]
    assert len(hand.hardware.t) == bag.counts["/hand/right/measured_joint_states"]
    assert hand.tracked.sum() >= bag.counts["/hand/right/joint_states"] - 2 > 100
    assert np.isfinite(hand.world_from_root[hand.tracked][:-1]).all() and np.isfinite(hand.hardware.forces_n[-1]).all()


@pytest.mark.parametrize("name", AUDITED)
def test_each_gate_that_had_a_verdict_still_has_it(stored, tmp_path, name):
    reports = stored / "reports" / Path(name).stem
    before = json.loads((reports / "case_quality_audit.json").read_text())["gates"]
    options = AuditOptions(overrides=Overrides(object_mesh=AUDITED[name] and stored / AUDITED[name]), renders=False)
    now = {gate.name: gate.outcome for gate in audit_file(stored / name, tmp_path, options).gates}
    verdicts = {gate: one["outcome"] for gate, one in before.items() if one["outcome"] != "not_applicable"}
    assert len(verdicts) > 8 and {gate: now[gate] for gate in verdicts} == verdicts
    final, stages = read_manifest(reports / MANIFEST, stored)
    assert final["path"] == name and stages[-1]["name"] == "audit"


def test_a_count_table(stored):
    assert CountTable.load(stored / "counts.yaml").joints["index_proximal_joint"].counts == [1000, 700, 0]
