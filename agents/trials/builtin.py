"""The baseline: Watchfloor's own understanding and planner answer each prompt, for an imagined robot."""

import threading
import time
from dataclasses import replace
from pathlib import Path

from agents.dialogue.virtual_site import one_robot_site
from agents.language.meaning import Answer, Order, Unclear, Unsupported
from agents.language.parser.builtin import Understanding
from agents.trials.course import Course, TrialPrompt
from agents.trials.knowledge import TrialKnowledge
from agents.trials.results import BUILTIN, Trial
from agents.trials.trial import TrialControl, judged
from backends.chat.protocol import Usage
from grids.formats.load import Map
from grids.scoring import WrittenPlan
from grids.search.manual_route import corners
from robots.core.message import Message
from robots.skills.check import Checked, Lacking, check_actions


class BuiltinPlanner:
    """Answers a trial's prompt with the built-in parser and route search."""

    name = BUILTIN

    def __init__(self, course: Course, knowledge: TrialKnowledge, site_knowledge: Path | None = None) -> None:
        self._course, self._knowledge = course, knowledge
        floor = Map(course.grid, course.start, course.checkpoints)
        site, self._situation = one_robot_site(Path(), floor, course.start)
        self._understanding = Understanding(replace(site, knowledge=site_knowledge))
        # Searches that ran together would share one core, and eat into each other's time limit.
        self._one_at_a_time = threading.Lock()

    def trial(self, prompt: TrialPrompt, repeat: int, control: TrialControl) -> Trial:
        """Make one attempt only, since a second would give the same answer."""
        with self._one_at_a_time:
            began_s = time.perf_counter()
            plan = WrittenPlan(failure="cancelled") if control.cancelled() else self._plan(prompt.text)
            usage = Usage(time.perf_counter() - began_s)
        lines = [f"move_to_cell row={row} col={col}" for row, col in plan.targets] or [f"FAIL {plan.failure}"]
        attempt = replace(judged(plan, prompt, self._course), reply="\n".join(lines), usage=usage)
        return Trial(self.name, prompt, self._knowledge.class_of(prompt.text), repeat, (attempt,))

    def _plan(self, text: str) -> WrittenPlan:
        match self._understanding.understand(text, self._situation).meaning:
            case Order(actions):
                outcome = check_actions(actions, self._situation.scenes)
            case Unclear(question):
                return _failed(question)
            case Unsupported(lines) | Answer(lines):
                return _failed(*lines)
            case _:
                return WrittenPlan(failure="It is not a request for a route.")
        if isinstance(outcome, Lacking):
            return _failed(outcome.question)
        if not isinstance(outcome, Checked):
            return _failed(*outcome.reasons)
        if not (cells := [cell for step in outcome.steps for cell in step.forecast.path[1:]]):
            return _failed(*outcome.already)
        return WrittenPlan(tuple(corners((self._course.start, *cells))))


def _failed(*reasons: Message) -> WrittenPlan:
    return WrittenPlan(failure=" ".join(map(str, reasons)))
