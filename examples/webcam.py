"""Publish both hands from a webcam, through MediaPipe. docs/trackers.md says what to install.

ros2 launch hand_retarget inspire.launch.py side:=both axes:=optical
python examples/webcam.py hand_landmarker.task [CAMERA_NUMBER or VIDEO]
"""

import contextlib
import sys
import time

import cv2
import mediapipe
import rclpy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2

from hand_retarget.ros.messages import points_message
from hand_retarget.trackers.handedness import Handedness

if len(sys.argv) < 2:
    sys.exit(__doc__)
model = sys.argv[1]
camera = sys.argv[2] if len(sys.argv) > 2 else "0"
video = cv2.VideoCapture(int(camera) if camera.isdigit() else camera)
if not video.isOpened():
    sys.exit(f"Cannot open {camera}. Give a camera's number or a video file.")
vision = mediapipe.tasks.vision
options = vision.HandLandmarkerOptions(mediapipe.tasks.BaseOptions(model), vision.RunningMode.VIDEO, num_hands=2)

rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
node = rclpy.create_node("webcam_example")
publishers = {side: node.create_publisher(PointCloud2, f"/hand/{side}/points", 1) for side in ("left", "right")}
handedness = Handedness()  # MediaPipe may give both hands one label.
with vision.HandLandmarker.create_from_options(options) as tracker, contextlib.suppress(KeyboardInterrupt):
    while (picture := video.read()[1]) is not None:  # It is not mirrored, so MediaPipe's sides are the true ones.
        now = node.get_clock().now().to_msg()
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        found = tracker.detect_for_video(image, int(1000 * time.monotonic()))
        for side, points in handedness.hands(found).items():
            if points is not None:
                publishers[side].publish(points_message(points, now))
rclpy.shutdown()
