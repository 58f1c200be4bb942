"""The rules that all robots share, on each kind of device, in simulated time. The robot is always an Inspire hand."""

from functools import partial

import numpy as np
import pytest
from benches import HandBench
from dfx_service import DfxService
from rig import FIST, OPEN, PROTOCOLS, Rig, clearance, count_map

from hand_retarget.control.smooth import Takes
from hand_retarget.control.states import State
from hand_retarget.core.errors import InputError
from hand_retarget.hardware.inspire.driver import InspireDriver
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.unitree import UnitreeHand, UnitreeService

HALF = (OPEN + FIST) / 2
STILL_COUNTS = 1.0


class Hand:
    """Each kind has a `driver`, a `cycle`, its `now_s`, its true `counts` and a switch `is_heard` for its readings."""

    def in_own_units(self, counts):
        return counts

    @property
    def commands(self):
        return self.driver.tally["commands"]

    @property
    def finger(self):
        return self.counts[0]

    def run(self, duration_s, counts=None, each=None):
        end_s = self.now_s + duration_s
        while self.now_s < end_s:
            if counts is not None:
                self.driver.command(self.in_own_units(counts))
            if each:
                each()
            self.cycle()

    def close_part_way(self):
        while self.finger > 800:
            self.run(0.01, FIST)
            assert self.now_s < 30


class BehindController(Hand):
    def __init__(self, takes):
        self._bench = HandBench(count_map().hand, takes)
        self._bench.report = lambda position: [position] if self.is_heard else []
        self.is_heard = True
        self.driver = self._bench.driver
        self.cycle = self._bench.tick

    def in_own_units(self, counts):
        return count_map().to_driven(counts)

    @property
    def now_s(self):
        return self._bench.now_s

    @property
    def counts(self):
        return count_map().to_counts(self._bench.limits.names, self._bench.servo.position)


class OnWire(Hand):
    def __init__(self, protocol):
        self._rig = Rig(protocol)
        self.is_heard = True
        self.driver = self._rig.driver

    def cycle(self):
        self._rig.plugged = self.is_heard
        self._rig.run(1e-6)

    @property
    def now_s(self):
        return self._rig.now_s

    @property
    def counts(self):
        return np.array(self._rig.hand.angles())


class BehindUnitree(Hand):
    def __init__(self):
        self.now_s = 0.0
        self.is_heard = True
        self._hand = SimulatedHand(OPEN, self._clock)
        self._dfx = DfxService({"right": self._hand}, self._clock)
        self._service = UnitreeService(self._dfx.receive, one_handed=True, clock=self._clock)
        self.driver = InspireDriver(UnitreeHand(self._service, "right"), Limits(), clearance(), self._clock)

    def cycle(self):
        self.now_s += 0.02
        values, lost = self._dfx.run()
        if self.is_heard:
            self._service.hear(values, lost)
        self.driver.cycle()

    @property
    def counts(self):
        return np.array(self._hand.angles())

    def _clock(self):
        return self.now_s


KINDS = {
    "forward_position": partial(BehindController, Takes.POINTS),
    "trajectory": partial(BehindController, Takes.PATHS),
    "unitree": BehindUnitree,
    **{protocol: partial(OnWire, protocol) for protocol in PROTOCOLS},
}


@pytest.fixture(params=KINDS)
def disabled(request):
    hand = KINDS[request.param]()
    hand.run(1.0)
    return hand


@pytest.fixture
def hand(disabled):
    assert disabled.driver.enable()
    return disabled


def test_nothing_is_sent_until_it_is_enabled_nor_for_a_target_from_before(disabled):
    disabled.run(0.5, FIST)
    assert disabled.driver.state is State.DISABLED
    assert disabled.driver.enable()
    disabled.run(0.5)
    assert disabled.driver.state is State.HOLDING
    assert disabled.commands == 0


def test_each_start_is_from_where_it_stands_and_is_ramped(hand):
    for goal in (HALF, OPEN):
        start = hand.counts
        hand.run(1e-6, goal)
        assert hand.driver.sent.position == pytest.approx(hand.in_own_units(start))
        hand.run(0.15, goal)
        assert np.abs(hand.counts - start).max() < 25, "At full speed, the slowest would have gone 60."
        hand.run(3.0, goal)
        assert hand.driver.state is State.FOLLOWING
        assert hand.counts == pytest.approx(goal, abs=STILL_COUNTS)
        hand.run(1.0)


def test_a_stale_target_is_not_followed(hand):
    hand.close_part_way()
    hand.run(1.0)
    assert hand.driver.state is State.HOLDING
    commands = hand.commands
    hand.run(1.0)
    assert hand.commands == commands
    assert hand.finger > 200


def test_hold_drops_the_target_and_sustain_does_not_bring_it_back(hand):
    hand.close_part_way()
    hand.driver.hold()
    hand.run(1.5, each=hand.driver.sustain)
    assert hand.driver.state is State.HOLDING
    assert hand.finger > 600


def test_a_sustained_target_is_reached_and_then_goes_stale(hand):
    hand.close_part_way()
    hand.run(3.0, each=hand.driver.sustain)
    assert hand.counts == pytest.approx(FIST, abs=STILL_COUNTS)
    assert hand.driver.state is State.HOLDING


def test_stop_halts_it_whatever_targets_come(hand):
    hand.close_part_way()
    hand.driver.stop()
    stopped_s = hand.now_s
    assert not hand.driver.has_halted(stopped_s)
    hand.run(1.0, FIST)
    assert hand.driver.has_halted(stopped_s)
    commands = hand.commands
    hand.run(1.0, FIST)
    assert hand.commands == commands
    assert hand.driver.state is State.DISABLED
    assert hand.finger > 600


@pytest.mark.parametrize(
    "spoil",
    [lambda target: target * np.nan, lambda target: target + np.inf, np.degrees, lambda target: target[1:]],
    ids=["nan", "infinite", "other units", "too short"],
)
def test_a_bad_target_is_refused_ends_the_move_and_leaves_no_trace(hand, spoil):
    hand.close_part_way()
    with pytest.raises(InputError):
        hand.driver.command(spoil(hand.in_own_units(FIST)))
    assert hand.driver.state is State.HOLDING
    hand.run(3.0, HALF)
    assert hand.counts == pytest.approx(HALF, abs=STILL_COUNTS)


def test_a_target_a_little_outside_the_limits_is_clamped(hand):
    fist = hand.in_own_units(FIST)
    beyond = fist + 0.1 * (fist - hand.in_own_units(OPEN))
    hand.run(3.0, each=lambda: hand.driver.command(beyond))
    assert hand.driver.sent.position == pytest.approx(fist)


def test_after_a_long_silence_it_moves_only_when_enabled_again(hand):
    hand.run(2.0, HALF)
    hand.is_heard = False
    hand.run(3.0, HALF)
    assert hand.driver.state is State.DISCONNECTED
    assert hand.driver.refusal(hand.now_s)
    commands = hand.commands
    hand.is_heard = True
    hand.run(2.0, OPEN)
    assert hand.driver.state is State.RECONNECTED
    assert hand.commands == commands
    assert hand.driver.enable()
    hand.run(3.0, OPEN)
    assert hand.counts == pytest.approx(OPEN, abs=STILL_COUNTS)


def test_a_controller_that_is_deactivated_gets_nothing_more_not_even_a_halt(hand):
    hand.close_part_way()
    commands = hand.commands
    hand.driver.device.deactivation = lambda: "It is inactive."
    hand.run(0.05, FIST)
    del hand.driver.device.deactivation
    hand.run(1.0, FIST)
    assert hand.driver.state is State.RECONNECTED
    assert hand.commands == commands
