"""A crash test: work a real station hard, SIGKILL it at a seeded moment, and restart it on the same store."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from console.protocol import requests
from console.protocol.client import StationClient
from console.protocol.errors import NoStation
from console.protocol.events import CardUpdate, CardView, Closed, Diagnosed, Event, FleetUpdate, Said
from console.protocol.home import DEMO_SITE, Home
from console.protocol.records import AcceptHandover, AddNote, RecordsEvent, RecordsRefused
from memory.journal import Entry, Journal
from memory.store import Store

LONGEST_LIFE_S = 3.0
SHARE_KILLED_STARTING = 0.15
PATIENCE_S = 120.0
ROBOTS = ("courier-1", "courier-2", "courier-3", "courier-4", "forklift-1", "spot-1")
Fact = tuple[object, ...]


@dataclass
class KillResults:
    acknowledged: Counter[Fact] = field(default_factory=Counter)
    lost: Counter[Fact] = field(default_factory=Counter)
    held: set[str] = field(default_factory=set)
    """Robots whose stop was acknowledged, and to which no yes has gone since."""
    holds_checked: int = 0
    faults: list[str] = field(default_factory=list)
    """What a station did wrong after a kill."""
    killed_starting: int = 0
    start_s: list[float] = field(default_factory=list)


class _StationGone(Exception):
    pass


class _Operator:
    """A client that sends one request after another, and counts as acknowledged what the station has answered."""

    def __init__(self, client: StationClient, name: str, tally: KillResults, chance: random.Random) -> None:
        self._client, self._name, self._tally, self._chance = client, name, tally, chance
        self._events = client.events(PATIENCE_S)
        self._card: CardView | None = None

    def check_start(self) -> None:
        fleet = self._until(lambda event: isinstance(event, FleetUpdate))
        assert isinstance(fleet, FleetUpdate)
        self._tally.holds_checked += len(self._tally.held)
        for robot in fleet.robots:
            if robot.id in self._tally.held and (not robot.held or robot.task):
                self._tally.faults.append(f"{self._name}: {robot.id} is no longer on hold")

    def work(self) -> None:
        deeds = (self._order, self._stop, self._note, self._keep_out, self._break_a_robot, self._take_over)
        while True:
            self._chance.choices(deeds, (10, 4, 4, 2, 1, 0.3))[0](self._chance.choice(ROBOTS))

    def _order(self, robot: str) -> None:
        if self._turn(requests.Say(f"{robot}, turn left {self._chance.randint(5, 90)} degrees")) != "proposal":
            return
        self._until(lambda event: isinstance(event, CardUpdate))
        if (card := self._card) and card.incident is None:
            self._tally.acknowledged["proposal", self._name, str(card.id)] = 1
            self._tally.held.discard(card.robot)
            if self._turn(requests.Confirm(card.id)) == "executed":
                self._tally.acknowledged["yes", self._name, str(card.id)] = 1

    def _stop(self, robot: str) -> None:
        if self._turn(requests.Stop(robot)) == "stopped":
            self._tally.acknowledged["stop", self._name, robot] += 1
            self._tally.held.add(robot)

    def _note(self, robot: str) -> None:
        if self._recorded(AddNote(text := f"{robot} {self._chance.random()}")):
            self._tally.acknowledged["note", self._name, text] = 1

    def _keep_out(self, _: str) -> None:
        if self._turn(requests.SetKeepOut("warehouse", ((1, 1),), lift=self._chance.random() < 0.5)) == "answer":
            self._tally.acknowledged["keep-out", self._name] += 1

    def _break_a_robot(self, robot: str) -> None:
        self._client.send(requests.InjectFault(robot, "people"))

    def _take_over(self, _: str) -> None:
        if self._recorded(AcceptHandover(self._name)):
            self._tally.acknowledged["handover", self._name] += 1

    def _turn(self, request: requests.Request) -> str:
        self._client.send(request)
        said = self._until(lambda event: isinstance(event, Said) and event.ms > 0)
        assert isinstance(said, Said)
        return said.kind

    def _recorded(self, request: requests.Request) -> bool:
        self._client.send(request)
        return not isinstance(self._until(lambda event: isinstance(event, RecordsEvent)), RecordsRefused)

    def _until(self, wanted: Callable[[Event], bool]) -> Event:
        for event in self._events:
            match event:
                case Closed():
                    break
                case CardUpdate():
                    self._card = event.card
                case Diagnosed():
                    self._tally.acknowledged["diagnosis", event.subject, str(event.incident)] = 1
                case FleetUpdate():
                    for alert in event.alerts:
                        self._tally.acknowledged["alert", alert.robot, alert.topic, alert.id] = 1
                case Said(text=text) if text.startswith("Internal error"):
                    self._tally.faults.append(f"{self._name}: {text}")
            if wanted(event):
                return event
        raise _StationGone


def kill_repeatedly(
    folder: Path, times: int, seed: int, after_kill: Callable[[Home], None] | None = None
) -> KillResults:
    home, tally, chance = Home(DEMO_SITE, folder / "demo"), KillResults(), random.Random(seed)
    serve = partial(StationProcess, home, ("console", "serve", "--demo"), WATCHFLOOR_HOME=str(folder))
    for number in range(times):
        starting, share = chance.random() < SHARE_KILLED_STARTING, chance.random()
        with closing(serve()) as served:
            if starting:
                # The store is opened, and recovered, in the last part of the start; imports fill the rest.
                time.sleep((0.6 + 0.4 * share) * (tally.start_s[-1] if tally.start_s else 1.0))
                tally.killed_starting += 1
            else:
                _work_until_killed(served, f"run {number}", share * LONGEST_LIFE_S, tally, chance.getrandbits(32))
        if after_kill:
            after_kill(home)
    with closing(serve()) as served, served.client("last") as client:
        _Operator(client, "last", tally, chance).check_start()
    with closing(Store(home.store)) as store:
        numbered = Journal(store).page(0, 0.0, 1e18, 10**9)
    entries = [entry for _, entry in numbered]
    tally.lost = tally.acknowledged - Counter(fact for entry in entries for fact in _facts(entry))
    tally.faults += _replayed(entries)
    if len({number for number, _ in numbered}) < len(numbered):
        tally.faults.append("two journal entries have one number")
    return tally


class StationProcess:
    """`watchfloor serve` in a process of its own, which must end by being killed."""

    def __init__(self, home: Home, arguments: Sequence[str], **variables: str) -> None:
        self._home, self.began_s = home, time.monotonic()
        environment = os.environ | variables | {"HF_HUB_OFFLINE": "1"}
        self.process = subprocess.Popen([sys.executable, "-m", *arguments], env=environment, stdout=subprocess.DEVNULL)

    def client(self, name: str) -> StationClient:
        while self.process.poll() is None and time.monotonic() < self.began_s + PATIENCE_S:
            with suppress(NoStation):
                return StationClient(self._home, operator=name)
            time.sleep(0.02)
        raise RuntimeError(f"the station did not start before {name}")

    def close(self) -> None:
        self.process.kill()
        if (status := self.process.wait()) != -signal.SIGKILL:
            raise RuntimeError(f"the station ended by itself, with {status}")


def _work_until_killed(served: StationProcess, name: str, life_s: float, tally: KillResults, seed: int) -> None:
    with served.client(name) as client:
        operator = _Operator(client, name, tally, random.Random(seed))
        operator.check_start()
        tally.start_s.append(time.monotonic() - served.began_s)
        (killer := threading.Timer(life_s, served.process.kill)).start()
        with suppress(_StationGone):
            operator.work()
        killer.join()


def _facts(entry: Entry) -> Iterator[Fact]:
    name = entry.who.partition(" (")[0]
    by_kind: dict[str, Fact] = {
        "proposed": ("proposal", name, entry.ref),
        "confirmed": ("yes", name, entry.ref),
        "held": ("stop", name, entry.robot),
        "shift_note": ("note", name, entry.text),
        "keep_out": ("keep-out", name),
        "handover": ("handover", name),
    }
    if entry.kind in by_kind:
        yield by_kind[entry.kind]
    elif entry.kind == "incident" and "cause" in entry.detail:
        yield "diagnosis", entry.robot, entry.ref
    elif "alert" in entry.detail:
        yield "alert", entry.robot, entry.ref, entry.detail["alert"]["id"]


def _replayed(entries: list[Entry]) -> Iterator[str]:
    """Describe each dispatch that did not follow a yes of the same run."""
    confirmed: set[str | None] = set()
    for entry in entries:
        if entry.kind == "started":
            confirmed = set()
        elif entry.kind == "confirmed":
            confirmed.add(entry.ref)
        elif entry.kind == "dispatched" and str(entry.ref).split(".")[0] not in confirmed:
            yield f"{entry.ref} was dispatched with no yes in its run"


def drop_log(home: Home) -> None:
    """Delete the write-ahead log, which leaves what a store would hold if it wrote only at a clean exit."""
    Path(f"{home.store}.wal").unlink(missing_ok=True)
