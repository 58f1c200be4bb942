"""`hardware:=physics`, through the real nodes."""

import pytest
import trimesh
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.launching.hands import plan_hands


def launch(start_node, **arguments):
    plan = plan_hands({"hardware": "physics", "demo": "true", "rviz": "false", **arguments})
    return [start_node(process.executable, **process.parameters) for process in plan]


def test_the_demo_lifts_the_block_and_feels_it(start_node, probe):
    launch(start_node)
    poses = probe.listen(PoseArray, "/hand/right/object_poses")
    contacts = probe.listen(JointState, "/hand/right/contacts")
    probe.until(lambda: poses and poses[-1].poses[0].position.z > poses[-1].poses[1].position.z + 0.1)
    touching = [name for name, effort in zip(contacts[-1].name, contacts[-1].effort, strict=True) if effort]
    assert {"thumb_proximal_pitch_joint", "middle_proximal_joint"} < set(touching)
    assert probe.call(Trigger, "/hand/right/reset_objects").success
    probe.until(lambda: abs(poses[-1].poses[0].position.z - poses[-1].poses[1].position.z) < 0.001)


def test_a_mesh_of_the_users_stands_on_a_table_of_their_height(start_node, probe, tmp_path):
    trimesh.creation.box((0.04, 0.04, 0.06)).export(tmp_path / "my box.obj")
    _, driver, _ = launch(start_node, object_mesh="my box.obj", table_height_m="-0.5", side="left")
    scenes = probe.listen(MarkerArray, "/hand/left/scene", 1)
    probe.until(lambda: scenes)
    _, box = scenes[-1].markers
    assert box.mesh_resource.endswith("my%20box.obj") and box.pose.position.z == pytest.approx(-0.47, abs=0.001)
    assert "Give mass_kg" in driver.output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"hardware": "physics", "side": "both"}, "one hand"), ({"hardware": "sim", "mass_kg": "1"}, "hardware:=physics")],
)
def test_arguments_that_cannot_work_are_refused(arguments, words):
    with pytest.raises(ConfigError, match=words):
        plan_hands(arguments)
