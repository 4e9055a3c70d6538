"""The batch screen: set a batch up, follow it, give guidance, and read the results."""

from collections.abc import Hashable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input, Static

from agents.trials import tables
from agents.trials.views import Standings
from console.protocol import trials as trial
from console.protocol.events import Closed, Event, FleetUpdate, Welcome
from console.tui import bars
from console.tui.lines import ALARM, CAUTION, QUIET, STRONG, Row, Span, line, safe
from console.tui.main_screen import MainScreen
from console.tui.rows import Hint
from console.tui.screens.batch_setup import SetupPane, absolute
from console.tui.screens.question import QuestionScreen
from console.tui.screens.sheet import Page

NAME = "batch"
TABS = ("Setup", "Leaderboard", "Rates", "Heatmaps")


def open_batch(floor: MainScreen) -> None:
    """The screen is kept when it is closed, so a batch goes on while the supervisor is back on the floor."""
    app = floor.app
    if not app.is_screen_installed(NAME):
        app.install_screen(screen := BatchScreen(floor), NAME)
        floor.listeners.append(screen.take)
    if app.get_screen(NAME) not in app.screen_stack:
        app.push_screen(NAME)


class ResultsPage(Page):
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
            self._tab, self._standings, self.border_title = tab, standings, tab
            self._lay_out()

    def lines_for(self, width: int) -> list[tuple[Hashable | None, Strip]]:
        """The tables are drawn for the width that there is."""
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
    """It never takes the keyboard by itself, so that keys meant for the screen cannot end up as guidance."""

    def __init__(self) -> None:
        super().__init__(id="batch-guidance")
        self.wanted = trial.GuidanceWanted()
        self._story, self.entry = Static(), Input(placeholder="Press g to answer", compact=True)
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._story
        yield self.entry

    def ask(self, wanted: trial.GuidanceWanted) -> None:
        if wanted.id != self.wanted.id:
            self.entry.value = ""
        self.wanted, self.display = wanted, wanted.question is not None
        if question := wanted.question:
            more = f" ({wanted.waiting - 1} more wait)" * (wanted.waiting > 1)
            self.border_title = safe(f"{question.model} needs guidance{more}")
            self.border_subtitle = "g type · ⏎ send · x or an empty ⏎ skips"
            story = {
                "Prompt": " ".join(question.prompt.split()),
                "Admitted": "; ".join(question.admissions),
                f"Score {question.score}": " ".join(" ".join(question.faults).split())
                or "The verifier found no fault.",
            }
            spans = [span for lead, text in story.items() for span in ((f"\n{lead:<11} ", QUIET), (text, ""))]
            self._story.update(safe(*spans)[1:])


class BatchScreen(ModalScreen[None]):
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
        Binding("f1,question_mark", "help"),
        Binding("f2", "alerts"),
    ]

    def __init__(self, floor: MainScreen) -> None:
        super().__init__()
        self._floor = floor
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
        self.action_tab(self._tab)

    def on_resize(self, _: events.Resize) -> None:
        self._redraw()

    def take(self, event: Event) -> None:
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
                self._tell(text, ALARM if failed else "")
            case Closed(reason):
                self.progress = trial.BatchProgress(running=False)
                self._take_question(trial.GuidanceWanted())
                self._tell(reason, ALARM)
            case FleetUpdate() | Welcome():
                if self.guidance.wanted.question and self not in self.app.screen_stack:
                    self._floor.hint("A trial waits for guidance: ^P batch")
            case _:
                return
        self._redraw()

    def action_tab(self, tab: str) -> None:
        self._tab = tab
        self._tell("")
        self._redraw()
        self.set_focus(self.setup if tab == TABS[0] else self.results)

    def action_run(self) -> None:
        self._tell("")
        self._send(self.setup.request())

    def action_cancel(self) -> None:
        if self.progress.running:
            self._send(trial.CancelBatch())
        else:
            self._tell("No batch is running.", CAUTION)

    def action_save(self) -> None:
        def answered(path: str | None) -> None:
            if path:
                self._send(trial.SaveBatch(absolute(path)))

        self.app.push_screen(QuestionScreen("Save the trials as which .jsonl or .csv file?", "~/trials.csv"), answered)

    def action_guide(self) -> None:
        if self.guidance.wanted.question:
            self.set_focus(self.guidance.entry)
        else:
            self._tell("No trial waits for guidance.", CAUTION)

    def action_skip(self) -> None:
        if self.guidance.wanted.question:
            self._send(trial.GuideTrial(self.guidance.wanted.id))
        else:
            self._tell("No trial waits for guidance.", CAUTION)

    def action_back(self) -> None:
        if self.guidance.entry.has_focus:
            self.action_tab(self._tab)
        else:
            self.app.pop_screen()

    def action_help(self) -> None:
        self._floor.action_help()

    def action_alerts(self) -> None:
        self.app.pop_screen()
        self._floor.action_pane("alerts")

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self._send(trial.GuideTrial(self.guidance.wanted.id, submitted.value))
        self.action_tab(self._tab)

    def on_hint(self, hint: Hint) -> None:
        self._tell(hint.text, CAUTION)

    def _take_question(self, wanted: trial.GuidanceWanted) -> None:
        if wanted.id != self.guidance.wanted.id and self.focused is self.guidance.entry:
            self.action_tab(self._tab)
        if wanted.question:
            self._tell("")
        self.guidance.ask(wanted)

    def _send(self, request: trial.TrialRequest) -> None:
        if (welcome := self._floor.welcome) and welcome.readonly:
            self._tell("This console is read-only: it can watch and stop, and nothing else.", CAUTION)
        else:
            self._floor.ask(request)

    def _tell(self, text: str, style: str = "") -> None:
        self._notice.display = bool(text)
        self._notice.update(safe((text, style)))

    def _redraw(self) -> None:
        floor, setting_up = self._floor, self._tab == TABS[0]
        self.setup.zones = [zone.name for zone in floor.welcome.zones] if floor.welcome else []
        self.setup.display, self.results.display = setting_up or floor.roomy, not setting_up or floor.roomy
        self.setup.set_class(floor.roomy, "-beside")
        self.results.turn_to(TABS[1] if setting_up else self._tab, self.standings)
        tabs = [(f" {n} {tab} ", "reverse" if tab == self._tab else QUIET) for n, tab in enumerate(TABS, 1)]
        self._tabs.say(tabs, bars.alert_spans(floor.latest))
        keys = {"c": "cancel"} if self.progress.running else {"r": "run", "s": "save"}
        spans = [
            s for key, does in (keys | {"Esc": "back"}).items() for s in ((f" {key}", STRONG), (f" {does} ", QUIET))
        ]
        self._keys.say(spans, self._progress_spans())

    def _progress_spans(self) -> list[Span]:
        running, done, total = self.progress.running, self.progress.done, self.progress.total
        if not total:
            return [("Preparing… " * running, "")]
        state = "" if running else "done " if done == total else "cancelled "
        return [(state, STRONG), (f"{tables.progress_bar(done, total)} ", "")]
