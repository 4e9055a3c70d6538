"""Voice on the main screen: the talk key, and the meter beside the prompt."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from rich.text import Text
from textual.message import Message
from textual.widget import Widget

from backends.speech.sound import Transcript
from console.protocol.events import Event, Said, Welcome
from console.protocol.requests import Say
from console.tui.drawing.lines import ALARM, CAUTION, GOOD, QUIET, STRONG, Span, elapsed, safe_text
from console.tui.state import StationState
from console.tui.widgets.messages import ShowHint

if TYPE_CHECKING:
    from console.voice.recorder import VoiceRecording
    from console.voice.voice_session import VoiceSession

BINDING = "talk"
YIELDS = "yields to talk"
"""The id of a binding whose key a site may take for talking."""
METER_CELLS = 10
REDRAW_S = 0.1


class VoiceBar(Widget):
    """The recording's meter. It takes no room unless there is a recording, or `watchfloor talk` has joined."""

    class Transcribed(Message):
        """A recording has become a sentence."""

        def __init__(self, say: Say) -> None:
            super().__init__()
            self.say = say

    class Notice(Message):
        """A line for the conversation, because the status line is too short for a remedy."""

        def __init__(self, said: Said) -> None:
            super().__init__()
            self.said = said

    class TalkPressed(Message):
        """The person has pressed Enter in `watchfloor talk`."""

    def __init__(self, state: StationState) -> None:
        super().__init__(id="voice")
        self._state = state
        self.session: VoiceSession | None = None
        self.key = "F4"
        self._spans: list[Span] = []
        self.display = False

    def on_mount(self) -> None:
        self._timer = self.set_interval(REDRAW_S, self._redraw, pause=True)

    def on_unmount(self) -> None:
        if self.session:
            self.session.close()

    def render(self) -> Text:
        return safe_text(*self._spans)

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Welcome) and event.voice:
                self.session = self.session or self._open_session(event)
                self.session.key = self.key = self._bind(event.voice.key)
            if self.session:
                self.session.receive(event)
                if isinstance(event, Welcome) and self._state.fleet:  # The newest state may have overtaken the welcome.
                    self.session.receive(self._state.fleet)

    def toggle(self, card: int | None, *, unread: bool) -> None:
        """Start or end a recording. `card` is the proposal in view, and `unread` whether part of it never was."""
        if self.session is None:
            self.post_message(ShowHint("The station is not ready yet."))
        elif recording := self.session.recorder.recording:
            recording.unread = unread
            self.session.recorder.finish()
        else:
            self.session.start(card, monotonic())
        self._redraw()

    def cancel(self) -> bool:
        """Drop the recording, and return whether there was one."""
        if not (self.session and self.session.recorder.recording):
            return False
        self.session.recorder.cancel()
        self.post_message(ShowHint("The recording was dropped."))
        self._redraw()
        return True

    def _open_session(self, welcome: Welcome) -> "VoiceSession":
        from console.voice.voice_session import VoiceSession

        return VoiceSession(welcome, self._post, self._transcribed, self._tell, self._talk_pressed)

    def _bind(self, key: str) -> str:
        """Move the talk key to the one that the site names, unless that is taken. Return the key's label."""
        bindings = (*self.screen.BINDINGS, *self.app.BINDINGS)
        taken = {
            each
            for b in bindings
            if getattr(b, "id", "") not in (BINDING, YIELDS)
            for each in getattr(b, "key", "").split(",")
        }
        if key in taken:
            self._tell(f"`[voice] key` is {key}, which is taken. Choose another. F4 is used for now.")
            key = "f4"
        self.app.update_keymap({BINDING: key})
        return key.title()

    def _post(self, call: Callable[[], object]) -> None:
        """Run a call on the screen's thread. Any thread may ask for that."""
        self.call_later(self._run, call)

    def _run(self, call: Callable[[], object]) -> None:
        call()
        self._redraw()

    def _talk_pressed(self) -> None:
        self.post_message(self.TalkPressed())

    def _transcribed(self, recording: "VoiceRecording", transcript: Transcript) -> None:
        if not transcript.text:
            heard = any(recording.pcm)
            self.post_message(ShowHint("No speech was heard." if heard else "The microphone is silent. Is it muted?"))
            return
        say = Say(transcript.text, None, recording.card, monotonic() - recording.begun_s, recording.unread)
        self.post_message(self.Transcribed(replace(say, confidence=transcript.confidence, cut=not recording.released)))

    def _tell(self, text: str, kind: str = "refusal") -> None:
        self.post_message(self.Notice(Said(self._state.fleet.at_s if self._state.fleet else 0.0, kind, text)))

    def _redraw(self) -> None:
        if self.session is None:
            return
        recorder = self.session.recorder
        recorder.enforce_limit(monotonic())
        self._timer.resume() if recorder.recording else self._timer.pause()
        spans: list[Span] = [(" talk on ", QUIET)] * bool(self.session.talk)
        if recording := recorder.recording:
            lit = round(recording.latest.level * METER_CELLS)
            state = (" ● REC ", ALARM) if recording.pcm else (" ○ wait ", CAUTION)
            clock = f" {elapsed(recording.seconds)}/{elapsed(recorder.limit_s)}  "
            keys = [(self.key, STRONG), (" send ", QUIET), ("Esc", STRONG), (" drop ", QUIET)]
            spans = [state, ("█" * lit, GOOD), ("·" * (METER_CELLS - lit), QUIET), (clock, ""), *keys]
        elif recorder.waiting:
            spans = [(" transcribing… ", CAUTION)]
        if spans != self._spans:
            self._spans, self.display = spans, bool(spans)
            self.styles.width = safe_text(*spans).cell_len
            self.refresh()
