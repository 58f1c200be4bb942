"""The shortcuts of the collision test find what comparing every two capsules finds."""

import numpy as np
import pytest

from hand_retarget import Retargeter
from hand_retarget.kernels.records import new_record
from hand_retarget.solver import cpu
from hand_retarget.solver.collision import measure_pairs
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.proximity import NEAR_M
from hand_retarget.solver.records import Obstacles, Work

HANDS = {"inspire": None, "leap": "leap/leap_hand_right.urdf", "shadow": "shadow/shadow_hand_right.urdf"}


@pytest.fixture(params=HANDS)
def tree(request, shared):
    file = HANDS[request.param]
    urdf = shared / "robots" / file if file else None
    plans, _, _ = Retargeter(request.param, "right", urdf).kernel_data
    return plans.view(np.recarray)[0].tree


def slow_gaps(tree, q):
    """Sample one axis densely, and project onto the other. That is at most 0.02 mm too high where bodies are apart."""
    work = new_record(Work)
    gaps = []
    forward(tree, q, work.frames)

    def capsules(body):
        own = slice(*tree.first_capsule[body : body + 2])
        frame = work.frames[body]
        starts = tree.capsule_start[own] @ frame[:3] + frame[3]
        ends = tree.capsule_end[own] @ frame[:3] + frame[3]
        return starts, ends, tree.capsule_radius[own]

    for a, b in tree.pair[: tree.pairs]:
        start, end, radius = capsules(a)
        base, top, other = capsules(b)
        offsets = np.linspace(start, end, 100)[:, :, None] - base
        axis = top - base
        along = np.clip((offsets * axis).sum(-1) / ((axis**2).sum(-1) + 1e-18), 0, 1)
        gaps.append((np.linalg.norm(offsets - along[..., None] * axis, axis=-1) - radius[:, None] - other).min())
    return np.minimum(gaps, NEAR_M)


def test_gaps_in_random_poses_are_those_of_every_capsule(tree):
    lower = tree.lower[: tree.driven]
    upper = tree.upper[: tree.driven]
    pairs = tree.pair[: tree.pairs].astype(np.int64)
    gaps = np.zeros(len(pairs))
    touching = 0
    for share in np.random.default_rng(0).beta(2, 1, (3, tree.driven)):
        q = lower + share * (upper - lower)
        cpu.pair_gaps(tree, pairs, q[None], gaps[None], new_record(Work))
        np.testing.assert_allclose(gaps, slow_gaps(tree, q), atol=3e-4)
        touching += (gaps < 0).sum()
    assert touching


def test_gaps_that_are_carried_along_a_path_never_hide_a_contact(tree):
    lower = tree.lower[: tree.driven]
    upper = tree.upper[: tree.driven]
    pairs = tree.pair[: tree.pairs].astype(np.int64)
    carried = new_record(Obstacles)
    work = new_record(Work)
    fresh = np.zeros(len(pairs))
    touching = 0
    for share in np.linspace(*np.sort(np.random.default_rng(1).uniform(0, 1, (6, tree.driven)), axis=0)[[0, -1]], 30):
        q = lower + share * (upper - lower)
        measure_pairs(tree, carried, q, False, work)
        cpu.pair_gaps(tree, pairs, q[None], fresh[None], new_record(Work))
        np.testing.assert_allclose(np.minimum(carried.pair_gap[: tree.pairs], NEAR_M), fresh, atol=1e-9)
        touching += (fresh < NEAR_M).sum()
    assert touching
