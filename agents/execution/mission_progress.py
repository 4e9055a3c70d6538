"""One robot's record of its mission: the step that it is on, and where a paused one is to be taken up."""

from collections.abc import Callable

from agents.journal_writer import STATION, UNWRITABLE, JournalWriter
from agents.safety.proposal import SLACK_FACTOR, SLACK_S
from robots.core.action import Action, Args
from robots.core.message import Message, msg
from robots.site.robot import Robot, Step


class MissionProgress:
    """Only the station's loop calls it."""

    def __init__(
        self,
        robot: Robot,
        journal_writer: JournalWriter,
        on_step: Callable[[Step], None],
        tell: Callable[[str, Message], None],
    ) -> None:
        self._robot, self._journal_writer, self._on_step, self._tell = robot, journal_writer, on_step, tell
        self.step: Step | None = None
        """The inner step that has been dispatched and has no result yet."""
        self.running = False
        self.place: Action | None = None
        """The order that would take its mission up where it is, or was left."""
        self._ref, self._by, self._count = "", "", 0

    @property
    def title(self) -> Message | None:
        return self._robot.skills[self.place.skill].describe(self.place.args) if self.place else None

    @property
    def paused(self) -> Action | None:
        return None if self.running else self.place

    @property
    def awaits_person(self) -> bool:
        return self.step is not None and self.step.skill.by_person

    def restore(self, detail: Args) -> None:
        """From its last entry in the journal, unless the mission's file has been changed since."""
        if (skill := self._robot.skills.get(detail.get("skill", ""))) and skill.edition == detail["edition"]:
            self.place = Action(self._robot.id, skill.name, detail["args"])

    def open(self, ref: str, by: str) -> None:
        # A crash must not bring back a place that the robot has since left behind.
        self.forget(by, "its paused mission is taken up, or gives way to another")
        self.running, self._ref, self._by, self._count = True, ref, by, 0

    def close(self, outcome: str, reason: Message | None) -> None:
        if not self.running:
            return
        self._result(outcome, reason)
        self.running, self.place = False, None if outcome == "succeeded" else self.place
        if place := self.place:
            detail = {"skill": place.skill, "args": place.args, "edition": self._robot.skills[place.skill].edition}
            self._journal_writer.write("mission", STATION, f"paused: {self.title}", self._robot.id, **detail)

    def forget(self, who: str, why: str) -> None:
        if self.place:
            self._journal_writer.write("mission", who, why, self._robot.id)
        self.place = None

    def bookmark(self, place: Action) -> None:
        self.place = place

    def begin(self, step: Step) -> Message | None:
        self._count += 1
        action, ref = step.action, f"{self._ref}.{self._count}"
        detail = {"skill": action.skill, "args": action.args, "within": self._ref}
        if not self._journal_writer.write("dispatched", self._by, step.title, action.robot, ref, **detail):
            return UNWRITABLE
        self.step = step
        self._on_step(step)
        return None

    def end(self, failure: Message | None) -> None:
        self._result("failed" if failure else "succeeded", failure)

    def allowance_s(self, step: Step) -> float | None:
        longest_s = (step.forecast.duration_s or 0.0) + step.forecast.reserve_s
        return None if step.skill.by_person else longest_s * SLACK_FACTOR + SLACK_S

    def tell(self, kind: str, line: Message) -> None:
        self._journal_writer.write("note", STATION, line, self._robot.id, self._ref)
        self._tell(kind, msg("{robot}: {title}", robot=self._robot.id, title=line))

    def _result(self, outcome: str, reason: Message | None) -> None:
        if step := self.step:
            text, ref = f"{step.title}: {outcome}. {reason or ''}".strip(), f"{self._ref}.{self._count}"
            self._journal_writer.write("result", STATION, text, self._robot.id, ref, outcome=outcome)
        self.step = None
