"""An arm, its hand, a table and a camera in simulated time, on the topics that their drivers would publish."""

import array

import numpy as np
from geometry_msgs.msg import PoseArray
from rcl_interfaces.srv import GetParameters
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState, PointCloud2
from std_msgs.msg import Header

from hand_retarget import ArmRetargeter
from hand_retarget.core.transforms import to_poses
from hand_retarget.episode.material import Material
from hand_retarget.robot.robot import arm_robot
from hand_retarget.ros.display.arms import ArmDisplay
from hand_retarget.ros.messages import as_pose, points_message
from hand_retarget.ros.simulation.camera import HEIGHT, WIDTH, picture
from hand_retarget.sim.props import in_a_row, table_objects, table_under
from hand_retarget.sim.rows import OBJECT_POSES
from hand_retarget.sim.world import World

PERIOD_S = 1 / 30
FINGER_M = 0.05
"""The lever that turns a motor's torque into a fingertip's force."""


class SimulatedCell:
    """It owns `/clock`, and each step waits for the hand node and the recorder. A slow machine only slows it down."""

    def __init__(self, probe, mesh_folder):
        self._probe = probe
        self._arm = ArmRetargeter("simple_arm")
        self._robot = arm_robot(self._arm.robot)
        self._world = World(self._robot, table_objects("", Material(), mesh_folder), step_s=PERIOD_S / 16)
        self.steps = 0
        self.row = self._lay_table()

        node = probe.node
        self._display = ArmDisplay(node, self._arm.robot, "world", "measured_joint_states")
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._camera = node.create_publisher(Image, "/hand/right/camera/image_raw", 10)
        self._objects = node.create_publisher(PoseArray, "/hand/right/object_poses", 10)
        self._joint_topics = {
            topic: node.create_publisher(JointState, topic, 10)
            for topic in (
                "/arm/commanded_joint_states",
                "/arm/measured_joint_states",
                "/hand/right/commanded_joint_states",
                "/hand/right/measured_joint_states",
                "/hand/right/forces",
            )
        }
        self._tracker = probe.publisher(PointCloud2, "/hand/right/points", listeners=2)
        self._retargeted = probe.listen(JointState, "/hand/right/joint_states")
        self._recorder = node.create_client(GetParameters, "/episode_recorder/get_parameters")
        probe.until(self._recorder.service_is_ready)

    def step(self, keypoints, is_sure_of_an_answer=True):
        """Let one period pass, in which the operator's hand has these keypoints."""
        self.steps += 1
        t_s = 100.0 + self.steps * PERIOD_S
        stamp = Time(nanoseconds=round(1e9 * t_s)).to_msg()
        self._clock.publish(Clock(clock=stamp))
        self._probe.until(self._recorder.call_async(GetParameters.Request(names=["task"])).done)

        points = points_message(keypoints + 0.001 * np.sin(t_s), stamp, "world")  # No tracker repeats itself.
        self._tracker.publish(points)
        if is_sure_of_an_answer:
            self._probe.until(lambda: self._retargeted[-1].header.stamp == stamp)
        else:
            self._probe.pause(0.02)
        if self._retargeted:
            self._move(keypoints, t_s, Header(stamp=stamp, frame_id="world"))

    def _move(self, keypoints, t_s, header):
        arm = self._robot.parts["arm"]
        hand = self._robot.parts["right"]
        solved = self._arm.step(keypoints, t_s)
        arm_command = driven(arm, solved.joint_positions[arm.columns])
        hand_command = driven(hand, np.array(self._retargeted[-1].position))
        self.row = self._world.step({"arm/command": arm_command, "right/command": hand_command}, PERIOD_S)

        positions = self._display.publish_joints(arm_command, header.stamp)
        self._display.publish_frames(positions, arm_command, np.array([solved.targets["right"]]), header.stamp)
        for part, namespace, command in ((arm, "/arm", arm_command), (hand, "/hand/right", hand_command)):
            measured = self.row["arm/joints"][part.columns]
            self._publish(f"{namespace}/commanded_joint_states", header, part.model.driven_names, position=command)
            self._publish(f"{namespace}/measured_joint_states", header, part.model.joint_names, position=measured)
        forces_n = np.abs(self.row["right/contact_torques"]) / FINGER_M
        self._publish("/hand/right/forces", header, hand.model.driven_names, effort=forces_n)
        self._objects.publish(PoseArray(header=header, poses=[as_pose(pose) for pose in self.row[OBJECT_POSES]]))
        rgb = array.array("B", picture(self._world, self.row).tobytes())
        self._camera.publish(
            Image(header=header, height=HEIGHT, width=WIDTH, encoding="rgb8", step=3 * WIDTH, data=rgb)
        )

    def _publish(self, topic, header, names, **fields):
        values = {field: numbers.tolist() for field, numbers in fields.items()}
        self._joint_topics[topic].publish(JointState(header=header, name=names, **values))

    def _lay_table(self):
        carried = self._arm.robot.hands["right"]
        wrist = to_poses(self._arm.robot.flange("right", self._arm.robot.home) @ carried.flange_from_root)
        table = table_under(carried.hand, wrist, self._world.objects)
        table[2] = self._robot.table_m
        return self._world.reset({OBJECT_POSES: in_a_row(self._world.objects, table)}, table)


def driven(part, positions):
    return positions[[part.model.joint_names.index(name) for name in part.model.driven_names]]
