"""Questions at the prompt, about a short shift whose facts the test itself has made."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest

from console.cli.drills.player import command_of
from console.protocol import records, requests
from console.protocol.events import OpenView
from console.station.simulated import SimulatedStation
from memory.figures.table import Scope
from memory.store import StoreError
from robots.core.clock import SimulatedClock

TEN_TO_TWELVE_S = 1_800_024_600.0
"""2027-01-15 11:50 in São Paulo, and 14:50 in UTC."""


@pytest.fixture(scope="module")
def played(site):
    """courier-1 delivers in one shift. In the next, courier-2 delivers and is stuck on its way, and courier-1 moves."""
    local = replace(site, timezone=ZoneInfo("America/Sao_Paulo"))
    with SimulatedStation(local, unasked=True, clock=SimulatedClock(TEN_TO_TWELVE_S), operator="ana") as shift:

        def order(text):
            assert (shift.say(text).kind, shift.say("yes").kind) == ("proposal", "executed")

        order("courier 1 deliver from the pharmacy to the bookshop")
        shift.run_until(lambda: False, 120, 0.5)
        shift.send(records.AcceptHandover("Bo"))
        shift.say("close north stand")
        shift.say("open north stand")
        order("courier 2 deliver from the food court to the pharmacy")
        order("courier 1 go to the south stand")
        shift.run(1)
        shift.send(requests.InjectFault("courier-2", "localization"))
        assert shift.run_until(lambda: shift.card, 60, 0.5)
        shift.run(2)
        shift.say("yes")
        shift.run_until(lambda: False, TEN_TO_TWELVE_S + 305 - shift.clock.now(), 0.5)
        yield shift


def lines(shift, *said):
    return [shift.say(text) for text in said][-1].text.splitlines()


def test_jobs_are_counted_for_the_scope_that_the_answer_names(played):
    assert lines(played, "how many deliveries today?") == [
        "For all robots, today (2027-01-15 00:00 to 11:55):",
        "Jobs: 3 done (0 late), 0 failed, 0 cancelled.",
        "Done: deliver 2, goto 1.",
    ]
    assert lines(played, "and last shift?")[::2] == [
        "For all robots, last shift (2027-01-15 11:50 to 11:52):",
        "Done: deliver 1.",
    ]
    assert lines(played, "what about courier 2?")[1] == "Jobs: 0 done (0 late), 0 failed, 0 cancelled."
    assert lines(played, "quantas entregas o courier 2 fez hoje?") == [
        "Para courier-2, hoje (2027-01-15 00:00 a 11:55):",
        "Serviços: 1 concluídos (0 com atraso), 0 com falha, 0 cancelados.",
        "Concluídos: entregar 1.",
    ]


def test_a_ranking_of_the_fewest_has_the_robots_that_did_nothing(played):
    ranked = lines(played, "which robot did the fewest jobs today in the mall")[1:]
    assert [line.split(" done")[0] for line in ranked] == [
        "courier-3: 0",
        "courier-4: 0",
        "courier-2: 1",
        "courier-1: 2",
    ]


def test_failures_and_hotspots_name_the_robot_the_cause_and_the_place(played):
    (incident,) = played.station.history.figure("incidents", Scope()).records()
    assert lines(played, "which robot fails most?")[1:] == ["courier-2: incidents 1, failed jobs 0."]
    assert lines(played, "why do robots fail?")[1:] == ["localization: incidents 1, failed jobs 0."]
    assert lines(played, "where do robots get stuck?")[2].startswith(f"{incident['place']} in mall: stuck 1 ×")
    assert lines(played, "any incidents last shift?")[1:] == ["No incident or failed job is on record."]


def test_where_it_was_is_not_where_it_is(played):
    assert "at south stand" in played.say("where is courier 1").text
    turn = played.say("where was it at 11:52?")
    assert turn.text.startswith("At 2027-01-15 11:52:00:\ncourier-1: at bookshop")
    assert command_of(turn) == {"name": "ask", "args": {"topic": "history", "robot": "courier-1"}}
    assert lines(played, "where was it at 11:56?") == [
        "At 2027-01-14 11:56:00:",
        "courier-1: nothing is on record for that time.",
    ]
    assert lines(played, "where was it today at 11:56?") == ["I cannot tell: there has been no 11:56 in that period."]


def test_what_happened_and_who_did_it(played):
    text = played.say("what happened to courier 2 this shift").text
    assert "Incidents: 1." in text and "11:52 courier-2: alert:" in text and "courier-1" not in text
    (closing,) = lines(played, "who closed the north stand?")[1:]
    assert closing.startswith("11:52 Bo (ana): Keep-out in mall") and "north stand" in closing
    assert lines(played, "who closed the pharmacy?")[1:] == ["Nothing like that is on record."]


@pytest.mark.parametrize(
    "text",
    [
        "how many deliveries of flowers today?",
        "what happened last night",
        "which robot is the heaviest?",
        "what time is it",
    ],
)
def test_another_question_is_never_answered_in_its_place(played, text):
    turn = played.say(text)
    assert (turn.text[:20], command_of(turn), turn.understood.sure) == ("I cannot answer that", None, False)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("how is the drone?", "status"),
        ("where is spot", "location"),
        ("which robots are low on battery", "battery"),
        ("which robots are free?", "free"),
        ("anything need my attention?", "attention"),
        ("what is in the queue?", "queue"),
        ("when will courier 1 be done", "eta"),
        ("average delivery time?", "job_time"),
        ("what's our utilisation?", "utilisation"),
        ("why did spot stop", "why"),
        ("what can the drone do", "skills"),
        ("which places can the couriers go to?", "places"),
        ("how many bales are in aisle 2", "stock"),
    ],
)
def test_a_drill_reports_each_topic(played, text, topic):
    turn = played.say(text)
    assert (turn.kind, command_of(turn)["name"], command_of(turn)["args"]["topic"]) == ("answer", "ask", topic)


def test_a_view_opens_only_on_the_console_that_asked(played):
    others = []
    other = played.consoles.attach("cy", others.append)
    played.say("show me the warehouse")
    other.close()
    assert OpenView("map", zone="warehouse") in played.events
    assert not any(isinstance(event, OpenView) for event in others) and others


def test_a_store_that_cannot_be_read_is_said_so(played, monkeypatch):
    def fail(*_):
        raise StoreError("the disk is gone")

    monkeypatch.setattr("agents.language.records.figure", fail)
    assert lines(played, "how many jobs today") == ["I cannot tell: the disk is gone."]


def test_a_robots_end_is_that_of_its_job_and_a_question_leaves_the_card(shift):
    shift.say("courier 1 go to the pharmacy")
    assert shift.say("how many jobs today?").kind == "answer"
    assert shift.say("yes").kind == "executed"
    shift.run(1)
    turn = shift.say("how long until courier 1 is done?")
    assert "It should be done in about" in turn.text
    assert command_of(turn)["args"] == {"topic": "eta", "job": 1, "robot": "courier-1"}


def test_a_question_with_a_word_for_no_leaves_the_card(shift):
    assert shift.say("courier 1, go to the pharmacy").kind == "proposal"
    assert "0 cancelados" in shift.say("quantas entregas foram canceladas?").text and shift.card
