"""Makes the SQL that reads one figure for one scope."""

import math
from collections.abc import Iterator

from memory.figures.catalogue import Figure
from memory.figures.table import Scope
from memory.history import HOUR_MS, SPAN_MS, SUMS, HourlySums
from robots.site.model import Site


class Statement:
    """The query of one figure for a resolved scope. Names go in as parameters, and only whole numbers as text."""

    def __init__(self, figure: Figure, scope: Scope, site: Site, summed_batch: int) -> None:
        self._figure, self._scope, self._site, self._summed_batch = figure, scope, site, summed_batch
        self._since_ms, self._until_ms = round(1000 * (scope.since_s or 0)), round(1000 * (scope.until_s or 0))
        self._bucket_ms = round(1000 * (scope.bucket_s or 0))
        self._robots = [scope.robot] if scope.robot else site.robots_in(scope.zone) if scope.zone else list(site.robots)
        self.parameters: dict[str, object] = {}

    def sql(self, most_rows: int) -> str:
        """Return the query, and fill `parameters` for it."""
        figure, keys = self._figure, [key.name for key in self._figure.keys]
        order = f"{len(keys) + 1} DESC NULLS LAST, {', '.join(keys)}" if keys else "1"
        order = "at_ms DESC, seq DESC" if figure.is_list else order
        length_ms, shown = str(self._until_ms - self._since_ms), keys
        if self._bucket_ms:
            keys, start_ms = ["bucket_ms"], f"greatest(bucket_ms, {self._since_ms})"
            length_ms = f"(least(bucket_ms + {self._bucket_ms}, {self._until_ms}) - {start_ms})"
            shown = [f"{start_ms} / 1000"]
        robots = "1" if keys == ["robot"] else f"greatest({len(self._robots)}, count(DISTINCT robot))"
        expected_ms = f"({length_ms} * {robots}::BIGINT)"
        terms = {
            "length_ms": length_ms,
            "expected_ms": "NULL" if self._scope.place else expected_ms,
            "late_ms": str(round(1000 * self._site.late_after_s)),
        }
        measures = [measure.sql for measure in figure.measures]
        for name, term in terms.items():
            measures = [sql.replace(name, term) for sql in measures]
        rows = " UNION ALL BY NAME ".join((self._rows(), *self._padding()))
        grouping = f"GROUP BY {', '.join(keys)}" * bool(keys)
        return f"SELECT {', '.join((*shown, *measures))} FROM ({rows}) {grouping} ORDER BY {order} LIMIT {most_rows}"

    def _rows(self) -> str:
        """Select the source's rows that lie in the scope."""
        source, bucket = self._figure.source, ""
        if self._bucket_ms:
            bucket = f", at_ms - (at_ms - {self._origin_ms}) % {self._bucket_ms} AS bucket_ms"
        if source in SUMS:
            sums = SUMS["place_hours" if source == "hours" and self._scope.place else source]
            rows = " UNION ALL BY NAME ".join(self._sums(sums))
        else:
            rows = f"FROM {source} WHERE at_ms >= {self._since_ms} AND at_ms < {self._until_ms}"
        return f"SELECT *{bucket} FROM ({rows}) WHERE {' AND '.join((self._figure.condition, *self._conditions()))}"

    def _conditions(self) -> Iterator[str]:
        scope = self._scope
        if scope.robot:
            self.parameters["robot"] = scope.robot
            yield "robot = $robot"
        if scope.place:
            self.parameters["place"] = scope.place
            is_named = "contains(chr(10) || named || chr(10), chr(10) || $place || chr(10))"
            yield is_named if self._figure.source == "ended_jobs" else "place = $place"
        if scope.zone:
            self.parameters["zone"] = scope.zone
            if self._figure.source == "failures":  # An incident from before tracks were kept has no zone.
                self.parameters["robots"] = self._robots
                yield "coalesce(zone = $zone, list_contains($robots, robot))"
            else:
                yield "zone = $zone"

    def _sums(self, sums: HourlySums) -> Iterator[str]:
        """Read whole hours from their sums. What is left at both ends, or not yet summed, is read from the spans."""
        since_ms, until_ms = self._since_ms, self._until_ms
        first_ms, last_ms = math.ceil(since_ms / HOUR_MS) * HOUR_MS, until_ms // HOUR_MS * HOUR_MS
        stretch = "at_ms >= {} AND at_ms < {}".format
        minute_ms = since_ms // SPAN_MS * SPAN_MS
        parts = [f"FROM open_spans WHERE {stretch(minute_ms, until_ms)}"]
        if first_ms < last_ms and self._bucket_ms % HOUR_MS == 0:
            yield f"SELECT * EXCLUDE (batch) FROM {sums.table} WHERE {stretch(first_ms, last_ms)}"
            parts.append(f"FROM spans WHERE batch > {self._summed_batch} AND {stretch(first_ms, last_ms)}")
            parts += [f"FROM spans WHERE {stretch(*ends)}" for ends in ((minute_ms, first_ms), (last_ms, until_ms))]
        else:
            parts.append(f"FROM spans WHERE {stretch(minute_ms, until_ms)}")
        inside_ms = f"(least(at_ms + ms, {until_ms}) - greatest(at_ms, {since_ms}))"
        columns = {"at_ms": "at_ms", **sums.keys, **sums.lowest}
        for name, sql in sums.amounts.items():
            whole = "BIGINT" if name == "battery_by_ms" else "INTEGER"
            columns[name] = f"({sql} * coalesce({inside_ms} / nullif(ms, 0), 1))::{whole}"
        columns |= {name: f"if(at_ms >= {since_ms}, {sql}, 0)" for name, sql in sums.counts.items()}
        selected = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        yield (
            f"SELECT {selected} FROM ({' UNION ALL '.join(parts)})"
            f" WHERE {sums.condition} AND (at_ms >= {since_ms} OR at_ms + ms > {since_ms})"
        )

    def _padding(self) -> Iterator[str]:
        """Select an empty row for each bucket or robot, so that those with nothing on record are listed too."""
        if self._bucket_ms:
            yield f"SELECT unnest(range({self._origin_ms}, {self._until_ms}, {self._bucket_ms})) AS bucket_ms"
        elif [key.name for key in self._figure.keys] == ["robot"] and self._figure.source == "hours":
            self.parameters["robots"] = self._robots
            yield "SELECT unnest($robots::VARCHAR[]) AS robot"

    @property
    def _origin_ms(self) -> int:
        """Where the first bucket would begin. Buckets follow the clock, so none splits a span or a summed hour."""
        step_ms = min(self._bucket_ms, HOUR_MS)
        return self._since_ms // step_ms * step_ms
