"""`hand-retarget compile`."""

import numpy as np
from figures import write_figure
from rig import clearance

from hand_retarget import ArmRetargeter, BatchRetargeter, BodyRetargeter, Retargeter
from hand_retarget.control.clearance import arm_clearance
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source
from hand_retarget.pipeline.warm_up import ENTRIES
from hand_retarget.robot.arm.loading import load_arms

FLAT = {"body_pose": np.zeros(63), "left_hand_pose": np.zeros(45), "right_hand_pose": np.zeros(45)}


def test_it_compiles_the_very_signatures_that_the_retargeters_call(cli, tmp_path):
    assert cli("compile").out == f"Compiled: {', '.join(ENTRIES)}.\n"
    points = gesture_keypoints(0.5, "right")
    Retargeter().step(points, 0.0)
    BatchRetargeter(2).step(np.stack([points, points]).astype(np.float32), 0.0)
    ArmRetargeter().step(points, 0.0)
    humanoid = BodyRetargeter(write_figure(tmp_path))
    body = SmplhDecoder(Source(axes="y_up")).body(FLAT).points
    humanoid.step(body, 0.0)
    humanoid.solve([body, body], [0.0, 0.1])
    clearance("right")
    arm_clearance(load_arms("simple_arm"))
    for name, entries in ENTRIES.items():
        for entry, types in entries.items():
            assert set(entry.signatures) == {types}, (name, entry)


def test_it_compiles_only_the_solvers_that_are_named(cli):
    assert cli("compile set-up hand --jobs 1").out == "Compiled: set-up, hand.\n"
    assert "Choose from: hand, set-up" in cli("compile foot").err
