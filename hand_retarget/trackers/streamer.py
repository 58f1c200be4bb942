"""Hand Tracking Streamer, an app for the Quest that sends lines of text in Unity's axes, by TCP or UDP."""

from __future__ import annotations

import math
import re
import selectors
import socket
import time

import numpy as np

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.robot.transforms import Array, apply, from_poses
from hand_retarget.trackers.bridge import LOOPBACK, Bridge, Connection, Sample, Sink, checked, checked_pose

TCP_PORT, UDP_PORT = 8000, 9000
_LINE = re.compile(r"\s*(?:(left|right) (wrist|landmarks)|head (pose))\s*(?:\|[^:]*)?:\s*,?(.*)", re.IGNORECASE)
_COUNTS = {"wrist": 7, "landmarks": 63, "pose": 7}
_FRESH_S, _HANDOVER_S, _LONGEST_LINE, _MOST_CLIENTS = 0.2, 2.0, 4096, 8


class Lines:
    """A hand comes as two lines: the wrist in the world, and then the landmarks in the wrist's frame."""

    def __init__(self) -> None:
        self._wrists = dict[str, tuple[Array, float]]()

    def read(self, line: str, now_s: float) -> Sample:
        """Return what a line completes."""
        if not (match := _LINE.fullmatch(line)):
            raise InputError("A line has none of the labels `Left wrist:`, `Right landmarks:` or `Head pose:`.")
        side, kind = (match[1] or "").lower(), (match[2] or match[3]).lower()
        wrist, wrist_s = self._wrists.pop(side, (None, -math.inf))
        try:
            values = np.array(match[4].rstrip(", \r").split(","), dtype=np.float64).reshape(_COUNTS[kind])
        except ValueError:
            raise InputError(f"A {kind} line does not have {_COUNTS[kind]} numbers.") from None
        if kind == "pose":
            return Sample({}, checked_pose(values, "A head line"))
        if kind == "wrist":
            self._wrists[side] = checked_pose(values, "A wrist line"), now_s
            return Sample({})
        if wrist is None or now_s - wrist_s > _FRESH_S:
            raise InputError("A landmarks line has no wrist line before it.")
        return Sample({side: apply(from_poses(wrist), checked(values, "A landmarks line").reshape(-1, 3))})


class Streamer(Bridge):
    """The app has no password, so the first machine to send is the only one heard until it falls silent."""

    def __init__(self, connection: Connection, sink: Sink) -> None:
        super().__init__(sink)
        host, port = connection.tracker_host or LOOPBACK, connection.tracker_port
        self._selector, self._lines, self._partial = selectors.DefaultSelector(), Lines(), dict[socket.socket, bytes]()
        self._sender, self._heard_s, self._udp = "", -math.inf, socket.socket(type=socket.SOCK_DGRAM)
        try:
            self._tcp = socket.create_server((host, TCP_PORT if port is None else port))
            self._udp.bind((host, UDP_PORT if port is None else self._tcp.getsockname()[1]))
        except OSError as error:
            raise ConfigError(
                f"Cannot listen on {host}: {error.strerror}. Check tracker_host and tracker_port."
            ) from error
        self._selector.register(self._tcp, selectors.EVENT_READ, (self._accept, self._tcp))
        self._selector.register(self._udp, selectors.EVENT_READ, (self._receive_packet, self._udp))
        self.ports = tcp, udp = self._tcp.getsockname()[1], self._udp.getsockname()[1]
        self.greeting = (
            f"Listening on {host}, TCP port {tcp} and UDP port {udp}. By USB: adb reverse tcp:{tcp} tcp:{tcp}"
        )

    def run(self) -> None:
        while not self.closing.is_set():
            for key, _ in self._selector.select(0.1):
                key.data[0](*key.data[1:])
        self._selector.close()
        for one in (self._tcp, self._udp, *self._partial):
            one.close()

    def _accept(self, server: socket.socket) -> None:
        client, (host, _) = server.accept()
        if len(self._partial) >= _MOST_CLIENTS:
            self.sink.refuse("There are too many connections.")
            return client.close()
        self._partial[client] = b""
        self._selector.register(client, selectors.EVENT_READ, (self._receive_stream, client, host))

    def _receive_packet(self, server: socket.socket) -> None:
        packet, (host, _) = server.recvfrom(1 << 16)
        self._take(packet.split(b"\n"), host)

    def _receive_stream(self, client: socket.socket, host: str) -> None:
        try:
            received = client.recv(1 << 16)
        except OSError:
            received = b""
        *lines, self._partial[client] = (self._partial[client] + received).split(b"\n")
        self._take(lines, host)
        if is_endless := len(self._partial[client]) > _LONGEST_LINE:
            self.sink.refuse(f"A line is over {_LONGEST_LINE} bytes long.")
        if is_endless or not received:
            del self._partial[client]
            self._selector.unregister(client)
            client.close()

    def _take(self, lines: list[bytes], host: str) -> None:
        now_s = time.monotonic()
        if host != self._sender and now_s - self._heard_s < _HANDOVER_S:
            return self.sink.refuse("A second machine is sending.")
        for line in filter(bytes.strip, lines):
            with self.sink.checking():
                self.sink.take(self._lines.read(line.decode(errors="replace"), now_s))
                self._sender, self._heard_s = host, now_s
