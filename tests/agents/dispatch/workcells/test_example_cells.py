"""An example cell of arms through the real station, in real physics."""

import re
from pathlib import Path

import pytest

from agents.dispatch.workcells.round_allocator import FRESH_STARTS, TRIES
from agents.trace import OBJECTION
from console.protocol.events import Traced
from robots.loader.site import load_site
from tests.support.workcell_runs import CENTRAL, NO_POOL, run_cell

pytestmark = pytest.mark.full
ORDER = "sort the cubes by colour"

EXAMPLES = Path(__file__).parents[4] / "examples"
PAIR = """version = 1
bench = [1.6, 1.2]
arms = { arm-1 = { at = [0.4, 0.6] }, arm-2 = { at = [1.2, 0.6], reach_m = 0.9 } }
jobs."tidy the bench".steps = [{ put = "item", onto = "mat" }]
"""
WALLED_IN = """areas.mat = { at = [0.4, 1.0], size = [0.2, 0.2] }
things.item = { shape = "vessel", at = [0.4, 0.1] }
things.post = { at = [0.4, 0.22], size = [0.04, 0.04, 0.1] }"""
TOO_NEAR = """areas.mat = { at = [1.2, 0.39], size = [0.08, 0.08], stack = true }
things.item = { at = [1.2, 1.1] }"""


@pytest.fixture
def shift(start_shift):
    return start_shift(load_site(EXAMPLES / "sort-cubes" / "site.toml"), unasked=True)


def look(shift):
    return shift.station.world.workspaces["bench"].look()


def test_a_sentence_and_a_yes_leave_thirty_cubes_in_four_stacks(shift):
    assert len(look(shift).unmet(ORDER)) == 30
    assert "hands" in shift.say(ORDER).text and shift.sent == []
    work = shift.say("yes").work
    shift.settle()
    shift.run(2)
    assert (work.progress, look(shift).unmet(ORDER), look(shift).contacts) == ("succeeded", (), 0)
    places = {(cube.colour, round(cube.at_m[0], 1), round(cube.at_m[1], 1)) for cube in look(shift).view().things}
    assert len(places) == 4
    talk = "\n".join(event.message.text for event in shift.events if isinstance(event, Traced))
    assert re.search(r"Will you take \w+ cube \d+ over at .* which reaches", talk) and "over to you" in talk
    assert len(shift.journal("dispatched")) == len(shift.sent) and not shift.station.health.board.listed()


def test_a_stop_midway_brings_every_arm_to_rest_and_the_goal_can_be_finished(shift):
    shift.say(ORDER)
    work = shift.say("yes").work
    assert shift.run_until(lambda: len(look(shift).unmet(ORDER)) < 25 and look(shift).state.held)
    shift.run(1.5)
    assert any(shift.agent(arm).link.state().moving for arm in shift.station.site.robots)
    shift.say("stop")
    sent = len(shift.sent)
    shift.run(1)
    tools = [figure.points_m[-1] for figure in look(shift).view().figures]
    shift.run(5)
    assert [figure.points_m[-1] for figure in look(shift).view().figures] == [pytest.approx(t, abs=1e-3) for t in tools]
    assert (work.progress, len(shift.sent)) == ("cancelled", sent) and look(shift).unmet(ORDER)
    assert all(robot.stop_confirmed for robot in shift.station.fleet_update().robots)
    shift.say("finish the goal")
    shift.say("yes")
    shift.settle()
    assert (look(shift).unmet(ORDER), look(shift).contacts) == ((), 0)


@pytest.mark.parametrize(
    ("things", "reason"),
    [(WALLED_IN, "arm-1 (pick item) would hit post."), (TOO_NEAR, "No angles of the joints of arm-2 fit")],
    ids=["collision", "inverse kinematics"],
)
def test_the_planner_s_reason_reaches_the_agents_and_new_plans_are_bounded(start_shift, tmp_path, things, reason):
    (tmp_path / "scene.toml").write_text(PAIR + things)
    (tmp_path / "site.toml").write_text((EXAMPLES / "unboxing" / "site.toml").read_text())
    shift = start_shift(load_site(tmp_path / "site.toml"), unasked=True)
    shift.say("tidy the bench")
    work = shift.say("yes").work
    shift.settle()
    shift.run(1)
    talk = (event.message for event in shift.events if isinstance(event, Traced))
    objections = [message.text for message in talk if message.topic == OBJECTION]
    assert len(objections) == TRIES * (1 + FRESH_STARTS) and all(reason in text for text in objections)
    (alert,) = shift.station.health.board.listed()
    assert work.progress == "failed" and reason in alert.text and look(shift).contacts == 0


def test_the_benchmark_s_baselines_can_do_a_job_too():
    assert run_cell("drink", 100, CENTRAL).completed and run_cell("drink", 100, NO_POOL).completed
