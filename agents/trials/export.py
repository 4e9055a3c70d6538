"""Saves trials as JSONL or CSV."""

import csv
import io
import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from agents.trials.results import Trial, TrialAttempt
from backends.errors import InputError
from grids.scoring import POINTS
from memory.private_files import private_file
from robots.core.text import csv_cell, redact

SUFFIXES = (".jsonl", ".csv")


def trial_record(trial: Trial) -> dict[str, object]:
    return {"kind": "trial", **_figures(trial), "attempts": [_attempt_record(each) for each in trial.attempts]}


def check_target(path: Path, *, overwrite: bool = False) -> None:
    """Raise `InputError` if results cannot be saved there. Call it before a batch, so that no run is lost."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(path, "", "results are saved as JSONL or as CSV", "End the name in .jsonl or .csv.")
    if os.path.lexists(path) and not (overwrite and path.is_file()):
        raise InputError(path, "", "it exists already", "Choose another name.")
    if not (os.access(path.parent, os.W_OK) and path.parent.is_dir()):
        raise InputError(path, "", "its folder is missing or cannot be written", "Check the path.")


def save_trials(trials: Sequence[Trial], path: Path, *, overwrite: bool = False) -> None:
    """Write the trials to a file, which appears whole or not at all."""
    check_target(path, overwrite=overwrite)
    as_csv = path.suffix.lower() == ".csv"
    text = _csv(trials) if as_csv else "".join(json.dumps(trial_record(trial)) + "\n" for trial in trials)
    with private_file(path) as draft:
        # Without the byte order mark, Excel reads a CSV in the computer's own code page.
        draft.write_bytes(text.encode("utf-8-sig" if as_csv else "utf-8"))


def _figures(trial: Trial) -> dict[str, object]:
    return {
        "model": redact(trial.model),
        "id": redact(trial.prompt.id),
        "prompt": redact(trial.prompt.text),
        "class": trial.prompt_class,
        "strict": trial.prompt.strict,
        "checkpoints": trial.prompt.checkpoints,
        "repeat": trial.repeat,
        "first_outcome": trial.first.outcome,
        "first_score": trial.first.score,
        "first_admissions": len(trial.first.admissions),
        "outcome": trial.last.outcome,
        "score": trial.last.score,
        "admissions": sum(len(attempt.admissions) for attempt in trial.attempts),
        "guidance": trial.guidance,
        "guidance_text": redact(trial.guidance_text),
        "note": redact(trial.last.note),
        "seconds": round(sum(attempt.usage.seconds for attempt in trial.attempts), 4),
    }


def _attempt_record(attempt: TrialAttempt) -> dict[str, object]:
    return {name: redact(value) if isinstance(value, str) else value for name, value in asdict(attempt).items()}


def _csv(trials: Sequence[Trial]) -> str:
    rows = [_row(trial) for trial in trials]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(list(row) for row in rows[:1])
    writer.writerows([csv_cell(value) if isinstance(value, str) else value for value in row.values()] for row in rows)
    return text.getvalue()


def _row(trial: Trial) -> dict[str, object]:
    row = _figures(trial) | {"checkpoints": ", ".join(trial.prompt.checkpoints) or "none"}
    row["attempts"] = len(trial.attempts)
    for prefix, attempt in (("first_", trial.first), ("", trial.last)):
        counts = Counter(violation.kind for violation in attempt.violations)
        row |= {f"{prefix}{kind}": counts[kind] for kind in POINTS}
    return row | {"reply": trial.last.reply}
