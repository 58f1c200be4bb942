"""The node that drives one Inspire hand or two. Each bus has a thread, so a dead hand keeps no other bus waiting."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Literal

from pydantic import Field

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.schema import Schema
from hand_retarget.core.sides import SIDES, Side, sides_of
from hand_retarget.hardware.inspire.clearance import Clearance
from hand_retarget.hardware.inspire.counts import CountMap, CountTable
from hand_retarget.hardware.inspire.device import Device
from hand_retarget.hardware.inspire.driver import Driver, DriverThread
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.simulation.server import SimulatedServer
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.hardware.inspire.unitree import UnitreeHand
from hand_retarget.hardware.inspire.wiring import Address, wire_hands
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.ros.base_node import BaseNode, SidesParameters
from hand_retarget.ros.driving.controllers import Controller
from hand_retarget.ros.driving.driven_hand import DrivenHand
from hand_retarget.ros.driving.inspire_links import ControlledHand, unitree_service
from hand_retarget.ros.launching.hands import SIMULATED
from hand_retarget.ros.simulation.simulated_hand import connect_simulated_hand


class DriverParameters(SidesParameters):
    """The node's parameters, besides `Limits` and those of each side."""

    hardware: Literal["sim", "physics", "serial", "rtu", "tcp", "unitree", "forward_position", "trajectory"] = Field(
        description="How the hands are reached."
    )
    robot: str = Field(default="inspire", description="A shipped profile's name, or a profile's path.")
    follow: Literal["joint_states", "joint_commands"] = Field(
        default="joint_states", description="The topic of each hand that has its targets."
    )
    driver_rate_hz: float = Field(default=60.0, ge=25.0, le=200.0, description="Cycles a second, if the bus allows.")
    sim_protocol: Literal["serial", "rtu", "tcp"] = Field(default="serial", description="What a simulated hand speaks.")
    start_enabled: bool = Field(default=False, description="Move without the enable service, if it is simulated.")
    one_handed: bool = Field(default=False, description="The robot behind Unitree's service has no other hand.")


class HandModel(Schema):
    """One side's model."""

    urdf: str = Field(default="", description="The URDF that the commands are for, if not the profile's own.")
    count_table: str = Field(default="", description="A table of measured radians and counts.")


class DriverNode(BaseNode):
    """It sends nothing until a hand is enabled, and halts each when it ends."""

    def __init__(self) -> None:
        super().__init__("inspire_driver", DriverParameters, Limits, per_side=(HandModel, Address, Controller))
        options = self.read(DriverParameters)
        limits = self.read(Limits)
        if options.start_enabled and options.hardware not in SIMULATED:
            raise ConfigError("Only a simulated hand may start enabled. For a real one, call the enable service.")
        sides = [side for side in SIDES if side in sides_of(options.side)]
        maps = {side: self._count_map(options.robot, side, model) for side, model in self.read_sides(HandModel, sides)}
        self._resources = ExitStack()
        self._hands: dict[Driver, DrivenHand] = {}
        self._threads: list[DriverThread] = []
        self._clocks: dict[Side, Callable[[], float]] = dict.fromkeys(sides, time.monotonic)
        for devices in self._buses(options, maps):
            drivers = {
                side: Driver(device, limits, Clearance(maps[side]), self._clocks[side])
                for side, device in devices.items()
            }
            for side, driver in drivers.items():
                self._hands[driver] = DrivenHand(self, side, driver, maps[side], options.follow)
                if options.start_enabled:
                    driver.enable()
            self._threads.append(DriverThread(list(drivers.values()), options.driver_rate_hz, self._after_cycle))
        self.every(0.1, self._tick)

    def begin(self) -> None:
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        for thread in self._threads:
            thread.end()
        for thread in self._threads:
            thread.join()
        for driver in self._hands:
            if driver.safety.halting:
                self.get_logger().error(f"{driver.device.name} did not confirm the halt, and finishes its last move.")
        self._resources.close()

    def _count_map(self, robot: str, side: Side, model: HandModel) -> CountMap:
        hand = load_hand(load_profile(robot, side), side, model.urdf)
        return CountMap(hand, CountTable.load(model.count_table) if model.count_table else None)

    def _buses(self, options: DriverParameters, maps: dict[Side, CountMap]) -> list[dict[Side, Device]]:
        """Return the hands of each bus, by side."""
        addresses = dict(self.read_sides(Address, maps))
        controllers = dict(self.read_sides(Controller, maps))
        wire: str = options.hardware
        if wire == "unitree":
            if options.one_handed and len(maps) > 1:
                raise ConfigError("one_handed does not go with both sides. Set side to the hand that the robot has.")
            service = unitree_service(self, options.one_handed)
            return [{side: UnitreeHand(service, side) for side in maps}]
        if wire in ("forward_position", "trajectory"):
            if len({one.controller for one in controllers.values()}) < len(maps):
                raise ConfigError("Each hand needs its own controller. Give left_controller and right_controller.")
            return [{side: ControlledHand(self, controllers[side], maps[side], wire == "trajectory")} for side in maps]
        if wire == "physics":
            return [{side: self._simulators_hand(side, options.sim_protocol)} for side in maps]
        if wire == "sim":
            hands = {side: SimulatedHand() for side in maps}
            wire = options.sim_protocol
            servers = {side: SimulatedServer(SimulatedWire(wire, {1: hand})) for side, hand in hands.items()}
            addresses = {side: self._resources.enter_context(server).address for side, server in servers.items()}
        buses = wire_hands(wire, addresses)
        for bus in buses:
            self._resources.callback(bus.link.close)
        return [dict(wired) for wired in buses.values()]

    def _simulators_hand(self, side: Side, protocol: str) -> Device:
        connection = connect_simulated_hand(self, side, protocol)
        self._resources.callback(connection.bus.link.close)
        self._clocks[side] = connection.clock
        return connection.hand

    def _after_cycle(self, driver: Driver) -> None:
        self._hands[driver].publish_state()

    def _tick(self) -> None:
        if not all(thread.is_alive() for thread in self._threads):
            raise RuntimeError("A bus's thread has died; its error is above.")
        for driver, hand in self._hands.items():
            if (
                driver.enabled
                and isinstance(driver.device, ControlledHand)
                and driver.device.commands.activity.problem()
            ):
                driver.stop()
            hand.report()
