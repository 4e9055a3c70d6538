"""Diagnoses a caller's log by running `watchfloor diagnose`, whose work would otherwise hold up the API's stop."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from console.api.connection import Refused
from console.protocol.home import Home

LONGEST_S = 120.0
MOST_WAITING = 4
NICENESS = 10
_turn, _room = asyncio.Lock(), asyncio.Semaphore(MOST_WAITING)


def file_in(folder: str | None, name: str) -> Path:
    """Find a recording in the site's folder of logs. No name and no link leads out of it. Raises `Refused`."""
    if folder is None:
        raise Refused("forbidden", "The site names no folder as `api.logs`. Send the log's text instead.")
    with suppress(OSError, ValueError, RuntimeError):
        root = Path(folder).resolve()
        path = (root / name).resolve(strict=True)
        if path.is_relative_to(root) and all(inner.resolve().is_relative_to(root) for inner in path.rglob("*")):
            return path
    raise Refused("missing", "The site's folder of logs has no such file.")


async def diagnose(home: Home, log: str | Path, options: dict[str, object]) -> dict[str, Any]:
    """Diagnose a log's text or a file, one at a time and with no language model. Raises `Refused`."""
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    command = ["diagnose", "--json", "--backend=builtin", "--no-cameras", f"--site={home.site}", *flags]
    path, text = (str(log), "") if isinstance(log, Path) else ("-", log)
    if _room.locked():
        raise Refused("too_many", f"At most {MOST_WAITING} logs wait to be diagnosed.")
    async with _room, _turn:
        arguments = (sys.executable, "-P", "-m", "console", *command, "--", path)
        process = await asyncio.create_subprocess_exec(*arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        try:
            os.setpriority(os.PRIO_PROCESS, process.pid, max(NICENESS, os.nice(0)))
            out, err = await asyncio.wait_for(process.communicate(text.encode(errors="replace")), LONGEST_S)
        except TimeoutError:
            raise Refused("too_large", f"It took over {LONGEST_S:g} s. Give `at` or `window_s`.") from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
    if process.returncode == 2 and str(home.site).encode() in err:
        raise Refused("unavailable", "The site file has a mistake, which `watchfloor doctor` names.")
    if process.returncode != 0:
        cause = (err.decode(errors="replace").strip().splitlines() or ["The diagnosis failed."])[-1]
        raise Refused("invalid" if process.returncode == 2 else "unavailable", cause.removeprefix("watchfloor: "))
    result: dict[str, Any] = json.loads(out)
    return result
