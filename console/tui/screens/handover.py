"""The handover report: read it, add notes, and accept the shift by name."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from console.protocol import records
from console.protocol.events import Event
from console.protocol.handover_text import heading_lines, sections
from console.tui.lines import ALARM, CAUTION, GOOD, QUIET, SHOUT, STRONG, Line, Row, line
from console.tui.main_screen import MainScreen
from console.tui.screens.question import QuestionScreen
from console.tui.screens.sheet import Page, Sheet

REFRESH_S = 2.0


class HandoverPage(Page):
    TITLE = "Handover"
    EMPTY = "Asking the station…"
    KEYS: ClassVar[dict[str, str]] = {"n": "add a note", "a": "accept the shift", **Page.KEYS}


class HandoverScreen(Sheet):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("n", "note"), Binding("a", "accept")]

    def __init__(self, floor: MainScreen) -> None:
        super().__init__(HandoverPage("page"))
        self._floor = floor
        self._report: records.Handover | None = None
        self._remark: Line | None = None

    def on_mount(self) -> None:
        self._floor.listeners.append(self._heard)
        self._refresh_report()
        self.set_interval(REFRESH_S, self._refresh_report)

    def on_unmount(self) -> None:
        self._floor.listeners.remove(self._heard)

    def action_note(self) -> None:
        def add(text: str | None) -> None:
            if text:
                self._floor.ask(records.AddNote(text))

        if self._may_write():
            self.app.push_screen(QuestionScreen("A note for the next shift"), add)

    def action_accept(self) -> None:
        seen = self._report.mark if self._report else ""

        def accept(name: str | None) -> None:
            if name:
                self._floor.ask(records.AcceptHandover(name, seen))

        if self._may_write():
            self.app.push_screen(QuestionScreen("Your name: you take over the shift as it stands here"), accept)

    def _may_write(self) -> bool:
        self._remark, welcome = None, self._floor.welcome
        why = (
            "No station answers."
            if self._floor.lost or not welcome
            else "This console is read-only." * welcome.readonly
        )
        if why:
            self._floor.hint(why)
        return not why

    def _refresh_report(self) -> None:
        if not self._floor.lost:
            self._floor.ask(records.ShowHandover())
        self._draw()

    def _heard(self, event: Event) -> None:
        match event:
            case records.Handover():
                self._report = event
                self._draw()
            case records.HandoverAccepted(by=by):
                self._remark = line(f"Accepted by {by}. A new shift begins.", GOOD)
                self.page.scroll_home(animate=False)
                self._refresh_report()
            case records.RecordsRefused(_, cause, remedy):
                self._remark = line(f"{cause[:1].upper()}{cause[1:].rstrip('.')}. {remedy}", CAUTION)
                self.page.scroll_home(animate=False)
                self._draw()

    def _draw(self) -> None:
        lines = [line(f" NOT LIVE. {self._floor.lost} What you see is old. ", SHOUT)] * bool(self._floor.lost)
        lines += [self._remark] if self._remark else []
        if self._report:
            lines += [*(line(text, QUIET) for text in heading_lines(self._report)), line("")]
            for section in sections(self._report):
                lines.append(line(section.heading, ALARM if section.urgent else STRONG if section.rows else QUIET))
                width = max((len(subject) for subject, _ in section.rows), default=0)
                lines += [line(text, lead=f"  {subject:<{width}}  ", lead_style="") for subject, text in section.rows]
        self.page.show([Row(None, (each,)) for each in lines])
