"""Serves a simulated wire on a pseudo-terminal, or on a TCP port of the loopback interface."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import tempfile
import threading
import time
import tty
from pathlib import Path

from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.hardware.inspire.wiring import Address

LOOPBACK = "127.0.0.1"
_LONGEST_WAIT_S = 0.02
"""The thread looks this often whether it should end, or has been unplugged."""


class SimulatedServer:
    """A thread that answers one driver until `close`.

    Args:
        wire: The hands, and the protocol that they speak.
        on_loopback: Carry a serial protocol over a TCP port too, in place of a pseudo-terminal.

    Attributes:
        address: Where a driver finds the first hand.
        plugged: Clear it to pull the cable, and set it to put it back.
    """

    def __init__(self, wire: SimulatedWire, on_loopback: bool = False) -> None:
        self.wire = wire
        self.plugged = True
        self._closing = False
        self._resources = contextlib.ExitStack()
        self._connection = contextlib.ExitStack()
        self._stream: int | None = None
        self._listener: socket.socket | None = None
        if on_loopback or wire.protocol == "tcp":
            self._listener = self._resources.enter_context(socket.create_server((LOOPBACK, 0)))
            self.address = Address(host=LOOPBACK, tcp_port=self._listener.getsockname()[1])
        else:
            folder = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="inspire-"))
            self.address = Address(port=str(Path(folder, "port")), hand_id=min(wire.hands))
            self._open_terminal()
        self._thread = threading.Thread(target=self._serve, name="simulated hand", daemon=True)
        self._thread.start()

    def __enter__(self) -> SimulatedServer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def has_client(self) -> bool:
        """Whether a driver is connected to the TCP port."""
        return self._listener is not None and self._stream is not None

    def close(self) -> None:
        """Stop serving."""
        self._closing = True
        self._thread.join()
        self._disconnect()
        self._resources.close()

    def _serve(self) -> None:
        while not self._closing:
            if not self.plugged:
                self._disconnect()
            elif self._stream is None and self._listener is None:
                self._open_terminal()
            try:
                self._exchange()
            except OSError:
                self._disconnect()

    def _exchange(self) -> None:
        """Wait for a driver, for a request or for a reply's time, and deal with whichever comes."""
        sources = [source for source in (self._stream, self._listener) if source is not None]
        ready, _, _ = select.select(sources, [], [], self._wait_s())
        if self._listener is not None and self._listener in ready:
            self._accept(self._listener)
            return
        if self._stream is None:
            return
        if ready:
            request = os.read(self._stream, 4096)
            if not request:
                raise ConnectionResetError
            self.wire.feed(request, time.monotonic())
        replies = self.wire.replies
        while replies and self._wait_s() == 0.0:
            _, reply = replies.popleft()
            os.write(self._stream, reply)

    def _wait_s(self) -> float:
        """Return the time until the next reply is due, up to `_LONGEST_WAIT_S`."""
        if not self.wire.replies:
            return _LONGEST_WAIT_S
        due_s, _ = self.wire.replies[0]
        return min(max(due_s - time.monotonic(), 0.0), _LONGEST_WAIT_S)

    def _accept(self, listener: socket.socket) -> None:
        """A new driver takes the place of the last."""
        self._disconnect()
        client, _ = listener.accept()
        self._connection.enter_context(client)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._stream = client.fileno()

    def _open_terminal(self) -> None:
        self._stream, terminal = os.openpty()
        tty.setraw(terminal)
        os.symlink(os.ttyname(terminal), self.address.port)
        self._connection.callback(os.close, self._stream)
        self._connection.callback(os.close, terminal)
        self._connection.callback(os.unlink, self.address.port)

    def _disconnect(self) -> None:
        self._connection.close()
        self._stream = None
        self.wire.reset()
