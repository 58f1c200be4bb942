"""The one reader of bags and demonstrations gives every part and camera, on one clock."""

import pickle

import numpy as np
import pytest
from demonstrations import START_S, record, shown_time

from hand_retarget import AuditOptions, audit_file
from hand_retarget.audit.demonstration import audit_demonstration
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.reading import read_episode
from hand_retarget.pipeline.loading import open_episode

SHOTS_S = np.arange(0.011, 3.2, 1 / 30)


@pytest.fixture(scope="module")
def two_hands(tmp_path_factory):
    """The camera `top` stamps by a clock that is 5,000 s behind, and both cameras' pictures arrive 0.03 s late."""
    cameras = {"front": (SHOTS_S, 0.03, 0.0), "top": (SHOTS_S, 0.03, -5000.0)}
    return record(tmp_path_factory.mktemp("demonstration"), 3.2, cameras, sides=("right", "left"), task="Clap")


def test_one_pass_gives_every_part_and_camera_with_the_task(two_hands, monkeypatch):
    scans = []
    scan = Bag.scan
    monkeypatch.setattr(Bag, "scan", lambda bag: scans.append(bag) or scan(bag))
    episode = read_episode(two_hands)
    assert len(scans) == 1
    assert (episode.task, episode.outcome) == ("Clap", "finished")
    assert list(episode.cameras) == ["front", "top"]
    for side in ("left", "right"):
        assert {f"human/{side}", f"{side}/joints", f"{side}/command", f"{side}/measured"} < episode.tracks.keys()


def test_a_camera_with_its_own_clock_is_brought_onto_the_recorders(two_hands):
    episode = read_episode(two_hands)
    assert episode.cameras["front"].t - START_S == pytest.approx(SHOTS_S, abs=1e-5)
    assert episode.cameras["top"].t - START_S == pytest.approx(SHOTS_S + 0.03, abs=1e-5)
    assert [note.partition(",")[0] for note in episode.provenance.notes] == ["top has a clock of its own"]


def test_so_is_a_tracker_and_its_hand_is_compared_with_its_driver(tmp_path):
    folder = record(tmp_path, 3.2, cameras={}, tracker_error_s=-5000.0)
    episode = read_episode(folder)
    assert episode.t == pytest.approx(episode.tracks["right/measured"].t, rel=0, abs=0.003)
    assert np.isfinite(episode.keypoints).all()
    assert audit_demonstration(folder, AuditOptions(renders=False)).reasons == []


def test_pictures_are_read_in_any_order(two_hands):
    camera = read_episode(two_hands).cameras["top"]
    assert camera.size == (160, 120)
    camera = pickle.loads(pickle.dumps(camera))  # An export sends it from one process to another.
    for row in (3, 20, 20, 0):
        assert shown_time(np.asarray(camera.read(row))) == pytest.approx(SHOTS_S[row], abs=0.001)


def test_two_hands_are_posed_together_and_one_can_be_chosen(two_hands):
    both = open_episode(two_hands)
    left = read_episode(two_hands, "left")
    assert [robot.name for robot in both.robots] == ["left", "right"]
    assert not [name for name in left.tracks if "right" in name]
    assert np.array_equal(both.hands["left"].joint_positions, left.joint_positions)


def test_each_hand_is_audited_by_itself(two_hands, tmp_path):
    gates = {gate.name: gate.outcome for gate in audit_demonstration(two_hands, AuditOptions(renders=False)).gates}
    assert (gates["left.hardware"], gates["right.hardware"]) == ("pass", "pass")
    assert (gates["camera.front"], gates["camera.top"]) == ("pass", "fail")
    of_bag = audit_file(two_hands / "bag", tmp_path, AuditOptions(renders=False)).gates
    assert {"left.hardware", "right.hardware", "camera.top"} <= {gate.name for gate in of_bag}


def test_a_hand_or_a_camera_that_sent_nothing_fails_the_audit(tmp_path):
    hands = {"left": {}, "right": {}}
    folder = record(tmp_path, 1.5, {"front": ([], 0.0, 0.0)}, hands=hands)
    reasons = audit_demonstration(folder, AuditOptions(renders=False)).reasons
    assert [reason.partition(":")[0] for reason in reasons if not reason.startswith("right.")] == [
        "left.unreadable",
        "camera.front",
    ]


@pytest.mark.parametrize(
    ("how", "expected"),
    [("latest", [np.nan, 10, 10, 20]), ("nearest", [10, 10, 20, 20]), ("linear", [10, 12.5, 17.5, 20])],
)
def test_each_way_of_resampling(how, expected):
    track = Track(np.array([1.0, 2.0]), np.array([[10.0], [20.0]]))
    np.testing.assert_allclose(track.at(np.array([0.0, 1.25, 1.75, 3.0]), how)[:, 0], expected)
