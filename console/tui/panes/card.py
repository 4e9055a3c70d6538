"""The card that shows a proposal."""

from textual.strip import Strip

from console.protocol.events import CardUpdate, CardView
from console.tui.drawing.lines import CAUTION, PROPOSED, QUIET, STRONG, Line, Row, Span, elapsed, line, safe_text
from console.tui.widgets.rows import Rows


class CardPane(Rows):
    """The card, which is hidden while no proposal waits. It never takes the focus, so no stray Enter answers it."""

    HAS_CURSOR = False

    def __init__(self) -> None:
        super().__init__("card")
        self.card: CardView | None = None
        self._waiting, self._end_seen = 0, False
        self.display = False

    def update(self, update: CardUpdate, now_s: float) -> None:
        changed, self.card, self._waiting = update.card != self.card, update.card, update.waiting
        self.display = self.card is not None
        if self.card and changed:
            self._end_seen = False
            self.show([Row(None, _lines(self.card))])
            self.scroll_home(animate=False, immediate=True)
            self._label()
            self.refresh()
        self.count_down(now_s)

    @property
    def unread(self) -> bool:
        """Whether the end of the card has never been in view."""
        return self.card is not None and not self._end_seen

    def render_line(self, y: int) -> Strip:
        self._end_seen |= y + self.scroll_offset.y + 1 >= self.lines_at(self.outer_size.width) - 2
        return super().render_line(y)

    def count_down(self, now_s: float) -> None:
        if self.card:
            behind = f" · {self._waiting} more (^O)" * bool(self._waiting)
            unseen = " · more below (PgDn)" * (self.scroll_y < self.max_scroll_y)
            title = (
                (self.card.title, STRONG),
                f" · expires in {elapsed(self.card.expires_s - now_s)}",
                (behind + unseen, CAUTION),
            )
            self.set_title(*title)

    def lines_at(self, width: int) -> int:
        """Return the card's height with its border, at this outer width."""
        return len(self.lines_for(max(1, width - 4))) + 2 if self.card else 0

    def _label(self) -> None:
        keys = [("^N", "decline"), ("^R", "amend")]
        keys += [("^T", "queue")] * bool(self.card and self.card.can_queue) + [("^Y", "confirm")]
        spans: list[Span | str] = [("type yes or no", QUIET)]
        for key, does in keys:
            spans += [("  " + key, STRONG), f" {does}"]
        self.border_subtitle = safe_text(*spans)


def _lines(card: CardView) -> tuple[Line, ...]:
    return (
        *[line(card.goal, STRONG)] * bool(card.goal),
        *(
            line(step, "", "• ", PROPOSED) if card.goal else line(step, STRONG, f"{number} ", PROPOSED)
            for number, step in enumerate(card.steps, 1)
        ),
        *(line(fallback, lead="  ") for fallback in card.fallbacks),
        *(line(warning, CAUTION, "! ", CAUTION) for warning in card.warnings),
        *(line(text, QUIET, "  ") for text in (card.why, card.envelope) if text),
    )
