from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from agents.incidents.analysis import Analysis, Evidence
from agents.incidents.analyst.analyst import Analyst
from agents.incidents.findings import Brief
from agents.incidents.placeholder_robot import placeholder_scene
from agents.incidents.supervisor import Supervisor
from backends.errors import InputError
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.core.recording import Level, LogRecord, Recording
from tests.support.incident_cases import attempt, brief_of, skills
from tests.support.incident_talk import talk_of


@pytest.fixture
def trace():
    return []


@pytest.fixture
def store():
    yield (store := Store())
    store.close()


@pytest.fixture
def supervisor(site, store, trace):
    return Supervisor(site, store, SimulatedClock(), trace.append)


def test_each_message_between_the_agents_is_traced(site, supervisor, trace):
    diagnosis = supervisor.diagnose(brief_of(site, "controller", incident=7))
    assert (diagnosis.analysis.cause, skills(diagnosis.plan)[0]) == (
        "drive_fault",
        ["reset_controllers", "retry_mission"],
    )
    assert [m.receiver for m in trace[::2]] == [m.sender for m in trace[1::2]] == ["Analyst", "Archivist", "Solver"]
    assert all(m.incident == 7 and 0 < len(m.text) <= 38 and "\n" not in m.text for m in trace)
    assert all(m.ms is not None for m in trace[1::2])
    assert [call.name for call in trace[-1].tools] == list(diagnosis.plan.modules)


def test_an_outcome_changes_the_next_plan_also_after_a_restart(site, tmp_path):
    brief, store = brief_of(site, "controller", incident=1), Store(tmp_path / "store.duckdb")
    first = Supervisor(site, store, SimulatedClock(), lambda message: None)
    tried = [attempt("reset_controllers", recovered=False), attempt("reset_sensors", recovered=True)]
    case = first.remember(brief, first.diagnose(brief), tried, "recovered", "ana")
    store.close()
    later = Supervisor(site, store := Store(tmp_path / "store.duckdb"), SimulatedClock(), lambda message: None)
    diagnosis = later.diagnose(brief_of(site, "controller", incident=2))
    assert [precedent.case for precedent in diagnosis.recall.precedents] == [case]
    assert skills(diagnosis.plan)[0] == ["reset_sensors", "retry_mission"]
    assert later.diagnose(brief_of(site, "people")).recall.precedents == ()
    store.close()


def test_with_no_store_there_is_no_memory(site, trace):
    supervisor, brief = Supervisor(site, None, SimulatedClock(), trace.append), brief_of(site, "sensor")
    diagnosis = supervisor.diagnose(brief)
    assert supervisor.remember(brief, diagnosis, [], "declined", "ana") is None
    assert "Archivist" not in {message.receiver for message in trace}
    assert supervisor.prefer("no announcements", "ana") == "Not kept: memory is off."
    assert "not stored" in str(supervisor.follow_up(talk_of("rate it 3"), brief, diagnosis, "ana").lines[0])


def test_a_broken_store_costs_only_the_memory(site, supervisor, store):
    store.rows("DROP TABLE cases")
    diagnosis = supervisor.diagnose(brief_of(site, "sensor"))
    assert skills(diagnosis.plan)[0][0] == "reset_sensors"
    assert "cannot be read" in diagnosis.notices[0] and "cannot be read" in supervisor.warm()[0]


def test_a_quiet_log_does_not_make_a_robot_in_trouble_healthy(site, supervisor, trace):
    assert supervisor.diagnose(brief_of(site)).plan.attempts == ()
    assert supervisor.diagnose(brief_of(site, trouble="help")).analysis.cause == "unknown"
    assert supervisor.diagnose(brief_of(site, "sensor", battery=12)).analysis.contributing == ("power",)
    trace.clear()
    silent = supervisor.diagnose(brief_of(site, connected=False))
    assert (silent.analysis.cause, skills(silent.plan)[0]) == ("network", ["inspect", "retry_mission"])
    assert [message.receiver for message in trace].count("Analyst") == 2


def test_evidence_that_the_recording_does_not_hold_is_dropped(site, supervisor, monkeypatch):
    real, invented = (Evidence(0.0, Level.ERROR, "base_driver", text) for text in ("no reply", "wheel on fire"))
    monkeypatch.setattr(Analyst, "analyse", lambda *given: Analysis("drive_fault", 0.9, "", (invented, real)))
    diagnosis = supervisor.diagnose(brief_of(site, "controller"))
    assert diagnosis.analysis.evidence == (real,)
    assert "does not hold" in diagnosis.notices[0]


def test_a_second_look_keeps_the_onset_and_asks_what_else_has_worked(site, supervisor, trace):
    brief = brief_of(site, "controller", incident=1)
    first = supervisor.diagnose(brief)
    later = replace(brief, recording=Recording(brief.recording.name), alert="help", failed=first.plan.attempts[:1])
    second = supervisor.diagnose(later)
    assert second.analysis.signature == first.analysis.signature
    assert "reset_controllers" not in str(skills(second.plan))
    assert "what else has worked?" in [message.text for message in trace]


def test_no_correction_talks_an_emergency_stop_away(site, supervisor):
    pressed = [LogRecord(1.0, Level.ERROR, "safety", "Emergency stop button pressed")]
    brief = replace(brief_of(site), recording=Recording("courier-1", pressed))
    for text in ("it was actually the motor", "it was a false alarm", "the fix was to reset the controllers"):
        supervisor.follow_up(talk_of(text), brief, supervisor.diagnose(brief), "ana")
        used = {skill for steps in skills(supervisor.diagnose(replace(brief, incident=9)).plan) for skill in steps}
        assert used <= {"inspect", "escalate"}


def test_incidents_run_side_by_side(site, supervisor):
    def handle(number):
        brief = brief_of(site, ("controller", "sensor")[number % 2], incident=number)
        diagnosis = supervisor.diagnose(brief)
        return diagnosis.analysis.cause, supervisor.remember(brief, diagnosis, [], "declined", "ana")

    with ThreadPoolExecutor(4) as pool:
        causes, cases = zip(*pool.map(handle, range(12)), strict=True)
    assert causes == ("drive_fault", "sensor_fault") * 6
    assert len(set(cases)) == supervisor.memory_call("list", {})["total"] == 12


def test_a_site_with_no_delivery_robot_still_has_a_stand_in(site):
    lab = replace(site, robots={"spot-1": site.robots["spot-1"]})
    brief = Brief(brief_of(site, "localization").recording, placeholder_scene(lab))
    plan = Supervisor(lab, None, SimulatedClock(), lambda message: None).diagnose(brief).plan
    assert skills(plan)[0] == ["relocalize", "retry_mission"]
    assert placeholder_scene(lab, "SPOT-1").robot.id == "spot-1"
    with pytest.raises(InputError, match="Did you mean `spot-1`"):
        placeholder_scene(lab, "spot1")
