"""Which panes are in view, and how many lines each part of the screen gets."""

from dataclasses import dataclass

ROOMY_WIDTH, ROOMY_HEIGHT = 132, 34
TAB_OF = {"fleet": "fleet", "alerts": "fleet", "map": "map", "trace": "trace", "tree": "tree"}
CONVERSATION = "conversation"
_LEAST_TOP_LINES = 5
_LEAST_CONVERSATION_LINES = 4
_LEAST_PICTURE_LINES, _BESIDE_A_PICTURE = 6, 6
"""The second is for the pane's border, the caption and the description."""


@dataclass
class Layout:
    width: int = 80
    height: int = 24
    tab: str = "fleet"
    zoomed: str = ""
    """A tab, the conversation, or nothing."""
    _before_map: str = ""

    @property
    def roomy(self) -> bool:
        """Otherwise the panes become tabs."""
        return self.width >= ROOMY_WIDTH and self.height >= ROOMY_HEIGHT

    @property
    def shown(self) -> set[str]:
        if self.zoomed:
            return {self.zoomed}
        above = {"fleet", "map", "tree" if self.tab == "tree" else "trace"} if self.roomy else {self.tab}
        return above | {CONVERSATION}

    def choose(self, pane: str) -> None:
        self.tab, self._before_map = TAB_OF.get(pane, self.tab), ""
        self.zoomed = self.zoomed and TAB_OF.get(pane, CONVERSATION)

    def toggle_zoom(self, pane: str | None) -> None:
        self.zoomed = "" if self.zoomed else TAB_OF.get(pane or "", CONVERSATION)

    def want_map(self, *, wanted: bool) -> None:
        """A small screen turns to the map for a route, and back again for whatever comes next."""
        if wanted and self.tab != "map" and not self.roomy:
            self.tab, self._before_map = "map", self.tab
        elif not wanted and self._before_map:
            self.tab, self._before_map = self._before_map, ""

    def picture_lines(self, bars: int, card: int) -> int:
        """So many that a camera's picture and its description are in view together."""
        top = 0 if self.zoomed else self.height // 3 if self.roomy else _LEAST_TOP_LINES
        return max(_LEAST_PICTURE_LINES, self.height - bars - card - top - _BESIDE_A_PICTURE)

    def lines(self, bars: int, card: int, last_said: int) -> tuple[int, int]:
        """For the panes on top, and for the card. The card comes first: a yes means what was shown."""
        free = self.height - bars
        top_least = _LEAST_TOP_LINES * (self.zoomed != CONVERSATION)
        talk_least = _LEAST_CONVERSATION_LINES * (CONVERSATION in self.shown)
        card = max(min(card, 3), min(card, free - top_least - talk_least))
        if self.zoomed:
            return (free - card) * (self.zoomed != CONVERSATION), card
        if not self.roomy and self.tab in ("map", "tree"):
            wanted, talk = free * 2 // 3, last_said + 1
        else:
            wanted, talk = free // 2, max(talk_least, last_said + 1)
        return max(0, min(wanted, max(top_least, free - card - talk))), card
