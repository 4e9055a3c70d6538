"""What the fleet's agents and the checks of an order may ask about a bench."""

import math
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

from robots.kinds.arm import jobs
from robots.kinds.arm.bench import Area
from robots.kinds.arm.mjcf import FRAME_S
from robots.kinds.arm.placement import is_free
from robots.kinds.arm.refusals import beyond_reach
from robots.kinds.arm.state import BenchState, ItemPose, Motion
from robots.plugin import (
    Command,
    Figure,
    Handover,
    Message,
    Move,
    Patch,
    Planning,
    RoundPlan,
    Setback,
    Thing,
    TopView,
    WorkTask,
)

Plan = Callable[[BenchState, Mapping[str, Move], int], Generator[None, None, Motion | tuple[Setback, ...]]]
SKILL_S = {"pick": 3.0, "place": 3.0, "hold": 2.5, "open": 5.0, "pour": 7.5, "wipe": 9.0, "wait": 1.5}
_TRAVEL_M_S = 0.6


def command(move: Move, **more: object) -> Command:
    return Command(move.skill, {**move.args, **more}, "put down" if move.skill == "place" else move.skill)


@dataclass(frozen=True, eq=False)
class BenchSurvey:
    """The `Survey` of a bench."""

    state: BenchState
    contacts: int
    planner: Plan
    _free: dict[tuple[str, str, frozenset[str]], bool] = field(default_factory=dict, init=False)

    def view(self) -> TopView:
        return top_view(self.state)

    def tasks(self, job: str) -> tuple[WorkTask, ...]:
        return jobs.tasks(self.state, self.state.bench.jobs[job])

    def unmet(self, job: str) -> tuple[Message, ...]:
        return jobs.unmet(self.state, self.state.bench.jobs[job])

    def cannot(self, robot: str, move: Move) -> Message | None:
        state, bench = self.state, self.state.bench
        if move.skill == "pour" and state.holder(cup := move.args["into"]) not in state.steady:
            # By then the cup will be held out.
            overs = [s.over for job in bench.jobs.values() for s in job.steps if s.verb == "pour" and s.target == cup]
            if overs:
                state = replace(state, poses={**state.poses, cup: ItemPose(*bench.areas[overs[0]].at_m, 0.0)})
        return beyond_reach(state, bench.arms[robot], move.skill, move.args)

    def cost_s(self, robot: str, move: Move) -> float:
        state, args = self.state, move.args
        name = args.get("onto") or args.get("over") or args.get("into") or args.get("thing", "")
        if name not in state.bench.areas and name not in state.poses:
            return SKILL_S[move.skill]
        point = state.poses[name].point if name in state.poses else state.bench.areas[name].at_m
        return SKILL_S[move.skill] + math.dist(state.joints_m[robot][-1][:2], point) / _TRAVEL_M_S

    def handovers(self, task: WorkTask, giver: str, taker: str) -> tuple[Handover, ...]:
        bench = self.state.bench
        if not task.item or (item := bench.items[task.item]).shape == "box":
            return ()
        found, arms = [], (bench.arms[giver], bench.arms[taker])
        for spot in bench.areas.values():
            if spot.handover and all(arm.reaches(spot.at_m, item.pitch) for arm in arms):
                if (key := (item.name, spot.name, frozenset((giver, taker)))) not in self._free:
                    self._free[key] = is_free(self.state, item, spot.at_m, *arms)
                move = Move("place", {"thing": item.name, "onto": spot.name}, frozenset({item.name, spot.name}))
                found.append(Handover(spot.name, move, self._free[key]))
        return tuple(found)

    def plan(self, moves: Mapping[str, Move], still: frozenset[str], attempt: int) -> Planning:
        idle = [arm for arm in self.state.bench.arms if arm not in moves and arm not in still]
        everyone = {**moves, **{arm: Move("wait") for arm in idle}}
        motion = yield from self.planner(self.state, everyone, attempt)
        if not isinstance(motion, Motion):
            return tuple(replace(s, robots=tuple(r for r in s.robots if r in moves) or tuple(moves)) for s in motion)
        commands = {arm: command(move, motion=motion) for arm, move in everyone.items()}
        return RoundPlan(commands, len(motion.frames) * FRAME_S)


def top_view(state: BenchState) -> TopView:
    bench = state.bench
    seen = [item for item in bench.items.values() if not state.shut_in(item.name)]
    letters = _letters(item.sort for item in bench.items.values())
    return TopView(
        (0.0, 0.0, *bench.size_m),
        tuple(_patch(area) for area in bench.areas.values() if not area.handover),
        tuple(
            Thing(
                item.name,
                state.poses[item.name].point,
                letters[item.sort],
                item.sort,
                item.colour,
                _height_m(state, item.name),
                item.aliases,
            )
            for item in seen
        ),
        tuple(
            Figure(arm.id, (arm.at_m, *(joint[:2] for joint in state.joints_m[arm.id])), state.held.get(arm.id, ""))
            for arm in bench.arms.values()
        ),
    )


def _height_m(state: BenchState, name: str) -> float:
    """Return the height at which the view draws an item. What is in an open box shows above it."""
    return state.bottom_m(name) if name in state.slid_m else state.top_m(name)


def _patch(area: Area) -> Patch:
    (x, y), (width, depth) = area.at_m, area.size_m
    return Patch(area.name, (x - width / 2, y - depth / 2, x + width / 2, y + depth / 2))


def _letters(sorts: Iterable[str]) -> dict[str, str]:
    """Give each sort its initial, or else another letter that is not taken."""
    letters: dict[str, str] = {}
    for sort in dict.fromkeys(sorts):
        choices = [*(word[0] for word in sort.upper().split()), *sort.upper(), *ascii_uppercase]
        letters[sort] = next((c for c in choices if c in ascii_uppercase and c not in letters.values()), "?")
    return letters
