import json
from dataclasses import replace

import pytest

from agents.incidents.supervisor import Supervisor
from backends.errors import InputError
from memory.cases import Cases
from memory.store import Store
from robots.core.action import Action
from robots.core.clock import SimulatedClock
from tests.support.incident_cases import case_of


@pytest.fixture
def memory(site):
    """Makes a site's memory that holds the given cases, with every reply passed through JSON."""
    stores = []

    def make(*cases):
        stores.append(store := Store())
        Cases(store).put(cases)
        supervisor = Supervisor(site, store, SimulatedClock(), lambda message: None)
        return lambda operation, **arguments: json.loads(json.dumps(supervisor.memory_call(operation, arguments)))

    yield make
    for store in stores:
        store.close()


def test_list_pages_from_the_newest_and_filters(memory):
    cases = [case_of("inspect", at_s=float(n), robot=f"courier-{n % 2}") for n in range(5)]
    call = memory(*cases)
    page = call("list", limit=2, offset=1)
    assert ([case["id"] for case in page["cases"]], page["total"]) == ([cases[3].id, cases[2].id], 5)
    assert call("list", robot="Courier-1", cause="motor")["total"] == 2


def test_a_case_is_corrected_retired_and_restored_by_the_start_of_its_id(memory):
    call = memory(case := case_of("reset_controllers"))
    shown = call("correct", id=case.id[:5], cause="the lidar", remedy="reset the sensors", rating=2, operator="ana")[
        "case"
    ]
    assert (shown["cause"], shown["diagnosed"], shown["cause_by"]) == ("sensor_fault", "drive_fault", "ana")
    assert (shown["fix"], shown["rating"]) == (["reset_sensors"], 2)
    call("retire", id=case.id)
    assert (call("list")["total"], call("list", retired=True)["total"]) == (0, 1)
    assert call("retire", id=case.id, restore=True)["case"]["retired"] is False


def test_a_remark_keeps_no_secret_or_escape(memory):
    call = memory(case := case_of("inspect"))
    corrected = call("correct", id=case.id, remark="\x1b[2Jpassword=hunter2 was wrong")["case"]
    assert corrected["remark"] == "password=[hidden] was wrong"


def test_a_preference_is_listed_and_retired(memory):
    call = memory()
    (rule,) = call("prefer", text="no announcements in the pharmacy", operator="ana")["preferences"]
    assert (rule["skills"], rule["place"], rule["operator"]) == (["play_audio"], "pharmacy", "ana")
    assert call("retire", id=rule["id"])["preference"]["retired"] is True
    assert call("preferences") == {"preferences": []}


@pytest.mark.parametrize(
    ("operation", "arguments", "said"),
    [
        ("serch", {}, "Did you mean `search`?"),
        ("search", {"text": " "}, "nothing to search for"),
        ("search", {"text": "x" * 5000}, "at most 1000"),
        ("list", {"limit": 0}, "limit"),
        ("list", {"colour": "red"}, "colour"),
        ("list", {"cause": "gremlins"}, "there is no cause"),
        ("show", {"id": "ab"}, "at least four"),
        ("show", {"id": "ffff"}, "no such case"),
        ("show", {"id": "abcd"}, "several ids"),
        ("correct", {"id": "abcd0"}, "nothing to correct"),
        ("correct", {"id": "abcd0", "rating": 9}, "rating"),
        ("prefer", {"text": "go to the pharmacy"}, "not a preference"),
        ("prefer", {"text": "no announcements in the farmacy"}, "Did you mean `pharmacy`?"),
        ("import", {"path": "https://localhost/cases.parquet"}, "path"),
        ("export", {}, "it is missing"),
        ("recall", {}, "it is missing"),
    ],
)
def test_a_bad_call_says_why(memory, operation, arguments, said):
    call = memory(case_of(id="abcd00000000"), case_of(id="abcd11111111"))
    with pytest.raises(InputError) as refused:
        call(operation, **arguments)
    assert said in str(refused.value)


def test_sites_share_cases_without_duplicates_and_the_later_version_wins(memory, tmp_path):
    first, second = case_of("inspect", remark="ação ✓", rating=4), case_of("reset_sensors", "relocalize")
    here, there = memory(first, second), memory()
    old, new = str(tmp_path / "o[l]d*.parquet"), str(tmp_path / "new.parquet")

    def counts(call, path):
        return [call("import", path=path)["added"], call("list", retired=True)["total"]]

    assert here("export", path=old)["exported"] == 2
    assert (counts(there, old), counts(there, old)) == ([2, 2], [0, 2])
    assert there("show", id=first.id) == here("show", id=first.id)
    there("retire", id=second.id)
    assert there("import", path=old)["updated"] == 0
    there("export", path=new)
    assert here("import", path=new) == {"path": new, "added": 0, "updated": 1, "unchanged": 1}
    assert here("list")["total"] == 1


def test_export_overwrites_only_when_told_to(memory, tmp_path):
    (path := tmp_path / "cases.parquet").write_text("mine")
    call = memory(case_of())
    for target in (path, tmp_path / "no" / "folder.parquet"):
        with pytest.raises(InputError):
            call("export", path=str(target))
    assert path.read_text() == "mine"
    call("export", path=str(path), overwrite=True)
    assert (path.read_bytes()[:4], list(tmp_path.iterdir())) == (b"PAR1", [path])


@pytest.mark.parametrize(
    ("spoilt", "said"),
    [
        ({"cause": "gremlins"}, "row 2: there is no cause `gremlins`"),
        ({"id": "x"}, "row 2: its id"),
        ({"rating": 11}, "row 2: a rating"),
        ({"changed_s": 1e300}, "row 2: a time"),
        ({"remedy": (Action("r", "wait", {"seconds": float("inf")}),)}, "row 2: `remedy` is not JSON"),
        ({"remedy": (Action("r", "wait", json.loads('{"a":' * 300 + "1" + "}" * 300)),)}, "row 2: the arguments"),
        ({"remark": "x" * 70_000}, "row 2: the case is larger"),
    ],
)
def test_one_bad_row_imports_nothing(memory, tmp_path, spoilt, said):
    path = str(tmp_path / "cases.parquet")
    memory(case_of(at_s=1.0), replace(case_of(), **spoilt))("export", path=path)
    with pytest.raises(InputError, match=said):
        (call := memory())("import", path=path)
    assert call("list")["total"] == 0


def test_a_file_that_is_no_export_is_refused(memory, tmp_path):
    call = memory(case_of())
    call("export", path=str(whole := tmp_path / "whole.parquet"))
    (tmp_path / "cut.parquet").write_bytes(whole.read_bytes()[:-30])
    (tmp_path / "empty.parquet").touch()
    (store := Store()).rows("COPY (SELECT 1 AS id) TO ?", [str(tmp_path / "other.parquet")])
    store.close()
    said = {"cut": "not a readable", "empty": "not a readable", "other": "no column `at_s`", "absent": "cannot be read"}
    for name, words in said.items():
        with pytest.raises(InputError, match=words):
            call("import", path=str(tmp_path / f"{name}.parquet"))


def test_a_remedy_must_be_one_that_the_kind_of_robot_has(memory):
    cases = [case_of("inspect", kind=kind, robot="far-1") for kind in ("delivery", "drone", "submarine")]
    call, (courier, drone, foreign) = memory(*cases), cases
    with pytest.raises(InputError, match="`delivery`, which cannot takeoff"):
        call("correct", id=courier.id, remedy="relocalize, then takeoff", rating=1)
    assert call("show", id=courier.id)["case"]["rating"] is None
    for case, remedy in ((courier, "teleoperate"), (drone, "land"), (foreign, "dock")):
        assert call("correct", id=case.id, remedy=remedy)["case"]["fix"] == [remedy]
