"""Records from a microphone, which is open only while it records."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol

from backends.process import WorkerProcess
from backends.speech import device
from backends.speech.sound import Sound, VoiceUnavailable

TIMEOUT_S = 5.0
_FAILED = "The microphone stopped working. Check its cable, and run `watchfloor doctor`."


class Microphone(Protocol):
    """A source of sound, on this computer or at the far end of a link."""

    def record(self, on_sound: Callable[[Sound], None], on_end: Callable[[str], None]) -> Callable[[], None]:
        """Start recording, and return a function that ends it. Neither call waits.

        The callbacks come from any thread. `on_end` is called once and last, with what went wrong, if anything.
        """


class LocalMicrophone:
    """A microphone of this computer: the one whose name contains `name`, or else the default."""

    def __init__(self, name: str = "") -> None:
        self._name = name

    def record(self, on_sound: Callable[[Sound], None], on_end: Callable[[str], None]) -> Callable[[], None]:
        over = threading.Event()
        threading.Thread(target=self._record, args=(on_sound, on_end, over), name="microphone", daemon=True).start()
        return over.set

    def check(self) -> None:
        """Open the microphone for a moment. Raises `VoiceUnavailable` if it does not work."""
        over, troubles = threading.Event(), list[str]()
        over.set()
        self._record(lambda sound: None, troubles.append, over)
        if troubles[0]:
            raise VoiceUnavailable(troubles[0])

    def _record(self, on_sound: Callable[[Sound], None], on_end: Callable[[str], None], over: threading.Event) -> None:
        trouble = _FAILED
        try:
            child = WorkerProcess()
        except OSError as error:
            on_end(f"The recorder cannot be started ({error.strerror}). Free some memory, and try again.")
            return
        sounds, ended = child.stream(partial(device.record, self._name)), threading.Event()
        threading.Thread(target=_end_recorder, args=(child, over, ended), name="microphone-end", daemon=True).start()
        try:
            for sound in sounds:
                on_sound(sound)
            trouble = ""
        except VoiceUnavailable as unavailable:
            trouble = str(unavailable)
        except (ChildProcessError, RuntimeError):
            pass
        finally:
            ended.set()
            over.set()
            on_end(trouble)


def _end_recorder(child: WorkerProcess, over: threading.Event, ended: threading.Event) -> None:
    """Ask the recorder to end, and kill it if it hangs in a read and so never sees the request."""
    over.wait()
    child.close_input()
    if not ended.wait(TIMEOUT_S):
        child.kill()
        ended.wait()
    child.close()
