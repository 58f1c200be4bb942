"""The app broadcasts by default, and a socket that is bound to this machine's address hears no broadcast."""

from __future__ import annotations

import ipaddress
import logging
import socket

import psutil

_EVERYONE = "255.255.255.255"
_log = logging.getLogger(__name__)


def listen_for_broadcasts(host: str, port: int) -> list[socket.socket]:
    """Return sockets that hear the UDP broadcasts on the network of one of this machine's addresses, and no other."""
    listeners = []
    for device, address in _broadcast_addresses(host):
        listener = socket.socket(type=socket.SOCK_DGRAM)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
            listener.bind((address, port))
        except OSError as error:
            listener.close()
            _log.warning("Cannot hear broadcasts to %s (%s). Enter %s in the app.", address, error.strerror, host)
        else:
            listeners.append(listener)
    return listeners


def _broadcast_addresses(host: str) -> list[tuple[str, str]]:
    """Return a host address's device, with each address to which its network broadcasts.

    0.0.0.0 has none: it belongs to no device, and hears broadcasts by itself.
    """
    for label, addresses in psutil.net_if_addrs().items():
        netmasks = [address.netmask for address in addresses if address.address == host]
        if netmasks:
            device = label.partition(":")[0]  # A second address may be labelled eth0:1.
            network = ipaddress.IPv4Network(f"{host}/{netmasks[0]}", strict=False)
            if network.num_addresses <= 2:
                return [(device, _EVERYONE)]
            return [(device, _EVERYONE), (device, str(network.broadcast_address))]
    return []
