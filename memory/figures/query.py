"""Reads a figure from the store, with or without a station."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from backends.errors import InputError
from memory.figures.catalogue import FIGURES, TIME
from memory.figures.periods import resolve_period
from memory.figures.statement import Statement
from memory.figures.table import MOST_ROWS, Scope, Table, scope_text
from memory.history import History
from memory.store import Store, StoreError
from robots.core.text import did_you_mean
from robots.site.model import Site

MOST_BUCKETS = 1000
MOST_NAME_CHARACTERS = 200
SHORT_BUCKETS_S = (60, 120, 180, 240, 300, 360, 600, 720, 900, 1200, 1800)
"""The lengths under an hour that a bucket can have. Longer ones are whole hours."""
MOST_S_IN_SHORT_BUCKETS = 26 * 3600


def figure(store: Store, site: Site, name: str, scope: Scope, now_s: float) -> Table:
    """Read one figure. Raises `InputError` for a bad name or scope, and `StoreError`."""
    name = _known("figure", name, {known: known for known in FIGURES})
    declared, notes = FIGURES[name], []
    if scope.bucket_s is not None and not declared.has_series:
        series = ", ".join(known for known, other in FIGURES.items() if other.has_series)
        raise InputError("bucket", "", f"`{name}` is not a series over time", f"These are: {series}.")
    try:
        History(store).catch_up()
    except StoreError as error:
        notes.append(f"The newest jobs and failures may be missing, since the store cannot be written ({error}).")
    scope = resolve_scope(store, site, scope, now_s)
    # What happened at this very moment is counted too, unless it would begin a bucket of no length.
    has_present = scope.until_s == now_s and not (scope.bucket_s and now_s % min(scope.bucket_s, 3600) == 0)
    read = replace(scope, until_s=now_s + 0.001) if has_present else scope
    with store.transaction() as cursor:
        statement = Statement(declared, read, site, cursor.execute("SELECT summed FROM history_marks").fetchall()[0][0])
        rows = cursor.execute(statement.sql(MOST_ROWS + 1), statement.parameters).fetchall()
    columns = (TIME, *declared.columns) if scope.bucket_s else declared.columns
    late_after_s = site.late_after_s if any(column.name == "late" for column in columns) else None
    notes += _notes(late_after_s, is_cut=len(rows) > MOST_ROWS)
    about = (name, declared.title, scope, scope_text(scope, site.timezone))
    return Table(*about, columns, tuple(rows[:MOST_ROWS]), tuple(notes), late_after_s, str(site.timezone or ""))


def resolve_scope(store: Store, site: Site, scope: Scope, now_s: float) -> Scope:
    """Give a scope its times, the site's own spelling of its names, and a bucket that fits. Raises `InputError`."""
    scope = resolve_period(store, scope, now_s, site.timezone)
    robot = zone = place = None
    zones = list(site.zones.values())
    if scope.zone:
        zone = _in_use(store, "zone", scope.zone, {alias: z.name for z in zones for alias in (*z.aliases, z.name)})
        zones = [own for own in zones if own.name == zone]
    if scope.robot:
        robots = {alias: r.id for r in site.robots.values() for alias in (*r.aliases, r.id)}
        robot = _in_use(store, "robot", scope.robot, robots)
        if zone and robot in site.robots and (own := site.robots[robot].zone.name) != zone:
            raise InputError("robot", "", f"{robot} is in {own}, not in {zone}", "Leave out the zone.")
    if scope.place:
        places = (place for zone in zones for place in zone.places.values())
        place = _in_use(store, "place", scope.place, {alias: p.name for p in places for alias in (*p.aliases, p.name)})
    return replace(scope, robot=robot, place=place, zone=zone, bucket_s=_bucket_s(scope))


def _in_use(store: Store, what: Literal["robot", "place", "zone"], name: str, known: Mapping[str, str]) -> str:
    """Find a name among the site's or, since it may have left the site or been renamed, in the record."""
    if name.strip().casefold() not in map(str.casefold, known):
        newest = "FROM spans WHERE batch > (SELECT summed FROM history_marks)"
        recorded = store.rows(f"SELECT {what} FROM place_hours UNION SELECT {what} {newest}")
        known = {**{own: own for (own,) in recorded if own}, **known}
    return _known(what, name, known)


def _known(what: str, name: str, known: Mapping[str, str]) -> str:
    """Find what a name or an alias stands for, whatever its case."""
    name = name.strip()[:MOST_NAME_CHARACTERS]
    if found := known.get(name) or {alias.casefold(): own for alias, own in known.items()}.get(name.casefold()):
        return found
    raise InputError(what, "", f"there is no {what} `{name}`", did_you_mean(name, known))


def _bucket_s(scope: Scope) -> float | None:
    """Round the bucket up to a length that follows the clock, and that the period is not too long for."""
    if scope.bucket_s is None:
        return None
    if not 0 < scope.bucket_s <= 366 * 86_400:
        raise InputError("bucket", "", "its length must be more than 0 s, and at most a year")
    period_s = (scope.until_s or 0.0) - (scope.since_s or 0.0)
    least_s = max(scope.bucket_s, period_s / (MOST_BUCKETS - 2))
    short_s = SHORT_BUCKETS_S if period_s <= MOST_S_IN_SHORT_BUCKETS else ()
    return float(next((length_s for length_s in short_s if length_s >= least_s), math.ceil(least_s / 3600) * 3600))


def _notes(late_after_s: float | None, *, is_cut: bool) -> Iterator[str]:
    if late_after_s is not None:
        length = f"{late_after_s / 60:g} min" if late_after_s % 60 == 0 else f"{late_after_s:g} s"
        yield f"A job is late if it was done, but began more than {length} after its earliest start."
    if is_cut:
        yield f"Only the first {MOST_ROWS:,} rows are given."
