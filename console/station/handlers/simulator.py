"""A console's requests to the simulator: faults, and people on the floor."""

from __future__ import annotations

from collections.abc import Callable

from console.protocol.requests import InjectFault, PlacePerson
from robots.sim.faults import injectable_faults
from robots.sim.simulator import Simulator


def inject_fault(
    request: InjectFault, world: Simulator, say: Callable[[str, str], None], refuse: Callable[[str], None]
) -> None:
    robot, fault = request.robot, injectable_faults().get(request.fault)
    if robot not in world.twins or fault is None:
        refuse("A fault can be injected only into a simulated robot, and only one that is listed.")
        return
    world.inject(robot, fault)
    say("notice", f"Simulator: {robot} now has {fault.title}. The agents are not told.")


def place_person(
    request: PlacePerson, world: Simulator, say: Callable[[str, str], None], refuse: Callable[[str], None]
) -> None:
    zone = world.site.zones[request.zone]
    if request.stands is None:
        world.people.clear(zone.name)
        say("notice", f"Simulator: the people have left {zone.name}.")
        return
    try:
        world.people.add(zone, request.stands, request.walks_to)
    except ValueError as error:
        refuse(str(error))
    else:
        say("notice", f"Simulator: a person is in {zone.name}. Only simulated robots see them.")
