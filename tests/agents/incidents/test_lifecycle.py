from functools import partial, reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.incidents import lifecycle
from agents.incidents.findings import Attempt
from agents.incidents.lifecycle import OBSERVE_S, AttemptProgress, IncidentPhase, IncidentState, RecoveryVerdict
from robots.core.action import Action

RESET = Action("courier-1", "reset_sensors")
RECOVERING = lifecycle.action_sent(lifecycle.attempt_started(IncidentState(), new_plan=True), RESET)
EVENTS = [
    lifecycle.diagnosis_started,
    lifecycle.diagnosis_finished,
    lifecycle.plan_amended,
    lifecycle.attempt_interrupted,
    lifecycle.attempt_failed,
    partial(lifecycle.attempt_started, new_plan=True),
    partial(lifecycle.plan_declined, operator="ana"),
]


@pytest.mark.parametrize(
    ("attempt", "well", "at_once", "after_observing"),
    [
        (AttemptProgress.NONE, True, "UNDECIDED", "RECOVERED"),
        (AttemptProgress.NONE, False, "UNDECIDED", "UNDECIDED"),
        (AttemptProgress.RUNNING, True, "UNDECIDED", "UNDECIDED"),
        (AttemptProgress.ON_LAST_STEP, True, "UNDECIDED", "RECOVERED"),
        (AttemptProgress.ON_LAST_STEP, False, "UNDECIDED", "UNDECIDED"),
        (AttemptProgress.FINISHED, True, "UNDECIDED", "RECOVERED"),
        (AttemptProgress.FINISHED, False, "UNDECIDED", "ATTEMPT_FAILED"),
        (AttemptProgress.ENDED_EARLY, True, "UNDECIDED", "RECOVERED"),
        (AttemptProgress.ENDED_EARLY, False, "ATTEMPT_FAILED", "ATTEMPT_FAILED"),
    ],
)
def test_the_verdict_on_a_robot(attempt, well, at_once, after_observing):
    state, first = lifecycle.observed(RECOVERING, attempt, 0.0, well=well)
    _, second = lifecycle.observed(state, attempt, OBSERVE_S, well=well)
    assert (first, second) == (RecoveryVerdict[at_once], RecoveryVerdict[after_observing])


def test_only_a_failed_attempt_is_recorded_and_an_interrupted_one_counts_towards_the_next():
    assert lifecycle.attempt_failed(RECOVERING).attempts == (Attempt((RESET,), recovered=False),)
    interrupted = lifecycle.attempt_interrupted(RECOVERING)
    assert (interrupted.phase, interrupted.attempts) == (IncidentPhase.WAITING, ())
    assert lifecycle.closed(interrupted, recovered=True).attempts == (Attempt((RESET,), recovered=True),)


def test_a_fallback_is_not_counted_as_a_plan():
    assert lifecycle.attempt_started(RECOVERING, new_plan=False).plans == 1


@given(st.lists(st.sampled_from(EVENTS)))
def test_no_event_opens_a_closed_incident(events):
    state = reduce(lambda state, event: event(state), events, lifecycle.closed(RECOVERING, recovered=True))
    assert state.phase is IncidentPhase.CLOSED
    assert lifecycle.observed(state, AttemptProgress.ENDED_EARLY, 0.0, well=False)[1] is RecoveryVerdict.UNDECIDED
