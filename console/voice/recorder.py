"""Push-to-talk: from the key to a transcript. Only the screen's thread calls it, and no call waits."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue

from backends.speech.microphone import Microphone
from backends.speech.sound import SAMPLE_BYTES, Sound, Transcript, VoiceUnavailable
from backends.speech.transcriber import Transcriber

Post = Callable[[Callable[[], object]], None]
"""Runs something on the screen's thread."""
OPENING_S = 3.0
"""What a microphone may take to open, on top of the time limit."""


@dataclass(eq=False)
class VoiceRecording:
    """One recording, from the key press until it is transcribed or dropped."""

    card: int | None
    """The proposal that was showing when it began."""
    begun_s: float
    release: Callable[[], None] = lambda: None
    pcm: bytearray = field(default_factory=bytearray)
    latest: Sound = field(default_factory=lambda: Sound(b""))
    released: bool = False
    """The person ended it, and not the time limit or a fault."""
    unread: bool = False
    """When it ended, part of the card had never been in view."""
    dropped: bool = False

    @property
    def seconds(self) -> float:
        return len(self.pcm) / SAMPLE_BYTES / self.latest.rate_hz


class Recorder:
    """Records one sentence at a time, and transcribes them in order on a thread of its own."""

    def __init__(
        self,
        transcriber: Transcriber,
        limit_s: float,
        post: Post,
        on_transcript: Callable[[VoiceRecording, Transcript], None],
        on_error: Callable[[str], None],
    ) -> None:
        self._transcriber, self.limit_s, self._post = transcriber, limit_s, post
        self._on_transcript, self._on_error = on_transcript, on_error
        self.recording: VoiceRecording | None = None
        """The recording that is running."""
        self.waiting: list[VoiceRecording] = []
        """The recordings that have ended, and have no transcript yet."""
        self._jobs: SimpleQueue[tuple[VoiceRecording, Sound | None] | None] = SimpleQueue()
        threading.Thread(target=self._work, name="transcriber", daemon=True).start()

    def start(self, microphone: Microphone, card: int | None, now_s: float) -> None:
        self.recording = recording = VoiceRecording(card, now_s)
        # The model loads while the person speaks.
        self._jobs.put((recording, None))
        recording.release = microphone.record(
            partial(self._sound, recording), lambda trouble: self._post(partial(self._ended, recording, trouble))
        )

    def finish(self) -> None:
        if self.recording:
            self.recording.released = True
            self._close(self.recording)

    def cancel(self) -> None:
        if self.recording:
            self._drop(self.recording)

    def enforce_limit(self, now_s: float) -> None:
        """End a recording that has run out of time, also if its microphone sends nothing."""
        if self.recording and now_s - self.recording.begun_s >= self.limit_s + OPENING_S:
            self._close(self.recording)

    def close(self) -> None:
        self.cancel()
        self._jobs.put(None)
        self._transcriber.close()

    def _sound(self, recording: VoiceRecording, sound: Sound) -> None:
        """Add sound to a recording. This runs on the microphone's thread."""
        if recording.seconds < self.limit_s:
            recording.latest = sound
            recording.pcm += sound.pcm
            if recording.seconds >= self.limit_s:
                self._post(partial(self._close, recording))

    def _close(self, recording: VoiceRecording) -> None:
        if recording is self.recording:
            self.recording = None
            self.waiting.append(recording)
            recording.release()

    def _drop(self, recording: VoiceRecording) -> None:
        self._close(recording)
        if not recording.dropped:
            recording.dropped = True
            self.waiting.remove(recording)

    def _ended(self, recording: VoiceRecording, trouble: str) -> None:
        self._close(recording)
        if trouble and not recording.pcm:
            self._failed(recording, trouble)
        elif not recording.dropped:
            if trouble:
                recording.released = False
                self._on_error(trouble)
            self._jobs.put((recording, Sound(bytes(recording.pcm), recording.latest.rate_hz)))

    def _failed(self, recording: VoiceRecording, trouble: str) -> None:
        if not recording.dropped:
            self._drop(recording)
            self._on_error(trouble)

    def _heard(self, recording: VoiceRecording, transcript: Transcript) -> None:
        if not recording.dropped:
            self.waiting.remove(recording)
            recording.released &= recording.seconds < self.limit_s
            self._on_transcript(recording, transcript)

    def _work(self) -> None:
        while job := self._jobs.get():
            recording, sound = job
            try:
                if sound is None:
                    self._transcriber.load()
                elif not recording.dropped:
                    self._post(partial(self._heard, recording, self._transcriber.transcribe(sound)))
            except VoiceUnavailable as unavailable:
                self._post(partial(self._failed, recording, str(unavailable)))
        self._transcriber.close()
