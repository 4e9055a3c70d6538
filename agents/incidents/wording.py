"""How the incident agents name things for the operator."""

from collections.abc import Iterable, Sequence

from agents.incidents.analysis import Evidence
from agents.incidents.findings import TrackRecord
from robots.core.action import Action

RETRY = "retry_mission"
HOW_TO_RELEASE = "Once it is safe, release it: F2, then r on its alert."
MOST_NOTE_CHARACTERS = 200
_SPANS_S = (("day", 86_400), ("hour", 3600), ("minute", 60))


def spoken(name: str) -> str:
    """Turn the identifier of a cause or a skill into words."""
    return name.replace("_", " ")


def cause_name(cause: str) -> str:
    return "cause unknown" if cause == "unknown" else spoken(cause)


def listed(names: Iterable[str], joint: str = " and ") -> str:
    return joint.join(map(spoken, names))


def remedy_name(actions: Iterable[Action]) -> str:
    """Name a remedy by its skills, as in "reset sensors + clear costmap"."""
    return listed(treatment(actions), " + ")


def treatment(actions: Iterable[Action]) -> tuple[str, ...]:
    """Return the skills that tell one remedy from another: not the retry, and a wait only where it stands alone."""
    skills = tuple(dict.fromkeys(action.skill for action in actions if action.skill != RETRY))
    return tuple(skill for skill in skills if skill != "wait") or skills


def is_part_of(remedy: Iterable[Action], attempt: Iterable[Action]) -> bool:
    """Decide whether the attempt holds every skill of the remedy."""
    return set(treatment(remedy)) <= set(treatment(attempt))


def tally(record: TrackRecord) -> str:
    """Say how a remedy has fared, in words that follow its name."""
    return f"worked {record.worked} of {record.tried}" if record.tried else "was named, not yet tried"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def ago(seconds: float) -> str:
    spans = (counted(int(seconds // span_s), name) + " ago" for name, span_s in _SPANS_S if seconds >= span_s)
    return next(spans, "just now")


def clipped(text: str, most: int) -> str:
    """Return the text as one line of at most `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def as_note(parts: Iterable[str]) -> str:
    """Join texts into a note that a step for a person accepts."""
    return clipped(
        "".join(filter(str.isprintable, "; ".join(part.rstrip(".") for part in parts))), MOST_NOTE_CHARACTERS
    )


def quoted(evidence: Evidence, most: int = 120) -> str:
    """Quote a line of evidence with its source and its count."""
    source = f"{clipped(evidence.source, 40)}: " if evidence.source else ""
    return f"{source}“{clipped(evidence.message, most)}”" + f" ×{evidence.count}" * (evidence.count > 1)


def sureness(confidence: float) -> str:
    """Put a confidence into words."""
    return "very likely" if confidence >= 0.8 else "likely" if confidence >= 0.6 else "possible"


def sequence(attempts: Sequence[Sequence[Action]]) -> str:
    """List a plan's attempts, as in "play audio, wait, retry mission; if that fails, teleoperate"."""
    return "; if that fails, ".join(listed((action.skill for action in attempt), ", ") for attempt in attempts)
