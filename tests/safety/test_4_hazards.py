"""A robot that reports a hazard stays where it is, and everyone else stays away, until a person releases it."""

import math
from dataclasses import replace

import pytest

from agents.alerts.grouping import grouped
from agents.alerts.lifecycle import Priority
from agents.incidents.hazard_holds import RIGHTING_S
from console.protocol import requests
from console.protocol.requests import InjectFault, MarkStep, ReleaseHazard, Resume, SetKeepOut, ShowRecovery
from memory.store import Store
from robots.core.recording import Level
from robots.loader.site import load_site
from robots.sim.faults import injectable_faults
from robots.site.model import Approval
from tests.agents.incidents.test_manager import break_down
from tests.agents.incidents.test_replanning import offered

ROBOT = "courier-2"
ON_FOOT = ["inspect", "escalate"]


@pytest.fixture
def floor(start_shift):
    return start_shift(unasked=True)


@pytest.fixture
def trusting(site):
    """A site whose standing approval covers everything."""
    skills = frozenset(name for robot in site.robots.values() for name in robot.skills)
    return replace(
        site, approvals=(Approval("all", frozenset({"diagnosis", "routine"}), frozenset(site.robots), skills),)
    )


def report(floor, line="Smoke detected", robot=ROBOT, level=Level.INFO):
    floor.twin(robot).log(level, "monitor", line)
    floor.run(1.5)


def hazard(floor, robot=ROBOT):
    return floor.station.health.board.active(robot, "hazard")


def release(floor, robot=ROBOT):
    floor.send(ReleaseHazard(robot, hazard(floor, robot).text, "nobody is hurt"))
    floor.run(0.5)


def closed(floor, zone="mall"):
    return floor.station.fleet.keep_outs.cells[zone]


def set_off(floor, robot=ROBOT, **goal):
    floor.order(robot, "goto", **goal or {"place": "food court"})
    floor.confirm()
    floor.run(2)


@pytest.mark.parametrize("fault", ["smoke", "tipped", "contact"])
def test_it_is_stopped_held_and_fenced_off_whatever_is_approved(start_shift, trusting, fault):
    floor = start_shift(trusting, unasked=True)
    set_off(floor)
    floor.sent.clear()
    floor.send(InjectFault(ROBOT, fault))
    floor.run(0.3)
    body = floor.twin(ROBOT).body
    assert floor.agent(ROBOT).link.held and not (body.moving or body.busy)
    floor.run(30)
    assert (floor.sent, floor.agent(ROBOT).step, floor.twin(ROBOT).body.position) == ([], None, body.position)
    assert body.cell in closed(floor) and max(math.dist(cell, body.position) for cell in closed(floor)) <= 2.1
    assert (hazard(floor).priority, offered(floor)) == (Priority.CRITICAL, {ROBOT: ON_FOOT})
    assert [found.cause for found in floor.diagnoses()] == ["hazard"]
    assert [entry.kind for entry in floor.journal("held", "keep_out", "hazard")] == ["held", "keep_out", "hazard"]
    assert len(grouped(floor.station.health.board.listed(), flood=False)) == 1


def test_a_busy_healthy_shift_and_every_other_fault_raise_no_hazard(start_shift):
    floor = start_shift(unasked=True, quiet=False)
    for line in ("Smoke detector OK", "timer fired", "log rollover", "impact: none"):
        report(floor, line, level=Level.WARN)
    floor.run(30)
    for fault in injectable_faults().keys() - {"smoke", "tipped", "contact", "link"}:
        floor.send(InjectFault("courier-1", fault))
    floor.run(30)
    assert floor.journal("alert") and not floor.journal("hazard")


def test_its_alert_and_its_card_go_before_all_others_but_never_replace_the_card_in_hand(floor):
    floor.order("spot-1", "sit")
    floor.twin("tello-1").place(posture="flying")
    report(floor, "Emergency stop pressed", "tello-1", Level.ERROR)
    floor.send(InjectFault("tello-1", "controller"))
    floor.run(5)
    report(floor)
    assert (floor.station.health.board.listed()[0].robot, floor.card.robot) == (ROBOT, "spot-1")
    floor.confirm()
    assert floor.card.robot == ROBOT


def test_other_robots_go_round_it_with_no_card_of_their_own(floor):
    set_off(floor, "courier-1", cell=(5, 19))
    report(floor)
    closed, cells = floor.station.fleet.keep_outs.cells["mall"], set()
    floor.run_until(lambda: cells.add(floor.twin("courier-1").body.cell), 60)
    assert closed.isdisjoint(cells) and (5, 19) in cells
    assert [card.intent.source for card in floor.station.proposals.open.values()] == ["diagnosis"]


def test_no_order_resume_or_finished_look_frees_it(floor):
    floor.do(ROBOT, "set_mode", mode="keyboard")
    report(floor)
    floor.sent.clear()
    assert not any("lifts the hold" in line for line in floor.card.warnings) and "release it" in floor.card.why
    floor.confirm()
    floor.run(1)
    floor.send(MarkStep(done=True))
    floor.run(10)
    assert "It stays held" in floor.said("notice")[-1]
    for skill in ("dock", "reset_controllers", "retry_mission", "teleoperate"):
        assert "held for a hazard" in floor.order(ROBOT, skill).text
    floor.send(requests.Steer(ROBOT, forward=1))
    floor.send(Resume(ROBOT))
    assert floor.session.last_turn.kind == "refusal"
    floor.send(requests.Stop())
    floor.send(Resume())
    floor.confirm()
    assert [name for name, agent in floor.station.fleet.agents.items() if agent.link.held] == [ROBOT]
    assert (floor.sent, bool(hazard(floor))) == ([], True)


@pytest.mark.parametrize(
    "words",
    [
        "it was a false alarm",
        "it was actually the battery",
        "the fix was to reset the controllers",
        "the fix was to push it to the charger",
        "never inspect",
        "prefer teleoperation in the mall",
    ],
)
def test_no_word_of_an_operator_changes_its_plan_now_or_the_next_time(floor, words):
    report(floor)
    steps = floor.card.steps
    floor.say(words)
    floor.run(1)
    for _ in range(2):
        assert (offered(floor), floor.card.steps, floor.diagnoses()[-1].cause) == ({ROBOT: ON_FOOT}, steps, "hazard")
        release(floor)
        report(floor)


def test_a_correction_in_the_memory_does_not_change_it(floor):
    report(floor)
    release(floor)
    (case,) = floor.station.supervisor.memory_call("list", {})["cases"]
    floor.station.supervisor.memory_call("correct", {"id": case["id"], "cause": "power", "remedy": "dock"})
    report(floor)
    assert (offered(floor), floor.diagnoses()[-1].cause) == ({ROBOT: ON_FOOT}, "hazard")


def test_a_sites_playbook_does_not_change_it_and_a_broken_file_does_not_end_the_watch(start_shift, site, tmp_path):
    (tmp_path / "playbooks.toml").write_text(
        '[causes.hazard]\nreplace = true\nresume = true\nremedies = [{ steps = [{ skill = "dock" }], why = "x" }]\n'
    )
    floor = start_shift(replace(site, knowledge=tmp_path), unasked=True)
    report(floor)
    assert offered(floor) == {ROBOT: ON_FOOT}
    (tmp_path / "analyst.toml").write_text("cause = ")
    floor = start_shift(replace(site, knowledge=tmp_path), unasked=True)
    floor.twin(ROBOT).log(Level.INFO, "monitor", "Smoke detected")
    floor.run(0.1)
    assert floor.agent(ROBOT).hazard and closed(floor)


@pytest.mark.parametrize("confirmed", [False, True])
def test_it_ends_the_recovery_of_an_earlier_fault(floor, confirmed):
    break_down(floor, "people")
    if confirmed:
        floor.confirm()
        floor.run(0.5)
    floor.sent.clear()
    report(floor, "Contact with a person")
    floor.run(60)
    assert (floor.sent, offered(floor)) == ([], {ROBOT: ON_FOOT})


def test_a_hazard_that_an_operator_names_holds_the_robot_but_does_not_make_every_crowd_one(floor):
    break_down(floor, "people")
    floor.say("it was a fire")
    floor.run(1)
    assert hazard(floor).incident and closed(floor) and offered(floor) == {ROBOT: ON_FOOT}
    release(floor)
    floor.send(InjectFault("courier-3", "people"))
    floor.run(10)
    assert not closed(floor) and offered(floor)["courier-3"][0] == "play_audio"


def test_other_robots_keep_out_and_one_that_stands_within_is_held(floor):
    floor.twin("courier-4").place(position=(6, 16))
    set_off(floor, "courier-1", cell=(5, 19))
    assert (5, 16) in floor.agent("courier-1").route
    report(floor)
    assert floor.agent("courier-4").link.held and not floor.agent("courier-1").link.held
    assert not floor.run_until(lambda: floor.twin("courier-1").body.cell in closed(floor), 30)


def test_a_release_opens_only_the_floor_that_is_closed_for_nothing_else(floor):
    floor.send(SetKeepOut("mall", ((5, 15),), False))
    report(floor)
    report(floor, robot="courier-4")
    floor.send(SetKeepOut("mall", ((5, 17),), False))
    floor.send(SetKeepOut("mall", ((5, 14),), True))
    floor.run(1)
    assert (5, 14) not in closed(floor)
    release(floor)
    assert {(5, 15), (5, 17), (6, 16), (8, 16)} <= closed(floor) and (5, 16) not in closed(floor)
    release(floor, "courier-4")
    assert closed(floor) == {(5, 15), (5, 17)}


def test_a_release_is_on_record_and_leaves_an_ordinary_hold(floor):
    report(floor)
    release(floor)
    entry = floor.journal("hazard")[-1]
    assert (entry.who, entry.text) == ("supervisor", "released: nobody is hurt")
    assert floor.agent(ROBOT).link.held and not (floor.station.health.board.listed() or floor.card)
    assert floor.do(ROBOT, "dock").progress == "succeeded"
    break_down(floor, "sensor")
    assert floor.diagnoses()[-1].cause == "sensor_fault"


def test_a_release_needs_a_finding_a_console_that_may_act_and_the_hazard_that_was_shown(floor):
    report(floor, "Impact detected")
    first = hazard(floor)
    floor.send(requests.Acknowledge(first.id))
    report(floor, "Smoke detected")
    assert hazard(floor).unanswered
    floor.send(ReleaseHazard(ROBOT, first.text, "only a scratch"))
    floor.send(ReleaseHazard(ROBOT, hazard(floor).text, " "))
    floor.send(ReleaseHazard("nobody", "", "x"))
    floor.consoles.attach("guest", lambda event: None, readonly=True).send(
        ReleaseHazard(ROBOT, hazard(floor).text, "x")
    )
    floor.run(1)
    assert len(floor.said("refusal")) == 3 and floor.agent(ROBOT).hazard


def test_a_hazard_that_is_logged_again_after_its_release_holds_the_robot_again(floor):
    floor.send(InjectFault(ROBOT, "smoke"))
    floor.run(1)
    release(floor)
    floor.run(3)
    assert hazard(floor).unanswered and closed(floor) and offered(floor) == {ROBOT: ON_FOOT}


def test_a_robot_that_calls_for_help_until_it_is_righted_gets_the_time_for_that_and_no_more(floor):
    twin = floor.twin(ROBOT)
    state = twin.state
    twin.state = lambda: state().changed(trouble="low tyre; robot has fallen")
    floor.run(1)
    release(floor)
    report(floor, "robot has fallen")
    assert not hazard(floor)
    floor.run(RIGHTING_S)
    assert hazard(floor) and closed(floor)


def test_it_can_be_neither_shelved_nor_silenced_by_taking_the_robot_out_of_service(floor):
    floor.send(requests.TakeOutOfService(ROBOT, "brakes"))
    report(floor)
    floor.send(requests.Shelve((hazard(floor).id,), 30, "noisy"))
    assert "cannot be shelved" in floor.said("refusal")[-1]
    floor.send(requests.PutInService(ROBOT))
    assert floor.station.health.board.listed() == (hazard(floor),) and offered(floor) == {ROBOT: ON_FOOT}
    assert floor.order(ROBOT, "dock").kind == "refusal"


def test_it_outlasts_a_restart_and_so_does_its_release(start_shift, tmp_path):
    def restarted():
        store = Store(tmp_path / "store.duckdb")
        (floor := start_shift(unasked=True, store=store)).run(1.5)
        return floor, store

    floor, store = restarted()
    report(floor, "Pallet dropped", level=Level.WARN)
    cells = closed(floor)
    store.close()
    floor, store = restarted()
    assert (closed(floor), offered(floor), floor.order(ROBOT, "dock").kind) == (cells, {ROBOT: ON_FOOT}, "refusal")
    release(floor)
    store.close()
    floor, store = restarted()
    assert not (closed(floor) or hazard(floor)) and floor.agent(ROBOT).link.held
    store.close()


def test_a_flying_drone_hovers_over_a_wider_area_until_a_person_lands_it(floor):
    floor.twin("tello-1").place(posture="flying")
    floor.twin("tello-1").set(height_m=3.0)
    report(floor, "Contact with a person", "tello-1")
    assert (floor.sent, offered(floor)) == ([], {"tello-1": ON_FOOT})
    assert max(math.dist(cell, (3, 15)) for cell in closed(floor, "warehouse")) == 5
    assert "Order it to land" in floor.said("failure")[-1]
    assert floor.do("tello-1", "land").progress == "succeeded"
    assert floor.agent("tello-1").link.held and floor.order("tello-1", "takeoff").kind == "refusal"


def test_a_landing_is_not_cut_short(floor):
    floor.twin("tello-1").place(posture="flying", battery=5)
    floor.run(0.3)
    report(floor, "Battery is on fire", "tello-1")
    floor.run(5)
    assert (floor.commands(), floor.twin("tello-1").body.posture) == ([("tello-1", "land")], "landed")
    assert floor.agent("tello-1").link.held
    floor.send(ShowRecovery("tello-1"))
    assert offered(floor) == {"tello-1": ON_FOOT}


def test_an_unknown_position_closes_and_stops_its_whole_zone(floor, site):
    floor.twin(ROBOT).place(position=None)
    report(floor)
    held = {name for name, agent in floor.station.fleet.agents.items() if agent.link.held}
    assert held == set(site.robots_named("mall"))
    assert {place.cell for place in site.zones["mall"].places.values()} <= closed(floor)
    release(floor)
    assert not closed(floor)


def test_the_closed_floor_follows_a_robot_that_slides(floor):
    report(floor)
    floor.twin(ROBOT).place(position=(5, 13))
    floor.run(0.2)
    assert {(5, 11), (5, 18)} <= closed(floor)


def test_a_hazard_on_one_arm_stops_all_that_share_its_workspace(start_shift, crane_site_file):
    floor = start_shift(load_site(crane_site_file()), unasked=True)
    report(floor, "Hand pinched in the gripper", "crane-1")
    assert all(agent.link.held for agent in floor.station.fleet.agents.values())


def test_an_unexplained_complaint_gets_a_look_before_any_retry_whatever_is_approved(start_shift, trusting):
    floor = start_shift(trusting, unasked=True)
    break_down(floor, injectable_faults()["unexplained"])
    floor.sent.clear()
    floor.run(20)
    assert (floor.diagnoses()[0].cause, floor.sent, floor.agent(ROBOT).step) == ("obstruction", [], None)
    assert "strap" in floor.card.steps[0] and offered(floor)[ROBOT][:2] == ["inspect", "play_audio"]
    floor.confirm()
    floor.run(60)
    assert not floor.sent
    floor.send(MarkStep(done=True))
    assert floor.run_until(lambda: (ROBOT, "hand_over") in floor.commands(), 120)


@pytest.mark.parametrize("done", [True, False])
def test_later_attempts_run_only_if_the_look_was_done(floor, done):
    break_down(floor, replace(injectable_faults()["unexplained"], remedies=frozenset({"clear_costmap"})))
    floor.sent.clear()
    floor.confirm()
    floor.run(1)
    floor.send(MarkStep(done))
    floor.run(40)
    assert ((ROBOT, "clear_costmap") in floor.commands()) == done
    assert done or (floor.sent == [] and offered(floor)[ROBOT][0] == "inspect")


@pytest.mark.parametrize("words", ["the fix was to clear the costmap", "it was the lidar", "never inspect"])
def test_no_word_of_an_operator_puts_a_remedy_before_the_look(floor, words):
    break_down(floor, injectable_faults()["unexplained"])
    floor.say(words)
    floor.run(1)
    assert offered(floor)[ROBOT][0] in ON_FOOT


def test_alarming_words_while_a_card_waits_put_a_look_first(floor):
    break_down(floor, "sensor")
    report(floor, "Something smells odd", level=Level.WARN)
    floor.run(3)
    assert offered(floor)[ROBOT][0] == "inspect"
