"""Where each hand is, and the buses that reach them. No port, host or id has a default."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TypeVar

from pydantic import Field

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.schema import Schema
from hand_retarget.hardware.inspire.device import Bus, ByteLayout, WiredHand
from hand_retarget.hardware.inspire.links import SerialLink, TcpLink
from hand_retarget.hardware.inspire.protocols import Eb90, ModbusRtu, ModbusTcp

Name = TypeVar("Name", bound=str)
WIRES = ("serial", "rtu", "tcp")
ANY_UNIT = 0xFF
"""What the manual sends over TCP, where a hand ignores the id."""


class Address(Schema):
    """One hand's place."""

    port: str = Field(default="", description="The serial port, best as /dev/serial/by-id/...")
    baud: int = Field(default=115200, ge=9600, le=921600, description="The serial port's rate.")
    host: str = Field(default="", description="The hand's address, for Modbus TCP.")
    tcp_port: int = Field(default=6000, ge=1, le=65535, description="Its Modbus TCP port.")
    hand_id: int | None = Field(default=None, ge=1, le=255, description="The hand's id; optional on TCP.")
    byte_layout: ByteLayout = Field(default="auto", description="How Modbus holds errors, statuses and temperatures.")


def open_bus(wire: str, address: Address) -> Bus:
    """Return a bus, which connects when first used."""
    check_choice("hardware", wire, WIRES)
    if wire == "tcp":
        if not address.host:
            raise ConfigError("Modbus TCP needs the hand's host. There is no default: give the address of your hand.")
        return Bus(TcpLink(address.host, address.tcp_port), ModbusTcp())
    if not address.port:
        raise ConfigError(f"hardware {wire} needs a port. There is no default: look in /dev/serial/by-id.")
    return Bus(SerialLink(address.port, address.baud), Eb90() if wire == "serial" else ModbusRtu())


def wire_hands(wire: str, addresses: Mapping[Name, Address]) -> dict[Bus, dict[Name, WiredHand]]:
    """Return each bus with its hands, by side. Hands on one port share a bus."""
    buses: dict[object, Bus] = {}
    hands: dict[Bus, dict[Name, WiredHand]] = {}
    taken = set()
    for side, address in addresses.items():
        place = (address.host, address.tcp_port) if wire == "tcp" else os.path.realpath(address.port)
        bus = buses.setdefault(place, open_bus(wire, address))
        if address.hand_id is None and wire != "tcp":
            raise ConfigError(
                f"The {side} hand needs a hand_id. There is no default: "
                f"`hand-retarget inspire probe --port {address.port}` lists those that answer."
            )
        identity = (place, ANY_UNIT if wire == "tcp" else address.hand_id)
        if identity in taken:
            remedy = "left_host and right_host" if wire == "tcp" else "left_port and right_port, or their own ids"
            raise ConfigError(
                f"Both hands have one address, on {bus.link.name}, so they would move as one. Give {remedy}."
            )
        taken.add(identity)
        hands.setdefault(bus, {})[side] = WiredHand(bus, address.hand_id or ANY_UNIT, address.byte_layout)
    return hands
