"""Past incidents and standing preferences: search, correct and retire."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, ClassVar

from textual.binding import Binding, BindingType

from console.protocol.events import Event, MemoryReply
from console.protocol.requests import MemoryCall
from console.tui.drawing.lines import CAUTION, GOOD, QUIET, STRONG, Line, Row, line
from console.tui.screens.page import Page, PageScreen
from console.tui.state import StationState
from console.tui.widgets.messages import ReplayIncident, SendRequest, ShowHint
from console.tui.widgets.text_input import QuestionScreen

Json = dict[str, Any]
MOST_CASES = 200
_QUESTIONS = {
    "cause": ("What was the real cause?", "sensor fault"),
    "remedy": ("What really fixed it?", "relocalize"),
    "remark": ("A note for whoever meets it next", ""),
    "rating": ("How well was it handled, from 1 to 5?", "4"),
}
_CALLS = count(1)


class MemoryPage(Page):
    """The list of preferences and cases."""

    HAS_CURSOR = True
    EMPTY = "Nothing here. A case is stored when an incident ends."
    KEYS: ClassVar[dict[str, str]] = {
        "s": "search",
        "⏎": "more",
        "c m n g": "cause, remedy, note, grade",
        "x": "retire",
        "p": "replay",
    }


class MemoryScreen(PageScreen):
    """The memory's browser. It reads and changes the cases by `MemoryCall`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "search"),
        Binding("enter", "expand"),
        Binding("c", "correct('cause')"),
        Binding("m", "correct('remedy')"),
        Binding("n", "correct('remark')"),
        Binding("g", "correct('rating')"),
        Binding("x", "retire"),
        Binding("p", "replay"),
    ]

    def __init__(self, state: StationState) -> None:
        super().__init__(MemoryPage("page"))
        self._state = state
        self._awaited: dict[int, Callable[[Json], None]] = {}
        self._cases: list[Json] = []
        self._preferences: list[Json] = []
        self._expanded: set[object] = set()
        self._words = self._notice = ""

    def on_mount(self) -> None:
        self._state.events.subscribe(self, self._receive)
        self._load()

    def action_search(self) -> None:
        def search(words: str | None) -> None:
            self._words, self.page.cursor = words or "", None
            self._load()

        self.app.push_screen(QuestionScreen("Search by words and meaning; leave it empty for the newest"), search)

    def action_expand(self) -> None:
        self._expanded ^= {self.page.cursor}
        self._draw()

    def action_correct(self, what: str) -> None:
        def correct(case: str, answer: str | None) -> None:
            if answer:
                value = int(answer) if what == "rating" and answer.isdecimal() else answer
                self._call("correct", lambda _: self._load(), id=case, **{what: value})

        if case := next((case["id"] for case in self._cases if case["id"] == self.page.cursor), None):
            self.app.push_screen(QuestionScreen(*_QUESTIONS[what]), partial(correct, case))
        else:
            self.post_message(ShowHint("Select a case first, with ↑ and ↓."))

    def action_retire(self) -> None:
        """Retire the case or preference under the cursor, or restore a retired case."""
        if kept := next((kept for kept in self._cases + self._preferences if kept["id"] == self.page.cursor), None):
            self._call("retire", lambda _: self._load(), id=kept["id"], restore=bool(kept.get("retired")))
        else:
            self.post_message(ShowHint("Select a case or a preference first, with ↑ and ↓."))

    def action_replay(self) -> None:
        case, welcome = (
            next((case for case in self._cases if case["id"] == self.page.cursor), None),
            self._state.welcome,
        )
        if case is None:
            self.post_message(ShowHint("Select a case first, with ↑ and ↓."))
        elif welcome is None or case["site"] != welcome.site:
            self.post_message(ShowHint(f"That case comes from {case['site']}, whose record is not here."))
        else:
            self.post_message(ReplayIncident(case["robot"], case["at_s"]))

    def _load(self) -> None:
        self._call("preferences", self._take)
        words = {"text": self._words} if self._words else {}
        self._call("search" if words else "list", self._take, retired=True, limit=MOST_CASES, **words)

    def _call(self, operation: str, then: Callable[[Json], None], **arguments: object) -> None:
        self._awaited[number := next(_CALLS)] = then
        self._notice = ""
        self.post_message(SendRequest(MemoryCall(number, operation, arguments)))

    def _receive(self, event: Event) -> None:
        if isinstance(event, MemoryReply) and (then := self._awaited.pop(event.id, None)):
            if event.error:
                self._notice = f"{event.error[2]}. {event.error[3]}"
                self._draw()
            else:
                then(event.result)

    def _take(self, result: Json) -> None:
        self._cases = result.get("cases", self._cases)
        self._preferences = result.get("preferences", self._preferences)
        self._notice = " ".join(result.get("notices", ())) or self._notice
        self._draw()

    def _draw(self) -> None:
        self.page.set_title("Memory", f": “{self._words}”" * bool(self._words))
        rows = [Row(None, (line(self._notice, CAUTION),))] if self._notice else []
        rows += [Row(rule["id"], (line(rule["meaning"], lead="preference  "),)) for rule in self._preferences]
        rows += [Row(case["id"], _case(case, expanded=case["id"] in self._expanded)) for case in self._cases]
        self.page.show(rows)
        if self.page.cursor is None:
            self.page.action_step(0)


def _case(case: Json, *, expanded: bool) -> tuple[Line, ...]:
    outcome = case["outcome"] + ", retired" * case["retired"]
    head = (
        (f"{case['robot']} ", ""),
        (case["cause"].replace("_", " "), QUIET if case["retired"] else STRONG),
        (f"  {outcome}", GOOD if outcome == "recovered" else QUIET),
        (f"  {', '.join(case['fix']).replace('_', ' ')}", ""),
    )
    when = time.strftime("%d %b %H:%M ", time.localtime(case["at_s"]))
    details = [
        ("case", f"{case['id']}: {case['summary']}"),
        *(("evidence", text) for text in case["evidence"]),
        ("remark", case["remark"]),
        ("rating", case["rating"]),
    ]
    more = [line(str(text), lead=f"  {label:<10} ") for label, text in details if text and expanded]
    return Line(head, ((when, QUIET),), wrap=False), *more
