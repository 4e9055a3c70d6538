"""The console's end of `watchfloor talk`: a microphone and a loudspeaker on another computer."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from queue import Full, Queue

from backends.speech.sound import Sound
from console.protocol.sockets import hang_up
from console.voice import messages, sockets

BACKLOG_MESSAGES = 100
DROPPED = "The link to `watchfloor talk` dropped. Start it again on your computer."


class TalkConnection:
    """One joined `talk`. It is both a `Microphone` and a `Speaker`, and no call waits for the network."""

    def __init__(self, connection: socket.socket, speak: messages.Speaking | None) -> None:
        self._connection, self.speak = connection, speak
        self._outbox: Queue[messages.Message | None] = Queue(BACKLOG_MESSAGES)
        self._takes: dict[int, tuple[Callable[[Sound], None], Callable[[str], None]]] = {}
        self._numbers, self._lock, self._gone = count(1), threading.Lock(), False
        self._send(messages.Joined())

    def record(self, on_sound: Callable[[Sound], None], on_end: Callable[[str], None]) -> Callable[[], None]:
        take = next(self._numbers)
        with self._lock:
            if self._gone:
                on_end(DROPPED)
            else:
                self._takes[take] = on_sound, on_end
        self._send(messages.Listen(take=take))
        return lambda: self._send(messages.Release(take=take))

    def say(self, text: str, language: str, *, urgent: bool = False) -> None:
        self._send(messages.Speak(text=text, language=language, urgent=urgent))

    def hush(self) -> None:
        self._send(messages.Hush())

    def serve(self, incoming: Iterator[messages.Message], on_toggle: Callable[[], None]) -> None:
        """Handle messages until the link ends. Sound that no recording asked for is dropped."""
        threading.Thread(target=self._write, name="talk writer", daemon=True).start()
        try:
            for message in incoming:
                match message:
                    case messages.Toggle():
                        on_toggle()
                    case messages.Audio() if message.take in self._takes:
                        self._takes[message.take][0](Sound(message.pcm, message.rate_hz))
                    case messages.Ended() if message.take in self._takes:
                        self._takes.pop(message.take)[1](message.trouble)
        finally:
            with self._lock:
                self._gone = True
            for _, on_end in self._takes.values():
                on_end(DROPPED)
            self._send(None)

    def _send(self, message: messages.Message | None) -> None:
        try:
            self._outbox.put_nowait(message)
        except Full:
            hang_up(self._connection)

    def _write(self) -> None:
        with suppress(OSError):
            while message := self._outbox.get():
                self._connection.sendall(message.line())


class TalkServer:
    """Accepts one `talk` at a time, and calls back from its own threads. Making it may raise `OSError`."""

    def __init__(
        self,
        greet: Callable[[str], messages.Greeting],
        on_talk: Callable[[TalkConnection | None], None],
        on_toggle: Callable[[], None],
    ) -> None:
        self._greet, self._on_talk, self._on_toggle = greet, on_talk, on_toggle
        self._listener, self._path = sockets.listen()
        self.code = self._path.stem
        self._taken, self._closed = threading.Lock(), threading.Event()
        self._connections: set[socket.socket] = set()
        threading.Thread(target=self._accept, name="talk socket", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        with suppress(OSError):
            self._path.unlink()
        for connection in (self._listener, *self._connections):
            hang_up(connection)
        self._listener.close()

    def _accept(self) -> None:
        while not self._closed.is_set():
            try:
                connection, _ = self._listener.accept()
            except OSError:
                self._closed.wait(messages.PING_S)
            else:
                threading.Thread(target=self._serve, args=(connection,), name="talk", daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        self._connections.add(connection)
        connection.settimeout(messages.SILENT_S)
        with suppress(OSError, ValueError), connection, connection.makefile("rb") as lines:
            connection.sendall(self._greet(self.code).line())
            if isinstance(join := next(incoming := messages.read(lines), None), messages.Join):
                self._admit(connection, join, incoming)
        self._connections.discard(connection)

    def _admit(self, connection: socket.socket, join: messages.Join, incoming: Iterator[messages.Message]) -> None:
        if not self._taken.acquire(blocking=False):
            remedy = f"End that one, or wait {messages.SILENT_S:g} s if its link has dropped."
            connection.sendall(messages.Refused(why=f"Console {self.code} has a `talk` already. {remedy}").line())
            return
        try:
            self._on_talk(talk := TalkConnection(connection, join.speak))
            talk.serve(incoming, self._on_toggle)
        finally:
            self._on_talk(None)
            self._taken.release()
