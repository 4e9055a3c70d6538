"""This computer's UDP ports, which all of its Tellos share.

They stand in for djitellopy's own receivers, which end for good at one stray datagram, listen on every interface and
never free their ports.
"""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robots.drivers.remote import LinkDown

Address = tuple[str, int]
Receiver = Callable[[bytes], None]
log = logging.getLogger(__name__)


class _Port:
    def __init__(self, local: Address) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self.socket.bind(local)
        except OSError as error:
            self.socket.close()
            problem = f"UDP port {local[1]} cannot be used ({error.strerror}); close the program that has it"
            raise LinkDown(problem) from None
        self.socket.settimeout(0.1)
        self.receivers: dict[str, Receiver] = {}
        self._open = True
        self._thread = threading.Thread(target=self._receive, name=f"tello port {local[1]}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._open = False
        self._thread.join()
        self.socket.close()

    def _receive(self) -> None:
        while self._open:
            try:
                data, (sender, _) = self.socket.recvfrom(4096)
            except OSError:
                continue
            try:
                if receiver := self.receivers.get(sender):
                    receiver(data)
            except Exception:  # one drone's datagram must not deafen the port for the others
                log.exception("a datagram from %s could not be read", sender)


_ports: dict[Address, _Port] = {}
_lock = threading.Lock()


@contextmanager
def listening(local: Address, drone_ip: str, receiver: Receiver) -> Iterator[socket.socket]:
    """Pass what one drone, and nobody else, sends to a local port to `receiver`, and yield the port's socket."""
    with _lock:
        port = _ports[local] = _ports.get(local) or _Port(local)
        if drone_ip in port.receivers:
            raise LinkDown(f"another robot of the site has the address {drone_ip}", retry=False)
        port.receivers[drone_ip] = receiver
    try:
        yield port.socket
    finally:
        with _lock:
            del port.receivers[drone_ip]
            if not port.receivers:
                _ports.pop(local).close()


def route_to(drone: Address) -> tuple[str, str]:
    """Return this computer's IP address on the drone's network, and the drone's. Nothing is sent."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect(drone)
            return probe.getsockname()[0], probe.getpeername()[0]
    except OSError as error:
        raise LinkDown(f"{drone[0]} cannot be reached ({error.strerror}); join the drone's Wi-Fi") from None
