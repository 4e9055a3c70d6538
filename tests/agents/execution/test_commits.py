import pytest

from console.protocol.home import DEMO_SITE
from console.protocol.requests import Stop
from console.station.simulated import SimulatedStation
from robots.core.state import RobotState
from robots.loader.site import load_site

COURIERS = [f"courier-{n}" for n in range(1, 5)]


def test_a_stop_writes_the_results_of_a_fleet_in_one_commit_before_it_is_answered(monkeypatch):
    with SimulatedStation(load_site(DEMO_SITE), unasked=True, quiet=False) as shift:
        shift.run(1)
        journal, commits = shift.station.journal_writer.journal, []
        write = journal.write
        monkeypatch.setattr(journal, "write", lambda *entries: (commits.append(entries), write(*entries)))
        shift.send(Stop())
        shift.run(0.1)
        stop = {"held", "dispatcher", "result", "job"}
        assert [{entry.kind for entry in commit} for commit in commits] == [stop, {"asked"}, {"ended"}]
        assert [entry.robot for entry in commits[0] if entry.kind == "result"] == COURIERS
        assert not journal.unfinished()
        assert not journal.unended()


def test_a_gathered_entry_goes_before_the_next_one_and_is_written_even_if_the_block_fails():
    with SimulatedStation(load_site(DEMO_SITE)) as shift:
        journal_writer = shift.station.journal_writer

        def notes():
            return [entry.text for entry in journal_writer.journal.of_shifts("note")]

        def fail_in_a_block():
            with journal_writer.gathering():
                journal_writer.write_soon("note", "test", "one")
                assert journal_writer.write("note", "test", "two")
                assert notes() == ["one", "two"]
                journal_writer.write_soon("note", "test", "three")
                raise KeyError

        with pytest.raises(KeyError):
            fail_in_a_block()
        assert notes() == ["one", "two", "three"]


def test_a_changed_state_is_a_copy_and_takes_no_unknown_field():
    state = RobotState(battery=80.0)
    assert state.changed(moving=True) == RobotState(battery=80.0, moving=True)
    assert not state.moving
    with pytest.raises(TypeError, match="batery"):
        state.changed(batery=1.0)
