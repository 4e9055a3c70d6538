"""Checks what is wanted, be it actions or a goal, and makes it a proposal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agents.dispatch.goals.drafting import share
from agents.dispatch.workcells.drafting import share_workcell_tasks
from agents.safety.envelope import Goal
from agents.safety.proposal import (
    Draft,
    Intent,
    NothingToDo,
    Proposal,
    Snapshot,
    draft_actions,
    goal_under_way,
    hold_reasons,
)
from robots.core.message import Message
from robots.skills.check import Refusal

if TYPE_CHECKING:
    pass


def draft(intent: Intent, fleet: Snapshot) -> Draft:
    """Check an intent against a snapshot of the fleet. It is pure, so that it can run off the station's loop."""
    return _draft_goal(intent, intent.goal, fleet) if intent.goal else draft_actions(intent, fleet)


def _draft_goal(intent: Intent, goal: Goal, fleet: Snapshot) -> Draft:
    if goal.zone in fleet.goal_zones:
        return Refusal((goal_under_way(goal.zone),))
    shared = (share_workcell_tasks if goal.job else share)(goal, fleet.scenes, fleet.workloads)
    if isinstance(shared, Message):
        return NothingToDo((shared,))
    if isinstance(shared, Refusal):
        return shared
    robots = shared.envelope.robots
    permits, lifts = {r: fleet.permits[r] for r in robots}, tuple(r for r in robots if fleet.workloads[r].held)
    remarks = shared.remarks + hold_reasons(robots, fleet)
    return Proposal(intent, (shared.steps,), permits, lifts, (), {}, remarks, envelope=shared.envelope)
