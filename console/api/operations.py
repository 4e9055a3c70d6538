"""What a caller can do. Each operation is declared once, and is both an HTTP route and an MCP tool."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError, create_model

from agents.dispatch.commands import COMMANDS, CommandName, JobCommand, JobSkill
from console.api import diagnosis, shapes
from console.api.caller import Allowance, Caller
from console.api.connection import Refused
from console.protocol import callers, jobs
from console.protocol.figures import FIGURES, FigureRead, ReadFigure, Scope, Table
from console.protocol.job_line import JobLine
from robots.core.text import did_you_mean, plain, redact, redact_all

MOST_BYTES = 8 * 2**10
MOST_DEPTH = 8
Method = Literal["GET", "POST"]
Run = Callable[[Caller, Any], Awaitable[object]]


@dataclass(frozen=True)
class Operation:
    """One thing that a caller can do."""

    name: str
    summary: str
    method: Method
    path: str
    arguments: type[BaseModel]
    result: Any
    """The type of what `run` returns."""
    run: Run
    proposes: bool = False
    """Whether it needs the access `propose`. The station, and not this flag, holds a caller to that."""
    allowance: Allowance | None = "other"
    most_bytes: int = MOST_BYTES

    @property
    def is_stop(self) -> bool:
        return self.allowance is None

    async def call(self, caller: Caller, given: object) -> dict[str, Any]:
        """Check the arguments and run. Return the result as JSON values, with secrets hidden. Raises `Refused`."""
        try:
            answer = await self.run(caller, self._checked(given))
        except Refused as refused:
            # A cause quotes only the start of a long value, and part of a secret is not recognised.
            if (
                redact(text := json.dumps(given, ensure_ascii=False)[:MOST_BYTES]) != text
                and refused.reason == "invalid"
            ):
                cause = "The arguments are refused, and hold what looks like a secret. A `ref` must not look like one."
                raise Refused("invalid", cause) from None
            raise
        result: dict[str, Any] = redact_all(self._adapter.dump_python(answer, mode="json"))
        return result

    def schema(self, skills: Sequence[JobSkill] = ()) -> dict[str, Any]:
        """Return the JSON schema of the arguments. That of a job names the site's skills, with their arguments."""
        schema = self.arguments.model_json_schema()
        if skills and self.arguments is JobLine:
            each = [{"title": f"{s.name} in {s.zone}", "description": s.summary, **s.arguments} for s in skills]
            schema["properties"]["skill"]["enum"] = sorted({skill.name for skill in skills})
            schema["properties"]["args"]["anyOf"] = each
        return schema

    def _checked(self, given: object) -> Any:
        try:
            return checked(self.arguments, given)
        except Refused:
            if self.is_stop:  # A stop that cannot be understood is a stop of every robot.
                return self.arguments()
            raise

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.result)


def checked(shape: type[BaseModel], given: object) -> Any:
    """Make a caller's arguments a value of their shape. Raises `Refused`, which quotes no value."""
    if not isinstance(given, Mapping):
        raise Refused("invalid", "The arguments must be one JSON object.")
    if _is_deeper(given, MOST_DEPTH):
        raise Refused("invalid", f"The arguments are nested more than {MOST_DEPTH} deep.")
    try:
        return shape.model_validate({key: value for key, value in given.items() if value is not None})
    except ValidationError as failure:
        error = min(failure.errors(include_input=False), key=lambda error: error["type"] != "extra_forbidden")
        key, cause = plain(str(next(iter(error["loc"]), "arguments")))[:40], error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            cause = f"there is no such key. {did_you_mean(key, shape.model_fields)}"
        raise Refused("invalid", f"`{key}`: {cause.rstrip('. ')}" + "." * (not cause.endswith("?"))) from None


def _is_deeper(value: object, depth: int) -> bool:
    inner = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    return depth < 0 or any(_is_deeper(item, depth - 1) for item in inner)


OPERATIONS: dict[str, Operation] = {}


def _operation(method: Method, path: str, **terms: Any) -> Callable[[Run], Run]:
    """Declare a function as an operation, with its name, its docstring and its annotations."""

    def declare(run: Run) -> Run:
        _, arguments, result = get_type_hints(run).values()
        summary = " ".join((run.__doc__ or "").split())
        OPERATIONS[run.__name__] = Operation(run.__name__, summary, method, path, arguments, result, run, **terms)
        return run

    return declare


@_operation("POST", "/v1/jobs", proposes=True, allowance="jobs")
async def propose_job(caller: Caller, job: JobLine) -> shapes.ProposedJob:
    """Propose a job. It runs if a standing approval covers it; otherwise its state is `proposed` until a person
    confirms it at a console. Send a `ref`, so that a repeat of this call makes no second job.
    """
    taken = await caller.propose(jobs.NewJob(**vars(job)))
    return shapes.ProposedJob(**vars(taken.job), is_new=taken.is_new)


@_operation("GET", "/v1/jobs")
async def list_jobs(caller: Caller, wanted: shapes.JobFilter) -> jobs.JobList:
    """List the open jobs, by number."""
    return await caller.ask(jobs.ListJobs(wanted.after, wanted.with_ended, wanted.limit), jobs.JobList)


def _job_command(name: CommandName) -> Operation:
    """Make the operation for one of the console's commands for a job."""

    async def run(caller: Caller, given: shapes.OneJob) -> jobs.JobAnswer:
        command = JobCommand(name, **given.model_dump(exclude={"job"}))
        answer = await caller.ask(jobs.CommandJob(given.job, command), jobs.JobAnswer)
        if answer.outcome == "refusal":
            raise Refused("conflict", answer.text)
        return answer

    spec, verb = COMMANDS[name], name.removesuffix("_job")
    fields: dict[str, Any] = {key: (shapes.COMMAND_ARGUMENTS[key], ...) for key in spec.arguments if key != "job"}
    return Operation(
        name=f"job_{verb}",
        summary=spec.summary + ("." if spec.only_reads else ". It must be a job that you sent."),
        method="GET" if spec.only_reads else "POST",
        path=f"/v1/jobs/{{job}}/{verb}",
        arguments=create_model(verb.title().replace("_", ""), __base__=shapes.OneJob, **fields),
        result=jobs.JobAnswer,
        run=run,
        proposes=not spec.only_reads,
    )


# These come before `get_job`, whose route would take their last word for part of a ref.
_OPEN_TO_CALLERS = (name for name, spec in COMMANDS.items() if "job" in spec.arguments and not spec.needs_person)
OPERATIONS |= {operation.name: operation for operation in map(_job_command, _OPEN_TO_CALLERS)}


@_operation("GET", "/v1/jobs/{job}")
async def get_job(caller: Caller, wanted: shapes.OneJob) -> jobs.JobView:
    """Read one job, open or ended."""
    return (await caller.ask(callers.FindJob(wanted.job), jobs.JobList)).jobs[0]


@_operation("GET", "/v1/skills")
async def list_skills(caller: Caller, _: shapes.Arguments) -> callers.SkillList:
    """List what a job may ask for in each zone, and whether a standing approval covers that."""
    return callers.SkillList(await caller.skills())


@_operation("GET", "/v1/robots")
async def list_robots(caller: Caller, _: shapes.Arguments) -> shapes.Robots:
    """List the robots, each with its state, battery, position and task."""
    fleet = await caller.fleet()
    return shapes.Robots(fleet.at_s + fleet.clock_correction_s, fleet.robots, fleet.paused)


@_operation("GET", "/v1/alerts")
async def list_alerts(caller: Caller, _: shapes.Arguments) -> shapes.Alerts:
    """List the alerts that are open or shelved."""
    fleet = await caller.fleet()
    alerts = (*fleet.alerts, *(shelved.alert for shelved in fleet.shelved))
    dated = (replace(alert, raised_s=alert.raised_s + fleet.clock_correction_s) for alert in alerts)
    return shapes.Alerts(tuple(map(shapes.ActiveAlert.of, dated)))


@_operation("GET", "/v1/incidents")
async def list_incidents(caller: Caller, wanted: shapes.IncidentFilter) -> callers.IncidentList:
    """List incidents with their diagnoses, newest first."""
    return await caller.ask(callers.ListIncidents(wanted.before, wanted.limit), callers.IncidentList)


@_operation("GET", "/v1/figures")
async def list_figures(caller: Caller, _: shapes.Arguments) -> shapes.Figures:
    """List the figures that `read_figure` can give, with their columns."""
    listed = (shapes.DeclaredFigure(name, f.title, f.summary, f.columns, f.has_series) for name, f in FIGURES.items())
    return shapes.Figures(tuple(listed))


@_operation("GET", "/v1/figures/{name}")
async def read_figure(caller: Caller, wanted: shapes.FigureArguments) -> Table:
    """Read a figure from the record, such as jobs done or where robots wait. `scope_text` says what it covers."""
    scope = Scope(**wanted.model_dump(exclude={"name"}))
    return (await caller.ask(ReadFigure(0, wanted.name, scope), FigureRead)).table


@_operation("GET", "/v1/events")
async def list_events(caller: Caller, wanted: shapes.EventFilter) -> callers.RecordPage:
    """List what has happened after an id, oldest first. Go on from `next`, until that stays the same."""
    page = await caller.ask(callers.ReadRecord(wanted.after), callers.RecordPage)
    return replace(page, events=tuple(event for event in page.events if wanted.type in (None, event.type)))


@_operation("POST", "/v1/diagnoses", most_bytes=2 * shapes.MOST_LOG_CHARACTERS)
async def diagnose_log(caller: Caller, wanted: shapes.LogArguments) -> dict[str, Any]:
    """Find the cause of the trouble in a robot's log, with evidence and a plan. Nothing is proposed."""
    path = await asyncio.to_thread(diagnosis.file_in, caller.settings.logs, wanted.file) if wanted.file else None
    options: dict[str, object] = {"robot": wanted.robot, "at": wanted.at, "window": wanted.window_s}
    return await diagnosis.diagnose(caller.home, path or wanted.log or "", options) | {"path": wanted.file or "-"}


@_operation("POST", "/v1/stop", allowance=None)
async def stop(caller: Caller, wanted: shapes.StopArguments) -> shapes.Stopped:
    """Stop a robot, a zone or every robot at once. Only a person at a console can have them go on."""
    robots = await caller.stop(wanted.target or "")
    return shapes.Stopped(robots, all(robot.confirmed for robot in robots))
