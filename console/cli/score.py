"""`watchfloor score`: judge a plan that a model or a person wrote."""

from collections.abc import Sequence
from pathlib import Path

import click

from console.cli.options import json_option, print_json, print_text
from console.cli.planning.maps import MapChoice, map_options
from grids.formats.load import Map
from grids.grid import Cell
from grids.scoring import POINTS, read_plan, score_plan
from grids.verify import Violation


@click.command("score")
@click.argument("plan_file", metavar="PLAN", type=click.Path(path_type=Path))
@map_options
@click.option("--strict", is_flag=True, help="Also count checkpoints out of order, and cells entered again.")
@json_option
def command(plan_file: Path, chosen: MapChoice, strict: bool, as_json: bool) -> None:
    """Score a file of `move_to_cell row=R col=C` lines, or `FAIL reason`, out of 1000."""
    floor, start = chosen.with_start()
    plan = read_plan(plan_file)
    score = score_plan(floor.grid, start, list(floor.checkpoints.values()), plan, strict=strict)
    cells = (start, *plan.targets)
    if as_json:
        failure = {} if plan.failure is None else {"failure": plan.failure}
        violations = [_fields(violation, cells, floor) for violation in score.violations]
        print_json({"score": score.points, "violations": violations, **failure})
        return
    print_text(f"Score {score.points}" + ("" if plan.failure is None else f": FAIL {plan.failure}"))
    for violation in score.violations:
        move = "" if violation.move is None else f"move {violation.move + 1}: "
        where = " ".join(f"({row},{col})" for row, col in violation.cells[:10])
        print_text(f"{POINTS[violation.kind]:>5}  {move}{violation.kind.replace('_', ' ')} at {where}")


def _fields(violation: Violation, cells: Sequence[Cell], floor: Map) -> dict[str, object]:
    fields: dict[str, object] = {"kind": violation.kind}
    if violation.move is not None:
        fields |= {"from": cells[violation.move], "to": cells[violation.move + 1]}
    if violation.kind in ("missed_checkpoint", "wrong_order"):
        fields["checkpoint"] = next(name for name, cell in floor.checkpoints.items() if cell in violation.cells)
    return fields | {"points": POINTS[violation.kind], "cells": violation.cells}
