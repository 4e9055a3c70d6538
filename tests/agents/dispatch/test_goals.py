import math
from itertools import combinations

import pytest

from agents.dialogue.turn import Utterance
from agents.jobs import JobStep
from agents.safety.envelope import Goal
from console.protocol.requests import CorrectStock, Stop
from robots.core.message import Message
from robots.loader.site import load_site

HALL = """
    1a.......b
    ..........
    2c.......d
"""


def test_one_card_says_who_does_what_and_one_yes_runs_it_all(yard):
    yard = yard(HALL)
    assert yard.propose("ab", "cd").text == "r1: deliver from a to b (9 steps)\nr2: deliver from c to d (9 steps)"
    assert yard.card.envelope.startswith("r1, r2 in yard, about 16 s") and len(yard.card.routes) == 2
    yard.run(5)
    assert yard.sent == []
    work = yard.begin("ab", "cd")
    assert yard.finish() == [("done", "r1"), ("done", "r2")]
    assert work.progress == "succeeded" and "All 2 tasks are done" in yard.said("success")[-1]
    assert [(e.robot, e.who) for e in yard.journal("dispatched")] == [("r1", "supervisor"), ("r2", "supervisor")]


@pytest.mark.full
def test_the_demo_clears_an_aisle_as_far_as_the_truck_has_room(shift):
    tasks = tuple(JobStep("load", {"aisle": 2, "pile": pile}) for pile in range(1, 11) for _ in range(2))
    shift.session.dialogue.press(Utterance("a goal"), Goal(Message("aisle 2"), "warehouse", tasks))
    assert "2 of 20 tasks are left out" in shift.session.last_turn.text
    shift.session.publish_card()
    work = shift.confirm().work
    shift.settle(0.25)
    assert work.progress == "succeeded" and shift.station.world.stock["warehouse"]["truck"] == 20


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        (JobStep("deliver", {"pickup": "moon", "dropoff": "pharmacy"}), "moon"),
        (JobStep("takeoff"), "No robot in mall can do"),
        (JobStep("move", {"direction": "forward", "meters": 1}), "cannot be shared out"),
    ],
)
def test_one_impossible_task_refuses_the_goal(shift, task, reason):
    fine = JobStep("deliver", {"pickup": "bookshop", "dropoff": "pharmacy"})
    shift.session.dialogue.press(Utterance("a goal"), Goal(Message("it"), "mall", (fine, task)))
    assert shift.session.last_turn.kind == "refusal" and reason in shift.session.last_turn.text


def test_battery_counts_in_the_assignment(yard):
    yard = yard("1.a.2 ..b..")
    for weak, strong in (("r1", "r2"), ("r2", "r1")):
        yard.twin(weak).place(battery=30)
        yard.twin(strong).place(battery=90)
        assert yard.propose("ab").text.startswith(strong)


def test_only_the_robots_on_the_card_take_part(yard):
    yard = yard("1.....a..b .......... 2.........")
    yard.twin("r1").place(connected=False)
    yard.begin("ab")
    yard.twin("r1").place(connected=True)
    assert yard.finish() == [("done", "r2")]


def test_a_stop_suspends_the_goal_and_finishing_it_fetches_no_load_twice(yard):
    yard = yard("1ad.....bc2 #####.#####")
    work = yard.begin("ab", "cd", "ab")
    yard.until(lambda: all(twin.body.carrying for twin in yard.station.world.twins.values()))
    yard.send(Stop())
    sent = len(yard.sent)
    yard.run(30)
    assert len(yard.sent) == sent and work.progress == "cancelled" and yard.card is None
    assert yard.say("finish the goal").text.count("load aboard") == 2
    yard.confirm()
    assert {state for state, _ in yard.finish()} == {"done"} and len(yard.senders("collect")) == 3


def test_a_busy_robot_finishes_its_own_order_first(yard):
    yard = yard(HALL)
    own = yard.go("r1", "goto", place="b")
    assert "r1 joins once it has finished: go to b" in yard.propose("ba", robots=("r1",)).text
    yard.begin("ba", robots=("r1",))
    assert yard.finish() == [("done", "r1")] * 2 and own.progress == "succeeded"


@pytest.fixture
def forklifts(site_file, start_shift):
    more = "".join(
        f'\n[robots.forklift-{n}]\nkind = "forklift"\ndriver = "sim"\nzone = "warehouse"\nstart = [{row}, 15]\n'
        "limits = { speed_m_s = 1.0 }\n"
        for n, row in ((2, 8), (3, 4))
    )
    shift = start_shift(load_site(site_file(append=more)))
    tasks = tuple(JobStep("load", {"aisle": 2, "pile": pile}) for pile in (9, 9, 10, 10))
    shift.session.dialogue.press(Utterance("a goal"), Goal(Message("four bales"), "warehouse", tasks))
    shift.session.publish_card()
    shift.work = shift.confirm().work
    return shift


def test_three_forklifts_share_two_piles_and_one_truck(forklifts):
    bodies = [forklifts.twin(f"forklift-{n}") for n in (1, 2, 3)]

    def watched():
        assert all(math.dist(a.body.position, b.body.position) >= 0.6 for a, b in combinations(bodies, 2))
        return forklifts.work.progress != "running"

    forklifts.run_until(watched, 900, 0.25)
    stock = forklifts.station.fleet.stock
    assert forklifts.work.progress == "succeeded" and stock == forklifts.station.world.stock
    assert stock["warehouse"]["truck"] == 6 and len({r for r, name in forklifts.commands() if name == "drop"}) > 1


def test_no_drop_is_sent_to_a_truck_that_another_forklift_has_filled(forklifts):
    forklifts.run(1)
    forklifts.send(CorrectStock("warehouse", "truck", 19))
    forklifts.settle(0.25)
    assert [name for _, name in forklifts.commands()].count("drop") == 1
    assert {job.has_load for job in forklifts.work.jobs.values() if job.state == "suspended"} == {True}
