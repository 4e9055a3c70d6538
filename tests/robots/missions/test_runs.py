import pytest

from console.protocol.requests import CorrectStock, InjectFault, MarkStep, ResumeMission, Say, SetKeepOut, Stop
from memory.store import Store
from robots.core.action import Aborted
from robots.core.tree_view import outline

LIFT, PILE = "forklift-1", "aisle 2 pile 3"


def begin(shift):
    shift.order(LIFT, "move_pile_to_truck", aisle=2, pile=3)
    return shift.confirm().work


def stock(shift):
    assert shift.station.fleet.stock == shift.station.world.stock
    return [shift.station.fleet.stock["warehouse"][name] for name in (PILE, "truck")]


def resume(shift, robot=LIFT):
    assert shift.say("resume the mission").kind == "proposal", shift.session.last_turn.text
    work = shift.say("yes").work
    shift.settle(0.25)
    return work


def failing(shift, robot, command, times):
    twin, left = shift.twin(robot), iter(range(times))
    working = getattr(twin, f"do_{command}")

    def do(**args):
        yield
        if next(left, None) is not None:
            raise Aborted("it jammed")
        yield from working(**args)

    setattr(twin, f"do_{command}", do)


def test_a_pile_goes_to_the_truck_with_every_step_written_before_it_is_sent(shift):
    written = []
    shift.before_send = lambda robot, command: written.append(shift.journal("dispatched")[-1].detail["skill"])
    shift.order(LIFT, "move_pile_to_truck", aisle=2, pile=3)
    card = shift.card
    assert card.fallbacks == ("If a step fails: retry ×1, call you",)
    work = shift.confirm().work
    shift.run(1)
    running = [node.name for node in outline(shift.agent(LIFT).tree) if node.status == "running"]
    assert running[3:6] == ["each bale", "round 1", "park at the pile"]
    shift.settle(0.25)
    assert (work.progress, stock(shift), shift.twin(LIFT).body.cell) == ("succeeded", [0, 4], (12, 16))
    assert written == ["park", "take_bale", "park", "stack_bale"] * 2 + ["return_to_rest"]
    driven = [cell for _, command in shift.sent for cell in command.args.get("path", ())[1:]]
    assert tuple(driven) == card.routes[0].path[1:]
    assert f"{LIFT}: All of {PILE} is on the truck." in shift.said()
    assert shift.station.journal_writer.journal.unfinished() == []


def test_an_empty_pile_and_a_truck_too_full_for_all_of_it_are_refused(shift):
    shift.say("the truck has 19 bales")
    assert "room for 1 more on the truck" in shift.order(LIFT, "move_pile_to_truck", aisle=2, pile=3).text
    shift.say(f"{PILE} is empty")
    assert "no bale left" in shift.order(LIFT, "move_pile_to_truck", aisle=2, pile=3).text


def test_a_bale_on_the_forks_goes_first_and_the_card_warns_of_it(shift):
    shift.twin(LIFT).place(carrying=1)
    shift.order(LIFT, "move_pile_to_truck", aisle=2, pile=3)
    assert "already carries a bale" in shift.card.warnings[0]
    shift.confirm()
    shift.settle(0.25)
    assert stock(shift) == [0, 5]


@pytest.mark.parametrize("every_s", [pytest.param(2.3, marks=pytest.mark.full), 9.0])
def test_however_often_it_is_paused_no_work_is_done_twice(shift, every_s):
    work, pauses = begin(shift), 0
    while not shift.run_until(lambda: work.progress == "succeeded", every_s + 2.1 * (pauses % 2)):  # noqa: B023
        assert shift.say("pause").kind == "stopped"
        shift.run(0.3)
        pauses += 1
        assert not shift.twin(LIFT).body.moving and pauses < 150
        assert "continues at" in shift.say("resume the mission").text
        work = shift.say("yes").work
    assert pauses > 1 and stock(shift) == [0, 4] and len(shift.journal("stock")) == 4


def test_a_pause_reaches_the_driver_before_the_station_s_loop_runs(shift):
    begin(shift)
    shift.run(2)
    shift.session.send(Say("pause the forklift's mission"))
    assert shift.halts == [LIFT]


def test_a_plain_resume_lists_the_mission_and_takes_it_up(shift):
    begin(shift)
    shift.run(2)
    shift.say("stop")
    assert "Job 1: move all of aisle" in shift.say("resume").text
    work = shift.say("yes").work
    shift.settle(0.25)
    assert work.progress == "succeeded" and stock(shift) == [0, 4]


def test_it_parks_again_if_it_was_moved_while_paused(shift):
    begin(shift)
    shift.run_until(lambda: shift.commands()[-1:] == [(LIFT, "pick")])
    shift.send(Stop(LIFT))
    shift.do(LIFT, "goto", place="rest")
    assert resume(shift).progress == "succeeded" and stock(shift) == [0, 4]


@pytest.mark.parametrize(
    ("words", "paused"),
    [
        ("cancel the mission", False),
        ("abort the mission", False),
        ("cancel the forklift's mission", True),
        ("cancele a missão", True),
    ],
)
def test_a_cancelled_mission_stops_and_cannot_be_resumed(shift, words, paused):
    begin(shift)
    shift.run(2)
    if paused:
        shift.say("pause")
    assert shift.say(words).kind == "stopped" and LIFT in shift.halts
    assert shift.say("forklift, resume the mission").text == "No mission is paused."
    assert (shift.journal("job")[-1].who, shift.journal("job")[-1].detail["state"]) == ("supervisor", "cancelled")


def test_beside_another_order_s_card_a_cancel_only_pauses(shift):
    begin(shift)
    shift.run(2)
    shift.say("courier 1, dock")
    assert "is paused" in shift.say("cancel the mission").text and shift.card is None
    shift.say("resume the mission")
    assert "is cancelled" in shift.say("cancel the mission").text


def test_of_two_missions_none_is_cancelled_or_resumed_by_a_guess(shift):
    begin(shift)
    shift.order("courier-1", "closing_round")
    shift.confirm()
    shift.run(2)
    assert "Name the robot" in shift.say("cancel the mission").text
    assert shift.say("resume the mission").kind == "clarify"
    assert shift.say("resume the mission of courier 1").actions[0].robot == "courier-1"


def test_a_place_in_a_mission_cannot_be_made_up(shift):
    assert shift.order(LIFT, "move_pile_to_truck", aisle=2, pile=3, from_step="2.1.3").kind == "refusal"


def test_a_pause_and_the_stock_survive_a_restart(start_shift):
    first = start_shift(store=(store := Store()))
    first.send(CorrectStock("warehouse", PILE, 3))
    begin(first)
    first.run_until(lambda: stock(first) == [2, 3])
    first.send(Stop())
    second = start_shift(store=store)
    second.run(5)
    assert stock(second) == [2, 3] and second.sent == []
    second.send(ResumeMission(LIFT))
    second.confirm()
    second.settle()
    assert stock(second) == [0, 5] and second.journal("stock")[0].who == "supervisor"
    assert start_shift(store=store).agent(LIFT).scene().paused is None


def test_a_place_in_a_file_that_has_changed_is_dropped(with_mission, start_shift):
    first = start_shift(with_mission("steps:\n  - do: dock\n"), store=(store := Store()))
    first.order("courier-1", "errand")
    first.confirm()
    first.run(1)
    first.send(Stop())
    for body, kept in (("steps:\n  - do: dock\n", True), ("steps:\n  - do: relocalize\n  - do: dock\n", False)):
        assert bool(start_shift(with_mission(body), store=store).agent("courier-1").scene().paused) == kept


def test_a_round_that_the_card_did_not_show_needs_a_new_yes(shift):
    work = begin(shift)
    shift.run(1)
    shift.say(f"{PILE} has 3 bales")
    shift.settle(0.25)
    assert (work.progress, stock(shift)) == ("failed", [1, 4]) and "have changed" in str(work.reason)
    assert resume(shift).progress == "succeeded" and stock(shift) == [0, 5]


@pytest.mark.parametrize(
    ("jams", "answer", "progress"),
    [(1, None, "succeeded"), (2, True, "succeeded"), (2, False, "failed"), (3, True, "failed")],
)
def test_it_retries_and_then_calls_the_supervisor(shift, jams, answer, progress):
    failing(shift, LIFT, "pick", jams)
    work = begin(shift)
    shift.settle(0.25)
    if answer is not None:
        shift.run_until(lambda: False, 400, 2.0)
        assert work.progress == "running" and "see why it cannot take the top bale" in shift.said("clarify")[-1]
        shift.send(MarkStep(answer))
        shift.run(1)
        shift.settle(0.25)
    assert (work.progress, stock(shift)) == (progress, [0, 4] if progress == "succeeded" else [2, 2])


def test_a_retry_goes_round_an_obstacle_and_no_detour_is_proposed_after_it(shift):
    shift.order(LIFT, "move_pile_to_truck", aisle=2, pile=3)
    shift.station.world.obstacles.add(("warehouse", shift.card.routes[0].path[2]))
    work = shift.confirm().work
    shift.settle(0.25)
    assert work.progress == "succeeded" and shift.card is None


def test_a_mission_goes_round_a_cell_that_is_closed_meanwhile(with_mission, start_shift):
    shift = start_shift(
        with_mission("steps:\n  - {do: goto, with: {place: truck}}\n  - {do: goto, with: {place: rest}}\n")
    )
    shift.order(LIFT, "errand")
    closed = shift.card.routes[0].path[-2]
    work = shift.confirm().work
    shift.run(1)
    shift.send(SetKeepOut("warehouse", (closed,)))
    shift.settle(0.25)
    assert work.progress == "succeeded" and closed not in shift.sent[-1][1].args["path"]


def test_an_alternative_is_on_the_card_and_takes_the_step_s_place(with_mission, start_shift):
    body = "steps:\n  - do: relocalize\n    on_failure:\n      instead: {do: clear_costmap}\n  - do: reset_sensors\n"
    shift = start_shift(with_mission(body))
    failing(shift, "courier-1", "relocalize", 1)
    shift.order("courier-1", "errand")
    assert shift.card.fallbacks == ("If “relocalize” fails: instead clear the costmap",)
    shift.confirm()
    shift.settle(0.25)
    assert [name for _, name in shift.commands()] == ["relocalize", "clear_costmap", "reset_sensors"]


def test_a_step_that_depends_on_the_battery_is_on_the_card(with_mission, start_shift):
    shift = start_shift(
        with_mission("steps:\n  - {do: wait, with: {seconds: 3}}\n  - {do: dock, if: battery below 50}\n")
    )
    shift.order("courier-1", "errand")
    assert shift.card.fallbacks == ("If battery below 50: dock at the charger",)
    shift.confirm()
    shift.run(1)
    shift.twin("courier-1").set(battery=40)
    shift.settle(0.25)
    assert shift.twin("courier-1").body.charging


def test_a_repeat_ends_at_its_bound_and_the_card_warns(with_mission, start_shift):
    shift = start_shift(with_mission("steps:\n  - {do: relocalize, repeat: 3, while: not carrying}\n"))
    assert "ends after 3 rounds" in shift.order("courier-1", "errand").text
    shift.confirm()
    shift.settle(0.25)
    assert len(shift.sent) == 3


def test_a_courier_s_retry_continues_it_with_the_parcel_aboard(with_mission, start_shift):
    body = "steps:\n  - do: reset_sensors\n  - {do: deliver, with: {pickup: pharmacy, dropoff: bookshop}}\n"
    shift = start_shift(with_mission(body))
    shift.order("courier-2", "errand")
    shift.confirm()
    shift.run_until(lambda: shift.twin("courier-2").body.carrying)
    shift.send(InjectFault("courier-2", "controller"))
    shift.settle(0.25)
    shift.do("courier-2", "reset_controllers")
    shift.sent.clear()
    assert shift.do("courier-2", "retry_mission").progress == "succeeded"
    assert [name for _, name in shift.commands()] == ["follow", "hand_over"]


def test_only_a_plain_count_corrects_the_stock(shift):
    for words in (
        *("is the truck empty", "the truck is empty?", "the truck is not empty", "empty the truck", "pile 3 is empty"),
        *("the truck has room for 4 bales", "the truck has 21 bales", "the truck has 1.5 bales"),
        *("the truck has 3 more bales", "aisle 9 pile 3 is empty"),
    ):
        shift.say(words)
        assert shift.journal("stock") == [], words
        shift.say("no")
    for words, counts in (
        ("pile 3 in aisle 2 has only one bale", [1, 2]),
        ("correct the stock of the truck to 7", [1, 7]),
        ("the truck is empty", [1, 0]),
        ("corredor 2 pilha 3 tem quatro fardos", [4, 0]),
    ):
        shift.say(words)
        assert stock(shift) == counts, words
