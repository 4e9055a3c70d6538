"""A plugin kind with no physics: cranes along a rail carry pegs to their holes. It imports only `robots.plugin`."""

import tomllib
from dataclasses import dataclass, replace

from robots.plugin import (
    MOTION,
    STOP,
    Aborted,
    Command,
    Figure,
    Handover,
    Kind,
    Layout,
    Move,
    Patch,
    RoundPlan,
    Setback,
    Skill,
    Thing,
    TopView,
    Twin,
    Words,
    WorkJob,
    WorkTask,
    msg,
    sends,
)

REACH, MOVE_S = 3, 0.5
JOB = WorkJob(
    "peg",
    msg("sort the pegs by colour"),
    {"en": ("sort|arrange the pegs by colour|color?",), "pt": ("separar|organizar os pinos por? cor?",)},
)


@dataclass(frozen=True)
class Look:
    file: dict
    pegs: dict
    """Each is at a place on the rail, or with a crane."""
    lid_on: bool
    contacts: int = 0
    clashes: tuple = ()
    """Pairs of cranes that cannot move together."""
    unplannable: tuple = ()
    """Cranes, each with a peg that no motion is found for."""

    def view(self):
        cranes, holes = self.file["cranes"], self.file["holes"]
        lying = {peg: cranes.get(at, at) for peg, at in self.pegs.items()}
        return TopView(
            _bounds(self.file),
            tuple(Patch(f"{colour} hole", (x - 0.4, 1.6, x + 0.4, 2.4)) for colour, x in holes.items()),
            tuple(Thing(p, (x, 2), p[0], f"{_colour(p)} peg", _colour(p)) for p, x in lying.items()),
            tuple(Figure(crane, ((x, 0), (x, 1)), self._held(crane)) for crane, x in cranes.items()),
        )

    def tasks(self, job):
        lid = Move("unlid", {"peg": "lid"}, helper=Move("steady", {"peg": "lid"}))
        tasks = [WorkTask("lid", msg("lift the lid"), (lid,))] * self.lid_on
        for peg, at in self.pegs.items():
            if at != (hole := self.file["holes"][_colour(peg)]):
                held = at in self.file["cranes"]
                take = None if held else Move("lift", {"peg": peg})
                title = msg("put {peg} in its hole", peg=peg)
                tasks.append(WorkTask(peg, title, (_lower(peg, hole),), take, at if held else None, ("lid",), peg))
        return tuple(tasks)

    def unmet(self, job):
        wrong = (peg for peg, at in self.pegs.items() if at != self.file["holes"][_colour(peg)])
        return tuple(msg("{peg} is not in its hole.", peg=peg) for peg in wrong)

    def cannot(self, robot, move):
        return None if self.cost_s(robot, move) <= REACH else msg("It is out of the reach of {robot}.", robot=robot)

    def cost_s(self, robot, move):
        cranes = self.file["cranes"]
        at = int(move.args["at"]) if "at" in move.args else self.pegs.get(move.args["peg"], self.file.get("lid"))
        return abs(cranes.get(at, at) - cranes[robot])

    def handovers(self, task, giver, taker):
        cranes = self.file["cranes"]
        shared = (x for x in self.file["spots"] if max(abs(x - cranes[giver]), abs(x - cranes[taker])) <= REACH)
        return tuple(Handover(f"spot {x}", _lower(task.item, x), x not in self.pegs.values()) for x in shared)

    def plan(self, moves, still, attempt):
        yield
        setbacks = [Setback(pair, msg("Their ropes would cross.")) for pair in self.clashes if set(pair) <= set(moves)]
        for crane, move in moves.items():
            if (crane, move.args["peg"]) in self.unplannable:
                setbacks.append(Setback((crane,), msg("No motion was found.")))
        idle = {crane: Command("rest") for crane in self.file["cranes"] if crane not in still}
        return tuple(setbacks) or RoundPlan(idle | {c: Command(m.skill, m.args) for c, m in moves.items()}, MOVE_S)

    def _held(self, crane):
        return next((peg for peg, at in self.pegs.items() if at == crane), "")


class Rail:
    def __init__(self, file):
        self.now = Look(file, dict(file["pegs"]), "lid" in file)
        self.slips = 0
        """So many of the next lifts fail."""

    def advance(self, seconds):
        pass

    def look(self):
        return self.now

    def change(self, **changes):
        self.now = replace(self.now, **changes)

    def put(self, peg, at):
        self.change(pegs=self.now.pegs | {peg: at})


class CraneTwin(Twin):
    def do_lift(self, peg):
        yield from self.pause(MOVE_S)
        if self.workspace.slips:
            self.workspace.slips -= 1
            raise Aborted("the peg slipped")
        assert self.robot.id not in self.workspace.now.pegs.values() and not self.workspace.now.lid_on
        self.workspace.put(peg, self.robot.id)

    def do_lower(self, peg, at):
        yield from self.pause(MOVE_S)
        now = self.workspace.now
        assert now.pegs[peg] == self.robot.id and not (int(at) in now.file["spots"] and int(at) in now.pegs.values())
        self.workspace.put(peg, int(at))

    def do_unlid(self, peg):
        yield from self.pause(MOVE_S)
        self.workspace.change(lid_on=False)

    def do_steady(self, peg):
        yield from self.pause(MOVE_S)

    def do_rest(self):
        yield from self.pause(MOVE_S)


def _colour(peg):
    return peg.split()[0]


def _lower(peg, at):
    return Move("lower", {"peg": peg, "at": str(at)}, frozenset({str(at)}))


def _bounds(file):
    return -REACH, -0.5, max(file["cranes"].values()) + REACH, 3


def _skill(name, *arguments):
    return Skill(
        name=name,
        summary=name,
        phrases=(f"{name} {{peg}}",),
        arguments=tuple(Words(argument, 20, ask=msg("Which?")) for argument in arguments),
        needs=MOTION,
        describe=lambda args: msg("{skill} {what}", skill=name, what=" at ".join(args.values())),
        forecast=sends(name, MOVE_S),
    )


def read(path, robots):
    file = tomllib.loads(path.read_text())
    return Layout((JOB,), _bounds(file), {c: (x, 0) for c, x in file["cranes"].items()}, lambda seed: Rail(file))


SKILLS = (STOP, _skill("lift", "peg"), _skill("lower", "peg", "at"), _skill("unlid", "peg"), _skill("steady", "peg"))
KIND = Kind("crane", ("crane",), SKILLS, CraneTwin, workspace=read)
