"""Computes the figures of a batch from its trials."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar, get_args

from agents.trials.course import Course, PromptClass
from agents.trials.results import BUILTIN, Outcome, Trial, TrialAttempt
from agents.trials.views import Heat, ModelStandings, Rates, Standings, TrialGroup
from grids.grid import Cell
from grids.scoring import POINTS
from grids.verify import covered

MOST_ADMISSIONS = 3
"""Trials with this many admissions or more are counted in one group."""
K = TypeVar("K", bound=Hashable)


def standings_of(trials: Sequence[Trial], course: Course, planned: int) -> Standings:
    models = [_model(name, own, course) for name, own in _grouped(trials, lambda trial: trial.model).items()]
    prompts = [_group(p.id, own, p.text) for p, own in _grouped(trials, lambda trial: trial.prompt).items()]
    notice = f"No language model was used{f' for `{BUILTIN}`' * (len(models) > 1)}: it is Watchfloor's own planner."
    return Standings(
        course.name,
        course.drawing(),
        course.start,
        dict(course.checkpoints),
        len(trials),
        planned,
        notice if any(trial.model == BUILTIN for trial in trials) else "",
        tuple(sorted(models, key=lambda model: _rank(model.overall))),
        tuple(sorted(prompts, key=_rank)),
    )


def _rank(group: TrialGroup) -> tuple[float, float]:
    return -group.first.score, -group.final.score


def _model(name: str, trials: Sequence[Trial], course: Course) -> ModelStandings:
    classes = _grouped(trials, lambda trial: trial.prompt_class)
    answered = [trial for trial in trials if trial.first.outcome != "error"]
    admitted = _grouped(answered, lambda trial: min(len(trial.first.admissions), MOST_ADMISSIONS))
    usages = [attempt.usage for trial in trials for attempt in trial.attempts]
    costs = [usage.cost for usage in usages if usage.cost is not None]
    return ModelStandings(
        _group(name, trials),
        tuple(_group(each, classes[each]) for each in get_args(PromptClass) if each in classes),
        tuple(_group(f"{count}{'+' * (count == MOST_ADMISSIONS)}", admitted[count]) for count in sorted(admitted)),
        dict(Counter(str(trial.guidance) for trial in trials if trial.guidance != "not needed")),
        _heatmaps([trial.first for trial in trials], course),
        dict(Counter(trial.last.note for trial in trials if trial.last.outcome == "error").most_common()),
        sum(usage.input_tokens + usage.output_tokens for usage in usages),
        sum(costs) if costs else None,
    )


def _grouped(trials: Iterable[Trial], key: Callable[[Trial], K]) -> dict[K, list[Trial]]:
    groups: dict[K, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return groups


def _group(name: str, trials: Sequence[Trial], text: str = "") -> TrialGroup:
    seconds = sum(attempt.usage.seconds for trial in trials for attempt in trial.attempts) / len(trials)
    first, final = _rates([trial.first for trial in trials]), _rates([trial.last for trial in trials])
    return TrialGroup(name, len(trials), first, final, round(seconds, 4), text)


def _rates(attempts: Sequence[TrialAttempt]) -> Rates:
    counts: Counter[str] = Counter(attempt.outcome for attempt in attempts)
    counts.update(kind for attempt in attempts for kind in {violation.kind for violation in attempt.violations})
    shares = {name: round(counts[name] / len(attempts), 5) for name in (*get_args(Outcome), *POINTS)}
    return Rates(round(sum(attempt.score for attempt in attempts) / len(attempts), 1), shares)


def _heatmaps(attempts: Sequence[TrialAttempt], course: Course) -> dict[str, Heat]:
    """Count the attempts that visited, collided at or missed each cell. An attempt counts once in a cell."""

    def marked(kind: str) -> list[set[Cell]]:
        return [{cell for v in attempt.violations if v.kind == kind for cell in v.cells} for attempt in attempts]

    def visited(targets: Sequence[Cell]) -> set[Cell]:
        moves = set(zip((course.start, *targets), targets, strict=False))
        return {cell for here, there in moves for cell in covered(course.grid, here, there)}

    found = {
        "visited": [visited(attempt.targets) for attempt in attempts],
        "collisions": marked("collision"),
        "missed_checkpoints": marked("missed_checkpoint"),
    }
    counts = {name: Counter(cell for cells in sets for cell in cells) for name, sets in found.items()}
    return {name: tuple((*cell, n) for cell, n in sorted(cells.items())) for name, cells in counts.items()}
