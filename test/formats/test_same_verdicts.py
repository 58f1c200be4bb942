"""One motion gets the same result from every gate, whichever file it is stored in."""

import numpy as np
import pytest
from episodes import edited
from scenes import save_ball_grasp

from hand_retarget import (
    Recording,
    Retargeter,
    gesture_keypoints,
    read_recording,
    retarget,
    write_motion,
)
from hand_retarget.audit.findings import ALONE, AuditOptions, Findings
from hand_retarget.formats.bags.motion import STORAGES, write_motion_bag
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.writing import BagRecorder
from hand_retarget.pipeline.overrides import Overrides

T = np.arange(240) / 30
GESTURES = np.array([gesture_keypoints(t, "right") for t in T])


def spoilt(rows, change):
    keypoints = GESTURES.copy()
    keypoints[rows] = change(keypoints[rows])
    return keypoints, T


INPUTS = {
    "good": (GESTURES, T),
    "mirrored for three seconds": spoilt(slice(40, 130), lambda points: points * (-1, 1, 1)),
    "lost at the start": spoilt(slice(0, 90), lambda points: points * np.nan),
    "lost at the end": spoilt(slice(30, None), lambda points: points * 0),
    "a leap of the wrist": spoilt(100, lambda points: points + 1),
    "a clock that restarts": (GESTURES, T % 5),
    "repeated stamps": (GESTURES, np.floor(15 * T) / 15),
}


def assert_same_gates(folder, hand, motion):
    write_motion(folder / "motion.npz", motion)
    for storage in STORAGES:
        write_motion_bag(folder / storage, (motion), hand.model, storage)
    messages = [message for message in Bag(folder / "mcap").scan() if not message.topic.endswith("/status")]
    older = BagRecorder(folder / "without_status", {message.topic: message.kind for message in messages})
    for message in messages:
        older.add(message.topic, message.at_ns, message.raw)
    older.close()

    def gates(name):
        overrides = Overrides(mode=hand.mode, table=motion.scene.table) if name == "without_status" else Overrides()
        findings = Findings(folder / name, AuditOptions(overrides=overrides))
        own = findings.gates_of(ALONE)
        outcomes = {gate.name: gate.outcome for gate in own}
        return outcomes | {"passed": findings.verdict({ALONE: own}).passed}  # A bag has the gate of its streams too.

    expected = gates("motion.npz")
    assert [gates(name) for name in (*STORAGES, "without_status")] == [expected] * 3
    return expected


@pytest.mark.parametrize("name", INPUTS)
def test_gestures(tmp_path, name):
    hand = Retargeter()
    outcomes = assert_same_gates(tmp_path, hand, retarget(hand, Recording.from_keypoints(*INPUTS[name], "right", name)))
    assert outcomes["dropouts"] == "fail" or not name.startswith("mirrored")
    assert outcomes["coverage"] == "fail" or name != "lost at the end"


@pytest.mark.parametrize("mode", ["grasp", "teleop"])
def test_a_grasp_on_a_table_with_its_object_lost_for_a_while(tmp_path, mode):
    recording = read_recording(save_ball_grasp(tmp_path))
    hand = Retargeter(mode=mode)
    poses = recording.object_poses.copy()
    poses[70:80] = np.nan
    motion = retarget(hand, edited(recording, object_poses=poses, table=[0, 0, 1, -0.1]))
    assert assert_same_gates(tmp_path, hand, motion)["carry.grasp"] != "not_applicable"
