"""The keys that edit a site on its map: when each applies, what it asks, and the request that it makes."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from textual.widget import Widget

from console.protocol import site_edits
from console.protocol.requests import Request, SetKeepOut
from console.protocol.zones import ZoneView
from console.tui.panes.map_cursor import Draft, DraftKind, Pointed
from console.tui.widgets.messages import SendRequest, ShowHint
from console.tui.widgets.text_input import QuestionScreen, cells_in
from grids.grid import Cell

EDIT_KEYS = {
    "n": "name a new place, or rename one",
    "c": "add a charger, or make a place one",
    "p": "add a parking place, or make a place one",
    "m": "move a place",
    "t": "turn a place: set its heading",
    "x": "close an area, or reopen it",
    "o": "mark a one-way stretch, or remove it",
    "v": "mark a slow stretch, or remove it",
    "delete": "remove a place",
}
MOST_CELLS = 10_000
"""The station closes no more cells than this in one zone."""
_NUMBER = r"\d{1,6}(?:[.,]\d{1,6})?|[.,]\d{1,6}"
_SPAN = rf"(?:for )?({_NUMBER}) ?(mins?|minutes?|h|hrs?|hours?|days?)"
_SECONDS = {"m": 60, "h": 3600, "d": 86400}
_HEADINGS = {"right": 0.0, "up": 90.0, "left": 180.0, "down": 270.0}
_YES = ("y", "yes", "sim")
_FINISH = {"closed": "close this area", "one_way": "one-way to here", "slow": "slow this area", "move": "put it here"}
Use = Literal["charger", "parking"]


@dataclass(frozen=True)
class Offer:
    """What a key would do now."""

    label: str
    run: Callable[[], None]


def read_heading(text: str) -> float | None:
    """Read degrees, or a side of the map."""
    if match := re.fullmatch(r"([-+]?\d{1,3}(?:\.\d{1,6})?) ?(?:°|deg|degrees)?", text := text.strip().casefold()):
        return float(match[1]) % 360
    return _HEADINGS.get(text)


def read_place(text: str) -> tuple[str, float | None]:
    """Read a name, and the heading that may follow it after a comma."""
    name, _, last = text.rpartition(",")
    heading_deg = read_heading(last) if name.strip() else None
    return (text if heading_deg is None else name).strip(), heading_deg


def read_closure(text: str) -> tuple[str, float | None] | None:
    """Read the reason and the seconds from "spill, 30 min" or "2h spill". Return None if there is no reason."""
    text, span = " ".join(text.split()), None
    if last := re.search(rf"(?:^|[,;:]? |[;:]|(?<!\d),){_SPAN}$", text, re.IGNORECASE):
        text, span = text[: last.start()], last
    elif first := re.match(rf"{_SPAN}[ ,;:]+", text, re.IGNORECASE):
        text, span = text[first.end() :], first
    for_s = float(span[1].replace(",", ".")) * _SECONDS[span[2][0].lower()] if span else None
    return (text, for_s) if text and for_s != 0 else None


def read_quantity(text: str, unit: str) -> float | None:
    """Read a number above zero, which may have this unit."""
    match = re.fullmatch(rf"({_NUMBER}) ?(?:{unit})?", text.strip(), re.IGNORECASE)
    return (float(match[1].replace(",", ".")) or None) if match else None


class MapEditor:
    """The edits of one pane. The station checks each of them, and answers in the conversation or with a card."""

    def __init__(self, pane: Widget) -> None:
        self._pane = pane
        self.draft: Draft | None = None

    def offer(self, key: str, zone: ZoneView, at: Pointed, robot: str | None) -> Offer | str:
        """Return what a key would do at the cursor, or else why it cannot. `robot` lends its spot and its heading."""
        if self.draft:
            if key != "enter":
                return f"First ⏎ to {_FINISH[self.draft.kind]}, or Esc."
            return Offer(_FINISH[self.draft.kind], partial(self._finish, self.draft, zone, at, robot))
        if key in "xov":
            return self._for_the_floor(key, zone, at)
        if at.place:
            return self._for_a_place(key, zone, at.place)
        if key not in "ncp":
            return "There is no place under the cursor. / finds one by its name."
        if not (at.room or robot):
            return f"A place cannot go here: {at.obstacle}."
        use: Use | None = "charger" if key == "c" else "parking" if key == "p" else None
        return Offer(use or "place", partial(self._add, zone, at, robot, use))

    def _for_a_place(self, key: str, zone: ZoneView, name: str) -> Offer:
        if key in "cp":
            use: Use = "charger" if key == "c" else "parking"
            has = name in (zone.chargers if key == "c" else zone.parking)
            return Offer(
                "not " * has + use, self._sending(site_edits.SetPlaceUse(zone.name, name, None if has else use))
            )
        return {
            "n": Offer("rename", partial(self._rename, zone, name)),
            "m": Offer("move", partial(self._begin, Draft("move", zone.places[name], name))),
            "t": Offer("turn", partial(self._turn, zone, name)),
            "delete": Offer("remove", self._if_sure(f"Remove {name}?", site_edits.RemovePlace(zone.name, name))),
        }[key]

    def _for_the_floor(self, key: str, zone: ZoneView, at: Pointed) -> Offer:
        if key == "x" and at.closed:
            area = at.closed[-1]
            question = "Reopen this area to robots" + f" ({area.reason[:30]})" * bool(area.reason) + "?"
            return Offer("reopen", self._if_sure(question, SetKeepOut(zone.name, (), lift=True, area=area.id)))
        if key == "o" and at.one_way:
            return Offer("two-way", self._sending(site_edits.RemoveStretch(zone.name, at.cell, "one_way")))
        if key == "v" and at.speed_m_s is not None:
            return Offer("not slow", self._sending(site_edits.RemoveStretch(zone.name, at.cell, "slow")))
        kinds: dict[str, tuple[str, DraftKind]] = {"x": ("close", "closed"), "o": ("one-way", "one_way")}
        label, kind = kinds.get(key, ("slow", "slow"))
        return Offer(label, partial(self._begin, Draft(kind, at.cell)))

    def _begin(self, draft: Draft) -> None:
        self.draft = draft

    def _finish(self, draft: Draft, zone: ZoneView, at: Pointed, robot: str | None) -> None:
        if draft.kind == "one_way" and at.cell == draft.start:
            self._pane.post_message(
                ShowHint("Move the cursor to where the stretch ends, the way that robots may drive.")
            )
            return
        cells = cells_in([(draft.start, at.cell)], MOST_CELLS) if draft.kind == "closed" else ()
        if cells is None:
            self._pane.post_message(ShowHint(f"Close at most {MOST_CELLS:,} cells at a time."))
            return
        self.draft = None
        if draft.kind == "move":
            self._sending(site_edits.MovePlace(zone.name, draft.place, None if robot else at.room or at.cell, robot))()
        elif draft.kind == "closed":
            self._close(zone, cells)
        elif draft.kind == "slow":
            self._slow(zone, draft.start, at.cell)
        else:
            self._one_way(zone, draft.start, at.cell)

    def _add(self, zone: ZoneView, at: Pointed, robot: str | None, use: Use | None) -> None:
        def request(text: str) -> Request:
            name, heading_deg = read_place(text)
            return site_edits.AddPlace(zone.name, name, None if robot else at.room, robot, heading_deg, use)

        what, example = {"charger": ("charger", "Charger 1"), "parking": ("parking place", "Parking 1")}.get(
            use or "", ("place", "Dock 1")
        )
        question = f"Name the {what}" + f" where {robot} stands" * bool(robot)
        if not robot and at.room and at.room != at.cell:
            question += f", {math.dist(at.cell, at.room) * zone.cell_m:.1f} m from here where a robot fits"
        self._ask(question, f"{example}      or with a heading: {example}, 90", request)

    def _rename(self, zone: ZoneView, name: str) -> None:
        self._ask(f"Rename {name}", name, partial(site_edits.RenamePlace, zone.name, name))

    def _turn(self, zone: ZoneView, name: str) -> None:
        def request(text: str) -> Request | str:
            if (heading_deg := read_heading(text)) is None:
                return "Give degrees, or up, down, left or right"
            return site_edits.MovePlace(zone.name, name, zone.places[name], heading_deg=heading_deg)

        self._ask(
            f"Which way does a robot face at {name}?", "up, down, left, right, or degrees: 0 is right, 90 up", request
        )

    def _close(self, zone: ZoneView, cells: tuple[Cell, ...]) -> None:
        def request(text: str) -> Request | str:
            if (closure := read_closure(text)) is None:
                return "Give a reason, and then a time above zero if it has one"
            return SetKeepOut(zone.name, cells, reason=closure[0], for_s=closure[1])

        self._ask("Close this area: why, and for how long?", "spill, 30 min      with no time, until reopened", request)

    def _slow(self, zone: ZoneView, start: Cell, end: Cell) -> None:
        def request(text: str) -> Request | str:
            speed_m_s = read_quantity(text, "m/s")
            return site_edits.MarkSlow(zone.name, start, end, speed_m_s) if speed_m_s else "Give a speed in m/s, as 0.3"

        self._ask("The speed limit in this area", "0.3 m/s", request)

    def _one_way(self, zone: ZoneView, start: Cell, end: Cell) -> None:
        def request(text: str) -> Request | str:
            width_m = read_quantity(text, "m")
            return site_edits.MarkOneWay(zone.name, start, end, width_m) if width_m else "Give a width in metres, as 2"

        self._ask("How wide is the one-way stretch? Cover the whole aisle", "2 m", request)

    def _ask(self, question: str, example: str, request: Callable[[str], Request | str], typed: str = "") -> None:
        """Ask until the answer makes a request. `request` returns the next question if it does not."""

        def answered(text: str | None) -> None:
            if text and isinstance(made := request(text), str):
                self._ask(made, example, request, text)
            elif text and not isinstance(made, str):
                self._sending(made)()

        self._pane.app.push_screen(QuestionScreen(question, example, typed), answered)

    def _if_sure(self, question: str, request: Request) -> Callable[[], None]:
        """Ask first. The station may do these with no card, and one stray key should not."""
        again = f"{question} Type yes, or press Esc"
        return partial(self._ask, question, "yes", lambda text: request if text.casefold() in _YES else again)

    def _sending(self, request: Request) -> Callable[[], None]:
        def send() -> None:
            self._pane.post_message(SendRequest(request))

        return send
