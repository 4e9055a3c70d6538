"""The `--operator` option, which may stand before a subcommand or after it."""

import os

import click

from console.protocol.operators import checked_name

_KEY = "watchfloor.operator"


def _remember(context: click.Context, _: click.Parameter, name: str | None) -> None:
    if name is not None:
        context.meta[_KEY] = name


operator_option = click.option(
    "--operator",
    metavar="NAME",
    expose_value=False,
    callback=_remember,
    help="Your name, journalled beside the account. Default: WATCHFLOOR_OPERATOR.",
)


def operator_name() -> str:
    """Empty if none was given."""
    name = click.get_current_context().meta.get(_KEY, os.environ.get("WATCHFLOOR_OPERATOR", ""))
    try:
        return name and checked_name(name)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--operator") from None
