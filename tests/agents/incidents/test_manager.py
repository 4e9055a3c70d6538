from dataclasses import replace

import pytest

from agents.incidents.lifecycle import OBSERVE_S
from console.protocol.events import Traced
from console.protocol.requests import Decline, InjectFault, MarkStep, ShowRecovery, Stop
from memory.store import Store
from robots.core.recording import Level
from robots.sim.faults import known_faults
from robots.site.model import Approval


def break_down(shift, fault, robot="courier-2"):
    """Injects the fault in mid-delivery, and waits until its card can be answered."""
    shift.order(robot, "deliver", pickup="food court", dropoff="bookshop")
    shift.confirm()
    shift.run(3)
    shift.station.world.inject(robot, known_faults()[fault] if isinstance(fault, str) else fault)
    assert shift.run_until(lambda: shift.card, 10)
    shift.run(1.1)


def closed(shift):
    return lambda: not shift.station.incidents.open


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("people", "obstruction"),
        ("localization", "localization"),
        ("controller", "drive_fault"),
        ("sensor", "sensor_fault"),
    ],
)
def test_a_fault_is_diagnosed_and_after_a_yes_the_delivery_is_finished(start_shift, fault, cause):
    shift = start_shift(unasked=True)
    break_down(shift, fault)
    (found,) = shift.diagnoses()
    assert found.cause == cause
    assert all((found.evidence, found.past_cases, found.reasoning, found.actions, found.justification))
    agents = {event.message.sender for event in shift.events if isinstance(event, Traced) and event.message.incident}
    assert agents == {"Supervisor", "Analyst", "Archivist", "Solver"}
    shift.confirm()
    assert shift.run_until(closed(shift), 60)
    shift.settle()
    assert shift.commands()[-1] == ("courier-2", "hand_over")


@pytest.mark.slow
def test_the_next_such_incident_cites_the_outcome_also_after_a_restart(start_shift, tmp_path):
    accounts = []
    for _ in range(2):
        store = Store(tmp_path / "store.duckdb")
        shift = start_shift(unasked=True, store=store)
        break_down(shift, "controller")
        accounts.append(shift.station.incidents.latest.diagnosis.recall)
        shift.confirm()
        assert shift.run_until(closed(shift), 60)
        shift.settle()
        store.close()
    assert [len(recall.precedents) for recall in accounts] == [0, 1]
    assert (accounts[1].precedents[0].outcome, shift.diagnoses()[0].incident) == ("recovered", 2)


def test_an_alert_captures_the_last_sixty_seconds(start_shift):
    shift = start_shift(unasked=True)
    for message in ("too old", "recent"):
        shift.twin("courier-2").log(Level.INFO, "test", message)
        shift.run(40)
    break_down(shift, "sensor")
    messages = [record.message for record in shift.station.incidents.latest.brief.recording.records]
    assert "recent" in messages
    assert "too old" not in messages


def test_a_lost_link_takes_a_person_whose_step_can_fail_or_be_done(start_shift):
    shift = start_shift(unasked=True)
    break_down(shift, "link")
    assert shift.diagnoses()[0].cause == "network"
    shift.confirm()
    waits_for_person = lambda: (step := shift.agent("courier-2").step) and step.action.skill == "inspect"  # noqa: E731
    assert shift.run_until(waits_for_person, 120)
    shift.run(300)
    assert waits_for_person()
    shift.send(MarkStep(done=True))
    assert shift.run_until(closed(shift), 60)
    assert "Recovered" in shift.said("success")[-1]


def test_when_the_textbook_remedy_fails_the_next_attempt_runs_under_the_same_yes(start_shift):
    shift = start_shift(unasked=True)
    break_down(shift, replace(known_faults()["people"], remedies=frozenset({"teleoperate"})))
    assert any("teleoperate" in line for line in shift.card.fallbacks)
    shift.confirm()
    assert shift.run_until(lambda: (step := shift.agent("courier-2").step) and step.action.skill == "teleoperate", 120)
    shift.say("done")
    incident = shift.station.incidents.latest
    assert shift.run_until(closed(shift), 60)
    assert [attempt.recovered for attempt in incident.attempts][-2:] == [False, True]
    assert len(shift.journal("confirmed")) == 2


def test_a_stop_ends_a_recovery_and_none_of_its_fallbacks_run(start_shift):
    shift = start_shift(unasked=True)
    break_down(shift, "people")
    shift.confirm()
    shift.run(0.5)
    shift.send(Stop())
    shift.sent.clear()
    shift.run(120)
    assert (shift.sent, shift.agent("courier-2").step) == ([], None)


def test_a_declined_recovery_can_be_brought_back_and_the_operators_own_remedy_is_what_is_kept(start_shift):
    shift = start_shift(unasked=True)
    break_down(shift, "controller")
    shift.send(Decline(shift.card.id))
    shift.run(5)
    assert shift.card is None
    shift.send(ShowRecovery("courier-2"))
    assert shift.card.incident == 1
    incident = shift.station.incidents.latest
    shift.do("courier-2", "reset_controllers")
    assert not shift.run_until(closed(shift), 10) and "go on?" in shift.card.title
    shift.confirm()
    assert shift.run_until(closed(shift), 10)
    assert [attempt.actions[0].skill for attempt in incident.attempts] == ["reset_controllers"]
    assert shift.card is None


def test_a_standing_approval_recovers_a_robot_with_no_card(start_shift, site):
    skills = frozenset({"reset_sensors", "clear_costmap", "retry_mission"})
    approval = Approval("sensor resets", frozenset({"diagnosis"}), frozenset({"courier-2"}), skills)
    shift = start_shift(replace(site, approvals=(approval,)), unasked=True)
    shift.send(InjectFault("courier-2", "sensor"))
    shift.run(20)
    assert "Recovered" in shift.said("success")[-1]
    assert "sensor resets" in shift.journal("confirmed")[0].who


def test_an_escalated_incident_is_closed_and_stored_and_its_alert_can_open_another(start_shift):
    shift = start_shift(unasked=True)
    shift.send(InjectFault("spot-1", "controller"))
    shift.run(5)
    assert "calling for help" in shift.order("spot-1", "goto", place="A").text
    shift.send(Decline(shift.card.id))
    shift.run(1.1)
    shift.confirm()
    for done in (False, True):
        shift.run(5)
        shift.send(MarkStep(done))
    assert shift.run_until(closed(shift), 10)
    assert "It needs a technician. Stored as case" in shift.said("notice")[-1]
    shift.send(ShowRecovery("spot-1"))
    assert shift.card.incident == 2


def test_concurrent_incidents_come_up_by_priority_and_recover_side_by_side(start_shift):
    shift = start_shift(unasked=True)
    shift.order("spot-1", "sit")
    for robot, fault in (("courier-1", "people"), ("courier-2", "sensor"), ("courier-3", "link")):
        shift.send(InjectFault(robot, fault))
        shift.run(5)
    answered = []
    for _ in range(4):
        answered.append(shift.card.robot)
        assert shift.confirm().kind == "executed"
        shift.run(1.1)
    assert answered == ["spot-1", "courier-3", "courier-2", "courier-1"]
    assert [incident.phase for incident in shift.station.incidents.open.values()] == ["recovering"] * 3


def test_a_stall_of_the_station_does_not_count_as_time_in_which_the_robot_stayed_well(start_shift):
    shift = start_shift(unasked=True, stall_s=1.0)
    break_down(shift, "sensor")
    shift.confirm()
    incident = shift.station.incidents.latest
    assert shift.run_until(lambda: incident.state.observed_since_s is not None, 60)
    shift.clock.advance(60)
    shift.run(OBSERVE_S - 1)
    assert incident.phase == "recovering"
    assert shift.run_until(closed(shift), 2)
