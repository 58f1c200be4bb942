"""The live simulation behind the real driver, in simulated time."""

import numpy as np
import pytest
from table import TableRig

from hand_retarget.episode.material import Material
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.simulation.link import MOST_PAUSE_S, MOST_REPLY_S, SimulatorLink
from hand_retarget.hardware.inspire.simulation.server import SimulatedServer
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.human.pick_up import PICKING_S, picking_keypoints
from hand_retarget.sim.live import MOST_BEHIND_S, TICK_S
from hand_retarget.sim.props import table_objects
from hand_retarget.sim.rows import OBJECT_POSES

READ_ANGLES = bytes.fromhex("eb90 01 04 11 0a06 0c 32")


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    return table_objects("", Material(), tmp_path_factory.mktemp("objects"))


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_operator_moves_the_block_and_leaves_the_other_objects_alone(objects, side):
    rig = TableRig(objects, side)
    first = list(rig.follow(lambda _: picking_keypoints(0.0, side), 1.0))[-1]
    rows = rig.follow(lambda t: picking_keypoints(t, side), PICKING_S)
    moves = np.array([row[OBJECT_POSES][:, :3] for row in rows]) - first[OBJECT_POSES][:, :3]
    block = moves[:, 0]
    assert block[:, 2].max() > 0.1
    assert abs(block[-1, 2]) < 0.001
    assert abs(block[-1, 1]) > 0.15
    assert np.abs(moves[:, 1]).max() < 0.001
    assert not any(rig.hand.errors)
    assert not rig.simulation.blow_ups


def test_a_hand_that_is_pushed_into_the_table_stays_on_it(objects):
    rig = TableRig(objects)
    start = picking_keypoints(0.0, "right")
    last = list(rig.follow(lambda t: start + min(t, 1.0) * np.array([0.3, 0.0, -0.8]), 2.0))[-1]
    assert 0.0 < last["right/base"][2] - rig.simulation.world.table[2] < 0.25
    assert not rig.simulation.blow_ups


def test_a_stall_is_not_made_up_for(objects):
    simulation = TableRig(objects).simulation
    assert not simulation.reset()
    simulation.aim(np.array([0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0]))
    simulation.run_until(10.0)
    simulation.aim(np.array([5.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]))
    simulation.run_until(13.0)
    assert simulation.lost_s == pytest.approx(3.0 - MOST_BEHIND_S, abs=TICK_S)
    assert 0.0 < simulation.row["right/base"][0] < 0.05


def test_a_world_that_blows_up_is_laid_anew(objects):
    simulation = TableRig(objects).simulation
    simulation.aim(np.array([0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]))
    laid = simulation.row[OBJECT_POSES]
    simulation.world.reset(simulation.row | {OBJECT_POSES: laid + np.array([1e11, 0, 0, 0, 0, 0, 0])})
    simulation.run_until(0.0)
    simulation.run_until(0.04)
    assert simulation.blow_ups == 1
    np.testing.assert_allclose(simulation.row[OBJECT_POSES], laid, atol=0.001)


def test_the_links_clock_leaves_out_stalls_but_runs_while_the_simulator_is_gone():
    wall_s = 0.0
    link = SimulatorLink(lambda: wall_s)
    with pytest.raises(OSError, match="hand_simulator_node"):
        link.send(READ_ANGLES)
    wall_s += 1.0
    assert link.clock() == 1.0

    with SimulatedServer(SimulatedWire("serial", {1: SimulatedHand()}), on_loopback=True) as server:
        link.port = server.address.tcp_port
        link.send(READ_ANGLES)
        wall_s += 3.0
        assert link.receive(60.0).startswith(b"\x90\xeb")
        wall_s += 0.01
        assert link.clock() == pytest.approx(1.0 + MOST_REPLY_S + 0.01)
        wall_s += 3.0
        link.close()
    wall_s += 2.0
    assert link.clock() == pytest.approx(3.0 + MOST_REPLY_S + MOST_PAUSE_S)
