import numpy as np
import pytest
from rig import FIST, OPEN, PROTOCOLS, Rig, assert_safe_writes, sent_angles

from hand_retarget.hardware.inspire.device import HEALTH_EVERY
from hand_retarget.hardware.inspire.report import faults

HALF = np.array([500, 400, 600, 700, 900, 800.0])
SUNK = 24
"""The counts by which a finger at full speed overshoots into a rigid object."""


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
    grip = rig.run(3, FIST)[:4]
    assert rig.state == "following" and grip.tolist() == [400 - SUNK] * 4
    quiet_from_s = rig.now_s
    assert rig.run(5)[:4].tolist() == grip.tolist() and rig.state == "holding"
    times_s, counts = sent_angles(rig.hand)
    assert times_s[-1] < quiet_from_s + 0.25 and counts[-1].tolist() == FIST.tolist()
    rig.run(0.1, OPEN)
    assert np.abs(sent_angles(rig.hand)[1][len(counts) :, :4] - grip).max() < 12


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
    assert sent_angles(rig.hand)[1][-1, 0] == 800 - SUNK and not rig.driver.safety.halting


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


def gripping(protocol="serial", **limits):
    rig = Rig(protocol, **limits).enabled()
    rig.hand.obstacles[:4] = [400] * 4
    assert rig.run(3, FIST)[:4].tolist() == [400 - SUNK] * 4
    return rig


def unplug(rig, duration_s, target):
    rig.plugged = False
    rig.run(duration_s, target)
    rig.plugged = True


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("limits", "lost_s"), [({}, 2.6), ({}, 12), ({"link_timeout_s": 0.5}, 1.1)])
def test_after_a_long_loss_of_the_link_nothing_is_written_until_it_is_enabled(protocol, limits, lost_s):
    rig = gripping(protocol, **limits)
    writes = len(rig.hand.writes)
    unplug(rig, lost_s, OPEN)
    assert rig.run(3, OPEN)[0] == 400 - SUNK and rig.state == "reconnected" and len(rig.hand.writes) == writes
    assert rig.enabled().run(3, OPEN).tolist() == OPEN.tolist()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("lost_s", [0.3, 1.0, 1.6, 1.9])
def test_a_blip_of_the_link_is_recovered_from(protocol, lost_s):
    rig = gripping(protocol)
    unplug(rig, lost_s, FIST)
    assert rig.run(3, OPEN).tolist() == OPEN.tolist()


def test_a_driver_that_was_suspended_does_not_start_by_itself():
    rig = gripping()
    rig.now_s += 12
    assert rig.run(2, OPEN)[0] == 400 - SUNK and rig.state == "reconnected"


def sustained(rig, duration_s):
    return rig.run(duration_s, lambda _: rig.driver.sustain())


def test_a_sustained_target_is_reached_but_never_starts_a_move():
    rig = Rig().enabled()
    rig.run(0.3, FIST)
    assert sustained(rig, 3).tolist() == FIST.tolist() and rig.state == "holding"
    rig.run(0.3, OPEN)
    rig.driver.stop()
    stopped = rig.run(0.5)
    assert np.array_equal(sustained(rig.enabled(), 2), stopped) and stopped[0] < 200


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("more_cycles", range(HEALTH_EVERY))
def test_hold_drops_the_target_at_once(protocol, more_cycles):
    rig = Rig(protocol).enabled()
    rig.run(3, FIST)
    for _ in range(more_cycles):
        rig.run(0.01, FIST)
    rig.run(0.01, OPEN)
    rig.driver.hold()
    assert sustained(rig, 1)[0] < 15 and rig.state == "holding"


def force_limits(hand):
    return [np.frombuffer(write.data, "<i2").tolist() for write in hand.writes if write.address == 1498]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_force_is_counted_from_the_reading_at_rest(protocol):
    rig = Rig(protocol).enabled()
    rig.hand.rest_forces_g = [10, -80, 188, 241, 374, 10]
    rig.hand.moving_force_g = 186
    rig.hand.obstacles[3] = 300
    assert rig.run(3, FIST).round().tolist() == [0, 0, 0, 300 - SUNK, 1000, 1000]
    assert force_limits(rig.hand) == [[400, 320, 588, 641, 774, 400]]
    assert rig.driver.device.health.contact_forces_g[3] == pytest.approx(SUNK * 50, abs=25)


def test_a_grip_is_not_taken_for_the_reading_at_rest_which_is_learnt_once_the_finger_opens():
    rig = Rig(starts=[HALF]).enabled()
    rig.hand.rest_forces_g[0] = 450
    rig.run(1, HALF)
    assert force_limits(rig.hand) == [[400] * 6]
    rig.hand.rest_forces_g[0] = 200
    rig.run(3, OPEN)
    assert force_limits(rig.hand)[-1] == [600] + [400] * 5


def test_a_force_limit_stays_within_what_the_hand_takes():
    rig = Rig(force_g=900).enabled()
    rig.hand.rest_forces_g[:2] = 300, 2000
    rig.run(1, FIST)
    assert force_limits(rig.hand) == [[1000, 1000, 900, 900, 900, 900]]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "oddity", [{"is_rh56": False}, {"frozen_angles": [1740] * 6}, {"temperatures_c": [255] * 6, "errors": [1] * 6}]
)
def test_nothing_is_written_to_a_model_that_is_not_known(protocol, oddity):
    rig = Rig(protocol).enabled()
    vars(rig.hand).update(oddity)
    rig.run(3, FIST)
    rig.driver.stop()
    rig.run(1, FIST)
    assert not rig.hand.writes and rig.state == "disconnected" and "RH56F1" in rig.driver.problem


def test_a_hand_that_is_swapped_for_an_unknown_model_gets_no_more_writes():
    rig = gripping()
    writes = len(rig.hand.writes)
    unplug(rig, 1, FIST)
    rig.hand.is_rh56 = False
    rig.run(1, FIST)
    assert len(rig.hand.writes) == writes and "RH56F1" in rig.driver.problem
