"""Why an arm cannot do a skill, as far as geometry tells. The check of an order and the planner ask the same."""

from robots.kinds.arm.bench import DOWN, NEAREST_M, Arm, Point
from robots.kinds.arm.placement import landings, lanes, slots, strays
from robots.kinds.arm.state import BenchState
from robots.plugin import Args, Message, msg


def beyond_reach(state: BenchState, arm: Arm, skill: str, args: Args) -> Message | None:
    """Say why the skill is out of the arm's reach, whatever the arm holds now."""
    bench = state.bench
    if skill == "wait" or (skill == "place" and "onto" not in args):
        return None
    name = args["thing"]
    if skill == "wipe":
        sponge = next((item for item in bench.items.values() if item.shape == "sponge"), None)
        area = bench.areas[args["into"]]
        found = lanes(strays(state, name, area), area, sponge) if sponge else []
        return _missing(state, arm, args["into"], [area.at_m]) or (
            _missing(state, arm, name, [start for start, _ in found]) if found else None
        )
    item = bench.items[name]
    if skill == "open":
        end = state.poses[name].offset(item.knob_m(item.travel_m))
        opened = msg("Once open, the lid of {name}", name=name)
        return _missing(state, arm, name, [state.knob_m(name)[:2]]) or _missing(state, arm, opened, [end[:2]])
    if skill == "pour":
        return _missing(state, arm, args["into"], [state.poses[args["into"]].point], item.pitch)
    if target := args.get("onto") or args.get("over"):
        area = bench.areas[target]
        return _missing(state, arm, target, slots(area, item) if skill == "place" else [area.at_m], item.pitch)
    return _missing(state, arm, name, [state.grip_m(name)[:2]], item.pitch)


def _missing(
    state: BenchState, arm: Arm, name: str | Message, points: list[Point], pitch: float = DOWN
) -> Message | None:
    if any(arm.reaches(point, pitch) for point in points):
        return None
    able = [other.id for other in state.bench.arms.values() if any(other.reaches(point, pitch) for point in points)]
    return msg(
        "{name} is {away:.2f} m from {robot}, which reaches from {least:g} to {most:g} m. Within reach of: {able}.",
        name=name,
        away=min(map(arm.distance_m, points)),
        robot=arm.id,
        least=NEAREST_M[pitch],
        most=arm.reach_m,
        able=able or msg("none"),
    )


def refusal(state: BenchState, arm: Arm, skill: str, args: Args) -> Message | None:
    """Say why the arm cannot do the skill as its very next step."""
    if skill == "wait":
        return None
    return (
        _wrong_thing(state, skill, args) or _wrong_hand(state, arm, skill, args) or _hindered(state, arm, skill, args)
    )


def _wrong_thing(state: BenchState, skill: str, args: Args) -> Message | None:
    name = args["thing"]
    item = state.bench.of_sort(name)[0]
    if skill == "wipe":
        return None if item.shape == "crumb" else msg("Only crumbs can be wiped, and {name} is none.", name=name)
    if item.loose:
        return msg("{name} is too small to grip.", name=name)
    if skill == "open" and item.shape != "box":
        return msg("{name} has no lid.", name=name)
    if item.shape == "box" and (skill == "pick" or "onto" in args or "over" in args):
        return msg("{name} can be held and opened, but not carried.", name=name)
    if skill == "pour":
        if others := [n for n in (name, args["into"]) if state.bench.items[n].shape != "vessel"]:
            return msg("{name} is not a vessel.", name=others[0])
        if name == args["into"]:
            return msg("{name} cannot be poured into itself.", name=name)
    return None


def needs_in_hand(skill: str, args: Args) -> bool:
    return skill in ("place", "pour", "wipe") or "over" in args


def _wrong_hand(state: BenchState, arm: Arm, skill: str, args: Args) -> Message | None:
    name, held = args["thing"], state.held.get(arm.id)
    if skill == "wipe":
        has_sponge = held and state.bench.items[held].shape == "sponge"
        return None if has_sponge else msg("{robot} has no sponge in its gripper.", robot=arm.id)
    if held == name and skill not in ("pick", "open"):
        return None
    if held:
        return msg("{robot} is holding {name}. Put it down first.", robot=arm.id, name=held)
    if skill != "open" and (holder := state.holder(name)):
        return msg("{robot} is holding {name}. Put it down first.", robot=holder, name=name)
    return msg("{robot} is not holding {name}.", robot=arm.id, name=name) if needs_in_hand(skill, args) else None


def _hindered(state: BenchState, arm: Arm, skill: str, args: Args) -> Message | None:
    name = args["thing"]
    if skill == "hold" and "over" not in args and state.held.get(arm.id) == name:
        return None
    if far := beyond_reach(state, arm, skill, args):
        return far
    if skill == "place":
        item, area = state.bench.items[name], state.bench.areas.get(args.get("onto", ""))
        if not (area is None and state.stands(name)) and not any(landings(state, arm, item, area)):
            where = area.name if area else msg("the bench")
            return msg("{robot} finds no room for {name} on {where}.", robot=arm.id, name=name, where=where)
    elif skill == "wipe" and not strays(state, name, state.bench.areas[args["into"]]):
        return msg("Every {name} is in {where} already.", name=name, where=args["into"])
    elif skill == "pour" and not state.poses[args["into"]].upright:
        return msg("{name} has fallen over, and must be set upright by hand.", name=args["into"])
    elif not needs_in_hand(skill, args):
        if box := state.shut_in(name):
            return msg("{name} is inside {box}, which is shut.", name=name, box=box)
        if upper := state.on_top.get(name):
            return msg("{upper} is on top of {name}.", upper=upper, name=name)
        if not state.poses[name].upright:
            return msg("{name} has fallen over, and must be set upright by hand.", name=name)
    return None
