from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.alerts.board import AlertBoard, OutOfService
from agents.alerts.grouping import grouped
from agents.alerts.lifecycle import CALM_S, TOPICS, AlertState, Priority, Shelf

HIGH, MEDIUM = Priority.HIGH, Priority.MEDIUM


def states(board):
    return [alert.state for alert in (*board.listed(), *(item.alert for item in board.shelved()))]


def low_battery(board, at_s=0):
    return board.raise_alert("a", "battery", MEDIUM, "low", at_s)


EVENTS = {
    "recurs": lambda board: low_battery(board, 200),
    "worsens": lambda board: board.raise_alert("a", "battery", HIGH, "flat", 200),
    "clears": lambda board: board.clear("a", "battery", 1),
    "acknowledged": lambda board: board.acknowledge([1], "day"),
    "shelved": lambda board: board.shelve([1], Shelf("day", "known", 900)),
    "unshelved": lambda board: board.unshelve([1], "day", 300),
    "waits": lambda board: board.age(899),
    "expires": lambda board: board.age(900),
    "out": lambda board: board.take_out(OutOfService("a", "day", "wheel", 2)),
    "back": lambda board: board.put_back("a", 300),
}


@pytest.mark.parametrize(
    ("events", "state"),
    [
        ("", AlertState.UNACKNOWLEDGED),
        ("acknowledged", AlertState.ACKNOWLEDGED),
        ("clears", AlertState.CLEARED),
        ("clears acknowledged", None),
        ("acknowledged clears", None),
        ("clears recurs", AlertState.UNACKNOWLEDGED),
        ("acknowledged recurs", AlertState.ACKNOWLEDGED),
        ("acknowledged worsens", AlertState.UNACKNOWLEDGED),
        ("shelved waits", AlertState.SHELVED),
        ("shelved clears recurs", AlertState.SHELVED),
        ("shelved worsens", AlertState.UNACKNOWLEDGED),
        ("acknowledged shelved expires", AlertState.UNACKNOWLEDGED),
        ("shelved unshelved", AlertState.UNACKNOWLEDGED),
        ("shelved clears expires", None),
        ("out worsens", None),
        ("shelved out", None),
        ("acknowledged out back", AlertState.UNACKNOWLEDGED),
        ("out acknowledged shelved back", AlertState.UNACKNOWLEDGED),
        ("out clears back", None),
        ("out clears recurs back", AlertState.UNACKNOWLEDGED),
    ],
)
def test_what_the_supervisor_sees_after(events, state):
    low_battery(board := AlertBoard())
    for event in events.split():
        EVENTS[event](board)
    assert states(board) == ([state] if state else [])


def test_alerts_are_listed_active_first_then_by_priority_and_repeats_fold_into_a_count():
    board = AlertBoard()
    low, high = low_battery(board), board.raise_alert("b", "help", HIGH, "help", 1)
    assert board.listed() == (high, low)
    board.clear("b", "help", 2)
    assert [(alert.robot, alert.cleared) for alert in board.listed()] == [("a", False), ("b", True)]
    again = board.raise_alert("b", "help", HIGH, "help", 3)
    assert (again.id, again.count, again.unanswered_s, len(board.listed())) == (high.id, 2, 1, 2)


def test_chatter_stops_alarming_and_writing_and_clears_only_after_a_calm_minute():
    board, changes = AlertBoard(), []
    board.on_change = changes.append
    for at_s in range(0, 1000, 10):
        board.acknowledge([low_battery(board, at_s).id], "day")
        board.clear("a", "battery", at_s + 5)
        board.age(at_s + 9)
    assert [change.what for change in changes].count("alert") == 3
    assert [(alert.state, alert.count) for alert in board.listed()] == [(AlertState.ACKNOWLEDGED, 98)]
    board.age(995 + CALM_S)
    assert (board.listed(), changes[-1].what, changes[-1].alert.count) == ((), "cleared", 98)


def test_a_flood_is_more_than_ten_in_ten_minutes_and_lasts_while_its_alerts_stand():
    slow, board = AlertBoard(), AlertBoard()
    for number in range(11):
        assert not board.flood
        for each, gap_s in ((slow, 61), (board, 59)):
            each.raise_alert(f"r{number}", "link", HIGH, "silent", number * gap_s)
            each.age(number * gap_s)
    board.age(5000)
    assert (slow.flood, board.flood) == (False, True)
    board.shelve([1], Shelf("day", "known", 9000))
    board.age(5001)
    assert not board.flood


def test_a_flood_groups_by_zone_and_cause_and_symptoms_go_with_their_cause():
    board = AlertBoard({"a": "mall", "b": "mall", "c": "lab", "d": "mall", "e": "mall", "f": "mall"})
    for robot in "abc":
        board.raise_alert(robot, "link", HIGH, "silent", 0)
        board.raise_alert(robot, "stop", HIGH, "no stop", 0)
    board.explain("a", "link", "power", 1)
    for robot, cause in zip("def", ("obstruction", "obstruction", "drive fault"), strict=True):
        board.raise_alert(robot, "help", HIGH, "help", 0)
        board.explain(robot, "help", cause, 2)
    assert [(row.title, len(row.symptoms)) for row in grouped(board.listed(), flood=True)] == [
        ("mall: 2 robots silent", 2),
        ("c silent", 1),
        ("mall: 2 robots need help: obstruction", 0),
        ("f drive fault", 0),
    ]
    assert len(grouped(board.listed(), flood=False)) == 6
    board.clear("c", "link", 1)
    assert "c no stop" in [row.title for row in grouped(board.listed(), flood=True)]


def test_a_hidden_symptom_lends_its_row_its_priority_and_its_newness():
    board = AlertBoard()
    board.acknowledge([low_battery(board).id], "day")
    board.raise_alert("a", "help", HIGH, "help", 1)
    board.explain("a", "help", "power", 1)
    (row,) = grouped(board.listed(), flood=False)
    assert (row.title, row.priority, row.alarming) == ("a low", HIGH, True)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["raise", "raise", "worse", "clear", "clear", "ack", "shelve", "service"]),
            st.sampled_from("ab"),
            st.sampled_from(list(TOPICS)),
            st.sampled_from([1, 1, 20, 400]),
        ),
        max_size=60,
    )
)
def test_whatever_happens_no_alert_goes_without_a_person_and_every_one_is_in_one_row(events):
    board, now_s, present, owed = AlertBoard(), 0, set(), set()
    for what, robot, topic, gap_s in events:
        board.age(now_s := now_s + gap_s)
        ids = [alert.id for alert in board.listed() if (alert.robot, alert.topic) == (robot, topic)]
        if what in ("raise", "worse"):
            alert = board.raise_alert(robot, topic, HIGH if what == "worse" else MEDIUM, "text", now_s)
            present.add((robot, topic))
            owed |= {(robot, topic)} if alert.count == 1 and not board.outage(robot) else set()
        elif what == "clear":
            board.clear(robot, topic, now_s)
            present.discard((robot, topic))
        elif what == "service":
            owed = {key for key in owed if key[0] != robot}
            out = board.outage(robot)
            board.put_back(robot, now_s) if out else board.take_out(OutOfService(robot, "day", "why", now_s))
        else:
            owed.discard((robot, topic))
            board.acknowledge(ids, "day") if what == "ack" else board.shelve(ids, Shelf("day", "why", now_s + 300))
        listed = board.listed()
        seen = {(a.robot, a.topic) for a in (*listed, *(item.alert for item in board.shelved())) if not a.cleared}
        assert {key for key in present if not board.outage(key[0])} <= seen
        assert owed <= {(alert.robot, alert.topic) for alert in listed if alert.unanswered}
        for flood in (False, True):
            rows = grouped([replace(alert, zone="mall") for alert in listed], flood=flood)
            assert sorted(alert.id for row in rows for alert in row.members) == sorted(alert.id for alert in listed)
