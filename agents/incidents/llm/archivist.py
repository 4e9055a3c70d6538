"""The Archivist with a model. It words the account; the cases, counts and preferences stay as they were recalled."""

import re
from dataclasses import dataclass, replace

from agents.incidents.findings import Recall
from agents.incidents.llm.consultation import ROOMS, ModelSession
from agents.incidents.solver.task import SolverTask
from agents.incidents.translatable import (
    english,
)
from agents.incidents.wording import RETRY, ago, remedy_name, spoken, tally
from agents.llm.outputs import TEXT, UnusableReply, many, model_says, one_of, parsed, record, words
from agents.llm.prompting import as_data, clipped
from agents.trace import ToolCall

_MOST_CHARACTERS = 600
_FIGURE = re.compile(r"\w*\d\w*")
_TALLY = re.compile(r"\b(\d+)(?: (?:out )?of |/)(\d+)\b")


@dataclass(frozen=True)
class _Account:
    cases: list[str]
    account: str


def consolidate(session: ModelSession, task: SolverTask, now_s: float) -> Recall:
    """Have the model word the account of the recalled cases, and check it. Raises `ChatError` and `InputError`."""
    schema = record(cases=many(one_of(precedent.case for precedent in task.recall.precedents)), account=TEXT)
    request = session.request("archivist", lambda room: _facts(task, now_s, room), schema=schema)
    told = session.until_usable(request, lambda _, reply: _checked(parsed(_Account, reply.text), task, now_s))
    session.calls.append(ToolCall("consolidate", ", ".join(dict.fromkeys(told.cases)), told.account))
    return replace(task.recall, account=told.account)


def _facts(task: SolverTask, now_s: float, room: int) -> dict[str, object]:
    recall = task.recall
    cases = [
        {
            "case": p.case,
            "robot": clipped(p.robot),
            "when": str(ago(now_s - p.at_s)),
            "cause": p.cause,
            "done": [clipped(skill) for skill in p.skills[:room]],
            "outcome": p.outcome,
        }
        for p in recall.precedents[:room]
    ]
    return {
        "incident": {"robot": task.robot, "cause": task.analysis.cause},
        "cases": cases,
        "remedies": [clipped(f"{remedy_name(r.actions)} {tally(r)}") for r in recall.records[:room]],
        "warnings": [clipped(warning) for warning in recall.warnings[:room]],
        "notes": clipped(recall.account, 1000),
    }


def _checked(told: _Account, task: SolverTask, now_s: float) -> _Account:
    given = as_data(_facts(task, now_s, ROOMS[0]))
    account = english(model_says(words(told.account, _MOST_CHARACTERS)))
    if not told.cases or not set(told.cases) <= {precedent.case for precedent in task.recall.precedents}:
        raise UnusableReply("`cases` must name one or more of the recalled cases, and no other")
    tallies = {(n, r.tried) for r in task.recall.records for n in (r.worked, r.tried - r.worked)}
    for said in _TALLY.finditer(account):
        if (int(said[1]), int(said[2])) not in tallies and f"rated {said[0]}" not in given:
            raise UnusableReply(f"“{said[0]}” is not on record")
    if invented := sorted(set(_FIGURE.findall(account)) - set(_FIGURE.findall(given))):
        raise UnusableReply(f"“{clipped(invented[0], 40)}” is not in the recalled cases")
    tried = {action.skill for r in task.recall.records for action in r.actions} | {RETRY}
    tried |= {skill for precedent in task.recall.precedents for skill in precedent.skills}
    # A name of one word, such as "move", is also plain English.
    for skill in sorted(spoken(name) for name in task.scene.robot.skills.keys() - tried if "_" in name):
        if skill in spoken(account).casefold():
            raise UnusableReply(f"no recalled case tried {skill}")
    return replace(told, account=account)
