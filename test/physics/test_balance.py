import numpy as np
import pytest
import trimesh

from hand_retarget.grasp.physics.balance import balance_of

UPRIGHT = np.array([0, 0, 0, 0, 0, 0, 1.0])
ON_ITS_SIDE = np.array([0, 0, 0, np.sqrt(0.5), 0, 0, np.sqrt(0.5)])


def test_a_can_stands_steadily_and_rolls_on_its_side_without_falling():
    can = trimesh.creation.cylinder(0.03, 0.1).vertices
    assert not balance_of(can, np.zeros(3), UPRIGHT).is_unsteady
    assert balance_of(can, np.zeros(3), ON_ITS_SIDE) == (True, pytest.approx(0.0, abs=2e-4))


def test_a_thin_box_on_its_edge_topples_and_lies_steadily():
    box = trimesh.creation.box([0.1, 0.012, 0.1]).vertices
    assert balance_of(box, np.zeros(3), UPRIGHT).fall_m > 0.02
    assert not balance_of(box, np.zeros(3), ON_ITS_SIDE).is_unsteady
