"""The Solver's checks that turn remedies into attempts. Each returns the sentences of its finding, if any."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from agents.incidents.solver.draft import Option, PlanDraft, from_playbooks
from agents.incidents.solver.task import EMERGENCIES, SolverTask
from agents.incidents.translatable import (
    capitalized,
    chained,
    distinct,
    english,
    joined,
    message_of,
)
from agents.incidents.wording import (
    AND,
    RETRY,
    all_of,
    as_note,
    quoted,
    remedy_label,
    sequence,
    times,
    treatment,
)
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.site.robot import ON_FOOT

MOST_REMEDIES = 4
"""The most attempts in a plan, besides escalating, which is always last."""
_MEND_LINK = english(msg("restore its link; nothing can be sent to it until then"))


def risk(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Order the remedies, the least disruptive first. After an emergency, keep only the steps for people."""
    if emergency := task.emergency:
        draft.options = {emergency: _for_hazard(task) if emergency == "hazard" else draft.options[emergency]}
        draft.drop(lambda option: not set(option.skills) <= set(ON_FOOT))
        what = capitalized(EMERGENCIES[emergency])
        return [
            msg("{what} is for people to judge: nothing is sent to the robot, and no mission is retried.", what=what)
        ]
    draft.options = {cause: _least_intrusive_first(task, options) for cause, options in draft.options.items()}
    if not any(draft.options.values()):
        return [msg("No remedy is left to try.")]
    then = msg("{first}, then {second}")
    orders = [chained([option.name for option in options], then) for options in draft.options.values() if options[1:]]
    reason = msg("The least disruptive step that is likely to work comes first.")
    return [msg("{text}.", text=capitalized(joined(orders, "; "))), reason] if orders else []


def _for_hazard(task: SolverTask) -> list[Option]:
    """Return the one inspection for a hazard. Past cases and named fixes have no say, and a site may only reword it."""
    looks = (o for o in from_playbooks(task).options["hazard"] if o.skills == ("inspect",) and len(o.actions) == 1)
    look = next(looks, None) or Option((Action(task.robot, "inspect"),), msg("only a person can judge a hazard"))
    return [] if task.has_failed(look.actions) else [look]


def _least_intrusive_first(task: SolverTask, options: Sequence[Option]) -> list[Option]:
    """Sort remedies by cost over chance of success, the order that disrupts least on average."""
    costs = [sum(task.playbooks.use(skill).cost for skill in option.skills) for option in options]
    # A playbook's own order stands until outcomes say otherwise, so a later remedy never counts as cheaper.
    so_far = accumulate((c if o.textbook and not o.precaution else 0 for c, o in zip(costs, options, strict=True)), max)
    ranks = [
        (not option.precaution, -option.wanted, (max(cost, floor) if option.textbook else cost) / option.chance, place)
        for place, (option, cost, floor) in enumerate(zip(options, costs, so_far, strict=True))
    ]
    return [options[rank[-1]] for rank in sorted(ranks)]


def systems(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Allow for a lost link, a robot in the air or a low battery."""
    if not task.scene.fresh:
        draft.drop(lambda option: option.skills == ("wait",))
        return [msg("{robot} is silent, so a person restores its link before anything is sent.", robot=task.robot)]
    if _must_land(task):
        return [msg("{robot} is in the air, so it lands before it waits or anyone comes near.", robot=task.robot)]
    return [msg("The battery is low, so {robot} takes up no mission until it is charged.", robot=task.robot)]


def success_measures(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Say how a recovery will be recognised."""
    signs = [message_of(task.playbooks.causes[cause].recovered) for cause in draft.options]
    return [msg("The plan ends as soon as {signs}.", signs=chained(signs, AND))]


def verification(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Build the attempts, and keep those that pass the checks in the robot's present state."""
    objections = [(option, task.objection(_prepared(task, option.actions))) for option in draft.every()]
    refused = [msg("No {remedy}: {why}.", remedy=option.name, why=why) for option, why in objections if why]
    draft.drop(lambda option: any(option is other and objection for other, objection in objections))
    remedies = [_joined(options) for options in _rounds(draft)]
    notes = [task.playbooks.causes[cause].escalate for cause in draft.options]
    last = (Action(task.robot, "escalate", {"note": notes[0]} if notes[0] else {}),)
    for remedy in (*remedies, *[last] * (not task.has_failed(last))):
        attempt = last if remedy is last else completed(task, remedy)
        if objection := task.objection(attempt):
            refused.append(msg("No {remedy}: {why}.", remedy=remedy_label(attempt), why=objection))
        elif attempt not in draft.attempts:
            draft.attempts.append(attempt)
            task = task.after(attempt)
    if (count := len(draft.attempts)) == 1:
        return [*refused, msg("1 attempt can run in the robot's present state.")]
    return [*refused, msg("{count} attempts can run in the robot's present state.", count=count)]


def explanation(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Write the plan's justification, and sum the plan up."""
    firsts = [options[0] for options in draft.options.values() if options]
    if not task.causes:
        reasons = [msg("Nothing is wrong, so nothing is proposed.")]
    elif not draft.attempts:
        reasons = [msg("Every remedy has failed or been ruled out.")]
    elif not firsts:
        reasons = [msg("No remedy is left that this robot or a person on the floor could try.")]
    elif task.unexplained and task.analysis.cause != "unknown":
        line = quoted(task.unexplained[0], 80)
        look = msg("Nothing explains {line}, so a person looks before anything is tried.", line=line)
        reasons = [look, *distinct(_reason(option, after_a_look=True) for option in firsts)]
    else:
        reasons = distinct(_reason(option, after_a_look=False) for option in firsts)
    draft.justification = joined([*reasons, *draft.ruled_out])
    return [msg("{text}.", text=capitalized(sequence(draft.attempts))) if draft.attempts else draft.justification]


def completed(task: SolverTask, remedy: tuple[Action, ...]) -> tuple[Action, ...]:
    """Add to a remedy the steps that must come before it, and the retry where one may follow."""
    return _resumed(task, _prepared(task, remedy))


def low_battery(task: SolverTask) -> bool:
    battery = task.scene.state.battery
    return battery is not None and battery < task.scene.robot.limits.low_battery


def depends_on_state(task: SolverTask) -> bool:
    """Decide whether the robot's link, posture or battery changes the plan."""
    return not task.emergency and (not task.scene.fresh or _must_land(task) or low_battery(task))


def _must_land(task: SolverTask) -> bool:
    aloft = task.scene.state.posture == "flying"
    return aloft and task.scene.fresh and "land" in task.scene.robot.skills.keys() - task.barred.keys()


def _rounds(draft: PlanDraft) -> Iterator[list[Option]]:
    """Yield the next remedy for each fault, passing over what an earlier round has done for another."""
    waiting = [list(_shortlist(options)) for options in draft.options.values()]
    while chosen := [options[0] for options in waiting if options]:
        yield chosen
        done = {skill for option in chosen for skill in option.skills} if len(chosen) > 1 else set()
        waiting = [[o for o in options[1:] if not set(o.skills) <= done - {"inspect"}] for options in waiting]


def _shortlist(options: Sequence[Option]) -> Sequence[Option]:
    """Cut a long list of remedies, but never the step at which a person looks at the robot."""
    kept = list(options[:MOST_REMEDIES])
    by_hand = [option for option in options if {"inspect", "teleoperate"} & set(option.skills)]
    return kept if not by_hand or by_hand[0] in kept else [*kept[:-1], by_hand[0]]


def _joined(options: Sequence[Option]) -> tuple[Action, ...]:
    """Merge the remedies for several faults into one attempt.

    A robot is fixed before it is steered or sent to charge.
    """
    steps: list[Action] = []
    for option in options:
        earlier = {action.skill for action in steps}
        steps += [a for a in option.actions if a.skill not in earlier or (a.skill == "inspect" and a not in steps)]
    if len(options) > 1:
        steps.sort(key=lambda action: (action.skill != "inspect", action.skill in ("teleoperate", "dock")))
    return tuple(steps)


def _prepared(task: SolverTask, actions: tuple[Action, ...]) -> tuple[Action, ...]:
    if not task.scene.fresh and actions[0].skill not in ON_FOOT:
        actions = Action(task.robot, "inspect", {"note": _MEND_LINK}), *actions
    if task.unexplained and treatment(actions) != ("escalate",):
        actions = _with_look(task, actions)
    if not task.emergency and _must_land(task) and actions[0].skill in ("inspect", "wait"):
        return Action(task.robot, "land"), *actions
    return actions


def _with_look(task: SolverTask, actions: tuple[Action, ...]) -> tuple[Action, ...]:
    """Put a look at what is unexplained first. A landing or a sit never waits for it."""
    skills = task.scene.robot.skills
    to_rest = tuple(takewhile(lambda action: action.skill in skills and skills[action.skill].protective, actions))
    others = actions[len(to_rest) :]
    notes: list[str] = [english(msg("find out what {line} means", line=quoted(task.unexplained[0], 70)))]
    if others and others[0].skill == "inspect":
        notes, others = [*filter(None, [others[0].args.get("note")]), *notes], others[1:]
    return *to_rest, Action(task.robot, "inspect", {"note": as_note(notes)}), *others


def _resumed(task: SolverTask, attempt: tuple[Action, ...]) -> tuple[Action, ...]:
    # A robot that is still busy is about to fail its mission, and a recording does not say whether it had one.
    state = task.scene.state
    unfinished = task.scene.unfinished is not None or state.busy or state.gave_up or not task.brief.live
    allowed = all(task.playbooks.causes[cause].resume for cause in task.causes) and "dock" not in treatment(attempt)
    with_retry = (*attempt, Action(task.robot, RETRY))
    return with_retry if unfinished and allowed and not task.objection(with_retry) else attempt


def _reason(option: Option, *, after_a_look: bool) -> Message:
    skills, record = capitalized(all_of(option.skills)), option.record
    if after_a_look:
        reason = msg("{skills} next: {why}.", skills=skills, why=option.why)
    else:
        reason = msg("{skills} first: {why}.", skills=skills, why=option.why)
    if not (record and record.tried):
        return reason
    return joined([reason, msg("It worked {worked} of {times}.", worked=record.worked, times=times(record.tried))])
