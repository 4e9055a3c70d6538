"""The Solver's checks that gather remedies and narrow them down. Each returns its finding for the operator, or ""."""

from collections.abc import Iterable

from agents.incidents.analysis import Cause
from agents.incidents.findings import TrackRecord
from agents.incidents.solver.draft import Option, PlanDraft
from agents.incidents.solver.task import SolverTask
from agents.incidents.wording import (
    MOST_NOTE_CHARACTERS,
    as_note,
    counted,
    listed,
    quoted,
    remedy_name,
    spoken,
    sureness,
    tally,
    treatment,
)
from robots.core.action import Action

SURE = 0.6
NEVER_LEARNT = {"stop", "set_mode", "escalate", "takeoff", "stand", "flip", "track_person"}
"""A plan never lifts a robot or changes who steers it, and escalating is always its last resort."""


def restating(task: SolverTask, draft: PlanDraft) -> str:
    """State the problem in one sentence."""
    if not task.causes:
        return "Nothing in the recording shows a fault."
    if task.analysis.cause == "unknown":
        return f"Something is wrong with {task.robot}, and the evidence does not say what."
    unfinished = f" Its order “{spoken(task.scene.unfinished.skill)}” is unfinished." if task.scene.unfinished else ""
    cause, sure = spoken(task.analysis.cause).capitalize(), sureness(task.analysis.confidence)
    return f"{cause} on {task.robot} ({sure}).{unfinished}"


def root_causes(task: SolverTask, draft: PlanDraft) -> str:
    """Name the lines that are only symptoms, and so get no remedy."""
    first, *others = task.analysis.symptoms
    lines = quoted(first, 60) + (f" and {counted(len(others), 'other line')}" if others else "")
    return f"{lines} should stop once the cause is fixed."


def decomposition(task: SolverTask, draft: PlanDraft) -> str:
    """Say that there are several separate faults."""
    return f"{listed(task.causes).capitalize()} are separate faults, so each attempt has a step for each of them."


def relevant_data(task: SolverTask, draft: PlanDraft) -> str:
    """Drop the remedies that the evidence rules out, and name those that it calls for."""
    called_for = [
        f"The evidence calls for {remedy_name(task.playbooks.actions(task.robot, remedy))}: {remedy.why}."
        for cause in task.causes
        for remedy in task.playbooks.causes[cause].remedies
        if remedy.when and remedy.fits(task.evidence_text)
    ]
    ruled_out = [f"The evidence rules out {option.name}." for option in draft.drop(lambda option: not option.fits)]
    return " ".join(called_for + ruled_out)


def past_cases(task: SolverTask, draft: PlanDraft) -> str:
    """Add the remedies that have worked before, and attach each remedy's track record."""
    found = []
    for cause in task.causes:
        for record in task.records(cause):
            actions = _for_this_robot(task, cause, record)
            known = any(option.skills == treatment(actions) for option in draft.options[cause])
            if actions and (record.worked or record.taught_by or known):
                option = draft.option(cause, actions, "it has worked in similar incidents")
                option.record = option.record or record
                if record.taught_by and any(action.args for action in record.actions):
                    option.actions = actions
                found.append(f"{option.name} {tally(record)}")
    return f"{'; '.join(found).capitalize()}." if found else ""


def reflective(task: SolverTask, draft: PlanDraft) -> str:
    """Favour the fixes that operators have named, and note the remedies that have failed before."""
    lessons = []
    for option in draft.every():
        if option.record and option.record.taught_by:
            option.wanted, option.why = 1, f"{option.record.taught_by} named it as the fix for a similar incident"
            lessons.append(f"{option.record.taught_by} named {option.name} as the fix, so it comes earlier.")
        elif option.record and option.chance < option.prior:
            lessons.append(f"{option.name.capitalize()} has failed before, so it is ranked lower.")
    if task.named_fix_failed:
        lessons.append(f"The operator named {remedy_name(task.brief.remedy) or 'a retry'}, and it has since failed.")
    elif task.brief.remedy and task.causes:
        named = draft.option(task.causes[0], actions := _readdressed(task, task.brief.remedy), "")
        named.actions, named.wanted, named.why = actions, 3, "the operator named it as the fix"
        lessons.append(f"The operator named {named.name} as the fix, so it goes first.")
    return " ".join(lessons)


def assumptions(task: SolverTask, draft: PlanDraft) -> str:
    """Name what is taken for granted, and add an inspection if the cause is uncertain."""
    assumed = [] if task.brief.live else ["The robot is connected and charged; a recording cannot show that."]
    if task.analysis.confidence < SURE or task.analysis.cause == "unknown":
        assumed.append("The cause is not certain, so a person looks before anything is escalated.")
        look = draft.option(task.causes[0], (Action(task.robot, "inspect"),), "the cause is not certain")
        if task.analysis.look_at and not look.wanted and not look.precaution:
            notes = [action.args["note"] for action in look.actions if "note" in action.args]
            for hint in (f"look at {hint}" for hint in task.analysis.look_at):
                if not notes or len("; ".join([*notes, hint])) <= MOST_NOTE_CHARACTERS:
                    notes.append(hint)
            look.actions = (Action(task.robot, "inspect", {"note": as_note(notes)}),)
    return " ".join(assumed)


def critical(task: SolverTask, draft: PlanDraft) -> str:
    """Drop the remedies that have already failed in this incident."""
    spent = draft.drop(lambda option: option.wanted < 3 and task.has_failed(option.actions))
    return f"{_names(spent).capitalize()} did not help in this incident, so the plan leaves that out." if spent else ""


def creative(task: SolverTask, draft: PlanDraft) -> str:
    """Add harmless skills that have not been tried."""
    skills = task.scene.robot.skills
    harmless = [name for name, use in task.playbooks.skills.items() if use.harmless and name in skills]
    untried = [
        actions for name in harmless if not task.has_failed(actions := (task.playbooks.action(task.robot, name),))
    ]
    why = "the usual remedies have failed, and it does no harm"
    guesses = [draft.option(task.causes[0], actions, why) for actions in untried]
    return f"{_names(guesses).capitalize()} would do no harm." if guesses else ""


def people_affected(task: SolverTask, draft: PlanDraft) -> str:
    """Drop the remedies that operators have ruled out, and favour those that they prefer."""
    for option in draft.every() if "wait" in task.barred else ():
        option.actions = tuple(action for action in option.actions if action.skill in option.skills)
    dropped = draft.drop(lambda option: any(action.skill in task.barred for action in option.actions))
    said = [
        f"No {spoken(a.skill)}: {task.barred[a.skill]}." for o in dropped for a in o.actions if a.skill in task.barred
    ]
    draft.ruled_out = list(dict.fromkeys(said))
    for wish in (preference for preference in task.recall.preferences if preference.wanted):
        for option in (option for option in draft.every() if set(option.skills) <= set(wish.skills)):
            option.wanted, option.why = max(option.wanted, 2), f"{wish.operator} said “{wish.text}”"
            said.append(f"{option.name.capitalize()} comes earlier: {option.why}.")
    return " ".join(dict.fromkeys(said))


def feasibility(task: SolverTask, draft: PlanDraft) -> str:
    """Drop the remedies that need a skill which the robot lacks."""
    skills = task.scene.robot.skills
    beyond = draft.drop(lambda option: any(action.skill not in skills for action in option.actions))
    return f"The plan leaves out {_names(beyond)}, which {task.robot} cannot do." if beyond else ""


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


def _names(options: Iterable[Option]) -> str:
    return ", ".join(dict.fromkeys(option.name for option in options))
