"""The driver's process, on the topics of Unitree's service."""

import time

import numpy as np
import pytest
from dfx_service import DfxService
from interfaces import build_interfaces, use_interfaces
from rig import FIST, OPEN, count_map, sent_angles
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand

DRIVER = "inspire_driver_node"
HALF = [500, 400, 600, 700, 900, 800]
ELSEWHERE = [300, 350, 400, 450, 950, 990]


@pytest.fixture(scope="session")
def unitree_go(tmp_path_factory):
    return build_interfaces("unitree_go", tmp_path_factory.mktemp("unitree_go"))


@pytest.fixture
def dfx(unitree_go, workspace, monkeypatch, probe):
    """The service, with two half-closed hands. It runs while the probe waits."""
    use_interfaces(unitree_go, workspace, monkeypatch)
    from unitree_go.msg import MotorCmds, MotorState, MotorStates

    hands = {side: SimulatedHand(HALF, remembers=10**5) for side in ("right", "left")}
    service = DfxService(hands, time.monotonic)
    states = probe.node.create_publisher(MotorStates, "/inspire/state", 1)

    def run():
        positions, losses = service.run()
        motors = [MotorState(q=q, lost=lost) for q, lost in zip(positions, losses, strict=True)]
        states.publish(MotorStates(states=motors))

    probe.node.create_subscription(MotorCmds, "/inspire/cmd", lambda got: service.receive([m.q for m in got.cmds]), 1)
    probe.node.create_timer(0.02, run)
    return service


def start_driver(start_node, **parameters):
    """The long timeout keeps a busy machine's pauses from disabling the hand."""
    return start_node(DRIVER, hardware="unitree", link_timeout_s=60.0, **parameters)


def stream(probe, counts):
    """Keep sending a target for the right hand, and return the timer that does so."""
    joints = count_map().to_joints(counts)
    message = JointState(name=list(joints), position=list(joints.values()))
    publisher = probe.node.create_publisher(JointState, "/hand/right/joint_states", 1)
    return probe.node.create_timer(0.02, lambda: publisher.publish(message))


def enable_until(probe, words):
    """Ask until the answer has these words: what the driver knows of the hands grows as their states come."""
    probe.until(lambda: words in probe.call(SetBool, "/hand/right/enable", data=True).message)


def targets_of(hand):
    return np.unique(sent_angles(hand)[1], axis=0).tolist()


def test_nothing_is_sent_until_the_other_hand_answers_and_then_it_stays_as_it_is(dfx, start_node, probe):
    dfx.unheard = {"left"}
    node = start_driver(start_node)
    stream(probe, FIST)
    measured = probe.listen(JointState, "/hand/right/measured_joint_states")
    enable_until(probe, "Not enabled. Unitree's DFX service: the left hand does not answer")
    probe.until(lambda: measured and "one_handed:=true" in node.output)
    assert not dfx.commands

    dfx.unheard = set()
    enable_until(probe, "Enabled.")
    probe.until(lambda: dfx.hands["right"].angles() == FIST.tolist())
    assert node.interrupt() == 0
    assert targets_of(dfx.hands["left"]) == [HALF]
    assert "another program" not in node.output


def test_it_waits_for_another_program_and_leaves_the_other_hand_where_that_put_it(dfx, start_node, probe):
    from unitree_go.msg import MotorCmd, MotorCmds

    start_driver(start_node)
    stream(probe, OPEN)
    message = MotorCmds(cmds=[MotorCmd(q=(count + 0.5) / 1000) for count in HALF + ELSEWHERE])
    rival = probe.publisher(MotorCmds, "/inspire/cmd", listeners=2)
    sending = probe.node.create_timer(0.02, lambda: rival.publish(message))
    probe.until(lambda: dfx.hands["left"].angles() == ELSEWHERE)
    enable_until(probe, "another program sends on /inspire/cmd")

    sending.cancel()
    enable_until(probe, "Enabled.")
    probe.until(lambda: dfx.hands["right"].angles() == OPEN.tolist())
    assert targets_of(dfx.hands["left"]) == [ELSEWHERE]


def test_a_robot_with_one_hand_is_driven_once_that_is_stated(dfx, start_node, probe):
    del dfx.hands["left"]
    contradicted = start_driver(start_node, one_handed=True, side="both")
    assert contradicted.wait() == 2
    assert "Set side to the hand that the robot has" in contradicted.output

    start_driver(start_node, one_handed=True)
    stream(probe, FIST)
    enable_until(probe, "Enabled.")
    probe.until(lambda: dfx.hands["right"].angles() == FIST.tolist())
    assert dfx.commands[-1][6:].tolist() == [1.0] * 6
