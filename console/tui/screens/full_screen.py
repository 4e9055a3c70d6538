"""The base of the screens that cover the main one whole."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.screen import Screen

from console.protocol.requests import Request
from console.tui.drawing.lines import PROPOSED, URGENT, Span
from console.tui.state import StationState
from console.tui.widgets import bars
from console.tui.widgets.messages import SendRequest, ShowHint


class FullScreen(Screen[None]):
    """A screen with two bars, which show the live alerts and stops. It covers the card, so it takes no yes."""

    KEYS: ClassVar[dict[str, str]] = {}
    """What its keys do, the most needed first, for the status line and the help."""
    COMMANDS_BY_TITLE: ClassVar[dict[str, str]] = {}
    """Its action for each entry that it adds to the palette."""
    ONLY_READS: ClassVar[bool] = False
    """Whether the palette then offers nothing else but the stops."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "dismiss"),
        Binding("f1,question_mark", "app.help"),
        *(
            Binding(key, f"app.pane('{name}')")
            for key, name in (("f2", "alerts"), ("f3", "fleet"), ("f5", "map"), ("f6", "trace"), ("f10", "jobs"))
        ),
        Binding("ctrl+y,ctrl+n,ctrl+t,ctrl+r,ctrl+o", "no_card"),
    ]

    def __init__(self, state: StationState, hint: bars.Hint, card_waits: Callable[[], bool]) -> None:
        super().__init__()
        self._state, self._hint, self._card_waits = state, hint, card_waits
        self._heading, self._status = bars.Bar("heading"), bars.Bar("status")

    def on_show_hint(self, hint: ShowHint) -> None:
        hint.stop()
        self._say(hint.text)

    def action_no_card(self) -> None:
        self._say("A card is answered where it can be read: Esc goes back.")

    def _heading_spans(self) -> Sequence[Span]:
        """Word the left of the bar that has the alerts."""
        raise NotImplementedError

    def _keys(self) -> dict[str, str]:
        return self.KEYS

    def _send(self, request: Request) -> None:
        self.app.post_message(SendRequest(request))

    def _say(self, text: str) -> None:
        self._hint.show(text)
        self._draw_bars()

    def _draw_bars(self) -> None:
        state, width = self._state, self.size.width
        if state.lost:
            self._heading.show([(state.lost_banner.ljust(width), URGENT)])
        else:
            card = [(" a card waits: Esc ", f"reverse {PROPOSED}")] * self._card_waits()
            self._heading.show(self._heading_spans(), [*card, *bars.alert_spans(state.fleet)])
        right = bars.site_spans(state.welcome, state.fleet, roomy=width >= bars.WIDE, live=not state.lost)
        keys = self._hint.spans or bars.key_spans(self._keys(), width - bars.width_of(right))
        self._status.show([bars.STOP_KEY, *keys], right)
