"""The fleet as data for a model.

`state` holds what the station measured and what the operator said. `records` holds what robots and others wrote, and is
only ever shown to a model that has no tools: words planted there cannot become an order.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

from rapidfuzz.fuzz import partial_ratio

from agents.language.llm.tools import offered
from agents.language.meaning import DialogueContext, Exchange, Order, ParseResult, Unclear
from agents.llm.prompting import clipped
from agents.safety.proposal import Workload
from robots.core.action import Action
from robots.site.robot import Robot, Scene

MAX_TURNS = 6
MAX_STEPS = 8
_ALIKE = 80
_TOLD = ("dispatched", "result", "held", "released", "alert", "incident", "note", "declined")
Facts = dict[str, Any]


def by_relevance(text: str, situation: DialogueContext, draft: ParseResult) -> list[Robot]:
    """Rank the robots: those spoken of, one of each kind in each zone, those that need care, the best charged."""
    scenes, said = situation.scenes, _squashed(text)
    words = set(re.findall(r"[^\W_]+", text.casefold()))

    def likeness(scene: Scene) -> tuple[float, bool]:
        names = [_squashed(name) for name in (scene.robot.id, *scene.robot.aliases)]
        numbered = not words.isdisjoint(re.findall(r"\d+", scene.robot.id))
        return max(partial_ratio(name, said) for name in names), numbered

    alike = {name: found for name, scene in scenes.items() if (found := likeness(scene))[0] >= _ALIKE}
    named = sorted(alike, key=alike.__getitem__, reverse=True)
    meanings = (draft.meaning, *(turn.understood.meaning for turn in reversed(situation.history[-2:])))
    actions = chain(*(meaning.actions for meaning in meanings if isinstance(meaning, Order)), situation.card or ())
    in_hand = [situation.selected, *(action.robot for action in actions)]
    fittest = sorted(scenes, key=lambda name: (_cares(scenes[name]), -(scenes[name].state.battery or 0)))
    typical = {(scenes[name].robot.kind.name, scenes[name].zone.name): name for name in reversed(fittest)}.values()
    needy = [name for name in reversed(fittest) if _cares(scenes[name])]
    ranked = chain(*zip_longest(named[:6], in_hand[:6]), *zip_longest(typical, needy), in_hand, fittest)
    return [scenes[name].robot for name in dict.fromkeys(ranked) if name is not None and name in scenes]


def state(text: str, situation: DialogueContext, robots: Sequence[Robot], room: int) -> Facts:
    """Return what the station measured and the operator said, with at most `room` items in a list."""
    scenes, shown = situation.scenes, {robot.id for robot in robots}
    listed = [scene for name, scene in scenes.items() if name in shown]
    return _stated(
        selected=situation.selected,
        fleet=dict(Counter(scene.robot.kind.name for scene in scenes.values())),
        need_care=sum(map(_cares, scenes.values())),
        not_listed=len(scenes) - len(listed),
        robots={scene.robot.id: _robot(scene, situation.workloads.get(scene.robot.id, Workload())) for scene in listed},
        zones={scene.zone.name: _zone(scene, text, room) for scene in {s.zone.name: s for s in listed}.values()},
        awaiting_a_yes=[f"{action.robot} {action.skill}" for action in (situation.card or ())[:MAX_STEPS]],
        earlier=[_turn(turn) for turn in situation.history[-min(MAX_TURNS, room) :]],
    )


def records(situation: DialogueContext, robots: Sequence[Robot], room: int) -> Facts:
    """Return what robots and others wrote, with at most `room` items in a list."""
    now_s = next((scene.now_s for scene in situation.scenes.values()), 0.0)
    rank = {robot.id: at for at, robot in enumerate(robots)}
    troubles = {name: situation.scenes[name].state.trouble for name in rank}
    workloads = {name: situation.workloads.get(name, Workload()) for name in rank}
    alerts = sorted(situation.alerts, key=lambda alert: rank.get(alert.robot, len(rank)))[:room]
    entries = [entry for entry in situation.shift() if entry.kind in _TOLD]
    own = [entry for entry in entries[:-room] if entry.robot == robots[0].id][-(room // 3 + 1) :] if robots else []
    return _stated(
        skills={robot.kind.name: [skill.name for skill in offered(robot)] for robot in reversed(robots)},
        calls_for_help={name: clipped(text) for name, text in troubles.items() if text},
        tasks={name: clipped(workload.task, 80) for name, workload in workloads.items() if workload.task},
        why_stopped={
            name: clipped(workload.why_stopped) for name, workload in workloads.items() if workload.why_stopped
        },
        card=_steps(situation.card or ()),
        alerts=[clipped(f"{a.robot} {a.priority.name}{' (cleared)' * a.cleared}: {a.text}") for a in alerts],
        shift_counts=dict(Counter(entry.kind for entry in entries)),
        journal=[
            clipped(f"{max(0.0, now_s - entry.at_s) / 60:.0f} min ago, {entry.robot or '-'} {entry.kind}: {entry.text}")
            for entry in own + entries[-room:]
        ],
        last_reply=clipped(situation.history[-1].reply, 300) if situation.history else None,
    )


def _robot(scene: Scene, workload: Workload) -> Facts:
    robot, now = scene.robot, scene.state
    known = {"kind": robot.kind.name, "zone": robot.zone.name, "called": list(robot.aliases[:4]), "held": workload.held}
    if not scene.fresh:
        return _stated(**known, status="unknown: no recent report" if now.connected else "unknown: disconnected")
    return _stated(
        **known,
        posture=now.posture if now.posture in robot.kind.postures else None,
        at=robot.zone.place_at(now.cell) or list(now.cell or ()),
        height_m=round(now.height_m, 1),
        carrying=now.carrying,
        charging=now.charging,
        needs_help=bool(now.trouble),
        busy=bool(workload.task) or now.busy,
        queued=workload.queued,
        mode=clipped(now.mode, 12),
    ) | {"battery": None if now.battery is None else round(now.battery)}


def _zone(scene: Scene, text: str, room: int) -> Facts:
    zone, said = scene.zone, text.casefold()
    names = [" / ".join((place.name, *place.aliases[:3])) for place in zone.places.values()]
    if len(names) > room:
        names.sort(key=lambda name: -max(partial_ratio(part, said) for part in name.casefold().split(" / ")))
    facts = _stated(
        rows=zone.grid.rows,
        columns=zone.grid.cols,
        places=names[:room],
        more_places=max(0, len(names) - room),
        checkpoints=[place.name for place in zone.places.values() if place.checkpoint][:room],
    )
    for fixture in zone.fixtures.values():
        facts |= fixture.facts(scene.stock, room * 5)
    return facts


def _turn(turn: Exchange) -> Facts:
    """Describe an earlier turn.

    An answer or a refusal may quote a robot, so only the console's questions are repeated.
    """
    meaning = turn.understood.meaning
    question = turn.lacking.question if turn.lacking else meaning.question if isinstance(meaning, Unclear) else None
    return _stated(
        said=clipped(turn.text),
        order=_steps(meaning.actions) if isinstance(meaning, Order) else None,
        outcome=turn.kind,
        asked=clipped(question) if question else None,
    )


def _steps(actions: Sequence[Action]) -> list[str]:
    steps = [clipped(f"{action.robot} {action.skill} {dict(action.args)}", 160) for action in actions[:MAX_STEPS]]
    return steps + [f"and {len(actions) - MAX_STEPS} more"] * (len(actions) > MAX_STEPS)


def _cares(scene: Scene) -> bool:
    low = scene.state.battery is not None and scene.state.battery < scene.robot.limits.low_battery
    return not scene.fresh or low or bool(scene.state.trouble)


def _stated(**facts: object) -> Facts:
    return {name: value for name, value in facts.items() if value}


def _squashed(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
