"""A console's requests to the simulator: faults, and people on the floor."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from console.protocol.requests import InjectFault, PlacePerson
from robots.sim.faults import injectable_faults

if TYPE_CHECKING:
    from console.station.station import Station


def inject_fault(station: Station, request: InjectFault, refuse: Callable[[str], None]) -> None:
    robot, fault = request.robot, injectable_faults().get(request.fault)
    if robot not in station.world.twins or fault is None:
        refuse("A fault can be injected only into a simulated robot, and only one that is listed.")
        return
    station.world.inject(robot, fault)
    station.broadcast.say("notice", f"Simulator: {robot} now has {fault.title}. The agents are not told.")


def place_person(station: Station, request: PlacePerson, refuse: Callable[[str], None]) -> None:
    zone = station.site.zones[request.zone]
    if request.stands is None:
        station.world.people.clear(zone.name)
        station.broadcast.say("notice", f"Simulator: the people have left {zone.name}.")
        return
    try:
        station.world.people.add(zone, request.stands, request.walks_to)
    except ValueError as error:
        refuse(str(error))
    else:
        station.broadcast.say("notice", f"Simulator: a person is in {zone.name}. Only simulated robots see them.")
