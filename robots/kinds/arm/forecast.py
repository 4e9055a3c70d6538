"""The check of an order for one arm: which thing is meant, what must be picked up first, and what it leaves behind.

It goes by geometry. Joint angles and collisions are worked out when the step's turn comes.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from robots.kinds.arm.design import HIGHEST_M, Arm
from robots.kinds.arm.names import bench_of
from robots.kinds.arm.places import landings
from robots.kinds.arm.refusals import needs_in_hand, refusal
from robots.kinds.arm.sight import Sight
from robots.kinds.arm.survey import BenchSurvey, command
from robots.plugin import Args, Forecast, Message, Move, NeedsDetail, Scene, Unfit, msg

_RESERVE_S = 60.0
"""Single orders take turns at a bench."""


def forecast(skill: str, scene: Scene, args: Args) -> Forecast:
    survey, arm = cast(BenchSurvey, scene.state.survey), bench_of(scene.robot).arms[scene.robot.id]
    reasons: list[Message] = []
    for moves in _ways(survey.sight, arm, skill, args):
        sight = survey.sight
        for move in moves:
            if reason := refusal(sight, arm, move.skill, move.args):
                reasons.append(reason)
                break
            sight = foreseen(sight, arm, move)
        else:
            return Forecast(
                tuple(command(move) for move in moves),
                scene.changed(survey=replace(survey, sight=sight), carrying=int(arm.id in sight.held)),
                sum(survey.cost_s(arm.id, move) for move in moves) + args.get("seconds", 0),
                notes=tuple(_notes(survey.sight, args, moves[-1])),
                provisions=tuple(_chosen(arm, args, moves)),
                reserve_s=_RESERVE_S,
            )
    raise Unfit(reasons[0])


def _ways(sight: Sight, arm: Arm, skill: str, args: Args) -> Iterator[list[Move]]:
    """One for each thing that may be meant: that in hand, or else the nearest first, and those in an area last."""
    bench, held = sight.bench, sight.held.get(arm.id)
    if skill == "wait":
        yield [Move(skill, args)]
        return
    if skill == "wipe":
        args, sought = _to_wipe(sight, args), [item.name for item in bench.items.values() if item.shape == "sponge"]
        if not sought:
            raise Unfit(msg("{robot} has no sponge in its gripper.", robot=arm.id))
    elif not (name := args.get("thing", held)):
        raise NeedsDetail(msg("Which thing?"), "thing")
    else:
        # To pour the juice is to pour its jug.
        sought = list(dict.fromkeys((skill == "pour" and i.loose and i.inside) or i.name for i in bench.of_sort(name)))

    def rank(name: str) -> tuple[bool, bool, float]:
        point = sight.poses[name].point
        placed = any(area.outside_m(point) < 0 and not area.handover for area in bench.areas.values())
        return name != held, placed, arm.distance_m(point)

    for name in sorted(sought, key=rank):
        move = Move(skill, args if skill == "wipe" else {**args, "thing": name})
        yield [Move("pick", {"thing": name}), move] if needs_in_hand(skill, args) and name != held else [move]


def _to_wipe(sight: Sight, args: Args) -> Args:
    """What is left out is as in the scene's jobs, if they leave no doubt."""
    steps = {(s.sort, s.target) for job in sight.bench.jobs.values() for s in job.steps if s.verb == "wipe"}
    if len(fitting := [step for step in steps if args.get("thing", step[0]) == step[0]]) == 1:
        args = {"thing": fitting[0][0], "into": fitting[0][1], **args}
    if "thing" not in args:
        raise NeedsDetail(msg("Which thing?"), "thing")
    if "into" not in args:
        raise NeedsDetail(msg("Into what?"), "into")
    return args


def _chosen(arm: Arm, args: Args, moves: list[Move]) -> Iterator[Message]:
    """Provisions and not notes, so that a yes covers the thing that the card named, and no other of its sort."""
    first = moves[0]
    if len(moves) > 1:
        yield msg("{robot} picks up {name} first.", robot=arm.id, name=first.args["thing"])
    elif first.args.get("thing") != args.get("thing"):
        yield msg("For {robot}, that is {name}.", robot=arm.id, name=first.args["thing"])


def _notes(sight: Sight, args: Args, last: Move) -> Iterator[Message]:
    if last.skill == "wipe" and "into" not in args:
        yield msg("the crumbs go into {into}", into=last.args["into"])
    if last.skill == "open" and not sight.holder(last.args["thing"]):
        yield msg("the lid is stiff, so another arm must hold {name}", name=last.args["thing"])


def foreseen(sight: Sight, arm: Arm, move: Move) -> Sight:
    """As far as later checks care."""
    if move.skill in ("wait", "wipe", "pour"):
        return sight
    item = sight.bench.items[name := move.args["thing"]]
    if move.skill == "open":
        return replace(sight, slid_m={**sight.slid_m, name: item.travel_m})
    pose, held, steady = sight.poses[name], {**sight.held, arm.id: name}, sight.steady - {arm.id}
    if move.skill == "pick":
        pose = replace(pose, z_m=HIGHEST_M)
    elif move.skill == "hold":
        steady |= {arm.id}
        if "over" in move.args:
            x, y = sight.bench.areas[move.args["over"]].at_m
            pose = replace(pose, x_m=x, y_m=y, z_m=HIGHEST_M)
    else:
        del held[arm.id]
        if "onto" in move.args or not sight.stands(name):
            x, y, z = next(landings(sight, arm, item, sight.bench.areas.get(move.args.get("onto", ""))))
            pose = replace(pose, x_m=x, y_m=y, z_m=z + item.size_m[2] / 2)
    return replace(sight, poses={**sight.poses, name: pose}, held=held, steady=steady)
