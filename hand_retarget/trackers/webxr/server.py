"""Serves the page, and takes one operator's frames from it. They move a robot, so every client must show a token."""

from __future__ import annotations

import contextlib
import ipaddress
import json
import logging
import secrets
import socket
import ssl
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qs, urlsplit

import numpy as np
from pydantic import Field
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.schema import Schema
from hand_retarget.core.sides import SIDES
from hand_retarget.trackers.bridge import LOOPBACK, Bridge, Connection, Sample, Sink, checked, checked_pose

PORT, MOST_BYTES, MOST_PER_S, SILENT_S = 8012, 16_384, 300, 3.0
_TOKEN_LETTERS, _TOKEN_LENGTH, _STATUS_S = "abcdefghjkmnpqrstuvwxyz23456789", 12, 0.1
_MAKE_CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=robot -keyout key.pem -out cert.pem"
Hand = Annotated[list[float], Field(min_length=75, max_length=75)]


class Packet(Schema):
    """One frame, in WebXR's axes: each hand's 25 points and the head's pose, or null. `clutch` asks for a change."""

    left: Hand | None
    right: Hand | None
    head: Annotated[list[float], Field(min_length=7, max_length=7)] | None
    clutch: bool | None = Field(default=None, strict=True)


class WebXr(Bridge):
    """`status` returns what the page shows. `set_clutch` is also called to release it when the operator leaves."""

    def __init__(
        self, connection: Connection, sink: Sink, status: Callable[[], object], set_clutch: Callable[[bool], None]
    ) -> None:
        super().__init__(sink)
        host, port = (
            connection.tracker_host or LOOPBACK,
            PORT if connection.tracker_port is None else connection.tracker_port,
        )
        self._status, self._set_clutch, self._seat = status, set_clutch, threading.Lock()
        self._token = "".join(secrets.choice(_TOKEN_LETTERS) for _ in range(_TOKEN_LENGTH))
        tls, quiet = _tls(connection, host), logging.Logger("webxr", logging.CRITICAL)  # Faults go to the sink.
        self._scheme = "https" if tls else "http"
        try:
            self._server = serve(
                *(self._serve, host, port),
                ssl=tls,
                process_request=self._admit,
                max_size=MOST_BYTES,
                compression=None,
                close_timeout=1.0,
                logger=quiet,
            )
        except OSError as error:
            raise ConfigError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Check tracker_host and tracker_port."
            ) from error
        port, shown = self._server.socket.getsockname()[1], socket.gethostname() if host == "0.0.0.0" else host
        self.url = f"{self._scheme}://{shown}:{port}/?token={self._token}"
        self.greeting = f"Open {self.url} in the headset's browser."
        self.greeting += f" By USB, first run: adb reverse tcp:{port} tcp:{port}" * _is_loopback(host)

    def run(self) -> None:
        self._server.serve_forever()

    def close(self) -> None:
        self.closing.set()
        self._server.shutdown()
        super().close()

    def _admit(self, client: ServerConnection, request: Request) -> Response | None:
        address, headers = urlsplit(request.path), request.headers
        if address.path not in ("/", "/poses"):
            return client.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        if not secrets.compare_digest(parse_qs(address.query).get("token", [""])[0].encode(), self._token.encode()):
            self.sink.refuse("A client lacks the token.")
            return client.respond(HTTPStatus.FORBIDDEN, "Open the whole address that was printed, with its token.\n")
        if address.path == "/":
            return _page(client)
        if headers.get_all("Origin") != [f"{self._scheme}://{host}" for host in headers.get_all("Host")[:1] or [""]]:
            self.sink.refuse("A client is a page of another origin.")
            return client.respond(HTTPStatus.FORBIDDEN, "Only this server's own page may connect.\n")
        return None

    def _serve(self, client: ServerConnection) -> None:
        if not self._seat.acquire(blocking=False):
            self.sink.refuse("A second operator tried to connect.")
            return client.close(CloseCode.TRY_AGAIN_LATER, "Another operator is connected.")
        try:
            with contextlib.suppress(TimeoutError):
                self._follow(client)
        except ConnectionClosed as closed:
            if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                self.sink.refuse(f"A packet is over {MOST_BYTES} bytes long.")
        finally:
            self._set_clutch(False)
            self._seat.release()

    def _follow(self, client: ServerConnection) -> None:
        """The rate is limited by a bucket of credits, so that frames may come in a burst after a stall."""
        credits, counted_s, told_s = float(MOST_PER_S), time.monotonic(), 0.0
        while not self.closing.is_set():
            text, now_s = client.recv(SILENT_S), time.monotonic()
            credits, counted_s = min(credits + MOST_PER_S * (now_s - counted_s), MOST_PER_S) - 1.0, now_s
            if credits < 0.0:
                self.sink.refuse(f"A client sends over {MOST_PER_S} packets a second.")
                return client.close(CloseCode.POLICY_VIOLATION, "Too many packets.")
            with self.sink.checking():
                sample, clutch = read_packet(text)
                self.sink.take(sample)
                if clutch is not None:
                    self._set_clutch(clutch)
            if now_s - told_s > _STATUS_S:
                client.send(json.dumps(self._status()))
                told_s = now_s


def read_packet(text: str | bytes) -> tuple[Sample, bool | None]:
    """Return a packet's poses, and its wish for the clutch."""
    try:
        packet = Packet.parse(json.loads(text), "A packet")
    except (ValueError, RecursionError):
        raise InputError("A packet is not JSON.") from None
    except ConfigError as error:
        raise InputError(str(error).partition(";")[0][:200]) from None
    hands = {str(side): getattr(packet, side) for side in SIDES}
    hands = {side: points and checked(np.reshape(points, (-1, 3)), "A packet's hand") for side, points in hands.items()}
    head = np.full(7, np.nan) if packet.head is None else checked_pose(np.array(packet.head), "A packet's head")
    return Sample(hands, head), packet.clutch


def _page(client: ServerConnection) -> Response:
    page, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.js"))
    response = client.respond(HTTPStatus.OK, page.replace("/* page.js */", script))
    del response.headers["Content-Type"]
    response.headers["Content-Type"] = "text/html; charset=utf-8"
    response.headers.update({"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY"})
    return response


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _tls(connection: Connection, host: str) -> ssl.SSLContext | None:
    remedy = f"Make them with `{_MAKE_CERTIFICATE}`, and give certificate:=cert.pem private_key:=key.pem."
    if not connection.certificate:
        if _is_loopback(host):
            return None
        raise ConfigError(f"On a network, the page needs HTTPS, and so a certificate and a key. {remedy}")
    context, key = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), connection.private_key or connection.certificate
    try:
        context.load_cert_chain(Path(connection.certificate).expanduser(), Path(key).expanduser(), password="")
    except OSError as error:
        raise ConfigError(f"The certificate and its key cannot be read ({error}). {remedy}") from error
    return context
