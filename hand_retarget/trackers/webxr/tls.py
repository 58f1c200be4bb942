"""The certificate that the page needs on a network."""

from __future__ import annotations

import ipaddress
import logging
import ssl
from pathlib import Path
from typing import NamedTuple

from hand_retarget.core.errors import ConfigError
from hand_retarget.trackers.bridge import Connection

_log = logging.getLogger(__name__)


class Tls(NamedTuple):
    """`own_root` is the certificate as DER, for a headset to install. It is empty unless that is self-signed."""

    context: ssl.SSLContext
    own_root: bytes


def load_tls(connection: Connection, host: str) -> Tls:
    """Load the certificate and its key. `host` is the name or the address that the headset will open."""
    remedy = f"Make them with `{_command(host)}`, and give certificate:=cert.pem private_key:=key.pem."
    if not connection.certificate:
        raise ConfigError(f"On a network, the page needs HTTPS, and so a certificate and a key. {remedy}")
    certificate = Path(connection.certificate).expanduser()
    key = Path(connection.private_key or connection.certificate).expanduser()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.num_tickets = 0  # A Python client's request can be lost if a ticket arrives as it is written.
    reader = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context.load_cert_chain(certificate, key, password="")
        reader.load_verify_locations(certificate)
    except OSError as error:
        raise ConfigError(f"The certificate and its key cannot be read ({error}). {remedy}") from error

    authorities = reader.get_ca_certs()
    is_alone = reader.cert_store_stats()["x509"] == 1
    if not (is_alone and authorities):
        return Tls(context, b"")
    if "subjectAltName" not in authorities[0]:
        _log.warning("Safari will refuse this certificate and its key, since it has no subjectAltName. %s", remedy)
    return Tls(context, reader.get_ca_certs(binary_form=True)[0])


def _command(host: str) -> str:
    """Apple's systems trust a server only with a subjectAltName, serverAuth and a life of at most 825 days."""
    try:
        name = f"IP:{ipaddress.ip_address(host)}"
    except ValueError:
        name = f"DNS:{host}"
    return (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=robot -keyout key.pem -out cert.pem "
        f"-addext subjectAltName={name} -addext extendedKeyUsage=serverAuth"
    )
