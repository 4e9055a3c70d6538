from dataclasses import replace

from agents.alerts.lifecycle import Alert, Priority
from console.protocol.events import FleetUpdate, Said, Welcome
from console.voice.announcer import ALERTS_APART_S, MOST_CHARACTERS, Announcer

HIGH = Alert(1, "courier-2", "help", Priority.HIGH, "drive fault", 0.0)


def fleet(at_s, *alerts):
    return FleetUpdate(at_s, (), alerts, {}, {}, "")


def said_aloud(*events):
    announcer = Announcer()
    heard = map(announcer.receive, (Welcome("demo", "own", False, (), (), (), (), {}), fleet(100), *events))
    return [announcement.text for announcement in heard if announcement]


def test_only_new_replies_to_this_person_are_spoken():
    def turn(at_s, who, reply):
        return Said(at_s, "operator", "…", who), Said(at_s, "answer", reply), Said(at_s, "notice", "aside")

    turns = (*turn(50, "own", "old"), *turn(101, "other", "theirs"), *turn(102, "own", "spot-1: 80 %\nIt stands"))
    assert said_aloud(*turns) == ["spot 1: 80 %. It stands."]
    assert len(said_aloud(*turn(101, "own", "word " * 1000))[0]) <= MOST_CHARACTERS


def test_a_top_alert_is_spoken_once_for_each_alarm_and_a_flood_as_a_count():
    lesser = (replace(HIGH, id=2, priority=Priority.MEDIUM), replace(HIGH, id=3, acknowledged_by="own"))
    flood = [replace(HIGH, id=10 + number, robot=f"r{number}") for number in range(30)]
    assert said_aloud(
        fleet(101, *lesser, HIGH),
        fleet(110, HIGH),
        fleet(120, again := replace(HIGH, alarms=2)),
        *(fleet(120 + count / 10, again, *flood[:count]) for count in range(30)),
        fleet(120 + ALERTS_APART_S, again, *flood),
    ) == ["Alert, courier 2: drive fault."] * 2 + ["Alert, r0: drive fault. And 29 more."]
