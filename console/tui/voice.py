"""Voice on the main screen: the talk key, the meter beside the prompt, and where a transcript goes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from rich.text import Text
from textual.message import Message
from textual.widget import Widget

from backends.speech.sound import Transcript
from console.protocol.events import Doubted, Event, Said, Welcome
from console.protocol.requests import Say
from console.tui.lines import ALARM, CAUTION, GOOD, QUIET, STRONG, Span, elapsed, safe

if TYPE_CHECKING:
    from console.tui.main_screen import MainScreen
    from console.voice.recorder import Take
    from console.voice.voice_session import Booth

BINDING = "talk"
METER_CELLS = 10
REDRAW_S = 0.1


class VoiceBar(Widget):
    """It takes no room unless there is a recording or a `talk`."""

    class Due(Message):
        def __init__(self, call: Callable[[], object]) -> None:
            super().__init__()
            self.call = call

    def __init__(self, floor: "MainScreen") -> None:
        super().__init__(id="voice")
        self._floor = floor
        self.booth: Booth | None = None
        self.key = "F4"
        self._spans: list[Span] = []
        self.display = False

    def on_mount(self) -> None:
        self._timer = self.set_interval(REDRAW_S, self._redraw, pause=True)

    def on_unmount(self) -> None:
        if self.booth:
            self.booth.close()

    def on_voice_bar_due(self, due: Due) -> None:
        due.call()
        self._redraw()

    def render(self) -> Text:
        return safe(*self._spans)

    def hear(self, event: Event) -> None:
        if isinstance(event, Welcome) and event.voice:
            from console.voice.voice_session import Booth

            if self.booth is None:
                self.booth = Booth(event, self._post, self._heard, self._tell, self.toggle)
            self.booth.key = self.key = self._bind(event.voice.key)
        elif isinstance(event, Doubted) and not event.text:
            self._floor.hint("No clear speech was heard.")
        elif isinstance(event, Doubted):
            self._floor.prompt.offer(event.text, event.card)
            self._floor.prompt.focus()
            self._floor.hint("Not sent. Check it: Enter sends, Esc clears.")
        if self.booth:
            self.booth.hear(event)
            if isinstance(event, Welcome) and self._floor.latest:  # The newest state may have overtaken the welcome.
                self.booth.hear(self._floor.latest)

    def toggle(self) -> None:
        floor = self._floor
        if self.booth is None:
            floor.hint("The station is not ready yet.")
        elif take := self.booth.recorder.take:
            take.unread = floor.card.unread
            self.booth.recorder.finish()
        else:
            # A card under another screen is not one that the person is answering.
            self.booth.start(floor.card.card.id if floor.card.card and floor.is_active else None, monotonic())
        self._redraw()

    def cancel(self) -> bool:
        """Whether there was a recording to drop."""
        if not (self.booth and self.booth.recorder.take):
            return False
        self.booth.recorder.cancel()
        self._floor.hint("The recording was dropped.")
        self._redraw()
        return True

    def _bind(self, key: str) -> str:
        bindings = (*self._floor.BINDINGS, *self.app.BINDINGS)
        taken = {each for b in bindings if getattr(b, "id", "") != BINDING for each in getattr(b, "key", "").split(",")}
        if key in taken:
            self._post(partial(self._tell, f"`[voice] key` is {key}, which is taken. Choose another; F4 serves."))
            key = "f4"
        self.app.update_keymap({BINDING: key})
        return key.title()

    def _post(self, call: Callable[[], object]) -> None:
        self.post_message(self.Due(call))

    def _heard(self, take: "Take", transcript: Transcript) -> None:
        floor = self._floor
        if not transcript.text:
            floor.hint("No speech was heard." if any(take.pcm) else "The microphone is silent. Is it muted?")
            return
        floor.prompt.remember(transcript.text)
        floor.conversation.scroll_end(animate=False)
        said = Say(transcript.text, floor.fleet.selected, take.card, monotonic() - take.begun_s, take.unread)
        floor.ask(replace(said, confidence=transcript.confidence, cut=not take.released))

    def _tell(self, text: str, kind: str = "refusal") -> None:
        """In the conversation, because the status line is too short for a remedy."""
        self._floor.conversation.scroll_end(animate=False)
        self._floor.receive([Said(self._floor.latest.at_s if self._floor.latest else 0.0, kind, text)])

    def _redraw(self) -> None:
        if self.booth is None:
            return
        recorder = self.booth.recorder
        recorder.mind_the_limit(monotonic())
        self._timer.resume() if recorder.take else self._timer.pause()
        spans: list[Span] = [(" talk on ", QUIET)] * bool(self.booth.visitor)
        if take := recorder.take:
            lit = round(take.latest.level * METER_CELLS)
            state = (" ● REC ", ALARM) if take.pcm else (" ○ wait ", CAUTION)
            clock = f" {elapsed(take.seconds)}/{elapsed(recorder.limit_s)}  "
            keys = [(self.key, STRONG), (" send ", QUIET), ("Esc", STRONG), (" drop ", QUIET)]
            spans = [state, ("█" * lit, GOOD), ("·" * (METER_CELLS - lit), QUIET), (clock, ""), *keys]
        elif recorder.waiting:
            spans = [(" transcribing… ", CAUTION)]
        if spans != self._spans:
            self._spans, self.display = spans, bool(spans)
            self.styles.width = safe(*spans).cell_len
            self.refresh()
