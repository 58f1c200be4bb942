import numpy as np
import pytest
from rig import FIST, OPEN, PROTOCOLS, Rig, assert_safe_writes, sent_angles

from hand_retarget.inspire.report import faults

HALF = np.array([500, 400, 600, 700, 900, 800.0])


def clears(hand):
    return sum(write.address == 1004 for write in hand.writes)


def test_it_starts_disabled_and_forgets_commands_from_then():
    rig = Rig(starts=[HALF])
    rig.run(1, FIST)
    rig.driver.stop()
    rig.run(0.1, FIST)
    assert rig.state == "disabled"
    rig.enabled().run(1)
    assert rig.state == "holding" and not rig.hand.writes


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_it_ramps_from_the_measured_pose_and_each_channel_gets_its_own_count(protocol):
    rig = Rig(protocol, [HALF]).enabled()
    target = [100, 200, 300, 950, 800, 700]
    assert rig.run(2, target).tolist() == target
    times_s, counts = sent_angles(rig.hand)
    assert counts[0].tolist() == HALF.tolist()
    assert np.abs(counts[times_s < times_s[0] + 0.1] - HALF).max() < 12
    assert (np.abs(counts[6:] - counts[:-6]).max(1) / (times_s[6:] - times_s[:-6])).max() <= 1.25 * 600
    assert_safe_writes(rig.hand)


def test_without_commands_it_keeps_its_grip_and_then_starts_afresh():
    rig = Rig().enabled()
    rig.hand.obstacles[:4] = [400] * 4
    rig.run(3, FIST)
    assert rig.state == "following"
    quiet_from_s = rig.now_s
    assert rig.run(5)[:4].tolist() == [400] * 4 and rig.state == "holding"
    times_s, counts = sent_angles(rig.hand)
    assert times_s[-1] < quiet_from_s + 0.25 and counts[-1].tolist() == FIST.tolist()
    rig.run(0.1, OPEN)
    assert np.abs(sent_angles(rig.hand)[1][len(counts) :, :4] - 400).max() < 12


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_stop_halts_a_move_and_stays_stopped(protocol):
    rig = Rig(protocol).enabled()
    at_stop = rig.run(0.8, FIST)
    rig.driver.stop()
    assert 300 < at_stop[0] < 900
    assert np.abs(rig.run(2, FIST) - at_stop).max() < 10 and rig.state == "disabled"


def test_a_stop_during_a_lost_link_is_sent_when_it_returns():
    rig = Rig().enabled()
    rig.hand.obstacles[0] = 800
    rig.run(1.5, FIST)
    rig.plugged = False
    rig.driver.stop()
    rig.run(1, FIST)
    assert rig.driver.safety.halting and "unplugged" in rig.driver.problem
    rig.plugged = True
    rig.run(1, FIST)
    assert sent_angles(rig.hand)[1][-1, 0] == 800 and not rig.driver.safety.halting


@pytest.mark.parametrize("bit", [0x01, 0x04])
def test_a_passing_fault_is_backed_off_from_and_cleared(bit):
    rig = Rig().enabled()
    stuck_at = rig.run(0.7, FIST)[3]
    rig.hand.errors[3] = bit
    rig.run(0.3, FIST)
    assert rig.state == "clearing" and faults(rig.driver.device.health)[0].startswith("index: ")
    assert rig.run(3, FIST).tolist() == FIST.tolist() and clears(rig.hand) == 1
    times_s, counts = sent_angles(rig.hand)
    cleared_s = next(write.at_s for write in rig.hand.writes if write.address == 1004)
    assert counts[times_s < cleared_s][-1, 3] > stuck_at + 10
    assert_safe_writes(rig.hand)


def test_a_lasting_fault_is_cleared_three_times_and_then_waits_for_a_person():
    rig = Rig().enabled()
    rig.hand.jammed[1] = True
    rig.run(90, FIST)
    assert (rig.state, clears(rig.hand)) == ("fault", 3)
    rig.hand.jammed[1] = False
    assert rig.enabled().run(4, FIST).tolist() == FIST.tolist()


@pytest.mark.parametrize(("field", "hot", "cool"), [("temperatures_c", 72, 50), ("errors", 0x02, 0)])
def test_heat_halts_it_until_it_cools(field, hot, cool):
    rig = Rig(speed=200).enabled()
    rig.run(0.6, FIST)
    getattr(rig.hand, field)[5] = hot
    halted = rig.run(0.6, FIST)
    assert rig.state == "hot" and np.array_equal(rig.run(2, FIST), halted) and halted[0] > 700
    getattr(rig.hand, field)[5] = cool
    assert rig.run(6, FIST).tolist() == FIST.tolist() and not clears(rig.hand)


def test_frozen_readings_stop_the_commands_and_are_not_sent_back():
    rig = Rig().enabled()
    rig.hand.frozen_angles = OPEN
    stopped = rig.run(2, FIST)
    assert rig.state == "frozen" and stopped[0] > 200
    rig.driver.stop()
    assert np.array_equal(rig.run(1, FIST), stopped)
    rig.hand.frozen_angles = None
    rig.run(0.2)
    assert rig.enabled().run(2, FIST).tolist() == FIST.tolist()


@pytest.mark.parametrize("protocol", ["serial", "rtu"])
def test_two_hands_share_a_bus_and_one_outlives_the_other(protocol):
    rig = Rig(protocol, [HALF, FIST]).enabled()
    rig.run(0.3)
    assert [driver.safety.feedback.angles.tolist() for driver in rig.drivers] == [HALF.tolist(), FIST.tolist()]
    rig.run(2, FIST, HALF)
    assert [hand.angles() for hand in rig.hands] == [FIST.tolist(), HALF.tolist()]
    del rig.wire.hands[2]
    rig.drivers[1].stop()  # Its halt stays owed, and must not keep the bus waiting.
    assert rig.run(2.5, OPEN, OPEN).tolist() == OPEN.tolist()
    assert "id 2: there is no reply" in rig.drivers[1].problem and set(rig.states[-100:]) == {"following"}


def test_a_slow_hand_gets_only_the_newest_of_a_quick_stream():
    rig = Rig().enabled()
    rig.wire._byte_s = 0.0005
    rig.run(3, lambda t: [900 - 100 * t, *OPEN[1:]])
    times_s, counts = sent_angles(rig.hand)
    assert np.median(np.diff(times_s)) > 0.03
    assert (times_s - (900 - counts[:, 0]) / 100)[times_s > 1].max() < 0.06
