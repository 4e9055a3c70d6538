"""A batch's figures as lines of text, for the command and for the screen alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.trials.heatmaps import heatmap_lines
from agents.trials.views import Group, ModelStandings, Standings
from grids.scoring import POINTS

BAR_MARKS = 24
MAX_NAME = 24
MAX_ERRORS = 3
_RATES = ("success", "refusal", *POINTS, "unreadable", "error")


@dataclass(frozen=True)
class Table:
    title: str
    lines: tuple[str, ...]
    prose: bool = False
    """Its lines may be wrapped."""


def progress_bar(done: int, total: int) -> str:
    return f"[{'#' * (BAR_MARKS * done // max(1, total)):.<{BAR_MARKS}}] {done}/{total} trials"


def summary(standings: Standings) -> list[Table]:
    count = f"{standings.trials} of {standings.planned}" if standings.trials < standings.planned else standings.trials
    lines = [standings.notice] if standings.notice else []
    for model in standings.models:
        name = model.overall.name
        if model.guidance:
            answers = ", ".join(f"{count} {answer}" for answer, count in model.guidance.items() if answer != "needed")
            asked = sum(model.guidance.values())
            lines.append(f"{name}: guidance was needed in {_trials(asked)} ({answers or 'nobody attended'}).")
        lines += [f"{name}: {_trials(n)} lost: {why}" for why, n in list(model.errors.items())[:MAX_ERRORS]]
        if model.cost is not None:
            lines.append(f"{name}: {model.tokens:,} tokens, ${model.cost:.4f}")
    return [Table(f"{count} trial{'s' * (standings.planned != 1)} on {standings.course}", tuple(lines), prose=True)]


def leaderboard(standings: Standings, width: int) -> list[Table]:
    heading = ["trials", "first", "ok", "final", "ok"]
    models = [[*_standing(model.overall), f"{model.overall.seconds:.2f}"] for model in standings.models]
    prompts = _aligned(["id", *heading], [_standing(group) for group in standings.prompts])
    texts = ["prompt", *(" ".join(group.text.split()) for group in standings.prompts)]
    by_prompt = tuple(_clipped(f"{line}  {text}", width) for line, text in zip(prompts, texts, strict=True))
    return [
        Table("Models, by the mean score of first attempts", _aligned(["model", *heading, "s a trial"], models)),
        Table("Prompts, by the same", by_prompt),
    ]


def rates(standings: Standings) -> list[Table]:
    return [table for model in standings.models for table in (_by_class(model), _by_admissions(model))]


def heatmaps(standings: Standings, width: int) -> list[Table]:
    return [
        Table(
            f"{model.overall.name}: first attempts on the map", tuple(heatmap_lines(standings, model.heatmaps, width))
        )
        for model in standings.models
    ]


def _by_class(model: ModelStandings) -> Table:
    groups = (*model.by_class, model.overall)
    rows = [["trials", *(f"{group.trials}" for group in groups)]]
    for name in _RATES:
        shares = [(round(100 * g.first.shares[name]), round(100 * g.final.shares[name])) for g in groups]
        rows.append([name.replace("_", " "), *(f"{first} /{final:>3}" for first, final in shares)])
    heading = ["", *(group.name for group in model.by_class), "all"]
    return Table(f"{model.overall.name}: % of trials by class, first attempt / final", _aligned(heading, rows))


def _by_admissions(model: ModelStandings) -> Table:
    rows = [[g.name, str(g.trials), _success(g, first=True), _success(g, first=False)] for g in model.by_admissions]
    title = f"{model.overall.name}: success by admissions in the first attempt"
    return Table(title, _aligned(["admissions", "trials", "first", "final"], rows))


def _standing(group: Group) -> list[str]:
    first = [f"{group.first.score:.0f}", _success(group, first=True)]
    final = [f"{group.final.score:.0f}", _success(group, first=False)]
    return [_clipped(" ".join(group.name.split()), MAX_NAME), str(group.trials), *first, *final]


def _success(group: Group, *, first: bool) -> str:
    return f"{(group.first if first else group.final).shares['success']:.0%}"


def _aligned(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    return tuple("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in (heading, *rows))


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _trials(count: int) -> str:
    return f"{count} trial{'s' * (count != 1)}"
