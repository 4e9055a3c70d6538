"""The batch screen: set a batch up, follow it, give guidance, and read the results."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input, Static

from agents.trials import tables
from agents.trials.options import LIMITS, TrialOptions
from agents.trials.views import Standings
from console.protocol import trials as trial
from console.protocol.events import Closed, Event, FleetUpdate, Welcome
from console.protocol.trials import StartBatch
from console.tui.drawing.lines import ALARM, CAUTION, QUIET, STRONG, Line, Row, Span, line, safe_text
from console.tui.layout import is_roomy
from console.tui.screens.page import Page
from console.tui.state import StationState
from console.tui.widgets import bars
from console.tui.widgets.messages import SendRequest, ShowHint
from console.tui.widgets.rows import Rows
from console.tui.widgets.text_input import QuestionScreen, absolute_path

NAME = "batch"
TABS = ("Setup", "Leaderboard", "Rates", "Heatmaps")
_SETTINGS = {
    "file": ("Prompts", "A text, CSV or JSONL file", "the baseline set"),
    "where": ("Map", "A zone or a map file", "the demo's lab"),
    "models": ("Models", "Names, with commas; builtin is one", "the site's planner"),
    "strict": ("Strict by default", "", ""),
    "attended": ("Ask for guidance", "", ""),
    "repairs": ("Repairs", "", ""),
    "repeats": ("Repeats", "", ""),
    "parallel": ("Trials at a time", "", ""),
    "temperature": ("Temperature", "", ""),
    "reasoning_tokens": ("Reasoning tokens", "", "the site's budget"),
    "max_tokens": ("Answer tokens", "", ""),
}
"""The title, what to type, and what no value means."""


class SetupPane(Rows):
    """The list of a batch's settings."""

    TITLE = "Batch"
    KEYS: ClassVar[dict[str, str]] = {"⏎": "change", "Del": "reset"}
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "change"), Binding("delete,backspace", "reset")]

    def __init__(self) -> None:
        super().__init__("batch-setup")
        self.zones: Sequence[str] = ()
        self.cursor = "file"
        self._values = _defaults()
        self._redraw()

    def request(self) -> StartBatch:
        values = self._values
        zone = next((zone for zone in self.zones if zone.casefold() == (values["where"] or "").casefold()), None)
        return StartBatch(
            file=values["file"] and absolute_path(values["file"]),
            zone=zone,
            map=absolute_path(values["where"]) if values["where"] and not zone else None,
            models=tuple(filter(None, map(str.strip, (values["models"] or "").split(",")))),
            strict=values["strict"],
            attended=values["attended"],
            options=replace(TrialOptions(), **{name: values[name] for name in LIMITS}),
        )

    def heading(self) -> Line:
        return line("Try models as route planners. No robot moves.", QUIET)

    def action_change(self) -> None:
        if (name := str(self.cursor)) not in _SETTINGS:
            return
        title, what, _ = _SETTINGS[name]
        if isinstance(self._values[name], bool):
            self._set(name, not self._values[name])
            return
        question = f"{title}: {LIMITS[name][0]} to {LIMITS[name][1]}" if name in LIMITS else what
        example = ", ".join(self.zones) if name == "where" else self._shown(name)
        self.app.push_screen(QuestionScreen(question, example), lambda text: self._typed(name, text))

    def action_reset(self) -> None:
        if (name := str(self.cursor)) in _SETTINGS:
            self._set(name, _defaults()[name])

    def _typed(self, name: str, text: str | None) -> None:
        if text and name not in LIMITS:
            self._set(name, text)
        elif text and (number := _number(name, text)) is not None:
            self._set(name, number)
        elif text:
            self.post_message(
                ShowHint(f"{_SETTINGS[name][0]}: give a number from {LIMITS[name][0]} to {LIMITS[name][1]}.")
            )

    def _set(self, name: str, value: object) -> None:
        self._values[name] = value
        self._redraw()

    def _shown(self, name: str) -> str:
        value = self._values[name]
        return _SETTINGS[name][2] if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)

    def _redraw(self) -> None:
        self.show([Row(n, (line(self._shown(n), "", f"{title:<20}", ""),)) for n, (title, *_) in _SETTINGS.items()])


def _defaults() -> dict[str, Any]:
    return dict.fromkeys(_SETTINGS) | {"strict": False, "attended": True} | vars(TrialOptions())


def _number(name: str, text: str) -> float | None:
    try:
        number = float(text.replace(",", ".")) if name == "temperature" else int(text)
    except ValueError:
        return None
    return number if LIMITS[name][0] <= number <= LIMITS[name][1] else None


def open_batch(app: App[Any], state: StationState) -> None:
    """Open the screen. It is kept when it is closed, so a batch goes on while the supervisor is at the main screen."""
    if not app.is_screen_installed(NAME):
        app.install_screen(BatchScreen(state), NAME)
    if app.get_screen(NAME) not in app.screen_stack:
        app.push_screen(NAME)


class ResultsPage(Page):
    """The tables of one tab of results."""

    EMPTY = "No results yet. Press r to run the batch."
    KEYS: ClassVar[dict[str, str]] = {"↑↓": "scroll", "/": "filter"}

    def __init__(self) -> None:
        super().__init__("batch-results")
        self._standings: Standings | None = None
        self._tab = ""

    def turn_to(self, tab: str, standings: Standings | None) -> None:
        if (tab, standings) != (self._tab, self._standings):
            if tab != self._tab:
                self.scroll_home(animate=False, immediate=True)
            self._tab, self._standings = tab, standings
            self.set_title(tab)
            self._lay_out()

    def lines_for(self, width: int) -> list[tuple[Hashable | None, Strip]]:
        """Draw the tables for the width that there is."""
        rows: list[Row] = []
        for table in self._tables(width):
            lines = [line(table.title, STRONG), *(line(text, wrap=table.prose) for text in table.lines), line("")]
            rows += [Row(None, (each,)) for each in lines]
        self._rows = rows[:-1]
        return super().lines_for(width)

    def _tables(self, width: int) -> list[tables.TextTable]:
        if not (standings := self._standings) or not standings.trials:
            return []
        if self._tab == "Rates":
            return tables.rates(standings)
        if self._tab == "Heatmaps":
            return tables.heatmaps(standings, width)
        return [*tables.summary(standings), *tables.leaderboard(standings, width)]


class GuidanceBox(Vertical):
    """A trial's question. It never takes the focus by itself, so keys meant for the screen cannot become guidance."""

    def __init__(self) -> None:
        super().__init__(id="batch-guidance")
        self.wanted = trial.GuidanceWanted()
        self._question, self.entry = Static(), Input(placeholder="Press g to answer", compact=True)
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._question
        yield self.entry

    def ask(self, wanted: trial.GuidanceWanted) -> None:
        if wanted.id != self.wanted.id:
            self.entry.value = ""
        self.wanted, self.display = wanted, wanted.question is not None
        if question := wanted.question:
            more = f" ({wanted.waiting - 1} more waiting)" * (wanted.waiting > 1)
            self.border_title = safe_text(f"{question.model} needs guidance{more}")
            self.border_subtitle = "g type · ⏎ send · x or an empty ⏎ skips"
            facts = {
                "Prompt": " ".join(question.prompt.split()),
                "Admitted": "; ".join(question.admissions),
                f"Score {question.score}": " ".join(" ".join(question.faults).split())
                or "The verifier found no fault.",
            }
            spans = [span for lead, text in facts.items() for span in ((f"\n{lead:<11} ", QUIET), (text, ""))]
            self._question.update(safe_text(*spans)[1:])


class BatchScreen(ModalScreen[None]):
    """The settings and the results, as tabs or side by side."""

    CSS = """
    BatchScreen { background: transparent; }
    #batch-all { margin-bottom: 1; background: ansi_default; }
    #batch-setup.-beside { width: 50; }
    #batch-setup, #batch-results { width: 1fr; }
    #batch-notice { max-height: 3; padding: 0 1; }
    #batch-guidance { height: 6; padding: 0 1; border: round ansi_yellow; }
    #batch-guidance > Static { height: 3; text-wrap: nowrap; text-overflow: ellipsis; }
    #batch-guidance > Input { background: ansi_default; }
    #batch-guidance > Input > .input--placeholder { color: ansi_default; text-style: dim; }
    #batch-guidance > Input > .input--cursor { color: ansi_default; background: ansi_default; text-style: reverse; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"tab('{tab}')") for number, tab in enumerate(TABS, 1)),
        Binding("r", "run"),
        Binding("c", "cancel"),
        Binding("s", "save"),
        Binding("g", "guide"),
        Binding("x", "skip"),
        Binding("escape,q", "back"),
        Binding("f1,question_mark", "app.help"),
        Binding("f2", "app.pane('alerts')"),
    ]

    def __init__(self, state: StationState) -> None:
        super().__init__()
        self._state = state
        self.setup, self.results, self.guidance = SetupPane(), ResultsPage(), GuidanceBox()
        self._tabs, self._keys = bars.Bar("batch-tabs"), bars.Bar("batch-keys")
        self._notice = Static(id="batch-notice")
        self._tab = TABS[0]
        self.progress = trial.BatchProgress(running=False)
        self.standings: Standings | None = None

    def compose(self) -> ComposeResult:
        with Vertical(id="batch-all"):
            yield self._tabs
            with Horizontal():
                yield self.setup
                yield self.results
            yield self.guidance
            yield self._notice
            yield self._keys

    def on_mount(self) -> None:
        self._state.events.subscribe(self, self._receive)
        self.action_tab(self._tab)

    def on_resize(self, _: events.Resize) -> None:
        self._redraw()

    def _receive(self, event: Event) -> None:
        match event:
            case trial.BatchProgress():
                if event.total and not self.progress.total and self._tab == TABS[0] and self.is_active:
                    self.action_tab(TABS[1])
                self.progress = event
            case trial.BatchResults(standings):
                self.standings = standings
            case trial.GuidanceWanted():
                self._take_question(event)
            case trial.BatchNotice(text, failed):
                self._show_notice(text, ALARM if failed else "")
            case Closed(reason):
                self.progress = trial.BatchProgress(running=False)
                self._take_question(trial.GuidanceWanted())
                self._show_notice(reason, ALARM)
            case FleetUpdate() | Welcome():
                if self.guidance.wanted.question and self not in self.app.screen_stack:
                    self.app.post_message(ShowHint("A trial waits for guidance: ^P batch"))
            case _:
                return
        self._redraw()

    def action_tab(self, tab: str) -> None:
        self._tab = tab
        self._show_notice("")
        self._redraw()
        self.set_focus(self.setup if tab == TABS[0] else self.results)

    def action_run(self) -> None:
        self._show_notice("")
        self._send(self.setup.request())

    def action_cancel(self) -> None:
        if self.progress.running:
            self._send(trial.CancelBatch())
        else:
            self._show_notice("No batch is running.", CAUTION)

    def action_save(self) -> None:
        def answered(path: str | None) -> None:
            if path:
                self._send(trial.SaveBatch(absolute_path(path)))

        self.app.push_screen(QuestionScreen("Save the trials as which .jsonl or .csv file?", "~/trials.csv"), answered)

    def action_guide(self) -> None:
        if self.guidance.wanted.question:
            self.set_focus(self.guidance.entry)
        else:
            self._show_notice("No trial waits for guidance.", CAUTION)

    def action_skip(self) -> None:
        if self.guidance.wanted.question:
            self._send(trial.GuideTrial(self.guidance.wanted.id))
        else:
            self._show_notice("No trial waits for guidance.", CAUTION)

    def action_back(self) -> None:
        if self.guidance.entry.has_focus:
            self.action_tab(self._tab)
        else:
            self.app.pop_screen()

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self._send(trial.GuideTrial(self.guidance.wanted.id, submitted.value))
        self.action_tab(self._tab)

    def on_show_hint(self, hint: ShowHint) -> None:
        hint.stop()
        self._show_notice(hint.text, CAUTION)

    def _take_question(self, wanted: trial.GuidanceWanted) -> None:
        if wanted.id != self.guidance.wanted.id and self.focused is self.guidance.entry:
            self.action_tab(self._tab)
        if wanted.question:
            self._show_notice("")
        self.guidance.ask(wanted)

    def _send(self, request: trial.TrialRequest) -> None:
        if (welcome := self._state.welcome) and welcome.readonly:
            self._show_notice("This console is read-only: it can watch and stop, and nothing else.", CAUTION)
        else:
            self.post_message(SendRequest(request))

    def _show_notice(self, text: str, style: str = "") -> None:
        self._notice.display = bool(text)
        self._notice.update(safe_text((text, style)))

    def _redraw(self) -> None:
        state, roomy, setting_up = self._state, is_roomy(*self.app.size), self._tab == TABS[0]
        self.setup.zones = [zone.name for zone in state.welcome.zones] if state.welcome else []
        self.setup.display, self.results.display = setting_up or roomy, not setting_up or roomy
        self.setup.set_class(roomy, "-beside")
        self.results.turn_to(TABS[1] if setting_up else self._tab, self.standings)
        tabs = [(f" {n} {tab} ", "reverse" if tab == self._tab else QUIET) for n, tab in enumerate(TABS, 1)]
        self._tabs.show(tabs, bars.alert_spans(state.fleet))
        keys = {"c": "cancel"} if self.progress.running else {"r": "run", "s": "save"}
        spans = [
            s for key, does in (keys | {"Esc": "back"}).items() for s in ((f" {key}", STRONG), (f" {does} ", QUIET))
        ]
        self._keys.show(spans, self._progress_spans())

    def _progress_spans(self) -> list[Span]:
        running, done, total = self.progress.running, self.progress.done, self.progress.total
        if not total:
            return [("Preparing… " * running, "")]
        state = "" if running else "done " if done == total else "cancelled "
        return [(state, STRONG), (f"{tables.progress_bar(done, total)} ", "")]
