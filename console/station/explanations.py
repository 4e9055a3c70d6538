"""Has the site's language model, if there is one, put a failure into plain words."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from agents.execution.work import Work
from agents.language.model.explain import explain_failure
from agents.llm.models import usage_line
from backends.chat.protocol import ChatError, ChatReply
from robots.trees.view import outline

if TYPE_CHECKING:
    from console.station.station import Station


def explain_failures(station: Station, work: Work) -> None:
    """The failed node's own words have been shown already; the model's follow when they come."""
    intent = work.authorisation.proposal.intent
    for job in work.jobs:
        if (
            job.progress != "failed"
            or intent.source == "routine"
            or not (model := station.models.for_agent("dialogue"))
        ):
            continue
        agent = station.fleet.agents[job.robot]
        nodes, logs = tuple(outline(agent.tree)) if agent.tree else (), station.health.capture(job.robot).records
        steps = ", ".join(str(step.title) for step in job.steps)
        facts = (agent.robot, steps, str(job.reason), nodes, logs, intent.language)
        explain = partial(explain_failure, model, *facts, knowledge=station.site.knowledge)
        station.worker.run(explain, partial(_tell, station, job.robot, model.name))


def _tell(station: Station, robot: str, model: str, reply: Future[ChatReply]) -> None:
    try:
        station.broadcast.say("answer", f"{model} on {robot}: {reply.result().text}")
        station.broadcast.say("notice", usage_line(model, reply.result().usage))
    except ChatError as error:
        station.broadcast.say("notice", f"{model} could not explain the failure: {error}.")
