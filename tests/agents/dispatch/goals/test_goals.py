import math
from itertools import combinations
from types import SimpleNamespace

import pytest

from agents.dialogue.session import Utterance
from agents.safety.envelope import Goal, GoalTask, Teamwork
from agents.traffic import controller as traffic
from agents.traffic.routing import Routes
from agents.worker import run_to_future
from console.protocol.requests import CorrectStock, InjectFault, Stop
from robots.core.action import Action
from robots.core.message import Message
from robots.loader.site import load_site
from tests.support.fleet_runs import run_fleet

HALL = """
    1a.......b
    ..........
    2c.......d
"""
TWO = (("a", "b"), ("c", "d"))


def test_one_card_says_who_does_what_and_one_yes_runs_it_all(yard):
    yard = yard(HALL)
    assert yard.propose(*TWO).text == "r1: deliver from a to b (9 steps)\nr2: deliver from c to d (9 steps)"
    card = yard.shift.card
    assert card.envelope.startswith("r1, r2 in yard, about 14 s") and len(card.routes) == 2
    yard.shift.run(5)
    assert yard.shift.sent == []
    yard.begin(*TWO)
    assert yard.finish() == [("done", "r1"), ("done", "r2")]
    assert yard.work.progress == "succeeded" and "All 2 tasks are done" in yard.shift.said("success")[-1]
    assert [(entry.robot, entry.who) for entry in yard.shift.journal("dispatched")] == [
        ("r1", "supervisor"),
        ("r2", "supervisor"),
    ]


@pytest.mark.full
def test_the_demo_clears_an_aisle_as_far_as_the_truck_has_room(shift):
    tasks = tuple(GoalTask("load", {"aisle": 2, "pile": pile}) for pile in range(1, 11) for _ in range(2))
    shift.session.dialogue.press(Utterance("a goal"), Goal(Message("aisle 2"), "warehouse", tasks))
    assert "2 of 20 tasks are left out" in shift.session.last_turn.text
    shift.session.publish_card()
    work = shift.confirm().work
    shift.settle(0.25)
    assert work.progress == "succeeded" and shift.station.world.stock["warehouse"]["truck"] == 20


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        (GoalTask("deliver", {"pickup": "moon", "dropoff": "pharmacy"}), "moon"),
        (GoalTask("takeoff"), "No robot in mall can do"),
        (GoalTask("move", {"direction": "forward", "meters": 1}), "cannot be shared out"),
    ],
)
def test_one_impossible_task_refuses_the_goal(shift, task, reason):
    fine = GoalTask("deliver", {"pickup": "bookshop", "dropoff": "pharmacy"})
    shift.session.dialogue.press(Utterance("a goal"), Goal(Message("it"), "mall", (fine, task)))
    assert shift.session.last_turn.kind == "refusal" and reason in shift.session.last_turn.text


def test_battery_counts_in_the_assignment(yard):
    yard = yard("1.a.2 ..b..")
    for weak, strong in (("r1", "r2"), ("r2", "r1")):
        yard.shift.twin(weak).place(battery=30)
        yard.shift.twin(strong).place(battery=90)
        assert yard.propose(("a", "b")).text.startswith(strong)


def test_a_robot_objects_with_its_reason_and_another_takes_the_task(yard):
    yard = yard(HALL)
    yard.begin(*TWO, *TWO)
    yard.until(lambda: yard.sent("collect"))
    yard.shift.twin("r1").set(battery=15)
    assert sorted(yard.finish()) == [("done", "r1")] + [("done", "r2")] * 3
    assert ("r1", "Manager") in yard.heard("The battery of r1 is low")


def test_an_idle_robot_is_moved_out_of_a_corridor(yard):
    yard = yard("1a...2.b ####.###")
    yard.shift.twin("r2").place(battery=15)
    yard.begin(("a", "b"))
    assert yard.finish() == [("done", "r1")]
    assert yard.shift.twin("r2").body.cell == (1, 4)
    assert ("r2", "make way") in [(entry.robot, entry.text) for entry in yard.shift.journal("dispatched")]


@pytest.mark.parametrize("late", ["r1", "r2"])
@pytest.mark.parametrize("teamwork", [Teamwork(), Teamwork(messages=False), Teamwork(pool=False)])
def test_a_late_robot_causes_waiting_and_no_collision(yard, late, teamwork):
    yard = yard("1ad.....bc2 #####.#####")
    yard.manager.teamwork = teamwork
    yard.begin(*TWO)
    yard.until(lambda: yard.shift.twin(late).body.carrying)
    yard.shift.run(1.5)
    twin, advance = yard.shift.twin(late), yard.shift.twin(late).advance
    twin.advance, until_s = lambda seconds: advance(0), yard.shift.clock.now() + 20
    yard.until(lambda: yard.shift.clock.now() > until_s)
    twin.advance = advance
    assert [status for status, _ in yard.finish()] == ["done", "done"]


def test_an_obstacle_goes_to_the_neighbours_and_once_to_the_manager_and_needs_no_new_yes(yard):
    yard = yard(HALL)
    yard.world.obstacles.add(("yard", (0, 4)))
    yard.begin(*TWO, *TWO)
    assert {status for status, _ in yard.finish()} == {"done"}
    assert yard.heard("(0,4) is blocked") == [("r1", "r2"), ("r1", "Manager")]
    assert yard.manager.pool.reader.obstacles("yard") == {(0, 4)} and len(yard.shift.journal("proposed")) == 1


def test_a_keep_out_halts_a_leg_that_is_under_way(yard):
    yard = yard(HALL)
    yard.begin(("a", "b"))
    yard.until(lambda: yard.shift.twin("r1").body.position[1] > 1.2)
    yard.shift.station.fleet.keep_outs.add("yard", [(0, 4)], "supervisor")
    cells = set()
    yard.until(lambda: cells.add(yard.shift.twin("r1").body.cell) or not yard.manager.runs)
    assert (0, 4) not in cells and yard.work.progress == "succeeded"


def test_a_robot_that_fails_hands_back_all_but_the_parcel_that_it_has(yard):
    yard = yard(HALL)
    yard.begin(*TWO, *TWO)
    yard.until(lambda: yard.shift.twin("r1").body.position[1] > 3)
    yard.shift.send(InjectFault("r1", "controller"))
    assert sorted(yard.finish()) == [("done", "r2")] * 3 + [("stranded", "r1")]
    assert len(yard.sent("collect")) == 4 and yard.shift.agent("r1").scene().unfinished


def test_a_task_that_was_handed_back_is_not_retried_by_the_robot_that_failed(yard):
    yard = yard("1.....a..b .......... 2.........")
    yard.begin(("a", "b"))
    yard.shift.send(InjectFault("r1", "controller"))
    assert yard.finish() == [("done", "r2")] and yard.shift.agent("r1").scene().unfinished is None


def test_a_goal_does_not_end_before_a_stopped_robot_has_freed_the_pickup(yard):
    yard = yard("1...a..b ........ ........ ........ 2.......")
    yard.begin(("a", "b"))
    yard.until(lambda: yard.shift.twin("r1").body.moving)
    yard.shift.send(Stop("r1"))
    assert yard.finish() == [("done", "r2")]


@pytest.mark.parametrize("leave", ["stop", "order", "service", "link"])
def test_a_robot_that_leaves_never_sets_off_again_and_the_rest_carry_on(yard, leave):
    yard = yard("1.....a..b .......... 2.....c..d")
    yard.begin(*TWO)
    yard.shift.run(1.3)
    if leave == "order":
        yard.shift.order("r1", "turn", direction="left", degrees=10)
        yard.shift.confirm()
    elif leave == "link":
        yard.shift.twin("r1").set(connected=False)
        yard.shift.run(4)
        yard.shift.twin("r1").set(connected=True)
    else:
        yard.shift.send(Stop("r1")) if leave == "stop" else yard.shift.agent("r1").take_out(Message("It is out."))
    legs = yard.sent("follow").count("r1")
    assert yard.finish() == [("done", "r2")] * 2
    assert yard.sent("follow").count("r1") == legs


def test_a_stop_ends_the_goal_and_keeps_the_rest_for_a_new_yes(yard):
    yard = yard(HALL)
    yard.begin(*TWO, *TWO)
    yard.shift.run(0.5)
    yard.shift.send(Stop())
    sent = len(yard.shift.sent)
    yard.shift.run(30)
    assert len(yard.shift.sent) == sent and yard.work.progress == "cancelled" and yard.shift.card is None
    assert len(yard.shift.station.fleet.unfinished_goals["yard"].tasks) == 4
    assert "A yes lifts the hold on r1, r2" in yard.propose(*TWO).text


def test_a_task_that_was_stopped_during_its_pickup_is_not_lost(yard):
    yard = yard(HALL)
    yard.begin(("a", "b"))
    yard.until(lambda: yard.sent("collect"))
    yard.shift.send(Stop())
    yard.shift.run(1)
    assert not yard.shift.twin("r1").body.carrying
    yard.take_up()
    assert yard.finish() == [("done", "r1")] and yard.sent("hand_over") == ["r1"]


def test_loads_that_are_aboard_go_on_by_order_of_passage(yard):
    yard = yard("1ad.....bc2 #####.#####")
    yard.begin(*TWO)
    yard.until(lambda: all(twin.body.carrying for twin in yard.world.twins.values()))
    yard.shift.send(Stop())
    yard.shift.run(1)
    yard.take_up()
    assert yard.finish() == [("done", "r1"), ("done", "r2")] and len(yard.sent("collect")) == 2


def test_a_load_that_its_robot_finishes_meanwhile_is_not_fetched_again(yard):
    yard = yard(HALL)
    yard.begin(("a", "b"), ("a", "d"), robots=("r1",))
    yard.until(lambda: yard.shift.twin("r1").body.carrying)
    yard.shift.send(Stop())
    yard.shift.run(1)
    yard.shift.order("r1", "retry_mission")
    yard.shift.confirm()
    assert "Left out, and still with r1" in yard.take_up().text
    assert yard.finish() == [("done", "r1")] and len(yard.sent("hand_over")) == 2


def test_plans_that_come_late_cause_no_collision(yard):
    yard, waiting = yard("1ad.....bc2 #####.##### #####3#####"), []
    yard.begin(*TWO, *TWO)
    traffic = yard.run.crew.traffic
    traffic._worker = SimpleNamespace(run=lambda job, then: waiting.append((then, run_to_future(job))))
    while yard.manager.runs:
        until_s = yard.shift.clock.now() + 1.5
        yard.until(lambda: yard.shift.clock.now() >= until_s)  # noqa: B023
        if waiting:
            then, outcome = waiting.pop()
            then(outcome)
    assert yard.work.progress == "succeeded" and traffic.number > 4


@pytest.fixture
def forklifts(site_file, start_shift):
    more = "".join(
        f'\n[robots.forklift-{n}]\nkind = "forklift"\ndriver = "sim"\nzone = "warehouse"\nstart = [{row}, 15]\n'
        "limits = { speed_m_s = 1.0 }\n"
        for n, row in ((2, 8), (3, 3))
    )
    shift = start_shift(load_site(site_file(append=more)))
    tasks = tuple(GoalTask("load", {"aisle": 2, "pile": pile}) for pile in (9, 9, 10, 10))
    shift.session.dialogue.press(Utterance("a goal"), Goal(Message("four bales"), "warehouse", tasks))
    shift.session.publish_card()
    shift.work = shift.confirm().work
    return shift


def test_three_forklifts_share_two_piles_and_one_truck(forklifts):
    bodies = [forklifts.twin(f"forklift-{n}") for n in (1, 2, 3)]

    def watched():
        assert all(math.dist(a.body.position, b.body.position) >= 0.7 for a, b in combinations(bodies, 2))
        return forklifts.work.progress != "running"

    forklifts.run_until(watched, 900, 0.25)
    stock = forklifts.station.fleet.stock
    assert forklifts.work.progress == "succeeded" and stock == forklifts.station.world.stock
    assert stock["warehouse"]["truck"] == 6 and len({r for r, name in forklifts.commands() if name == "drop"}) > 1


def test_no_drop_is_sent_to_a_truck_that_another_forklift_has_filled(forklifts):
    forklifts.run(1)
    forklifts.send(CorrectStock("warehouse", "truck", 19))
    forklifts.settle(0.5)
    assert [name for _, name in forklifts.commands()].count("drop") == 1 and forklifts.work.progress == "failed"


def test_a_robot_outside_the_envelope_needs_a_new_yes(yard):
    yard = yard("1.....a..b .......... 2.........")
    yard.shift.twin("r2").place(connected=False)
    yard.begin(("a", "b"))
    yard.shift.twin("r2").place(connected=True)
    yard.shift.send(InjectFault("r1", "controller"))
    assert yard.finish() == [("dropped", None)] and "r2" not in yard.sent("follow")
    yard.shift.run(2)
    assert yard.shift.card.steps == ("r2: deliver from a to b (11 steps)",)
    assert not yard.run.crew.envelope.covers(Action("r1", "deliver", {"pickup": "b", "dropoff": "a"}))


def test_a_rest_that_is_taken_up_has_no_second_card(yard):
    yard = yard("1.....a..b .......... 2.........")
    yard.begin(("a", "b"), robots=("r1", "r2"))
    proposals = yard.shift.station.proposals
    yard.shift.send(Stop())
    yard.shift.run(1)
    yard.shift.say("finish the goal")
    other = proposals.offer(yard.shift.session.dialogue.proposal)
    yard.shift.confirm()
    assert yard.manager.runs and other.id not in proposals.open


def test_when_the_time_is_up_the_next_card_has_the_load_that_is_aboard(yard):
    yard = yard(HALL)
    yard.begin(("a", "b"))
    twin = yard.shift.twin("r1")
    yard.until(lambda: twin.body.carrying and twin.body.moving)
    advance = twin.advance
    twin.advance = lambda seconds: advance(0)
    yard.shift.settle(2.0)
    yard.shift.run(2)
    assert [task.begun_by for task in yard.shift.session.dialogue.proposal.intent.goal.tasks] == ["r1"]


def test_the_confirmed_time_is_a_limit(yard):
    yard = yard(HALL)
    yard.begin(("a", "b"))
    advance = yard.shift.twin("r1").advance
    yard.shift.twin("r1").advance = lambda seconds: advance(0)
    yard.shift.settle(2.0)
    assert "The time that was confirmed is up" in yard.shift.said("failure")[-1] and not yard.shift.agent("r1").jobs


@pytest.mark.full
def test_a_robot_that_is_done_early_takes_a_task_over_by_agreement(yard):
    yard = yard(HALL)
    yard.begin(*TWO, *TWO, *TWO)
    advance = yard.shift.twin("r1").advance
    yard.shift.twin("r1").advance = lambda seconds: advance(seconds / 5)
    assert [robot for _, robot in yard.finish()].count("r2") > 3
    assert ("r2, r1", "Manager") in yard.heard("We have agreed")


def test_a_busy_robot_finishes_its_own_order_first(yard):
    yard = yard(HALL)
    yard.shift.order("r1", "goto", place="b")
    own = yard.shift.confirm().work
    assert "r1 joins once it has finished: go to b" in yard.propose(("b", "a"), robots=("r1",)).text
    yard.begin(("b", "a"), robots=("r1",))
    assert "A goal is under way" in yard.propose(*TWO).text
    assert yard.finish() == [("done", "r1")] and own.progress == "succeeded"


def test_a_robot_that_takes_no_part_is_an_obstacle(yard):
    assert "r2 stands in the way to (0,4)" in yard("1a.2b").propose(("a", "b"), robots=("r1",)).text


def test_two_robots_that_reach_into_one_cell_part_and_both_work(yard):
    yard = yard(HALL)
    yard.shift.twin("r1").place(position=(0.3, 1))
    yard.shift.twin("r2").place(position=(1.4, 1))
    yard.begin(*TWO)
    assert yard.finish() == [("done", "r1"), ("done", "r2")]


def test_a_ring_of_waiting_robots_is_found_and_planned_anew(yard, monkeypatch):
    yard, plan = yard("12.. 43.. a..b"), traffic.routes
    ring = [(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)]
    rotation = Routes({f"r{n + 1}": tuple(ring[n : n + 2]) for n in range(4)}, frozenset())
    first = lambda *asked, **how: plan(*asked, **how) if yard.run.crew.traffic.deadlocks else rotation  # noqa: E731
    monkeypatch.setattr(traffic, "routes", first)
    yard.begin(("a", "b"))
    assert yard.finish()[0][0] == "done" and yard.heard("Deadlock: r1, r2, r3, r4")


def test_a_deadlock_with_no_way_out_raises_an_alert(yard):
    yard = yard("1a..2b", unasked=True)
    yard.shift.twin("r2").place(battery=15)
    yard.begin(("a", "b"))
    yard.finish()
    yard.shift.run(1)
    assert any(a.robot == "r1" and "deadlocked" in a.text for a in yard.shift.station.health.board.listed())


@pytest.mark.parametrize(
    ("robots", "seed"), [(2, 0), (3, 1), *(pytest.param(*case, marks=pytest.mark.full) for case in ((2, 3), (8, 101)))]
)
def test_a_fleet_copes_with_delays_obstacles_and_a_failure(robots, seed):
    outcome = run_fleet(robots, seed, Teamwork())
    assert outcome.done and not (outcome.missed or outcome.done_twice or outcome.collisions or outcome.pool_faults)
