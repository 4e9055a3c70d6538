import pytest

from robots.core.action import Action
from robots.skills.check import Checked, Lacking, Refusal, check_actions


def checked(shift, *actions):
    return check_actions([Action(*action) for action in actions], shift.station.fleet.snapshot().scenes)


def reasons(result):
    assert isinstance(result, Refusal), result
    return " ".join(map(str, result.reasons))


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (("forklift-1", "load", {"aisle": 10, "pile": 3}), "no aisle 10; they run from 1 to 5"),
        (("forklift-1", "load", {"aisle": 0}), "no aisle 0"),
        (("forklift-1", "load", {"aisle": 1.5, "pile": 1}), "whole number"),
        (("forklift-1", "load", {"aisle": True, "pile": 1}), "whole number"),
        (("forklift-1", "takeoff", {}), "no skill “takeoff”"),
        (("forklift-9", "load", {}), "no robot"),
        (("tello-1", "flip", {}), "landed. Take off first"),
        (("courier-1", "move", {"direction": "up", "meters": 1}), "no direction “up”"),
        (("courier-1", "move", {"direction": "forward", "meters": 11}), "limit of 10 m"),
        (("courier-1", "move", {"direction": "forward", "seconds": 20, "speed": 1}), "limited to 10 m"),
        (("courier-1", "move", {"direction": "forward", "meters": 9, "speed": 0.1}), "30 s"),
        (("courier-1", "move", {"direction": "forward", "meters": 1, "speed": 2}), "limit of 1.5 m/s"),
        (("courier-1", "move", {"direction": "forward", "meters": float("nan")}), "above zero"),
        (("courier-1", "move", {"direction": "forward", "meters": 1, "seconds": 1}), "only one of"),
        (("courier-1", "dock", {"force": True}), "takes no `force`"),
        (("courier-1", "goto", {"place": "cinema"}), "Its places: food court"),
        (("courier-1", "play_audio", {"text": "a\x1b[2J"}), "one line"),
        (("spot-1", "goto", {"cell": [3, 2]}), "(3,2) is an obstacle"),
        (("spot-1", "goto", {"cell": [7, 4]}), "rows run from 0 to 6"),
    ],
)
def test_an_impossible_action_is_refused_with_its_reason(shift, action, reason):
    assert reason in reasons(checked(shift, action))


def test_a_refusal_gives_every_reason(shift):
    shift.twin("tello-1").place(battery=12)
    text = reasons(checked(shift, ("tello-1", "flip", {}), ("forklift-1", "load", {"aisle": 6, "pile": 11})))
    assert all(part in text for part in ("landed", "50 % battery", "aisle 6", "pile 11"))


def test_a_detail_with_no_safe_default_is_asked_for_and_a_speed_is_filled_in(shift):
    lacking = checked(shift, ("spot-1", "move", {"direction": "forward"}))
    assert isinstance(lacking, Lacking)
    assert lacking.argument == "meters"
    (step,) = checked(shift, ("spot-1", "move", {"direction": "forward", "meters": 1})).steps
    assert str(step.title) == "move forward 1 m at 0.5 m/s"


def test_a_later_step_is_checked_against_what_the_earlier_ones_leave(shift):
    flip, pile = ("tello-1", "flip", {"direction": "left"}), {"aisle": 2, "pile": 4}
    assert isinstance(checked(shift, ("tello-1", "takeoff", {}), flip), Checked)
    assert "landed" in reasons(checked(shift, ("tello-1", "takeoff", {}), ("tello-1", "land", {}), flip))
    assert "no bale left" in reasons(
        checked(shift, ("forklift-1", "move_pile_to_truck", pile), ("forklift-1", "load", pile))
    )
    unload = ("forklift-1", "unload", pile)
    assert "at most 4" in reasons(
        checked(shift, ("forklift-1", "load", {"aisle": 1, "pile": 1}), unload, unload, unload)
    )


@pytest.mark.parametrize(
    ("battery", "action", "allowed"),
    [
        (15, ("courier-1", "goto", {"place": "pharmacy"}), False),
        (15, ("courier-1", "turn", {"direction": "left", "degrees": 10}), True),
        (5, ("courier-1", "turn", {"direction": "left", "degrees": 10}), False),
        (5, ("courier-1", "dock", {}), True),
        (5, ("courier-1", "goto", {"place": "charger"}), True),
        (19, ("tello-1", "takeoff", {}), False),
        (20, ("tello-1", "takeoff", {}), True),
        (1, ("spot-1", "sit", {}), True),
    ],
)
def test_battery_thresholds(shift, battery, action, allowed):
    shift.twin(action[0]).place(battery=battery)
    assert isinstance(checked(shift, action), Checked) == allowed


def test_an_order_that_is_already_met_has_no_steps(shift):
    result = checked(shift, ("tello-1", "land", {}))
    assert (result.steps, str(result.already[0])) == ((), "tello-1 is already landed.")


def test_every_skill_has_phrases_and_a_schema_that_names_its_arguments(site):
    for robot in site.robots.values():
        for skill in robot.skills.values():
            assert skill.summary and (skill.phrases or skill.by_person)
            assert list(skill.schema(robot)["properties"]) == [argument.name for argument in skill.arguments]
