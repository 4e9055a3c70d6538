import pytest

from agents.dispatch.commands import COMMANDS
from agents.dispatch.requests import JobRequest


def add(console, count=1, **terms):
    request = JobRequest("deliver", {"pickup": "pharmacy", "dropoff": "bookshop"}, in_s=3600, **terms)
    console.shift.station.dispatcher.submit([request] * count, "script", "a script")
    return console.shift.station.fleet.board.open


@pytest.fixture
def approving(site_file):
    from robots.loader.site import load_site

    return load_site(site_file(('sources = ["routine"]', 'sources = ["routine", "script"]')))


@pytest.mark.full
async def test_a_small_screen_has_every_job_command_on_a_key(open_console, approving):
    async with open_console((80, 24), approving) as console:
        jobs = add(console, 2)
        await console.run(1)
        await console.press("f10", "down", "plus")
        await console.run(0.2)
        console.sees("Jobs 2 scheduled", "#2 ! pharmacy → bookshop at ")
        await console.press("enter")
        console.sees("It is due at")
        await console.press("a")
        await console.type("courier-3")
        assert (jobs[2].priority, jobs[2].robots) == ("high", ("courier-3",))
        await console.press("c", "enter")
        assert 2 in jobs
        await console.press("c")
        await console.type("yes")
        assert list(jobs) == [1]


async def test_the_filter_reaches_jobs_that_are_not_shown_and_a_pause_is_marked(open_console, approving, monkeypatch):
    monkeypatch.setattr("console.station.job_views.MOST_SHOWN", 2)
    async with open_console(site=approving) as console:
        add(console, 3)
        add(console, ref="z")
        await console.press("ctrl+x")
        await console.run(1)
        console.sees("Jobs PAUSED 4 scheduled", "and 2 more")
        await console.press("f10", "slash", "z")
        console.sees("#4")


async def test_the_palette_and_the_help_have_every_command(open_console):
    async with open_console((160, 150)) as console:
        await console.palette("cancel job")
        assert console.main.prompt.value == "cancel job "
        await console.press("f1")
        console.sees(*(spec.sentence() for spec in COMMANDS.values()))


async def test_after_a_cancellation_the_arrows_go_on_from_that_row(open_console, approving):
    async with open_console((80, 24), approving) as console:
        jobs = add(console, 5)
        await console.run(1)
        await console.press("f10", "down", "down", "c")
        await console.type("yes")
        await console.run(1)
        await console.press("down", "plus")
        assert {job.id: job.priority for job in jobs.values()} == {1: "normal", 2: "normal", 4: "high", 5: "normal"}
