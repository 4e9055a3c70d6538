"""The jobs: what needs a person first, then what runs, and then what waits, in the order of its turn."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from agents.dispatch.commands import COMMANDS, CommandName, JobCommand
from console.protocol.events import Event, Welcome
from console.protocol.jobs import JobsUpdate, JobView, PressJobKey, WatchJobs
from console.tui.drawing.lines import CAUTION, QUIET, STRONG, Line, Row, Span, line
from console.tui.layout import PaneSpec
from console.tui.panes.pane import ListPane
from console.tui.state import StationState
from console.tui.widgets.messages import SendRequest, ShowHint
from console.tui.widgets.text_input import QuestionScreen

_PRIORITIES = ("low", "normal", "high")
_MARKS = {"high": ("!", STRONG), "normal": (" ", ""), "low": ("↓", QUIET)}
_STATE_STYLES = {"suspended": CAUTION, "proposed": CAUTION, "waiting": QUIET}
_COUNTED = ("suspended", "proposed", "running", "waiting", "failed", "done")
_WIDEST_NAME = 16


class JobsPane(ListPane):
    """The list of open jobs. The station sends only the foremost, so it also does the filtering."""

    SPEC = PaneSpec("jobs", "Jobs", "f10", "side", "jobs", own_tab=True)
    EMPTY = "None."
    KEYS: ClassVar[dict[str, str]] = {"⏎": "why", "c": "cancel", "+ -": "priority", "a": "assign", "r": "resume"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,w", "give('why')"),
        Binding("r", "give('resume_job')"),
        Binding("c", "cancel"),
        Binding("plus,equals_sign", "priority(1)"),
        Binding("minus", "priority(-1)"),
        Binding("a", "assign"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._update = JobsUpdate((), 0, {})
        self._paused: tuple[str, ...] = ()
        self._is_live = True

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Welcome):
                self.filter_changed()
        if updates := [event for event in events if isinstance(event, JobsUpdate)]:
            self._update = updates[-1]
            self._draw()

    def show_state(self, state: StationState) -> None:
        now = (state.fleet.paused if state.fleet else (), not state.lost)
        if now != (self._paused, self._is_live):
            self._paused, self._is_live = now
            self._draw()

    def filter_changed(self) -> None:
        self.post_message(SendRequest(WatchJobs(self.filter_text)))

    def listed(self) -> list[Row]:
        return [*self._rows]

    def heading(self) -> Line | None:
        if not self._paused:
            return None
        return line(f"PAUSED until “resume”: {', '.join(self._paused)}", f"reverse {CAUTION}", wrap=False)

    def on_focus(self) -> None:
        if self._selected is None:
            self.action_step(0)

    def on_blur(self) -> None:
        if self.screen.is_active:
            self.move_cursor(None)
            self.scroll_home(animate=False)

    def action_give(self, name: CommandName) -> None:
        if job := self._chosen():
            self._give(JobCommand(name, job.id))

    def action_priority(self, by: int) -> None:
        if job := self._chosen():
            rank = max(0, min(len(_PRIORITIES) - 1, _PRIORITIES.index(job.priority) + by))
            self._give(JobCommand("set_priority", job.id, _PRIORITIES[rank]))

    def action_cancel(self) -> None:
        def answered(number: int, text: str | None) -> None:
            if text and text.casefold() in ("y", "yes", "s", "sim"):
                self._give(JobCommand("cancel_job", number))
            else:
                self.post_message(ShowHint(f"Job {number} is not cancelled."))

        if job := self._chosen():
            question = f"Cancel job {job.id}" + ", with its load aboard" * job.load_aboard + f": {job.title}?"
            self.app.push_screen(QuestionScreen(question, "type yes to cancel it"), partial(answered, job.id))

    def action_assign(self) -> None:
        def answered(number: int, robot: str | None) -> None:
            if robot:
                self._give(JobCommand("reassign", number, robot=robot))

        if job := self._chosen():
            question = f"Which robot is to have job {job.id}: {job.title}?"
            self.app.push_screen(QuestionScreen(question, "its name"), partial(answered, job.id))

    @property
    def _selected(self) -> JobView | None:
        return next((job for job in self._update.jobs if job.id == self.cursor), None)

    def _chosen(self) -> JobView | None:
        if self._selected is None:
            self.post_message(ShowHint("Select a job first, with ↑ and ↓."))
        return self._selected

    def _give(self, command: JobCommand) -> None:
        self.post_message(SendRequest(PressJobKey(command)))

    def _draw(self) -> None:
        update = self._update
        counts = [(f"{update.counts[state]} {state}", state) for state in _COUNTED if update.counts.get(state)]
        title: list[Span | str] = ["Jobs", *[(" NOT LIVE", CAUTION)] * (not self._is_live)]
        title += [(" PAUSED", f"bold {CAUTION}")] * bool(self._paused)
        for place, (text, state) in enumerate(counts):
            title += [" · " if place else " ", (text, CAUTION if state in ("suspended", "proposed", "failed") else "")]
        self.set_title(*title)
        columns = [(f"#{job.id}", _who_or_when(job), _state(job)) for job in update.jobs]
        widths = [max(map(len, column)) for column in zip(*columns, strict=True)]
        rows = [Row(job.id, (_line(job, own, widths),)) for job, own in zip(update.jobs, columns, strict=True)]
        if more := update.matching - len(update.jobs):
            rows.append(Row(None, (line(f"and {more:,} more; / finds any of them", QUIET, wrap=False),)))
        moved = [row.key == self.cursor for row in rows] != [row.key == self.cursor for row in self._rows]
        self.show(rows)
        if moved and self._selected:
            self.move_cursor(self.cursor)


def commands(begin: Callable[[str], object]) -> Iterator[tuple[str, Callable[[], object]]]:
    """List the commands for Ctrl+P. Each has `begin` put its sentence in the prompt, up to the first blank."""
    for spec in COMMANDS.values():
        yield f"{spec.summary}: “{spec.sentence()}”", partial(begin, spec.example.partition("{")[0])


def _who_or_when(job: JobView) -> str:
    """Name its start while that is to come, and else its robot."""
    return job.starts[-len("12-31 23:59") :] or (job.robot or "")[:_WIDEST_NAME]


def _state(job: JobView) -> str:
    return "carrying" if job.load_aboard and job.state == "running" else job.state


def _line(job: JobView, columns: tuple[str, str, str], widths: Sequence[int]) -> Line:
    number, who, state = (text.ljust(own) for text, own in zip(columns, widths, strict=True))
    notes = ["load aboard"] * (job.load_aboard and job.state != "running")
    notes += [job.robot] if job.starts and job.robot else []
    notes += [f"every {job.period}"] * bool(job.every_s) + [job.ref or ""] * bool(job.ref)
    spans = [(f"{number} ", QUIET), _MARKS[job.priority], (f" {state} ", _STATE_STYLES.get(job.state, ""))]
    spans += [(f"{who} ", "")] * bool(who) + [(job.route or job.title, "")]
    return Line((*spans, (f" · {' · '.join(notes)}" * bool(notes), QUIET)), wrap=False)
