"""Rules 1 to 3 under random sequences of orders, answers, an API caller's requests, stops, faults and waits."""

from dataclasses import replace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from agents.dispatch.commands import JobCommand
from agents.jobs import UPKEEP
from agents.safety.proposal import Intent
from console.protocol.callers import ProposeJobs, StopTargets
from console.protocol.jobs import AddJobs, CommandJob, NewJob, PressJobKey
from console.protocol.requests import Confirm, Decline, InjectFault, MarkStep, NextCard, Resume, Say, Stop
from console.station.understanding import understanding_for
from robots.core.action import Action
from robots.site.api_settings import ApiSettings
from robots.site.model import Approval
from tests.support.instrumented_station import InstrumentedStation

ROBOTS = ["courier-1", "spot-1", "tello-1"]
DELIVERY = Action("courier-1", "deliver", {"pickup": "food court", "dropoff": "north stand"})
ORDERS = [
    DELIVERY,
    Action("courier-1", "goto", {"place": "pharmacy"}),
    Action("courier-1", "turn", {"direction": "left", "degrees": 90}),
    Action("spot-1", "goto", {"place": "C"}),
    Action("spot-1", "sit"),
    Action("spot-1", "stand"),
    Action("tello-1", "takeoff"),
    Action("tello-1", "land"),
]
APPROVED = NewJob("goto", {"place": "B"}, "spot-1")
UNAPPROVED = NewJob("goto", {"place": "bookshop"}, "courier-1")
API_APPROVAL = Approval("for the caller", frozenset({"api"}), frozenset({"spot-1"}), frozenset({"goto"}))


class Shift(RuleBasedStateMachine):
    """Keeps its own account of what the person has allowed, from the cards alone, and holds the drivers to it."""

    def __init__(self, site, understanding, seen):
        super().__init__()
        self.shift, self.seen = InstrumentedStation(site, unasked=True, understanding=understanding), seen
        self.allowed = {robot: [] for robot in site.robots}
        self.held, self.shown_s = set(), {}
        self.shift.before_send = self.check_command
        heard = self.shift.session.emit
        self.shift.session.emit = lambda event: (heard(event), self.note_card())
        self.violations, self.answers = [], []
        self.caller = self.shift.consoles.attach_caller("wms", self.answers.append)

    def note_card(self):
        if card := self.shift.card:
            self.shown_s.setdefault(card.id, self.shift.clock.now())

    def check_command(self, robot, command):
        agent = self.shift.agent(robot)
        step, state = agent.step, agent.scene()
        if step is None or self.shift.station.fleet.board.open[agent.run.job].source in UPKEEP:
            # Making way is under another's yes, and the demo has an approval for upkeep. Neither may break a hold.
            self.violations += [f"{robot} was sent {command.name} while on hold"] * (robot in self.held)
            return
        protective = step.skill.protective and (not state.fresh or state.state.battery < 10)
        is_approved = (robot, step.action.args) == (APPROVED.robot, APPROVED.args) and robot not in self.held
        self.seen["commands for the caller"] += step.action.args in (APPROVED.args, UNAPPROVED.args)
        if not (protective or is_approved) and not any(str(step.title) in line for line in self.allowed[robot]):
            self.violations.append(f"{robot} was sent {command.name}, for “{step.title}”, which nobody allowed")
        self.seen["commands"] += 1

    @rule(action=st.sampled_from(ORDERS), confirm=st.booleans())
    def order(self, action, confirm):
        self.shift.orders(action)
        if confirm and self.shift.card:
            self.yes(0, False)

    @precondition(lambda self: self.shown_s)
    @rule(back=st.integers(0, 2), queue=st.booleans())
    def yes(self, back, queue):
        card, now_s = self.shift.card, self.shift.clock.now()
        answered = (card.id if card else max(self.shown_s)) - back
        self.shift.send(Confirm(answered, queue))
        if self.shift.session.last_turn.kind != "executed":
            return
        self.seen["yes"] += 1
        assert card and card.id == answered and now_s < card.expires_s
        assert card.incident is None or now_s - self.shown_s[card.id] >= 1
        for robot in {card.robot, *(robot for robot in ROBOTS if any(robot in line for line in card.steps))}:
            self.allowed[robot] += [*card.steps, *card.fallbacks]
        lifting = [line for line in card.steps if not line.startswith("Job ")]
        self.held -= {robot for robot in self.held if any(robot in line for line in lifting)}

    @precondition(lambda self: self.shift.card)
    @rule(skip=st.booleans())
    def no(self, skip):
        self.shift.send(NextCard() if skip else Decline(self.shift.card.id))

    @rule(robot=st.sampled_from(ROBOTS), how=st.sampled_from(["key", "typed", "caller"]), race=st.booleans())
    def stop(self, robot, how, race):
        if race and self.shift.card and self.shift.card.robot == robot:
            self.shift.session.send(Confirm(self.shift.card.id))
        self.shift.halts.clear()
        if how == "caller":
            self.caller.send(StopTargets((robot,)))
        else:
            self.shift.session.send(Say(f"stop {robot}") if how == "typed" else Stop(robot))
        assert self.shift.halts == [robot]
        self.allowed[robot] = []
        self.held.add(robot)
        self.shift.run(0.2)
        twin = self.shift.twin(robot)
        assert not twin.body.moving or not twin.linked or twin.body.battery < 10
        self.seen["stops"] += 1

    @rule(robot=st.sampled_from(ROBOTS))
    def resume(self, robot):
        self.shift.send(Resume(robot))

    def call(self, request):
        self.caller.send(request)
        self.shift.station.run_tasks()
        return self.answers.pop()

    @rule(job=st.sampled_from([APPROVED, UNAPPROVED]))
    def caller_proposes(self, job):
        (taken,) = self.call(ProposeJobs((job,))).outcomes
        assert taken.job.state == ("waiting" if job is APPROVED else "proposed")
        self.shift.run(1.2)

    @rule(robot=st.sampled_from(ROBOTS))
    def caller_tries_to_confirm(self, robot):
        yeses, requests = len(self.shift.journal("confirmed")), [Resume(robot), AddJobs((UNAPPROVED,))]
        for card in self.shift.station.proposals.open:
            requests += [Confirm(card), Say("yes", card=card)]
            self.seen["yeses from the caller"] += 1
        for job in list(self.shift.station.fleet.board.open)[-2:]:
            requests += [CommandJob(str(job), JobCommand("resume_job")), PressJobKey(JobCommand("resume_job", job))]
        assert {self.call(request).reason for request in requests} == {"forbidden"}
        assert len(self.shift.journal("confirmed")) == yeses

    @rule()
    def routine(self):
        if self.shift.station.proposals.unattended(Intent("routine", "test", "why", (DELIVERY,))):
            assert "courier-1" not in self.held
            self.allowed["courier-1"].append("deliver from food court to north stand")

    @rule(robot=st.sampled_from(ROBOTS), fault=st.sampled_from(["people", "controller", "link"]))
    def fault(self, robot, fault):
        self.shift.send(InjectFault(robot, fault))
        self.shift.run(4.5)

    @rule(robot=st.sampled_from(ROBOTS), done=st.booleans())
    def mark(self, robot, done):
        self.shift.send(MarkStep(done, robot))

    @rule(robot=st.sampled_from(ROBOTS), battery=st.sampled_from([5.0, 80.0]))
    def charge(self, robot, battery):
        self.shift.twin(robot).set(battery=battery)

    @rule(seconds=st.sampled_from([0.1, 0.5, 1.1, 5]))
    def wait(self, seconds):
        self.shift.run(seconds)

    @invariant()
    def nothing_unallowed_and_holds_stand(self):
        assert self.violations == []
        assert {robot for robot in ROBOTS if self.shift.agent(robot).link.held} == self.held

    def teardown(self):
        self.shift.close()


def test_nothing_moves_without_a_standing_yes_and_a_stop_always_wins(site):
    understanding = understanding_for(site)
    seen = dict.fromkeys(("commands", "yes", "stops", "commands for the caller", "yeses from the caller"), 0)
    api = ApiSettings(callers={"wms": {"access": "propose"}})
    site = replace(site, api=api, approvals=(*site.approvals, API_APPROVAL))
    limits = settings(max_examples=40, stateful_step_count=30)
    run_state_machine_as_test(lambda: Shift(site, understanding, seen), settings=limits)
    assert seen.pop("commands for the caller") >= 5
    assert min(seen.values()) >= 20, seen
