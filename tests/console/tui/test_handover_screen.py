import pytest

from console.protocol.events import Closed
from console.protocol.requests import Confirm, Say, Stop


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_a_note_is_added_and_the_shift_accepted_by_name(sit, size):
    async with sit(size) as seat:
        await seat.palette("handover")
        seat.sees("Open alerts: none", "not yet handed over", "accept the shift")
        await seat.press("n")
        await seat.type("door [/b] sticks")
        seat.sees("Notes: 1", "supervisor: door [/b] sticks")
        await seat.press("a")
        seat.shift.send(Stop("lab"))
        await seat.type("Night Lead")
        seat.sees("There has been news")
        seat.app.screen._refresh_report()
        await seat.press("a")
        await seat.type("Night Lead")
        seat.sees("Accepted by Night Lead (supervisor)", "On hold: 1", "door [/b] sticks")
        assert [entry.who for entry in seat.shift.journal("handover")] == [seat.floor.welcome.operator]


async def test_quitting_asks_first_only_while_robots_move(sit):
    async with sit((80, 24)) as seat:
        seat.shift.do("tello-1", "takeoff")
        await seat.press("ctrl+q")
        seat.sees("Quit while robots move?", "tello-1", "The station goes on")
        await seat.press("enter", "n")
        assert (seat.app.screen, seat.app.return_code) == (seat.floor, None)
        seat.shift.do("tello-1", "land")
        await seat.run(1)
        await seat.pilot.press("ctrl+q")
        assert seat.app.return_code == 0


async def test_a_lost_station_shows_under_any_screen_and_a_stop_is_still_sent_but_no_yes(sit):
    async with sit((80, 24)) as seat:
        await seat.press("ctrl+x", "f1")
        await seat.run(1)
        seat.sees("STOPPED 7/7")
        seat.floor.ask(Say("spot-1, sit"))
        await seat.settle()
        card = seat.floor.card.card.id
        seat.floor.receive([Closed("The station does not answer.")])
        for request in (Confirm(card), Say("yes", card=card), Say("stop tello-1")):
            seat.floor.ask(request)
        await seat.settle()
        seat.sees("NOT SENT")
        await seat.press("ctrl+x")
        seat.sees("NOT LIVE", "NOT CONFIRMED. Use the emergency stops.", "SIMULATED")
        assert "STOPPED" not in seat.screen
        assert (seat.shift.journal("confirmed"), len(seat.shift.journal("held"))) == ([], 7 + 1 + 7)
