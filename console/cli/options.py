"""The options that several commands share, and their output."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from console.protocol.home import Home, find_home
from console.protocol.operators import checked_name
from robots.core.text import plain, redact_all

if TYPE_CHECKING:
    from robots.site.model import Site


Function = Callable[..., Any]
_OPERATOR_KEY = "watchfloor.operator"


@dataclass(frozen=True)
class Choices:
    """The site and the model that the flags choose. They may stand before the subcommand or after it."""

    site: Path | None = None
    demo: bool = False
    backend: str | None = None
    model: str | None = None
    base_url: str | None = None

    def home(self) -> Home:
        return find_home(self.site, demo=self.demo)

    def model_flags(self) -> list[str]:
        """Return the model's flags as they were given, to pass to a detached station."""
        flags = {"--backend": self.backend, "--model": self.model, "--base-url": self.base_url}
        return [f"{flag}={value}" for flag, value in flags.items() if value]

    def load(self) -> "Site":
        """Load the site, with the flags' model in place of its own."""
        from robots.loader.site import load_site

        site, flags = load_site(self.home().site), (self.backend, self.model, self.base_url)
        return replace(site, model=site.model.with_flags(*flags), model_flags=flags)


_SITE = (
    click.option("--site", type=click.Path(path_type=Path), help="The site file."),
    click.option("--demo", is_flag=True, help="Use the simulated demo site."),
)
_MODEL = (
    click.option(
        "--backend",
        type=click.Choice(["builtin", "openai", "anthropic"], case_sensitive=False),
        help="Who translates and reasons; `builtin` uses no language model.",
    ),
    click.option("--model", help="The language model's name."),
    click.option("--base-url", help="The address of the model's server."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def _as_choices(options: tuple[Callable[[Function], Function], ...]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        @wraps(function)
        def command(**arguments: Any) -> Any:
            context = click.get_current_context()
            given = {field.name: arguments.pop(field.name, None) for field in fields(Choices)}
            context.obj = replace(context.obj or Choices(), **{name: value for name, value in given.items() if value})
            return function(choices=context.obj, **arguments)

        for option in reversed(options):
            command = option(command)  # type: ignore[assignment]
        return command

    return decorate


site_options = _as_choices(_SITE)
"""Gives the command a `choices` argument."""
model_options = _as_choices(_MODEL)
site_and_model_options = _as_choices(_SITE + _MODEL)


def print_json(value: Mapping[str, object]) -> None:
    """Print one line of JSON, with secrets hidden."""
    click.echo(json.dumps(redact_all(value), allow_nan=False))


def print_text(text: str, *, err: bool = False) -> None:
    """Print text, with secrets hidden and control characters removed."""
    click.echo(plain(text), err=err)


def _remember_operator(context: click.Context, _: click.Parameter, name: str | None) -> None:
    if name is not None:
        context.meta[_OPERATOR_KEY] = name


operator_option = click.option(
    "--operator",
    metavar="NAME",
    expose_value=False,
    callback=_remember_operator,
    help="Your name, journalled beside the account. Default: WATCHFLOOR_OPERATOR.",
)


def operator_name() -> str:
    """Return the name from `--operator` or WATCHFLOOR_OPERATOR, or an empty string."""
    name = click.get_current_context().meta.get(_OPERATOR_KEY, os.environ.get("WATCHFLOOR_OPERATOR", ""))
    try:
        return name and checked_name(name)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--operator") from None
