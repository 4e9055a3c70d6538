"""The entry point. A subcommand is the `command` of the module of its name, imported only when it is used."""

import io
import os
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module

import click

from backends.errors import InputError, WatchfloorError
from console.cli.options import Choices, operator_option, print_text, site_and_model_options

COMMANDS = (
    "backup",
    "batch",
    "diagnose",
    "doctor",
    "drill",
    "emulate",
    "init",
    "jobs",
    "mcp",
    "memory",
    "plan",
    "report",
    "score",
    "serve",
    "simulate",
    "state",
    "status",
    "stop",
    "talk",
    "vision",
)


class LazyGroup(click.Group):
    """A group that imports a subcommand only when it is used, so that `stop` and the console start fast."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"console.cli.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="watchfloor")
@click.option("--readonly", is_flag=True, help="Watch and stop, nothing else.")
@operator_option
@site_and_model_options
def watchfloor(choices: Choices, readonly: bool) -> None:
    """Run a mixed robot fleet for a shift. With no command, open the console."""
    if click.get_current_context().invoked_subcommand is None:
        from console.cli.screen import open_console

        open_console(choices, readonly=readonly)


def run(arguments: list[str] | None = None) -> int:
    """Run a command line, and return the exit status: 0 done, 2 bad input, 1 anything else."""
    try:
        return int(watchfloor.main(arguments, "watchfloor", standalone_mode=False) or 0)
    except WatchfloorError as error:
        print_text(f"watchfloor: {error}", err=True)
        return 2 if isinstance(error, InputError) else 1
    except click.ClickException as error:
        print_text(f"watchfloor: {' '.join(error.format_message().split())}", err=True)
        return error.exit_code
    except click.Abort:
        return 1


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.excepthook = lambda kind, error, trace: print_text("".join(traceback.format_exception(error)), err=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    status = run()
    if threading.active_count() > 1:
        # A worker may still be inside native code, which aborts the process if the interpreter is torn down under it.
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)
    sys.exit(status)
