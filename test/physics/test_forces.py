import numpy as np
import pytest
from scipy.optimize import nnls

from hand_retarget.grasp.physics.forces import least_effort
from hand_retarget.grasp.physics.records import EDGES, Scratch
from hand_retarget.kernels.records import new_record


@pytest.mark.parametrize("seed", range(12))
def test_the_least_effort_is_that_of_non_negative_least_squares(seed):
    random, scratch = np.random.default_rng(seed), new_record(Scratch)
    scratch.contacts, scratch.load = seed % 6 + 1, random.normal(size=6)
    scratch.edges[: EDGES * scratch.contacts] = edges = random.normal(size=(EDGES * scratch.contacts, 6))
    _, residual = nnls(np.vstack([edges.T, np.eye(len(edges))]), np.r_[-scratch.load, np.zeros(len(edges))])
    assert least_effort(scratch) == pytest.approx(residual**2, rel=0.01)
