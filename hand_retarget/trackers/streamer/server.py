"""Receives the app's lines, and passes on the present pose of one headset."""

from __future__ import annotations

import math
import selectors
import socket
import time
from dataclasses import dataclass

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.trackers.bridge import LOOPBACK, Bridge, Connection, Sample, Sink
from hand_retarget.trackers.pace import Pace
from hand_retarget.trackers.streamer.broadcasts import listen_for_broadcasts
from hand_retarget.trackers.streamer.lines import Frames, parse_line
from hand_retarget.trackers.streamer.seat import Seat, Sender

TCP_PORT = 8000
UDP_PORT = 9000
MOST_CLIENTS = 64
_MOST_HZ = 100.0
"""The app waits at least 10 ms between two frames of a hand, or of the head."""
_LONGEST_LINE = 4096
_READ_BYTES = 1 << 16
_MOST_PACKETS_AT_ONCE = 256
_WAIT_S = 0.1


@dataclass
class _Client:
    sender: Sender
    partial: bytes = b""
    heard_s: float = -math.inf
    """When it last sent a line."""


class Streamer(Bridge):
    """Listens for the app by TCP and UDP.

    A connection may rightly be idle for hours, since the app says nothing of a hand that it does not see.
    """

    def __init__(self, connection: Connection, sink: Sink) -> None:
        super().__init__(sink)
        self._tcp, udp = _listen(connection)
        host, tcp_port = self._tcp.getsockname()
        udp_port = udp.getsockname()[1]
        self.ports = tcp_port, udp_port
        self._selector = selectors.DefaultSelector()
        self._watch(self._tcp)
        for listener in (udp, *listen_for_broadcasts(host, udp_port)):
            self._watch(listener)
        self._clients: dict[socket.socket, _Client] = {}
        self._seat = Seat()
        self._frames = Frames()
        self._paces = {part: Pace(_MOST_HZ, sink) for part in (*SIDES, "head")}
        self._newest: dict[str, Sample] = {}
        self.greeting = f"Listening on {host}, TCP port {tcp_port} and UDP port {udp_port}."
        if host == LOOPBACK:
            self.greeting += (
                f" By USB, choose TCP in the app and run: adb reverse tcp:{tcp_port} tcp:{tcp_port}"
                " For Wi-Fi, give this machine's address as tracker_host."
            )

    def run(self) -> None:
        while not self.closing.is_set():
            for key, _ in self._selector.select(_WAIT_S):
                with self.sink.checking():
                    self._serve(key.data)
            self._pass_on_newest()
        for key in list(self._selector.get_map().values()):
            key.data.close()
        self._selector.close()

    def _watch(self, one: socket.socket) -> None:
        one.setblocking(False)
        self._selector.register(one, selectors.EVENT_READ, one)

    def _serve(self, ready: socket.socket) -> None:
        if ready is self._tcp:
            self._accept()
        elif ready in self._clients:
            self._receive_stream(ready)
        elif ready.type == socket.SOCK_DGRAM:
            self._receive_packets(ready)

    def _accept(self) -> None:
        link, address = self._tcp.accept()
        if len(self._clients) >= MOST_CLIENTS:
            self.sink.refuse(f"There are over {MOST_CLIENTS} connections, so the longest silent was closed.")
            self._drop(min(self._clients, key=lambda one: self._clients[one].heard_s))
        self._clients[link] = _Client(Sender("tcp", *address))
        self._watch(link)

    def _drop(self, link: socket.socket) -> None:
        del self._clients[link]
        self._selector.unregister(link)
        link.close()

    def _receive_packets(self, listener: socket.socket) -> None:
        for _ in range(_MOST_PACKETS_AT_ONCE):
            try:
                packet, address = listener.recvfrom(_READ_BYTES)
            except BlockingIOError:
                return
            lines = _lines_of(packet)
            if lines and self._is_from_the_app(lines[0]):
                self._take(lines, Sender("udp", *address))

    def _receive_stream(self, link: socket.socket) -> None:
        client = self._clients[link]
        try:
            received = link.recv(_READ_BYTES)
        except OSError:
            received = b""
        whole, _, client.partial = (client.partial + received).rpartition(b"\n")
        lines = _lines_of(whole)
        if lines:
            is_new = client.heard_s == -math.inf
            if is_new and not self._is_from_the_app(lines[0]):
                self._drop(link)
                return
            client.heard_s = time.monotonic()
            self._take(lines, client.sender)
        if len(client.partial) > _LONGEST_LINE:
            self.sink.refuse(f"A line is over {_LONGEST_LINE} bytes long.")
            self._drop(link)
        elif not received:
            self._drop(link)

    def _is_from_the_app(self, first_line: bytes) -> bool:
        """Any web page can make a browser send poses here, but only inside another protocol, such as HTTP."""
        try:
            parse_line(first_line)
        except InputError:
            self.sink.refuse("A sender does not begin with one of the app's labels, so it is another program.")
            return False
        return True

    def _take(self, lines: list[bytes], sender: Sender) -> None:
        now_s = time.monotonic()
        for content in lines:
            with self.sink.checking():
                line = parse_line(content)
                if not self._seat.allows(sender, line.part, now_s):
                    raise InputError("A second sender is ignored. Stop all but one.")
                sample = self._frames.read(line, now_s)
                self._seat.give(sender, line.part, now_s)
                if sample is not None:
                    self._keep(line.part, sample, now_s)

    def _keep(self, part: str, sample: Sample, now_s: float) -> None:
        if self._paces[part].admits(now_s):
            self._newest[part] = sample
        else:
            self._newest.pop(part, None)

    def _pass_on_newest(self) -> None:
        for sample in self._newest.values():
            with self.sink.checking():
                self.sink.take(sample)
        self._newest.clear()


def _lines_of(content: bytes) -> list[bytes]:
    return [line for line in content.split(b"\n") if line.strip()]


def _listen(connection: Connection) -> tuple[socket.socket, socket.socket]:
    host = connection.tracker_host or LOOPBACK
    port = connection.tracker_port
    udp = socket.socket(type=socket.SOCK_DGRAM)
    try:
        udp.bind((host, UDP_PORT if port is None else port))
        return socket.create_server((host, TCP_PORT if port is None else port)), udp
    except OSError as error:
        udp.close()
        raise ConfigError(f"Cannot listen on {host}: {error.strerror}. Check tracker_host and tracker_port.") from error
