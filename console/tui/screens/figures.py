"""The figures of a period beside those of the one before: numbers, charts, failures and a heatmap."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical
from textual.widgets import Static

from console.protocol.comparison import CHARTS, HEADLINE, Comparison, Reading, Refused, comparison
from console.protocol.events import Event, FleetUpdate, Welcome
from console.protocol.figures import FigureRead, FigureRefused, ReadFigure, Scope, Table, duration_text, scope_text
from console.tui.drawing.figures import headline_lines, most_bars, ranking_lines, series_lines
from console.tui.drawing.glyphs import GlyphSet
from console.tui.drawing.lines import CAUTION, QUIET, STRONG, Line, Row, Span, safe_text
from console.tui.layout import is_roomy
from console.tui.panes.heat_map import HeatMap
from console.tui.panes.robot_sections import Section
from console.tui.screens.full_screen import FullScreen
from console.tui.state import StationState
from console.tui.widgets import bars
from console.tui.widgets.messages import ReplayIncident
from console.tui.widgets.rows import Rows
from console.tui.widgets.text_input import QuestionScreen

PERIODS = ("this shift", "last shift", "the last 1 h", "today", "yesterday", "this week", "the last 30 days")
PAGES = ("Overview", "Failures", "Map")
REFRESH_S = 30.0
MOST_LISTED = 200
TALL_DIGITS = (150, 40)
"""The least size of a screen with large numbers."""
_NUMBERS = count(1)


class Listing(Rows):
    """A ranking, or the incidents."""

    EMPTY = "None."

    def __init__(self, name: str, title: str) -> None:
        super().__init__(name, section=True)
        self.set_title(title)

    def on_focus(self) -> None:
        self.action_step(0)

    def on_blur(self) -> None:
        self.move_cursor(None)


class FiguresScreen(FullScreen):
    """It asks for one figure at a time, so a newer choice never waits behind an older one, and shows them together."""

    AUTO_FOCUS = ""
    KEYS: ClassVar[dict[str, str]] = {
        "Esc": "back",
        "p t": "period",
        "r": "robot",
        "z": "zone",
        "a": "all",
        "h": "heat",
        "Tab": "list",
        "⏎": "open",
        "[ ]": "map",
        "1 2 3": "page",
    }
    COMMANDS_BY_TITLE: ClassVar[dict[str, str]] = {
        "Figures: the next period (p)": "next_period",
        "Figures: type a period (t)": "ask('period')",
        "Figures: choose a robot (r)": "ask('robot')",
        "Figures: the next zone (z)": "next_zone",
        "Figures: all robots, places and zones (a)": "all",
        "Figures: shade the map by incidents, or by waits (h)": "heat",
        "Figures: replay this period (Ctrl+L)": "replay",
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back"),
        Binding("ctrl+g", "dismiss"),
        Binding("ctrl+l", "replay"),
        Binding("p", "next_period"),
        Binding("t", "ask('period')"),
        Binding("r", "ask('robot')"),
        Binding("z", "next_zone"),
        Binding("a", "all"),
        Binding("h", "heat"),
        Binding("enter", "open"),
        Binding("left_square_bracket", "turn_map(-1)"),
        Binding("right_square_bracket", "turn_map(1)"),
        *(Binding(str(number), f"page('{page}')") for number, page in enumerate(PAGES, 1)),
    ]

    def __init__(
        self, state: StationState, hint: bars.Hint, card_waits: Callable[[], bool], glyphs: GlyphSet, scope: Scope
    ) -> None:
        super().__init__(state, hint, card_waits)
        self._scope, self._wanted, self._period_at = Scope(), scope, 0
        """The scope that is shown, and the one that was last asked for."""
        self._shown: Comparison | None = None
        self._reading: Reading | None = None
        self._asked, self._problem, self._page = 0, "", PAGES[0]
        self._map_zone: str | None = None
        self._headline = Section("headline", "Figures")
        self._charts = {measure: Section(f"chart-{measure.column}", measure.title) for measure in CHARTS}
        self._rankings = {key: Listing(f"by-{key}", f"Failures by {key}") for key in ("robot", "cause", "place")}
        self._incidents, self._heat = Listing("incidents", "Incidents"), HeatMap(glyphs)
        self._left = Container(*self._charts.values(), id="figures-charts")
        self._middle = Horizontal(self._left, self._heat, id="figures-middle")
        self._lists = Container(*self._rankings.values(), self._incidents, id="figures-lists")
        self._about = [bars.Bar("figures-scope"), bars.Bar("figures-before")]
        self._note = Static(id="figures-note")
        for section in (self._headline, *self._charts.values()):
            section.can_focus = False

    def compose(self) -> ComposeResult:
        yield self._heading
        yield from self._about
        yield Vertical(self._headline, self._middle, self._lists)
        yield self._note
        yield self._status

    def on_mount(self) -> None:
        self._state.events.subscribe(self, self._take, immediate=True)
        self.set_interval(1.0, self._draw_bars)
        self.set_interval(REFRESH_S, self._refresh_figures)
        self._arrange()
        self._choose(self._wanted)

    def on_resize(self) -> None:
        self._arrange()

    def action_back(self) -> None:
        self.set_focus(None) if self.focused else self.dismiss()

    def action_page(self, page: str) -> None:
        self._page = page
        self._arrange()
        self.set_focus(self._incidents if page == "Failures" else None)

    def action_next_period(self) -> None:
        self._period_at = (self._period_at + 1) % len(PERIODS)
        self._choose(replace(self._wanted, period=PERIODS[self._period_at]))

    def action_ask(self, what: str) -> None:
        def answered(words: str | None) -> None:
            if words and what == "period":
                self._choose(replace(self._scope, period=words))
            elif words:
                self._choose(replace(self._scope, robot=None if words.casefold() == "all" else words, zone=None))

        examples = {"period": "yesterday, the last 2 h, 11:00 to 12:30, 2027-01-31", "robot": "its name, or all"}
        self.app.push_screen(QuestionScreen(f"Which {what}?", examples[what]), answered)

    def action_next_zone(self) -> None:
        zones = [None, *self._zones]
        zone = zones[(zones.index(self._wanted.zone) + 1) % len(zones) if self._wanted.zone in zones else 0]
        self._choose(Scope(self._wanted.period, zone=zone))

    def action_all(self) -> None:
        self._choose(Scope(self._wanted.period))

    def action_heat(self) -> None:
        self._heat.toggle()
        if not self._heat.display:
            self.action_page("Map")

    def action_turn_map(self, by: int) -> None:
        zones = self._zones
        self._map_zone = zones[(zones.index(self._zone_on_map()) + by) % len(zones)]
        self._draw()

    def action_open(self) -> None:
        """Replay the incident under the cursor, or narrow the figures to the robot or the place there."""
        match self.focused.cursor if isinstance(self.focused, Rows) else None:
            case ("incident", str(robot), float(at_s)):
                self.post_message(ReplayIncident(robot, at_s, is_exact=True))
            case ("robot", str(robot)):
                self._choose(replace(self._scope, robot=robot))
            case ("place", str(place)):
                self._choose(replace(self._scope, place=place))
            case _:
                self._say("Tab goes to a list. Enter then opens a robot, a place or an incident.")

    def action_replay(self) -> None:
        if self._shown:
            used = self._shown.chosen.scope
            self.post_message(ReplayIncident(used.robot, used.since_s or 0.0, is_exact=True))

    @property
    def _zones(self) -> list[str]:
        return [zone.name for zone in self._state.welcome.zones] if self._state.welcome else []

    def _choose(self, scope: Scope) -> None:
        self._map_zone = self._map_zone if scope == self._scope else None
        width = self.app.size.width
        self._wanted, self._problem = scope, ""
        self._reading = comparison(scope, most_bars(width * 3 // 7 if is_roomy(*self.app.size) else width // 2))
        self._go_on(None)

    def _refresh_figures(self) -> None:
        if self.is_active and not (self._reading or self._state.lost):
            self._choose(self._scope)

    def _take(self, event: Event) -> None:
        match event:
            case FigureRead(self._asked, table):
                self._go_on(table)
            case FigureRefused(self._asked):
                self._go_on(Refused(event))
            case Welcome():  # The station has come back, and has forgotten what was asked.
                self._choose(self._wanted)
            case FleetUpdate():
                self._draw_bars()

    def _go_on(self, answer: Table | Refused | None) -> None:
        """Hand the reading its answer, and ask its next question or show its result."""
        if (reading := self._reading) is None:
            return
        try:
            if isinstance(answer, Refused):
                question = reading.throw(answer)
            else:
                question = next(reading) if answer is None else reading.send(answer)
        except StopIteration as end:
            self._reading, self._shown, self._scope = None, end.value, self._wanted
            self.call_after_refresh(self._draw)  # The notes may take a line from the charts.
        except Refused as refused:
            self._reading, self._wanted, self._problem = None, self._scope, str(refused)
        else:
            self._asked = next(_NUMBERS)
            self._send(ReadFigure(self._asked, *question))
        self._draw_about()

    def _arrange(self) -> None:
        (width, height), page = self.app.size, self._page
        roomy = is_roomy(width, height)
        whole = roomy and page == "Overview"
        self._headline.display = self._left.display = page == "Overview"
        self._heat.display, self._lists.display = whole or page == "Map", whole or page == "Failures"
        self._middle.display = page != "Failures"
        self._headline.styles.height = 6 if self._is_tall else 4 if width < TALL_DIGITS[0] else 3
        self._lists.styles.height = max(6, height // 5) if whole else "1fr"
        self._lists.styles.grid_size_columns = 4 if whole else 3
        self._lists.styles.grid_columns = "1fr 1fr 1fr 2fr" if whole else "1fr"
        self._incidents.styles.column_span = 1 if whole else 3
        self._left.styles.grid_size_columns = 1 if roomy else 2
        self.call_after_refresh(self._draw)

    @property
    def _is_tall(self) -> bool:
        return self.app.size.width >= TALL_DIGITS[0] and self.app.size.height >= TALL_DIGITS[1]

    def _keys(self) -> dict[str, str]:
        first = {"Failures": ("Esc", "⏎", "Tab"), "Map": ("Esc", "h", "[ ]")}.get(self._page, ())
        keys = {key: self.KEYS[key] for key in first} | self.KEYS
        return {key: does for key, does in keys.items() if len(self._zones) > 1 or key not in ("z", "[ ]")}

    def _heading_spans(self) -> list[Span]:
        return [(f" {n} {page} ", "reverse" if page == self._page else QUIET) for n, page in enumerate(PAGES, 1)]

    def _draw_about(self) -> None:
        """Say what the figures cover, what they are compared with, and what to know of them."""
        shown, timezone = self._shown, self._state.timezone
        covers = shown.chosen.totals["jobs"].scope_text if shown else ""
        self._about[0].show([(f" {covers}", STRONG)], [("reading… ", QUIET)] * bool(self._reading))
        if self._problem:
            self._about[1].show([(f" {self._problem}", CAUTION)])
        elif shown and shown.before:
            times = scope_text(shown.before.scope, timezone).rpartition(", ")[2]
            self._about[1].show([(f" beside {times}, on the left", QUIET)])
        elif shown:
            self._about[1].show([(" Nothing is on record to compare it with.", QUIET)])
        if (notes := safe_text(*_notes(shown)) if shown else safe_text()) != self._note.content:
            self._note.update(notes)

    def _draw(self) -> None:
        self._draw_bars()
        if (shown := self._shown) is None or not self._state.welcome:
            return
        before = shown.before.totals if shown.before else {}
        width = self._headline.size.width - 1
        self._headline.set_title("Figures", (" · times are medians", QUIET))
        self._headline.write(headline_lines(HEADLINE, shown.chosen.totals, before, width, tall=self._is_tall))
        periods = [period.series for period in (shown.before, shown.chosen) if period]
        each = duration_text(periods[-1]["jobs"].scope.bucket_s or 0.0)
        for measure, chart in self._charts.items():
            chart.set_title(measure.title, (f" · each {each}", QUIET))
            size = chart.size.width - 1, chart.size.height
            style = CAUTION if measure.figure == "failures" else "blue"
            chart.write(series_lines(measure, periods, size, self._state.timezone, style))
        for key, ranking in self._rankings.items():
            counts: Counter[str | None] = Counter()
            for record in shown.breakdowns[f"failures_by_{key}"].records():
                counts[str(record[key]) if record[key] else None] += int(record["failures"] or 0)
            listed = [(name, number) for name, number in counts.most_common(MOST_LISTED) if number]
            named = [
                ((name or "not known").replace("_", " ") if key == "cause" else name or "not known", n)
                for name, n in listed
            ]
            lines = ranking_lines(named, ranking.size.width - 1)
            ranking.show([Row((key, name), (own,)) for (name, _), own in zip(listed, lines, strict=True)])
        incidents = shown.breakdowns["incidents"]
        cut = f", the newest {MOST_LISTED}" * (len(incidents.rows) > MOST_LISTED)
        self._incidents.set_title("Incidents", (f"{cut} · ⏎ replays one" * bool(incidents.rows), QUIET))
        self._incidents.show(list(self._incident_rows(incidents)))
        zone = self._zone_on_map()
        self._heat.show(next(view for view in self._state.welcome.zones if view.name == zone), shown.breakdowns)

    def _incident_rows(self, table: Table) -> Iterator[Row]:
        today = datetime.fromtimestamp(self._state.calendar_s, self._state.timezone).date()
        for record in table.records()[:MOST_LISTED]:
            at_s, took_s = float(record["at_s"] or 0), record["recovered_s"]
            at = datetime.fromtimestamp(at_s, self._state.timezone)
            end = (
                (f" {record['outcome']}", CAUTION)
                if took_s is None
                else (f" recovered in {duration_text(float(took_s))}", QUIET)
            )
            body = (
                (f"{record['robot']} ", ""),
                (str(record["cause"]).replace("_", " "), STRONG),
                (f" near {record['place']}" * bool(record["place"]), ""),
                end,
            )
            when = f"{at.day} {at:%b} " * (at.date() != today) + f"{at:%H:%M} "
            yield Row(("incident", record["robot"], at_s), (Line(body, ((when, QUIET),), wrap=False),))

    def _zone_on_map(self) -> str:
        """Return the zone that was turned to, or else the one in which most has happened."""
        busy: Counter[object] = Counter()
        for name in ("failures_by_cell", "waits_by_cell") if self._shown else ():
            busy.update(record["zone"] for record in self._shown.breakdowns[name].records())  # type: ignore[union-attr]
        robots = self._state.fleet.robots if self._state.fleet else ()
        used = self._shown.chosen.scope if self._shown else self._scope
        own = next((robot.zone for robot in robots if robot.id == used.robot), None)
        wanted = (self._map_zone, used.zone, own, *sorted(self._zones, key=lambda zone: -busy[zone]))
        return next(zone for zone in wanted if zone and zone in self._zones)


def _notes(shown: Comparison) -> Iterator[Span]:
    time = shown.chosen.totals["utilisation"].records()[0]
    if (missing_s := float(time["unrecorded_s"] or 0)) >= 60:
        yield f"Not on record (·): {duration_text(missing_s)} of robot time. ", CAUTION
    tables = (*shown.chosen.totals.values(), *shown.breakdowns.values())
    for note in dict.fromkeys(note for table in tables for note in table.notes):
        yield f"{note} ", QUIET
