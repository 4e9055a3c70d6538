"""A workspace's job through the real station, with a kind that the product has never heard of."""

import ast
import random
import re
from pathlib import Path

import pytest

from agents.dispatch.workcells.round_allocator import FRESH_STARTS, TRIES
from agents.language.parser.builtin import Understanding
from agents.trace import OBJECTION
from backends.errors import InputError
from console.protocol.codec import EVENTS, decode, encode
from console.protocol.events import Traced
from robots.loader.site import load_site

ORDER = "sort the pegs by colour"
ROOT = Path(__file__).parents[4]
WORDS = []
"""Every rail has the same names, and their lexicon takes longer to build than a test to run."""


class Cell:
    def __init__(self, shift):
        self.shift, self.rail, self.runs = (
            shift,
            shift.station.world.workspaces["rail"],
            shift.station.dispatcher.workcells.runs,
        )

    def start(self, order=ORDER):
        assert self.shift.say(order).kind == "proposal", self.shift.session.last_turn.text
        return self.shift.say("yes").work

    def run(self, order=ORDER):
        work = self.start(order)
        self.shift.settle()
        self.shift.run(0.2)
        return work.progress

    @property
    def sorted(self):
        return not self.rail.look().unmet("peg")

    def talk(self, topic=None):
        messages = (event.message for event in self.shift.events if isinstance(event, Traced))
        return [f"{m.sender} → {m.receiver}: {m.text}" for m in messages if topic in (None, m.topic)]

    def alerts(self):
        return [(alert.robot, alert.text) for alert in self.shift.station.health.board.listed()]

    def moves(self, peg):
        return [(robot, c.name) for robot, c in self.shift.sent if c.args.get("peg") == peg]


@pytest.fixture
def cell(crane_site_file, start_shift):
    def make(*given, unasked=False, **more):
        site = load_site(crane_site_file(*given, **more))
        if not WORDS:
            WORDS.append(Understanding(site))
        return Cell(start_shift(site, unasked=unasked, understanding=WORDS[0]))

    return make


def test_one_card_shows_the_shares_and_nothing_moves_before_the_yes(cell):
    shift = cell().shift
    turn = shift.say(ORDER)
    shift.run(2)
    assert (shift.card.goal, shift.card.workspace) == ("Goal: sort the pegs by colour (4 tasks)", "rail")
    assert shift.card.steps == (
        "crane-1: put red 1 in its hole; put red 2 in its hole; hands 1 to crane-2",
        "crane-2: hands 1 to crane-1; hands 2 to crane-3",
        "crane-3: put blue 1 in its hole; put blue 2 in its hole; hands 1 to crane-2",
    )
    assert "crane-1: put red 1, 2 in its hole; hands blue " in turn.text
    assert "crane-2: hands red 1 to crane-1; hands blue 1, 2 to crane-3" in turn.text
    assert shift.sent == []


def test_what_is_out_of_reach_is_handed_over_and_the_robots_say_so(cell):
    rail = cell(unasked=True)
    assert rail.run() == "succeeded" and rail.sorted and not rail.alerts()
    assert rail.moves("red 1") == [(f"crane-{n}", move) for n in (3, 2, 1) for move in ("lift", "lower")]
    asked = "crane-3 → crane-2: Will you take red 1 over at spot 6? It is out of the reach of crane-3."
    assert rail.talk().count(asked) == 1
    assert any(line.startswith("crane-3 → Dispatcher: I claim task 1") for line in rail.talk())
    assert rail.shift.said("success") == ["The fleet has finished: sort the pegs by colour. All 4 tasks are done."]
    assert rail.shift.say(ORDER).text == "That is done already: sort the pegs by colour."


def test_every_command_is_journalled_before_it_is_sent(cell):
    rail = cell()
    shift, unwritten = rail.shift, []
    shift.before_send = lambda robot, command: unwritten.append(len(shift.sent) >= len(shift.journal("dispatched")))
    rail.run()
    assert unwritten and not any(unwritten)
    assert len(shift.journal("dispatched")) == len(shift.journal("result")) == len(shift.sent)
    assert {entry.detail["skill"] for entry in shift.journal("dispatched")} == {"lift", "lower", "make_way"}


def test_a_move_for_two_waits_for_a_helper_and_others_wait_for_it(cell):
    rail = cell(more="lid = 2")
    assert rail.run() == "succeeded"
    assert sorted(name for _, name in rail.shift.commands()[:3]) == ["rest", "steady", "unlid"]
    assert any("Help me with task 1: steady lid." in line for line in rail.talk())


@pytest.mark.parametrize("seed", range(4))
def test_items_that_cross_on_single_spots_never_lock_each_other_in(cell, seed):
    places = random.Random(seed).choices([-3, -1, 0, 1, 4, 7, 8, 9, 11], k=6)
    rail = cell({f"{colour} {n}": at for n, (colour, at) in enumerate(zip(["red", "blue"] * 3, places, strict=True))})
    assert rail.run() == "succeeded" and rail.sorted


def test_moves_that_clash_are_made_in_turn(cell):
    rail = cell({"red 1": 0, "blue 1": 9})
    rail.rail.change(clashes=(("crane-1", "crane-3"),))
    assert rail.run() == "succeeded"
    assert [robot for robot, name in rail.shift.commands() if name != "rest"] == ["crane-1"] * 2 + ["crane-3"] * 2
    assert "crane-3 → crane-1: You first: task 2 waits. Their ropes would cross." in rail.talk()


def test_a_robot_that_finds_no_motion_objects_and_another_takes_over(cell):
    rail = cell({"blue 1": 7})
    rail.rail.change(unplannable=(("crane-3", "blue 1"),), file=rail.rail.now.file | {"holes": {"blue": 5}})
    rail.shift.run(0.1)
    assert rail.run() == "succeeded"
    assert rail.talk(OBJECTION) == ["crane-3 → Dispatcher: I object to task 1. No motion was found."]
    assert rail.moves("blue 1") == [("crane-2", "lift"), ("crane-2", "lower")]


def test_new_plans_are_bounded_and_then_comes_an_alert(cell):
    rail = cell({"red 1": 0, "blue 1": 9}, unasked=True)
    rail.rail.change(unplannable=(("crane-1", "red 1"),))
    assert rail.run() == "failed"
    assert len(rail.talk(OBJECTION)) == TRIES * (FRESH_STARTS + 1)
    assert rail.alerts() == [("crane-1", "gave up the goal. No new plan has helped. No motion was found.")]
    assert "Not done: put red 1 in its hole. No motion was found." in rail.shift.said("notice")
    assert rail.rail.look().pegs["blue 1"] == 10


def test_a_move_that_fails_is_tried_again(cell):
    rail = cell({"red 1": 0})
    rail.rail.slips = 1
    assert rail.run() == "succeeded"
    assert rail.talk(OBJECTION) == ["crane-1 → Dispatcher: I object to task 1. It could not lift: the peg slipped."]


def test_a_robot_s_word_that_it_is_done_counts_for_nothing(cell):
    rail = cell({"red 1": 0})
    rail.shift.twin("crane-1").do_lower = lambda peg, at: rail.shift.twin("crane-1").pause(0.1)
    assert rail.run() == "failed" and not rail.sorted


def test_the_judge_has_the_last_word_over_the_list_of_tasks(cell, monkeypatch):
    rail = cell({"red 1": 0})
    work = rail.start()
    monkeypatch.setattr(type(rail.rail.now), "tasks", lambda look, job: ())
    rail.shift.settle()
    assert work.progress == "failed" and "red 1 is not in its hole." in rail.shift.said("failure")[0]


def test_what_comes_undone_is_done_again(cell):
    rail = cell()
    work = rail.start()
    rail.shift.run_until(lambda: rail.runs["rail"].board.facts["red 2"].status == "done")
    rail.rail.put("red 2", 1)
    rail.shift.settle()
    assert work.progress == "succeeded" and len(rail.moves("red 2")) == 4


def test_a_contact_halts_them_all_with_an_alert(cell):
    rail = cell(unasked=True)
    work = rail.start()
    rail.shift.run_until(lambda: rail.shift.sent)
    rail.rail.change(contacts=1)
    rail.shift.run(1)
    assert work.progress == "failed" and set(rail.shift.halts) == {"crane-1", "crane-2", "crane-3"}
    assert "touched" in rail.alerts()[0][1]


@pytest.mark.parametrize("ticks", (0, 1, 2, 3, 7, 8))
def test_nothing_is_sent_after_a_stop_whenever_it_comes_and_the_goal_can_be_finished(cell, ticks):
    rail = cell()
    work = rail.start()
    rail.shift.run(0.1 * ticks)
    assert rail.shift.say("stop").kind == "stopped"
    sent, pegs = len(rail.shift.sent), rail.rail.look().pegs
    rail.shift.run(2)
    assert (len(rail.shift.sent), rail.rail.look().pegs, work.progress) == (sent, pegs, "cancelled")
    assert rail.run("finish the goal") == "succeeded" and rail.sorted


def test_a_stop_of_one_halts_its_round_and_the_others_do_what_they_can(cell):
    rail = cell({"red 1": 0, "blue 1": 9}, unasked=True)
    work, shift = rail.start(), rail.shift
    shift.run_until(lambda: ("crane-3", "lower") in shift.commands())
    shift.say("stop crane-3")
    sent = len(shift.sent)
    shift.run(0.1)
    assert "crane-1" in shift.halts
    shift.settle()
    assert {robot for robot, _ in shift.sent[sent:]} == {"crane-1", "crane-2"}
    assert (work.progress, rail.rail.look().pegs, rail.alerts()) == ("failed", {"red 1": -2, "blue 1": "crane-3"}, [])
    assert "Still in hand: blue 1 with crane-3." in shift.said("notice")
    assert "Lift the hold on crane-3." in shift.say("finish the goal").text
    shift.say("yes")
    shift.settle()
    assert rail.sorted


def test_a_stopped_robot_that_may_be_in_the_way_is_asked_for_when_the_goal_is_finished(cell):
    rail = cell({"red 1": 0})
    rail.rail.change(unplannable=(("crane-1", "red 1"),))
    rail.start()
    rail.shift.say("stop crane-2")
    rail.shift.settle()
    assert "Lift the hold on crane-2." in rail.shift.say("finish the goal").text


def test_a_robot_on_hold_stays_so_if_the_job_can_do_without(cell):
    rail = cell({"red 1": 0})
    rail.shift.say("stop crane-3")
    assert rail.run() == "succeeded"
    assert rail.shift.agent("crane-3").link.held and "crane-3" not in dict(rail.shift.commands())


def test_a_robot_that_falls_silent_in_a_move_ends_the_goal(cell):
    rail = cell()
    work = rail.start()
    rail.shift.run_until(lambda: rail.shift.agent("crane-2").link.state().busy)
    rail.shift.twin("crane-2").set(connected=False)
    sent = len(rail.shift.sent)
    rail.shift.settle()
    assert (work.progress, len(rail.shift.sent)) == ("failed", sent)
    assert "crane-2 is not known to be at rest." in rail.shift.said("failure")[0]


def test_no_robot_of_the_workspace_takes_a_single_order_meanwhile(cell):
    rail = cell()
    rail.start()
    assert "A goal is under way in rail" in rail.shift.order("crane-1", "lift", peg="red 2").text


def test_a_yes_to_a_card_whose_tasks_have_changed_sends_nothing(cell):
    rail = cell()
    rail.shift.say(ORDER)
    rail.rail.put("red 2", -2)
    rail.shift.run(0.2)
    assert rail.shift.say("yes").text.startswith("Things changed") and not rail.shift.station.fleet.board.open


def test_what_no_robot_reaches_is_left_out_with_the_reason(cell):
    rail = cell({"red 1": 20, "red 2": 0})
    assert "Left out: put red 1 in its hole. It is out of the reach of crane-3." in rail.shift.say(ORDER).text
    assert rail.shift.say("without crane-1").kind == "refusal"


def test_a_task_that_waits_for_one_that_is_left_out_is_not_promised(cell):
    turn = cell({"red 1": 0}, more="lid = 20").shift.say(ORDER)
    assert turn.kind == "refusal"
    assert "Left out: put red 1 in its hole. It must wait for: lift the lid." in turn.text


def test_what_the_card_left_out_is_not_done_even_if_it_comes_within_reach_and_raises_no_alert(cell):
    rail = cell({"red 1": 20, "red 2": 0}, unasked=True)
    rail.start()
    rail.rail.put("red 1", 1)
    rail.shift.settle()
    rail.shift.run(1)
    assert (rail.rail.look().pegs, rail.alerts()) == ({"red 1": 1, "red 2": -2}, [])
    assert rail.shift.said("failure")[0].endswith("The rest was left out on the card.")
    assert rail.run() == "succeeded" and rail.sorted


def test_questions_about_things_are_answered_from_the_view(cell):
    rail = cell({"red 1": 1, "red 2": -2, "blue 1": 9})
    rail.rail.put("blue 1", "crane-3")
    rail.shift.run(0.2)
    for question, answer in {
        "where is Red 1?": "red 1 lies 2.24 m from crane-1.",
        "where's red 2": "red 2 is at red hole.",
        "which crane has blue 1?": "blue 1 is in the hand of crane-3.",
        "what is crane-3 holding?": "blue 1 in hand",
        "how many pegs are left?": "That is still to do: sort the pegs by colour.\nred 1 is not in its hole.",
    }.items():
        assert answer in rail.shift.say(question).text, question
    assert "lies" not in rail.shift.say("can crane-1 lift red 1?").text


def test_the_view_from_above_travels_over_the_socket(cell):
    update = cell().shift.station.fleet_update()
    assert len(update.workspaces["rail"].things) == 4 and decode(encode(update), EVENTS) == update


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ('workspace = "rail.toml"', 'map = "rail.toml"', "zones.rail.workspace: it is missing"),
        ('"rail.toml"', '"gone.toml"', "zones.rail.workspace: there is no file"),
        ("workspace =", "cell_m = 1\nworkspace =", "zones.rail.cell_m: a workspace has none"),
        ('kind = "crane"', 'kind = "drone"', "kinds here: crane, drone"),
        ("robots.crane-3", "robots.crane-9", "does not say where crane-9 stands"),
    ],
)
def test_a_site_that_names_its_workspace_wrongly_is_told_why(crane_site_file, old, new, error):
    (path := crane_site_file()).write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=re.escape(error)):
        load_site(path)


def test_no_layer_above_the_kinds_knows_of_arms():
    """Neither by an import, nor by the kind's name or a skill's in a name or a string."""
    own = re.compile(r"(?<![a-z])(arms?|mujoco|gripper|pour|wipe)(?![a-z])", re.IGNORECASE)
    shared = [
        ROOT / "robots" / name for name in ("core/workspace.py", "loader/zones.py", "sim/world.py", "sim/simulator.py")
    ]
    paths = [*(ROOT / "agents/dispatch").rglob("*.py"), *(ROOT / "agents/dialogue").rglob("*.py"), *shared]
    paths += (ROOT / "console").rglob("*.py")
    assert [
        str(p) for p in paths if own.search(text := p.read_text()) and own.search(ast.unparse(ast.parse(text)))
    ] == []
