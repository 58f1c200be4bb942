"""Follows the app's stream, and connects again whenever it ends or falls silent. It listens on no port."""

from __future__ import annotations

import math
import socket
import threading
import time
from collections import deque
from typing import Any

from hand_retarget.core.errors import ConfigError
from hand_retarget.trackers.bridge import Bridge, Connection, Sink
from hand_retarget.trackers.installing import missing_extra
from hand_retarget.trackers.pace import STALL_S, Pace
from hand_retarget.trackers.vision_pro.updates import METHOD, Changes, request, update_type

PORT = 12345
SILENT_S = 3.0
_RETRY_S = 0.5
_POLL_S = 0.004
_MOST_HZ = 200.0
"""The app sleeps for 5 ms between two updates."""
_CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


class VisionPro(Bridge):
    """Connects to the app. A second thread drains the stream and keeps the newest update, so no backlog gathers."""

    def __init__(self, connection: Connection, sink: Sink) -> None:
        super().__init__(sink)
        if not connection.tracker_host:
            raise ConfigError("Give the address that the Vision Pro's app shows as tracker_host.")
        try:
            import grpc

            self._update = update_type()
        except ImportError as error:
            raise missing_extra("avp", error) from error
        self._grpc = grpc
        self._address = connection.tracker_host, connection.tracker_port or PORT
        self._newest = deque[tuple[bytes, float]](maxlen=1)
        self._heard_s = -math.inf
        self.greeting = f"Connecting to {connection.tracker_host}. Start the app Tracking Streamer there."

    def run(self) -> None:
        while not self.closing.is_set():
            try:
                self._connect()
            except OSError as error:
                self.sink.refuse(f"The Vision Pro cannot be reached: {error.strerror}. Check tracker_host.")
            self.closing.wait(_RETRY_S)

    def _connect(self) -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as route:
            route.connect(self._address)  # This sends nothing. It only finds both ends' addresses.
            greeting = request(self._update, route.getsockname()[0])
            host, port = route.getpeername()
        with self._grpc.insecure_channel(f"{host}:{port}", _CHANNEL_OPTIONS) as channel:
            self._heard_s = time.monotonic()
            stream = channel.unary_stream(METHOD)(greeting)
            reader = threading.Thread(target=self._drain, args=(stream,), daemon=True)
            reader.start()
            self._follow(reader)
            stream.cancel()
            reader.join()

    def _drain(self, stream: Any) -> None:
        pace = Pace(_MOST_HZ, self.sink)
        try:
            for content in stream:
                self._heard_s = time.monotonic()
                if pace.admits(self._heard_s):
                    self._newest.append((content, self._heard_s))
        except self._grpc.RpcError:
            if not self.closing.is_set():
                self.sink.refuse("The app does not answer. Start Tracking Streamer, and check tracker_host.")

    def _follow(self, reader: threading.Thread) -> None:
        changes = Changes()
        last_s = -math.inf
        while reader.is_alive() and not self.closing.wait(_POLL_S):
            if time.monotonic() - self._heard_s >= SILENT_S:
                return
            if not self._newest:
                continue
            content, arrived_s = self._newest.pop()
            if time.monotonic() - last_s > STALL_S:
                changes = Changes()  # A hand that moved and was lost meanwhile would seem to be there now.
            last_s = arrived_s
            with self.sink.checking():
                self.sink.take(changes.read(self._update.FromString(content)))
