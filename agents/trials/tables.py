"""Formats a batch's figures as text, for the command and the screen alike. Heatmaps use digits, and need no colour."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from math import ceil

from agents.trials.views import Heat, ModelStandings, Standings, TrialGroup
from grids.scoring import POINTS

BAR_MARKS = 24
MAX_NAME = 24
MAX_ERRORS = 3
_RATES = ("success", "refusal", *POINTS, "unreadable", "error")


@dataclass(frozen=True)
class TextTable:
    """A titled block of lines."""

    title: str
    lines: tuple[str, ...]
    prose: bool = False
    """Its lines may be wrapped."""


def progress_bar(done: int, total: int) -> str:
    return f"[{'#' * (BAR_MARKS * done // max(1, total)):.<{BAR_MARKS}}] {done}/{total} trials"


def summary(standings: Standings) -> list[TextTable]:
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
    return [TextTable(f"{count} trial{'s' * (standings.planned != 1)} on {standings.course}", tuple(lines), prose=True)]


def leaderboard(standings: Standings, width: int) -> list[TextTable]:
    heading = ["trials", "first", "ok", "final", "ok"]
    models = [[*_standing(model.overall), f"{model.overall.seconds:.2f}"] for model in standings.models]
    prompts = _aligned(["id", *heading], [_standing(group) for group in standings.prompts])
    texts = ["prompt", *(" ".join(group.text.split()) for group in standings.prompts)]
    by_prompt = tuple(_clipped(f"{line}  {text}", width) for line, text in zip(prompts, texts, strict=True))
    return [
        TextTable("Models, by the mean score of first attempts", _aligned(["model", *heading, "s a trial"], models)),
        TextTable("Prompts, by the mean score of first attempts", by_prompt),
    ]


def rates(standings: Standings) -> list[TextTable]:
    return [table for model in standings.models for table in (_by_class(model), _by_admissions(model))]


def heatmaps(standings: Standings, width: int) -> list[TextTable]:
    return [
        TextTable(
            f"{model.overall.name}: first attempts on the map", tuple(heatmap_lines(standings, model.heatmaps, width))
        )
        for model in standings.models
    ]


def _by_class(model: ModelStandings) -> TextTable:
    groups = (*model.by_class, model.overall)
    rows = [["trials", *(f"{group.trials}" for group in groups)]]
    for name in _RATES:
        shares = [(round(100 * g.first.shares[name]), round(100 * g.final.shares[name])) for g in groups]
        rows.append([name.replace("_", " "), *(f"{first} /{final:>3}" for first, final in shares)])
    heading = ["", *(group.name for group in model.by_class), "all"]
    return TextTable(f"{model.overall.name}: % of trials by class, first attempt / final", _aligned(heading, rows))


def _by_admissions(model: ModelStandings) -> TextTable:
    rows = [[g.name, str(g.trials), _success(g, first=True), _success(g, first=False)] for g in model.by_admissions]
    title = f"{model.overall.name}: success by admissions in the first attempt"
    return TextTable(title, _aligned(["admissions", "trials", "first", "final"], rows))


def _standing(group: TrialGroup) -> list[str]:
    first = [f"{group.first.score:.0f}", _success(group, first=True)]
    final = [f"{group.final.score:.0f}", _success(group, first=False)]
    return [_clipped(" ".join(group.name.split()), MAX_NAME), str(group.trials), *first, *final]


def _success(group: TrialGroup, *, first: bool) -> str:
    return f"{(group.first if first else group.final).shares['success']:.0%}"


def _aligned(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    return tuple("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in (heading, *rows))


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _trials(count: int) -> str:
    return f"{count} trial{'s' * (count != 1)}"


TITLES = {"visited": "Visited cells", "collisions": "Collisions", "missed_checkpoints": "Missed checkpoints"}
LEGEND = "# obstacle, @ start, letter: checkpoint. A digit covers them."
MAX_DRAWN_ROWS = 60
GAP = "   "


def heatmap_lines(standings: Standings, heatmaps: dict[str, Heat], width: int) -> list[str]:
    """Draw the heatmaps, as many side by side as fit."""
    blocks = [_block(standings, TITLES[name], heat, width) for name, heat in heatmaps.items()]
    wide = max(len(line) for block in blocks for line in block)
    abreast = max(1, (width + len(GAP)) // (wide + len(GAP)))
    lines = []
    for first in range(0, len(blocks), abreast):
        rows = zip_longest(*blocks[first : first + abreast], fillvalue="")
        lines += [GAP.join(part.ljust(wide) for part in row).rstrip() for row in rows]
    return [*lines, LEGEND]


def _block(standings: Standings, title: str, heat: Heat, width: int) -> list[str]:
    drawing = standings.drawing
    rows, cols, margin = len(drawing), len(drawing[0]), len(str(len(drawing) - 1)) + 1
    room = max(8, width - margin)
    merged = max(ceil(cols / room), ceil(rows / MAX_DRAWN_ROWS))
    spacer = " " * (2 * ceil(cols / merged) <= room)
    peak = max((count for *_, count in heat), default=0)
    marks = {(row // merged, col // merged): name[0] for name, (row, col) in standings.checkpoints.items()}
    marks = {cell: "*" if mark.isdigit() else mark for cell, mark in marks.items()}
    marks[standings.start[0] // merged, standings.start[1] // merged] = "@"
    for row, col, count in sorted(heat, key=lambda entry: entry[2]):
        marks[row // merged, col // merged] = str(count if peak <= 9 else ceil(9 * count / peak))
    scale = "none" if not peak else "in trials" if peak <= 9 else f"9 is {peak} trials"
    lines = [f"{title}: {scale}", *[f"A mark is {merged} by {merged} cells"] * (merged > 1)]
    lines.append(" " * margin + _ruler(cols, merged, 1 + len(spacer)))
    for row in range(0, rows, merged):
        band = drawing[row : row + merged]
        cells = (marks.get((row // merged, c // merged)) or _ground(band, c, merged) for c in range(0, cols, merged))
        lines.append(f"{row:>{margin - 1}} {spacer.join(cells)}")
    return lines


def _ruler(cols: int, merged: int, pitch: int) -> str:
    return "".join(str(col).ljust(5 * pitch) for col in range(0, cols, 5 * merged))[
        : ceil(cols / merged) * pitch
    ].rstrip()


def _ground(band: Sequence[str], col: int, merged: int) -> str:
    cells = "".join(row[col : col + merged] for row in band)
    return "#" if 2 * cells.count("#") > len(cells) else "."
