"""Judges a job, and lists the tasks that are left of it. Both read only where things are, and keep no history."""

import math
from collections.abc import Iterator
from dataclasses import replace

from robots.kinds.arm.bench import Area, BenchJob, BenchStep, Item
from robots.kinds.arm.placement import strays
from robots.kinds.arm.state import BenchState
from robots.plugin import Message, Move, WorkTask, msg

POURED_SHARE = 0.9
"""The share of a jug's beads that must be in the cup."""


def unmet(state: BenchState, job: BenchJob) -> tuple[Message, ...]:
    return tuple(reason for step in job.steps for reason in _lacking(state, job, step))


def _lacking(state: BenchState, job: BenchJob, step: BenchStep) -> Iterator[Message]:
    items = state.bench.of_sort(step.sort)
    if step.verb == "put":
        yield from (
            msg("{name} is not on {where}.", name=item.name, where=step.target) for item in _unplaced(state, job, step)
        )
    elif step.verb == "open":
        yield from (msg("{name} is not open.", name=item.name) for item in items if not state.is_open(item.name))
    elif step.verb == "wipe":
        if left := strays(state, step.sort, state.bench.areas[step.target]):
            yield msg("Not in {where}: {count} × {name}.", count=len(left), name=step.sort, where=step.target)
    else:
        for jug in items:
            beads = [bead for bead in state.bench.items.values() if bead.inside == jug.name]
            astray = sum(not state.is_inside(bead.name, step.target) for bead in beads)
            if astray > (1 - POURED_SHARE) * len(beads) + 1e-9:
                yield msg("Not in {where}: {count} × {name}.", count=astray, name=beads[0].sort, where=step.target)
            if not state.stands(jug.name) or not state.poses[jug.name].upright or state.holder(jug.name):
                yield msg("{name} is not on {where}.", name=jug.name, where=msg("the bench"))


def _sound(state: BenchState, job: BenchJob, area: Area) -> list[str]:
    """List the stack in the area, up to the first thing that does not belong in it."""
    sorts = {step.sort for step in job.steps if step.verb == "put" and step.target == area.name}
    tower = state.tower(area)
    return tower[: next((n for n, name in enumerate(tower) if state.bench.items[name].sort not in sorts), len(tower))]


def _unplaced(state: BenchState, job: BenchJob, step: BenchStep) -> list[Item]:
    area, items = state.bench.areas[step.target], state.bench.of_sort(step.sort)
    if area.stack:
        placed = _sound(state, job, area)
    else:
        there = [i.name for i in items if area.outside_m(state.poses[i.name].point) < 0 and state.poses[i.name].upright]
        placed = [name for name in there if state.stands(name) and not state.holder(name)]
    return [item for item in items if item.name not in placed]


def tasks(state: BenchState, job: BenchJob) -> tuple[WorkTask, ...]:
    clearing = list(_clearing(state, job))
    found = [*clearing]
    wanted = (item.name for step in job.steps if step.verb == "put" for item in state.bench.of_sort(step.sort))
    implied = [BenchStep("open", box) for box in dict.fromkeys(map(state.shut_in, wanted)) if box]
    for verb, make in (("open", _opening), ("pour", _pouring), ("put", _putting), ("wipe", _wiping)):
        for step in (*job.steps, *implied):
            if step.verb == verb:
                found += [task for task in make(state, job, step, found) if task.key not in {t.key for t in found}]
    for arm, name in state.held.items():
        if not any(task.holder == arm for task in found):
            pours = tuple(task.key for task in found if task.moves[0].args.get("into") == name)
            found.append(replace(_setting_aside(state, name), after=pours))
    return tuple(found)


def _task(
    state: BenchState, key: str, title: Message, name: str, *moves: Move, after: tuple[str, ...] = ()
) -> WorkTask:
    holder = state.holder(name)
    take = None if holder else Move("pick", {"thing": name}, frozenset({name}))
    return WorkTask(key, title, moves, take, holder, after, name)


def _down(name: str) -> Move:
    return Move("place", {"thing": name}, frozenset({name}))


def _setting_aside(state: BenchState, name: str, after: tuple[str, ...] = ()) -> WorkTask:
    return _task(state, f"aside {name}", msg("put down {name}", name=name), name, _down(name), after=after)


def _clearing(state: BenchState, job: BenchJob) -> Iterator[WorkTask]:
    """Make the tasks that take off a stack, from the top, whatever does not belong in it."""
    for target in dict.fromkeys(step.target for step in job.steps if step.verb == "put"):
        if (area := state.bench.areas[target]).stack:
            for name in state.tower(area)[len(_sound(state, job, area)) :]:
                yield _setting_aside(state, name, (f"aside {state.on_top[name]}",) if name in state.on_top else ())


def _opening(state: BenchState, job: BenchJob, step: BenchStep, earlier: list[WorkTask]) -> Iterator[WorkTask]:
    for box in state.bench.of_sort(step.sort):
        if not state.is_open(box.name):
            move = Move("open", {"thing": box.name}, frozenset({box.name}), helper=Move("hold", {"thing": box.name}))
            yield WorkTask(f"open {box.name}", msg("open {name}", name=box.name), (move,))


def _pouring(state: BenchState, job: BenchJob, step: BenchStep, earlier: list[WorkTask]) -> Iterator[WorkTask]:
    cup = step.target
    near = math.dist(state.poses[cup].point, state.bench.areas[step.over].at_m) < 0.02
    held_out = near and state.holder(cup) in state.steady
    for jug in state.bench.of_sort(step.sort):
        title = msg("pour {name} into {into}", name=jug.name, into=cup)
        if not any(
            item.inside == jug.name and state.is_inside(item.name, jug.name) for item in state.bench.items.values()
        ):
            if state.holder(jug.name):
                yield _task(state, f"pour {jug.name}", title, jug.name, _down(jug.name))
            continue
        if not held_out:
            hold = Move("hold", {"thing": cup, "over": step.over}, frozenset({cup}))
            yield _task(state, f"hold {cup}", msg("hold {name} over {over}", name=cup, over=step.over), cup, hold)
        pour = Move("pour", {"thing": jug.name, "into": cup}, frozenset({cup, jug.name}))
        yield _task(
            state, f"pour {jug.name}", title, jug.name, pour, _down(jug.name), after=(f"hold {cup}",) * (not held_out)
        )


def _putting(state: BenchState, job: BenchJob, step: BenchStep, earlier: list[WorkTask]) -> Iterator[WorkTask]:
    tower = state.tower(area) if (area := state.bench.areas[step.target]).stack else []
    blocking = [task.key for task in earlier if task.item in tower]
    for item in _unplaced(state, job, step):
        name = item.name
        after = [t.key for t in earlier if name in (t.item, t.moves[0].args.get("into"))] + blocking
        if box := state.shut_in(name):
            after.append(f"open {box}")
        if upper := state.on_top.get(name):
            after.append(f"put {upper}")
        title = msg("put {name} on {where}", name=name, where=step.target)
        place = Move("place", {"thing": name, "onto": step.target}, frozenset({name, step.target}))
        task = _task(state, f"put {name}", title, name, place, after=tuple(dict.fromkeys(after)))
        if task.holder and (blocking or any(other.holder == task.holder for other in earlier)):
            task = replace(task, holder=None, take=Move("pick", {"thing": name}, frozenset({name})))
        yield task


def _wiping(state: BenchState, job: BenchJob, step: BenchStep, earlier: list[WorkTask]) -> Iterator[WorkTask]:
    """Make the task of wiping, which comes after the things that would be in the sponge's way."""
    if strays(state, step.sort, state.bench.areas[step.target]):
        sponge = next(item.name for item in state.bench.items.values() if item.shape == "sponge")
        wipe = Move("wipe", {"thing": step.sort, "into": step.target}, frozenset({sponge, step.target}))
        title = msg("wipe {name} into {into}", name=step.sort, into=step.target)
        after = tuple(task.key for task in earlier if task.item != sponge or task.key.startswith("wipe"))
        task = _task(state, f"wipe {step.sort}", title, sponge, wipe, _down(sponge), after=after)
        yield replace(task, holder=None, take=Move("pick", {"thing": sponge}, frozenset({sponge}))) if after else task
