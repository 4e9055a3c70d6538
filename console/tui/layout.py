"""Which panes are in view, and how many lines each part of the screen gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

ROOMY_WIDTH, ROOMY_HEIGHT = 132, 34
MAP, CONVERSATION = "map", "conversation"
_LEAST_TOP_LINES = 5
_LEAST_CONVERSATION_LINES = 4
_LEAST_PICTURE_LINES, _BESIDE_A_PICTURE = 6, 6
"""Beside a picture stand the pane's border, the caption and the description."""


@dataclass(frozen=True)
class PaneSpec:
    """How a pane is named, reached and placed."""

    name: str
    title: str
    key: str
    place: Literal["side", "centre", "detail"]
    """The side's panes are stacked, and share a tab. Of the detail panes, one is in view at a time."""
    description: str
    """It completes "Show the …" in Ctrl+P."""
    tall: bool = False
    """Whether it takes two thirds of a small screen, and not half."""
    own_tab: bool = False
    """Whether a pane of the side is a tab by itself on a small screen."""


def key_order(pane: PaneSpec) -> tuple[int, str]:
    """Sort panes by their keys, with F10 after F9."""
    return len(pane.key), pane.key


def is_roomy(width: int, height: int) -> bool:
    """Tell whether the panes fit side by side. Otherwise they become tabs."""
    return width >= ROOMY_WIDTH and height >= ROOMY_HEIGHT


class ScreenLayout:
    """The arrangement of the main screen, as plain numbers and names."""

    def __init__(self, panes: Sequence[PaneSpec]) -> None:
        self._panes = {pane.name: pane for pane in panes}
        self.side_tab = next(pane.name for pane in panes if pane.place == "side")
        shared = {pane.name for pane in panes if pane.place == "side" and not pane.own_tab}
        self._tab_of = {pane.name: self.side_tab if pane.name in shared else pane.name for pane in panes}
        self.tabs = sorted((pane for pane in panes if self._tab_of[pane.name] == pane.name), key=key_order)
        self.width, self.height = 80, 24
        self.tab = self.side_tab
        self.zoomed = ""
        """A tab, the conversation, or nothing."""
        self._before_map = ""

    @property
    def roomy(self) -> bool:
        return is_roomy(self.width, self.height)

    @property
    def shown(self) -> set[str]:
        """The tabs that are in view, and the conversation if it is."""
        if self.zoomed:
            return {self.zoomed}
        if not self.roomy:
            return {self.tab, CONVERSATION}
        details = [pane.name for pane in self.tabs if pane.place == "detail"]
        always = (pane.name for pane in self.tabs if pane.place != "detail")
        return {*always, self.tab if self.tab in details else details[0], CONVERSATION}

    def shows(self, pane: str) -> bool:
        return self._tab_of.get(pane, pane) in self.shown

    def choose(self, pane: str) -> None:
        self.tab, self._before_map = self._tab_of.get(pane, self.tab), ""
        self.zoomed = self.zoomed and self._tab_of.get(pane, CONVERSATION)

    def toggle_zoom(self, pane: str | None) -> None:
        self.zoomed = "" if self.zoomed else self._tab_of.get(pane or "", CONVERSATION)

    def want_map(self, *, wanted: bool) -> None:
        """Turn a small screen to the map for a route, or back again for whatever comes next."""
        if wanted and self.tab != MAP and not self.roomy:
            self.tab, self._before_map = MAP, self.tab
        elif not wanted and self._before_map:
            self.tab, self._before_map = self._before_map, ""

    def picture_lines(self, bars: int, card: int) -> int:
        """Return how many lines a camera's picture may take, so that its description stays in view."""
        top = 0 if self.zoomed else self.height // 3 if self.roomy else _LEAST_TOP_LINES
        return max(_LEAST_PICTURE_LINES, self.height - bars - card - top - _BESIDE_A_PICTURE)

    def lines(self, bars: int, card: int, last_said: int) -> tuple[int, int]:
        """Return the heights of the top panes and of the card. The card comes first: a yes means what was shown."""
        free = self.height - bars
        top_least = _LEAST_TOP_LINES * (self.zoomed != CONVERSATION)
        talk_least = _LEAST_CONVERSATION_LINES * (CONVERSATION in self.shown)
        card = max(min(card, 3), min(card, free - top_least - talk_least))
        if self.zoomed:
            return (free - card) * (self.zoomed != CONVERSATION), card
        if not self.roomy and self._panes[self.tab].tall:
            wanted, talk = free * 2 // 3, last_said + 1
        else:
            wanted, talk = free * 2 // 3 if self.roomy else free // 2, max(talk_least, last_said + 1)
        return max(0, min(wanted, max(top_least, free - card - talk))), card
