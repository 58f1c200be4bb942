"""The hands' side of a wire: requests in, and replies out at the times that they would come."""

from __future__ import annotations

import random
import struct
from collections import deque
from collections.abc import Mapping

from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand

FAULTS = ("ignored", "dropped", "split", "late", "corrupt", "foreign", "noise", "repeated")
TURN_AROUND_S = 0.002
SERIAL_BYTE_S = 10 / 115200
_BYTE_REGISTERS = range(1606, 1624)


def _crc_of_byte(value: int) -> int:
    for _ in range(8):
        value = (value >> 1) ^ (0xA001 * (value & 1))
    return value


_CRC_TABLE = [_crc_of_byte(value) for value in range(256)]


def _with_crc(body: bytes) -> bytes:
    crc = 0xFFFF
    for byte in body:
        crc = (crc >> 8) ^ _CRC_TABLE[(crc ^ byte) & 0xFF]
    return body + struct.pack("<H", crc)


class SimulatedWire:
    """Hands by id, on `serial`, `rtu` or `tcp`. Each name put in `faults` spoils one exchange."""

    def __init__(self, protocol: str, hands: Mapping[int, SimulatedHand], seed: int = 0) -> None:
        self.protocol = protocol
        self.hands = dict(hands)
        self.faults: deque[str] = deque()
        self.replies: deque[tuple[float, bytes]] = deque()
        """Bytes, and when they are due. They leave in order."""
        self._random = random.Random(seed)
        self._received = b""
        self._byte_s = 0.0 if protocol == "tcp" else SERIAL_BYTE_S

    def reset(self) -> None:
        """Forget what was under way, as when a cable is pulled."""
        self._received = b""
        self.replies.clear()

    def feed(self, data: bytes, now_s: float) -> None:
        """Take bytes from the host, and answer each whole request among them."""
        self._received += data
        while (size := self._request_size()) and len(self._received) >= size:
            request = self._received[:size]
            if not self._is_intact(request):
                self._received = self._received[1:]
                continue
            self._received = self._received[size:]
            fault = self.faults.popleft() if self.faults else ""
            if fault != "ignored" and (reply := self._answer(request)):
                self._schedule(reply, fault, now_s + TURN_AROUND_S + self._byte_s * (size + len(reply)))

    def _request_size(self) -> int:
        head = self._received
        if len(head) < 8:
            return 0
        if self.protocol == "serial":
            return head[3] + 5 if head[:2] == b"\xeb\x90" else 1
        if self.protocol == "tcp":
            return 6 + head[5]
        return 9 + head[6] if head[1] == 16 else 8

    def _is_intact(self, request: bytes) -> bool:
        if self.protocol == "serial":
            return len(request) >= 9 and request[-1] == sum(request[2:-1]) & 0xFF
        return len(request) >= 12 if self.protocol == "tcp" else request == _with_crc(request[:-2])

    def _answer(self, request: bytes) -> bytes:
        if self.protocol == "tcp":
            unit = _modbus(next(iter(self.hands.values())), request[7:])
            return request[:4] + struct.pack(">H", len(unit) + 1) + request[6:7] + unit
        hand = self.hands.get(request[2 if self.protocol == "serial" else 0])
        if hand is None:
            return b""
        if self.protocol == "rtu":
            return _with_crc(request[:1] + _modbus(hand, request[1:-2]))
        address = request[5] | request[6] << 8
        data = b"\x01"
        if request[4] == 0x11:
            data = hand.read(address, min(request[7], 252))
        else:
            hand.write(address, request[7:-1])
        return _with_sum(bytes([request[2], len(data) + 3]) + request[4:7] + data)

    def _schedule(self, reply: bytes, fault: str, due_s: float) -> None:
        chance = self._random
        cut = chance.randrange(1, len(reply))
        if fault == "split":
            self.replies.extend([(due_s, reply[:cut]), (due_s + chance.uniform(0.001, 0.03), reply[cut:])])
        elif fault == "late":
            self.replies.append((due_s + chance.uniform(0.03, 0.4), reply))
        elif fault == "corrupt":
            self.replies.append(
                (due_s, reply[:cut] + bytes([reply[cut] ^ chance.randrange(1, 256)]) + reply[cut + 1 :])
            )
        elif fault == "foreign":
            self.replies.extend([(due_s, self._anothers(reply)), (due_s + 0.003, reply)])
        elif fault == "noise":
            self.replies.append((due_s, chance.randbytes(cut) + reply[:cut] + reply))
        elif fault == "repeated":
            self.replies.extend([(due_s, reply), (due_s + 0.001, reply)])
        elif fault != "dropped":
            self.replies.append((due_s, reply))

    def _anothers(self, reply: bytes) -> bytes:
        """Return a valid reply of the same form from another id or transaction, with zeros for data: a fist."""
        if self.protocol == "serial":
            return _with_sum(bytes([reply[2] ^ 0x40]) + reply[3:7] + bytes(len(reply) - 8))
        if self.protocol == "rtu":
            return _with_crc(bytes([reply[0] ^ 0x40]) + reply[1:3] + bytes(len(reply) - 5))
        return bytes([reply[0] ^ 0x40]) + reply[1:9] + bytes(len(reply) - 9)


def _with_sum(body: bytes) -> bytes:
    return b"\x90\xeb" + body + bytes([sum(body) & 0xFF])


def _modbus(hand: SimulatedHand, unit: bytes) -> bytes:
    function, address, count = struct.unpack(">BHH", unit[:5])
    if function == 3 and count <= 125:
        layout = hand.byte_layout if address in _BYTE_REGISTERS else "packed"
        data = hand.read(address, 2 * count)
        words = data[:count] if layout == "words" else struct.unpack(f"{'><'[layout == 'packed']}{count}H", data)
        return struct.pack(f">BB{count}H", 3, 2 * count, *words)
    if function == 6:
        hand.write(address, struct.pack("<H", count))
    elif function == 16 and len(unit) == 6 + 2 * count:
        hand.write(address, struct.pack(f"<{count}H", *struct.unpack(f">{count}H", unit[6:])))
    else:
        return bytes([function | 0x80, 1])
    return unit[:5]
