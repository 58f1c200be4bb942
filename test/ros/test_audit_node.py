import json

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from hand_retarget import Retargeter
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.ros.launching.hands import plan_hands
from hand_retarget.ros.messages import header, keypoints_message


def test_live_verdicts_and_an_episodes_report(start_node, probe, tmp_path):
    plan = plan_hands({"audit": str(tmp_path / "episodes"), "rviz": "false"})[-1]
    hand = Retargeter()
    first = start_node(plan.executable, **plan.parameters | {"audit": ""}, period_s=0.2)
    heard = probe.listen(DiagnosticArray, "/diagnostics")
    publisher = probe.publisher(JointState, "/hand/right/joint_states", 100)
    tracker = probe.publisher(PoseArray, "/hand/right/keypoints", 100)
    noise = np.random.default_rng(0)

    def play(ring_rad, states, patience_s=60):
        """A pass needs a second of a live human hand, which the robot follows."""
        for _ in range(45):
            now = probe.node.get_clock().now()
            points = gesture_keypoints(0.0, "right") + noise.normal(0, 1e-5, (21, 3))
            joints = dict(
                zip(hand.model.joint_names, hand.step(points, 1e-9 * now.nanoseconds).joint_positions, strict=True)
            )
            joints["ring_proximal_joint"] += ring_rad
            names = hand.model.driven_names
            tracker.publish(keypoints_message(points, now.to_msg()))
            publisher.publish(
                JointState(header=header(now.to_msg()), name=names, position=[float(joints[name]) for name in names])
            )
            probe.pause(0.03)
        probe.until(lambda: heard and heard[-1].status[0].message.startswith(states), patience_s)

    play(0.0, ("pass", "fail"), 300)  # The first audit compiles for longer than the live window lasts.
    assert first.interrupt() == 0
    probe.pause(0.5)
    heard.clear()

    node = start_node(plan.executable, **plan.parameters, period_s=0.2)
    probe.until(lambda: heard and publisher.get_subscription_count() and tracker.get_subscription_count())
    probe.pause(0.3)
    play(0.0, "pass")
    assert probe.call(Trigger, "/hand/right/finish_episode").success
    play(-0.2, "fail")
    assert "ring_proximal_joint" in heard[-1].status[0].message and node.interrupt() == 0
    reports = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("episodes/*/case_quality_audit.json"))]
    assert [(report["frames"], report["gates"]["limits"]["outcome"]) for report in reports] == [
        (45, "pass"),
        (45, "fail"),
    ]
