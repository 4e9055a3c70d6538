"""`watchfloor mcp`: let the site's own assistant call the station."""

from typing import TYPE_CHECKING

import click

from backends.errors import InputError
from console.cli.options import Choices, site_options
from robots.core.text import did_you_mean, plain

if TYPE_CHECKING:
    from robots.site.api_settings import ApiSettings


@click.command("mcp")
@click.option("--caller", metavar="NAME", help="Which of the site's callers this is, if several have no token.")
@site_options
def command(choices: Choices, caller: str | None) -> None:
    """Serve MCP on standard input and output: read the fleet, diagnose a log, propose jobs and stop."""
    import asyncio

    from console.api.credentials import ApiUnavailable, require_extra

    home, settings = choices.home(), _settings(choices, caller)
    names = [name for name, table in settings.callers.items() if not table.token_env]
    if not names:
        remedy = 'Add `[api.callers.assistant]` with `access = "read"` or `"propose"`, and no `token_env`.'
        raise InputError(home.site, "api.callers", "the site has no caller for MCP", remedy)
    if len(chosen := [name for name in names if caller is None or caller.casefold() == name.casefold()]) != 1:
        raise InputError(home.site, "--caller", "it must name one caller for MCP", did_you_mean(caller or "", names))
    try:
        require_extra()
    except ApiUnavailable as unavailable:
        raise ApiUnavailable(f"MCP is off: {unavailable}") from None
    from console.api.caller import Caller
    from console.api.mcp_server import serve

    asyncio.run(serve(Caller(home, settings, chosen[0])))


def _settings(choices: Choices, caller: str | None) -> "ApiSettings":
    """A broken site file must not cost an assistant its stop. The station holds the caller to its access anyway."""
    from robots.site.api_settings import ApiSettings, CallerTable

    try:
        return choices.load().api
    except InputError as error:
        click.echo(f"watchfloor: {plain(str(error))}", err=True)
        return ApiSettings.model_construct(callers={caller or "assistant": CallerTable(access="propose")})
