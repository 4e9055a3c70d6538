"""The state machine of one incident. Each event is a pure function from a state to the state that follows.

An incident goes from diagnosing to waiting (for a yes) to recovering. A failed attempt takes it back to waiting, and
news to diagnosing. It can be closed in any phase, and no event opens it again.
"""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto

from agents.incidents.findings import Attempt
from robots.core.action import Action

OBSERVE_S = 3.0
"""How long a robot must stay well to count as recovered, and stay unwell for an attempt to count as failed."""
MOST_PLANS = 3


class IncidentPhase(StrEnum):
    """Where an incident stands."""

    DIAGNOSING = "diagnosing"
    WAITING = "waiting"
    """The diagnosis is there, and its plan, if it has one, waits for a yes."""
    RECOVERING = "recovering"
    CLOSED = "closed"


class AttemptProgress(Enum):
    """How far the confirmed attempt has got, as whatever runs it reports."""

    NONE = auto()
    RUNNING = auto()
    ON_LAST_STEP = auto()
    """The last step is often the retried mission, which may go on long after the robot has recovered."""
    FINISHED = auto()
    """Every step succeeded, which does not yet show that the robot has recovered."""
    ENDED_EARLY = auto()


class RecoveryVerdict(Enum):
    """What the observation of a robot has shown so far."""

    UNDECIDED = auto()
    RECOVERED = auto()
    ATTEMPT_FAILED = auto()


@dataclass(frozen=True)
class IncidentState:
    """An incident's phase, and what has been tried in it."""

    phase: IncidentPhase = IncidentPhase.DIAGNOSING
    plans: int = 0
    """How many plans have been confirmed."""
    attempts: tuple[Attempt, ...] = ()
    actions: tuple[Action, ...] = ()
    """What the robot has been sent since the last attempt ended, whoever ordered it."""
    operator: str = ""
    """Who last confirmed or declined a plan, or released the robot."""
    declined: bool = False
    amended: bool = False
    """An operator's word, or news from the robot, has changed the plan since one was last confirmed."""
    observed_since_s: float | None = None
    """When the observation of the robot began, on a clock that leaves out the station's own stalls."""

    @property
    def may_plan_again(self) -> bool:
        return self.plans < MOST_PLANS


def diagnosis_started(state: IncidentState) -> IncidentState:
    return _in_phase(state, IncidentPhase.DIAGNOSING)


def diagnosis_finished(state: IncidentState) -> IncidentState:
    return _in_phase(state, IncidentPhase.WAITING)


def plan_amended(state: IncidentState) -> IncidentState:
    return replace(state, amended=True)


def plan_declined(state: IncidentState, operator: str) -> IncidentState:
    return replace(state, declined=True, operator=operator)


def operator_acted(state: IncidentState, operator: str) -> IncidentState:
    return replace(state, operator=operator)


def attempt_started(state: IncidentState, *, new_plan: bool) -> IncidentState:
    """Begin a plan's first attempt or, if `new_plan` is false, one of its fallbacks."""
    started = replace(state, plans=state.plans + new_plan, amended=False, observed_since_s=None)
    return _in_phase(started, IncidentPhase.RECOVERING)


def action_sent(state: IncidentState, action: Action) -> IncidentState:
    return replace(state, actions=(*state.actions, action))


def attempt_interrupted(state: IncidentState) -> IncidentState:
    """End the attempt without judging it. Its actions will count towards the next one."""
    return _in_phase(replace(state, observed_since_s=None), IncidentPhase.WAITING)


def attempt_failed(state: IncidentState) -> IncidentState:
    return _with_attempt(attempt_interrupted(state), recovered=False)


def closed(state: IncidentState, *, recovered: bool) -> IncidentState:
    return _in_phase(_with_attempt(state, recovered=recovered), IncidentPhase.CLOSED)


def observed(
    state: IncidentState, attempt: AttemptProgress, running_s: float, *, well: bool
) -> tuple[IncidentState, RecoveryVerdict]:
    """Judge the robot at one tick. `running_s` is the time on a clock that leaves out the station's own stalls."""
    if state.phase in (IncidentPhase.DIAGNOSING, IncidentPhase.CLOSED):
        return state, RecoveryVerdict.UNDECIDED
    attempt_is_over = attempt in (AttemptProgress.FINISHED, AttemptProgress.ENDED_EARLY)
    if attempt is AttemptProgress.RUNNING or not (well or attempt_is_over):
        return replace(state, observed_since_s=None), RecoveryVerdict.UNDECIDED
    since_s = running_s if state.observed_since_s is None else state.observed_since_s
    state, long_enough = replace(state, observed_since_s=since_s), running_s - since_s >= OBSERVE_S
    if well and long_enough:
        return state, RecoveryVerdict.RECOVERED
    if not well and (long_enough or attempt is AttemptProgress.ENDED_EARLY):
        return state, RecoveryVerdict.ATTEMPT_FAILED
    return state, RecoveryVerdict.UNDECIDED


def _in_phase(state: IncidentState, phase: IncidentPhase) -> IncidentState:
    return state if state.phase is IncidentPhase.CLOSED else replace(state, phase=phase)


def _with_attempt(state: IncidentState, *, recovered: bool) -> IncidentState:
    if not state.actions:
        return state
    return replace(state, attempts=(*state.attempts, Attempt(state.actions, recovered)), actions=())
