"""Byte streams to a hand. Each opens when first used, and again after `close`. Any failure is an `OSError`."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import struct
from typing import Protocol

import serial


class Link(Protocol):
    """`name` is for messages, and `timeout_s` is how long a reply may take."""

    name: str
    timeout_s: float

    def send(self, frame: bytes) -> None:
        """Discard what has been received, then send."""

    def receive(self, timeout_s: float) -> bytes:
        """Return what arrives first, or nothing."""

    def recover(self) -> None:
        """Prepare for the next request, after one that got no reply."""

    def close(self) -> None:
        """Let go of the port or the connection."""


class SerialLink:
    """A serial port, 8N1, locked against other programs."""

    timeout_s = 0.05

    def __init__(self, port: str, baud: int) -> None:
        self.name = port
        self._port = serial.Serial(baudrate=baud, timeout=0, write_timeout=self.timeout_s, exclusive=True)
        self._port.port = port

    def send(self, frame: bytes) -> None:
        if not self._port.is_open:
            self._open()
        self._port.read(4096)
        self._port.write(frame)

    def receive(self, timeout_s: float) -> bytes:
        select.select([self._port], [], [], timeout_s)
        return bytes(self._port.read(4096))

    def recover(self) -> None:
        """The port stays open, since another hand may share it."""

    def close(self) -> None:
        self._port.close()

    def _open(self) -> None:
        if not os.path.exists(self.name):
            raise OSError("there is no such port. Plug it in; names in /dev/serial/by-id do not change")
        if not os.access(self.name, os.R_OK | os.W_OK):
            raise OSError("permission is denied. Join the group that owns the port, usually dialout")
        try:
            self._port.open()
        except Exception as error:  # pyserial lets termios's own errors through.
            raise OSError(f"it cannot be opened ({error}). Stop any other program that uses it") from error
        with contextlib.suppress(ValueError, NotImplementedError, AttributeError):  # Only some adapters have it.
            self._port.set_low_latency_mode(True)  # An FTDI adapter otherwise holds each reply for 16 ms.


class TcpLink:
    """A TCP connection. A hand's reply is sometimes late by nearly this timeout."""

    timeout_s = 0.3

    def __init__(self, host: str, port: int) -> None:
        self.name = f"{host}:{port}"
        self._address = (host, port)
        self._socket: socket.socket | None = None

    def send(self, frame: bytes) -> None:
        if self._socket is None:
            try:
                self._socket = socket.create_connection(self._address, self.timeout_s)
            except (OSError, UnicodeError) as error:
                raise OSError(f"it cannot be reached ({error}). Check the cable, the power and the address") from error
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Without this, a command left unsent by a pulled cable would be delivered when the cable returns.
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.receive(0.0)
        self._socket.sendall(frame)

    def receive(self, timeout_s: float) -> bytes:
        if self._socket is None or not select.select([self._socket], [], [], timeout_s)[0]:
            return b""
        data = self._socket.recv(4096)
        if not data:
            raise OSError("the hand closed the connection")
        return data

    def recover(self) -> None:
        """A new connection can bring no old reply."""
        self.close()

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None
