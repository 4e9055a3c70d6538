"""`watchfloor memory`: search, correct and share past incidents, with or without a station running."""

import getpass
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from agents.incidents.wording import clipped, counted, listed, spoken
from console.cli.options import Choices, Function, json_option, print_json, print_text, site_options

Json = dict[str, Any]
_WIDEST = 160


@click.group(invoke_without_command=True)
@site_options
def command(choices: Choices) -> None:
    """Search, correct, export and import past incidents."""
    if (context := click.get_current_context()).invoked_subcommand is None:
        print_text(context.get_help())


def _subcommand(name: str) -> Callable[[Function], click.Command]:
    return lambda function: command.command(name)(json_option(site_options(function)))


def _selection(function: Function) -> Function:
    for option in (
        click.option("--limit", type=click.IntRange(1, 500), default=20, show_default=True, help="How many at most."),
        click.option("--retired", is_flag=True, help="Retired cases too."),
        click.option("--robot", default="", help="Only this robot's."),
        click.option("--cause", default="", help="Only those of this cause."),
    ):
        function = option(function)
    return function


@_subcommand("search")
@click.argument("words", nargs=-1, required=True)
@_selection
def search(choices: Choices, as_json: bool, words: tuple[str, ...], **chosen: object) -> None:
    """Find cases by their words and their meaning."""
    found = _call(choices, "search", text=" ".join(words), **chosen)
    _print_notices(found)
    _print_cases(found["cases"], as_json, "No case matches.")


@_subcommand("list")
@_selection
@click.option("--offset", type=click.IntRange(0), default=0, help="How many to skip.")
def list_cases(choices: Choices, as_json: bool, **chosen: object) -> None:
    """List the newest cases."""
    found = _call(choices, "list", **chosen)
    _print_cases(found["cases"], as_json, "There are no such cases.")
    if not as_json and 0 < len(found["cases"]) < found["total"]:
        print_text(f"{len(found['cases'])} of {found['total']:,}. See more with --limit and --offset.")


@_subcommand("show")
@click.argument("case")
def show(choices: Choices, as_json: bool, case: str) -> None:
    """Show all that is kept of a case. The first four characters of its id are usually enough."""
    _print_case(_call(choices, "show", id=case)["case"], as_json)


@_subcommand("correct")
@click.argument("case")
@click.option("--cause", default="", help="What it really was, such as sensor_fault or lidar.")
@click.option("--remedy", default="", help="What really fixed it: skills, or a person's job in your own words.")
@click.option("--remark", help="A note for whoever meets it next.")
@click.option("--rating", type=click.IntRange(1, 5), help="How well it was handled, from 1 to 5.")
def correct(choices: Choices, as_json: bool, case: str, **changes: object) -> None:
    """Correct a case. The next similar incident is diagnosed accordingly."""
    _print_case(_call(choices, "correct", id=case, **changes)["case"], as_json)


@_subcommand("retire")
@click.argument("name", metavar="ID")
@click.option("--restore", is_flag=True, help="Bring it back.")
def retire(choices: Choices, as_json: bool, name: str, restore: bool) -> None:
    """Take a case or a preference out of use, without deleting it."""
    ((what, changed),) = _call(choices, "retire", id=name, restore=restore).items()
    _print(changed, as_json, f"{'Restored' if restore else 'Retired'} {what} {changed['id']}.")


@_subcommand("prefer")
@click.argument("words", nargs=-1)
def prefer(choices: Choices, as_json: bool, words: tuple[str, ...]) -> None:
    """Keep a standing preference, such as "no announcements in the lobby". With no words, list them."""
    if words:
        kept = _call(choices, "prefer", text=" ".join(words))
        _print(kept, as_json, kept["text"])
        return
    rules = _call(choices, "preferences")["preferences"]
    for rule in rules:
        _print(rule, as_json, f"{rule['id']}  “{rule['text']}” ({rule['operator']}): {rule['meaning']}")
    if not rules and not as_json:
        print_text("There are no standing preferences.")


@_subcommand("export")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Overwrite the file.")
def export(choices: Choices, as_json: bool, file: Path, force: bool) -> None:
    """Write every case to a Parquet file."""
    done = _call(choices, "export", path=str(file.absolute()), overwrite=force)
    _print(done, as_json, f"Exported {counted(done['exported'], 'case')} to {file}.")


@_subcommand("import")
@click.argument("file", type=click.Path(path_type=Path))
def import_cases(choices: Choices, as_json: bool, file: Path) -> None:
    """Add the cases of an exported file. Of two versions of a case, the later is kept."""
    with _memory(choices) as call:
        done = call("import", {"path": str(file.absolute())})
        _print(done, as_json, "{added:,} added, {updated:,} updated, {unchanged:,} already known.".format(**done))
        _embed_all(call)


@_subcommand("fetch-model")
def fetch_model(choices: Choices, as_json: bool) -> None:
    """Download the site's embedding model, and embed the cases with it."""
    from agents.incidents.embedding import model_name
    from backends.embeddings import EmbedderUnavailable, load_embedder

    try:
        embedder = load_embedder(model_name(choices.load()), download=True)
    except EmbedderUnavailable as unavailable:
        raise click.ClickException(str(unavailable)) from None
    with _memory(choices) as call:
        _embed_all(call)
    _print({"model": embedder.name}, as_json, f"{embedder.name} is on this machine.")


@contextmanager
def _memory(choices: Choices) -> Iterator[Callable[[str, Json], Json]]:
    from console.cli.store_access import memory_access

    with memory_access(choices.home(), choices.load()) as call:
        yield call


def _call(choices: Choices, operation: str, **arguments: object) -> Json:
    with suppress(KeyError, OSError):
        arguments["operator"] = getpass.getuser()
    with _memory(choices) as call:
        return call(operation, arguments)


def _embed_all(call: Callable[[str, Json], Json]) -> None:
    """Embed the cases a few at a time, so that a running station can recall in between."""
    rounds = 0
    while (progress := call("embed", {}))["waiting"]:
        if (rounds := rounds + 1) % 20 == 1:
            print_text(f"Embedding: {progress['waiting']:,} to go. It is safe to interrupt.", err=True)
    _print_notices(progress)


def _print(value: Json, as_json: bool, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        print_text(text)


def _print_notices(reply: Json) -> None:
    for notice in reply["notices"]:
        print_text(notice, err=True)


def _print_cases(cases: Sequence[Json], as_json: bool, if_none: str) -> None:
    if as_json:
        for case in cases:
            print_json(case)
        return
    rows = [("case", "when", "robot", "cause", "outcome", "fix", "summary"), *map(_row, cases)]
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    columns = shutil.get_terminal_size((_WIDEST, 24)).columns
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    print_text(
        "\n".join(line if len(line) <= columns else line[: columns - 1] + "…" for line in lines) if cases else if_none
    )


def _row(case: Json) -> tuple[str, ...]:
    outcome = "retired" if case["retired"] else case["outcome"]
    cells = (case["robot"], spoken(case["cause"]), outcome, listed(case["fix"], " + "))
    return case["id"], _when(case["at_s"]), *(clipped(cell, 30) for cell in cells), clipped(case["summary"], _WIDEST)


def _print_case(case: Json, as_json: bool) -> None:
    corrected = f", named by {case['cause_by']} (the Analyst said {spoken(case['diagnosed'])})" * bool(case["cause_by"])
    where = ", ".join(filter(None, (case["place"], case["zone"], f"site {case['site']}", f"map {case['map_version']}")))
    sections: Mapping[str, Sequence[str]] = {
        "Case": [f"{case['id']}, {_when(case['at_s'])}" + ", retired" * case["retired"]],
        "Robot": [f"{case['robot']} ({case['kind']}) at {where}"],
        "Cause": [listed([case["cause"], *case["contributing"]]) + corrected, case["summary"]],
        "Evidence": case["evidence"],
        "Reasoning": case["reasoning"],
        "Tried": [
            f"{_steps(t['actions'])}: {'recovered' if t['recovered'] else 'did not help'}" for t in case["attempts"]
        ],
        "Outcome": [case["outcome"] + f", with {case['operator']}" * bool(case["operator"])],
        "Fix": [f"{_steps(case['remedy'])}, says {case['remedy_by']}"] * bool(case["remedy"]),
        "Remark": [case["remark"]] * bool(case["remark"]),
        "Rating": [f"{case['rating']} of 5"] * bool(case["rating"]),
    }
    lines = (
        f"{'' if n else title:<11}{entry}" for title, entries in sections.items() for n, entry in enumerate(entries)
    )
    _print(case, as_json, "\n".join(lines))


def _steps(actions: Sequence[Json]) -> str:
    return ", ".join(spoken(a["skill"]) + "".join(f" ({value})" for value in a["args"].values()) for a in actions)


def _when(at_s: float) -> str:
    return f"{datetime.fromtimestamp(at_s):%Y-%m-%d %H:%M}"
