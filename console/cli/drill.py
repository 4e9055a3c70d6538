"""`watchfloor drill`: play scripted conversations, and score them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from backends.errors import InputError
from console.cli.options import Choices, json_option, print_json, print_text, site_and_model_options

if TYPE_CHECKING:
    from agents.language.llm.interpreter import SentenceUsage
    from console.cli.drills.player import Drill, DrillResult
    from console.cli.drills.scoring import DrillTotals, MarkedDrill, ModelUse, Scorecard, Stage
    from robots.site.model import Site


@click.command("drill")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--score", is_flag=True, help="Mark each conversation against its `expect`; show the misses and totals.")
@json_option
@site_and_model_options
def command(choices: Choices, file: Path, as_json: bool, score: bool) -> None:
    """Play scripted conversations on a simulated copy of the site."""
    from console.cli.drills.scoring import scorecard

    site = choices.load()
    scored = []
    for drill, played, one in _each_played(_read(file, site, score=score, as_json=as_json), site):
        scored += [one] if one else []
        if as_json:
            print_json(_as_json(drill, played) | (_marks_as_json(one) if one else {}))
        elif not score or (one and not one.marks.right):
            print_text(_as_text(drill, played, one.marks.misses if one else ()))
    if scored:
        card = scorecard(scored)
        print_json({"score": asdict(card)}) if as_json else print_text("\n".join(_card_lines(card)))
        if score and (card.total.wrong_moves or card.total.missed_stops):
            click.get_current_context().exit(1)


def _read(file: Path, site: Site, *, score: bool, as_json: bool) -> Sequence[Drill]:
    from console.cli.drills.player import read_as, read_drills
    from console.cli.drills.scoring import ScoredDrill

    if score:
        expecting = read_as(ScoredDrill, file, site)
        if not any(drill.expect for drill in expecting):
            raise InputError(file, "", "no line has `expect`", f"A line to score reads {ScoredDrill.example}.")
        return expecting
    drills = read_drills(file, site)
    if not as_json and any("expect" in (drill.model_extra or ()) for drill in drills):
        try:
            return read_as(ScoredDrill, file, site)
        except InputError as error:
            print_text(f"Not scored. {error}", err=True)
    return drills


def _each_played(drills: Sequence[Drill], site: Site) -> Iterator[tuple[Drill, DrillResult, MarkedDrill | None]]:
    from console.cli.drills.player import play
    from console.cli.drills.scoring import MarkedDrill, ScoredDrill, mark_drill
    from console.station.understanding import understanding_for

    usages: list[SentenceUsage] = []
    understanding = understanding_for(site, on_consultation=usages.append)
    for drill in drills:
        usages.clear()
        played = play(drill, site, understanding)
        if isinstance(drill, ScoredDrill) and drill.expect:
            yield drill, played, MarkedDrill(drill.group, played, mark_drill(drill.expect, played, site), tuple(usages))
        else:
            yield drill, played, None


def _as_json(drill: Drill, played: DrillResult) -> dict[str, object]:
    from console.cli.drills.player import command_of

    turns = [
        {"kind": turn.kind, "text": turn.text, "ms": round(turn.ms, 2)}
        | {"actions": [asdict(action) | terms for action in turn.actions]}
        | ({"command": given} if (given := command_of(turn)) else {})
        | ({"outcome": outcome} if outcome else {})
        | ({"notices": turn.notices} if turn.notices else {})
        for turn, outcome, terms in zip(played.turns, played.outcomes, played.terms, strict=True)
    ]
    executed = [asdict(action) | terms for action, terms in zip(played.executed, played.executed_terms, strict=True)]
    return {"id": drill.id, "turns": turns, "executed": executed}


def _marks_as_json(one: MarkedDrill) -> dict[str, object]:
    return {"group": one.group, "right": one.marks.right, "misses": one.marks.misses}


def _as_text(drill: Drill, played: DrillResult, misses: Sequence[str]) -> str:
    lines = [f"{drill.id}" if drill.id is not None else ""]
    for said, turn, outcome in zip(drill.say, played.turns, played.outcomes, strict=True):
        reply = "\n".join((*turn.notices, turn.text)).replace("\n", "\n" + " " * 14)
        lines += [f"  > {said}", f"    {turn.kind:<9} {reply}" + f" ({outcome})" * bool(outcome)]
    return "\n".join(lines + [f"  MISS {miss}" for miss in misses])


def _card_lines(card: Scorecard) -> list[str]:
    total = card.total
    heads = ("group", "right", "understood", "dispatched", "executed", "wrong moves", "missed stops")
    groups = [_group_row(name, totals) for name, totals in (*card.groups.items(), ("all", total))]
    stages = [
        (name, _share(stage), _time(stage.median_ms), _time(stage.p95_ms))
        for name, stage in (
            ("understanding", total.understanding),
            ("dispatch", total.dispatch),
            ("execution (simulated)", total.execution),
        )
    ]
    verdict = f"{total.right} of {total.conversations} conversations right ({total.right / total.conversations:.1%})."
    tables = ["", *_table(heads, *groups), "", *_table(("stage", "success", "median", "p95"), *stages), ""]
    return [*tables, verdict, _model_line(total.model)]


def _group_row(name: str, totals: DrillTotals) -> tuple[str, ...]:
    shares = map(_share, (totals.understanding, totals.dispatch, totals.execution))
    right = f"{totals.right}/{totals.conversations}"
    return " ".join(name.split())[:40], right, *shares, str(totals.wrong_moves), str(totals.missed_stops)


def _model_line(use: ModelUse | None) -> str:
    if use is None:
        return "No language model was used."
    failures = ", ".join(f"{count} {failure}" for failure, count in use.fell_back.items())
    return (
        f"Sentences for the model: {use.sentences}; repaired: {use.repaired}; fell back: {failures or 0}. "
        f"{use.seconds:.1f} s, {use.input_tokens:,} → {use.output_tokens:,} tokens"
        + ("." if use.cost is None else f", ${use.cost:.4f}.")
    )


def _table(*rows: Sequence[str]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join((row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:]))) for row in rows]


def _share(stage: Stage) -> str:
    return f"{stage.succeeded}/{stage.tried}" if stage.tried else "-"


def _time(ms: float | None) -> str:
    return "-" if ms is None else f"{ms:.1f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"
