"""`watchfloor mcp`: let the site's own assistant call the station."""

import click

from backends.errors import InputError
from console.cli.options import Choices, site_options
from robots.core.text import did_you_mean


@click.command("mcp")
@click.option("--caller", metavar="NAME", help="Which of the site's callers this is, if several have no token.")
@site_options
def command(choices: Choices, caller: str | None) -> None:
    """Serve MCP on standard input and output: read the fleet, diagnose a log, propose jobs and stop."""
    import asyncio

    from console.api.credentials import ApiUnavailable, require_extra

    home, settings = choices.home(), choices.load().api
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
