"""A simulated station on a drawn floor, which checks at every tick that no two robots touch."""

import math
from itertools import combinations

from agents.dialogue.turn import Utterance
from agents.dispatch.requests import JobRequest
from agents.jobs import JobStep
from agents.safety.envelope import Goal
from console.protocol.events import Traced
from robots.core.message import Message
from tests.support.instrumented_station import InstrumentedStation


class Yard(InstrumentedStation):
    """Jobs are given as two letters, such as "ab" for a delivery from a to b."""

    @property
    def board(self):
        return self.station.fleet.board

    def add(self, *deliveries, **terms):
        """Hand in deliveries as a script does, and return their numbers."""
        requests = [JobRequest("deliver", {"pickup": a, "dropoff": b}, **terms) for a, b in deliveries]
        return [job.id for job in self.station.dispatcher.submit(requests, "script", "a script")]

    def propose(self, *deliveries, robots=()):
        tasks = tuple(JobStep("deliver", {"pickup": a, "dropoff": b}) for a, b in deliveries)
        self.session.dialogue.press(Utterance("a goal"), Goal(Message("the orders"), "yard", tasks, robots))
        self.session.publish_card()
        return self.session.last_turn

    def begin(self, *deliveries, robots=()):
        turn = self.propose(*deliveries, robots=robots)
        assert turn.kind == "proposal", turn.text
        return self.confirm().work

    def go(self, robot, skill, **args):
        """Order a skill and confirm it, without waiting for its end."""
        assert self.order(robot, skill, **args).kind == "proposal", self.session.last_turn.text
        return self.confirm().work

    def run_until(self, done, most_s=600.0, tick_s=0.1):
        apart = 2 * self.station.site.zones["yard"].robot_radius_m - 1e-3

        def watched():
            places = [twin.body.position for twin in self.station.world.twins.values() if twin.body.position]
            assert all(math.dist(*pair) >= apart for pair in combinations(places, 2)), places
            return done()

        return super().run_until(watched, most_s, tick_s)

    def until(self, done, most_s=600):
        assert self.run_until(done, most_s), [(job.id, self.why(job.id)) for job in self.board.open.values()]

    def finish(self):
        """Run until no job waits or runs, and return each job's state and robot."""
        self.until(lambda: not any(job.state in ("waiting", "running") for job in self.board.open.values()))
        return [(job.state, job.robot) for job in self.board.every_job() if job.source not in ("charging", "parking")]

    def job(self, number):
        return self.board.find_all([number])[number]

    def why(self, number):
        return str(self.station.dispatcher.why_open(self.job(number)))

    def heard(self, words):
        messages = [event.message for event in self.events if isinstance(event, Traced)]
        return [(message.sender, message.receiver) for message in messages if words in message.text]

    def senders(self, name):
        return [robot for robot, command in self.commands() if command == name]

    def alerts(self):
        return [(alert.robot, alert.text) for alert in self.station.health.board.listed() if alert.present]

    def drop_link(self, robot, seconds):
        self.twin(robot).set(connected=False)
        self.run(seconds)
        self.twin(robot).set(connected=True)
