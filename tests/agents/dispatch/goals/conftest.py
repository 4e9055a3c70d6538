import math
from functools import partial
from itertools import combinations

import pytest

from agents.dialogue.session import Utterance
from agents.language.parser.builtin import Understanding
from agents.safety.envelope import Goal, GoalTask
from console.protocol.events import Traced
from robots.core.message import Message
from robots.loader.site import site_from


class Yard:
    """A simulated station on a drawn map: a digit is a courier, a letter a place."""

    def __init__(self, start_shift, folder, drawing, **options):
        rows = drawing.split()
        marks = {mark: [r, c] for r, row in enumerate(rows) for c, mark in enumerate(row) if mark.isalnum()}
        (folder / "yard.txt").write_text("\n".join("".join("#" if m == "#" else "." for m in row) for row in rows))
        courier = {"kind": "delivery", "driver": "sim", "zone": "yard", "limits": {"speed_m_s": 1.0}}
        robots = {f"r{mark}": courier | {"start": cell} for mark, cell in sorted(marks.items()) if mark.isdigit()}
        zone = {"map": "yard.txt", "cell_m": 1.0, "places": {m: cell for m, cell in marks.items() if m.isalpha()}}
        site = site_from(folder / "site.toml", {"version": 1, "name": "y", "zones": {"yard": zone}, "robots": robots})
        self.shift = start_shift(site, **options)
        self.manager, self.world = self.shift.station.manager, self.shift.station.world

    def propose(self, *orders, robots=()):
        tasks = tuple(GoalTask("deliver", {"pickup": pickup, "dropoff": dropoff}) for pickup, dropoff in orders)
        self.shift.session.dialogue.press(Utterance("a goal"), Goal(Message("the orders"), "yard", tasks, robots))
        self.shift.session.publish_card()
        return self.shift.session.last_turn

    def begin(self, *orders, robots=()):
        turn = self.propose(*orders, robots=robots)
        assert turn.kind == "proposal", turn.text
        self.work = self.shift.confirm().work
        self.run = self.manager.runs[0]

    def take_up(self):
        turn = self.shift.say("finish the goal")
        assert turn.kind == "proposal", turn.text
        self.work = self.shift.confirm().work
        self.run = self.manager.runs[0]
        return turn

    def until(self, done, most_s=900):
        def watched():
            places = [twin.body.position for twin in self.world.twins.values()]
            assert all(math.dist(*pair) >= 0.7 for pair in combinations(places, 2)), places
            return done()

        assert self.shift.run_until(watched, most_s, 0.25)

    def finish(self):
        self.until(lambda: not self.manager.runs)
        return [(task.status, task.robot) for task in self.run.ledger.tasks]

    def heard(self, words):
        messages = [event.message for event in self.shift.events if isinstance(event, Traced)]
        return [(message.sender, message.receiver) for message in messages if words in message.text]

    def sent(self, name):
        return [robot for robot, command in self.shift.commands() if command == name]


@pytest.fixture(scope="session")
def demo_parser(site):
    return Understanding(site)


@pytest.fixture
def start_shift(start_shift, demo_parser):
    """Building a site's vocabulary takes longer than most of these tests, and none needs one of its own."""
    return partial(start_shift, understanding=demo_parser)


@pytest.fixture
def yard(start_shift, tmp_path):
    return lambda drawing, **options: Yard(start_shift, tmp_path, drawing, **options)
