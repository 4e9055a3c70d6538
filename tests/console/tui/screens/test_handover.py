import pytest

from console.protocol.requests import Stop


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_a_note_is_added_and_the_shift_accepted_by_name(open_console, size):
    async with open_console(size) as console:
        await console.palette("handover")
        console.sees("Open alerts: none", "not yet handed over", "accept the shift")
        await console.press("n")
        await console.type("door [/b] sticks")
        console.sees("Notes: 1", "supervisor: door [/b] sticks")
        await console.press("a")
        console.shift.send(Stop("lab"))
        await console.type("Night Lead")
        console.sees("There has been news")
        console.app.screen._refresh_report()
        await console.press("a")
        await console.type("Night Lead")
        console.sees("Accepted by Night Lead (supervisor)", "Getting worse", "On hold: 1")
        await console.press("pagedown")
        console.sees("door [/b] sticks")
        assert [entry.who for entry in console.shift.journal("handover")] == [console.state.welcome.operator]
