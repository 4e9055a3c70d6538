"""The handover report: read it, add notes, and accept the shift by name."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from console.protocol import records
from console.protocol.events import Event
from console.protocol.handover_text import heading_lines, opening, sections
from console.tui.drawing.lines import ALARM, CAUTION, GOOD, QUIET, STRONG, URGENT, Line, Row, line
from console.tui.screens.page import Page, PageScreen
from console.tui.state import StationState
from console.tui.widgets.messages import SendRequest, ShowHint
from console.tui.widgets.text_input import QuestionScreen

REFRESH_S = 5.0


class HandoverPage(Page):
    """The report's text."""

    TITLE = "Handover"
    EMPTY = "Asking the station…"
    KEYS: ClassVar[dict[str, str]] = {"n": "add a note", "a": "accept the shift", **Page.KEYS}


class HandoverScreen(PageScreen):
    """The report, which is asked for again every few seconds while it is open."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("n", "note"), Binding("a", "accept")]

    def __init__(self, state: StationState) -> None:
        super().__init__(HandoverPage("page"))
        self._state = state
        self._report: records.Handover | None = None
        self._notice: Line | None = None

    def on_mount(self) -> None:
        self._state.events.subscribe(self, self._receive)
        self._refresh_report()
        self.set_interval(REFRESH_S, self._refresh_report)

    def action_note(self) -> None:
        def add(text: str | None) -> None:
            if text:
                self.post_message(SendRequest(records.AddNote(text)))

        if self._may_write():
            self.app.push_screen(QuestionScreen("A note for the next shift"), add)

    def action_accept(self) -> None:
        seen = self._report.mark if self._report else ""

        def accept(name: str | None) -> None:
            if name:
                self.post_message(SendRequest(records.AcceptHandover(name, seen)))

        if self._may_write():
            self.app.push_screen(QuestionScreen("Your name: you take over the shift as it stands here"), accept)

    def _may_write(self) -> bool:
        self._notice, welcome = None, self._state.welcome
        why = (
            "No station answers."
            if self._state.lost or not welcome
            else "This console is read-only." * welcome.readonly
        )
        if why:
            self.post_message(ShowHint(why))
        return not why

    def _refresh_report(self) -> None:
        if not self._state.lost:
            self.post_message(SendRequest(records.ShowHandover()))
        self._draw()

    def _receive(self, event: Event) -> None:
        match event:
            case records.Handover():
                self._report = event
                self._draw()
            case records.HandoverAccepted(by=by):
                self._notice = line(f"Accepted by {by}. A new shift begins.", GOOD)
                self.page.scroll_home(animate=False)
                self._refresh_report()
            case records.RecordsRefused(_, cause, remedy):
                self._notice = line(f"{cause[:1].upper()}{cause[1:].rstrip('.')}. {remedy}", CAUTION)
                self.page.scroll_home(animate=False)
                self._draw()

    def _draw(self) -> None:
        lines = [line(self._state.lost_banner, URGENT)] * bool(self._state.lost)
        lines += [self._notice] if self._notice else []
        if self._report:
            lines += [*(line(text, QUIET) for text in heading_lines(self._report)), line("")]
            for section in (*opening(self._report), *sections(self._report)):
                lines.append(line(section.heading, ALARM if section.urgent else STRONG if section.rows else QUIET))
                width = max((len(subject) for subject, _ in section.rows), default=0)
                lines += [line(text, lead=f"  {subject:<{width}}  ", lead_style="") for subject, text in section.rows]
        self.page.show([Row(None, (each,)) for each in lines])
