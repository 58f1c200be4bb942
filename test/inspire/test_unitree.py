"""The real driver behind a copy of the behaviour of Unitree's service, in simulated time."""

import numpy as np
import pytest
from dfx_service import DfxService
from rig import FIST, OPEN, Driver, clearance, sent_angles

from hand_retarget.control.states import State
from hand_retarget.core.errors import LinkError
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.unitree import UnitreeHand, UnitreeService

HALF = [500, 400, 600, 700, 900, 800]
ELSEWHERE = [300, 350, 400, 450, 950, 990]
STATE = np.linspace(0.3, 0.85, 12)


class Robot:
    """Two hands that start half closed, and a driver for each of `sides`."""

    def __init__(self, sides=("right",), one_handed=False):
        self.now_s = 0.0
        self.right = self.new_hand(HALF)
        self.left = self.new_hand(HALF)
        self.dfx = DfxService({"right": self.right, "left": self.left}, self.clock)
        self.service = UnitreeService(self.dfx.receive, one_handed, self.clock)
        self.drivers = {
            side: Driver(UnitreeHand(self.service, side), Limits(), clearance(side), self.clock) for side in sides
        }
        self.driver = self.drivers[sides[0]]

    def clock(self):
        return self.now_s

    def new_hand(self, angles):
        return SimulatedHand(angles, self.clock, remembers=10**5)

    def run(self, duration_s, **targets):
        for _ in range(round(50 * duration_s)):
            self.now_s += 0.02
            self.service.hear(*self.dfx.run())
            for side, target in targets.items():
                self.drivers[side].command(np.array(target, float))
            for driver in self.drivers.values():
                driver.cycle()

    def enable(self):
        self.run(1)
        for driver in self.drivers.values():
            driver.enable()

    def rival_sends(self, right, left, is_heard=True):
        values = np.float32((np.array([*right, *left]) + 0.5) / 1000).tolist()
        self.dfx.receive(values)
        if is_heard:
            self.service.overhear(values)


def targets_of(hand):
    """Return the different targets that a hand has been sent."""
    return np.unique(sent_angles(hand)[1], axis=0).tolist()


def test_the_right_hand_comes_first_and_the_other_is_held_where_it_was_found():
    robot = Robot(["left"])
    robot.dfx.hands = {"right": robot.new_hand(1000 * STATE[:6]), "left": robot.new_hand(1000 * STATE[6:])}
    robot.run(1)
    left = UnitreeHand(robot.service, "left")
    np.testing.assert_allclose(left.read_angles(), [600, 650, 700, 750, 800, 850])
    left.write_angles([0, 1, 290, 570, 999, 1000])
    sent = (1000 * np.array(robot.dfx.commands, float)).astype(int).tolist()
    assert sent == [[300, 350, 400, 450, 500, 550, 0, 1, 290, 570, 999, 1000]]


def test_repeated_values_of_a_lost_hand_are_no_reading_and_it_is_never_closed():
    robot = Robot(one_handed=True)
    robot.dfx.unheard = {"left"}
    robot.run(1)
    with pytest.raises(LinkError, match="no fresh state"):
        robot.service.read("left")
    robot.service.write("right", [500] * 6)
    assert (1000 * robot.dfx.commands[0]).astype(int).tolist() == [500] * 6 + [1000] * 6
    robot.now_s += 1.0
    with pytest.raises(LinkError):
        robot.service.read("right")


def test_a_hand_that_takes_commands_but_never_answers_is_sent_none():
    robot = Robot()
    robot.dfx.unheard = {"left"}
    robot.enable()
    robot.run(3, right=FIST)
    with pytest.raises(LinkError, match="left hand does not answer"):
        robot.service.write("right", HALF)
    robot.driver.stop()
    robot.run(1)
    assert not robot.dfx.commands
    assert robot.driver.safety.state is State.DISCONNECTED
    assert "one_handed:=true" in robot.driver.problem
    assert robot.driver.safety.feedback.at_s == robot.now_s


@pytest.mark.parametrize(("side", "missing"), [("right", "left"), ("left", "right")])
def test_a_robot_with_one_hand_is_driven_once_that_is_stated(side, missing):
    robot = Robot([side], one_handed=True)
    del robot.dfx.hands[missing]
    robot.enable()
    robot.run(2, **{side: FIST})
    assert robot.dfx.hands[side].angles() == FIST.tolist()


def test_a_hand_that_answers_is_left_alone_even_if_it_was_said_to_be_missing():
    robot = Robot(one_handed=True)
    robot.enable()
    robot.run(2, right=FIST)
    assert targets_of(robot.left) == [HALF]


def test_a_hand_that_reads_short_of_its_target_does_not_creep():
    robot = Robot()
    robot.dfx.reading = lambda side: np.round(robot.dfx.hands[side].angles()) - 15 * (side == "left")
    robot.enable()
    for target in (FIST, OPEN, FIST):
        robot.run(2, right=target)
        robot.run(3)
    assert targets_of(robot.left) == [[count - 15 for count in HALF]]


@pytest.mark.parametrize("is_heard", [True, False])
def test_a_hand_that_another_program_has_moved_is_not_pulled_back(is_heard):
    robot = Robot()
    robot.enable()
    robot.run(2, right=FIST)
    robot.run(2)
    robot.rival_sends(FIST, ELSEWHERE, is_heard)
    robot.left.writes.clear()
    robot.run(1.5)
    robot.run(2, right=OPEN)
    assert robot.right.angles() == OPEN.tolist()
    assert targets_of(robot.left) == [ELSEWHERE]


def test_a_grip_that_another_program_made_is_kept_up():
    robot = Robot()
    robot.left.obstacles[:4] = [300] * 4
    robot.enable()
    robot.rival_sends(HALF, FIST)
    robot.run(3)
    robot.run(2, right=OPEN)
    assert robot.right.angles() == OPEN.tolist()
    assert targets_of(robot.left) == [FIST.tolist()]


def test_a_hand_that_moves_toward_an_unknown_target_is_waited_for():
    robot = Robot()
    robot.enable()
    robot.rival_sends(HALF, OPEN, is_heard=False)
    robot.run(0.2)
    robot.run(0.2, right=FIST)
    assert "left hand is not yet still" in robot.driver.problem
    robot.run(2, right=FIST)
    assert robot.right.angles() == FIST.tolist()
    assert targets_of(robot.left) == [OPEN.tolist()]


def test_it_gives_way_to_another_program_and_must_then_be_enabled_again():
    robot = Robot()
    robot.enable()
    robot.run(0.5, right=FIST)
    robot.dfx.commands.clear()
    for _ in range(6):
        robot.rival_sends(OPEN, ELSEWHERE)
        robot.run(0.5, right=FIST)
    assert "another program sends on /inspire/cmd" in robot.driver.problem
    robot.run(2, right=FIST)
    assert robot.driver.safety.state is State.RECONNECTED
    robot.driver.stop()
    robot.run(1)
    assert len(robot.dfx.commands) == 6


@pytest.mark.parametrize("values", [[], [0.5] * 6, [np.nan] * 12])
def test_a_malformed_command_of_another_program_is_never_repeated(values):
    robot = Robot()
    robot.enable()
    robot.service.overhear(values)
    robot.run(3, right=OPEN)
    assert robot.right.angles() == OPEN.tolist()
    assert targets_of(robot.left) == [HALF]


@pytest.mark.parametrize("reading", [65535.0, np.nan])
def test_a_reading_that_no_hand_can_give_is_never_sent_back(reading):
    robot = Robot()
    robot.dfx.reading = lambda side: np.full(6, reading if side == "left" else 500.0)
    robot.enable()
    robot.run(1, right=OPEN)
    assert not robot.dfx.commands


def test_a_few_lost_reads_of_the_other_hand_interrupt_nothing():
    robot = Robot()
    robot.enable()
    for _ in range(10):
        robot.dfx.unheard = set()
        robot.run(0.1, right=FIST)
        robot.dfx.unheard = {"left"}
        robot.run(0.1, right=FIST)
    assert len(robot.dfx.commands) == 100
    assert targets_of(robot.left) == [HALF]


def test_a_hand_that_comes_back_in_another_pose_stays_in_it():
    robot = Robot()
    robot.enable()
    robot.run(1, right=FIST)
    del robot.dfx.hands["left"]
    robot.run(1.5, right=FIST)
    assert "left hand does not answer" in robot.driver.problem
    assert "one_handed" not in robot.driver.problem
    robot.dfx.hands["left"] = robot.new_hand(ELSEWHERE)
    robot.run(3, right=OPEN)
    assert robot.right.angles() == OPEN.tolist()
    assert targets_of(robot.dfx.hands["left"]) == [ELSEWHERE]


def test_of_two_driven_hands_one_keeps_its_grip_or_its_halt_while_the_other_moves():
    robot = Robot(["right", "left"])
    robot.left.obstacles[:4] = [300] * 4
    robot.enable()
    robot.run(2, right=OPEN, left=FIST)
    robot.run(3)
    robot.left.writes.clear()
    robot.run(2, right=FIST)
    assert robot.right.angles() == FIST.tolist()
    assert targets_of(robot.left) == [FIST.tolist()]

    robot.run(0.6, right=FIST, left=OPEN)
    robot.drivers["left"].stop()
    robot.run(0.02, right=FIST)
    halted_at = robot.left.angles()
    robot.run(2, right=OPEN, left=OPEN)
    assert robot.right.angles() == OPEN.tolist()
    assert 350 < halted_at[0] < 900
    assert robot.left.angles() == pytest.approx(halted_at, abs=1)
