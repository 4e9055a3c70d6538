"""One robot's record of the mission file that it runs: each inner step's dispatch and result."""

from typing import Protocol

from agents.journal_writer import STATION, UNWRITABLE, JournalWriter
from agents.safety.proposal import SLACK_FACTOR, SLACK_S
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.site.robot import Step


class MissionListener(Protocol):
    def inner_step_dispatched(self, step: Step) -> None: ...

    def bookmarked(self, place: Action) -> None:
        """Take note of the order that would take the mission up from here."""

    def tell(self, kind: str, line: Message) -> None: ...


class MissionProgress:
    """Journals each step of a mission, as its tree's `MissionRecorder`. Only the station's loop calls it."""

    def __init__(self, robot: str, journal_writer: JournalWriter, listener: MissionListener) -> None:
        self._robot, self._journal_writer, self._listener = robot, journal_writer, listener
        self.step: Step | None = None
        """The inner step that has been dispatched and has no result yet."""
        self.running = False
        self._ref, self._by, self._count = "", "", 0

    @property
    def awaits_person(self) -> bool:
        return self.step is not None and self.step.skill.by_person

    def open(self, ref: str, by: str) -> None:
        self.running, self._ref, self._by, self._count = True, ref, by, 0

    def close(self, outcome: str, reason: Message | None) -> None:
        self._result(outcome, reason)
        self.running = False

    def bookmark(self, place: Action) -> None:
        self._listener.bookmarked(place)

    def begin(self, step: Step) -> Message | None:
        self._count += 1
        action, ref = step.action, f"{self._ref}.{self._count}"
        detail = {"skill": action.skill, "args": action.args, "within": self._ref}
        if not self._journal_writer.write("dispatched", self._by, step.title, action.robot, ref, **detail):
            return UNWRITABLE
        self.step = step
        self._listener.inner_step_dispatched(step)
        return None

    def end(self, failure: Message | None) -> None:
        self._result("failed" if failure else "succeeded", failure)

    def allowance_s(self, step: Step) -> float | None:
        longest_s = (step.forecast.duration_s or 0.0) + step.forecast.reserve_s
        return None if step.skill.by_person else longest_s * SLACK_FACTOR + SLACK_S

    def tell(self, kind: str, line: Message) -> None:
        self._journal_writer.write("note", STATION, line, self._robot, self._ref)
        self._listener.tell(kind, msg("{robot}: {title}", robot=self._robot, title=line))

    def _result(self, outcome: str, reason: Message | None) -> None:
        if step := self.step:
            text, ref = f"{step.title}: {outcome}. {reason or ''}".strip(), f"{self._ref}.{self._count}"
            self._journal_writer.write_soon("result", STATION, text, self._robot, ref, outcome=outcome)
        self.step = None
