"""Rules 5 and 8 under seeded mixes of jobs, stops, faults, closures, cancellations, restarts and site changes.

The account of loads is kept from the twins' own bodies, and `Yard` fails at any tick in which two robots touch.
"""

from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from random import Random

import pytest

from console.protocol.requests import InjectFault, MarkStep, NextCard, Resume, SetKeepOut, ShowRecovery, Stop
from console.protocol.site_edits import RenamePlace
from console.station.site_watch import CUT_BYTES, SETTLE_CUT_S
from console.station.understanding import understanding_for
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.core.message import Message
from tests.support.edited_yard import EditedYard, written_site
from tests.support.floors import SCRIPTS, UPKEEP

FLOOR = """
    a..1...2..b
    .####.####.
    c....3....d
    .####.####.
    z.4..e###f.
"""
ROBOTS, PLACES, DEEDS = ("r1", "r2", "r3", "r4"), "abcdef", 40


class Shift:
    """A floor whose robots outlive its stations."""

    def __init__(self, start_yard, dice):
        self.start_yard, self.dice, self.yard = start_yard, dice, None
        self.jobs, self.cancelled, self.closed = {}, set(), set()
        self.taken, self.left, self.handling = Counter(), Counter(), {}
        self.restart()

    def add(self):
        for pickup, dropoff in (self.dice.sample(PLACES, 2) for _ in range(self.dice.randint(1, 3))):
            terms = {
                "priority": self.dice.choice(["low", "normal", "high"]),
                "robot": self.dice.choice([None] * 9 + [*ROBOTS]),
            }
            self.jobs[self.yard.add(pickup + dropoff, **terms)[0]] = pickup, dropoff

    def cancel(self):
        if still_open := sorted(self.yard.board.open.keys() & self.jobs.keys()):
            self.cancelled.add(number := self.dice.choice(still_open))
            self.yard.station.fleet.runner.cancel(self.yard.job(number), Message("not needed"), "supervisor")

    def stop(self):
        self.yard.send(Stop(self.dice.choice([None, *ROBOTS])))

    def answer(self):
        self.yard.send(Resume(None))
        for _ in range(len(self.yard.station.proposals.open)):
            self.yard.run(1.1)
            if self.yard.card and self.yard.confirm().kind != "executed":
                self.yard.send(NextCard())
        for robot in ROBOTS:
            self.yard.send(MarkStep(True, robot))

    def fault(self):
        self.yard.send(InjectFault(self.dice.choice(ROBOTS), self.dice.choice(["people", "controller"])))

    def drop_link(self):
        self.yard.drop_link(self.dice.choice(ROBOTS), self.dice.choice([1, 5]))

    def delay(self):
        twin = self.yard.twin(self.dice.choice(ROBOTS))
        twin.delayed = True
        self.yard.run(self.dice.uniform(1, 6))
        twin.delayed = False

    def close_a_cell(self):
        self.reopen()
        self.closed = {self.dice.choice([(0, 5), (1, 0), (1, 5), (2, 3), (2, 8), (3, 5), (3, 10)])}
        self.yard.send(SetKeepOut("yard", tuple(self.closed)))

    def reopen(self):
        if self.closed:
            self.yard.send(SetKeepOut("yard", tuple(self.closed), lift=True))
        self.closed = set()

    def change_the_file(self):
        """Set the speed, the clearance, a slow stretch and the approval anew, up or down."""
        speed_m_s, slow = self.dice.choice([0.5, 1.0, 1.4]), {"from": [2, 1], "to": [2, 4], "speed_m_s": 0.4}
        scripts = SCRIPTS | self.dice.choice([{}, {}, {"robots": ["r1", "r2"]}, {"skills": ["goto"]}])
        options = {"top": {"limits": {"speed_m_s": speed_m_s, "turn_deg_s": 180}}, "approvals": (scripts, UPKEEP)}
        options |= {"clearance_m": self.dice.choice([0.0, 0.2]), "slow": [slow] * self.dice.randint(0, 1)}
        size = self.yard.path.stat().st_size
        written_site(self.yard.path.parent, FLOOR, charger="z", **options)
        self.yard.run(1 + SETTLE_CUT_S * (size - self.yard.path.stat().st_size > CUT_BYTES))
        assert max(self.yard.top_speed(robot, 0.2) for robot in ROBOTS) <= speed_m_s

    def rename_a_place(self):
        letter = self.dice.choice(PLACES)
        self.yard.edit(RenamePlace("yard", letter, "for now"))
        self.yard.edit(RenamePlace("yard", "for now", letter))

    def restart(self):
        before = self.yard
        if before and self.dice.random() < 0.5:
            before.station.wind_down()
            before.run(0.5)
        self.yard = self.start_yard()
        self.yard.before_send = self._note_handling
        for robot in ROBOTS:
            twin = self.yard.twin(robot)
            if before:
                body = before.twin(robot).body
                twin.place(**{name: getattr(body, name) for name in ("position", "heading_deg", "battery", "carrying")})
            twin.set = partial(self._note_load, twin, twin.set)
        self.yard.run(2)
        assert self.yard.sent == []
        assert {job.id for job in self.yard.board.every_job()} >= self.jobs.keys()

    def finish(self):
        """Play a supervisor who clears every hindrance, until no job is left."""
        self.reopen()
        for _ in range(80):
            if not self.yard.board.open.keys() & self.jobs.keys():
                break
            for robot in ROBOTS:
                if self.handling.get(robot) in self.cancelled:
                    self.yard.twin(robot).place(carrying=0)
                if self.yard.twin(robot).body.trouble and not self.yard.agent(robot).run:
                    self.yard.send(ShowRecovery(robot))
            self.answer()
            self.yard.run(10)

    def _note_handling(self, robot, command):
        if command.load_change:
            assert command.load_change < 0 or not self.yard.twin(robot).body.carrying
            self.handling[robot] = self.yard.agent(robot).run.job

    def _note_load(self, twin, change, **state):
        carried = twin.body.carrying
        change(**state)
        job = self.handling.get(twin.robot.id)
        if twin.body.carrying != carried and job not in self.cancelled:
            assert FLOOR.split()[twin.body.cell[0]][twin.body.cell[1]] == self.jobs[job][carried]
            (self.left if carried else self.taken)[job] += 1


@pytest.mark.parametrize("seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 24))])
def test_no_robots_touch_and_no_job_is_lost_or_done_twice(site, tmp_path, seed):
    with closing(Store()) as store, ExitStack() as stations:
        dice, path = Random(seed), written_site(tmp_path, FLOOR, approvals=(SCRIPTS, UPKEEP), charger="z")
        options = {"unasked": True, "store": store, "clock": SimulatedClock(), "understanding": understanding_for(site)}
        shift = Shift(lambda: stations.enter_context(EditedYard(path, **options)), dice)
        often, seldom = [shift.add, shift.answer], [shift.cancel, shift.stop, shift.fault, shift.restart]
        deeds = [*often * 4, *seldom, shift.drop_link, shift.delay, shift.close_a_cell, shift.reopen]
        deeds += [shift.change_the_file, shift.change_the_file, shift.rename_a_place]
        for deed in dice.sample(deeds * 3, DEEDS):
            deed()
            shift.yard.run(dice.choice([0, 0.3, 2, 6]))
        shift.finish()
        wanted = sorted(shift.jobs.keys() - shift.cancelled)
        found = {number: (shift.yard.job(number).state, shift.taken[number], shift.left[number]) for number in wanted}
        wrong = {
            number: (*each, shift.yard.why(number), shift.yard.job(number).reason)
            for number, each in found.items()
            if each != ("done", 1, 1)
        }
        assert len(wanted) >= 5 and wrong == {}
        assert all(shift.yard.job(n).state in ("cancelled", "done") and shift.left[n] <= 1 for n in shift.cancelled)
