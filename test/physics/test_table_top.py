"""The physics hand behind the real driver, in simulated time."""

import numpy as np
import pytest
from table import TableRig

from hand_retarget.episode.material import Material
from hand_retarget.human.pick_up import PICKING_S, picking_keypoints
from hand_retarget.sim.props import table_objects


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_operator_moves_the_block_and_leaves_the_other_objects_alone(tmp_path, side):
    rig = TableRig(table_objects("", Material(), tmp_path), side)
    *_, first = rig.follow(lambda _: picking_keypoints(0.0, side), 1.0)
    worlds = rig.follow(lambda t: picking_keypoints(t, side), PICKING_S)
    moves = np.array([world.object_poses[:, :3] for world in worlds]) - first.object_poses[:, :3]
    assert moves[:, 0, 2].max() > 0.1 and abs(moves[-1, 0, 2]) < 0.001 and abs(moves[-1, 0, 1]) > 0.15
    assert np.abs(moves[:, 1]).max() < 0.001 and not any(rig.hand.errors) and not rig.hand.blow_ups


def test_a_hand_that_is_pushed_into_the_table_stays_on_it(tmp_path):
    rig = TableRig(table_objects("", Material(), tmp_path))
    start = picking_keypoints(0.0, "right")
    *_, world = rig.follow(lambda t: start + min(t, 1.0) * np.array([0.3, 0.0, -0.8]), 2.0)
    assert world.table[2] < world.base[2] < world.table[2] + 0.25 and not rig.hand.blow_ups
