"""Which panes are in view, and how many lines each part of the screen gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

ROOMY_WIDTH, ROOMY_HEIGHT = 110, 30
FLEET, ALERTS, JOBS, MAP, CONVERSATION, CARD = "fleet", "alerts", "jobs", "map", "conversation", "card"
TOP = "top"
"""All that is above the conversation."""
_LEAST_TOP_LINES = 7
_LEAST_PANE_LINES = 2
"""A title and one row."""
_LEAST_PICTURE_LINES, _BESIDE_A_PICTURE = 6, 6
"""Beside a picture stand the pane's border, the caption and the description."""


@dataclass(frozen=True)
class PaneSpec:
    """How a pane is named, reached and placed."""

    name: str
    title: str
    key: str
    place: Literal["side", "centre", "detail"]
    """The side's panes are stacked on the left. A detail pane lies under the centre's."""
    description: str
    """It completes "Show the …" in Ctrl+P."""
    own_tab: bool = False
    """Whether a pane of the side also has a tab to itself on a small screen."""


def key_order(pane: PaneSpec) -> tuple[int, str]:
    """Sort panes by their keys, with F10 after F9."""
    return len(pane.key), pane.key


def is_roomy(width: int, height: int) -> bool:
    """Tell whether all panes fit on the screen. Otherwise it shows the side and the map, and has tabs for the rest."""
    return width >= ROOMY_WIDTH and height >= ROOMY_HEIGHT


def share_lines(total: int, wanted: Mapping[str, int]) -> dict[str, int]:
    """Give each pane what it wants. If there is too little, those that want most get equal shares of what is left."""
    shares: dict[str, int] = {}
    for name in sorted(wanted, key=wanted.__getitem__):
        shares[name] = min(wanted[name], (total - sum(shares.values())) // (len(wanted) - len(shares)))
    return shares


class ScreenLayout:
    """The arrangement of the main screen, as plain numbers and names."""

    def __init__(self, panes: Sequence[PaneSpec]) -> None:
        self._panes = {pane.name: pane for pane in panes}
        self._side = [pane.name for pane in panes if pane.place == "side"]
        self._details = [pane.name for pane in panes if pane.place == "detail"]
        self._tab_of = {p.name: FLEET if p.place == "side" and not p.own_tab else p.name for p in panes}
        self.tabs = sorted((pane for pane in panes if self._tab_of[pane.name] == pane.name), key=key_order)
        self.width, self.height = 80, 24
        self.tab = FLEET
        self.focused = ""
        """The pane that has the focus, which gets more room."""
        self.zoomed = ""
        """A pane, the conversation, or nothing."""
        self._before_map = ""

    @property
    def roomy(self) -> bool:
        return is_roomy(self.width, self.height)

    @property
    def shown(self) -> set[str]:
        """The panes that are in view as far as there are lines for them, and the conversation if it is."""
        if self.zoomed:
            return {self.zoomed}
        if self.roomy:
            return {*self._panes, CONVERSATION}
        if self.tab != FLEET:
            return {self.tab, CONVERSATION}
        return {*self._side, *[MAP] * (self.focused != ALERTS), CONVERSATION}

    @property
    def side_width(self) -> int:
        if self.shown <= {*self._side, CONVERSATION}:
            return self.width
        return min(68, 18 + self.width // 4) if self.roomy else self.width * 9 // 20

    def choose(self, pane: str) -> None:
        self.tab, self._before_map, self.focused = self._tab_of.get(pane, self.tab), "", pane
        self.zoomed = self.zoomed and pane

    def toggle_zoom(self, pane: str | None) -> None:
        self.zoomed = "" if self.zoomed else pane if pane and pane in self._panes else CONVERSATION

    def leave_lists(self) -> None:
        """Turn a small screen from a tab that has neither the fleet nor the map to the one that has both."""
        self.tab = MAP if self.tab == MAP else FLEET

    def want_map(self, *, wanted: bool, whole_width: bool = False) -> None:
        """Turn a small screen to a tab with the map for a route, or back again for whatever comes next."""
        if wanted and not self.roomy and self.tab != MAP and (whole_width or self.tab != FLEET):
            self.tab, self._before_map = MAP if whole_width else FLEET, self._before_map or self.tab
        elif not wanted and self._before_map:
            self.tab, self._before_map = self._before_map, ""

    def picture_lines(self, bars: int, card: int) -> int:
        """Return how many lines a camera's picture may take, so that its description stays in view."""
        return max(_LEAST_PICTURE_LINES, self.height - bars - card - self._least_top() - _BESIDE_A_PICTURE)

    def heights(self, bars: int, wanted: Mapping[str, int]) -> dict[str, int]:
        """Return the lines of the top, the card and each pane, given how many their contents would fill.

        The card comes first, since a yes means what was shown. It never takes the last lines of the fleet.
        """
        free, shown = self.height - bars, self.shown
        least_top, least_talk = self._least_top(), _LEAST_PANE_LINES * (CONVERSATION in shown)
        card = max(min(wanted[CARD], 3), min(wanted[CARD], free - min(least_top, _LEAST_TOP_LINES) - least_talk))
        if self.zoomed:
            talk = (free - card) * (self.zoomed == CONVERSATION)
        else:
            usual = 3 + self.height // 16 * self.roomy
            talk = free // 2 if self.focused == CONVERSATION else min(3, usual) if card else usual
            talk = max(least_talk, min(max(talk, wanted[CONVERSATION]), free - card - least_top))
        top = max(0, free - card - talk)
        heights = {TOP: top, CARD: card, CONVERSATION: talk, **self._side_heights(top, wanted)}
        for name in shown & {*self._details}:
            small = max(_LEAST_PANE_LINES, min(wanted[name], 3 + self.height // 24, top // 5))
            large = max(small, min(wanted[name], top * 2 // 3))
            heights[name] = top if MAP not in shown else large if self.focused == name else small
        return {**heights, MAP: (top - sum(heights.get(name, 0) for name in self._details)) * (MAP in shown)}

    def _least_top(self) -> int:
        if self.zoomed:
            return _LEAST_TOP_LINES * (self.zoomed != CONVERSATION)
        return self.height // 3 if self.roomy else _LEAST_TOP_LINES

    def _side_heights(self, total: int, wanted: Mapping[str, int]) -> dict[str, int]:
        """Stack the side's panes. Short of lines, the jobs go first and then the alerts, which the tabs name too."""
        names = [name for name in self._side if name in self.shown]
        first = self.focused if self.focused in names else FLEET

        def others() -> int:
            return sum(min(wanted[name], _LEAST_PANE_LINES) for name in names if name != first)

        for last, spared in ((JOBS, _LEAST_TOP_LINES + 2), (ALERTS, _LEAST_TOP_LINES - 2)):
            if last in names and last != first and total < min(wanted[first], spared) + others():
                names.remove(last)
        kept = min(wanted[first], _LEAST_TOP_LINES + 2, total - others())
        if first not in names:
            return dict.fromkeys(names, total)
        if self.focused == first:
            kept = max(kept, min(wanted[first], total * 3 // 5))
        shares = share_lines(total, {name: wanted[name] for name in names})
        if shares[first] < kept:
            kept = min(kept, total)
            shares = {first: kept, **share_lines(total - kept, {n: wanted[n] for n in names if n != first})}
        shares[JOBS if JOBS in names else first] += total - sum(shares.values())
        return shares
