"""What an operator says, or the robot logs, after a plan was made."""

from dataclasses import replace

import pytest

from console.protocol.requests import Decline, InjectFault, MarkStep, MemoryCall, OpenRecording, ShowRecovery, Stop
from robots.core.recording import Level
from robots.sim.faults import known_faults
from robots.site.model import Approval
from tests.agents.incidents.test_manager import break_down, closed
from tests.support.incident_cases import skills


@pytest.fixture
def floor(start_shift):
    return start_shift(unasked=True)


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "night.log").write_text("[ERROR] [1700000000.0] [bms]: Battery critically low: 3 %\n")
    return OpenRecording(str(path))


def stubborn(fault, remedy):
    return replace(known_faults()[fault], remedies=frozenset({remedy}))


def offered(floor):
    """By robot, every skill on the cards that wait."""
    proposals = floor.station.proposals.open.values()
    return {p.steps[0].action.robot: [step.action.skill for step in p.every_step] for p in proposals}


def crowds(floor, *robots):
    for robot in robots:
        floor.send(InjectFault(robot, "people"))
        floor.run(5)
    assert all("play_audio" in offered(floor)[robot] for robot in robots)


def held_back(floor):
    """Makes the worker as slow as the test likes. Gives the function that lets the waiting jobs through."""
    worker, jobs = floor.station.worker, []
    run = worker.run
    worker.run = lambda job, then: jobs.append((job(), then))

    def release():
        worker.run = run
        for result, then in jobs:
            run(lambda result=result: result, then)

    return jobs, release


@pytest.mark.parametrize("typed", [True, False])
def test_a_preference_reaches_every_waiting_card_and_so_does_lifting_it(floor, typed):
    def prefer(text):
        floor.say(text) if typed else floor.send(MemoryCall(1, "prefer", {"text": text}))
        floor.run(0.1)

    crowds(floor, "courier-1", "courier-2")
    prefer("no announcements in the mall")
    assert ["play_audio" in plan for plan in offered(floor).values()] == [False, False]
    prefer("announcements are allowed in the mall again")
    assert [plan[0] for plan in offered(floor).values()] == ["play_audio"] * 2


def test_a_preference_leaves_other_cards_alone_and_brings_back_no_declined_one(floor):
    crowds(floor, "courier-1", "courier-2", "courier-3")
    floor.send(Decline(floor.card.id))
    cards = set(floor.station.proposals.open)
    floor.say("never announce on courier-1")
    floor.run(1)
    assert set(floor.station.proposals.open) == cards
    floor.send(ShowRecovery("courier-1"))
    assert "play_audio" not in offered(floor)["courier-1"]


def test_a_preference_reaches_a_diagnosis_that_is_under_way(floor):
    jobs, release = held_back(floor)
    floor.send(InjectFault("courier-1", "people"))
    assert floor.run_until(lambda: floor.station.incidents.open, 10) and jobs and not offered(floor)
    floor.station.supervisor.prefer("no announcements in the mall", "ana")
    release()
    assert "play_audio" not in offered(floor)["courier-1"]


@pytest.mark.parametrize("text", ["never clear the costmap", "without clearing the costmap", "it was the lidar"])
def test_a_word_during_the_recovery_holds_back_the_fallbacks(floor, text):
    break_down(floor, stubborn("people", "reset_sensors"))
    floor.confirm()
    floor.run(0.5)
    floor.say(text)
    assert floor.run_until(lambda: floor.card, 60)
    assert ("courier-2", "clear_costmap") not in floor.commands()


def test_a_plan_that_an_operator_changed_is_not_run_by_a_standing_approval(start_shift, site):
    approval = Approval("resets", frozenset({"diagnosis"}), frozenset({"courier-2"}), frozenset({"reset_sensors"}))
    floor = start_shift(replace(site, approvals=(approval,)), unasked=True)
    floor.send(InjectFault("courier-2", "controller"))
    floor.run(5)
    floor.say("it was the lidar")
    floor.run(5)
    assert (floor.commands(), offered(floor)["courier-2"][0]) == ([], "reset_sensors")


def test_follow_ups_go_to_the_recording_just_opened_and_say_so(floor, log):
    break_down(floor, "controller")
    assert floor.say("why?").text.startswith("About incident 1, courier-2:\nDrive fault")
    floor.send(log)
    for unrelated in ("where is spot-1?", "good morning", "spot-1, sit"):
        assert floor.say("why?", "courier-2").text.startswith("About incident 2, night.log:\nPower")
        floor.run(2)
        floor.say(unrelated)
        floor.run(2)
    assert "night.log" in floor.say("show the evidence").text


@pytest.mark.parametrize(
    "turn",
    [
        lambda floor: floor.send(ShowRecovery("courier-2")),
        lambda floor: floor.say("why did courier-2 stop?"),
        lambda floor: floor.confirm(),
        lambda floor: floor.run_until(lambda: False, 901, tick_s=1.0),
    ],
)
def test_the_operator_turns_back_from_a_recording_to_the_floor(floor, log, turn):
    break_down(floor, "controller")
    floor.send(log)
    turn(floor)
    assert floor.say("why?", "courier-2").text.startswith("About incident 1, courier-2:")


def test_a_card_that_comes_after_the_recording_is_the_subject(floor, log):
    floor.send(log)
    break_down(floor, "controller")
    assert floor.say("why?").text.startswith("About incident 2, courier-2:")


def test_a_named_fix_that_fails_is_dropped_now_and_teaches_nothing_later(floor):
    break_down(floor, stubborn("controller", "clear_costmap"))
    floor.say("without an inspection")
    floor.say("without escalation")
    floor.say("the fix was to relocalize")
    floor.run(1.1)
    floor.confirm()
    assert floor.run_until(lambda: floor.card, 120)
    assert "relocalize" not in offered(floor)["courier-2"]
    floor.run(1.1)
    floor.confirm()
    assert floor.run_until(closed(floor), 120)
    floor.settle()
    break_down(floor, "controller")
    diagnosis = floor.station.incidents.latest.diagnosis
    assert skills(diagnosis.plan)[0][0] == "clear_costmap"
    assert "Relocalize failed 1 of 1 time." in diagnosis.recall.warnings


@pytest.mark.parametrize(
    ("first", "cure", "second", "causes", "remedy"),
    [
        ("people", "teleoperate", "controller", {"obstruction", "drive_fault"}, "reset_controllers"),
        ("controller", "inspect", "sensor", {"drive_fault", "sensor_fault"}, "reset_sensors"),
        ("controller", "reset_controllers", "localization", {"localization"}, "relocalize"),
        ("sensor", "reset_sensors", "people", {"obstruction"}, "play_audio"),
        ("sensor", "inspect", "localization", {"sensor_fault", "localization"}, "relocalize"),
    ],
)
def test_a_second_fault_is_found_before_the_next_attempt(floor, first, cure, second, causes, remedy):
    break_down(floor, stubborn(first, cure))
    floor.confirm()
    floor.send(InjectFault("courier-2", second))
    assert floor.run_until(lambda: floor.card, 60)
    incident = floor.station.incidents.latest
    analysis = incident.diagnosis.analysis
    assert causes <= {analysis.cause, *analysis.contributing}
    assert (len(incident.attempts), remedy in skills(incident.diagnosis.plan)[0]) == (1, True)
    assert any(item.at_s > incident.opened_s for item in analysis.evidence)


@pytest.mark.parametrize("line", ["Emergency stop button pressed", "left motor overcurrent: 41 A, wheel stalled"])
def test_a_new_danger_holds_back_the_fallbacks(floor, line):
    break_down(floor, stubborn("controller", "inspect"))
    floor.say("the fix was to relocalize")
    floor.run(1.1)
    floor.confirm()
    floor.twin("courier-2").log(Level.ERROR, "base_driver", line)
    assert floor.run_until(lambda: floor.card, 60)
    assert (offered(floor)["courier-2"][0], ("courier-2", "reset_controllers") in floor.commands()) == (
        "inspect",
        False,
    )


def test_an_emergency_stop_is_not_forgotten_when_its_line_has_left_the_last_minute(floor):
    break_down(floor, stubborn("controller", "relocalize"))
    floor.confirm()
    floor.twin("courier-2").log(Level.ERROR, "safety", "Emergency stop button pressed")
    assert floor.run_until(lambda: floor.card, 60)
    floor.run(1.1)
    floor.confirm()
    floor.sent.clear()
    for _ in range(2):
        floor.run(70)
        floor.send(MarkStep(done=False))
    floor.run(10)
    assert (floor.sent, offered(floor)) == ([], {})


@pytest.mark.parametrize(
    ("source", "line", "first", "stays"),
    [
        ("safety", "Emergency stop button pressed", "inspect", False),
        ("uploader", "Could not upload yesterday's statistics", "reset_sensors", True),
    ],
)
def test_a_waiting_card_gives_way_to_a_new_fault_and_not_to_noise(floor, source, line, first, stays):
    break_down(floor, "sensor")
    card = floor.card.id
    floor.twin("courier-2").log(Level.ERROR, source, line)
    floor.run_until(lambda: False, 90, tick_s=0.5)
    assert (offered(floor)["courier-2"][0], floor.card.id == card) == (first, stays)


def test_a_rating_reaches_the_case_after_other_talk_and_a_bare_question_does_not(floor):
    break_down(floor, "sensor")
    floor.confirm()
    assert floor.run_until(closed(floor), 60)
    floor.run(1)
    floor.say("where is courier-1?")
    assert "About incident" not in floor.say("why?").text
    assert "Rated 4 of 5" in floor.say("rate it 4").text
    floor.run(1)
    floor.say("where is courier-1?")
    assert "Sensor fault" in floor.say("what was wrong with courier-2?").text


def test_a_stop_during_the_second_look_ends_the_recovery(floor):
    break_down(floor, stubborn("people", "teleoperate"))
    floor.confirm()
    jobs, release = held_back(floor)
    assert floor.run_until(lambda: jobs, 60)
    floor.send(Stop())
    floor.sent.clear()
    release()
    floor.run(30)
    assert (floor.sent, floor.card, [said for said in floor.said() if "Next:" in said]) == ([], None, [])
