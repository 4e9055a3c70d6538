"""Frees robots whose routes have to be kept, and which wait for a robot that they themselves hold up."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from agents.traffic.mover import Mover
from robots.core.message import msg

TRYING_S = 15.0
"""A robot that has found no way aside in this time waits again, and another of the ring has a try."""
SHUT_IN_S = 5.0
"""A robot that should leave a route, and has not moved for so long, may be shut in by the one that waits for it."""
MOST_TRIES = 2


def review_asides(movers: Mapping[str, Mover], movable: Collection[Mover], now_s: float) -> set[Mover]:
    """Have robots step aside where waiting would never end. Return those that are to keep off a route for now.

    Each then goes back to its start, and drives its route as it was shown.
    """
    for ring in _rings(movers):
        pairs = ((mover, ring[index - 1]) for index, mover in enumerate(ring))
        able = [(mover, other) for mover, other in pairs if _may_try(mover, other)]
        if able:
            _step_aside(*min(able, key=lambda pair: (pair[0].drive and pair[0].drive.aside_s, pair[0].name)), now_s)
        else:
            give_up_latest(ring)
    for mover in filter(_waits_with_route, movers.values()):
        if (other := movers.get(mover.waits_for or "")) and _may_try(mover, other):
            would_leave = other in movable or (other.drive and other.drive.is_planned and not other.drive.returns)
            if would_leave and now_s - max(mover.active_s, other.active_s) >= SHUT_IN_S:
                _step_aside(mover, other, now_s)
    for mover in movers.values():
        _review_aside(mover, movers, now_s)
    return {mover for mover in movers.values() if mover.drive and mover.drive.aside_for}


def give_up_latest(ring: Sequence[Mover]) -> bool:
    """Fail the last route that was ordered of those that wait for each other. Its robot can then be moved aside."""
    kept = [(m.drive.began_s, m.name, m) for m in ring if m.drive and m.is_waiting and not m.drive.command.reroutable]
    if able := [each for each in kept if not each[2].agent.robot.turns_wide]:
        *_, latest = max(able)
        latest.give_up(f"it and {latest.waits_for} are in each other's way, and neither can step aside")
    return bool(able)


def _waits_with_route(mover: Mover) -> bool:
    return mover.is_waiting and mover.drive is not None and not mover.drive.is_planned


def _may_try(mover: Mover, other: Mover) -> bool:
    drive = mover.drive
    return bool(drive and drive.command.may_step_aside and mover.path and drive.tries[other.name] < MOST_TRIES)


def _step_aside(mover: Mover, other: Mover, now_s: float) -> None:
    """Leave the other's route or, if that has none to keep, the robot's own, so that the other can get off it."""
    drive = mover.drive
    assert drive is not None
    drive.clears_route = not _waits_with_route(other)
    drive.aside_for = drive if drive.clears_route else other.drive
    drive.is_planned, drive.returns, drive.aside_s, drive.lets_pass = True, True, now_s, other.name
    drive.tries[other.name] += 1


def _review_aside(mover: Mover, movers: Mapping[str, Mover], now_s: float) -> None:
    if (drive := mover.drive) is None:
        return
    if drive.aside_for is None:
        drive.clears_route &= now_s - max(drive.aside_s, mover.active_s) <= TRYING_S
        return
    other = movers[drive.lets_pass]
    if drive.clears_route:
        is_needed, moved_s = mover.is_route_taken(), max(mover.active_s, other.active_s)
    else:
        is_needed, moved_s = other.is_waiting and other.drive is drive.aside_for, mover.active_s
    if not is_needed or now_s - max(drive.aside_s, moved_s) > TRYING_S:
        drive.aside_for, drive.clears_route = None, drive.clears_route and not is_needed
    elif mover.active_s > drive.aside_s and not drive.has_told:
        drive.has_told = True
        line = msg("{robot} lets {other} pass, and then drives its route.", robot=mover.name, other=other.name)
        mover.agent.tell("notice", line)


def _rings(movers: Mapping[str, Mover]) -> Iterator[list[Mover]]:
    """Yield the rings in which each robot waits, with a whole route, for the next."""
    left = {name: mover for name, mover in movers.items() if _waits_with_route(mover)}
    while left:
        chain = [left.pop(next(iter(left)))]
        while following := left.pop(chain[-1].waits_for or "", None):
            chain.append(following)
        if (first := movers.get(chain[-1].waits_for or "")) and first in chain:
            yield chain[chain.index(first) :]
