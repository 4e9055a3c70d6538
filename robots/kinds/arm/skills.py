"""An arm's skills, and the check of an order: which thing is meant, and what must be picked up first.

The check goes by geometry. Joint angles and collisions are worked out when the step's turn comes.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from robots.kinds.arm.bench import HIGHEST_M, Arm, Bench
from robots.kinds.arm.placement import landings
from robots.kinds.arm.refusals import needs_in_hand, refusal
from robots.kinds.arm.state import BenchState
from robots.kinds.arm.survey import BenchSurvey, command
from robots.plugin import (
    CONNECTED,
    Args,
    Argument,
    Forecast,
    Message,
    Move,
    NeedsDetail,
    PlaceName,
    Quantity,
    Robot,
    Scene,
    Skill,
    Unfit,
    msg,
)


def bench_of(robot: Robot) -> Bench:
    assert robot.zone.layout
    bench: Bench = robot.zone.layout.details
    return bench


@dataclass(frozen=True)
class ThingName(PlaceName):
    """An argument that names one thing, or a sort of things of which the check picks one."""

    def names(self, robot: Robot) -> Mapping[str, tuple[str, ...]]:
        items = bench_of(robot).items.values()
        numbered = {
            item.name: tuple(alias + item.name.removeprefix(item.sort) for alias in item.aliases)
            for item in items
            if not item.loose
        }
        return {item.sort: item.aliases for item in items} | numbered

    def checked(self, value: object, robot: Robot) -> str:
        if name := _found(value, self.names(robot)):
            return name
        sorts = list(dict.fromkeys(item.sort for item in bench_of(robot).items.values())) or msg("none")
        raise Unfit(msg("There is no thing “{name}” on the bench. It has: {names}.", name=str(value), names=sorts))

    def schema(self, robot: Robot) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.names(robot))}


@dataclass(frozen=True)
class AreaName(ThingName):
    """An argument that names an area of the bench."""

    def names(self, robot: Robot) -> Mapping[str, tuple[str, ...]]:
        return {area.name: area.aliases for area in bench_of(robot).areas.values()}

    def checked(self, value: object, robot: Robot) -> str:
        if name := _found(value, self.names(robot)):
            return name
        areas = [area.name for area in bench_of(robot).areas.values() if not area.handover] or msg("none")
        raise Unfit(msg("There is no area “{name}” on the bench. It has: {names}.", name=str(value), names=areas))


def _found(value: object, names: Mapping[str, tuple[str, ...]]) -> str | None:
    wanted = str(value).lower()
    return wanted if wanted in names else next((name for name, aliases in names.items() if wanted in aliases), None)


_RESERVE_S = 60.0
"""The time that an order may have to wait, since single orders take turns at a bench."""


def forecast(skill: str, scene: Scene, args: Args) -> Forecast:
    survey, arm = cast(BenchSurvey, scene.state.survey), bench_of(scene.robot).arms[scene.robot.id]
    reasons: list[Message] = []
    for moves in _ways(survey.state, arm, skill, args):
        state = survey.state
        for move in moves:
            if reason := refusal(state, arm, move.skill, move.args):
                reasons.append(reason)
                break
            state = foreseen(state, arm, move)
        else:
            return Forecast(
                tuple(command(move) for move in moves),
                scene.changed(survey=replace(survey, state=state), carrying=int(arm.id in state.held)),
                sum(survey.cost_s(arm.id, move) for move in moves) + args.get("seconds", 0),
                notes=tuple(_notes(survey.state, args, moves[-1])),
                provisions=tuple(_chosen(arm, args, moves)),
                reserve_s=_RESERVE_S,
            )
    raise Unfit(reasons[0])


def _ways(state: BenchState, arm: Arm, skill: str, args: Args) -> Iterator[list[Move]]:
    """List the moves for each thing that may be meant: that in hand, or the nearest first and placed ones last."""
    bench, held = state.bench, state.held.get(arm.id)
    if skill == "wait":
        yield [Move(skill, args)]
        return
    if skill == "wipe":
        args, sought = _to_wipe(state, args), [item.name for item in bench.items.values() if item.shape == "sponge"]
        if not sought:
            raise Unfit(msg("{robot} has no sponge in its gripper.", robot=arm.id))
    elif not (name := args.get("thing", held)):
        raise NeedsDetail(msg("Which thing?"), "thing")
    else:
        # To pour the juice is to pour its jug.
        sought = list(dict.fromkeys((skill == "pour" and i.loose and i.inside) or i.name for i in bench.of_sort(name)))

    def rank(name: str) -> tuple[bool, bool, float]:
        point = state.poses[name].point
        placed = any(area.outside_m(point) < 0 and not area.handover for area in bench.areas.values())
        return name != held, placed, arm.distance_m(point)

    for name in sorted(sought, key=rank):
        move = Move(skill, args if skill == "wipe" else {**args, "thing": name})
        yield [Move("pick", {"thing": name}), move] if needs_in_hand(skill, args) and name != held else [move]


def _to_wipe(state: BenchState, args: Args) -> Args:
    """Fill in what the order left out from the scene's jobs, if they leave no doubt."""
    steps = {(s.sort, s.target) for job in state.bench.jobs.values() for s in job.steps if s.verb == "wipe"}
    if len(fitting := [step for step in steps if args.get("thing", step[0]) == step[0]]) == 1:
        args = {"thing": fitting[0][0], "into": fitting[0][1], **args}
    if "thing" not in args:
        raise NeedsDetail(msg("Which thing?"), "thing")
    if "into" not in args:
        raise NeedsDetail(msg("Into what?"), "into")
    return args


def _chosen(arm: Arm, args: Args, moves: list[Move]) -> Iterator[Message]:
    """Name the thing that was chosen. As a provision, it makes a yes cover that thing and no other of its sort."""
    first = moves[0]
    if len(moves) > 1:
        yield msg("{robot} picks up {name} first.", robot=arm.id, name=first.args["thing"])
    elif first.args.get("thing") != args.get("thing"):
        yield msg("For {robot}, that is {name}.", robot=arm.id, name=first.args["thing"])


def _notes(state: BenchState, args: Args, last: Move) -> Iterator[Message]:
    if last.skill == "wipe" and "into" not in args:
        yield msg("the crumbs go into {into}", into=last.args["into"])
    if last.skill == "open" and not state.holder(last.args["thing"]):
        yield msg("the lid is stiff, so another arm must hold {name}", name=last.args["thing"])


def foreseen(state: BenchState, arm: Arm, move: Move) -> BenchState:
    """Predict the bench's state after a move, as far as later checks need it."""
    if move.skill in ("wait", "wipe", "pour"):
        return state
    item = state.bench.items[name := move.args["thing"]]
    if move.skill == "open":
        return replace(state, slid_m={**state.slid_m, name: item.travel_m})
    pose, held, steady = state.poses[name], {**state.held, arm.id: name}, state.steady - {arm.id}
    if move.skill == "pick":
        pose = replace(pose, z_m=HIGHEST_M)
    elif move.skill == "hold":
        steady |= {arm.id}
        if "over" in move.args:
            x, y = state.bench.areas[move.args["over"]].at_m
            pose = replace(pose, x_m=x, y_m=y, z_m=HIGHEST_M)
    else:
        del held[arm.id]
        if "onto" in move.args or not state.stands(name):
            x, y, z = next(landings(state, arm, item, state.bench.areas.get(move.args.get("onto", ""))))
            pose = replace(pose, x_m=x, y_m=y, z_m=z + item.size_m[2] / 2)
    return replace(state, poses={**state.poses, name: pose}, held=held, steady=steady)


THING = ThingName("thing", ask=msg("Which thing?"))
IN_HAND = ThingName("thing")
"""An optional thing, which is what the arm holds if it is left out."""


def _named(args: Args) -> object:
    return args.get("thing") or msg("what it holds")


def _placing(args: Args) -> Message:
    if "onto" in args:
        return msg("put {name} on {where}", name=_named(args), where=args["onto"])
    return msg("put down {name}", name=_named(args))


def _holding(args: Args) -> Message:
    if "over" in args:
        return msg("hold {name} over {over}", name=args["thing"], over=args["over"])
    return msg("hold {name} steady", name=args["thing"])


def _wiping(args: Args) -> Message:
    name = args.get("thing") or msg("the crumbs")
    return (
        msg("wipe {name} into {into}", name=name, into=args["into"])
        if "into" in args
        else msg("wipe up {name}", name=name)
    )


def _waiting(args: Args) -> Message:
    return msg("wait {seconds:g} s", seconds=args["seconds"]) if "seconds" in args else msg("draw back and wait")


def _already(name: str, scene: Scene, args: Args) -> Message | None:
    state = cast(BenchSurvey, scene.state.survey).state
    things = [item.name for item in state.bench.of_sort(args.get("thing", ""))]
    if name == "pick" and (held := state.held.get(scene.robot.id)) in things and not state.stands(held):
        return msg("{robot} is already holding {name}.", robot=scene.robot.id, name=held)
    if name == "open" and all(thing in state.slid_m and state.is_open(thing) for thing in things):
        return msg("{name} is already open.", name=args["thing"])
    return None


def _skill(
    name: str, summary: str, describe: Callable[[Args], Message], arguments: tuple[Argument, ...], *phrases: str
) -> Skill:
    return Skill(
        name=name,
        summary=summary,
        phrases=phrases,
        arguments=arguments,
        needs=(CONNECTED,),
        describe=describe,
        forecast=partial(forecast, name),
        already=partial(_already, name),
    )


SKILLS = (
    _skill(
        "pick",
        "Pick up a thing from the bench",
        lambda args: msg("pick up {name}", name=args["thing"]),
        (THING,),
        "pick up the {thing}",
        "collect the {thing}",
        "take the {thing}",
    ),
    _skill(
        "place",
        "Put a thing on an area, or down on the bench",
        _placing,
        (IN_HAND, AreaName("onto")),
        "put the {thing} onto the {onto}",
        "take the {thing} to the {onto}",
        "put the {thing} down",
        "drop the {thing}",
        "let go of the {thing}",
        "release the {thing}",
    ),
    _skill(
        "hold",
        "Keep a thing steady, where it is or over an area",
        _holding,
        (THING, AreaName("over")),
        "hold the {thing}",
        "hold the {thing} steady",
        "steady the {thing}",
        "hold the {thing} over the {over}",
    ),
    _skill(
        "open",
        "Slide a box's lid open",
        lambda args: msg("open {name}", name=args["thing"]),
        (THING,),
        "open the {thing}",
        "open the lid of the {thing}",
    ),
    _skill(
        "pour",
        "Empty one vessel into another",
        lambda args: msg("pour {name} into {into}", name=_named(args), into=args["into"]),
        (IN_HAND, ThingName("into", ask=msg("Into what?"))),
        "pour the {thing} into the {into}",
    ),
    _skill(
        "wipe",
        "Wipe crumbs into an area, with a sponge",
        _wiping,
        (ThingName("thing"), AreaName("into")),
        "wipe the {thing} into the {into}",
        "wipe up the {thing}",
        "sweep the {thing} into the {into}",
        "sweep up the {thing}",
    ),
    _skill(
        "wait",
        "Draw back out of the other arms' way, or keep still for a time",
        _waiting,
        (Quantity("seconds", "s", lambda robot: 3600.0),),
        "draw back",
        "stand clear",
        "move aside",
        "fold up",
        "get out of the way",
    ),
)
