"""Seeded faults, one after another, while the hand moves."""

import random

import numpy as np
import pytest
from rig import OPEN, PROTOCOLS, Rig, assert_safe_writes, count_map, sent_angles

from hand_retarget.hardware.inspire.simulation.wire import FAULTS

FAULTS_EACH = 340


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_no_fault_causes_an_unsafe_command_and_the_hand_recovers_from_each(protocol, overlap_m):
    rig = Rig(protocol, seed=1).enabled()
    chance = random.Random(1)
    silences = []
    start_errors = []
    write = rig.hand.write

    def watching(address, data):
        if address == 1486 and rig.hand.writes[-1].address == 1498:
            start_errors.append(np.abs(np.frombuffer(data, "<i2") - rig.hand.angles()).max())
        write(address, data)

    rig.hand.write = watching
    target = OPEN
    for _ in range(FAULTS_EACH):
        target = np.clip(target + [chance.uniform(-300, 300) for _ in range(6)], 0, 1000)
        rig.run(chance.uniform(0.02, 0.15), target)
        fault = chance.choice([*FAULTS, "unplugged", "killed"])
        if fault == "killed":
            silent_s = rig.now_s
            rig.run(chance.uniform(0.1, 0.6))
            silences.append((silent_s + rig.limits.command_timeout_s + 0.02, rig.now_s))
        elif fault == "unplugged":
            rig.plugged = False
            rig.run(chance.uniform(0.01, 0.5), target)
            rig.plugged = True
        else:
            rig.wire.faults.extend([""] * chance.randrange(3) + [fault] * chance.choice([1, 1, 2, 6]))
        faulty_from_s = rig.driver.safety.feedback.at_s
        while rig.wire.faults:
            rig.run(0.01, target)
        deadline_s = rig.now_s + 2.0
        commands = rig.driver.tally["commands"]
        while rig.driver.tally["commands"] < commands + 5 or rig.state != "following":
            assert rig.now_s < deadline_s, f"No recovery from {fault}: {rig.state}"
            rig.run(0.01, target)
            if rig.state == "reconnected":  # On TCP, six lost replies in a row are an outage of four seconds.
                assert rig.now_s - faulty_from_s > rig.limits.link_timeout_s
                rig.driver.enable()

    assert rig.run(5, OPEN).tolist() == OPEN.tolist()
    assert rig.driver.tally["link_errors"] > 100 and {"holding", "disconnected"} < set(rig.states)
    assert_safe_writes(rig.hand)
    assert len(start_errors) > 20 and max(start_errors) < 65
    times_s, _ = sent_angles(rig.hand)
    assert not any(((start_s < times_s) & (times_s < end_s)).any() for start_s, end_s in silences)
    deepest = overlap_m("right", ("thumb", "index"))
    assert max(deepest(count_map().to_joints(pose)) for pose in rig.poses[::3]) < 0.0015
