"""Reads a text log: decode, peel, gather, put in order, choose the stretch."""

import gc
from datetime import tzinfo

from backends.errors import InputError
from backends.files import decode
from robots.core.recording import LogRecord, Recording
from robots.logs import limits
from robots.logs.gauges import Gauges
from robots.logs.sources import Source, too_much_text
from robots.logs.stretch import Stretch
from robots.logs.text import echo, timeline
from robots.logs.text.exports import exported_lines
from robots.logs.text.lines import lines_of, rows_of
from robots.logs.text.prefixes import Line
from robots.logs.text.recognise import DOUBT_NOTICE, kind_of_text
from robots.logs.text.stamps import DateOrder
from robots.logs.text.unlabelled import set_levels

_HEAD_BYTES = 2**16
_REMEDY = "Give a robot's console or system log, a ROS 1 bag, or a ROS 2 bag (its folder, .db3 or .mcap)."
_UNPRINTED = dict.fromkeys([*range(1, 7), *range(14, 27), *range(28, 32)])


def read_log(source: Source, stretch: Stretch, date_order: DateOrder | None = None) -> Recording:
    # Reading makes millions of objects and no cycles, and the collector would spend a third of the time on them.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _read(source, stretch, date_order)
    finally:
        if collecting:
            gc.enable()


def _read(source: Source, stretch: Stretch, date_order: DateOrder | None) -> Recording:
    notices: list[str] = []
    rows = rows_of(_text(source), notices)
    lines = exported_lines(rows, notices) or lines_of(rows)
    del rows
    if not lines:
        raise InputError(source.name, "", "is empty", _REMEDY)
    timeline.order_dates(lines, date_order, notices)
    lines = echo.gather_documents(lines)
    zone = timeline.set_times(lines, source.path.stat().st_mtime)
    lines = timeline.oldest_first(lines)
    set_levels(lines)
    if (kind := kind_of_text(lines)) == "other":
        raise InputError(source.name, "", "is text, but neither a log nor a bag", _REMEDY)
    if kind == "doubtful":
        notices.append(DOUBT_NOTICE)
    timeline.settle(lines, notices)
    began_s = next((line.at_s for line in lines if line.at_s is not None), None)
    lines = _chosen(lines, stretch, zone, notices)
    gauges = Gauges()
    for index, line in enumerate(lines):
        if line.values:
            echo.gauge(line, float(index) if line.at_s is None else line.at_s, gauges)
    made = tuple.__new__
    records = [made(LogRecord, (line.at_s, line.level, line.source, line.text.strip(), line.values)) for line in lines]
    return Recording(source.name, records, series=gauges.series(), notices=notices, began_s=began_s)


def _text(source: Source) -> str:
    with source.path.open("rb") as file:
        head = _decoded(file.read(_HEAD_BYTES)).replace("\0", "")
        if len(head) - len(head.translate(_UNPRINTED)) > len(head) * 0.02 + 2:
            raise InputError(source.name, "", "is binary data, neither a log nor a bag", _REMEDY)
        if source.path.stat().st_size > limits.MAX_TEXT_BYTES:
            raise too_much_text(source.name)
        file.seek(0)
        content = file.read(limits.MAX_TEXT_BYTES)
    if max(content.count(b"\n"), content.count(b"\r")) > limits.MAX_LINES:
        cause = f"has more than the limit of {limits.MAX_LINES:,} lines"
        raise InputError(source.name, "", cause, "Pipe in the part that matters, as in `tail -n 200000 FILE`.")
    return _decoded(content)


def _decoded(content: bytes) -> str:
    """Decode a log without the runs of zeros that a power cut leaves. Four go at a time, to keep UTF-16 in step."""
    return decode(content.replace(bytes(4), b""))


def _chosen(lines: list[Line], stretch: Stretch, zone: tzinfo | None, notices: list[str]) -> list[Line]:
    if stretch.whole:
        return lines
    times_s = [line.at_s for line in lines if line.at_s is not None]
    if not times_s:
        notices.append("The log has no time stamps, so all of it was read.")
        return lines
    start_s, end_s = stretch.within(min(times_s), max(times_s) if stretch.at else times_s[-1], zone)
    if stretch.at is None:
        end_s = times_s[-1] + (times_s[-1] - start_s)
    if chosen := [line for line, at_s in zip(lines, times_s, strict=True) if start_s <= at_s <= end_s]:
        return chosen
    raise InputError(stretch.name, "--at", "the log has no lines in that stretch", "Give a longer --window.")
