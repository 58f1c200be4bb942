"""The real controller manager, with hardware that needs no robot, and controllers set up as UR's and Franka's are."""

import numpy as np
import yaml
from ament_index_python import get_package_prefix
from controller_manager_msgs.srv import ConfigureController, LoadController, SwitchController
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from hand_retarget.formats.messages import seconds
from hand_retarget.ros.base_node import LATCHED

RATE_HZ = 500
CONTROLLERS = {
    "forward_position": "forward_command_controller/ForwardCommandController",
    "trajectory": "joint_trajectory_controller/JointTrajectoryController",
}


class Manager:
    """The broadcaster is active, and the controller `c` is configured and inactive.

    Each joint reports its command plus `offset`, which stands for a servo's error.
    """

    def __init__(self, spawn, probe, folder, interface, names, start, offset=0.0):
        self.names = list(names)
        self._probe = probe
        own = {
            "forward_position": {"interface_name": "position"},
            "trajectory": {"command_interfaces": ["position"], "state_interfaces": ["position", "velocity"]},
        }
        loaded = {
            "c": {"type": CONTROLLERS[interface]},
            "states": {"type": "joint_state_broadcaster/JointStateBroadcaster"},
        }
        nodes = {
            "controller_manager": {"update_rate": RATE_HZ, **loaded},
            "c": {"joints": self.names, **own[interface]},
        }
        file = folder / "controllers.yaml"
        file.write_text(yaml.safe_dump({name: {"ros__parameters": values} for name, values in nodes.items()}))
        description = probe.node.create_publisher(String, "/robot_description", LATCHED)
        description.publish(String(data=_description(self.names, start, offset)))
        program = f"{get_package_prefix('controller_manager')}/lib/controller_manager/ros2_control_node"
        self.process = spawn(program, "--ros-args", "--params-file", file)
        for name in loaded:
            assert probe.call(LoadController, "/controller_manager/load_controller", name=name).ok
            assert probe.call(ConfigureController, "/controller_manager/configure_controller", name=name).ok
        self.switch(True, "states")
        self.states = probe.listen(JointState, "/joint_states", 5000)
        probe.until(lambda: self.states)

    @property
    def position(self):
        return rows_of(self.states[-1:], self.names)[1][0]

    def switch(self, is_active, name="c"):
        change = {"activate_controllers" if is_active else "deactivate_controllers": [name]}
        strictness = SwitchController.Request.STRICT
        answer = self._probe.call(
            SwitchController, "/controller_manager/switch_controller", strictness=strictness, **change
        )
        assert answer.ok


def rows_of(states, names):
    """Return the stamps of some joint states, and the positions of the named joints."""
    order = [states[0].name.index(name) for name in names]
    return np.array([seconds(one.header.stamp) for one in states]), np.array([one.position for one in states])[:, order]


def lag_s(leading_t, leading, following_t, following):
    """Return the delay at which one series is most like another."""
    is_inside = (following_t > leading_t[0] + 0.5) & (following_t < leading_t[-1])

    def error(delay_s):
        delayed = [np.interp(following_t[is_inside] - delay_s, leading_t, column) for column in leading.T]
        return np.abs(np.transpose(delayed) - following[is_inside]).mean()

    return min(np.arange(0.0, 0.5, 0.001), key=error)


def _description(names, start, offset):
    links = ""
    joints = ""
    interfaces = ""
    for name, position in zip(names, start, strict=True):
        links += f'<link name="{name}_link"/>'
        joints += (
            f'<joint name="{name}" type="revolute"><parent link="base"/><child link="{name}_link"/>'
            '<limit lower="-7" upper="7" effort="1" velocity="10"/></joint>'
        )
        interfaces += (
            f'<joint name="{name}"><command_interface name="position"/><state_interface name="velocity"/>'
            f'<state_interface name="position"><param name="initial_value">{position}</param></state_interface></joint>'
        )
    hardware = (
        "<hardware><plugin>mock_components/GenericSystem</plugin>"
        f'<param name="position_state_following_offset">{offset}</param></hardware>'
    )
    control = f'<ros2_control name="arm" type="system">{hardware}{interfaces}</ros2_control>'
    return f'<robot name="arm"><link name="base"/>{links}{joints}{control}</robot>'
