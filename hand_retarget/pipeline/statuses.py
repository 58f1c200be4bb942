"""The status that a retargeter's checks give each frame of a recording, with no robot and nothing solved."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.sides import handedness_of
from hand_retarget.core.status import OK, STATUSES
from hand_retarget.episode.tracks import Track
from hand_retarget.human.frame_checks import CheckedHand, check_frame, time_step
from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import Floats, Ints, Records, record_type
from hand_retarget.retargeting.settings import Settings


def checked_statuses(human: Track, side: str) -> list[str]:
    """Return the status of each row of a human hand's track."""
    states = np.zeros(1, record_type(CheckedHand))
    states["last_t"] = -np.inf
    states["wrist_t"] = np.inf
    keypoints = np.array(human.values, np.float64, order="C")
    codes = np.zeros(len(human.t), np.int64)
    _check_all(keypoints, np.array(human.t, np.float64), handedness_of(side), Settings().timeout_s, states, codes)
    return [STATUSES[code].value for code in codes]


@cpu_entry
def _check_all(keypoints: Floats, t: Floats, handedness: float, timeout_s: float, states: Records, codes: Ints) -> None:
    state = states[0]
    for frame in range(len(t)):
        for point in range(keypoints.shape[1]):
            for axis in range(3):
                state.keypoints[point, axis] = keypoints[frame, point, axis]
        dt = time_step(timeout_s, state, t[frame])
        codes[frame] = check_frame(state, handedness, t[frame], dt)
        if codes[frame] == OK:
            state.tracked = 1
