"""The events that go to every console, and the words in which work is announced."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from heapq import merge
from itertools import count

from agents.execution.robot_agent import STOPPED
from agents.execution.work import Work
from agents.incidents.incident import Incident
from agents.safety.card_text import step_line
from agents.trace import AgentMessage
from console.protocol.events import CamerasRead, Diagnosed, Event, EventListener, Pictured, PictureEvent, Said, Traced
from console.station.views import diagnosis_view
from robots.core.clock import Clock
from robots.core.message import Catalogue, Message, msg
from robots.site.robot import Step
from robots.skills.person_steps import WAIT

KEPT_EVENTS = 1000
"""How many of each kind are kept, so that a busy trace never pushes the conversation out."""
KEPT_PICTURES = 10


class Broadcast:
    """Sends events to every console, and keeps the latest for one that attaches later. Only the loop calls it."""

    def __init__(self, clock: Clock, catalogue: Callable[[str], Catalogue]) -> None:
        self._clock, self.catalogue = clock, catalogue
        self._kept: dict[object, deque[tuple[int, Event]]] = defaultdict(lambda: deque(maxlen=KEPT_EVENTS))
        self._kept[Pictured] = deque(maxlen=KEPT_PICTURES)
        self._numbers = count()
        self._listeners: list[EventListener] = []

    def subscribe(self, listener: EventListener) -> None:
        """Replay the kept events to a listener, and then send it every new one."""
        for _, event in merge(*self._kept.values()):
            listener(event)
        self._listeners.append(listener)

    def unsubscribe(self, listener: EventListener) -> None:
        self._listeners.remove(listener)

    def send(self, event: Said | Diagnosed | Traced | PictureEvent) -> None:
        self._kept[event.message.strand if isinstance(event, Traced) else type(event)].append(
            (next(self._numbers), event)
        )
        for listener in self._listeners:
            listener(event)

    def say(self, kind: str, text: str) -> None:
        """Add a line to the conversation."""
        self.send(Said(self._clock.now(), kind, text))

    def tell(self, kind: str, line: Message, language: str) -> None:
        """Translate a message and add it to the conversation."""
        self.say(kind, line.render(self.catalogue(language)))

    def trace(self, sender: str, receiver: str, text: str, incident: int | None = None) -> None:
        """Add a message to the agents' trace."""
        self.send(Traced(AgentMessage(self._clock.now(), sender, receiver, text, incident)))

    def diagnosed(self, incident: Incident) -> None:
        if incident.diagnosis:
            self.send(diagnosis_view(incident, incident.diagnosis))

    def cameras_read(self, incident: Incident, news: Sequence[str]) -> None:
        self.send(CamerasRead(self._clock.now(), incident.number, incident.subject, incident.cameras, tuple(news)))

    def told(self, incident: Incident, text: str, *, good: bool = False) -> None:
        """Add news of an incident to the conversation and the trace."""
        self.say("success" if good else "notice", f"Incident {incident.number}, {incident.subject}: {text}")
        self.trace("Supervisor", "operator", text, incident.number)

    def announce_start(self, work: Work) -> None:
        """Trace work that has started, and say so if no person confirmed it."""
        intent = work.authorisation.proposal.intent
        if intent.source == "routine":
            return
        for job in work.jobs:
            steps = str(msg("{steps}", steps=[step.title for step in job.steps]))
            self.trace("Gate", job.robot, f"{steps} (authorised by {work.authorisation.by})", intent.incident)
            if not work.authorisation.by_person and intent.source != "mode":
                why = intent.why if intent.source == "protection" else f"covered by the {work.authorisation.by}"
                self.say("notice", f"{job.robot}: {steps}, started automatically: {why}.")

    def announce_step(self, step: Step) -> None:
        """Ask the operator to do a step that is a person's."""
        if step.skill.by_person and step.skill.name != WAIT:
            self.say("clarify", f"{step_line(step)}. Then type done or failed.")

    def announce_result(self, work: Work) -> None:
        """Trace how work ended, and say so if the operator would want to know."""
        intent = work.authorisation.proposal.intent
        catalogue = self.catalogue(intent.language)
        for job in work.jobs:
            steps = [step.title for step in job.steps]
            if intent.source != "routine":
                self.trace(job.robot, "Gate", f"{job.progress}. {job.reason or ''}".strip(), intent.incident)
            in_a_mission = bool(job.left and job.left[0].forecast.tree)
            if in_a_mission and job.reason == STOPPED and not job.left[1:]:
                continue  # The reply to the stop has said what became of it.
            if job.progress == "failed" and (intent.source != "routine" or job.blocked):
                line = msg("{robot} failed to {steps}. {reason}", robot=job.robot, steps=steps, reason=job.reason)
                self.say("failure", line.render(catalogue))
            elif job.progress == "cancelled" and intent.source == "prompt":
                line = msg("{robot} will not {steps}. {reason}", robot=job.robot, steps=steps, reason=job.reason)
                self.say("notice", line.render(catalogue))
            elif job.progress == "succeeded" and intent.source in ("prompt", "protection", "detour", "mode"):
                self.say(
                    "success", msg("{robot} has finished: {steps}.", robot=job.robot, steps=steps).render(catalogue)
                )
