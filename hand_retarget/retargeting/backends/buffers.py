"""The input and output arrays of a batch, and the kernel that the CPU and CUDA backends both run on them."""

from __future__ import annotations

from typing import Any, NamedTuple

from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.retargeting.hand.frame import advance
from hand_retarget.retargeting.hand.records import Plan, State
from hand_retarget.solver.records import Work


class Rows(NamedTuple):
    """One row for each frame. Hand i has the rows `starts[i]` to `starts[i + 1]`, in the order of time."""

    starts: Any  # (hands + 1,)
    keypoints: Any  # (rows, 21, 3)
    t: Any  # (rows,)
    object_poses: Any  # (rows, 7), or (0, 7) if there are none.
    outputs: Any  # (rows, 7 + joints): the base's pose, and then every joint.
    statuses: Any  # (rows,)


@kernel
def advance_rows(plan: Plan, state: State, work: Work, grid: Floats, hand: int, rows: Any) -> None:
    """Solve all of one hand's frames. `rows` is a plain tuple in the order of `Rows`."""
    starts, keypoints, t, object_poses, outputs, statuses = rows
    for row in range(starts[hand], starts[hand + 1]):
        for point in range(KEYPOINT_COUNT):
            for axis in range(3):
                state.keypoints[point, axis] = keypoints[row, point, axis]
        for i in range(7):
            state.scene.object_pose[i] = object_poses[row, i] if object_poses.shape[0] else 0.0
        statuses[row] = advance(plan, state, work, grid, t[row])
        for i in range(outputs.shape[1]):
            outputs[row, i] = state.output[i]
