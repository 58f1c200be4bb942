"""Real pseudo-terminals and sockets, in real time."""

import io
import time
from contextlib import closing

import pytest
from rig import FIST, OPEN, PROTOCOLS, Driver, assert_safe_writes, clearance

from hand_retarget.cli.inspire_probe import identify_hand, probe_hands
from hand_retarget.core.errors import ConfigError
from hand_retarget.hardware.inspire.driver import BusThread
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.simulation.server import SimulatedServer
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.hardware.inspire.wiring import Address, wire_hands


def serve(protocol, *ids):
    return SimulatedServer(SimulatedWire(protocol, {i: SimulatedHand(remembers=10**5) for i in ids or [1]}))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_it_reconnects_after_a_pulled_cable_and_halts_at_its_end(protocol):
    def until(condition):
        deadline_s = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline_s
            driver.command(FIST)
            time.sleep(0.01)

    with serve(protocol) as server:
        ((bus, hands),) = wire_hands(protocol, {"right": server.address}).items()
        driver = Driver(hands["right"], Limits(speed=300), clearance())
        hand = server.wire.hands[1]
        thread = BusThread([driver], 60)
        thread.start()
        try:
            driver.enable()
            until(lambda: driver.safety.feedback.angles[0] < 950)
            server.plugged = False
            until(lambda: driver.safety.state.name == "DISCONNECTED")
            server.plugged = True
            until(lambda: driver.safety.feedback.angles[0] < 700)
        finally:
            thread.end()
            thread.join()
            bus.link.close()
    time.sleep(0.3)
    assert hand.angles() == driver.safety.feedback.angles.tolist() and hand.angles()[0] > 300
    assert_safe_writes(hand, Limits(speed=300))


@pytest.mark.parametrize("protocol", ["rtu", "tcp"])
def test_pymodbus_can_drive_the_simulated_hand(protocol):
    clients = pytest.importorskip("pymodbus.client")
    with serve(protocol) as server:
        place = server.address
        client = (
            clients.ModbusTcpClient(place.host, port=place.tcp_port)
            if place.host
            else clients.ModbusSerialClient(place.port)
        )
        with client:
            assert not client.write_registers(1486, [990, 980, 970, 960, 950, 0xFFFF]).isError()
            time.sleep(0.2)
            assert client.read_holding_registers(1546, count=6).registers == [990, 980, 970, 960, 950, 1000]


@pytest.mark.parametrize(
    ("wire", "left", "right", "words"),
    [
        ("serial", {}, {}, "needs a port"),
        ("tcp", {}, {}, "needs the hand's host"),
        ("rtu", {"port": "a"}, {}, "needs a hand_id"),
        ("serial", {"port": "a", "hand_id": 1}, {"port": "./a", "hand_id": 1}, "would move as one"),
        ("tcp", {"host": "127.0.0.1", "hand_id": 1}, {"host": "127.0.0.1", "hand_id": 2}, "would move as one"),
    ],
)
def test_a_missing_or_shared_address_is_refused(wire, left, right, words):
    with pytest.raises(ConfigError, match=words):
        wire_hands(wire, {"left": Address(**left), "right": Address(**right)})


def test_probe_finds_the_protocol_ids_and_layout_and_writes_nothing(capsys):
    with serve("rtu", 2, 3) as server:
        server.wire.hands[3].byte_layout = "words"
        server.wire.hands[3].errors[3] = 1
        assert probe_hands(None, {"port": server.address.port}, 3)
        out = capsys.readouterr().out
        assert not probe_hands("serial", {"port": server.address.port}, 3)
        assert not any(hand.writes for hand in server.wire.hands.values())
    assert f"hardware:=rtu port:={server.address.port} hand_id:=2" in out and "hand_id:=1" not in out
    assert "byte layout: words" in out and "38 C, stall" in out
    with pytest.raises(ConfigError, match="no such port"):
        probe_hands(None, {"port": server.address.port}, 3)


def test_a_port_in_use_is_named():
    with serve("serial") as server:
        ((bus, hands),) = wire_hands("serial", {"right": server.address}).items()
        with closing(bus.link), pytest.raises(ConfigError, match="other program"):
            assert hands["right"].read_angles().tolist() == OPEN.tolist()
            probe_hands(None, {"port": server.address.port}, 1)


@pytest.mark.parametrize(
    ("answers", "words"), [("n", "Is it empty"), ("y n", "Do not drive"), ("y " * 7 + "Left", "side:=left")]
)
def test_the_guided_test_moves_only_with_consent_and_reports_what_was_seen(monkeypatch, capsys, answers, words):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(answers.split()) + "\n"))
    with serve("tcp") as server:
        assert identify_hand("tcp", server.address.model_dump()) == ("Left" in answers)
        assert bool(server.wire.hands[1].writes) == answers.startswith("y")
    assert words in capsys.readouterr().out
