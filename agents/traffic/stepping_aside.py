"""Frees robots whose routes have to be kept, and which each wait for the other to leave its start."""

from collections.abc import Iterator, Mapping

from agents.traffic.mover import Mover
from robots.core.message import msg

TRYING_S = 15.0
"""A robot that has found no way aside in this time waits again, and another of the ring has a try."""


def review_rings(movers: Mapping[str, Mover], now_s: float) -> set[Mover]:
    """Have one robot of each ring step aside. Return those that are to keep off the other's route for now.

    Each then goes back to its start, and drives its route as it was shown.
    """
    for ring in _rings(movers):
        able = [(m.drive.aside_s, m.name) for m in ring if m.drive and m.drive.command.may_step_aside and m.path]
        if able:
            mover = movers[min(able)[1]]
            other, drive = ring[ring.index(mover) - 1], mover.drive
            assert drive is not None
            drive.is_planned, drive.returns, drive.aside_for, drive.aside_s = True, True, other.drive, now_s
    for mover in movers.values():
        if (drive := mover.drive) and drive.aside_for:
            waiting = next((m for m in movers.values() if m.is_waiting and m.drive is drive.aside_for), None)
            if waiting is None or now_s - max(drive.aside_s, mover.active_s) > TRYING_S:
                drive.aside_for = None
            elif mover.active_s > drive.aside_s and not drive.has_told:
                drive.has_told = True
                line = msg(
                    "{robot} lets {other} pass, and then drives its route.", robot=mover.name, other=waiting.name
                )
                mover.agent.tell("notice", line)
    return {mover for mover in movers.values() if mover.drive and mover.drive.aside_for}


def _rings(movers: Mapping[str, Mover]) -> Iterator[list[Mover]]:
    """Yield the rings in which each robot waits, with a whole route, for the next."""
    left = {name: m for name, m in movers.items() if m.is_waiting and m.drive and not m.drive.is_planned}
    while left:
        chain = [left.pop(next(iter(left)))]
        while following := left.pop(chain[-1].waits_for or "", None):
            chain.append(following)
        if (first := movers.get(chain[-1].waits_for or "")) and first in chain:
            yield chain[chain.index(first) :]
