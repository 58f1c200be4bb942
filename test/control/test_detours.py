"""Digits that would pass through each other on the straight way."""

import numpy as np
import pytest
from benches import HandBench
from mishaps import FINGERS_OVERLAP_M, HandJudge, gesture_targets

from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile


@pytest.mark.parametrize("name", ["allegro", "leap"])
def test_a_hand_gets_from_any_gesture_to_any_other_with_no_collision(shared, name):
    urdf = shared / f"robots/{name}/{name}_hand_right.urdf"
    hand = load_hand(load_profile(name), "right", urdf)
    judge = HandJudge(hand)
    bench = HandBench(hand).enabled()
    straight_m = []
    for target in np.random.default_rng(0).choice(gesture_targets(name, urdf, hand), 60):
        straight_m += map(judge.overlap_m, np.linspace(bench.servo.position, target, 20))
        bench.target = target
        sent = bench.run(2.0)
        assert np.abs(sent[-1] - target).max() < 0.02
        assert max(map(judge.overlap_m, np.unique(sent, axis=0))) < FINGERS_OVERLAP_M
    assert max(straight_m) > 0.005
