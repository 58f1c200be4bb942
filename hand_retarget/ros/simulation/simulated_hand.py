"""How the driver finds the simulator's hand: the simulator announces the loopback port on which it serves it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from rclpy.node import Node
from std_msgs.msg import UInt16

from hand_retarget.hardware.inspire.device import Bus, WiredHand
from hand_retarget.hardware.inspire.protocols import Eb90, ModbusRtu, ModbusTcp, WireProtocol
from hand_retarget.hardware.inspire.simulation.link import SimulatorLink
from hand_retarget.ros.base_node import LATCHED

HAND_ID = 1
_PROTOCOLS: dict[str, Callable[[], WireProtocol]] = {"serial": Eb90, "rtu": ModbusRtu, "tcp": ModbusTcp}


class SimulatorConnection(NamedTuple):
    """The simulator's hand. Its driver must tell the time by `clock`, which leaves out a busy machine's stalls."""

    bus: Bus
    hand: WiredHand
    clock: Callable[[], float]


def announce_port(node: Node, side: str, port: int) -> None:
    """Tell the driver, whenever it starts, where the simulated hand is served."""
    node.create_publisher(UInt16, _port_topic(side), LATCHED).publish(UInt16(data=port))


def connect_simulated_hand(node: Node, side: str, protocol: str) -> SimulatorConnection:
    """Return the hand of a simulator that may start later. `protocol` is `serial`, `rtu` or `tcp`."""
    link = SimulatorLink()

    def hear(port: UInt16) -> None:
        link.port = port.data

    node.create_subscription(UInt16, _port_topic(side), hear, LATCHED)
    bus = Bus(link, _PROTOCOLS[protocol]())
    return SimulatorConnection(bus, WiredHand(bus, HAND_ID), link.clock)


def _port_topic(side: str) -> str:
    return f"hand/{side}/simulator_port"
