"""A Supervisor whose agents have scripted models, and well-formed lines for those models."""

from dataclasses import replace

from agents.incidents.supervisor import Supervisor
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.core.recording import Level, LogRecord
from tests.support.scripted_chat import ScriptedModel, ScriptedModels, use, uses

MODULES = ("past_cases", "risk")


class ScriptedAgents:
    """A store, a clock and a trace, on which a test makes Supervisors with scripted models."""

    def __init__(self, site):
        self.site, self.store, self.trace = site, Store(), []
        self.clock = SimulatedClock()

    def supervisor(self, every=None, models=None, **own):
        models = models or ScriptedModels(self.site, every, **own)
        return Supervisor(self.site, self.store, self.clock, self.trace.append, models=models)

    def refine(self, brief, every=None, **own):
        """Return the built-in diagnosis, and the diagnosis after the models have refined it."""
        supervisor = self.supervisor(every, **own)
        draft = supervisor.diagnose(brief)
        self.trace.clear()
        return draft, supervisor.refine(brief, draft)

    def calls(self, agent):
        return [call.name for message in self.trace if message.sender == agent for call in message.tools]


def with_lines(brief, *messages, level=Level.INFO):
    records = brief.recording.records
    added = [LogRecord(records[-1].at_s + 1, level, "kiosk", message) for message in messages]
    return replace(brief, recording=replace(brief.recording, records=[*records, *added]))


def report(cause, *evidence, **changes):
    fields = {"cause": cause, "evidence": list(evidence), "summary": "It began there.", "confidence": 1.0}
    return uses(use("report", **fields | changes))


def filled(*attempts, **changes):
    """Make the Solver model's last reply. An attempt is a list of skills, or of a skill with its arguments."""
    steps = [[{"skill": s} if isinstance(s, str) else {"skill": s[0], "args": s[1]} for s in each] for each in attempts]
    return {"findings": dict.fromkeys(MODULES, "Found."), "attempts": steps, "justification": "It is gentle."} | changes


def stages():
    order = [{"module": name, "establish": f"the {name}"} for name in reversed(MODULES)]
    return [{"modules": ["risk"]}, {name: f"What of {name}?" for name in MODULES}, {"steps": order}]


def solver_model(*fills):
    return ScriptedModel(*stages(), *fills)
