"""`hardware:=physics`, through the real nodes."""

import signal

import pytest
import trimesh
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.launching.hands import plan_hands

STALL_S = 3.0
"""Longer than the driver lets a real hand stay silent before it must be enabled again."""


def launch(start_node, **arguments):
    """Return the running nodes, by their programs' names."""
    plan = plan_hands({"hardware": "physics", "demo": "true", "rviz": "false", **arguments})
    return {process.executable: start_node(process.executable, **process.parameters) for process in plan}


def block_over_can_m(poses):
    block, can, _ = poses[-1].poses
    return block.position.z - can.position.z


def states(reports, name):
    """Return each state that an entry on /diagnostics has had."""
    entries = [entry for report in reports for entry in report.status if entry.name == name]
    return [entry.message.partition(":")[0] for entry in entries]


def test_the_demo_lifts_the_block_and_feels_it_though_the_simulator_has_stalled(start_node, probe):
    simulator = launch(start_node)["hand_simulator_node"]
    poses = probe.listen(PoseArray, "/hand/right/object_poses")
    contacts = probe.listen(JointState, "/hand/right/contacts")
    reports = probe.listen(DiagnosticArray, "/diagnostics")
    probe.until(lambda: poses and "following" in states(reports, "hand_retarget: right driver"))

    reports.clear()
    simulator.process.send_signal(signal.SIGSTOP)
    try:
        probe.pause(STALL_S)
    finally:
        simulator.process.send_signal(signal.SIGCONT)
    probe.until(lambda: "slow" in states(reports, "hand_retarget: right physics"))
    assert not {"disconnected", "reconnected"} & set(states(reports, "hand_retarget: right driver"))

    poses.clear()
    probe.until(lambda: poses and block_over_can_m(poses) > 0.1)
    touching = [name for name, effort in zip(contacts[-1].name, contacts[-1].effort, strict=True) if effort]
    assert {"thumb_proximal_pitch_joint", "middle_proximal_joint"} < set(touching)
    assert probe.call(Trigger, "/hand/right/reset_objects").success
    probe.until(lambda: abs(block_over_can_m(poses)) < 0.001)


def test_a_mesh_of_the_users_stands_on_a_table_of_their_height(start_node, probe, tmp_path):
    trimesh.creation.box((0.04, 0.04, 0.06)).export(tmp_path / "my box.obj")
    launch(start_node, object_mesh="my box.obj", mass_kg="0.2", table_height_m="-0.5", side="left", sim_protocol="rtu")
    scenes = probe.listen(MarkerArray, "/hand/left/scene", 1)
    probe.until(lambda: scenes)
    _, box = scenes[-1].markers
    assert box.mesh_resource.endswith("my%20box.obj")
    assert box.pose.position.z == pytest.approx(-0.47, abs=0.001)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"hardware": "physics", "side": "both"}, "one hand"), ({"hardware": "sim", "mass_kg": "1"}, "hardware:=physics")],
)
def test_arguments_that_cannot_work_are_refused(arguments, words):
    with pytest.raises(ConfigError, match=words):
        plan_hands(arguments)
