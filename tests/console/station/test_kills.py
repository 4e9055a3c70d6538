import pytest

from tests.support.job_kills import kill_under_jobs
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


def test_kills_under_a_stream_of_jobs_lose_none_and_do_none_twice(tmp_path):
    results = kill_under_jobs(tmp_path, 6, seed=1)
    assert (results.lost, results.unasked, results.contacts) == (0, 0, 0)
    assert results.acknowledged >= 5 and results.killed_laden >= 2


def test_a_station_that_did_forget_its_jobs_is_found_out(tmp_path):
    assert kill_under_jobs(tmp_path, 1, seed=1, after_kill=drop_log).lost
