"""Publish MANO poses of a right hand that opens and closes. Start `inspire.launch.py`, then run this."""

import contextlib
import time

import numpy as np
import rclpy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from hand_retarget.ros.messages import pose_message

rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
node = rclpy.create_node("mano_example")
publisher = node.create_publisher(JointState, "/hand/right/mano", 1)
with contextlib.suppress(KeyboardInterrupt):
    while True:
        hand_pose = np.zeros((15, 3))  # Index, middle, little, ring finger and thumb; zeros are a flat hand.
        hand_pose[:12, 2] = 0.6 * (1.0 - np.cos(2.0 * time.monotonic()))  # A right hand's fingers curl about z.
        now = node.get_clock().now().to_msg()
        publisher.publish(pose_message(now, global_orient=(0, np.pi / 2, 0), hand_pose=hand_pose, wrist=(0, -0.15, 0)))
        time.sleep(1 / 60)
rclpy.shutdown()
