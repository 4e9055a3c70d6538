"""Puts a batch together from a site: its course, its prompts and its planners."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agents.llm.models import Models
from agents.trials.batch import Batch
from agents.trials.course import Course, TrialPrompt
from agents.trials.knowledge import load_knowledge
from agents.trials.options import TrialOptions
from agents.trials.prompt_files import read_prompts
from agents.trials.results import BUILTIN
from agents.trials.trial import ModelPlanner, TrialPlanner
from backends.chat.protocol import ChatModel
from backends.errors import InputError
from grids.formats.load import Map
from robots.core.text import did_you_mean
from robots.site.model import Site

AGENT = "planner"


def zone_map(site: Site, name: str | None = None) -> tuple[str, Map]:
    """Return a zone's name and map; by default the first with checkpoints. The start is that of its first robot."""
    named = {alias.casefold(): zone for zone in site.zones.values() for alias in (*zone.aliases, zone.name)}
    marked = [zone for zone in site.zones.values() if any(place.checkpoint for place in zone.places.values())]
    if (zone := next(iter(marked), None) if name is None else named.get(name.strip().casefold())) is None:
        raise InputError(site.path, "zones", f"there is no zone `{name}`", did_you_mean(name or "", site.zones))
    places = [place for place in zone.places.values() if place.checkpoint or zone not in marked]
    start = next((site.robots[robot].start for robot in site.robots_in(zone.name)), None)
    return zone.name, Map(zone.grid, start, {place.name: place.cell for place in places}, zone.cell_m)


def prompts_for(course: Course, file: Path | None, *, strict: bool = False) -> tuple[TrialPrompt, ...]:
    """Read the prompts from the file, or else make the baseline set."""
    if file:
        return read_prompts(file, course, strict=strict)
    from agents.trials.baseline import baseline_prompts

    return baseline_prompts(course)


def choose_models(site: Site, models: Models, names: Sequence[str] = ()) -> dict[str, ChatModel | None]:
    """Return the models by their name on the leaderboard; by default the site's planner. None is the built-in one."""
    chosen: dict[str, ChatModel | None] = {}
    for name in dict.fromkeys(names or [""]):
        model = _named(site, name) if name else models.for_agent(AGENT)
        label = name if name in site.model.named else model.name if model else BUILTIN
        chosen[label] = model
    return chosen


def batch_of(
    site: Site,
    course: Course,
    prompts: Sequence[TrialPrompt],
    models: dict[str, ChatModel | None],
    options: TrialOptions,
) -> Batch:
    """Check the options, and build the batch. Raises `InputError`."""
    options.check()
    knowledge = load_knowledge(site.knowledge)

    def planner(name: str, model: ChatModel | None) -> TrialPlanner:
        if model:
            return ModelPlanner(name, model, course, knowledge, options)
        from agents.trials.builtin import BuiltinPlanner

        return BuiltinPlanner(course, knowledge, site.knowledge)

    return Batch(course, [planner(name, model) for name, model in models.items()], prompts, options)


def _named(site: Site, name: str) -> ChatModel | None:
    """Return a model that the site file names, or else another one on the site's own server."""
    models = Models(site)
    try:
        models.switch(name)
    except ValueError as error:
        if site.model.backend == BUILTIN:
            raise InputError("models", "", str(error), "The site file can name more.") from None
        models = Models(replace(site, model=site.model.with_flags(None, name, None)))
    return models.for_agent(AGENT)
