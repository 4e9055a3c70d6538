"""What the fleet's agents and the checks of an order may ask about a bench."""

import math
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace

from robots.kinds.arm import jobs
from robots.kinds.arm.mjcf import FRAME_S
from robots.kinds.arm.motion import Motion
from robots.kinds.arm.places import is_free
from robots.kinds.arm.refusals import beyond_reach
from robots.kinds.arm.sight import Pose, Sight
from robots.kinds.arm.view import top_view
from robots.plugin import Command, Handover, Message, Move, Planning, RoundPlan, Setback, TopView, WorkTask

Plan = Callable[[Sight, Mapping[str, Move], int], Generator[None, None, Motion | tuple[Setback, ...]]]
SKILL_S = {"pick": 3.0, "place": 3.0, "hold": 2.5, "open": 5.0, "pour": 7.5, "wipe": 9.0, "wait": 1.5}
_TRAVEL_M_S = 0.6


def command(move: Move, **more: object) -> Command:
    return Command(move.skill, {**move.args, **more}, "put down" if move.skill == "place" else move.skill)


@dataclass(frozen=True, eq=False)
class BenchSurvey:
    sight: Sight
    contacts: int
    planner: Plan
    _free: dict[tuple[str, str, frozenset[str]], bool] = field(default_factory=dict, init=False)

    def view(self) -> TopView:
        return top_view(self.sight)

    def tasks(self, job: str) -> tuple[WorkTask, ...]:
        return jobs.tasks(self.sight, self.sight.bench.jobs[job])

    def unmet(self, job: str) -> tuple[Message, ...]:
        return jobs.unmet(self.sight, self.sight.bench.jobs[job])

    def cannot(self, robot: str, move: Move) -> Message | None:
        sight, bench = self.sight, self.sight.bench
        if move.skill == "pour" and sight.holder(cup := move.args["into"]) not in sight.steady:
            # By then the cup will be held out.
            overs = [s.over for job in bench.jobs.values() for s in job.steps if s.verb == "pour" and s.target == cup]
            if overs:
                sight = replace(sight, poses={**sight.poses, cup: Pose(*bench.areas[overs[0]].at_m, 0.0)})
        return beyond_reach(sight, bench.arms[robot], move.skill, move.args)

    def cost_s(self, robot: str, move: Move) -> float:
        sight, args = self.sight, move.args
        name = args.get("onto") or args.get("over") or args.get("into") or args.get("thing", "")
        if name not in sight.bench.areas and name not in sight.poses:
            return SKILL_S[move.skill]
        point = sight.poses[name].point if name in sight.poses else sight.bench.areas[name].at_m
        return SKILL_S[move.skill] + math.dist(sight.joints_m[robot][-1][:2], point) / _TRAVEL_M_S

    def handovers(self, task: WorkTask, giver: str, taker: str) -> tuple[Handover, ...]:
        bench = self.sight.bench
        if not task.item or (item := bench.items[task.item]).shape == "box":
            return ()
        found, arms = [], (bench.arms[giver], bench.arms[taker])
        for spot in bench.areas.values():
            if spot.handover and all(arm.reaches(spot.at_m, item.pitch) for arm in arms):
                if (key := (item.name, spot.name, frozenset((giver, taker)))) not in self._free:
                    self._free[key] = is_free(self.sight, item, spot.at_m, *arms)
                move = Move("place", {"thing": item.name, "onto": spot.name}, frozenset({item.name, spot.name}))
                found.append(Handover(spot.name, move, self._free[key]))
        return tuple(found)

    def plan(self, moves: Mapping[str, Move], still: frozenset[str], attempt: int) -> Planning:
        idle = [arm for arm in self.sight.bench.arms if arm not in moves and arm not in still]
        everyone = {**moves, **{arm: Move("wait") for arm in idle}}
        motion = yield from self.planner(self.sight, everyone, attempt)
        if not isinstance(motion, Motion):
            return tuple(replace(s, robots=tuple(r for r in s.robots if r in moves) or tuple(moves)) for s in motion)
        commands = {arm: command(move, motion=motion) for arm, move in everyone.items()}
        return RoundPlan(commands, len(motion.frames) * FRAME_S)
