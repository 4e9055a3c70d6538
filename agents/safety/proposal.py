"""Proposals: an intent, checked against one snapshot of the fleet, with all that a yes to it would mean."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from agents.safety.envelope import Envelope, Goal
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.site.robot import Scene, Scenes, Step
from robots.site.zone import Zone
from robots.skills.check import Checked, Lacking, Refusal, check_actions

if TYPE_CHECKING:
    from robots.core.state import RobotState
    from robots.site.robot import Scenes
    from robots.skills.check import Lacking


HAZARD_URGENCY = 10


@dataclass(frozen=True)
class Workload:
    """What the station knows of a robot's work."""

    task: Message | None = None
    queued: int = 0
    held: bool = False
    why_stopped: Message | None = None
    """Why its last job ended early, if it did."""
    after: RobotState | None = None
    """The state in which the robot's present work should leave it."""
    left_s: float | None = 0.0
    """The longest that the present work should still take; None if nobody can say."""
    on_mission: bool = False
    """The present work is a mission from a file."""
    coming_to_rest: bool = False
    hold_reason: str = ""


Source = Literal["prompt", "diagnosis", "routine", "protection", "detour", "mode"]
SLACK_FACTOR = 1.5
SLACK_S = 20.0


@dataclass(frozen=True)
class Snapshot:
    """The state and the work of the fleet's robots at one moment."""

    scenes: Scenes
    workloads: Mapping[str, Workload]
    permits: Mapping[str, int]
    working_on: Mapping[str, int]
    """The id of the proposal that each busy robot is carrying out."""
    goal_zones: frozenset[str] = frozenset()
    """The zones in which a goal is under way."""


@dataclass(frozen=True)
class Intent:
    """What someone wants done, and why, before it has been checked."""

    source: Source
    who: str
    why: str
    actions: tuple[Action, ...] = ()
    fallbacks: tuple[tuple[Action, ...], ...] = ()
    """Further attempts, each run only if the one before did not help."""
    resume: tuple[str, ...] = ()
    together: bool = False
    queue: bool = False
    incident: int | None = None
    finding: str = ""
    """For a card that nobody asked for: what it is about, in a few words."""
    urgency: int = 0
    """Of the cards that wait, the most urgent comes next."""
    language: str = "en"
    goal: Goal | None = None
    """A goal, which takes the place of `actions`."""


@dataclass(frozen=True)
class Interruption:
    """A robot's present work, which a proposal would cut short."""

    robot: str
    proposal: int
    task: Message


@dataclass(frozen=True)
class Proposal:
    """A checked intent, as an operator sees it on a card."""

    intent: Intent
    attempts: tuple[tuple[Step, ...], ...]
    permits: Mapping[str, int]
    """Each robot's count of stops at the check. A later stop voids the proposal."""
    lifts: tuple[str, ...]
    """The robots whose hold a person's yes lifts."""
    interrupts: tuple[Interruption, ...]
    rerouting_s: Mapping[str, float]
    """For robots that may be elsewhere by the time a step starts: the extra time that a new route may take."""
    remarks: tuple[Message, ...] = ()
    """Notes for the card, such as what needs no doing and which robots are calling for help."""
    id: int = 0
    expires_s: float = 0.0
    envelope: Envelope | None = None
    """A goal's envelope. The steps are then only the first assignment."""

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.attempts[0]

    @property
    def every_step(self) -> tuple[Step, ...]:
        return tuple(step for attempt in self.attempts for step in attempt)

    def allowance_s(self, step: Step) -> float | None:
        """Return the time after which the step is halted. A person's step and an open-ended one have none."""
        if step.forecast.duration_s is None or step.skill.by_person:
            return None
        rerouting_s = self.rerouting_s.get(step.action.robot, 0.0) if _planned(step) else 0.0
        return (step.forecast.duration_s + step.forecast.reserve_s + rerouting_s) * SLACK_FACTOR + SLACK_S

    def admits(self, shown: Step, now: Step) -> bool:
        """Decide whether a step, checked again, still is what was shown."""
        if self.envelope:
            return self.envelope.covers(now.action) and not now.forecast.warnings
        if now.action != shown.action or not _templates(now.forecast.warnings) <= _templates(shown.forecast.warnings):
            return False
        if any(provision not in shown.forecast.provisions for provision in now.forecast.provisions):
            return False
        if now.forecast.path == shown.forecast.path:
            return True
        if shown.action.robot not in self.rerouting_s:
            return False
        if _planned(shown) and now.forecast.path[-1:] != shown.forecast.path[-1:] and not shown.skill.mission:
            return False
        allowance_s = self.allowance_s(shown)
        return allowance_s is None or (now.forecast.duration_s or 0.0) <= allowance_s - SLACK_S

    def still_stands(self, now: Proposal) -> bool:
        """Decide whether a yes to this proposal is a yes to `now`, the same intent checked again."""
        if self.envelope and now.envelope:
            return (now.permits, now.lifts) == (self.permits, self.lifts) and self.envelope.holds(now.envelope)
        interrupted = {(item.robot, item.proposal) for item in self.interrupts}
        return (
            (now.permits, now.lifts) == (self.permits, self.lifts)
            and all((item.robot, item.proposal) in interrupted for item in now.interrupts)
            and list(map(len, now.attempts)) == list(map(len, self.attempts))
            and all(map(self.admits, self.every_step, now.every_step))
        )


@dataclass(frozen=True)
class NothingToDo:
    """The result of checking an intent that is already met."""

    reasons: tuple[Message, ...]


Draft = Proposal | Refusal | Lacking | NothingToDo


def draft_actions(intent: Intent, fleet: Snapshot) -> Draft:
    """Check an intent's actions against the snapshot. It changes nothing, so it can run off the station's loop."""
    if any(action.skill == "stop" for action in intent.actions):
        return Refusal((msg("A stop is never proposed or queued: say “stop”, and it goes out at once."),))
    checked = check_actions(intent.actions, fleet.scenes)
    if not isinstance(checked, Checked):
        return checked
    fallbacks = (check_actions(actions, fleet.scenes) for actions in intent.fallbacks)
    attempts = (checked.steps, *(other.steps for other in fallbacks if isinstance(other, Checked) and other.steps))
    steps = [step for attempt in attempts for step in attempt]
    if zones := [zone for zone in _zones_of_goals(steps, fleet) if zone.layout and intent.source != "protection"]:
        return Refusal((goal_under_way(zones[0].name),))  # its robots move only by a plan made for them all
    # No yes lifts the hold of a robot that has a hazard.
    hazards = {name: scene.out_of_service for name, scene in fleet.scenes.items() if scene.hazard}
    still_held = tuple(refusal for robot in intent.resume if (refusal := hazards.get(robot)))
    resumed = [robot for robot in intent.resume if fleet.workloads[robot].held and robot not in hazards]
    if not checked.steps and not resumed and still_held:
        return Refusal(still_held)
    if not checked.steps and not resumed:
        return NothingToDo(checked.already or (msg("No robot is on hold, so there is nothing to resume."),))
    working = list(dict.fromkeys(step.action.robot for step in steps))
    robots = list(dict.fromkeys(working + resumed))
    interrupts = tuple(
        Interruption(robot, fleet.working_on[robot], task) for robot in working if (task := fleet.workloads[robot].task)
    )
    if intent.source != "prompt" and any(fleet.workloads[robot].coming_to_rest for robot in working):
        intent = replace(intent, queue=True)  # only a person's own order cuts a landing short
    return Proposal(
        intent=intent,
        attempts=attempts,
        permits={robot: fleet.permits[robot] for robot in robots},
        lifts=tuple(robot for robot in robots if fleet.workloads[robot].held and robot not in hazards),
        interrupts=interrupts,
        rerouting_s={r: _crossing_s(fleet.scenes[r]) for r in working if _may_be_elsewhere(r, intent, steps, fleet)},
        remarks=checked.already
        + hold_reasons(robots, fleet)
        + still_held
        + (_calls_for_help(working, fleet) if intent.source == "prompt" else ())
        + _goal_traffic_remarks(steps, fleet),
    )


def hold_reasons(robots: Iterable[str], fleet: Snapshot) -> tuple[Message, ...]:
    """Return a line for each reason for which some of these robots are on hold."""
    by_reason: dict[str, list[str]] = {}
    for robot in robots:
        if reason := fleet.workloads[robot].hold_reason:
            by_reason.setdefault(reason, []).append(robot)
    return tuple(msg("On hold: {robots}, because {reason}.", robots=r, reason=why) for why, r in by_reason.items())


def goal_under_way(zone: str) -> Message:
    return msg("A goal is under way in {zone}. Let it finish, or stop it first.", zone=zone)


def _zones_of_goals(steps: Iterable[Step], fleet: Snapshot) -> list[Zone]:
    zones = (fleet.scenes[step.action.robot].robot.zone for step in steps if step.skill.moves)
    return [zone for zone in zones if zone.name in fleet.goal_zones]


def _goal_traffic_remarks(steps: Iterable[Step], fleet: Snapshot) -> tuple[Message, ...]:
    zones = {zone.name for zone in _zones_of_goals(steps, fleet)}
    return tuple(
        msg("A goal is under way in {zone}. Its robots keep off this route, but may stand on it already.", zone=zone)
        for zone in sorted(zones)
    )


def as_shown(shown: Proposal, now: Proposal) -> Proposal:
    """Return what runs after a yes: the steps and envelope that were shown, and the interruptions that remain."""
    return replace(shown, interrupts=now.interrupts)


def _calls_for_help(robots: Iterable[str], fleet: Snapshot) -> tuple[Message, ...]:
    troubles = {robot: fleet.scenes[robot].state.trouble for robot in robots}
    return tuple(
        msg("{robot} is calling for help: {text}.", robot=r, text=text) for r, text in troubles.items() if text
    )


def _may_be_elsewhere(robot: str, intent: Intent, steps: Sequence[Step], fleet: Snapshot) -> bool:
    state = fleet.scenes[robot].state
    by_person = any(step.skill.by_person for step in steps)
    return bool(fleet.workloads[robot].task) or state.moving or by_person or intent.source in ("diagnosis", "detour")


def _crossing_s(scene: Scene) -> float:
    return (scene.zone.grid.rows + scene.zone.grid.cols) * scene.zone.cell_m / scene.robot.limits.speed_m_s


def _planned(step: Step) -> bool:
    return step.skill.mission or step.skill.resumes


def _templates(messages: Iterable[Message]) -> set[str]:
    return {message.template for message in messages}
