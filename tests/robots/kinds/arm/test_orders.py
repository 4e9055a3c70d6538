"""Orders for one arm, in words, through the check, the card and the yes."""

import pytest

from agents.language.parser.language import load_languages
from robots.kinds.arm import KIND
from robots.loader.site import load_site


@pytest.fixture
def at(mujoco, start_shift, example_site):
    return lambda name: start_shift(example_site(name))


def state(shift):
    return shift.station.world.workspaces["bench"].look().state


def do(shift, words):
    turn = shift.say(words)
    assert turn.kind == "proposal", turn.text
    work = shift.say("yes").work
    shift.settle()
    return work


def test_every_skill_is_described_in_portuguese():
    words = {word for s in KIND.skills for word in (s.name, s.summary, *(argument.name for argument in s.arguments))}
    assert words - load_languages(None, [KIND])["pt"].replies.keys() == set()


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "words", "skill", "args"),
    [
        ("sort-cubes", "arm-1, pick up the red cube", "pick", {"thing": "red cube"}),
        ("sort-cubes", "braço 1, pegue o cubo vermelho", "pick", {"thing": "red cube"}),
        ("clear-table", "arm-1 place the mug in spot 1", "place", {"thing": "mug", "onto": "spot 1"}),
        ("clear-table", "arm 1, sweep the crumbs into the dustpan", "wipe", {"thing": "crumb", "into": "pan"}),
        ("clear-table", "arm-2, draw back", "wait", {}),
        ("clear-table", "arm-2, get out of the way", "wait", {}),
        ("unboxing", "arm-1, hold the box steady", "hold", {"thing": "box"}),
        ("unboxing", "braço 2, abra a caixa", "open", {"thing": "box"}),
        ("drink", "braço 2, segure o copo sobre o tapete", "hold", {"thing": "cup", "over": "mat"}),
    ],
)
def test_a_skill_is_proposed_and_nothing_moves_before_the_yes(at, name, words, skill, args):
    shift = at(name)
    turn = shift.say(words)
    assert (turn.kind, [(a.skill, a.args) for a in turn.actions]) == ("proposal", [(skill, args)])
    shift.run(1)
    assert shift.sent == []


@pytest.mark.full
@pytest.mark.parametrize("words", ["hold", "arm-1 hold", "hold it", "hold the arms", "arm-1, wait", "braço 1, segura"])
def test_hold_and_wait_with_no_thing_are_still_stops(at, words):
    assert at("unboxing").say(words).kind == "stopped"


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "words", "said"),
    [
        ("clear-table", "arm-2, pick up the mug", "Within reach of: arm-1."),
        ("clear-table", "arm-1, pick up the crumbs", "too small to grip"),
        ("clear-table", "arm-1, put the mug on the shelf", "There is no area “shelf”"),
        ("clear-table", "arm-1, pick up the mug, then pick up the sponge", "arm-1 is holding mug"),
        ("clear-table", "arm-1, open the mug", "mug has no lid"),
        ("unboxing", "arm-1, pick up the blue part", "blue part is inside box, which is shut"),
        ("unboxing", "arm-1, pick up the box", "but not carried"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(at, name, words, said):
    turn = at(name).say(words)
    assert turn.kind == "refusal"
    assert said in turn.text


@pytest.mark.full
def test_a_thing_is_handed_over_by_single_orders(at):
    shift = at("clear-table")
    do(shift, "arm-1, pick up the mug")
    assert shift.twin("arm-1").state().carrying == 1
    do(shift, "arm-1, put it on spot 1")
    assert do(shift, "arm-2, put the mug on the tray").progress == "failed"
    assert "would collide with arm-1" in " ".join(shift.said())
    do(shift, "arm-1, draw back")
    assert do(shift, "arm-2, put the mug on the tray").progress == "succeeded"
    assert state(shift).bench.areas["tray"].outside_m(state(shift).poses["mug"].point) < 0


@pytest.mark.full
def test_one_arm_holds_while_another_pours(at):
    shift = at("drink")
    do(shift, "arm-2, hold the cup over the mat")
    do(shift, "arm-1, pour the ice into the cup")
    assert all(state(shift).is_inside(f"ice {n}", "cup") for n in (1, 2, 3))


@pytest.mark.full
def test_a_stop_halts_an_arm_in_mid_air_with_its_load(at):
    shift = at("clear-table")
    do(shift, "arm-1, pick up the mug")
    shift.say("arm-1, put it on spot 1")
    shift.say("yes")
    shift.run(1.0)
    assert shift.twin("arm-1").state().moving
    where = state(shift).poses["mug"].point
    shift.say("stop")
    shift.run(0.6)
    assert not shift.agent("arm-1").link.halting
    shift.run(5)
    assert state(shift).held == {"arm-1": "mug"}
    assert state(shift).poses["mug"].point == pytest.approx(where, abs=0.02)


@pytest.mark.full
def test_a_yes_covers_the_cube_that_the_card_named_and_questions_find_it(at):
    shift = at("sort-cubes")
    shift.say("arm-4, pick up red cube 8")
    shift.say("yes")
    assert "For arm-5, that is red cube 8." in shift.say("arm-5, pick up the red cube").text
    shift.settle()
    shift.say("yes")
    shift.settle()
    assert state(shift).held == {"arm-4": "red cube 8"}
    assert "For arm-5, that is red cube 3." in shift.session.last_turn.text
    shift.say("no")
    for question in ("who has the red cube?", "where are the red cubes?"):
        assert shift.say(question).text.startswith("red cube 8 is in the hand of arm-4.\nred cube 1 lies")
    assert shift.say("onde está o cubo vermelho 8?").text == "red cube 8 está na mão de arm-4."


@pytest.mark.full
def test_a_job_beside_another_order_is_not_dropped_in_silence(at):
    shift = at("sort-cubes")
    for words in ("arm-1 sort the cubes and arm-2 draw back", "arm-2 draw back then sort the cubes"):
        assert shift.say(words).text == "A job is ordered by itself: sort the cubes by colour."


@pytest.mark.full
def test_a_bench_with_no_jobs_offers_none(mujoco, start_shift, scene, example_site):
    (site := scene().path.with_name("site.toml")).write_text(example_site("unboxing").path.read_text())
    told = start_shift(load_site(site)).say("what can you do?").text
    assert "pick" in told and "Together" not in told
