"""The jobs: what needs a person first, then what runs, and then what waits, in the order of its turn."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from agents.dispatch.commands import COMMANDS, CommandName, JobCommand
from console.protocol.events import Event, Welcome
from console.protocol.jobs import JobsUpdate, JobView, PressJobKey, WatchJobs
from console.tui.drawing.job_lines import job_lines
from console.tui.drawing.lines import CAUTION, QUIET, Line, Row, Span, line
from console.tui.layout import PaneSpec
from console.tui.panes.pane import ListPane
from console.tui.state import StationState
from console.tui.widgets.messages import SendRequest, ShowHint
from console.tui.widgets.text_input import QuestionScreen

_PRIORITIES = ("low", "normal", "high")
_COUNTED = ("suspended", "proposed", "running", "waiting", "scheduled", "failed", "done")
_NEED_A_PERSON = ("suspended", "proposed", "failed")


class JobsPane(ListPane):
    """The list of open jobs. The station sends only the foremost, so it also does the filtering."""

    SPEC = PaneSpec("jobs", "Jobs", "f10", "side", "jobs", own_tab=True)
    EMPTY = "No job is open."
    KEYS: ClassVar[dict[str, str]] = {
        "⏎": "why",
        "c": "cancel",
        "+ -": "priority",
        "a": "assign",
        "r": "resume",
        "/": "filter",
    }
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
        self._left_at: int | None = None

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

    def on_resize(self) -> None:
        self._draw()

    def on_focus(self) -> None:
        if self._selected is None:
            self.action_step(0)

    def on_blur(self) -> None:
        if self.is_left:
            self.move_cursor(None)
            self.scroll_home(animate=False)

    def action_step(self, by: int) -> None:
        """Go on from where a job that has ended stood. No other job is selected until then."""
        left_at, self._left_at, jobs = self._left_at, None, self._update.jobs
        if left_at is not None and self.cursor is not None and self._selected is None and jobs:
            self.move_cursor(jobs[max(0, min(len(jobs) - 1, left_at + by - (by > 0)))].id)
        else:
            super().action_step(by)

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
        counts = {**update.counts, "scheduled": update.scheduled}
        counts["waiting"] = counts.get("waiting", 0) - update.scheduled
        title: list[Span | str] = ["Jobs", *[(" NOT LIVE", CAUTION)] * (not self._is_live)]
        title += [(" PAUSED", f"bold {CAUTION}")] * bool(self._paused)
        named = [state for state in _COUNTED if counts.get(state)]
        if sum(len(f"{counts[state]} {state} · ") for state in named) > self.size.width - len(" Jobs ") and named[1:]:
            named = [state for state in named if state != "running"]  # The rows and the fleet both show those.
        for place, state in enumerate(named):
            title += [
                " · " if place else " ",
                (f"{counts[state]} {state}", CAUTION if state in _NEED_A_PERSON else QUIET),
            ]
        self.set_title(*title)
        rows = [
            Row(job.id, (own,))
            for job, own in zip(update.jobs, job_lines(update.jobs, self.size.width - 1), strict=True)
        ]
        if more := update.matching - len(update.jobs):
            rows.append(Row(None, (line(f"and {more:,} more; / finds any of them", QUIET, wrap=False),)))
        moved = [row.key == self.cursor for row in rows] != [row.key == self.cursor for row in self._rows]
        if self._selected is None and self.cursor in (before := [row.key for row in self._rows]):
            self._left_at = before.index(self.cursor)
        self.show(rows)
        if moved and self._selected:
            self.move_cursor(self.cursor)


def commands(begin: Callable[[str], object]) -> Iterator[tuple[str, Callable[[], object]]]:
    """List the commands for Ctrl+P. Each has `begin` put its sentence in the prompt, up to the first blank."""
    for spec in COMMANDS.values():
        yield f"{spec.summary}: “{spec.sentence()}”", partial(begin, spec.example.partition("{")[0])
