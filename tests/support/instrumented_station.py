"""A simulated station that records what its drivers are sent, and takes orders without the parser."""

from agents.dialogue.turn import Utterance
from agents.language.meaning import Order
from console.protocol.events import Diagnosed, Said
from console.protocol.requests import Confirm
from console.station.simulated import SimulatedStation
from robots.core.action import Action


class InstrumentedStation(SimulatedStation):
    """A simulated station whose `sent` and `halts` list what reached the twins."""

    def __init__(self, site, **options):
        super().__init__(site, operator="supervisor", **options)
        self.sent, self.halts = [], []
        self.before_send = lambda robot, command: None
        for robot, twin in self.station.world.twins.items():
            self._watch(robot, twin)

    def _watch(self, robot, twin):
        start, halt = twin.start, twin.halt

        def watched_start(command):
            self.before_send(robot, command)
            self.sent.append((robot, command))
            return start(command)

        def watched_halt():
            self.halts.append(robot)
            halt()

        twin.start, twin.halt = watched_start, watched_halt

    def twin(self, robot):
        return self.station.world.twins[robot]

    def agent(self, robot):
        return self.station.fleet.agents[robot]

    def order(self, robot, skill, **args):
        return self.orders(Action(robot, skill, args))

    def orders(self, *actions, **options):
        self.session.dialogue.press(Utterance("an order"), Order(actions, **options))
        self.station.run_tasks()
        return self.session.last_turn

    def confirm(self, queue=False):
        self.send(Confirm(self.card.id, queue))
        return self.session.last_turn

    def do(self, robot, skill, **args):
        """Order a skill, confirm it, and run until it has ended."""
        assert self.order(robot, skill, **args).kind == "proposal", self.session.last_turn.text
        work = self.confirm().work
        self.settle()
        return work

    def journal(self, *kinds):
        return [entry for entry in self.station.journal_writer.journal.since() if not kinds or entry.kind in kinds]

    def said(self, *kinds):
        return [event.text for event in self.events if isinstance(event, Said) and (not kinds or event.kind in kinds)]

    def diagnoses(self):
        return [event for event in self.events if isinstance(event, Diagnosed)]

    def commands(self):
        return [(robot, command.name) for robot, command in self.sent]
