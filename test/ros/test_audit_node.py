import json
from itertools import count, islice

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
    node = start_node(plan.executable, **plan.parameters, period_s=0.2, window_s=120.0)
    heard = probe.listen(DiagnosticArray, "/diagnostics")
    publisher = probe.publisher(JointState, "/hand/right/joint_states", 100)
    tracker = probe.publisher(PoseArray, "/hand/right/keypoints", 100)
    noise = np.random.default_rng(0)

    times_s = (100.0 + frame / 30 for frame in count())

    def play(ring_rad, states):
        """A pass needs a second of a live human hand, which the robot follows. The tracker has its own clock."""
        for t_s in islice(times_s, 45):
            points = gesture_keypoints(0.0, "right") + noise.normal(0, 1e-5, (21, 3))
            joints = dict(zip(hand.model.joint_names, hand.step(points, t_s).joint_positions, strict=True))
            joints["ring_proximal_joint"] += ring_rad
            names = hand.model.driven_names
            tracker.publish(keypoints_message(points, t_s))
            publisher.publish(JointState(header=header(t_s), name=names, position=[float(joints[n]) for n in names]))
            probe.pause(0.01)
        probe.until(lambda: heard and heard[-1].status[0].message.startswith(states))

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

    probe.until(lambda: publisher.get_subscription_count() == 0)
    heard.clear()
    only_live = start_node(plan.executable, **plan.parameters | {"audit": ""}, period_s=0.2, window_s=120.0)
    probe.until(lambda: heard and heard[-1].status[0].message.startswith("waiting"))
    probe.until(lambda: publisher.get_subscription_count() and tracker.get_subscription_count())
    play(0.0, ("pass", "fail"))
    assert only_live.interrupt() == 0
