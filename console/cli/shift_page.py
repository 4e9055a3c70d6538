"""A stretch of the record as one HTML page, which loads nothing and runs no script."""

import io
import math
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from backends.errors import InputError
from console.cli.figure_export import ReadTable, cell_texts
from console.protocol.comparison import CHARTS, HEADLINE, Comparison, Measure, Refused, chart_top, comparison
from console.protocol.figures import FigureRefused, Scope, Table, duration_text, scope_text, value_text
from console.protocol.handover_text import HandoverSection, sections
from console.protocol.records import Handover, ShiftSummary
from console.protocol.zones import ZoneView
from console.station.zone_views import zone_view
from robots.site.model import Site

BARS = 32
MOST_ROWS_SHOWN = 200
MOST_SPOTS, MOST_LABELS = 400, 40
TABLES = (
    *("jobs_by_robot", "job_times_by_skill", "utilisation_by_robot", "charging_by_robot"),
    *("failures_by_cause", "failures_by_robot", "waits_by_place", "incidents"),
)
_FLOOR, _WALL = 250, 150


@dataclass(frozen=True)
class _Bar:
    share: float | None
    """Of the chart's height. None if that time is not on record."""
    label: str
    text: str


def shift_page(
    read: ReadTable, sum_up: Callable[[Scope], ShiftSummary], scope: Scope, site: Site, handover: Handover | None
) -> str:
    """Make the page. With a handover, it also says how things stand."""
    shown, timezone = _compared(read, scope), site.timezone
    used, before = shown.chosen.scope, shown.before
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    open_items: Sequence[HandoverSection] = sections(handover) if handover else ()
    return environment.from_string(files("console.cli").joinpath("shift_page.html").read_text("utf-8")).render(
        site=site.name,
        scope=scope_text(used, timezone),
        timezone=datetime.fromtimestamp(used.until_s or 0).astimezone(timezone).tzname(),
        before=scope_text(before.scope, timezone).rpartition(", ")[2] if before else "",
        simulated=sum(robot.simulated or robot.emulated for robot in site.robots.values()),
        robots=len(site.robots),
        summary=sum_up(used),
        tiles=[_tile(measure, shown) for measure in HEADLINE],
        charts=[_chart(measure, shown, timezone) for measure in CHARTS],
        maps=[floor for zone in site.zones.values() if (floor := _floor(zone_view(zone), shown))],
        tables=[_table(shown.breakdowns.get(name) or read(name, used)) for name in TABLES],
        open_items=[section for section in open_items if section.rows and section.title != "Incidents"],
        notes=dict.fromkeys(note for table in shown.chosen.totals.values() for note in table.notes),
    )


def _compared(read: ReadTable, scope: Scope) -> Comparison:
    reading = comparison(scope, BARS)
    question = reading.send(read(*next(reading)))  # A bad scope is refused here, in the store's own words.
    try:
        while True:
            try:
                table = read(*question)
            except InputError as error:
                question = reading.throw(Refused(FigureRefused(0, error.cause, error.remedy)))
            else:
                question = reading.send(table)
    except StopIteration as end:
        compared: Comparison = end.value
        return compared


def _tile(measure: Measure, shown: Comparison) -> dict[str, str]:
    unit, value = measure.unit(shown.chosen.totals), measure.values(shown.chosen.totals)[0]
    was = measure.values(shown.before.totals)[0] if shown.before else None
    change = measure.change(value, was)
    return {
        "title": measure.title,
        "value": value_text(value, unit),
        "was": "" if was is None else f"was {value_text(was, unit)}",
        "change": {0: "", 1: "better", -1: "worse"}[change],
    }


def _chart(measure: Measure, shown: Comparison, timezone: tzinfo | None) -> dict[str, Any]:
    periods = [period.series for period in (shown.before, shown.chosen) if period]
    unit, series = measure.unit(periods[-1]), [measure.recorded(tables) for tables in periods]
    top = chart_top(unit, series)

    def bars(table: Table, values: Sequence[float | None]) -> Iterator[_Bar]:
        is_long = (table.scope.until_s or 0) - (table.scope.since_s or 0) > 86_400
        for row, value in zip(table.rows, values, strict=True):
            label = datetime.fromtimestamp(float(row[0] or 0), timezone).strftime("%d %b %H:%M" if is_long else "%H:%M")
            text = "not on record" if value is None else value_text(value, unit)
            yield _Bar(None if value is None else value / top, label, text)

    return {
        "title": measure.title,
        "each": duration_text(periods[-1]["jobs"].scope.bucket_s or 0.0),
        "top": value_text(top, unit),
        "periods": [list(bars(tables[measure.figure], own)) for tables, own in zip(periods, series, strict=True)],
    }


def _floor(zone: ZoneView, shown: Comparison) -> dict[str, Any] | None:
    """Describe a zone's map with its waits and failures, in cells. A zone that had neither gets none."""

    def spots(name: str, column: str) -> list[tuple[Any, Any, float]]:
        own = (r for r in shown.breakdowns[name].records() if r["zone"] == zone.name and r["row"] is not None)
        return [(row["col"], row["row"], float(row[column] or 0)) for row in own if row[column]][:MOST_SPOTS]

    waits, failures = spots("waits_by_cell", "lost_s"), spots("failures_by_cell", "failures")
    if not (waits or failures):
        return None
    rows, cols = len(zone.rows), len(zone.rows[0])
    is_wall = np.frombuffer("".join(zone.rows).encode(), np.uint8).reshape(rows, cols) == ord("#")
    picture, size = io.BytesIO(), (float(cols), float(rows))
    if outline := zone.outline:
        is_wall = np.frombuffer(outline.unpack(), np.bool_).reshape(outline.rows, outline.cols)
        size = (outline.cols * zone.outline_m / zone.cell_m, outline.rows * zone.outline_m / zone.cell_m)
    Image.fromarray(np.where(is_wall & bool(outline or not zone.lanes), _WALL, _FLOOR).astype(np.uint8)).save(
        picture, "PNG"
    )
    unit, longest_s = max(rows, cols) / 80, max((lost_s for *_, lost_s in waits), default=0.0)
    return {
        "name": zone.name,
        "rows": rows,
        "cols": cols,
        "unit": unit,
        "size": size,
        "picture": b64encode(picture.getvalue()).decode(),
        "lanes": [" ".join(f"{col:.1f},{row:.1f}" for row, col in lane.points) for lane in zone.lanes],
        "places": list(zone.places.items()) if len(zone.places) <= MOST_LABELS else [],
        "waits": [(x, y, unit * (0.3 + 2 * math.sqrt(s / longest_s)), duration_text(s)) for x, y, s in waits],
        "longest": duration_text(longest_s),
        "failures": [(x, y, round(count)) for x, y, count in failures],
    }


def _table(table: Table) -> dict[str, Any]:
    """Word a table, without the map's cells and the columns of measures that are nothing throughout."""
    kept = [
        at
        for at, column in enumerate(table.columns)
        if column.name not in ("row", "col") and (not column.unit or any(row[at] for row in table.rows))
    ]
    texts = (list(cell_texts(table, row)) for row in table.rows[:MOST_ROWS_SHOWN])
    return {
        "title": table.title,
        "columns": [table.columns[at] for at in kept],
        "rows": [[row[at] for at in kept] for row in texts],
        "more": max(0, len(table.rows) - MOST_ROWS_SHOWN),
    }
