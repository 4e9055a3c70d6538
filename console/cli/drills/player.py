"""Scripted conversations: their file, and playing one through the same code as the prompt box."""

from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agents.dialogue.turn import Turn
from agents.dispatch.commands import JobCommand
from agents.dispatch.requests import JobMaker, JobRequest
from agents.language.meaning import (
    Answer,
    Interpreter,
    KeepOut,
    Order,
    ParseResult,
    ResumeOrder,
    SavePlace,
    ShiftCommand,
)
from backends.errors import InputError
from backends.files import parse_json, read_text
from console.protocol.job_line import JobLine
from console.station.simulated import SimulatedStation
from memory.journal import Entry
from robots.core.action import Action, Unfit
from robots.core.clock import SimulatedClock
from robots.core.text import did_you_mean
from robots.site.model import Approval, Site

MAX_TURNS = 200
TICK_S = 0.25
WAITING_S = 7200.0
"""The start of a drill's job that names none, since nothing may happen in a drill unasked."""


class StartState(BaseModel):
    """What a drill sets on one robot before its first sentence."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_to_lower=True)
    battery: Annotated[float, Field(ge=0, le=100)] | None = None
    posture: str | None = None
    connected: bool | None = None
    cell: tuple[int, int] | None = None


class Drill(BaseModel):
    """One line of a drill file."""

    model_config = ConfigDict(extra="allow")
    id: str | int | None = None
    selected: str | None = None
    state: dict[str, StartState] | None = None
    jobs: list[JobLine] | None = None
    """The jobs that already wait, numbered from 1."""
    say: Annotated[list[str], Field(min_length=1, max_length=MAX_TURNS)]
    example: ClassVar[str] = '{"id": "x1", "say": ["stop"]}'

    @property
    def job_requests(self) -> list[JobRequest]:
        requests = (JobRequest(**vars(line)) for line in self.jobs or ())
        return [each if each.in_s or each.at else replace(each, in_s=WAITING_S) for each in requests]

    def unknown_robots(self, site: Site) -> list[str]:
        return [
            name
            for name in (self.selected or None, *(self.state or {}))
            if name is not None and name not in site.robots
        ]


@dataclass(frozen=True)
class DrillResult:
    """What one conversation came to."""

    turns: tuple[Turn, ...]
    outcomes: tuple[str | None, ...]
    executed: tuple[Action, ...]
    worked_s: tuple[float, ...]
    """For each turn, the simulated time until its work had ended."""
    terms: tuple[dict[str, object], ...] = ()
    """For each turn, what its actions have besides their arguments: a priority, a start, repeats or `queue`."""
    executed_terms: tuple[dict[str, object], ...] = ()


AnyDrill = TypeVar("AnyDrill", bound=Drill)


def read_drills(path: Path, site: Site) -> list[Drill]:
    """Read a drill file. All of it is checked before any of it is played."""
    return read_as(Drill, path, site)


def read_as(form: type[AnyDrill], path: Path, site: Site) -> list[AnyDrill]:
    """Read a drill file as lines of this form."""
    drills = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        remedy = f"A line is one object, such as {form.example}."
        try:
            drills.append(drill := form.model_validate(parse_json(line, path, number, remedy)))
        except ValidationError as failure:
            error = failure.errors()[0]
            key = ".".join(map(str, error["loc"]))
            raise InputError(path, f"line {number}" + f", {key}" * bool(key), error["msg"], remedy) from None
        if problem := _mismatch(drill, site):
            raise InputError(path, f"line {number}", *problem)
    if not drills:
        raise InputError(path, "", "it holds no conversation")
    return drills


def play(drill: Drill, site: Site, understanding: Interpreter) -> DrillResult:
    """Play one conversation on a fresh simulated station."""
    skills = frozenset(job.skill.casefold() for job in drill.job_requests)
    approval = Approval("drill", frozenset({"script"}), frozenset(site.robots), skills)
    with SimulatedStation(replace(site, approvals=(approval, *site.approvals)), understanding=understanding) as shift:
        for robot, state in (drill.state or {}).items():
            given: dict[str, Any] = state.model_dump(exclude_none=True, exclude={"cell"})
            shift.station.world.twins[robot].place(**given, **{"position": state.cell} if state.cell else {})
        if drill.jobs:
            shift.station.dispatcher.submit(drill.job_requests, "script", "drill")
        turns, outcomes, worked_s, terms = [], [], [], list[dict[str, object]]()
        terms_by_job: dict[object, dict[str, object]] = {}
        on_card: dict[str, object] = {}
        for text in drill.say:
            turns.append(turn := shift.say(text, drill.selected))
            on_card = _terms_of(turn.understood) if turn.kind == "proposal" and turn.understood else on_card
            queued = {"queue": True} if turn.work and turn.work.authorisation.queue and not on_card else {}
            terms.append(on_card | queued if turn.kind in ("proposal", "executed") else {})
            terms_by_job |= dict.fromkeys(turn.work.jobs if turn.work else (), terms[-1])
            began_s = shift.clock.now()
            shift.settle(TICK_S)
            worked_s.append(shift.clock.now() - began_s)
            outcomes.append(turn.work.progress.replace("cancelled", "failed") if turn.work else None)
        sent = [(action, e) for e in shift.station.journal_writer.journal.since() if (action := _dispatched(e))]
        # The jobs that start in one tick are listed as on their card.
        ticks = groupby(sent, lambda pair: (pair[1].at_s, "job" in pair[1].detail))
        sent = [pair for _, tick in ticks for pair in sorted(tick, key=lambda pair: pair[1].detail.get("job") or 0)]
        executed, its_terms = (
            tuple(a for a, _ in sent),
            tuple(terms_by_job.get(e.detail.get("job"), {}) for _, e in sent),
        )
        return DrillResult(tuple(turns), tuple(outcomes), executed, tuple(worked_s), tuple(terms), its_terms)


def command_of(turn: Turn) -> dict[str, Any] | None:
    """Give what a turn was taken for, if that is one of the commands that a drill reports."""
    match turn.understood and turn.understood.meaning:
        case JobCommand() | ShiftCommand() as command:
            return command.reported()
        case Answer(question=question, show=show) if asked := question or show:
            return asked.reported()
        case ResumeOrder(robots):
            return {"name": "resume", "args": {"robot": robots[0]} if len(robots) == 1 else {}}
        case KeepOut(_, cells, lift, for_s=for_s, place=place):
            args: dict[str, Any] = {"place": place} if place else {"cells": list(map(list, cells))}
            return {"name": "open_area" if lift else "close_area", "args": args | ({"for_s": for_s} if for_s else {})}
        case SavePlace(robot, name):
            return {"name": "save_place", "args": {"robot": robot, "name": name}}
    return None


def _terms_of(parsed: ParseResult) -> dict[str, object]:
    terms: dict[str, object] = {
        **vars(parsed.terms),
        "queue": isinstance(parsed.meaning, Order) and parsed.meaning.queue,
    }
    terms["any"] = bool(terms.pop("any_of"))
    return {name: value for name, value in terms.items() if value and value != "normal"}


def _dispatched(entry: Entry) -> Action | None:
    if entry.robot and entry.kind == "dispatched" and "within" not in entry.detail and "job" in entry.detail:
        return Action(entry.robot, entry.detail["skill"], entry.detail["args"])
    return Action(entry.robot, "stop") if entry.robot and entry.kind == "held" else None


def _mismatch(drill: Drill, site: Site) -> tuple[str, str] | None:
    if unknown := drill.unknown_robots(site):
        return f"there is no robot `{unknown[0]}`", did_you_mean(unknown[0], site.robots)
    for number, request in enumerate(drill.job_requests, 1):
        try:
            JobMaker(site).job(request, "script", "", SimulatedClock().now())
        except Unfit as unfit:
            return f"job {number}: {' '.join(map(str, unfit.reasons)).rstrip('. ')}", ""
    for name, state in (drill.state or {}).items():
        robot = site.robots[name]
        if state.posture and state.posture not in robot.kind.postures:
            return f"{name} has no posture `{state.posture}`", did_you_mean(state.posture, robot.kind.postures)
        if state.cell and not robot.zone.grid.is_free(state.cell):
            return f"{name} cannot be at {list(state.cell)}, which is an obstacle or off the map", "Choose a free cell."
    return None
