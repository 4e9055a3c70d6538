import pytest

from agents.language.parser.labels import PALETTE
from console.tui.commands import every_command
from console.tui.main_screen import PANES
from robots.sim.faults import known_faults

SIZES = pytest.mark.parametrize("size", [(80, 24), (160, 48)])


@SIZES
async def test_the_command_loop(open_console, size):
    async with open_console(size) as console:
        assert console.main.prompt.has_focus
        await console.type("spot, visit all checkpoints")
        console.sees("27 steps", "Map: lab", "preview", "^Y confirm", "SIMULATED")
        assert console.screen.count("27 steps") == 1
        console.sees("forklift-1  80%", "spot-1      80%")
        await console.press("enter")
        await console.run(5)
        assert console.shift.sent == []
        await console.press("y", "e", "s", "enter")
        await console.run(60)
        console.sees("spot-1 has finished")
        assert console.shift.twin("spot-1").body.cell in {(3, 3), (4, 12), (2, 5)}


@SIZES
async def test_the_incident_loop(open_console, size):
    async with open_console(size) as console:
        for cited in (False, True):
            await console.palette("inject motor courier-2")
            await console.run(5)
            console.sees("HALTED", "HIGH", "drive fault", "reset the controllers")
            await console.press("f8")
            console.sees("Diagnosis", "Evidence", "Past cases", "SIMULATED")
            assert ("No past case" not in console.screen) == cited
            await console.press("escape", "ctrl+y")
            await console.run(10)
            console.sees("Recovered")


@pytest.mark.parametrize(("opener", "key"), [("f1", "ctrl+x"), ("f1", "f12"), ("ctrl+p", "ctrl+x"), ("f3", "ctrl+x")])
async def test_the_stop_key_works_under_a_modal(open_console, opener, key):
    async with open_console((80, 24)) as console:
        await console.type("spot-1 go to B")
        await console.press("ctrl+y")
        await console.run(2)
        await console.press(opener)
        await console.press(key)
        assert len(set(console.shift.halts)) == 7
        await console.run(0.3)
        assert not console.shift.twin("spot-1").body.moving
        console.sees("STOPPED 7/7")
        console.sees("SIMULATED")


async def test_the_confirm_key_is_dead_while_a_modal_covers_the_card(open_console):
    async with open_console() as console:
        await console.type("spot-1 sit")
        await console.press("f1", "ctrl+y")
        await console.run(1)
        assert console.shift.sent == []


async def test_a_yes_that_was_begun_before_a_card_arrived_does_not_answer_it(open_console):
    async with open_console() as console:
        await console.press("y", "e")
        console.shift.station.world.inject("courier-1", known_faults()["sensor"])
        await console.run(8)
        await console.press("s", "enter")
        await console.run(1)
        assert console.shift.sent == []
        console.sees("answer again")


async def test_a_card_can_be_amended_declined_or_queued(open_console):
    async with open_console() as console:
        await console.type("load aisle 2 pile 3")
        await console.press("ctrl+r", "backspace", "4", "enter")
        assert "aisle 2 pile 4" in console.main.card.card.steps[0]
        await console.press("ctrl+t")
        console.sees("nothing to queue behind")
        await console.press("ctrl+y")
        await console.type("load aisle 1 pile 1")
        await console.press("ctrl+n")
        await console.type("load aisle 5 pile 5")
        console.sees("It interrupts forklift-1")
        await console.press("ctrl+t")
        console.shift.settle()
        stock = console.shift.station.fleet.stock["warehouse"]
        assert [stock[f"aisle {pile}"] for pile in ("2 pile 3", "2 pile 4", "1 pile 1", "5 pile 5")] == [2, 1, 2, 1]


async def test_a_step_for_a_person_is_marked_from_the_fleet_pane(open_console):
    async with open_console() as console:
        console.shift.station.world.inject("courier-1", known_faults()["link"])
        await console.run(7)
        await console.press("ctrl+y")
        console.shift.run_until(
            lambda: (step := console.shift.agent("courier-1").step) and step.action.skill == "inspect"
        )
        await console.run(0.1)
        console.sees("waits for you")
        await console.press("f3", "down", "d")
        await console.run(10)
        console.sees("Recovered")


async def test_a_real_bag_opens_as_an_incident_and_moves_nothing(open_console, samples):
    async with open_console() as console:
        await console.palette("recording")
        await console.type(str(samples / "bags" / "ekf_gps_diagnostics.bag"))
        console.sees("ekf_gps_diagnostics.bag", "power", "Low power")
        assert console.main.card.card is None


async def test_a_log_full_of_markup_and_escapes_is_shown_as_text(open_console, tmp_path):
    (log := tmp_path / "[bold]run.log").write_text(
        "[ERROR] [1.0] [base]: [/amcl] [robot1] motor controller \x1b]0;pwned\x07timed out\n" * 3
    )
    async with open_console() as console:
        for path, shown in ((tmp_path / "[/missing].log", "[/missing].log"), (log, "[/amcl] [robot1] motor")):
            await console.palette("open bag")
            await console.type(str(path))
            console.sees(shown)
        await console.press("f6", "up", "enter", "f8")
        assert "\x1b" not in console.screen


async def test_a_card_that_runs_off_a_small_screen_must_be_read_to_its_end(open_console):
    async with open_console((80, 24)) as console:
        await console.type(", then ".join(f"spot-1 turn left {degrees} degrees" for degrees in range(1, 15)))
        await console.type("yes")
        console.sees("out of view")
        await console.press("ctrl+y")
        await console.run(1)
        assert console.shift.sent == []
        console.sees("turn left 14°")
        await console.press("ctrl+y")
        await console.run(1)
        assert console.shift.sent


@pytest.mark.slow
async def test_each_pane_has_a_key_a_command_and_a_line_in_the_help(open_console):
    async with open_console((80, 48)) as console:
        for pane in PANES:
            await console.press(pane.SPEC.key)
            assert isinstance(console.app.focused, pane) and console.app.focused.size.area
        await console.press("ctrl+p")
        console.app.focused.value = "show the (F"
        while "Help (F1)" in console.screen or "Show the" not in console.screen:
            await console.pilot.pause(0.02)
        await console.app.workers.wait_for_complete()
        await console.run(0.1)
        console.sees(*(f"Show the {pane.SPEC.description}" for pane in PANES))
        await console.press("escape", "f1")
        console.sees(*(f"  {pane.SPEC.key.title()} {pane.SPEC.title}   " for pane in PANES))


@pytest.mark.slow
async def test_a_command_of_the_palette_can_be_said(open_console):
    async with open_console((100, 30)) as console:
        titles = [title.casefold() for title, _ in every_command(console.app)]
        only_with_an_alert = ("screen_shelve", "screen_unshelve", "screen_release", "screen_recovery", "screen_model")
        for intent, words in PALETTE.items():
            is_listed = any(all(word in title for word in words.casefold().split()) for title in titles)
            assert is_listed or intent in only_with_an_alert, intent
        await console.type("open the message pool")
        await console.run(0.3)
        assert type(console.app.screen).__name__ == "PoolScreen"
        await console.press("escape")
        await console.type("inject a fault on courier-2")
        await console.run(0.3)
        assert console.app.focused.value == "Inject fault courier-2"


async def test_the_conversation_grows_for_a_long_answer_until_it_is_put_away(open_console):
    async with open_console((120, 36)) as console:
        map_lines = console.main.map.size.height
        console.shift.station.broadcast.say("answer", "\n".join(f"line {n}." for n in range(12)))
        await console.run(0.1)
        console.sees("line 0.", "line 11.")
        await console.press("escape")
        assert console.main.map.size.height == map_lines and "line 0." not in console.screen
        await console.press("pageup", "pageup", "pageup")
        console.sees("line 0.")
