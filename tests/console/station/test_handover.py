import pytest

from console.protocol import codec, records, requests
from console.protocol.events import SignedIn
from console.protocol.handover_text import sections
from console.station.handover import build_handover, state_from_journal
from memory.retention import prune


def ask(shift, request):
    shift.send(request)
    return next(event for event in reversed(shift.events) if isinstance(event, records.RecordsEvent))


def break_down(shift, robot, fault):
    shift.send(requests.InjectFault(robot, fault))
    shift.run_until(lambda: shift.card and shift.card.robot == robot, 60)
    shift.run(2)


@pytest.fixture
def busy(start_shift):
    """A shift with something under every heading."""
    shift = start_shift(unasked=True)
    break_down(shift, "courier-1", "people")
    shift.confirm()
    shift.run_until(lambda: not shift.station.incidents.open, 300)
    break_down(shift, "courier-2", "people")
    shift.twin("tello-1").place(battery=15)
    shift.run(1)
    low = next(alert for alert in shift.station.health.board.listed() if alert.robot == "tello-1")
    shift.send(requests.Shelve((low.id,), 30, "no spare battery"))
    shift.send(requests.TakeOutOfService("courier-4", "cracked wheel"))
    shift.send(requests.SetKeepOut("lab", ((0, 1),)))
    shift.send(requests.Stop("spot-1"))
    shift.order("forklift-1", "goto", place="truck")
    shift.confirm()
    shift.order("forklift-1", "load", aisle=1, pile=2)
    shift.confirm(queue=True)
    shift.run(1)
    shift.send(records.AddNote("door 2 sticks"))
    return shift


def standing_things(report):
    return report.alerts, report.shelved, report.out_of_service, report.held, report.keep_outs


def test_the_report_has_all_that_the_next_supervisor_takes_over(busy):
    report = ask(busy, records.ShowHandover())
    assert [(a.robot, a.priority, a.state) for a in report.alerts] == [("courier-2", "high", "unacknowledged")]
    assert [(s.robot, s.reason, s.by) for s in report.shelved] == [("tello-1", "no spare battery", "supervisor")]
    assert [(o.robot, o.reason) for o in report.out_of_service] == [("courier-4", "cracked wheel")]
    assert "spot-1" in report.held
    assert report.keep_outs == {"lab": ((0, 1),)}
    assert [(j.robot, j.state) for j in report.jobs if j.zone == "warehouse"] == [
        ("forklift-1", s) for s in ("running", "waiting")
    ]
    assert [(note.by, note.text) for note in report.notes] == [("supervisor", "door 2 sticks")]
    solved, waiting = report.incidents
    opened, *_, closed = (entry for entry in busy.journal("incident") if entry.robot == "courier-1")
    assert (solved.cause, solved.outcome) == ("obstruction", "recovered")
    assert solved.resolved_after_s == pytest.approx(closed.at_s - opened.at_s, abs=0.1)
    assert (waiting.robot, waiting.outcome, waiting.resolved_after_s) == ("courier-2", "open", None)
    assert [section.title for section in sections(report) if not section.rows] == [
        "Loads aboard",
        "Goals",
        "Repeating jobs",
    ]
    assert codec.decode(codec.encode(report), codec.EVENTS) == report

    journal = busy.station.journal_writer.journal
    after_a_crash = build_handover(
        state_from_journal(journal, busy.station.fleet.board.records, busy.station.site, busy.clock), journal
    )
    assert (after_a_crash.live, standing_things(after_a_crash)) == (False, standing_things(report))
    assert [job.state for job in after_a_crash.jobs if job.zone == "warehouse"] == ["interrupted", "waiting"]
    assert after_a_crash.incidents[1].outcome == "interrupted"


def test_accepting_is_journalled_signs_the_person_in_and_starts_a_shift_that_inherits_what_is_open(busy):
    shown = ask(busy, records.ShowHandover())
    busy.run(1)
    assert ask(busy, records.AcceptHandover("Night Lead", shown.mark)).by == "Night Lead (supervisor)"
    (entry,) = busy.journal("handover")
    assert (entry.who, entry.detail["report"]["notes"][0]["text"]) == ("Night Lead (supervisor)", "door 2 sticks")
    assert SignedIn("Night Lead", entry.who) in busy.events
    report = ask(busy, records.AddNote("door 2 mended"))
    assert (report.supervisor, report.shift_began_s) == (entry.who, entry.at_s)
    assert [incident.robot for incident in report.incidents] == ["courier-2"]
    assert [note.by for note in report.notes] == ["supervisor", entry.who]
    assert "proposed" not in [entry.kind for entry in busy.station.services.shift()]
    ask(busy, records.AcceptHandover("Day Lead"))
    assert [note.text for note in ask(busy, records.ShowHandover()).notes] == ["door 2 mended"]


def test_a_report_that_news_has_overtaken_is_not_accepted(shift):
    shown = ask(shift, records.ShowHandover())
    shift.send(requests.TakeOutOfService("spot-1", "smoke"))
    assert "news" in ask(shift, records.AcceptHandover("Night Lead", shown.mark)).cause
    assert shift.journal("handover") == []


@pytest.mark.parametrize(
    "bad",
    [records.AddNote(" \x1b[2J "), records.AddNote("x" * 1001)]
    + [records.AcceptHandover(name) for name in ("", "x (root)", "=1+1", "a\x1b[0m", "x" * 41)],
)
def test_a_bad_note_or_name_is_refused_and_writes_nothing(shift, bad):
    before = shift.journal()
    assert isinstance(ask(shift, bad), records.RecordsRefused)
    assert shift.journal() == before


def test_a_read_only_console_reads_the_report_and_writes_nothing(shift, tmp_path):
    heard = []
    watcher = shift.consoles.attach("visitor", heard.append, readonly=True)
    writes = (records.AddNote("hello"), records.AcceptHandover("Visitor"), records.BackUp(str(tmp_path / "b")))
    for request in (*writes, records.ShowHandover()):
        watcher.send(request)
    shift.station.run_tasks()
    assert [type(event) for event in heard[-4:]] == [records.RecordsRefused] * 3 + [records.Handover]
    assert (shift.journal("shift_note", "handover"), list(tmp_path.iterdir())) == ([], [])


def test_retention_deletes_history_and_nothing_that_still_stands(busy, start_shift):
    last_proposal = busy.do("courier-3", "turn", direction="left", degrees=10).authorisation.proposal.id
    before = ask(busy, records.ShowHandover())
    busy.station.journal_writer.write("note", "a", "old")
    for _ in range(6):
        busy.clock.advance(60)
        busy.station.journal_writer.write("backup", "a", "time passes")
    busy.station.journal_writer.write("note", "a", "young")
    assert prune(busy.store, 240) > 0
    assert [entry.text for entry in busy.journal("note", "asked", "dispatched", "shift_note")] == ["young"]
    restarted = start_shift(store=busy.store, clock=busy.clock)
    assert standing_things(ask(restarted, records.ShowHandover())) == standing_things(before)
    assert restarted.said("failure") == []
    restarted.order("courier-3", "turn", direction="left", degrees=10)
    assert restarted.card.id > last_proposal
