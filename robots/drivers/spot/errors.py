"""Puts the SDK's errors into words that give the operator the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bosdyn.api.docking.docking_pb2 import DockingCommandResponse
from bosdyn.client import exceptions, power, robot_command

from robots.core.action import Aborted

ESTOPPED = (
    "an emergency stop keeps its motors off. If every stop reads clear, it is the motor lockout button at its rear"
)
_DESCRIPTIONS: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.TimedOutError, "it did not answer in time"),
    (exceptions.UnauthenticatedError, "its login has run out"),
    (exceptions.PermissionDeniedError, "its account may not do that"),
    (exceptions.InternalDeserializationError, "its answer made no sense"),
    (exceptions.UnsetStatusError, "its answer made no sense"),
    (exceptions.RpcError, "it cannot be reached; check its address and the network"),
    (exceptions.LeaseUseError, "a later order overtook this one"),
    (exceptions.LicenseError, "its licence does not allow that; see its admin console"),
    (power.EstoppedError, ESTOPPED),
    (power.ShorePowerConnectedError, "it is on shore power; unplug it"),
    (power.BatteryMissingError, "it has no battery; insert one"),
    (power.CommandInProgressError, "its motors are being switched already; try again"),
    (robot_command.NotPoweredOnError, "its motors are off; stand it up"),
    (robot_command.DockedError, "it is on a dock that is not in its `docks`; undock it with the tablet"),
    (robot_command.BehaviorFaultError, "it has a behavior fault; standing it up clears that"),
    (robot_command.NotClearedError, "its behavior fault cannot be cleared; look at it on the tablet"),
    (robot_command.ExpiredError, "the order reached it too late, because the network is slow"),
    (robot_command.TooDistantError, "it refuses an order that lasts so long; give a higher speed"),
    (robot_command.NoTimeSyncError, "it has lost time sync with the station; try again"),
)


def describe(error: Any) -> str:
    """Describe one of the SDK's errors for the operator."""
    if isinstance(error, exceptions.RpcError) and "certificate" in str(error.error).lower():
        return "its certificate is not trusted; check its address, and `certificate` in its options"
    if isinstance(error, power.FaultedError):
        faults = ", ".join(f"{fault.name} ({fault.error_message})" for fault in error.response.blocking_faults)
        return f"a fault keeps its motors off: {faults or 'see the tablet'}"
    if type(error) is exceptions.ResponseError and isinstance(response := error.response, DockingCommandResponse):
        return f"it cannot dock or undock ({status_words(response.Status, response.status)})"
    known = next((text for kind, text in _DESCRIPTIONS if isinstance(error, kind)), None)
    return known or f"it refused ({type(error).__name__}: {getattr(error, 'error_message', error)})"


def status_words(statuses: Any, status: int) -> str:
    """Put a value of one of the API's enumerations into words."""
    name = statuses.DESCRIPTOR.values_by_number.get(status)
    return name.name.removeprefix("STATUS_").removeprefix("ERROR_").replace("_", " ").lower() if name else str(status)


@contextmanager
def sdk_errors_abort() -> Iterator[None]:
    """Turn the SDK's errors within the block into `Aborted`."""
    try:
        yield
    except exceptions.Error as error:
        raise Aborted(describe(error)) from None
