from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from agents.dispatch.requests import schedule_of
from agents.dispatch.schedules import due_at, local_text, next_due_s
from agents.safety.envelope import JobTerms

BERLIN, DAY_S = ZoneInfo("Europe/Berlin"), 86_400


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("14:00", "2027-03-27 14:00"),
        ("6:30", "2027-03-28 06:30"),
        ("12:00", "2027-03-27 12:00"),
        ("2027-04-01T08:00", "2027-04-01 08:00"),
        ("2027-04-01T08:00:00Z", "2027-04-01 10:00"),
    ],
)
def test_a_time_is_the_site_s_and_means_its_next_coming(text, meant):
    assert due_at(text, at("2027-03-27 12:00:20"), BERLIN) == at(meant)


@pytest.mark.parametrize("text", ["25:00", "noon", "14", "", "2027-02-30T10:00"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(ValueError):
        due_at(text, 0.0, BERLIN)


@pytest.mark.parametrize("first", ["2027-03-26 06:00", "2027-10-29 06:00"])
def test_a_daily_job_keeps_its_time_of_day_across_summer_time(first):
    due_s = at(first)
    for _ in range(4):
        due_s = next_due_s(at(first), DAY_S, due_s + 60, BERLIN)
        assert local_text(due_s, due_s, BERLIN) == "06:00"


def test_a_time_that_the_night_skips_comes_once_and_the_next_day_is_as_before():
    first_s = at("2027-03-27 02:30")
    skipped_s = next_due_s(first_s, DAY_S, first_s, BERLIN)
    assert local_text(skipped_s, first_s, BERLIN) == "2027-03-28 03:30"
    assert next_due_s(first_s, DAY_S, skipped_s, BERLIN) == at("2027-03-29 02:30")


def test_a_daily_job_whose_first_time_is_skipped_has_that_time_from_the_next_day():
    plan = schedule_of(JobTerms(at="02:30", every_s=DAY_S), at("2027-03-27 22:00"), BERLIN)
    assert plan.due_text == "2027-03-28 03:30"
    assert next_due_s(plan.first_due_s, DAY_S, plan.due_s, BERLIN) == at("2027-03-29 02:30")


def test_a_frequent_job_keeps_its_interval_through_the_hour_that_comes_twice():
    times_s = [first_s := at("2027-10-31 01:30")]
    for _ in range(8):
        times_s.append(next_due_s(first_s, 900, times_s[-1], BERLIN))
    assert times_s == [first_s + 900 * n for n in range(9)]


def test_missed_runs_are_left_out():
    assert next_due_s(at("2027-01-01 06:00"), DAY_S, at("2027-07-01 12:00"), BERLIN) == at("2027-07-02 06:00")
