"""Orders for the whole fleet, through the real station."""

from collections import Counter

import pytest

from agents.language.parser.builtin import Understanding
from agents.language.parser.goals import examples
from console.cli.drills.player import Drill, play
from console.protocol.requests import Say
from robots.loader.site import load_site

THREE = "take three parcels from the pharmacy to the north stand"
THESE = "Take these three orders to the north stand"
EACH = "bookshop>north stand, food court>north stand, pharmacy>north stand"


@pytest.fixture
def talk(start_shift, understanding):
    def said(*sentences):
        shift = start_shift(understanding=understanding)
        for sentence in sentences:
            shift.say(sentence)
        return shift

    return said


def goal_on(shift):
    proposal = shift.session.dialogue.proposal
    return proposal and proposal.intent.goal


def tasks_on(shift):
    assert goal_on(shift), shift.session.last_turn.text
    names = (
        ">".join(task.args.values()) if task.skill == "deliver" else f"{task.skill} {task.args['aisle']}"
        for task in goal_on(shift).tasks
    )
    return ", ".join(name + f" x{count}" * (count > 1) for name, count in sorted(Counter(names).items()))


@pytest.mark.parametrize(
    ("sentences", "tasks"),
    [
        ([THREE], "pharmacy>north stand x3"),
        ([THESE, "food court, pharmacy and bookshop"], EACH),
        ([THESE, "all at the pharmacy"], "pharmacy>north stand x3"),
        ([THESE, "pharmacy and bookshop", "2 and 1"], "bookshop>north stand, pharmacy>north stand x2"),
        (["bring the orders from the food court, the pharmcy and the bookshop to the north stand"], EACH),
        (["deliver from the pharmacy to the north stand and the bookshop"], "pharmacy>bookshop, pharmacy>north stand"),
        (
            ["pick up two orders at the pharmacy and one at the bookshop and drop them off at the charger"],
            "bookshop>charger, pharmacy>charger x2",
        ),
        (
            ["take two parcels from the pharmacy to the bookshop and three from the charger to the food court"],
            "charger>food court x3, pharmacy>bookshop x2",
        ),
        (
            ["take 2 boxes each from the pharmacy and the bookshop to the charger"],
            "bookshop>charger x2, pharmacy>charger x2",
        ),
        (["can you clear aisle 2 onto the truck?"], "load 2 x20"),
        (["clear aisles 2-3"], "load 2 x20, load 3 x20"),
        (["load 5 bales from aisle 1"], "load 1 x5"),
        (["put 3 bales from aisle 1 on the truck"], "load 1 x3"),
        (["unload 4 bales onto aisle 3"], "unload 3 x4"),
        (["take 2 bales from the truck to aisle 3"], "unload 3 x2"),
        (["unload the truck", "aisle 4"], "unload 4 x2"),
        (["Leve estes três pedidos para o estande norte", "praça de alimentação, farmácia e livraria"], EACH),
        (["entrega da farmácia para o estande norte e a livraria"], "pharmacy>bookshop, pharmacy>north stand"),
        (["leve três pacotes da farmácia à livraria", "não, para o estande sul"], "pharmacy>south stand x3"),
        (["esvazie os corredores 2 e 3"], "load 2 x20, load 3 x20"),
        (["carregue 5 fardos do corredor 1 no caminhão"], "load 1 x5"),
        (["descarregue 4 fardos no corredor 3"], "unload 3 x4"),
        ([THREE, "no, the south stand"], "pharmacy>south stand x3"),
        ([THREE, "yes but make it four"], "pharmacy>north stand x4"),
        ([THREE, "thanks", "the bookshop instead of the pharmacy"], "bookshop>north stand x3"),
        ([THREE, "no, the bookshop", "to the bookshop"], "pharmacy>bookshop x3"),
        ([THREE, "also one from the bookshop"], "bookshop>north stand, pharmacy>north stand x3"),
        (["clear aisle 2", "no, aisle 3", "just 4 bales"], "load 3 x4"),
        (["clear aisle 9", "oops, aisle 1"], "load 1 x20"),
    ],
)
def test_the_tasks_are_those_that_were_said(talk, sentences, tasks):
    assert tasks_on(talk(*sentences)) == tasks


@pytest.mark.parametrize(
    ("sentences", "kind", "words"),
    [
        ([THESE], "clarify", "picked up"),
        (["take three parcels from the pharmacy and the bookshop to the charger"], "clarify", "You said 3"),
        (
            ["take the orders from the pharmacy and the bookshop to the charger and the food court"],
            "clarify",
            "Which goes",
        ),
        ([THREE + " tomorrow"], "clarify", "cannot wait"),
        (["courier 2, " + THREE + " and then dock"], "clarify", "one parcel"),
        (["courier 2, go to the bookshop, then " + THREE], "clarify", "one parcel"),
        (["take 10000 parcels from the pharmacy to the bookshop"], "refusal", "1 to 500"),
        (["load 50 bales from aisle 1"], "refusal", "only 20"),
        ([THREE + " using courier 1 and 7"], "refusal", "no robot"),
        (["don't " + THREE], "answer", "Nothing will be done"),
        (["finish the goal"], "answer", "No goal"),
    ],
)
def test_what_is_missing_or_impossible_is_said(talk, sentences, kind, words):
    shift = talk(*sentences)
    assert (shift.session.last_turn.kind, shift.card) == (kind, None)
    assert words in shift.session.last_turn.text


@pytest.mark.parametrize(
    ("sentences", "numbers"),
    [
        ([THREE + " using courier 1 and 2"], "12"),
        (["couriers 2, 3 and 4, " + THREE], "234"),
        (["leve três pacotes da farmácia para a livraria usando os entregadores 1 e 3"], "13"),
        ([THREE, "not courier 2"], "134"),
        ([THREE, "yes, using courier 1"], "1"),
    ],
)
def test_only_the_robots_that_were_allowed_are_in_the_envelope(talk, sentences, numbers):
    shift = talk(*sentences)
    assert shift.session.dialogue.proposal.envelope.robots == tuple(f"courier-{n}" for n in numbers)
    assert not shift.station.fleet.board.open


@pytest.mark.parametrize(
    "order",
    ["courier 2, deliver from the pharmacy to the bookshop", "load 2 bales from aisle 1 pile 3", "spot, visit A and B"],
)
def test_an_order_for_one_robot_or_pile_is_no_goal(talk, order):
    shift = talk(THREE, order)
    assert shift.card and not goal_on(shift)
    assert len({step.action.robot for step in shift.session.dialogue.proposal.steps}) == 1


@pytest.mark.parametrize(
    "reply",
    ["no, pile 4", "the other way round", "the pharmacy is closed", "is it the bookshop?", "cancel the goal", "hm"],
)
@pytest.mark.parametrize("order", [THREE, "load 3 bales from aisle 2"])
def test_no_card_outlives_what_may_be_a_correction(talk, order, reply):
    shift = talk(order, reply, "yes")
    shift.run(1)
    assert shift.sent == []


def test_the_stock_is_the_live_one(talk):
    shift = talk()
    shift.do("forklift-1", "load", aisle=2, pile=1)
    turn = shift.say("clear aisle 2")
    assert (tasks_on(shift), len(turn.actions)) == ("load 2 x19", 17)
    assert "2 of 19 tasks are left out" in turn.text


@pytest.mark.parametrize(
    "words", ["stop the goal", "pause the goal", "cancel the goal", "para a meta", "cancele a meta"]
)
def test_a_stop_reaches_the_crew_alone_and_before_the_loop_runs(talk, words):
    shift = talk(THREE + " using courier 1 and 2", "yes")
    shift.run(2)
    shift.session.send(Say(words))
    assert set(shift.halts) == {"courier-1", "courier-2"}


def test_a_stop_that_says_more_is_not_narrowed(talk, site):
    shift = talk(THREE + " using courier 1 and 2", "yes")
    assert shift.say("don't stop the goal").kind != "stopped"
    assert len(shift.say("stop the goal and everything else").actions) == len(site.robots)


def test_a_stopped_goal_is_told_of_and_finished(talk):
    shift = talk("load 3 bales from aisle 1", "yes")
    assert shift.run_until(lambda: shift.station.dispatcher.goals[0].done)
    assert shift.say("how is the goal going?").text.startswith("1 of 3 tasks are done")
    shift.say("pause the goal")
    shift.run(1)
    assert "2 left in warehouse" in shift.say("goal status").text
    shift.say("finish the goal")
    assert len(shift.session.dialogue.proposal.jobs) == 2
    shift.say("yes")
    shift.settle(0.25)
    assert shift.station.fleet.stock["warehouse"]["truck"] == 5


@pytest.mark.parametrize(("order", "last"), [(THREE, "hand_over"), ("load 3 bales from aisle 1", "drop")])
def test_a_load_that_is_aboard_is_finished_in_the_same_goal_and_nothing_twice(talk, order, last):
    shift = talk(order, "yes")
    assert shift.run_until(lambda: any(twin.body.carrying for twin in shift.station.world.twins.values()))
    shift.say("pause the goal")
    shift.run(1)
    assert "still has its load" in shift.say("how is the goal going?").text
    assert "load aboard" in shift.say("finish the goal").text
    shift.say("yes")
    shift.say("pause the goal")
    shift.run(1)
    shift.say("finish the goal")
    assert len(shift.session.dialogue.proposal.jobs) == 3
    work = shift.say("yes").work
    shift.settle(0.25)
    assert work.progress == "succeeded" and [name for _, name in shift.commands()].count(last) == 3
    assert shift.say("finish the goal").kind == "answer"


def test_the_goals_of_two_zones_both_keep_their_loads(talk):
    shift = talk(THREE, "yes", "load 2 bales from aisle 1", "yes")
    lift, twins = shift.twin("forklift-1"), shift.station.world.twins.values()
    assert shift.run_until(lambda: lift.body.carrying and sum(twin.body.carrying for twin in twins) > 1, 600, 0.5)
    laden = {twin.robot.id for twin in twins if twin.body.carrying}
    shift.say("stop")
    shift.run(1)
    assert shift.say("finish the goal").kind == "clarify"
    begun = set()
    for zone in ("mall", "warehouse"):
        shift.say(f"finish the goal in the {zone}")
        begun |= {job.robot for job in shift.session.dialogue.proposal.jobs if job.has_load}
    assert laden <= begun


def test_a_zone_takes_a_second_goal_while_the_first_runs(talk):
    shift = talk("load 2 bales from aisle 1", "yes", "load 2 bales from aisle 2", "yes")
    shift.settle(0.25)
    assert shift.station.fleet.stock["warehouse"]["truck"] == 6


@pytest.mark.parametrize(
    ("order", "robot", "tasks"),
    [
        ("courier 2, " + THREE, "courier-2", "pharmacy>north stand x3"),
        (THREE + " using courier 3", "courier-3", "pharmacy>north stand x3"),
        ("clear aisle 2 using the forklift", "forklift-1", "load 2 x20"),
        ("forklift, load 2 bales from aisle 1", "forklift-1", "load 1 x2"),
    ],
)
def test_several_tasks_for_one_robot_are_a_goal_for_it(talk, order, robot, tasks):
    shift = talk(order)
    assert (tasks_on(shift), shift.session.dialogue.proposal.envelope.robots) == (tasks, (robot,))


def test_a_drill_plays_a_goal(site, understanding):
    played = play(Drill(say=[THESE, "food court, pharmacy and bookshop", "yes"]), site, understanding)
    assert played.outcomes == (None, None, "succeeded")
    pickups = sorted(action.args["pickup"] for action in played.executed if action.skill == "deliver")
    assert pickups == ["bookshop", "food court", "pharmacy"]


def test_the_examples_use_the_sites_own_names_and_work(site_file, start_shift):
    first, last = '"ward seven" = { cell = [2, 3] }\n"food court" =', "laundry = { cell = [11, 3] }\ncharger = {"
    site = load_site(site_file(('"food court" =', first), ("charger = {", last)))
    understanding = Understanding(site)
    shift = start_shift(site, understanding=understanding)
    for code in ("en", "pt"):
        for example, tasks in zip(examples(site), ("ward seven>laundry x3", "load 1 x20"), strict=False):
            shift.say(example.render(understanding.catalogue(code)))
            assert tasks_on(shift) == tasks
    assert "finish the goal" in understanding.vocabulary()
