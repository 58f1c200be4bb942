"""The vectors are the manuals' own, and others calculated from their rules."""

import random
import struct

import pytest
from rig import PROTOCOLS, Rig

from hand_retarget.core.errors import LinkError
from hand_retarget.hardware.inspire.device import WiredHand
from hand_retarget.hardware.inspire.protocols import Eb90, ModbusRtu, ModbusTcp
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire

H = bytes.fromhex
EVERY_PROTOCOL = pytest.mark.parametrize("protocol", PROTOCOLS)


def words(*values):
    return struct.pack(f"<{len(values)}h", *values)


POSE = words(100, 100, 100, 100, 1000, 0)
OUT_OF_RANGE = words(100, 100, 100, 100, 2000, 0)


@pytest.mark.parametrize(
    ("protocol", "hand_id", "address", "content", "frame"),
    [
        (Eb90, 1, 1546, 12, "EB 90 01 04 11 0A 06 0C 32"),
        (Eb90, 2, 1546, 12, "EB 90 02 04 11 0A 06 0C 33"),
        (Eb90, 1, 1582, 12, "EB 90 01 04 11 2E 06 0C 56"),
        (Eb90, 1, 1606, 18, "EB 90 01 04 11 46 06 12 74"),
        (Eb90, 1, 1486, POSE, "EB 90 01 0F 12 CE 05 64 00 64 00 64 00 64 00 E8 03 00 00 70"),
        (Eb90, 1, 1486, OUT_OF_RANGE, "EB 90 01 0F 12 CE 05 64 00 64 00 64 00 64 00 D0 07 00 00 5C"),
        (Eb90, 1, 1486, words(1000) * 6, "EB 90 01 0F 12 CE 05 E8 03 E8 03 E8 03 E8 03 E8 03 E8 03 77"),
        (Eb90, 1, 1486, words(500, 500, -1, 0, 500, 500), "EB90010F12CE05 F401 F401 FFFF 0000 F401 F401 C7"),
        (Eb90, 1, 1492, words(600), "EB 90 01 05 12 D4 05 58 02 4B"),
        (Eb90, 1, 1522, words(500) * 6, "EB 90 01 0F 12 F2 05 F4 01 F4 01 F4 01 F4 01 F4 01 F4 01 D7"),
        (Eb90, 1, 1498, words(300) * 6, "EB 90 01 0F 12 DA 05 2C 01 2C 01 2C 01 2C 01 2C 01 2C 01 0F"),
        (Eb90, 1, 1004, b"\1", "EB 90 01 04 12 EC 03 01 07"),
        (Eb90, 1, 1005, b"\1", "EB 90 01 04 12 ED 03 01 08"),
        (ModbusRtu, 1, 1546, 12, "01 03 06 0A 00 06 E5 42"),
        (ModbusRtu, 1, 1486, POSE, "01 10 05 CE 00 06 0C 00 64 00 64 00 64 00 64 03 E8 00 00 68 3F"),
        (ModbusRtu, 1, 1004, b"\1", "01 06 03 EC 00 01 89 BB"),
        (ModbusRtu, 1, 1606, 6, "01 03 06 46 00 03 E4 96"),
        (ModbusTcp, 255, 1546, 12, "00 01 00 00 00 06 FF 03 06 0A 00 06"),
        (ModbusTcp, 255, 1486, POSE, "00 01 00 00 00 13 FF 10 05 CE 00 06 0C 00 64 00 64 00 64 00 64 03 E8 00 00"),
        (ModbusTcp, 255, 1004, b"\1", "00 01 00 00 00 06 FF 06 03 EC 00 01"),
        (ModbusTcp, 255, 1606, 6, "00 01 00 00 00 06 FF 03 06 46 00 03"),
    ],
)
def test_requests(protocol, hand_id, address, content, frame):
    build = protocol().read if isinstance(content, int) else protocol().write
    assert build(hand_id, address, content).frame == H(frame)


@pytest.mark.parametrize(
    ("protocol", "address", "content", "reply", "data"),
    [
        (Eb90, 1546, 12, "90 EB 01 0F 11 0A 06 64 00 64 00 64 00 64 00 E8 03 00 00 AC", POSE),
        (Eb90, 1546, 12, "90 EB 01 0F 11 0A 06 64 00 64 00 64 00 64 00 D0 07 00 00 98", OUT_OF_RANGE),
        (Eb90, 1582, 12, "90EB010F112E06 90EB 0000 0000 0000 0000 ECFF BB", words(-5232, 0, 0, 0, 0, -20)),
        (Eb90, 1486, POSE, "90 EB 01 04 12 CE 05 01 EB", b"\1"),
        (Eb90, 1005, b"\1", "90 EB 01 04 12 ED 03 00 07", b"\0"),
        (Eb90, 1005, b"\1", "90 EB 01 04 12 ED 03 FF 06", b"\xff"),
        (ModbusRtu, 1546, 12, "01 03 0C 00 64 00 64 00 64 00 64 03 E8 00 00 36 FD", POSE),
        (ModbusRtu, 1486, POSE, "01 10 05 CE 00 06 21 38", b""),
        (ModbusTcp, 1546, 12, "00 01 00 00 00 0F FF 03 0C 00 64 00 64 00 64 00 64 03 E8 00 00", POSE),
        (ModbusTcp, 1486, POSE, "00 01 00 00 00 06 FF 10 05 CE 00 06", b""),
        (ModbusTcp, 1486, POSE, "00 02 00 00 00 06 01 10 05 CE 00 06", b""),
    ],
)
def test_replies(protocol, address, content, reply, data):
    request = (protocol().read if isinstance(content, int) else protocol().write)(1, address, content)
    assert request.find(H(reply)) == request.find(request.frame + H(reply) + b"\xeb") == data
    assert all(request.find(H(reply)[:size]) is None for size in range(len(H(reply))))


@pytest.mark.parametrize(("protocol", "framer"), [("rtu", "FramerRTU"), ("tcp", "FramerSocket")])
def test_driver_and_simulator_frame_modbus_as_pymodbus_does(protocol, framer):
    framers, pdu = map(pytest.importorskip, ("pymodbus.framer", "pymodbus.pdu"))
    pdus = pytest.importorskip("pymodbus.pdu.register_message")
    chance = random.Random(0)
    framer = getattr(framers, framer)(pdu.DecodePDU(False))
    ours = PROTOCOLS[protocol]()
    for turn in range(100):
        values = [chance.randrange(1001) for _ in range(6)]
        hand_id = chance.randrange(1, 248)
        wire = SimulatedWire(protocol, {hand_id: SimulatedHand(values)})
        exchanges = [
            (
                ours.read(hand_id, 1546, 12),
                pdus.ReadHoldingRegistersRequest(address=1546, count=6),
                pdus.ReadHoldingRegistersResponse(registers=values),
                words(*values),
            ),
            (
                ours.write(hand_id, 1486, words(*values)),
                pdus.WriteMultipleRegistersRequest(address=1486, registers=values),
                pdus.WriteMultipleRegistersResponse(address=1486, count=6),
                b"",
            ),
            (
                ours.write(hand_id, 1004, b"\1"),
                pdus.WriteSingleRegisterRequest(address=1004, registers=[1]),
                pdus.WriteSingleRegisterResponse(address=1004, registers=[1]),
                b"",
            ),
        ]
        for transaction, (request, asked, answered, data) in enumerate(exchanges, start=3 * turn + 1):
            asked.dev_id = hand_id
            answered.dev_id = hand_id
            asked.transaction_id = transaction
            answered.transaction_id = transaction
            assert request.frame == framer.buildFrame(asked)
            assert request.find(framer.buildFrame(answered)) == data
            wire.feed(framer.buildFrame(asked), 0.0)
            assert wire.replies.popleft()[1] == framer.buildFrame(answered)


@EVERY_PROTOCOL
def test_among_arbitrary_bytes_a_reply_is_found_if_and_only_if_it_is_there(protocol):
    chance = random.Random(0)
    for _ in range(3000):
        values = [chance.randrange(1001) for _ in range(6)]
        request = PROTOCOLS[protocol]().read(1, 1546, 12)
        wire = SimulatedWire(protocol, {1: SimulatedHand(values)})
        wire.feed(request.frame, 0.0)
        reply = wire.replies[0][1]
        noise = chance.randbytes(chance.randrange(60))
        assert request.find(noise) is None
        assert request.find(noise + reply + chance.randbytes(9)) == words(*values)
        if protocol != "tcp":  # TCP has its own checksum, below this layer.
            place = chance.randrange(len(reply))
            damaged = reply[:place] + bytes([reply[place] ^ chance.randrange(1, 256)]) + reply[place + 1 :]
            assert request.find(damaged) is None
            assert request.find(damaged + reply) == words(*values)
        wire.feed(noise + request.frame, 0.0)


def test_a_modbus_exception_is_reported():
    with pytest.raises(LinkError, match="Modbus exception 2"):
        ModbusRtu().read(1, 1546, 12).find(H("01 83 02 C0 F1"))


@pytest.mark.parametrize(("layout", "setting"), [("packed", "auto"), ("words", "auto"), ("swapped", "swapped")])
def test_each_byte_layout_puts_a_fault_on_its_channel(layout, setting):
    rig = Rig("rtu")
    rig.hand.byte_layout = layout
    rig.hand.errors[4] = 4
    device = WiredHand(rig.bus, 1, setting)
    for read in device.health_reads:
        read()
    assert (device.byte_layout, device.health.errors) == (layout, (0, 0, 0, 0, 4, 0))
    assert list(device.health.temperatures_c) == rig.hand.temperatures_c


def test_late_forces_never_pass_for_angles():
    rig = Rig("rtu")
    device = rig.driver.device
    device.read_angles()
    rig.wire.replies.append((rig.now_s + 0.07, b""))  # The line stalls past the timeout.
    with pytest.raises(LinkError):
        device.read_forces()
    assert device.read_angles().tolist() == [1000] * 6


@pytest.mark.parametrize(("address", "value"), [(1005, 1), (1006, 1), (1000, 2), (1486, -1), (1486, 1001), (1522, 0)])
def test_no_other_register_or_value_can_be_written(address, value):
    rig = Rig()
    with pytest.raises(ValueError, match="may not be written"):
        rig.driver.device._write_block(address, [value] * 6)
    assert not rig.hand.writes
