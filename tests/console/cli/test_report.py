import csv
import json
import shutil
import time
from contextlib import closing
from dataclasses import replace

import pytest

from backends.errors import InputError
from console.protocol.home import find_home
from console.station.live import LiveStation
from console.station.simulated import simulated_copy
from memory.journal import Entry, Journal
from memory.store import Store


@pytest.fixture(params=["a station runs", "none runs"])
def running(request, site):
    live = LiveStation(find_home(), simulated_copy(site)) if request.param == "a station runs" else None
    yield bool(live)
    if live:
        live.shut_down()


def write(*entries):
    find_home().create()
    with closing(Store(find_home().store)) as store:
        Journal(store).write(*entries)


@pytest.mark.slow
def test_note_report_accept_audit_and_backup(running, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("console.station.records.PAGE_ENTRIES", 2)
    note = '=HYPERLINK("x"), olá\npassword=hunter22'
    text = cli("--operator", "Day Lead", "report", "--note", note).out
    assert ("Notes: 1" in text, "Day Lead (" in text, "NOT LIVE" in text) == (True, True, not running)
    (ended,) = cli("report", "--accept", "Night Lead", "--json").lines
    assert (ended["live"], ended["supervisor"], ended["accepted_by"][:12]) == (running, "", "Night Lead (")
    assert cli("report", "--json").lines[0]["supervisor"] == ended["accepted_by"]

    printed = cli("report", "--audit", "-").lines
    assert [entry["seq"] for entry in printed] == list(range(1, len(printed) + 1))
    assert cli("report", "--audit", "-", "--since", "shift").lines[0]["kind"] == "handover"
    cli("report", "--audit", tmp_path / "a.jsonl")
    assert [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()] == printed
    assert cli("report", "--audit", tmp_path / "a.CSV", "--json").lines[0]["entries"] == len(printed)
    with (tmp_path / "a.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["kind"]: row for row in csv.DictReader(file)}
    assert rows["shift_note"]["text"] == '\'=HYPERLINK("x"), olá\npassword=[hidden]'
    assert json.loads(rows["handover"]["detail"])["report"]["site"] == "demo"

    (backup,) = cli("backup", tmp_path, "--json").lines
    monkeypatch.setenv("WATCHFLOOR_HOME", str(tmp_path / "restored"))
    find_home().create()
    shutil.copy(backup["path"], find_home().store)
    assert cli("report", "--audit", "-").lines == printed


@pytest.mark.parametrize("wrong_by_s", [2 * 365 * 86_400, -2 * 365 * 86_400])
def test_a_shift_is_cut_by_the_journals_order_whatever_the_clock_said(cli, wrong_by_s):
    write(
        Entry(time.time(), "note", "a", "the shift before"),
        Entry(time.time() + wrong_by_s, "handover", "b", "accepted the shift"),
        Entry(time.time(), "note", "b", "the clock is right again"),
    )
    lines = cli("report", "--audit", "-", "--since", "shift").lines
    assert [entry["text"] for entry in lines] == ["accepted the shift", "the clock is right again"]


def test_the_audit_takes_a_span_of_time(cli):
    write(*(Entry(day * 86_400.0, "note", "a", str(day)) for day in range(1, 5)))
    lines = cli("report", "--audit", "-", "--since", "1970-01-03T00:00Z", "--until", "1970-01-05T00:00Z").lines
    assert [(entry["time"], entry["text"]) for entry in lines] == [
        ("1970-01-03T00:00:00.000+00:00", "2"),
        ("1970-01-04T00:00:00.000+00:00", "3"),
    ]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (("report", "--audit", "a.xlsx"), ".jsonl or .csv"),
        (("report", "--audit", "kept.csv"), "exists already"),
        (("report", "--audit", "nowhere/a.csv"), "cannot be written"),
        (("report", "--audit", "a.csv", "--since", "tuesday"), "--since"),
        (("report", "--audit", "a.csv", "--since", "2026-02-02", "--until", "2026-02-01"), "later than"),
        (("report", "--since", "shift"), "go with --audit"),
        (("report", "--accept", ""), "A name has"),
        (("report", "--operator", "x (root)"), "A name has"),
        (("backup", "kept.csv"), "exists already"),
        (("backup", "nowhere/b.duckdb"), "cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_touches_no_file(cli, tmp_path, monkeypatch, arguments, told):
    monkeypatch.chdir(tmp_path)
    (kept := tmp_path / "kept.csv").write_text("mine")
    ran = cli(*arguments)
    assert (ran.status, ran.out, ran.err.count("\n"), told in ran.err) == (2, "", 1, True), ran.err
    assert (list(tmp_path.iterdir()), kept.read_text()) == ([kept], "mine")


def test_a_damaged_store_stops_a_command_and_a_station_with_one_line(cli, site):
    find_home().create()
    find_home().store.write_bytes(b"rubbish" * 2000)
    ran = cli("report")
    assert (ran.status, ran.err.count("\n"), "left as it is" in ran.err) == (2, 1, True)
    with pytest.raises(InputError, match="left as it is"):
        LiveStation(find_home(), site)
    assert (find_home().store.read_bytes(), find_home().socket.exists()) == (b"rubbish" * 2000, False)


@pytest.mark.slow
def test_a_station_prunes_to_the_sites_keep_days(site):
    write(
        Entry(time.time() - 31 * 86_400, "asked", "a", "old"), Entry(time.time() - 29 * 86_400, "asked", "a", "young")
    )
    write(*(Entry(time.time() - days * 86_400, "note", "a", "a day's work") for days in range(28, 0, -1)))
    live = LiveStation(find_home(), replace(simulated_copy(site), keep_days=30))
    try:
        while not (pruned := live.station.journal_writer.journal.last("pruned")):
            time.sleep(0.02)
        assert pruned.text == "deleted 1 entries older than 30 days"
        assert live.station.journal_writer.journal.prompts_of("a") == ["young"]
    finally:
        live.shut_down()
