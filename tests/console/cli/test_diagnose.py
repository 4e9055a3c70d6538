import pytest

from agents.incidents.findings import Brief
from agents.incidents.placeholder_robot import placeholder_scene
from agents.incidents.supervisor import Supervisor
from console.protocol.home import find_home
from console.station.lock import SiteLock
from memory.store import Store
from robots.core.clock import SystemClock
from robots.logs.read import read_recording
from tests.support.incident_cases import attempt
from tests.support.scripted_chat import ScriptedServer, ServerReply

LOG = """\
[INFO] [1700000000.0] [bt_navigator]: Begin navigating
[WARN] [1700000001.0] [base_driver]: front controller: no reply
[WARN] [1700000001.5] [base_driver]: front controller: no reply
[ERROR] [1700000002.0] [base_driver]: Motor controller timed out after 300 ms, wheels disabled token=hunter22
[ERROR] [1700000003.0] [controller_server]: Failed to make progress
"""


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "drive.log").write_text(LOG)
    return path


@pytest.fixture
def case(site, log):
    """The id of a stored case of the same incident."""
    (home := find_home()).create()
    supervisor = Supervisor(site, store := Store(home.store), SystemClock(), lambda message: None)
    brief = Brief(read_recording(log), placeholder_scene(site, "courier-1"))
    tried = [attempt("reset_controllers", recovered=True)]
    stored = supervisor.remember(brief, supervisor.diagnose(brief), tried, "recovered", "ana")
    store.close()
    return stored


def test_the_json_form_keeps_the_contract(cli, log):
    ran = cli("diagnose", log, "--json", "--no-memory")
    (answer,) = ran.lines
    assert (ran.status, ran.err, "topics" in answer) == (0, "", False)
    assert (answer["path"], answer["records"], answer["cause"]) == (str(log), 5, "drive_fault")
    assert (answer["contributing"], answer["precedents"]) == ([], [])
    assert answer["actions"][0] == {"skill": "reset_controllers", "args": {}}
    assert set(answer["evidence"][0]) == {"time", "level", "source", "message", "count"}
    assert answer["evidence"][0]["time"].startswith("2023-11-14T22:13:2")
    assert 0 < answer["confidence"] <= 1 and answer["ms"] > 0
    assert not find_home().store.exists()


def test_a_model_is_used_without_holding_the_memory_and_its_absence_is_said(cli, log, case):
    def refusal(heard):
        with SiteLock(find_home()):
            return ServerReply("no such model", status=404)

    assert cli("diagnose", log, "--json").lines[0]["notices"][-1] == "No language model was used."
    found = {"cause": "drive_fault", "evidence": ["front controller: no reply"], "summary": "Mute.", "confidence": 0.6}
    with ScriptedServer(ServerReply(tools=(("report", found),)), refusal) as server:
        flags = "--backend", "openai", "--model", "tiny", "--base-url", server.base_url("openai")
        (answer,) = cli("diagnose", log, "--json", *flags).lines
    assert (answer["by_model"], answer["confidence"], len(server.requests)) == (["Analyst"], 0.6, 3)
    assert answer["actions"][0]["skill"] == "reset_controllers"
    assert any(notice.startswith("Solver: tiny failed") and "no such model" in notice for notice in answer["notices"])


def test_the_human_form_fits_the_terminal_and_shows_no_secret(cli, log, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    out = cli("diagnose", log).out
    assert "Drive fault" in out and "1. reset the controllers" in out and "matched by words" in out
    assert "hunter22" not in out
    assert max(map(len, out.splitlines()[1:])) <= 80


def test_one_bad_file_does_not_lose_the_others(cli, log, tmp_path):
    (empty := tmp_path / "empty.log").touch()
    ran = cli("diagnose", empty, log, tmp_path / "absent.log", log, "--json")
    assert (ran.status, len(ran.lines), len(ran.err.splitlines())) == (2, 2, 2)


def test_the_plan_is_for_the_named_robot(cli, log):
    assert cli("diagnose", log, "--json", "--robot", "spot-1").lines[0]["actions"][0]["skill"] == "inspect"
    for wrong in (("--robot", "spot-9"), ("--window", "0"), ("--window", "nan")):
        assert cli("diagnose", log, *wrong).status == 2


def test_a_store_that_cannot_be_opened_costs_only_the_memory(cli, log):
    (home := find_home()).create()
    home.store.write_text("not a database")
    (answer,) = cli("diagnose", log, "--json").lines
    assert answer["cause"] == "drive_fault" and "without past cases" in answer["notices"][-2]
    assert cli("memory", "list").status == 2


def test_a_correction_from_the_shell_changes_the_next_diagnosis_until_it_is_retired(cli, log, case):
    def answer(*flags):
        (line,) = cli("diagnose", log, "--json", *flags).lines
        return line["cause"], line["actions"][0]["skill"], [precedent["case"] for precedent in line["precedents"]]

    assert answer() == ("drive_fault", "reset_controllers", [case])
    assert "named by" in cli("memory", "correct", case[:6], "--cause", "lidar", "--remedy", "relocalize").out
    assert answer() == ("sensor_fault", "relocalize", [case])
    assert answer("--no-memory") == ("drive_fault", "reset_controllers", [])
    assert cli("memory", "retire", case).out == f"Retired case {case}.\n"
    assert answer() == ("drive_fault", "reset_controllers", [])


def test_cases_are_listed_searched_and_shown(cli, case):
    assert case in cli("memory", "list").out
    assert [found["id"] for found in cli("memory", "search", "front", "controller", "--json").lines] == [case]
    missed = cli("memory", "search", "giraffe")
    assert missed.out == "No case matches.\n" and "by words" in missed.err
    assert "reset controllers, retry mission: recovered" in cli("memory", "show", case).out
    assert "hunter22" not in str(Store(find_home().store).rows("FROM cases"))


def test_cases_move_between_homes(cli, case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("memory", "export", "cases.parquet").status == 0
    monkeypatch.setenv("WATCHFLOOR_HOME", str(tmp_path / "elsewhere"))
    assert cli("memory", "import", "cases.parquet").out == "1 added, 0 updated, 0 already known.\n"
    assert cli("memory", "import", "cases.parquet", "--json").lines[0]["unchanged"] == 1


def test_preferences_are_kept_from_the_shell(cli):
    assert cli("memory", "prefer", "no", "announcements", "in", "the", "pharmacy").out.startswith("Kept")
    assert cli("memory", "prefer", "--json").lines[0]["place"] == "pharmacy"
    assert cli("memory", "prefer", "be nice").status == 2
