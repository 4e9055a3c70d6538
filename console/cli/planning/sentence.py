"""`watchfloor plan --map MAP "sentence"`: the console's own understanding and checks, for one imagined robot."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from agents.dialogue.virtual_site import ROBOT, one_robot_site
from agents.language.meaning import Answer, Order, ParseResult, Unclear, Unsupported
from console.cli.options import Choices, print_text
from console.cli.planning.maps import MapChoice
from console.cli.planning.reply import PlanReply, print_reply
from console.station.understanding import understanding_for
from grids.grid import Cell
from grids.route import Route
from grids.scoring import WrittenPlan, score_plan
from robots.core.action import Action, Unfit
from robots.core.message import Catalogue, Message, msg
from robots.core.text import redact
from robots.site.robot import Robot, Scene, Step
from robots.skills.check import Checked, Lacking, check_action, check_actions
from robots.skills.navigation import NOT_PROVEN, cell_of
from robots.skills.route_faults import FaultyRoute


def plan_sentence(chosen: MapChoice, sentence: str, choices: Choices, *, as_json: bool) -> None:
    floor, start = chosen.with_start()
    site, situation = one_robot_site(chosen.path or Path(), floor, start)
    model = site.model.with_flags(choices.backend, choices.model, choices.base_url)
    understanding = understanding_for(replace(site, model=model))
    began_s = time.perf_counter()
    understood = understanding.understand(redact(sentence), situation)
    words = understanding.catalogue(understood.language)
    reply = _reply(understood, situation.scenes[ROBOT], words)
    for notice in understood.notices:
        print_text(notice.render(words), err=True)
    print_reply(reply, floor, time.perf_counter() - began_s, as_json=as_json)


def _reply(understood: ParseResult, scene: Scene, words: Catalogue) -> PlanReply:
    match understood.meaning:
        case Order(actions):
            return _checked(actions, scene, words)
        case Unclear(question):
            return PlanReply("clarify", _text([question], words))
        case Unsupported(reasons):
            return PlanReply("refusal", _text(reasons, words))
        case Answer(lines):
            return PlanReply("answer", _text(lines, words))
    return PlanReply("clarify", _text([msg("Which places should it visit?")], words))


def _checked(actions: Sequence[Action], scene: Scene, words: Catalogue) -> PlanReply:
    outcome = check_actions(actions, {ROBOT: scene})
    if isinstance(outcome, Lacking):
        return PlanReply("clarify", _text([outcome.question], words))
    if not isinstance(outcome, Checked):
        return PlanReply("refusal", _text(outcome.reasons, words), more=_faults(actions[0], scene))
    if not outcome.steps:
        return PlanReply("answer", _text(outcome.already, words))
    return _proposal(outcome.steps, scene.robot, words)


def _proposal(steps: Sequence[Step], robot: Robot, words: Catalogue) -> PlanReply:
    path = (robot.start, *(cell for step in steps for cell in step.forecast.path[1:]))
    lines: list[Message] = []
    stops: list[Cell] = []
    optimal = len(steps) == 1
    for step in steps:
        args, forecast = step.action.args, step.forecast
        lines += [msg("{title}: {notes}.", title=step.title, notes=forecast.notes), *forecast.warnings]
        stops += [cell_of(stop, robot.zone) for stop in args.get("visit", forecast.path[-1:])]
        optimal &= NOT_PROVEN not in forecast.notes and not args.get("steps")
    score = score_plan(robot.zone.grid, robot.start, stops, WrittenPlan(path[1:]))
    text, actions = _text(lines, words), [asdict(step.action) for step in steps]
    return PlanReply("proposal", text[0].upper() + text[1:], Route(path, optimal), score.points, {"actions": actions})


def _faults(action: Action, scene: Scene) -> dict[str, object]:
    """Return the faults and the repair of a spelled-out route that was refused, as JSON fields."""
    try:
        check_action(action, scene)
    except FaultyRoute as faulty:
        violations = [asdict(violation) for violation in faulty.violations]
        return {"attempted": faulty.path, "violations": violations, "repair": faulty.repaired}
    except Unfit:
        return {}
    return {}


def _text(lines: Iterable[Message], words: Catalogue) -> str:
    return " ".join(line.render(words) for line in lines)
