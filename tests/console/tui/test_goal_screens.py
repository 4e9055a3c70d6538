import pytest

from agents.dialogue.session import Utterance
from agents.safety.envelope import Goal, GoalTask
from agents.trace import ROUND, AgentMessage
from console.protocol import codec
from console.protocol.events import Traced
from console.protocol.pool import PoolPage, PoolUnread, PoolVersions, ReadPool, ReadVersions
from robots.core.message import Message
from tests.support.fleet_runs import floor

SIX = "take six parcels from the pharmacy to the north stand"


async def test_the_card_of_a_whole_aisle_fits_a_small_screen(sit):
    async with sit((80, 24)) as seat:
        await seat.type("clear aisle 2 onto the truck")
        seat.sees("Goal: clear aisle 2 onto the truck (18 tasks)", "pile 1–9 onto the truck ×18", "2 of 20", "preview")
        assert not seat.floor.card.unread


@pytest.mark.full
async def test_the_card_of_fifty_robots_fits_a_small_screen(sit, tmp_path):
    async with sit((80, 24), floor(50, 1, tmp_path)) as seat:
        tasks = tuple(GoalTask("deliver", {"pickup": f"bay {1 + n % 2}", "dropoff": "bay 3"}) for n in range(60))
        session = seat.shift.consoles.sessions[-1]
        session.dialogue.press(Utterance("a goal"), Goal(Message("the orders"), "floor", tasks))
        await seat.run(0.1)
        busy = {step.action.robot for step in session.dialogue.proposal.steps}
        seat.sees("(60 tasks)", "to bay 3 ×60", f"{len(busy)} robots take", "50 robots in floor")
        assert not seat.floor.card.unread and {route.robot for route in seat.floor.card.card.routes} == busy


@pytest.mark.full
async def test_a_goal_is_followed_stopped_handed_over_and_finished(sit):
    async with sit() as seat:
        await seat.type(SIX)
        await seat.press("ctrl+y")
        goals = seat.shift.station.services.goals
        assert seat.shift.run_until(lambda: goals()[0].waiting)
        await seat.settle()
        robot, other = next(iter(goals()[0].waiting.items()))
        row = next(line for line in seat.screen.splitlines() if line.startswith(f"│ {robot} "))
        assert "waits for" in row and other in row
        seat.sees("mall: 0 of 6 tasks", "waiting ‖", "goal 0/6", "I accept", "rounds hidden")
        assert "Round " not in seat.screen
        await seat.press("f6", "r")
        seat.sees("Round ")
        await seat.palette("handover")
        seat.sees("running: deliver 6 from pharmacy to north stand; tasks left: 6")
        await seat.press("escape", "escape")
        await seat.type("pause the goal")
        await seat.run(1)
        await seat.palette("handover")
        seat.sees("unfinished: deliver 6 from pharmacy to north stand; tasks left:")
        await seat.press("escape")
        await seat.palette("finish the goal")
        seat.sees("Proposal", "to north stand", "A yes lifts the hold")


@pytest.mark.full
async def test_the_pool_is_browsed(sit):
    async with sit((80, 24)) as seat:
        for order in ("load 2 bales from aisle 1", "load 2 bales from aisle 2"):
            await seat.type(order)
            await seat.press("ctrl+y")
            seat.shift.settle()
        await seat.palette("message pool")
        seat.sees(
            "(2 of 2)", "Robots: 1", "Tasks: 3", "Environment: none", "done, forklift-1, load the top bale of aisle 2"
        )
        await seat.press("left_square_bracket", "s", "s", "down", "enter")
        seat.sees("(1 of 2)", "aisle 1 pile 1", "v1 ", "by Manager", "by forklift-1")
        assert "Robots" not in seat.screen
        await seat.press("slash", "g", "o", "a", "l", "space", "enter")
        assert "task 1.2" not in seat.screen


def test_a_read_only_console_reads_the_pool_over_the_wire(shift):
    shift.say(SIX)
    shift.say("yes")
    shift.run(3)
    heard = []
    session = shift.consoles.attach("guest", heard.append, readonly=True)

    def ask(request):
        session.send(codec.decode(codec.encode(request), codec.REQUESTS))
        shift.station.run_tasks()
        return codec.decode(codec.encode(heard[-1]), codec.EVENTS)

    page = ask(ReadPool(999))
    assert isinstance(page, PoolPage) and len(page.entries) == 4 + 1 + 6
    versions = ask(ReadVersions("tasks", f"task {page.goal}.1"))
    assert isinstance(versions, PoolVersions) and versions.versions[0].value["status"] == "waiting"
    shift.store.rows("DROP TABLE pool")
    assert isinstance(ask(ReadPool()), PoolUnread)


async def test_a_long_goal_pushes_no_incident_out_of_the_trace(sit):
    async with sit() as seat:
        broadcast, heard = seat.shift.station.broadcast, []
        broadcast.trace("Analyst", "Supervisor", "a drive fault", 7)
        for number in range(2400):
            broadcast.send(Traced(AgentMessage(0.0, "Manager", "pool", "more", topic=ROUND * (number % 2))))
        await seat.press("f6", "i")
        seat.sees("incident 7", "a drive fault")
        broadcast.subscribe(heard.append)
        assert any(isinstance(event, Traced) and event.message.incident == 7 for event in heard)
