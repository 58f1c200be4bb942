"""Compile the solvers ahead of their first use, on every core."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numba

from hand_retarget.human.frame_checks import StampHistory
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.hand_statistics import survey
from hand_retarget.kernels.records import record_type
from hand_retarget.pipeline.workers import each
from hand_retarget.retargeting.arm import frame as arm
from hand_retarget.retargeting.arm.records import ArmPlan, ArmState
from hand_retarget.retargeting.backends.cpu import advance_hands
from hand_retarget.retargeting.body.clip import branches, passes
from hand_retarget.retargeting.body.records import BodyPlan, BodyState, Build, Footing, Goal, Human, Pose, Solver
from hand_retarget.retargeting.body.retargeter import advance_humanoid
from hand_retarget.retargeting.hand.records import Plan, State
from hand_retarget.retargeting.retargeter import advance_hand
from hand_retarget.solver import cpu
from hand_retarget.solver.records import NO_GRID, Tree, Work
from hand_retarget.solver.terms import Objective


def _one(kind: type) -> Any:
    return numba.from_dtype(record_type(kind))


def _many(*kinds: type) -> list[Any]:
    return [_one(kind)[::1] for kind in kinds]


_GRID = numba.typeof(NO_GRID)
_TIME = numba.float64
_COUNT = numba.int64
_STARTS = numba.int64[::1]
_LENGTH = numba.float64
_VECTOR = numba.float64[::1]
_MATRIX = numba.float64[:, ::1]
_CUBE = numba.float64[:, :, ::1]
_ROWS = numba.types.Tuple((_STARTS, _CUBE, _VECTOR, _MATRIX, _MATRIX, numba.int8[::1]))
ENTRIES: dict[str, dict[Any, tuple[Any, ...]]] = {
    "hand": {advance_hand: (*_many(Plan, State, Work), _GRID, _TIME)},
    "set-up": {
        cpu.solve: (_one(Tree), _one(Objective), _GRID, _VECTOR, _one(Work)),
        cpu.pair_gaps: (_one(Tree), numba.int64[:, ::1], _MATRIX, _MATRIX, _one(Work)),
        cpu.least_gap: (*_many(Tree), _MATRIX, _LENGTH, *_many(Work)),
        cpu.is_path_clear: (*_many(Tree), _MATRIX, numba.float64, _LENGTH, _LENGTH, _VECTOR, *_many(Work)),
    },
    "batch": {advance_hands: (*_many(Plan, State, Work), _GRID, _COUNT, _COUNT, _ROWS)},
    "humanoid": {advance_humanoid: (*_many(BodyPlan, BodyState, Work), _GRID, _TIME)},
    "clip": {
        passes.check_frames: (_CUBE, _VECTOR, *_many(StampHistory), _STARTS),
        passes.set_goals: (*_many(Build, Human, Footing), _VECTOR, *_many(Goal)),
        passes.follow_goals: (
            *_many(BodyPlan, Solver, Work),
            *(_GRID, *_many(Goal), _VECTOR, _COUNT, _VECTOR, *_many(Pose), _STARTS),
        ),
        branches.accumulate: (_CUBE, numba.float64, _MATRIX, numba.int64[:, ::1], _STARTS),
    },
    "arm": {
        arm.advance_rows: (*_many(ArmPlan, ArmState, Work), _GRID, _STARTS, _CUBE, _VECTOR, _MATRIX),
        arm.palm_poses: (_CUBE, numba.float64, _MATRIX),
    },
}
"""Each solver's compiled functions, with the types that they are called with."""


def warm_up(names: Sequence[str], jobs: int | None) -> Iterator[str]:
    """Yield each of these names of `ENTRIES` once its solver is in Numba's cache."""
    return each(_compile, names, jobs, 1)


def _compile(name: str) -> str:
    for entry, types in ENTRIES[name].items():
        entry.compile(types)
    if name == "set-up":  # The human model's kernels, and those that check a recording.
        survey(gesture_keypoints(0.0, "right")[None], "right")
    return name
