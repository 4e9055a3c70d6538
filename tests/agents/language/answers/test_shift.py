"""What counts as getting worse, on made-up shifts whose true rates are known."""

import numpy as np

from agents.language.answers.shift import worse_between


def shift_of(random, *, stretches=32, jobs=20, job_s=90.0, failures=0.3, lost=0.04):
    """Each stretch has a luck of its own, so that its jobs are slow, late and held up together."""
    rows = []
    for luck in random.lognormal(0, 0.3, stretches):
        done = int(random.poisson(jobs))
        working_s = done * job_s * luck
        row = {"done": done, "mean_s": job_s * luck, "wait_mean_s": 40 * luck**2, "working_s": working_s}
        row |= {"late": int(random.binomial(done, min(1, 0.05 * luck**3))), "lost_s": lost * working_s * luck**2}
        rows.append(row | {"failures": int(random.poisson(failures))})
    return rows


def titles(found):
    return [str(title) for title, _ in found]


def test_shifts_that_differ_only_by_chance_are_seldom_called_worse():
    random = np.random.default_rng(1)
    alarms = sum(bool(worse_between(shift_of(random), shift_of(random))) for _ in range(300))
    assert alarms <= 6


def test_a_real_rise_is_named_and_a_fall_is_not():
    random = np.random.default_rng(2)
    calm, troubled = shift_of(random), shift_of(random, failures=2.0, lost=0.15)
    assert titles(worse_between(troubled, calm)) == ["Failures", "Time lost"]
    assert worse_between(calm, troubled) == []


def test_more_work_at_the_same_rates_is_not_worse():
    random = np.random.default_rng(3)
    assert worse_between(shift_of(random, jobs=80, failures=1.2), shift_of(random)) == []


def test_too_little_on_record_gives_no_verdict():
    random = np.random.default_rng(4)
    assert worse_between(shift_of(random, stretches=4, failures=9), shift_of(random)) is None
    assert worse_between(shift_of(random, failures=9), shift_of(random, jobs=0.3)) is None
