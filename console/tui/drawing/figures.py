"""The figures as pictures: headline numbers, bars over two periods, rankings, and a heatmap on the floor."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import tzinfo
from itertools import chain, product

from rich.segment import Segment
from rich.style import Style
from textual.renderables.digits import Digits

from console.protocol.comparison import Measure, Tables, chart_top
from console.protocol.figures import Unit, value_text
from console.tui.drawing.canvas import Canvas
from console.tui.drawing.charts import UNRECORDED, bar_rows, time_axis
from console.tui.drawing.lines import ALARM, CAUTION, GOOD, QUIET, STRONG, Line, Span, column, elapsed
from console.tui.drawing.viewport import Spot
from grids.grid import Cell

SHADES = (("░", CAUTION), ("▒", CAUTION), ("▓", "red"))
SHADES_UP_TO = (0.1, 0.4, 1.0)
"""Each shade's share of the highest value."""
_AXIS = len("10:00 ")
_BETWEEN = " │ "


def brief(value: float | None, unit: Unit) -> str:
    """Write a value in five characters or so."""
    if value is None:
        return value_text(None)
    if unit == "s":
        return elapsed(round(value))
    if unit == "share":
        return f"{value:.0%}"
    return f"{value / 1000:.0f}k" if value >= 100_000 else f"{value:.{1 if unit and value < 10 else 0}f}"


def headline_lines(measures: Sequence[Measure], now: Tables, before: Tables, width: int, *, tall: bool) -> list[Line]:
    """Lay the numbers out side by side in large digits, or else in short columns. Each has its value before."""
    tiles = []
    for measure in measures:
        unit, value, was = measure.unit(now), measure.values(now)[0], next(iter(measure.values(before)), None)
        notes = [
            (f"was {brief(was, unit)}" * (was is not None), QUIET),
            _change(value, was, measure.change(value, was)),
        ]
        tiles.append((measure.title, brief(value, unit), notes))
    if tall:
        columns = [[[(title, "")], *_digits(text), notes] for title, text, notes in tiles]
    else:
        lines = 3 if width < 150 else 2
        columns = [_aligned(tiles[first : first + lines], lines) for first in range(0, len(tiles), lines)]
    needs = [max(sum(len(text) for text, _ in spans) for spans in own) for own in columns]
    spare = max(1, (width + 1 - sum(needs)) // len(columns))
    widths = [width // len(columns) if tall and max(needs) < width // len(columns) else need + spare for need in needs]
    padded = ([_padded(spans, own_width) for spans in own] for own, own_width in zip(columns, widths, strict=True))
    return [Line(tuple(chain(*row))[:-1], wrap=False) for row in zip(*padded, strict=True)]


def _aligned(tiles: Sequence[tuple[str, str, list[Span]]], lines: int) -> list[list[Span]]:
    title_width, value_width = (max(len(tile[part]) for tile in tiles) for part in (0, 1))
    rows = [
        [(f"{title:<{title_width}} ", ""), (f"{text:>{value_width}} ", STRONG), *notes] for title, text, notes in tiles
    ]
    return rows + [[]] * (lines - len(rows))


def _change(value: float | None, was: float | None, change: int) -> Span:
    """Mark a notable change by its direction, and by its colour as better or worse."""
    if not change:
        return "", ""
    return " ▲" if (value or 0) > (was or 0) else " ▼", GOOD if change > 0 else CAUTION


def _digits(text: str) -> list[list[Span]]:
    drawn = "".join(part.text for part in Digits(text).render(Style()) if isinstance(part, Segment))
    return [[(row, STRONG)] for row in drawn.splitlines()]


def _padded(spans: Sequence[Span], width: int) -> list[Span]:
    return [*spans, (" " * (width - sum(len(text) for text, _ in spans)), "")]


def most_bars(width: int) -> int:
    """Return how many bars each of two periods has room for in a chart."""
    return (width - _AXIS - len(_BETWEEN)) // 2


def series_lines(
    measure: Measure, periods: Sequence[Tables], size: tuple[int, int], timezone: tzinfo | None, style: str
) -> list[Line]:
    """Draw the periods side by side on one scale of time and of value. The last is the chosen one, and has `style`."""
    (width, height), unit = size, measure.unit(periods[-1])
    series = [measure.recorded(tables) for tables in periods]
    top = chart_top(unit, series)
    # The chosen period may have only begun, and gets the room that it will need.
    counts = [*map(len, series[:-1]), max(1, *map(len, series))]
    columns_a_bar = max(1, width - _AXIS - len(_BETWEEN) * (len(periods) - 1)) / sum(counts)
    rows: list[list[Span]] = [[] for _ in range(max(2, height))]
    for tables, values, count in zip(periods, series, counts, strict=True):
        room, table, is_chosen = int(count * columns_a_bar), tables[measure.figure], tables is periods[-1]
        shown = [_highest(values, x / columns_a_bar, (x + 1) / columns_a_bar) for x in range(room)]
        bars = bar_rows([None if value is None else value / top for value in shown], len(rows) - 1, least=0)
        ended = len(values) * columns_a_bar
        bars[-1] = "".join(UNRECORDED if shown[x] is None and x + 1 <= ended else bar for x, bar in enumerate(bars[-1]))
        since_s, column_s = (
            float(table.rows[0][0] or 0) if table.rows else 0.0,
            (table.scope.bucket_s or 0) / columns_a_bar,
        )
        axis = time_axis(since_s, since_s + room * column_s, room, timezone) * bool(table.rows)
        for row, text in zip(rows, (*bars, axis), strict=True):
            row += [(text.ljust(room), style if is_chosen and row is not rows[-1] else QUIET)]
            row += [(_BETWEEN, QUIET)] * (not is_chosen)
    labels = {len(rows) - 2: "0", 0: brief(top, unit)}
    return [Line(((labels.get(y, "").rjust(_AXIS - 1) + " ", QUIET), *row), wrap=False) for y, row in enumerate(rows)]


def _highest(values: Sequence[float | None], start: float, end: float) -> float | None:
    """Return the value for a column that reaches between two fractional indices. Of several, it is the highest."""
    within = values[int(start) : max(int(start) + 1, int(end + 1e-9))]
    return max((value for value in within if value is not None), default=None)


def ranking_lines(counts: Sequence[tuple[str, int]], width: int) -> list[Line]:
    """Draw a name, a count and a bar for each, on one scale."""
    most = max((count for _, count in counts), default=1)
    name_width = min(max((len(name) for name, _ in counts), default=0), width * 3 // 5)
    room = max(1, width - name_width - len(f" {most} "))
    return [
        Line(
            (
                (column(name, name_width), ""),
                (f" {count:>{len(str(most))}} ", STRONG),
                ("━" * max(1, round(count / most * room)), CAUTION),
            ),
            wrap=False,
        )
        for name, count in counts
    ]


def shade(canvas: Canvas, amounts: Mapping[Cell, float], worded: Callable[[float], str]) -> list[Span]:
    """Shade the floor by how much each character's cells have in all. Return the key to the shades."""
    heat: dict[Spot, float] = defaultdict(float)
    for cell, amount in amounts.items():
        for spot in product(*canvas.view.covered(cell, cell)):
            heat[spot] += amount
    limits = [math.ceil(max(heat.values(), default=0) * share) for share in SHADES_UP_TO]
    for spot, amount in heat.items():
        canvas.mark(spot, *next(mark for mark, limit in zip(SHADES, limits, strict=True) if amount <= limit))
    used = {limit: mark for mark, limit in reversed([*zip(SHADES, limits, strict=True)]) if limit}
    return [
        span
        for limit in sorted(used)
        for span in ((f" {used[limit][0] * 2}", used[limit][1]), (f" to {worded(limit)} ", QUIET))
    ]


def mark_incidents(canvas: Canvas, counts: Mapping[Cell, float]) -> None:
    """Mark where incidents were, with their number if one character has several."""
    at: Counter[Spot] = Counter()
    for cell, count in counts.items():
        at[canvas.spot_of(cell)] += round(count)
    for spot, count in at.items():
        canvas.mark(spot, "✗" + str(count) * (count > 1), ALARM)
