import pytest

from console.protocol.records import AddNote, RecordsRefused
from console.protocol.requests import Steer, Stop
from memory.store import Store
from tests.support.disks import disk_full


@pytest.fixture
def shift(start_shift, tmp_path):
    shift = start_shift(store=Store(tmp_path / "store.duckdb"))
    shift.do("tello-1", "takeoff")
    return shift


def test_it_blocks_new_motion_and_never_a_stop_or_a_landing_and_all_is_written_when_space_returns(shift, start_shift):
    shift.order("forklift-1", "goto", place="truck")
    shift.confirm()
    shift.run(1)
    before, sent = len(shift.journal()), len(shift.sent)
    with disk_full():
        shift.order("spot-1", "goto", place="A")
        refused = shift.confirm()
        shift.send(Stop("forklift-1"))
        shift.do("tello-1", "land")
        shift.send(AddNote("lost?"))
        answer, fault = shift.events[-1], shift.station.fleet_update().journal_fault
    assert (refused.kind, "journal cannot be written" in refused.text) == ("refusal", True)
    assert shift.commands()[sent:] == [("tello-1", "land")]
    assert not shift.twin("forklift-1").state().moving
    assert isinstance(answer, RecordsRefused)
    assert "File too large" in fault
    assert (len(shift.journal()), len(shift.said("failure"))) == (before, 1)

    assert shift.do("spot-1", "goto", place="A").progress == "succeeded"
    late = [(entry.kind, entry.robot) for entry in shift.journal()[before:]]
    assert (
        late.index(("held", "forklift-1")) < late.index(("dispatched", "tello-1")) < late.index(("result", "tello-1"))
    )
    assert late.count(("confirmed", None)) == 2, "the yes that was refused is not on record as given"
    assert shift.station.fleet_update().journal_fault == ""
    restarted = start_shift(store=shift.store)
    assert (restarted.agent("forklift-1").link.held, restarted.said("failure")) == (True, [])


def test_steering_is_new_motion_too(shift):
    shift.do("courier-1", "set_mode", mode="keyboard")
    sent = len(shift.sent)
    with disk_full():
        shift.send(Stop("spot-1"))
        shift.send(Steer("courier-1", forward=1))
    assert len(shift.sent) == sent
    assert shift.station.journal_writer.catch_up()
    shift.send(Steer("courier-1", forward=1))
    assert len(shift.sent) == sent + 1


def test_past_the_limit_of_waiting_entries_a_hold_is_still_kept_and_the_loss_is_on_record(shift, monkeypatch):
    monkeypatch.setattr("agents.journal_writer.WAITING_ENTRIES", 2)
    with disk_full():
        for number in range(5):
            shift.station.journal_writer.write("note", "a", number)
        shift.station.fleet.record_stop(["courier-1"], "a")
    shift.station.journal_writer.catch_up()
    *_, first, second, hold, remark = shift.journal()
    assert (first.text, second.text, hold.kind) == ("0", "1", "held")
    assert "3 entries from meanwhile were lost" in remark.text
