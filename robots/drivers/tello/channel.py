"""Sends a Tello's commands and matches its replies.

A reply names no command. So a query, the fence, goes first, and once that is answered no late reply is still due.
"""

import logging
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import count

import djitellopy.tello as library

from robots.core.action import Aborted
from robots.drivers.errand import Errand
from robots.drivers.remote import LinkDown
from robots.drivers.running_time import running_s
from robots.drivers.tello.ports import Address

FENCE_S = 3.0
FENCE_TRIES = 2
LATEST_REPLY_S = 7.0
"""How long a `battery?` is awaited before the next is sent, since their answers cannot be told apart."""
SPIN_UP_S = 5.0
"""How long a takeoff may be under way while the state still shows the drone on the ground."""
HOVER = "rc 0 0 0 0"


class _Sockets(dict[Address, socket.socket]):
    """A stand-in for djitellopy's one socket, which sends through the right socket for each drone."""

    def sendto(self, data: bytes, address: Address) -> None:
        if address not in self:
            raise OSError(0, "the drone's network is down")
        self[address].sendto(data, address)


library.threads_initialized = True
library.client_socket = sockets = _Sockets()
library.Tello.LOGGER.removeHandler(library.Tello.HANDLER)
library.Tello.LOGGER.setLevel(logging.CRITICAL)


class CommandChannel:
    """The commands to one drone, and its replies."""

    def __init__(self, drone: Address) -> None:
        self._tello = library.Tello(drone[0], retry_count=1)
        self._tello.address = drone
        self._replies: deque[str] = deque(maxlen=100)
        self._lock = threading.RLock()
        self._fences = count(1)
        self._unawaited = 0
        self.sent_s = self.lifting_until_s = 0.0
        self.answered = False
        self._echoes = False
        self._battery_due_s = 0.0

    def receive(self, data: bytes) -> None:
        if not data.isascii() or not (reply := data.decode().strip(" \r\n\0").lower()).isprintable():
            return
        self.answered = True
        self._echoes |= reply.startswith("unknown command:")
        self._replies.append(reply)
        if reply.isdigit():
            self._battery_due_s = 0.0

    def send(self, command: str) -> None:
        """Send a command without waiting. Unless it is one that gets no reply, a waiting `ask` then fails."""
        with self._lock:
            self._unawaited += not command.startswith("rc ")
            self._send(command)

    def send_if(self, idle: Callable[[], bool], command: str) -> bool:
        """Send a command if `idle` says so, with no move in between. Return whether it was sent."""
        with self._lock:
            if told := idle():
                self.send(command)
        return told

    def ask(self, errand: Errand, command: str, within_s: float, is_reply: Callable[[str], bool]) -> str:
        """Send a command once, whatever happens, and return its reply. Raises `Aborted`."""
        told = self._fence(errand)
        with self._lock:
            errand.check()
            self._replies.clear()
            self._send(command)
        unknown = f"“{command}” got no answer that can be trusted; it was not sent again"
        errand.until(lambda: self._first(is_reply), within_s, unknown)
        if told != self._unawaited:
            raise Aborted(unknown)
        return self._first(is_reply) or ""

    def _fence(self, errand: Errand) -> int:
        """Send a query and wait for its answer. Replies come in order, so no earlier one is then still on its way."""
        for _ in range(FENCE_TRIES):
            errand.comes_true(lambda: self._echoes or running_s() > self._battery_due_s, LATEST_REPLY_S)
            with self._lock:
                errand.check()
                self._replies.clear()
                told, query = self._unawaited, f"fence{next(self._fences)}?" if self._echoes else "battery?"
                self._battery_due_s = running_s() + LATEST_REPLY_S
                self._send(query)
            is_answer = str.isdigit if query == "battery?" else f"unknown command: {query}".__eq__
            if errand.comes_true(partial(self._first, is_answer), FENCE_S) and told == self._unawaited:
                return told
        raise Aborted("it does not answer commands")

    def _first(self, fits: Callable[[str], bool]) -> str | None:
        return next(filter(fits, self._replies.copy()), None)

    def _send(self, command: str) -> None:
        try:
            self._tello.send_command_without_return(command)
        except OSError as error:
            raise LinkDown(f"nothing can be sent to it ({error.strerror})") from None
        self.sent_s = time.monotonic()
        if command == "takeoff":
            self.lifting_until_s = self.sent_s + SPIN_UP_S
