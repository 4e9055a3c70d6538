"""The Solver's checks that gather remedies and narrow them down. Each returns the sentences of its finding, if any."""

from collections.abc import Iterable

from agents.incidents.analysis import Cause
from agents.incidents.findings import TrackRecord
from agents.incidents.solver.draft import Option, PlanDraft
from agents.incidents.solver.task import SolverTask
from agents.incidents.translatable import (
    capitalized,
    distinct,
    english,
    joined,
    message_of,
    name_of,
)
from agents.incidents.wording import (
    MOST_NOTE_CHARACTERS,
    all_of,
    as_note,
    named,
    quoted,
    remedy_label,
    sureness,
    tally,
    treatment,
)
from robots.core.action import Action
from robots.core.message import Message, msg

SURE = 0.6
NEVER_LEARNT = {"stop", "set_mode", "escalate", "takeoff", "stand", "flip", "track_person"}
"""A plan never lifts a robot or changes who steers it, and escalating is always its last resort."""


def restating(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """State the problem in one sentence."""
    if not task.causes:
        return [msg("Nothing in the recording shows a fault.")]
    if task.analysis.cause == "unknown":
        return [msg("Something is wrong with {robot}, and the evidence does not say what.", robot=task.robot)]
    cause, sure = capitalized(named(task.analysis.cause)), sureness(task.analysis.confidence)
    said = [msg("{cause} on {robot} ({sure}).", cause=cause, robot=task.robot, sure=sure)]
    if task.scene.unfinished:
        said.append(msg("Its order “{skill}” is unfinished.", skill=named(task.scene.unfinished.skill)))
    return said


def root_causes(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Name the lines that are only symptoms, and so get no remedy."""
    first, *others = task.analysis.symptoms
    line = quoted(first, 60)
    if not others:
        return [msg("{line} should stop once the cause is fixed.", line=line)]
    more = msg("1 other line") if len(others) == 1 else msg("{count:,} other lines", count=len(others))
    return [msg("{line} and {more} should stop once the cause is fixed.", line=line, more=more)]


def decomposition(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Say that there are several separate faults."""
    causes = capitalized(all_of(task.causes))
    return [msg("{causes} are separate faults, so each attempt has a step for each of them.", causes=causes)]


def relevant_data(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Drop the remedies that the evidence rules out, and name those that it calls for."""
    called_for = [
        msg(
            "The evidence calls for {remedy}: {why}.",
            remedy=remedy_label(task.playbooks.actions(task.robot, remedy)),
            why=message_of(remedy.why),
        )
        for cause in task.causes
        for remedy in task.playbooks.causes[cause].remedies
        if remedy.when and remedy.fits(task.evidence_text)
    ]
    unfit = draft.drop(lambda option: not option.fits)
    return called_for + [msg("The evidence rules out {remedy}.", remedy=option.name) for option in unfit]


def past_cases(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Add the remedies that have worked before, and attach each remedy's track record."""
    found = []
    for cause in task.causes:
        for record in task.records(cause):
            actions = _for_this_robot(task, cause, record)
            known = any(option.skills == treatment(actions) for option in draft.options[cause])
            if actions and (record.worked or record.taught_by or known):
                option = draft.option(cause, actions, msg("it has worked in similar incidents"))
                option.record = option.record or record
                if record.taught_by and any(action.args for action in record.actions):
                    option.actions = actions
                found.append(joined([option.name, tally(record)]))
    return [msg("{text}.", text=capitalized(joined(found, "; ")))] if found else []


def reflective(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Favour the fixes that operators have named, and note the remedies that have failed before."""
    lessons = []
    for option in draft.every():
        if option.record and option.record.taught_by:
            who = name_of(option.record.taught_by)
            option.wanted, option.why = 1, msg("{who} named it as the fix for a similar incident", who=who)
            lessons.append(msg("{who} named {remedy} as the fix, so it comes earlier.", who=who, remedy=option.name))
        elif option.record and option.chance < option.prior:
            lessons.append(msg("{remedy} has failed before, so it is ranked lower.", remedy=capitalized(option.name)))
    if task.named_fix_failed:
        name = remedy_label(task.brief.remedy)
        lessons.append(msg("The operator named {remedy}, and it has since failed.", remedy=name))
    elif task.brief.remedy and task.causes:
        actions, why = _readdressed(task, task.brief.remedy), msg("the operator named it as the fix")
        fix = draft.option(task.causes[0], actions, why)
        fix.actions, fix.wanted, fix.why = actions, 3, why
        lessons.append(msg("The operator named {remedy} as the fix, so it goes first.", remedy=fix.name))
    return lessons


def assumptions(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Name what is taken for granted, and add an inspection if the cause is uncertain."""
    assumed = [] if task.brief.live else [msg("The robot is connected and charged; a recording cannot show that.")]
    if task.analysis.confidence < SURE or task.analysis.cause == "unknown":
        assumed.append(msg("The cause is not certain, so a person looks before anything is escalated."))
        look = draft.option(task.causes[0], (Action(task.robot, "inspect"),), msg("the cause is not certain"))
        if task.analysis.look_at and not look.wanted and not look.precaution:
            notes = [action.args["note"] for action in look.actions if "note" in action.args]
            for hint in (english(msg("look at {hint}", hint=message_of(hint))) for hint in task.analysis.look_at):
                if not notes or len("; ".join([*notes, hint])) <= MOST_NOTE_CHARACTERS:
                    notes.append(hint)
            look.actions = (Action(task.robot, "inspect", {"note": as_note(notes)}),)
    return assumed


def critical(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Drop the remedies that have already failed in this incident."""
    spent = draft.drop(lambda option: option.wanted < 3 and task.has_failed(option.actions))
    names = capitalized(_names(spent))
    said = msg("{remedies} did not help in this incident, so the plan leaves that out.", remedies=names)
    return [said] if spent else []


def creative(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Add harmless skills that have not been tried."""
    skills = task.scene.robot.skills
    harmless = [name for name, use in task.playbooks.skills.items() if use.harmless and name in skills]
    untried = [
        actions for name in harmless if not task.has_failed(actions := (task.playbooks.action(task.robot, name),))
    ]
    why = msg("the usual remedies have failed, and it does no harm")
    guesses = [draft.option(task.causes[0], actions, why) for actions in untried]
    return [msg("{remedies} would do no harm.", remedies=capitalized(_names(guesses)))] if guesses else []


def people_affected(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Drop the remedies that operators have ruled out, and favour those that they prefer."""
    for option in draft.every() if "wait" in task.barred else ():
        option.actions = tuple(action for action in option.actions if action.skill in option.skills)
    dropped = draft.drop(lambda option: any(action.skill in task.barred for action in option.actions))
    barred = (action.skill for option in dropped for action in option.actions if action.skill in task.barred)
    said = [msg("No {remedy}: {why}.", remedy=named(skill), why=task.barred[skill]) for skill in barred]
    draft.ruled_out = distinct(said)
    for wish in (preference for preference in task.recall.preferences if preference.wanted):
        for option in (option for option in draft.every() if set(option.skills) <= set(wish.skills)):
            option.wanted = max(option.wanted, 2)
            option.why = msg("{who} said “{text}”", who=wish.operator, text=wish.text)
            said.append(msg("{remedy} comes earlier: {why}.", remedy=capitalized(option.name), why=option.why))
    return distinct(said)


def feasibility(task: SolverTask, draft: PlanDraft) -> list[Message]:
    """Drop the remedies that need a skill which the robot lacks."""
    skills = task.scene.robot.skills
    beyond = draft.drop(lambda option: any(action.skill not in skills for action in option.actions))
    said = msg("The plan leaves out {remedies}, which {robot} cannot do.", remedies=_names(beyond), robot=task.robot)
    return [said] if beyond else []


def _for_this_robot(task: SolverTask, cause: Cause, record: TrackRecord) -> tuple[Action, ...]:
    """Return the remembered steps, without those that were for other faults or for that day's mission."""
    others = _textbook_skills(task, set(task.causes) - {cause}) - _textbook_skills(task, [cause])
    skills = task.scene.robot.skills
    missions = {name for name, skill in skills.items() if skill.mission and name not in task.playbooks.skills}
    kept = [action for action in record.actions if action.skill not in others | missions | NEVER_LEARNT]
    return _readdressed(task, kept)


def _textbook_skills(task: SolverTask, causes: Iterable[Cause]) -> set[str]:
    return {step["skill"] for cause in causes for r in task.playbooks.causes[cause].remedies for step in r.steps}


def _readdressed(task: SolverTask, actions: Iterable[Action]) -> tuple[Action, ...]:
    return tuple(task.playbooks.action(task.robot, action.skill, action.args) for action in actions)


def _names(options: Iterable[Option]) -> Message:
    return joined(distinct(option.name for option in options), ", ")
