"""What the fleet tells the rest of the station as work begins, goes on and ends."""

from collections.abc import Callable
from typing import Protocol

from agents.execution.run import Run, Work
from agents.jobs import Job
from agents.safety.gate import Authorisation
from robots.core.action import Action
from robots.core.message import Message
from robots.site.robot import Step

Tell = Callable[[str, Message, str], None]
"""Shows a line in every console's conversation, given its kind, the line and its language."""


class FleetObserver(Protocol):
    """The station is the one observer, and passes each event on to its parts. All calls come on its loop."""

    def work_started(self, work: Work) -> None: ...

    def step_dispatched(self, step: Step, *, in_mission: bool) -> None: ...

    def run_ended(self, run: Run) -> None: ...

    def job_changed(self, job: Job, before: Job | None) -> None:
        """A job is new, or has come into another state."""

    def person_step_done(self, robot: str, skill: str) -> None:
        """An operator has marked a step for a person as done."""

    def stock_corrected(self, zone: str, stack: str, count: int) -> None: ...

    def rest_requested(self, action: Action, why: Message, mode: Authorisation) -> bool:
        """Whoever steers a robot has asked it to land or sit, under the yes to its manual mode. Say if it began."""

    def tell(self, kind: str, line: Message, language: str) -> None:
        """Show a line in every console's conversation."""
