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

_HOST = "127.0.0.1"


class SimulatedServer:
    """A thread that answers until `close`. Clear `plugged` to pull the cable, and set it to put it back."""

    def __init__(self, wire: SimulatedWire) -> None:
        self.wire = wire
        self.plugged = True
        self._resources = contextlib.ExitStack()
        self._connection = contextlib.ExitStack()
        self._stream: int | None = None
        self._listener: socket.socket | None = None
        if wire.protocol == "tcp":
            self._listener = self._resources.enter_context(socket.create_server((_HOST, 0)))
            self.address = Address(host=_HOST, tcp_port=self._listener.getsockname()[1])
        else:
            folder = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="inspire-"))
            self.address = Address(port=str(Path(folder, "port")), hand_id=min(wire.hands))
            self._open_terminal()
        self._thread = threading.Thread(target=self._serve, name="simulated hand", daemon=True)
        self._closing = False
        self._thread.start()

    def __enter__(self) -> SimulatedServer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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
        replies = self.wire.replies
        wait_s = min(max(replies[0][0] - time.monotonic(), 0.0), 0.02) if replies else 0.02
        ready = select.select([one for one in (self._stream, self._listener) if one is not None], [], [], wait_s)[0]
        if self._listener is not None and self._listener in ready:
            self._disconnect()
            client = self._connection.enter_context(self._listener.accept()[0])
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._stream = client.fileno()
        elif self._stream is not None:
            if ready:
                if not (data := os.read(self._stream, 4096)):
                    raise ConnectionResetError
                self.wire.feed(data, time.monotonic())
            while replies and replies[0][0] <= time.monotonic():
                os.write(self._stream, replies.popleft()[1])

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
