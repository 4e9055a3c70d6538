"""The keys of a robot that its driver has a say in: address, secrets and options."""

import re
from pathlib import Path

from backends.errors import InputError
from robots.core.text import did_you_mean
from robots.kind import SIMULATED, DriverType
from robots.site.schema import RobotTable
from robots.site.table import Table
from robots.site.tomlfile import validated

_LOOPBACK = re.compile(r"(\w+://)?127(\.\d+){3}(:\d+)?(/|$)")


def driver_settings(
    path: Path, key: str, table: RobotTable, driver: DriverType | None
) -> tuple[Table | None, frozenset[str] | None]:
    """The options, and the skills that they leave. `driver` is the robot's own, or the one that its twin is `like`."""
    if driver is None:
        return None, None
    if table.driver != SIMULATED:
        _check_connection(path, key, table, driver)
    if driver.options is None and table.options:
        raise InputError(path, f"{key}.options", "this driver has no options", "Remove them.")
    options = validated(path, table.options, driver.options, f"{key}.options") if driver.options else None
    return options, driver.skills(options) if callable(driver.skills) else driver.skills


def check_camera_source(path: Path, key: str, table: RobotTable) -> None:
    if not table.camera.source:
        return
    from robots.logs.video import check_decoder, is_video

    key, source = f"{key}.camera.source", Path(table.camera.source)
    if table.driver != SIMULATED:
        raise InputError(path, key, "a real robot must not move on recorded pictures", "Remove it, or use a twin.")
    try:
        if not (source.is_file() or source.is_dir()):
            raise InputError(path, key, f"there is no file {source}", "Give its path, relative to the site file.")
        if is_video(source):
            check_decoder(source)
    except OSError as error:
        raise InputError(path, key, f"{source} cannot be read ({error.strerror})", "Check the path.") from None


def _check_connection(path: Path, key: str, table: RobotTable, driver: DriverType) -> None:
    if table.like not in (None, table.driver):
        raise InputError(path, f"{key}.like", "only a twin can be like another driver", "Remove it.")
    if not table.address:
        raise InputError(path, f"{key}.address", "it is missing", "A real robot has no default address.")
    try:
        driver.check_address(table.address)
    except ValueError as error:
        raise InputError(path, f"{key}.address", "this driver cannot use it", str(error)) from None
    if table.emulated and not _LOOPBACK.match(table.address):
        raise InputError(path, f"{key}.emulated", "it would mark a real robot as simulated", "Remove it.")
    known = (*driver.secrets, *driver.optional_secrets)
    for secret in table.secret_env:
        if secret not in known:
            remedy = did_you_mean(secret, known) or "Remove it."
            raise InputError(path, f"{key}.secret_env.{secret}", "this driver has no such secret", remedy)
    if any(secret not in table.secret_env for secret in driver.secrets):
        example = ", ".join(f'{secret} = "ROBOT_{secret.upper()}"' for secret in driver.secrets)
        remedy = f"Name the variables that hold its login: `secret_env = {{ {example} }}`."
        raise InputError(path, f"{key}.secret_env", "the login is missing", remedy)
