"""The prompt box, with its history and its completion of the site's robots, places and skills."""

import re
from collections.abc import Callable, Sequence
from time import monotonic
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.reactive import Reactive
from textual.suggester import Suggester
from textual.widgets import Input

from console.protocol.events import Event, Welcome
from robots.core.text import redact

MAX_CHARACTERS = 2000
TYPING_S = 0.5
LONGEST_PHRASE_WORDS = 4


def completions(text: str, vocabulary: Sequence[str]) -> list[str]:
    """Complete a sentence. Those that continue the most of what was typed come first, and then the shortest."""
    if not text or text[-1] in " ,":
        return []
    starts = [match.start() for match in re.finditer(r"[^\s,]+", text)][-LONGEST_PHRASE_WORDS:]
    found: dict[str, None] = {}
    for start in starts:
        stem = text[start:].casefold()
        fitting = [words for words in vocabulary if words.casefold().startswith(stem) and len(words) > len(stem)]
        found |= dict.fromkeys(text + words[len(stem) :] for words in sorted(fitting, key=lambda w: (len(w), w)))
    return list(found)


class _Completer(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self.vocabulary: Sequence[str] = ()

    async def get_suggestion(self, value: str) -> str | None:
        return next(iter(completions(value, self.vocabulary)), None) if len(value.rpartition(" ")[2]) > 1 else None


class PromptBox(Input):
    """The box for sentences. It remembers which card was showing when each was begun: a yes answers only that one."""

    KEYS: ClassVar[dict[str, str]] = {"↑↓": "history", "Tab": "complete", "PgUp PgDn": "scroll", "Esc": "clear"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "recall(-1)"),
        Binding("down", "recall(1)"),
        Binding("tab", "complete"),
        # An input is a scroll view, and would keep these two for itself.
        Binding("pageup", "screen.page(-1)"),
        Binding("pagedown", "screen.page(1)"),
    ]

    virtual_size = Reactive(Size(0, 0), layout=False)
    """Its place does not depend on its text, and Textual would lay the whole screen out again for each key."""

    class Entered(Message):
        def __init__(self, text: str, card: int | None, begun_ago_s: float) -> None:
            super().__init__()
            self.text, self.card, self.begun_ago_s = text, card, begun_ago_s

    def __init__(self, card_showing: Callable[[], int | None]) -> None:
        self._completer = _Completer()
        super().__init__(
            id="prompt",
            placeholder="Give an order or ask a question",
            suggester=self._completer,
            select_on_focus=False,
            compact=True,
        )
        self.cursor_blink = False
        self._card_showing = card_showing
        self._begun: tuple[int | None, float] | None = None
        self._history: list[str] = []
        self._welcomed = False
        self._recalled, self._draft = 0, ""
        self._choices: list[str] = []
        self._typed_s = -TYPING_S

    @property
    def typing(self) -> bool:
        return monotonic() - self._typed_s < TYPING_S

    def receive(self, batch: Sequence[Event]) -> None:
        for event in batch:
            if isinstance(event, Welcome):
                self._completer.vocabulary = event.vocabulary
                self._history[:0] = () if self._welcomed else event.earlier_prompts
                self._welcomed = True

    def put(self, text: str) -> None:
        self.value, self.cursor_position = text, len(text)

    def offer(self, transcript: str, card: int | None) -> None:
        """Add a doubtful transcript to what was typed. It answers only the card that showed when it was begun."""
        self._begun = self._begun or (card, monotonic())
        self.put(f"{self.value} {transcript}".strip())

    def remember(self, text: str) -> None:
        """Add a sentence to the history."""
        if (text := redact(text)) and self._history[-1:] != [text]:
            self._history.append(text)

    def watch_value(self, value: str) -> None:
        self._begun = (self._begun or (self._card_showing(), monotonic())) if value else None
        self._typed_s = monotonic() if value else -TYPING_S

    async def on_key(self, event: events.Key) -> None:
        """Run the box's own bindings at once. Textual runs them late, so a burst of "stop⏎stop⏎" would be one word."""
        bound = None if event.is_printable else self.screen.active_bindings.get(event.key)
        own = bound.binding.action if bound and bound.node is self else None
        if action := "screen.help" if event.character == "?" and not self.value else own:
            event.stop()
            event.prevent_default()
            await self.run_action(action)

    async def action_submit(self) -> None:
        text, (card, begun_s) = self.value.strip(), self._begun or (None, monotonic())
        # The station refuses a longer one, but obeys a stop in it. It stays here to be shortened.
        if len(text) <= MAX_CHARACTERS:
            self.put("")
            self.remember(text)
        self._recalled = 0
        if text:
            self.post_message(self.Entered(text, card, monotonic() - begun_s))

    def action_recall(self, by: int) -> None:
        self._draft = self._draft if self._recalled else self.value
        self._recalled = max(-len(self._history), min(0, self._recalled + by))
        self.put(self._history[self._recalled] if self._recalled else self._draft)

    def action_complete(self) -> None:
        """Complete the sentence, or give the next choice. With nothing typed, move to the next pane."""
        if not self.value:
            self.screen.focus_next()
        elif self.value in self._choices and len(self._choices) > 1:
            self.put(self._choices[(self._choices.index(self.value) + 1) % len(self._choices)])
        else:
            self._choices = completions(self.value, self._completer.vocabulary)
            self.put(next(iter(self._choices), self.value))
