"""Words the figures that a question asks for. Each answer opens with the scope that was used."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agents.language.question import Question, Subject
from agents.language.records import Records
from memory.figures.table import Scope, Table, scope_words
from memory.figures.text import duration_text, value_text
from robots.core.message import Message, msg

MOST_RANKED = 5
Row = Mapping[str, Any]
Lines = Iterator[Message]
NO_JOBS = msg("No job was done.")
NO_FAILURES = msg("No incident or failed job is on record.")
NO_WAITS = msg("No robot waited in traffic or was stuck.")
_NAMED_PLACES = msg("A job counts at each place that it names.")
_TIME_SPENT = {
    "working_s": msg("working"),
    "in_traffic_s": msg("in traffic"),
    "charging_s": msg("charging"),
    "idle_s": msg("idle"),
    "held_s": msg("on hold"),
    "stuck_s": msg("stuck"),
    "out_of_service_s": msg("out of service"),
    "silent_s": msg("not connected"),
    "unrecorded_s": msg("not recorded"),
}


@dataclass(frozen=True)
class ScopedFigures:
    """Reads figures over one scope."""

    records: Records
    scope: Scope

    def heading(self, robots: Sequence[str] = ()) -> Message:
        """Word the scope, for these robots if the answer picks some from it."""
        scope = self.records.resolved(self.scope)
        scope = replace(scope, robot=", ".join(robots) or scope.robot)
        return msg("For {scope}:", scope=scope_words(scope, self.records.site.timezone))

    def table(self, name: str, bucket_s: float | None = None) -> Table:
        return self.records.figure(name, replace(self.scope, bucket_s=bucket_s))

    def rows(self, name: str) -> Sequence[Row]:
        return self.table(name).records()

    def total(self, name: str) -> Row:
        return self.rows(name)[0]

    def place(self, row: Row) -> object:
        """Name a row's place, with its zone if the site has several."""
        if row["place"] is None:
            return msg("an unknown place")
        is_plain = self.scope.zone or len(self.records.site.zones) == 1
        return row["place"] if is_plain else msg("{place} in {zone}", place=row["place"], zone=row["zone"])


def jobs_line(row: Row) -> Message:
    return msg("{done} done ({late} late), {failed} failed, {cancelled} cancelled", **_picked(row, *_JOB_COUNTS))


def job_times_line(row: Row) -> Message:
    times = {name: duration_text(row[f"{name}_s"] or 0.0) for name in ("mean", "median", "longest")}
    return msg("{mean} on average, median {median}, longest {longest}", **times)


def time_spent(row: Row) -> list[Message]:
    spent = (msg("{state} {time}", state=w, time=duration_text(row[c])) for c, w in _TIME_SPENT.items() if row[c] >= 1)
    return list(spent)


def cause_of(row: Row) -> Message:
    return Message("{cause}", {"cause": Message(str(row["cause"] or "unknown").replace("_", " "))})


_JOB_COUNTS = ("done", "late", "failed", "cancelled")


def _picked(row: Row, *names: str) -> dict[str, Any]:
    return {name: row[name] for name in names}


def _ranked(rows: Iterable[Row], column: str, question: Question) -> list[Row]:
    known = (row for row in rows if row[column] is not None)
    return sorted(known, key=lambda row: row[column], reverse=not question.lowest_first)


def _listed(rows: Sequence[Row], name: Callable[[Row], object], facts: Callable[[Row], object]) -> Lines:
    for row in rows[:MOST_RANKED]:
        yield msg("{robot}: {facts}.", robot=name(row), facts=facts(row))
    if more := len(rows[MOST_RANKED:]):
        yield msg("and {count} more", count=more)


def _by_robot(figures: ScopedFigures, name: str, question: Question, zeros: Sequence[str] = ()) -> list[Row]:
    """Read a figure for each robot. Given `zeros`, a robot that has no row gets one with those columns at 0."""
    rows, site, scope = list(figures.rows(f"{name}_by_robot")), figures.records.site, figures.scope
    meant = question.robots or (site.robots_in(scope.zone) if scope.zone else list(site.robots))
    absent = [robot for robot in meant if zeros and all(row["robot"] != robot for row in rows)]
    rows += [{"robot": robot} | dict.fromkeys(zeros, 0) for robot in absent]
    return [row for row in rows if row["robot"] and (not question.robots or row["robot"] in question.robots)]


def _robot(row: Row) -> object:
    return row["robot"]


def _job_count(figures: ScopedFigures, question: Question) -> Lines:
    table = figures.table("jobs")
    total = table.records()[0]
    if question.by:
        column = question.measure if question.measure in _JOB_COUNTS else "done"
        rows = _by_robot(figures, "jobs", question, _JOB_COUNTS)
        yield from _listed(_ranked(rows, column, question), _robot, jobs_line)
    else:
        yield msg("Jobs: {facts}.", facts=jobs_line(total))
        if done := [row for row in figures.rows("jobs_by_skill") if row["done"]]:
            kinds = [msg("{name} {number}", name=_skill(row), number=row["done"]) for row in done]
            yield msg("Done: {kinds}.", kinds=kinds)
    if question.measure == "rate" and not question.by:
        yield msg("Over that whole period, that is {rate} an hour.", rate=value_text(total["done_an_hour"]))
    yield from [_NAMED_PLACES] * bool(question.place)
    if total["late"] or question.measure == "late":
        yield msg(
            "A job is late if it began over {time} after it was due.", time=duration_text(table.late_after_s or 0)
        )


def _skill(row: Row) -> Message:
    return Message(str(row["skill"]).replace("_", " "))


def _job_time(figures: ScopedFigures, question: Question) -> Lines:
    def waiting(row: Row) -> Message:
        return job_times_line({name.removeprefix("wait_"): s for name, s in row.items() if name.startswith("wait_")})

    if not (total := figures.total("job_times"))["jobs"]:
        yield NO_JOBS
    elif question.by:
        column, facts = ("wait_mean_s", waiting) if question.measure == "wait" else ("mean_s", job_times_line)
        yield from _listed(_ranked(_by_robot(figures, "job_times", question), column, question), _robot, facts)
    else:
        yield msg("Jobs done: {count}. They took {facts}.", count=total["jobs"], facts=job_times_line(total))
        yield msg("They waited for a robot {facts}.", facts=waiting(total))
        if len(skills := figures.rows("job_times_by_skill")) > 1:
            yield from _listed(skills, _skill, job_times_line)


def _utilisation(figures: ScopedFigures, question: Question) -> Lines:
    def facts(row: Row) -> list[object]:
        return [value_text(row["utilisation"], "share"), *time_spent(row)]

    if (total := figures.total("utilisation"))["utilisation"] is None:
        yield msg("No robot is on record in that time.")
    elif question.by:
        column = "idle_s" if question.measure == "idle" else "utilisation"
        yield from _listed(_ranked(_by_robot(figures, "utilisation", question), column, question), _robot, facts)
    else:
        share, way = value_text(total["utilisation"], "share"), value_text(total["driven_m"], "m")
        yield msg("Utilisation: {share} of the time working. Driven: {way}.", share=share, way=way)
        yield msg("In all: {facts}.", facts=time_spent(total))


def _charging(figures: ScopedFigures, question: Question) -> Lines:
    def facts(row: Row) -> Message:
        levels = {name: value_text(row[f"battery_{name}"], "%") for name in ("mean", "lowest")}
        spent = {"count": row["charges"], "time": duration_text(row["charging_s"])}
        return msg("charges {count}, charging {time}; battery {mean} on average, lowest {lowest}", **spent, **levels)

    if question.by:
        yield from _listed(_ranked(_by_robot(figures, "charging", question), "charging_s", question), _robot, facts)
    else:
        yield msg("In all: {facts}.", facts=facts(figures.total("charging")))


def failures_line(row: Row) -> Message:
    return msg("incidents {incidents}, failed jobs {failed_jobs}", **_picked(row, "incidents", "failed_jobs"))


def _failures(figures: ScopedFigures, question: Question) -> Lines:
    names: dict[str, Callable[[Row], object]] = {"robot": _robot, "cause": cause_of, "place": figures.place}
    if not (total := figures.total("failures"))["failures"]:
        yield NO_FAILURES
    elif question.by == "robot":
        zeros = ("failures", "incidents", "failed_jobs") if question.lowest_first or question.robots else ()
        rows = _by_robot(figures, "failures", question, zeros)
        yield from _listed(_ranked(rows, "failures", question), _robot, failures_line) if rows else [NO_FAILURES]
    elif question.by:
        rows = _ranked(figures.rows(f"failures_by_{question.by}"), "failures", question)
        yield from _listed(rows, names[question.by], failures_line)
    else:
        yield msg("In all: {facts}.", facts=failures_line(total))
        for by, title in {"cause": msg("By cause"), "robot": msg("By robot"), "place": msg("By place")}.items():
            if not getattr(figures.scope, by, None):
                rows = [row for row in figures.rows(f"failures_by_{by}") if by == "cause" or row[by]]
                counts = [msg("{name} {number}", name=names[by](r), number=r["failures"]) for r in rows[:MOST_RANKED]]
                more = [msg("and {count} more", count=len(rows) - MOST_RANKED)] * (len(rows) > MOST_RANKED)
                yield from [msg("{robot}: {facts}.", robot=title, facts=[*counts, *more])] * bool(rows)


def recovery_line(row: Row) -> Message:
    line = msg("{recovered} of {incidents} recovered", **_picked(row, "recovered", "incidents"))
    return msg("{count}, in {times}", count=line, times=job_times_line(row)) if row["recovered"] else line


def _recovery(figures: ScopedFigures, question: Question) -> Lines:
    if not (total := figures.total("recovery"))["incidents"]:
        yield msg("No incident is on record.")
    elif question.by:
        rows = _by_robot(figures, "recovery", question) if question.by == "robot" else figures.rows("recovery_by_cause")
        ranked = [*_ranked(rows, "mean_s", question), *(row for row in rows if row["mean_s"] is None)]
        yield from _listed(ranked, _robot if question.by == "robot" else cause_of, recovery_line)
    else:
        yield msg("Incidents: {facts}.", facts=recovery_line(total))


def waits_line(row: Row) -> Message:
    times = {name: duration_text(row[f"{name}_s"]) for name in ("stuck", "in_traffic")}
    parts = [msg("stuck {count} × ({stuck})", count=row["times_stuck"], **times)] * bool(row["stuck_s"])
    parts += [msg("in traffic {count} × ({in_traffic})", count=row["waits"], **times)] * bool(row["in_traffic_s"])
    return msg("{parts}", parts=parts or msg("no waits"))


def _hotspots(figures: ScopedFigures, question: Question) -> Lines:
    column = {"wait": "in_traffic_s", "stuck": "stuck_s"}.get(question.measure or "", "lost_s")
    if not (total := figures.total("waits"))["lost_s"]:
        yield NO_WAITS
    elif question.by == "robot":
        zeros = ("lost_s", "stuck_s", "in_traffic_s", "times_stuck", "waits")
        rows = _by_robot(figures, "waits", question, zeros if question.lowest_first or question.robots else ())
        yield from _listed(_ranked(rows, column, question), _robot, waits_line)
    else:
        yield msg("Time lost: {time}. By nearest place:", time=duration_text(total["lost_s"]))
        rows = _ranked(figures.rows("waits_by_place"), column, question)
        yield from _listed([row for row in rows if row["lost_s"]], figures.place, waits_line)


FIGURE_ANSWERS: dict[Subject, Callable[[ScopedFigures, Question], Lines]] = {
    "job_count": _job_count,
    "job_time": _job_time,
    "utilisation": _utilisation,
    "charging": _charging,
    "failures": _failures,
    "recovery": _recovery,
    "hotspots": _hotspots,
}
