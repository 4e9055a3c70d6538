"""`watchfloor plan`. It only chooses a mode; each mode is a module of `console.cli.planning`."""

from pathlib import Path

import click

from console.cli.options import Choices, json_option, model_options
from console.cli.planning.maps import MapChoice, map_options, print_info


@click.command("plan")
@click.argument("sentence", nargs=-1)
@map_options
@click.option("--tasks", type=click.Path(path_type=Path), help="Plan each grid JSON of this file, one a line.")
@click.option("--info", is_flag=True, help="Print the map's size and how many cells are free.")
@click.option("--scen", type=click.Path(path_type=Path), help="Plan the robots of this MovingAI scenario together.")
@click.option("--agents", type=click.IntRange(1), help="With --scen: only its first N robots.")
@click.option("--seconds", type=click.FloatRange(0), help="With --scen: improve the plan for this long (default 10).")
@click.option("--lifelong", type=click.Path(path_type=Path), help="Play this instance of the League of Robot Runners.")
@click.option("--steps", type=click.IntRange(1, 100_000), help="With --lifelong: how many steps (default 500).")
@click.option(
    "--step-seconds", type=click.FloatRange(0.001, 3600), help="With --lifelong: the time for each (default 0.1)."
)
@model_options
@json_option
def command(
    sentence: tuple[str, ...],
    chosen: MapChoice,
    tasks: Path | None,
    info: bool,
    scen: Path | None,
    agents: int | None,
    seconds: float | None,
    lifelong: Path | None,
    steps: int | None,
    step_seconds: float | None,
    choices: Choices,
    as_json: bool,
) -> None:
    """Plan a route on a map, with no robot: plan --map lab.json "visit all checkpoints"."""
    modes = {"a sentence": sentence, "--tasks": tasks, "--info": info, "--scen": scen, "--lifelong": lifelong}
    if sum(map(bool, modes.values())) != 1:
        raise click.UsageError(f"Give exactly one of: {', '.join(modes)}.")
    if not scen and (agents, seconds) != (None, None):
        raise click.UsageError("--agents and --seconds go with --scen.")
    if not lifelong and (steps, step_seconds) != (None, None):
        raise click.UsageError("--steps and --step-seconds go with --lifelong.")
    if (tasks or lifelong) and chosen != MapChoice():
        raise click.UsageError("--tasks and --lifelong bring their own maps, so they take no options for one.")
    if not sentence and choices.model_flags():
        raise click.UsageError("--backend, --model and --base-url go with a sentence.")
    if tasks:
        from console.cli.planning.tasks import plan_tasks

        plan_tasks(tasks, as_json=as_json)
    elif scen:
        from console.cli.planning.traffic import plan_scenario

        plan_scenario(chosen, scen, agents, seconds, as_json=as_json)
    elif lifelong:
        from console.cli.planning.lifelong import play_instance

        play_instance(lifelong, steps or 500, step_seconds or 0.1, as_json=as_json)
    elif info:
        print_info(chosen, as_json=as_json)
    else:
        from console.cli.planning.sentence import plan_sentence

        plan_sentence(chosen, " ".join(sentence), choices, as_json=as_json)
