"""A body's time stamps are checked as a hand's are."""

import numpy as np
import pytest
from figures import write_figure

from hand_retarget import BodyRetargeter, Retargeter, Status
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source

FLAT = {"body_pose": np.zeros(63), "left_hand_pose": np.zeros(45), "right_hand_pose": np.zeros(45)}


@pytest.mark.parametrize(
    ("stamps", "refused"),
    [
        ([10.0] * 20 + [10.1], range(1, 20)),
        (10.0 - 0.03 * np.arange(20), range(1, 20)),
        ([10.0, *0.03 * np.arange(10)], range(1, 5)),
    ],
    ids=["frozen", "running backward", "restarted"],
)
def test_only_a_clock_that_runs_forward_is_accepted(tmp_path, stamps, refused):
    body = BodyRetargeter(write_figure(tmp_path)), SmplhDecoder(Source(axes="y_up")).body(FLAT).points
    for robot, frame in (body, (Retargeter(), gesture_keypoints(0.0, "right"))):
        statuses = [robot.step(frame, t).status for t in stamps]
        assert [row for row, status in enumerate(statuses) if status is Status.BACKWARD_STAMP] == list(refused)
        assert sum(status.tracking for status in statuses) == len(stamps) - len(refused)
