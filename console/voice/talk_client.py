"""The supervisor's end of `watchfloor talk`: their microphone and loudspeaker, at the service of one console."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from backends.speech.microphone import Microphone
from backends.speech.sound import LONGEST_S, Sound, VoiceUnavailable
from backends.speech.speaker import Speaker
from console.voice import messages

OPEN_AT_MOST_S = LONGEST_S + 5
"""The console ends a recording sooner. This holds when the link has dropped."""
_RELEASE = "Install the same release of Watchfloor on both computers."


class TalkClient:
    """Records and speaks when the console asks. `tell` prints a line for the person."""

    def __init__(self, out: IO[bytes], microphone: Microphone, speaker: Speaker, tell: Callable[[str], None]) -> None:
        self._out, self._microphone, self._speaker, self._tell = out, microphone, speaker, tell
        self._sending, self._over = threading.Lock(), threading.Event()
        self._releases: dict[int, Callable[[], None]] = {}
        self.joined = threading.Event()

    def toggle(self) -> None:
        """Ask the console to start or end a recording. The console decides, since it knows which card is showing."""
        self._send(messages.Toggle())

    def serve(self, incoming: IO[bytes], speak: messages.Speaking | None) -> None:
        """Obey the console until the link ends. Raise `VoiceUnavailable` if it cannot be joined."""
        welcome = ""
        try:
            for message in messages.read(incoming):
                match message:
                    case messages.Greeting() if message.protocol != messages.PROTOCOL:
                        raise VoiceUnavailable(f"The console speaks version {message.protocol}. {_RELEASE}")
                    case messages.Greeting(code=code, operator=operator, site=site, key=key):
                        welcome = f"Joined console {code} ({operator}, {site}). {key} there, or Enter here, starts"
                        self._send(messages.Join(speak=speak))
                    case messages.Joined():
                        self._tell(f"{welcome} and ends a recording. Ctrl+C leaves.")
                        self.joined.set()
                        threading.Thread(target=self._ping, name="ping", daemon=True).start()
                    case messages.Refused():
                        raise VoiceUnavailable(message.why)
                    case messages.Listen():
                        self._listen(message.take)
                    case messages.Release() if message.take in self._releases:
                        self._releases.pop(message.take)()
                    case messages.Speak():
                        self._speaker.say(message.text, message.language, urgent=message.urgent)
                    case messages.Hush():
                        self._speaker.hush()
        except ValueError:
            raise VoiceUnavailable(f"The console's answer cannot be read. {_RELEASE}") from None
        finally:
            self._over.set()
            self._speaker.hush()
            self._release_all()

    def _listen(self, take: int) -> None:
        def heard(sound: Sound) -> None:
            self._send(messages.Audio(take=take, pcm=sound.pcm, rate_hz=sound.rate_hz))

        def ended(trouble: str) -> None:
            self._tell(trouble or "Microphone off.")
            self._send(messages.Ended(take=take, trouble=trouble))

        self._release_all()
        self._tell("● Microphone on.")
        self._releases[take] = self._microphone.record(heard, ended)
        (limit := threading.Timer(OPEN_AT_MOST_S, self._releases[take])).daemon = True
        limit.start()

    def _release_all(self) -> None:
        while self._releases:
            self._releases.popitem()[1]()

    def _ping(self) -> None:
        while not self._over.wait(messages.PING_S):
            self._send(messages.Ping())

    def _send(self, message: messages.Message) -> None:
        # A broken link shows as the end of what comes in.
        with self._sending, suppress(OSError, ValueError):
            self._out.write(message.line())
            self._out.flush()
