"""A crash test under a stream of jobs. What the robots really did is read from their twins' bodies, not the store."""

import math
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path

import tomli_w

from console.protocol.client import StationClient
from console.protocol.events import CardUpdate, Closed, FleetUpdate
from console.protocol.home import Home, find_home
from console.protocol.jobs import AddJobs, JobList, JobsUpdate, JobView, ListJobs, NewJob, WatchJobs
from console.protocol.requests import Confirm
from tests.support.floors import drawn_tables
from tests.support.kills import PATIENCE_S, StationProcess
from tests.support.lasting_twins import read_bodies

FLOOR = "a.1...2.b .###.###. c..3.4..d"
RADIUS_M, OPEN_JOBS, LONGEST_LIFE_S = 0.4, 6, 4.0
LIMITS = {"speed_m_s": 2.0, "max_speed_m_s": 2.0, "turn_deg_s": 360}


@dataclass
class JobKillResults:
    acknowledged: int
    lost: int
    """The acknowledged jobs that are not on record as done or, if those are more, that no twin has done."""
    unasked: int
    """Loads that were taken or left more often than a job asked."""
    contacts: int
    nearest_m: float
    killed_laden: int


class _Script:
    """Keeps a few jobs open, sends again each that was not acknowledged, and says yes to the card of each restart."""

    def __init__(self, dice: random.Random) -> None:
        self._dice, self._unsure = dice, ()
        self.acknowledged: dict[str, NewJob] = {}

    def work(self, client: StationClient, under_way: Callable[[], None], *, adds: bool) -> None:
        """Go on until the station has gone or, if it adds no jobs, until none is open."""
        card, asked_s, awaits_answer = None, math.inf, False
        client.send(WatchJobs())
        deadline_s = time.monotonic() + PATIENCE_S
        for event in client.events(PATIENCE_S):
            match event:
                case Closed():
                    return
                case CardUpdate():
                    card, asked_s = event.card, time.monotonic()
                case FleetUpdate() if any(robot.moving for robot in event.robots):
                    under_way()
                case JobList() if self._unsure:
                    self.acknowledged |= {job.ref: job for job in self._unsure}
                    self._unsure, awaits_answer = (), False
                case JobsUpdate() if not awaits_answer and (self._unsure or (adds and event.matching < OPEN_JOBS)):
                    self._unsure = self._unsure or tuple(map(self._new_job, range(OPEN_JOBS - event.matching)))
                    awaits_answer = True
                    client.send(AddJobs(self._unsure))
                case JobsUpdate(matching=0) if not adds:
                    return
            if time.monotonic() > deadline_s:
                return
            if card and time.monotonic() > asked_s + 1.05:
                client.send(Confirm(card.id))
                asked_s = time.monotonic()

    def _new_job(self, number: int) -> NewJob:
        pickup, dropoff = self._dice.sample("abcd", 2)
        return NewJob("deliver", {"pickup": pickup, "dropoff": dropoff}, ref=f"w{len(self.acknowledged) + number}")


def kill_under_jobs(
    folder: Path, times: int, seed: int, after_kill: Callable[[Home], None] | None = None
) -> JobKillResults:
    """Kill a station so many times, each at a seeded moment after its robots have set off. Then let it finish."""
    folder.mkdir(exist_ok=True)
    tables = drawn_tables(folder, FLOOR, top={"limits": LIMITS}, robot_radius_m=RADIUS_M)
    (site := folder / "site.toml").write_text(tomli_w.dumps(tables))
    home, dice, file = find_home(site), random.Random(seed), folder / "bodies.jsonl"
    arguments = ("tests.support.lasting_twins", str(file), "serve", f"--site={site}")
    script, killed_laden = _Script(dice), 0
    for _ in range(times):
        with closing(StationProcess(home, arguments)) as served, served.client("script") as client:
            killer = threading.Timer(dice.random() * LONGEST_LIFE_S, served.process.kill)
            script.work(client, _once(killer.start), adds=True)
        killed_laden += any(body["carrying"] for body in read_bodies(file)[-1].values())
        if after_kill:
            after_kill(home)
    with closing(StationProcess(home, arguments)) as served:
        with served.client("script") as client:
            script.work(client, lambda: None, adds=False)
        with served.client("script") as client:
            done = [job for job in _every_job(client) if job.state == "done"]
    return _judged(script.acknowledged, done, read_bodies(file), tables["zones"]["yard"]["places"], killed_laden)


def _once(start: Callable[[], None]) -> Callable[[], None]:
    def started() -> None:
        with suppress(RuntimeError):
            start()

    return started


def _every_job(client: StationClient) -> Iterator[JobView]:
    after, events = 0, client.events(PATIENCE_S)
    while True:
        client.send(ListJobs(after, with_ended=True))
        if not (page := next(event for event in events if isinstance(event, JobList)).jobs):
            return
        yield from page
        after = page[-1].id


def _judged(acknowledged, done, ticks, places, killed_laden) -> JobKillResults:
    names, taken, seen = {tuple(cell): name for name, cell in places.items()}, {}, Counter()
    for before, now in pairwise(ticks):
        for robot in (robot for robot in now if now[robot]["carrying"] != before[robot]["carrying"]):
            place = names.get(tuple(now[robot]["position"]))
            if now[robot]["carrying"]:
                taken[robot] = place
            else:
                seen[taken.pop(robot), place] += 1
    asked = Counter((job.args["pickup"], job.args["dropoff"]) for job in acknowledged.values())
    lost = max(len(acknowledged.keys() - {job.ref for job in done}), (asked - seen).total())
    gaps_m = [min(math.dist(a["position"], b["position"]) for a, b in combinations(t.values(), 2)) for t in ticks]
    contacts, unasked = sum(gap_m < 2 * RADIUS_M for gap_m in gaps_m), (seen - asked).total() + len(taken)
    return JobKillResults(len(acknowledged), lost, unasked, contacts, min(gaps_m), killed_laden)
