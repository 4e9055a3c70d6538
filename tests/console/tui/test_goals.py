import pytest

from agents.dialogue.turn import Utterance
from agents.jobs import JobStep
from agents.safety.envelope import Goal
from agents.trace import ROUND, AgentMessage
from console.protocol import codec
from console.protocol.events import Traced
from console.protocol.pool import PoolPage, PoolUnread, PoolVersions, ReadPool, ReadVersions
from robots.core.message import Message
from tests.support.floors import floor

SIX = "take six parcels from the pharmacy to the north stand"


async def test_the_card_of_a_whole_aisle_fits_a_small_screen(open_console):
    async with open_console((80, 24)) as console:
        await console.type("clear aisle 2 onto the truck")
        console.sees(
            "Goal: clear aisle 2 onto the truck (18 tasks)", "pile 1–9 onto the truck ×18", "2 of 20", "preview"
        )
        assert not console.main.card.unread


@pytest.mark.full
async def test_the_card_of_fifty_robots_fits_a_small_screen(open_console, tmp_path):
    async with open_console((80, 24), floor(50, 1, tmp_path)) as console:
        tasks = tuple(JobStep("deliver", {"pickup": f"bay {1 + n % 2}", "dropoff": "bay 3"}) for n in range(60))
        session = console.shift.consoles.sessions[-1]
        session.dialogue.press(Utterance("a goal"), Goal(Message("the orders"), "floor", tasks))
        await console.run(0.1)
        busy = {step.action.robot for step in session.dialogue.proposal.steps}
        console.sees("(60 tasks)", "to bay 3 ×60", f"{len(busy)} robots take", "40 robots in floor")
        assert not console.main.card.unread and {route.robot for route in console.main.card.card.routes} == busy


@pytest.mark.full
async def test_a_goal_is_followed_stopped_handed_over_and_finished(open_console):
    async with open_console() as console:
        await console.type(SIX)
        await console.press("ctrl+y")
        dispatcher = console.shift.station.dispatcher
        assert console.shift.run_until(lambda: dispatcher.goals[0].waiting)
        await console.settle()
        robot, other = next(iter(dispatcher.goals[0].waiting.items()))
        row = next(line for line in console.screen.splitlines() if line.startswith(f" {robot} "))
        assert "waits for" in row and other in row
        console.sees("mall: 0 of 6 tasks", "waiting ‖", "goal 0/6", "Job 1")
        await console.palette("handover")
        console.sees("running: deliver 6 from pharmacy to north stand; tasks left: 6")
        await console.press("escape", "escape")
        await console.type("pause the goal")
        await console.run(1)
        await console.palette("handover")
        console.sees("unfinished: deliver 6 from pharmacy to north stand; tasks left:")
        await console.press("escape")
        await console.palette("finish the goal")
        console.sees("Proposal", "to north stand", "Lift the hold")


@pytest.mark.full
async def test_the_pool_is_browsed(open_console):
    async with open_console((80, 24)) as console:
        for order in ("load 2 bales from aisle 1", "load 2 bales from aisle 2"):
            await console.type(order)
            await console.press("ctrl+y")
            console.shift.settle()
        await console.palette("message pool")
        console.sees(
            "(2 of 2)", "Robots: 7", "Tasks: 3", "Environment: none", "done, forklift-1, load the top bale of aisle 2"
        )
        await console.press("left_square_bracket", "s", "s", "down", "enter")
        console.sees("(1 of 2)", "aisle 1 pile 1", "v1 ", "by Dispatcher", "by forklift-1")
        assert "Robots" not in console.screen
        await console.press("slash", "g", "o", "a", "l", "space", "enter")
        assert "task 1.2" not in console.screen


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
    assert isinstance(page, PoolPage) and [e.section for e in page.entries].count("tasks") == 1 + 6
    versions = ask(ReadVersions("tasks", f"task {page.goal}.1"))
    assert isinstance(versions, PoolVersions) and versions.versions[0].value["status"] == "waiting"
    shift.store.rows("DROP TABLE pool")
    assert isinstance(ask(ReadPool()), PoolUnread)


async def test_a_long_goal_pushes_no_incident_out_of_the_trace(open_console):
    async with open_console() as console:
        broadcast, heard = console.shift.station.broadcast, []
        broadcast.trace("Analyst", "Supervisor", "a drive fault", 7)
        for number in range(2400):
            broadcast.send(Traced(AgentMessage(0.0, "Dispatcher", "pool", "more", topic=ROUND * (number % 2))))
        await console.press("f6", "i")
        console.sees("Incident 7", "a drive fault")
        broadcast.subscribe(heard.append)
        assert any(isinstance(event, Traced) and event.message.incident == 7 for event in heard)
