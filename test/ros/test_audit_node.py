import json

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from hand_retarget import Retargeter
from hand_retarget.ros.launching.hands import plan_hands
from hand_retarget.ros.messages import header


def test_live_verdicts_and_an_episodes_report(start_node, probe, tmp_path):
    plan = plan_hands({"audit": str(tmp_path / "episodes"), "rviz": "false"})[-1]
    node = start_node(plan.executable, **plan.parameters, period_s=0.2)
    heard, hand = probe.listen(DiagnosticArray, "/diagnostics"), Retargeter()
    publisher = probe.publisher(JointState, "/hand/right/joint_states", 100)

    def play(ring_rad, state):
        driven = np.where(np.array(hand.model.driven_names) == "ring_proximal_joint", ring_rad, 0.0)
        for _ in range(5):
            stamp = header(probe.node.get_clock().now().to_msg())
            publisher.publish(JointState(header=stamp, name=hand.model.driven_names, position=driven.tolist()))
            probe.pause(0.03)
        probe.until(lambda: heard and heard[-1].status[0].message.startswith(state))

    play(0.0, "pass")
    assert probe.call(Trigger, "/hand/right/finish_episode").success
    play(-0.2, "fail")
    assert "ring_proximal_joint" in heard[-1].status[0].message and node.interrupt() == 0
    reports = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("episodes/*/case_quality_audit.json"))]
    assert [(report["frames"], report["gates"]["limits"]["outcome"]) for report in reports] == [
        (5, "pass"),
        (5, "fail"),
    ]
