"""`watchfloor batch`: try models as route planners on many prompts. No robot is involved."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agents.trials import tables
from agents.trials.course import Course
from agents.trials.options import LIMITS, TrialOptions
from agents.trials.standings import standings_of
from agents.trials.views import GuidanceQuestion, Standings
from console.cli.options import Choices, json_option, print_json, print_text, site_and_model_options
from console.cli.planning.maps import MapChoice, map_options
from console.protocol.home import DEMO_SITE
from grids.formats.load import Map

if TYPE_CHECKING:
    from agents.trials.batch import Batch
    from robots.site.model import Site


@dataclass(frozen=True, kw_only=True)
class _ZoneChoice(MapChoice):
    floor: Map

    def as_saved(self) -> Map:
        return self.floor


def _option(name: str, meaning: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    default = getattr(TrialOptions(), name)
    kind = (click.FloatRange if isinstance(default, float) else click.IntRange)(*LIMITS[name])
    return click.option(f"--{name.replace('_', '-')}", type=kind, default=default, show_default=True, help=meaning)


@click.command("batch")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@map_options
@click.option("--zone", help="A zone of the site, in place of --map. With neither, the demo's lab.")
@click.option("--compare", multiple=True, metavar="MODEL", help="Try this model, or `builtin`. Give it for each one.")
@click.option("--strict", is_flag=True, help="Order and revisits count for FILE's prompts that do not say.")
@_option("repairs", "How often a plan's faults go back to the model.")
@_option("repeats", "Trials of each prompt.")
@_option("parallel", "Trials at a time.")
@_option("temperature", "Sent to a model that takes one.")
@_option("reasoning_tokens", "The reasoning budget, in place of the site's.")
@_option("max_tokens", "The longest answer.")
@click.option("--unattended", is_flag=True, help="Never ask for guidance; record where it was needed.")
@click.option("--save", multiple=True, type=click.Path(path_type=Path), help="Save the trials as .jsonl or .csv.")
@click.option("--force", is_flag=True, help="Let --save overwrite a file.")
@site_and_model_options
@json_option
def command(
    file: Path | None,
    chosen: MapChoice,
    zone: str | None,
    compare: tuple[str, ...],
    strict: bool,
    unattended: bool,
    save: tuple[Path, ...],
    force: bool,
    choices: Choices,
    as_json: bool,
    **options: Any,
) -> int:
    """Score models as route planners on FILE's prompts (text, CSV or JSONL), or on the baseline set."""
    from agents.llm.models import Models
    from agents.trials import batch_setup, export

    for path in save:
        if file and path.resolve() == file.resolve():
            raise click.UsageError("--save names the file of prompts. Choose another name.")
        export.check_target(path, overwrite=force)
    site = choices.load()
    course = _course(site, chosen, zone)
    prompts = batch_setup.prompts_for(course, file, strict=strict)
    models = batch_setup.choose_models(site, Models(site), compare)
    batch = batch_setup.batch_of(site, course, prompts, models, TrialOptions(**options))
    try:
        _follow(batch, attended=not unattended and _at_terminal(), as_json=as_json)
    except KeyboardInterrupt:
        batch.cancel()
        print_text(f"Cancelled after {len(batch.trials)} of {batch.total} trials.", err=True)
    if trials := batch.trials:
        try:
            for path in save:
                export.save_trials(trials, path, overwrite=force)
        finally:
            _print_standings(standings_of(trials, course, batch.total), as_json=as_json)
    if len(trials) == batch.total and all(trial.first.outcome == "error" for trial in trials):
        raise click.ClickException(f"No trial got an answer: {trials[0].first.note}")
    return int(len(trials) < batch.total)


def _course(site: "Site", chosen: MapChoice, zone: str | None) -> Course:
    from agents.trials.batch_setup import zone_map
    from robots.loader.site import load_site

    if chosen.path:
        if zone:
            raise click.UsageError("Give --map or --zone, not both.")
        floor, start = chosen.with_start()
        return Course(chosen.path.name, floor.grid, start, floor.checkpoints)
    if replace(chosen, start=None) != MapChoice():
        raise click.UsageError("A zone has its own cells: --cell-m and --radius-m go with --map.")
    name, own = zone_map(site, zone) if zone else zone_map(load_site(DEMO_SITE))
    floor, start = _ZoneChoice(Path(name), chosen.start, floor=own).with_start()
    return Course(name, floor.grid, start, floor.checkpoints)


def _follow(batch: "Batch", *, attended: bool, as_json: bool) -> None:
    from agents.trials.batch import GuidanceRequest
    from agents.trials.export import trial_record

    _show_progress(done := 0, batch.total)
    try:
        for news in batch.run(attended=attended):
            _clear_progress()
            if isinstance(news, GuidanceRequest):
                news.answer(_guidance(news.question))
            else:
                done += 1
                if as_json:
                    print_json(trial_record(news))
            _show_progress(done, batch.total)
    finally:
        _clear_progress()


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _guidance(question: GuidanceQuestion) -> str:
    print_text(f"\n{question.model} asks for guidance on: {question.prompt[:400]}", err=True)
    print_text(f"It admitted: {'; '.join(question.admissions[:5])}. Its plan scores {question.score}.", err=True)
    for fault in question.faults[:5]:
        print_text(f"  {fault}", err=True)
    click.echo("Guidance (Enter skips): ", nl=False, err=True)
    return sys.stdin.readline()


def _show_progress(done: int, total: int) -> None:
    """Show progress on standard error: in place on a terminal, and otherwise a line for each quarter."""
    if sys.stderr.isatty():
        click.echo(f"\r{tables.progress_bar(done, total)}", nl=False, err=True)
    elif done and 4 * done // total > 4 * (done - 1) // total:
        print_text(tables.progress_bar(done, total), err=True)


def _clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", nl=False, err=True)


def _print_standings(standings: Standings, *, as_json: bool) -> None:
    if as_json:
        print_json({"kind": "summary", **asdict(standings)})
        return
    width = shutil.get_terminal_size((100, 24)).columns
    parts = tables.leaderboard(standings, width), tables.rates(standings), tables.heatmaps(standings, width)
    every = [table for part in (*parts, tables.summary(standings)) for table in part]
    print_text("\n\n".join("\n".join((table.title, *table.lines)) for table in every))
