import pytest

from tests.support.kills import drop_log, kill_repeatedly

pytestmark = pytest.mark.full


def test_twenty_kills_lose_nothing_that_was_acknowledged(tmp_path):
    tally = kill_repeatedly(tmp_path, 20, seed=1)
    assert (dict(tally.lost), tally.faults) == ({}, [])
    assert {"proposal", "yes", "stop", "note", "keep-out"} <= {fact[0] for fact in tally.acknowledged}
    assert tally.holds_checked


def test_a_store_that_did_lose_its_last_writes_is_found_out(tmp_path):
    tally = kill_repeatedly(tmp_path, 6, seed=2, after_kill=drop_log)
    assert tally.lost
