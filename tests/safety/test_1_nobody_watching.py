"""Rule 1: a manual mode, and motion that runs until it is stopped, end when their person leaves or falls idle."""

from dataclasses import replace

import pytest

from console.protocol.requests import Present, SignIn, Steer, WatchTree
from robots.core.action import Action, Command
from robots.core.message import msg
from robots.site.robot import Forecast, Skill

ROBOT, IDLE_S = "courier-1", 60
LEAVINGS = {"closes": lambda shift: shift.session.close(), "signs out": lambda shift: shift.send(SignIn("bea"))}


@pytest.fixture
def roaming(start_shift, site):
    """A robot with a plugin's skill that never ends, and a second console under the operator's own name."""

    def forecast(scene, args):
        return Forecast((Command("track_person", {"holding": "cup"}),), scene.state, None)

    roam, robot = Skill("roam", "Roam", (), lambda args: msg("roam"), forecast), site.robots[ROBOT]
    shift = start_shift(
        replace(site, robots={**site.robots, ROBOT: replace(robot, skills={**robot.skills, "roam": roam})})
    )
    shift.other = shift.consoles.attach("supervisor", lambda event: None)
    return shift


@pytest.mark.parametrize("mode", ["keyboard", "gesture"])
@pytest.mark.parametrize("leave", LEAVINGS.values(), ids=list(LEAVINGS))
def test_a_manual_mode_ends_with_the_console_that_confirmed_it(roaming, mode, leave):
    roaming.do(ROBOT, "set_mode", mode=mode)
    roaming.consoles.attach("supervisor", lambda event: None).close()
    roaming.run(1)
    assert roaming.agent(ROBOT).mode == mode
    leave(roaming)
    roaming.run(0.1)
    assert roaming.agent(ROBOT).mode == "autonomous" and roaming.halts == [ROBOT]
    assert "has left their console" in roaming.journal("note")[-1].text
    roaming.other.send(Steer(ROBOT, forward=1))
    roaming.run(0.1)
    assert roaming.commands() == [(ROBOT, "set_mode")]


@pytest.mark.parametrize("mode", ["keyboard", "gesture"])
def test_a_manual_mode_ends_when_nobody_steers_however_busy_the_console_is(shift, mode):
    shift.do(ROBOT, "set_mode", mode=mode)
    shift.run(IDLE_S - 1)
    shift.say("status")
    assert shift.agent(ROBOT).mode == mode
    shift.run(1.5)
    assert shift.agent(ROBOT).mode == "autonomous"
    assert shift.said("notice")[-1] == f"{ROBOT} has left {mode} mode. It has not been steered for 60 s."


def test_a_steering_key_starts_the_idle_time_again(shift):
    shift.do(ROBOT, "set_mode", mode="keyboard")
    for _ in range(2):
        shift.run(IDLE_S - 5)
        shift.send(Steer(ROBOT, turn=1))
    assert shift.commands().count((ROBOT, "velocity")) == 2


def test_the_end_of_a_mode_does_not_cut_a_landing_short(shift):
    shift.do("tello-1", "takeoff")
    shift.do("tello-1", "set_mode", mode="keyboard")
    shift.order("tello-1", "land")
    work = shift.confirm().work
    shift.run(0.3)
    shift.session.close()
    shift.run(5)
    assert (work.progress, shift.agent("tello-1").mode) == ("succeeded", "autonomous")


@pytest.mark.parametrize("leave", LEAVINGS.values(), ids=list(LEAVINGS))
def test_open_ended_motion_ends_with_the_console_that_confirmed_it(roaming, leave):
    work = roaming.do(ROBOT, "roam")
    assert work.progress == "running"
    leave(roaming)
    roaming.run(0.1)
    assert work.progress == "failed" and roaming.halts == [ROBOT]


def test_open_ended_motion_needs_a_key_from_its_own_console_and_asks_for_one(roaming):
    work = roaming.do(ROBOT, "roam")
    for sign_of_life in (lambda: roaming.send(Present()), lambda: roaming.say("status")):
        roaming.run(IDLE_S - 5)
        sign_of_life()
    assert work.progress == "running" and len(roaming.said("clarify")) == 2
    assert "Press any key, or it halts in 15 s" in roaming.said("clarify")[0]
    roaming.run(IDLE_S - 5)
    roaming.other.send(Present())
    roaming.send(WatchTree(ROBOT))
    roaming.run(5.2)
    assert "pressed no key for 60 s" in roaming.said("failure")[0] and roaming.halts == [ROBOT]


def test_planned_work_outlasts_the_console_and_what_was_to_follow_unwatched_is_never_sent(roaming):
    roaming.orders(Action(ROBOT, "goto", {"place": "pharmacy"}), Action(ROBOT, "roam"))
    work = roaming.confirm().work
    roaming.session.close()
    assert roaming.run_until(lambda: work.progress != "running")
    assert roaming.twin(ROBOT).body.cell == roaming.twin(ROBOT).robot.zone.places["pharmacy"].cell
    assert (ROBOT, "track_person") not in roaming.commands()


def test_a_goal_outlasts_the_console(shift):
    shift.say("take three parcels from the pharmacy to the north stand")
    shift.say("yes")
    assert shift.run_until(lambda: any(twin.body.carrying for twin in shift.station.world.twins.values()))
    for words in ("pause the goal", "finish the goal", "yes"):
        shift.run(1)
        work = shift.say(words).work
    shift.session.close()
    shift.settle(0.25)
    assert work.progress == "succeeded"
