import numpy as np
import pytest
from scipy.optimize import nnls

from hand_retarget.grasp.physics.forces import least_effort
from hand_retarget.grasp.physics.records import EDGES, Scratch
from hand_retarget.kernels.records import new_record


@pytest.mark.parametrize("seed", range(12))
def test_the_least_effort_is_that_of_non_negative_least_squares(seed):
    random = np.random.default_rng(seed)
    scratch = new_record(Scratch)
    scratch.contacts = seed % 6 + 1
    scratch.load = random.normal(size=6)
    edges = random.normal(size=(EDGES * scratch.contacts, 6))
    scratch.edges[: len(edges)] = edges
    _, residual = nnls(np.vstack([edges.T, np.eye(len(edges))]), np.r_[-scratch.load, np.zeros(len(edges))])
    assert least_effort(scratch) == pytest.approx(residual**2, rel=0.01)
