"""How the incident agents name things for the operator."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agents.incidents.analysis import Evidence
from agents.incidents.findings import TrackRecord
from agents.incidents.translatable import (
    as_clause,
    chained,
    english,
    joined,
    message_of,
)
from robots.core.action import Action
from robots.core.message import Catalogue, Message, msg

RETRY = "retry_mission"
HOW_TO_RELEASE = msg("Once it is safe, release it: F2, then r on its alert.")
AND = msg("{first} and {second}")
MOST_NOTE_CHARACTERS = 200
_SPANS_S = (
    (86_400, msg("1 day ago"), msg("{count:,} days ago")),
    (3600, msg("1 hour ago"), msg("{count:,} hours ago")),
    (60, msg("1 minute ago"), msg("{count:,} minutes ago")),
)


def spoken(name: str) -> str:
    """Turn the identifier of a cause or a skill into words."""
    return name.replace("_", " ")


def named(name: str) -> Message:
    """Name a cause or a skill in the operator's language."""
    return Message(spoken(name))


def all_of(names: Iterable[str]) -> Message:
    return chained([named(name) for name in names], AND)


def any_of(names: Iterable[str]) -> Message:
    return chained([named(name) for name in names], msg("{first} or {second}"))


def cause_name(cause: str) -> str:
    return "cause unknown" if cause == "unknown" else spoken(cause)


def listed(names: Iterable[str], joint: str = " and ") -> str:
    return joint.join(map(spoken, names))


def remedy_label(actions: Iterable[Action]) -> Message:
    """Name a remedy by its skills, as in "reset sensors + clear costmap". A bare retry is named as such."""
    skills = treatment(actions)
    return joined(map(named, skills), " + ") if skills else msg("a retry")


def remedy_name(actions: Iterable[Action]) -> str:
    """Name a remedy in English, for the trace and for models. A bare retry has no name."""
    return listed(treatment(actions), " + ")


def treatment(actions: Iterable[Action]) -> tuple[str, ...]:
    """Return the skills that tell one remedy from another: not the retry, and a wait only where it stands alone."""
    skills = tuple(dict.fromkeys(action.skill for action in actions if action.skill != RETRY))
    return tuple(skill for skill in skills if skill != "wait") or skills


def is_part_of(remedy: Iterable[Action], attempt: Iterable[Action]) -> bool:
    """Decide whether the attempt holds every skill of the remedy."""
    return set(treatment(remedy)) <= set(treatment(attempt))


def tally(record: TrackRecord) -> Message:
    """Say how a remedy has fared, in words that follow its name."""
    if not record.tried:
        return msg("was named, not yet tried")
    return msg("worked {worked} of {tried}", worked=record.worked, tried=record.tried)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def times(count: int) -> Message:
    return msg("1 time") if count == 1 else msg("{count:,} times", count=count)


def ago(seconds: float) -> Message:
    for span_s, one, several in _SPANS_S:
        if (count := int(seconds // span_s)) > 0:
            return one if count == 1 else replace(several, values={"count": count})
    return msg("just now")


def clipped(text: str, most: int) -> str:
    """Return the text as one line of at most `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


class _Note(Message):
    """A note as one printable line. Only the English is stored with its step, so a translation is not cut short."""

    def render(self, catalogue: Catalogue | None = None) -> str:
        line = "".join(filter(str.isprintable, super().render(catalogue)))
        return line if catalogue else clipped(line, MOST_NOTE_CHARACTERS)


def as_note(parts: Iterable[str]) -> str:
    """Join texts into a note that a step for a person accepts."""
    return english(_Note("{text}", {"text": joined((as_clause(message_of(part)) for part in parts), "; ")}))


def quoted(evidence: Evidence, most: int = 120) -> str:
    """Quote a line of evidence with its source and its count."""
    source = f"{clipped(evidence.source, 40)}: " if evidence.source else ""
    return f"{source}“{clipped(evidence.message, most)}”" + f" ×{evidence.count}" * (evidence.count > 1)


def sureness(confidence: float) -> Message:
    """Put a confidence into words."""
    return msg("very likely") if confidence >= 0.8 else msg("likely") if confidence >= 0.6 else msg("possible")


def sequence(attempts: Sequence[Sequence[Action]]) -> Message:
    """List a plan's attempts, as in "play audio, wait, retry mission; if that fails, teleoperate"."""
    steps = [joined((named(action.skill) for action in attempt), ", ") for attempt in attempts]
    return chained(steps, msg("{first}; if that fails, {second}"))
