"""What a state says is wrong with a vehicle: as its call for help, as a reason to send no order, and as log lines."""

from collections.abc import Iterator

from robots.core.recording import Level
from robots.drivers.conditions import Condition
from robots.drivers.vda5050.outbox import is_instant
from robots.drivers.vda5050.reports import Fault, State

_TAKES_ORDERS = ("AUTOMATIC", "SEMIAUTOMATIC")
MAX_FAULTS = 50


def conditions(state: State, map_id: str) -> list[Condition]:
    faults = sorted((fault for fault in state.errors if not _is_echo(fault)), key=lambda fault: not fault.fatal)
    return [*_of_safety(state), *map(_of_fault, faults[:MAX_FAULTS]), *_of_position(state, map_id), *_of_mode(state)]


def _is_echo(fault: Fault) -> bool:
    """A warning that only answers a repeated stop, such as that there was nothing left to cancel."""
    ours = any(is_instant(value) for _, value in fault.references)
    return not fault.fatal and (ours or fault.error_type == "noOrderToCancel")


def _of_fault(fault: Fault) -> Condition:
    level, over = Level.FATAL if fault.fatal else Level.WARN, "An error has been cleared"
    return Condition(level, "vehicle", fault.text, over, fault.references, fault.fatal, fault.fatal)


def _of_safety(state: State) -> Iterator[Condition]:
    if (kind := state.safety_state.e_stop) != "NONE":
        text, lasting = f"Emergency stop active ({kind})", kind != "AUTOACK"
        level = Level.ERROR if lasting else Level.WARN
        yield Condition(level, "safety", text, "Emergency stop released", needs_help=lasting, bars_orders=True)
    if state.safety_state.field_violation:
        text = "Obstacle detected in the scanner's field"
        yield Condition(Level.WARN, "safety", text, "The scanner's field is free", bars_orders=True)


def _of_position(state: State, map_id: str) -> Iterator[Condition]:
    if state.pose_on(map_id):
        return
    if (position := state.agv_position) and position.position_initialized:
        text = f"Its position is on the map `{position.map_id}`, and the site file's `map_id` is `{map_id}`"
    else:
        text = "Localization lost: the vehicle reports no valid position"
    yield Condition(Level.ERROR, "localization", text, "Position known again", needs_help=True, bars_orders=True)


def _of_mode(state: State) -> Iterator[Condition]:
    if state.operating_mode not in _TAKES_ORDERS:
        text = f"Its operating mode is {state.operating_mode}; switch it to AUTOMATIC at the vehicle"
        yield Condition(Level.INFO, "vehicle", text, "It takes orders again", bars_orders=True)
