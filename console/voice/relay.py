"""What `watchfloor talk` runs on the laptop: it finds the person's console, and joins it to ssh's pipes."""

import os
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress

from backends.speech.sound import VoiceUnavailable
from console.protocol.sockets import hang_up
from console.voice import messages, sockets

_CHUNK_BYTES = 2**16


def choose_console(consoles: Sequence[messages.Greeting], code: str, origin: str) -> messages.Greeting:
    """Choose by code, or else the one console that was opened from the same computer: others may be a colleague's."""
    if not consoles:
        raise VoiceUnavailable("No console is open on that account. Start `watchfloor` there first.")
    own = [each for each in consoles if (each.code == code if code else each.origin == origin)]
    if len(own) == 1:
        return own[0]
    cause = f"There is no console {code}" if code else "It is not clear which console is yours"
    listed = "; ".join(f"{c.code} ({c.operator}, {c.site}, from {c.origin or 'the laptop'})" for c in consoles)
    raise VoiceUnavailable(f"{cause}. Add --console with the code that {consoles[0].key} shows in yours: {listed}.")


def relay(code: str) -> None:
    """Copy bytes between the chosen console and standard input and output, until either side closes."""
    greeted = {greeting: each for each in sockets.connect_to_consoles() if (greeting := _greeting(each))}
    with open(1, "wb", closefd=False) as out, suppress(OSError):
        try:
            chosen = choose_console(list(greeted), code, sockets.ssh_addresses()[0])
        except VoiceUnavailable as unavailable:
            out.write(b"\n" + messages.Refused(why=str(unavailable)).line())
            return
        connection = greeted.pop(chosen)
        for other in greeted.values():
            other.close()
        connection.settimeout(None)
        threading.Thread(target=_inwards, args=(connection,), daemon=True).start()
        # A login script may have left its last line open.
        data = b"\n" + chosen.line()
        while data:
            out.write(data)
            out.flush()
            data = connection.recv(_CHUNK_BYTES)


def _greeting(connection: socket.socket) -> messages.Greeting | None:
    with suppress(OSError, ValueError), connection.makefile("rb") as lines:
        if isinstance(first := next(messages.read(lines), None), messages.Greeting):
            return first
    connection.close()
    return None


def _inwards(connection: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, _CHUNK_BYTES):
            connection.sendall(data)
    hang_up(connection)
