"""`hand-retarget inspire`: first contact with a hand, and a simulated one to try it on."""

from __future__ import annotations

import contextlib
import time
from typing import Annotated

import typer

from hand_retarget.cli.options import Duration
from hand_retarget.core.errors import ConfigError, check_choice

app = typer.Typer(help="Find and try an Inspire hand.", no_args_is_help=True, rich_markup_mode=None)

Hardware = Annotated[str | None, typer.Option(metavar="serial|rtu|tcp", help="EB 90 frames, Modbus RTU or Modbus TCP.")]
SerialPort = Annotated[str, typer.Option(metavar="DEVICE", help="The serial port.")]
Baud = Annotated[int, typer.Option(metavar="N", help="The serial port's rate.")]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The hand's address, for Modbus TCP.")]
TcpPort = Annotated[int, typer.Option(metavar="N", help="Its Modbus TCP port.")]
HandId = Annotated[int | None, typer.Option(metavar="N", help="The hand's id.")]


@app.command()
def probe(
    hardware: Hardware = None,
    port: SerialPort = "",
    baud: Baud = 115200,
    host: Host = "",
    tcp_port: TcpPort = 6000,
    hand_id: HandId = None,
    last_id: Annotated[int, typer.Option(min=1, max=254, metavar="N", help="Try the ids from 1 to this.")] = 10,
) -> None:
    """List the hands that answer, with their state. It only reads.

    Exit status: 0 a hand answered, 1 none did, 2 bad input.
    """
    from hand_retarget.cli.inspire_probe import probe_hands

    address = {"port": port, "baud": baud, "host": host, "tcp_port": tcp_port, "hand_id": hand_id}
    if not probe_hands(hardware, address, last_id):
        raise typer.Exit(1)


@app.command()
def identify(
    hardware: Hardware = None,
    port: SerialPort = "",
    baud: Baud = 115200,
    host: Host = "",
    tcp_port: TcpPort = 6000,
    hand_id: HandId = None,
) -> None:
    """Move each motor a little, and ask which hand moved, and which way.

    Exit status: 0 all is as expected, 1 something is not, 2 bad input.
    """
    from hand_retarget.cli.inspire_probe import identify_hand

    address = {"port": port, "baud": baud, "host": host, "tcp_port": tcp_port, "hand_id": hand_id}
    likely = "tcp" if host else "serial"
    if not identify_hand(hardware or likely, address):
        raise typer.Exit(1)


@app.command()
def simulate(
    hardware: Hardware = "serial",
    hands: Annotated[int, typer.Option(min=1, max=2, metavar="N", help="Hands on the serial bus.")] = 1,
    duration_s: Duration = None,
) -> None:
    """Serve a simulated hand on a pseudo-terminal or on loopback, until Ctrl-C."""
    from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
    from hand_retarget.hardware.inspire.simulation.server import SimulatedServer
    from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
    from hand_retarget.hardware.inspire.wiring import WIRES

    check_choice("hardware", hardware, WIRES)
    if hardware == "tcp" and hands > 1:
        raise ConfigError("A TCP address is one hand. Run this twice for two.")
    wire = SimulatedWire(str(hardware), {hand_id: SimulatedHand() for hand_id in range(1, hands + 1)})
    with SimulatedServer(wire) as server, contextlib.suppress(KeyboardInterrupt):
        words = (f"{name}:={value}" for name, value in server.address.model_dump(exclude_unset=True).items())
        typer.echo(f"Serving: hardware:={hardware} {' '.join(words)}")
        time.sleep(1e9 if duration_s is None else duration_s)
