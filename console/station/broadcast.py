"""The events that go to every console, and the words in which work is announced."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from heapq import merge
from itertools import count, groupby

from agents.execution.run import Work
from agents.incidents.incident import Incident
from agents.jobs import Job, JobState
from agents.safety.card_text import named, step_line
from agents.safety.proposal import Intent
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

    def trace(self, sender: str, receiver: str, text: str, incident: int | None = None, job: int | None = None) -> None:
        """Add a message to the agents' trace."""
        self.send(Traced(AgentMessage(self._clock.now(), sender, receiver, text, incident, job=job)))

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
        """Trace an order that has been given to its robots, and say so if no person confirmed it."""
        authorisation, intent = work.authorisation, work.authorisation.proposal.intent
        if intent.source in ("routine", "parking") or not intent.actions or intent.is_for_the_board:
            return
        for robot, own in groupby(work.steps, lambda step: step.action.robot):
            steps = str(msg("{steps}", steps=[step.title for step in own]))
            job = next((job.id for job in work.jobs.values() if job.owner == robot), None)
            self.trace("Gate", robot, f"{steps} (authorised by {authorisation.by})", intent.incident, job)
            if not authorisation.by_person and intent.source not in ("mode", "charging"):
                why = intent.why if intent.source == "protection" else f"covered by the {authorisation.by}"
                self.say("notice", f"{robot}: {steps}, started automatically: {why}.")

    def announce_step(self, step: Step) -> None:
        """Ask the operator to do a step that is a person's."""
        if step.skill.by_person and step.skill.name != WAIT:
            self.say("clarify", f"{step_line(step)}. Then type done or failed.")

    def announce_end(self, job: Job, intent: Intent | None) -> None:
        """Trace how a job ended or was suspended, and say so if the operator would want to know.

        `intent` is that of the last yes to it. The reply to a stop says what the stop suspended, and a goal's own
        line how it ended.
        """
        source, robot = intent.source if intent else job.source, job.owner or job.zone
        values = {"robot": robot, "steps": job.title, "reason": job.reason, "number": job.id}
        if intent and intent.actions and source not in ("routine", "parking"):
            outcome = {JobState.DONE: "succeeded"}.get(job.state, job.state)
            self.trace(robot, "Gate", f"{outcome}. {job.reason or ''}".strip(), intent.incident, job.id)
        if job.in_workcell and job.state is not JobState.FAILED:
            line, kind = job.reason if job.cause == "fault" else None, "failure"
        elif job.state is JobState.FAILED:
            line, kind = msg("{robot} failed to {steps}. {reason}", **values), "failure"
            line = line if job.owner else msg("Job {number} has failed: {steps}. {reason}", **values)
        elif job.cause in ("fault", "link") and source != "routine":
            line, kind = msg("{robot} failed to {steps}. {reason} Job {number} is suspended.", **values), "failure"
        elif job.cause == "site" and job.has_load:
            line, kind = msg("{reason} Job {number} is suspended, with its load on {robot}.", **values), "notice"
        elif job.state is JobState.CANCELLED and job.source == "prompt" and not job.goal:
            line, kind = msg("{robot} will not {steps}. {reason}", **values), "notice"
        elif job.state is JobState.DONE and job.source in ("prompt", "protection", "detour", "mode") and not job.goal:
            line, kind = msg("{robot} has finished: {steps}.", **values), "success"
        else:
            line, kind = None, ""
        if line:
            self.tell(kind, line, job.language)


def suspended_at_start(jobs: Sequence[Job]) -> Message:
    """Word what the last run of the station left to do."""
    laden = [job.robot for job in jobs if job.robot and job.has_load]
    line = msg("{count} jobs are suspended. Nothing moves until a yes to “resume”.", count=len(jobs))
    return msg("{why} {what}", why=line, what=msg("Loads aboard: {robots}.", robots=named(laden))) if laden else line
