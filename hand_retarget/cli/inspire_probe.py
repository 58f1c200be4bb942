"""The work of `hand-retarget inspire probe` and `identify`."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import closing

import numpy as np
import typer

from hand_retarget.control.states import State
from hand_retarget.core.errors import ConfigError, LinkError, UnknownHandError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.clearance import ThumbClearance
from hand_retarget.hardware.inspire.counts import CountMap
from hand_retarget.hardware.inspire.device import WiredHand
from hand_retarget.hardware.inspire.driver import BusThread, InspireDriver
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.registers import CHANNELS, OPEN
from hand_retarget.hardware.inspire.report import by_channel
from hand_retarget.hardware.inspire.wiring import ANY_UNIT, Address, open_bus, wire_hands
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile

_GENTLE = Limits(speed=400, force_g=400)
_RATE_HZ = 50.0
_NUDGE_COUNTS = 250.0
_ARRIVED_COUNTS = 30.0
_MOVE_WITHIN_S = 10.0
_MOVES = (
    "the little finger bend",
    "the ring finger bend",
    "the middle finger bend",
    "the index finger bend",
    "the thumb bend",
    "the thumb swing toward the front of the palm",
)


def probe_hands(hardware: str | None, given: Mapping[str, object], last_id: int) -> bool:
    """Print each hand that answers, and return whether any did. Without `hardware`, try what the address allows."""
    address = Address.parse(dict(given), "the address")
    found = False
    problem = ""
    for wire in _wires_to_try(hardware, address):
        bus = open_bus(wire, address)
        with closing(bus.link):
            for hand_id in _ids_to_try(wire, address, last_id):
                try:
                    lines = _state(WiredHand(bus, hand_id))
                except UnknownHandError as error:
                    raise ConfigError(f"{bus.link.name}, id {hand_id}: {error}") from None
                except LinkError as error:
                    if error.__cause__:  # The port or the connection itself.
                        raise ConfigError(f"{bus.link.name}: {error}") from None
                    problem = str(error).partition(". ")[0]
                    continue
                found = True
                typer.echo("\n".join([f"A hand answers: {_arguments(wire, address, hand_id)}", *lines]))
    if not found:
        typer.echo(f"No hand answers: {problem}. Check the power, the wiring and --baud, or raise --last-id.")
    return found


def identify_hand(wire: str, given: Mapping[str, object]) -> bool:
    """Nudge each channel under the driver's own rules, and return whether the operator saw what was expected."""
    address = Address.parse(dict(given), "the address")
    ((bus, hands),) = wire_hands(wire, {"tested": address}).items()
    hand = hands["tested"]
    with closing(bus.link):
        try:
            typer.echo("\n".join(_state(hand)))
        except LinkError as error:
            raise ConfigError(f"{hand.name}: {error}") from None
        if not typer.confirm(
            "The hand will open, then move one motor at a time. Is it empty, and clear of everything?"
        ):
            return False
        # The two sides are near mirror images, so either model serves for moves this small.
        counts = CountMap(load_hand(load_profile("inspire"), "right"))
        driver = InspireDriver(hand, _GENTLE, ThumbClearance(counts))
        thread = BusThread([driver], _RATE_HZ)
        thread.start()
        try:
            side = _ask_about_each_move(driver)
        finally:
            thread.end()
            thread.join()
    if side:
        typer.echo(f"All is as expected. Launch with: side:={side} {_arguments(wire, address, address.hand_id)}")
    return bool(side)


def _wires_to_try(hardware: str | None, address: Address) -> list[str]:
    if hardware:
        return [hardware]
    return ["tcp"] if address.host else ["serial", "rtu"]


def _ids_to_try(wire: str, address: Address, last_id: int) -> list[int]:
    if address.hand_id:
        return [address.hand_id]
    if wire == "tcp":
        return [ANY_UNIT]
    return list(range(1, last_id + 1))


def _ask_about_each_move(driver: InspireDriver) -> str:
    """Return the side, or nothing if a move went wrong."""
    driver.enable()
    opened = np.full(6, float(OPEN))
    for channel, move in enumerate(_MOVES):
        nudged = opened.copy()
        nudged[channel] -= _NUDGE_COUNTS
        if not (_reach(driver, opened) and _reach(driver, nudged)):
            typer.echo(f"The hand did not get there. {driver.problem or driver.state.value}")
            return ""
        if not typer.confirm(f"Did {move}?", default=None):
            typer.echo(f"Channel {channel} is not {CHANNELS[channel]} as the RH56's manual has it. Do not drive it.")
            return ""
    _reach(driver, opened)
    side = ""
    while side not in SIDES:
        side = typer.prompt("Is the hand that moved a left or a right one?").strip().lower()
    return side


def _reach(driver: InspireDriver, counts: Array) -> bool:
    deadline_s = time.monotonic() + _MOVE_WITHIN_S
    while time.monotonic() < deadline_s and driver.state not in (State.FAULT, State.FROZEN, State.RECONNECTED):
        driver.command(counts)
        time.sleep(0.02)
        distance = np.abs(counts - driver.readings.position).max()
        if driver.state is State.FOLLOWING and distance < _ARRIVED_COUNTS:
            return True
    return False


def _state(hand: WiredHand) -> list[str]:
    hand.survey()
    rows = zip(hand.read_angles(), by_channel(hand.health).items(), strict=True)
    lines = [f"  {channel:<15}{angle:5.0f} counts, {text}" for angle, (channel, text) in rows]
    return [f"  byte layout: {hand.byte_layout}", *lines]


def _arguments(wire: str, address: Address, hand_id: int | None) -> str:
    values = address.model_dump(exclude_defaults=True)
    if wire != "tcp":
        values["hand_id"] = hand_id
    return " ".join([f"hardware:={wire}", *(f"{name}:={value}" for name, value in values.items())])
