"""`watchfloor jobs`: hand jobs to the running station, list them and change them, from a script."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from agents.dispatch.commands import JobCommand
from backends.errors import InputError
from console.cli.options import (
    Choices,
    json_option,
    operator_name,
    operator_option,
    print_json,
    print_text,
    site_options,
)
from console.protocol import jobs
from console.protocol.errors import NoStation, StationError
from console.protocol.events import Closed

if TYPE_CHECKING:
    from console.cli.options import Function

TIMEOUT_S = 60.0
Answer = TypeVar("Answer", jobs.JobList, jobs.JobAnswer)
Ask = Callable[[jobs.JobsCall], jobs.JobsEvent]


@click.group("jobs")
@site_options
def command(choices: Choices) -> None:
    """Add, list and change the jobs of the running station."""


def _subcommand(name: str) -> Callable[[Function], click.Command]:
    return lambda function: command.command(name)(json_option(operator_option(site_options(function))))


@_subcommand("add")
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
def add(choices: Choices, file: Path, as_json: bool) -> None:
    """Hand in the jobs of FILE, which is JSON lines or CSV; `-` is standard input. A bad line refuses them all."""
    from agents.dispatch.requests import BadJobRequest
    from console.cli.jobs_file import read_jobs

    read, proposed = read_jobs(file), 0
    new = tuple(jobs.NewJob(**vars(request)) for request in read.requests)
    with _station(choices) as ask:
        if isinstance(answer := ask(jobs.CheckJobs(new)), jobs.JobsRefused) and answer.index is not None:
            raise read.error(BadJobRequest(answer.index, answer.cause))
        _expected(answer, jobs.JobList, read.name)
        for first in range(0, len(new), jobs.MOST_ADDED):
            answer = ask(jobs.AddJobs(new[first : first + jobs.MOST_ADDED]))
            if isinstance(answer, jobs.JobsRefused):
                raise StationError(f"{read.name}: stopped at line {read.lines[first]}. {answer.cause}")
            _print(added := _expected(answer, jobs.JobList, read.name).jobs, as_json=as_json)
            proposed += sum(job.state == "proposed" for job in added)
    if proposed and not as_json:
        print_text(f"Waiting for a yes at a console, since no standing approval covers them: {proposed}.")


@_subcommand("list")
@click.option("--all", "with_ended", is_flag=True, help="Also those that have ended.")
def list_jobs(choices: Choices, with_ended: bool, as_json: bool) -> None:
    """Print the open jobs, one a line, by number."""
    after = 0
    with _station(choices, readonly=True) as ask:
        while page := _expected(ask(jobs.ListJobs(after, with_ended)), jobs.JobList, "jobs").jobs:
            _print(page, as_json=as_json)
            after = page[-1].id
    if not (after or as_json):
        print_text("There has been no job." if with_ended else "No job is open.", err=True)


@_subcommand("cancel")
@click.argument("names", metavar="ID_OR_REF...", nargs=-1, required=True)
def cancel(choices: Choices, names: tuple[str, ...], as_json: bool) -> None:
    """Cancel jobs in turn, each with its repeats. A robot that runs one halts."""
    _give(choices, names, JobCommand("cancel_job"), as_json=as_json)


@_subcommand("priority")
@click.argument("job", metavar="ID_OR_REF")
@click.argument("level", type=click.Choice(["low", "normal", "high"], case_sensitive=False))
def priority(choices: Choices, job: str, level: str, as_json: bool) -> None:
    """Change a job's priority."""
    _give(choices, [job], JobCommand("set_priority", priority=level), as_json=as_json)


@_subcommand("assign")
@click.argument("job", metavar="ID_OR_REF")
@click.argument("robot")
def assign(choices: Choices, job: str, robot: str, as_json: bool) -> None:
    """Give a job to a robot. One that neither its yes nor a standing approval covers needs a yes at a console."""
    _give(choices, [job], JobCommand("reassign", robot=robot), as_json=as_json)


@_subcommand("why")
@click.argument("job", metavar="ID_OR_REF")
def why(choices: Choices, job: str, as_json: bool) -> None:
    """Say why a job waits, and when it should be done."""
    _give(choices, [job], JobCommand("why"), as_json=as_json)


@contextmanager
def _station(choices: Choices, *, readonly: bool = False) -> Iterator[Ask]:
    from console.protocol.client import StationClient

    with StationClient(choices.home(), readonly=readonly, operator=operator_name()) as client:
        events = client.events(TIMEOUT_S)

        def ask(request: jobs.JobsCall) -> jobs.JobsEvent:
            client.send(request)
            answer = next(event for event in events if isinstance(event, jobs.JobsEvent | Closed))
            if isinstance(answer, Closed):
                raise NoStation(answer.reason)
            return answer

        yield ask


def _expected(answer: jobs.JobsEvent, kind: type[Answer], subject: object) -> Answer:
    if isinstance(answer, jobs.JobsRefused):
        raise InputError(subject, "", answer.cause.rstrip(".")) if answer.bad_input else StationError(answer.cause)
    assert isinstance(answer, kind)
    return answer


def _give(choices: Choices, names: Sequence[str], given: JobCommand, *, as_json: bool) -> None:
    with _station(choices) as ask:
        for name in names:
            answer = _expected(ask(jobs.CommandJob(name, given)), jobs.JobAnswer, f"job {name[:60]}")
            reply = {"outcome": answer.outcome, "text": answer.text, "done_in_s": answer.done_in_s}
            print_json(vars(answer.job) | reply) if as_json else print_text(answer.text)


def _print(listed: Sequence[jobs.JobView], *, as_json: bool) -> None:
    if as_json:
        for job in listed:
            print_json(vars(job))
        return
    heads = [(str(job.id), job.ref or "-", job.state, job.robot or "-") for job in listed]
    widths = [min(24, max(map(len, column))) for column in zip(*heads, strict=True)]
    for job, head in zip(listed, heads, strict=True):
        notes = ", ".join(job.terms)
        text = job.title + f" ({notes})" * bool(notes) + f". {job.reason}" * bool(job.reason)
        print_text(" ".join("  ".join((*map(str.ljust, head, widths), text)).splitlines()))
