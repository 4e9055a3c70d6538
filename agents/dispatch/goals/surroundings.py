"""What a crew must keep clear of: obstacles, and the robots of its zone that do not follow its order of passage."""

from agents.dispatch.goals.estimates import Distances
from agents.dispatch.goals.member import Crew
from agents.execution.fleet import Fleet
from agents.traffic.path_reservation import footprint
from grids.grid import Cell


class Surroundings:
    def __init__(self, crew: Crew, fleet: Fleet) -> None:
        self._crew, self._keep_outs, self._zone = crew, fleet.keep_outs, crew.envelope.zone
        self._agents = [agent for agent in fleet.agents.values() if agent.robot.zone.name == self._zone]
        self._grid = self._agents[0].robot.zone.grid
        self._last_held: dict[str, tuple[Cell, ...]] = {}
        self._fixed: frozenset[Cell] = frozenset()
        self._answers: dict[str, frozenset[Cell]] = {}

    def lost(self, robot: str, held: tuple[Cell, ...]) -> None:
        """It may be anywhere in the cells that it was sent to, until it is seen at rest."""
        self._last_held[robot] = held

    @property
    def settling(self) -> bool:
        """A robot that has left is about to free cells that it was sent to."""
        return any(a.robot.id in self._last_held and a.scene().fresh and not a.jobs for a in self._agents)

    def update(self) -> bool:
        """Whether what stands still has changed."""
        crew, fixed, passing = self._crew, set(self._keep_outs.cells[self._zone]), set[Cell]()
        for agent in (agent for agent in self._agents if agent.robot.id not in crew.traffic.lanes):
            scene, name = agent.scene(), agent.robot.id
            state = scene.state
            under_way = state.moving or bool(agent.jobs and agent.route) or name in crew.members
            if scene.fresh and not (state.moving or state.busy or agent.link.halting):
                self._last_held.pop(name, None)
            fixed.update(self._last_held.get(name, ()))
            (passing if under_way else fixed).update(footprint(state.position) if state.position else ())
            route = agent.route if agent.jobs else ()
            passing.update(route[route.index(state.cell) :] if state.cell in route else route)
        crew.traffic.closed = frozenset(fixed | passing)
        if not crew.teamwork.pool:
            fixed.update(*(member.obstacles for member in crew.members.values()), self._fixed & self._told())
        if fixed == self._fixed:
            return False
        self._fixed = frozenset(fixed)
        crew.distances = Distances(self._grid.with_obstacles(fixed))
        return True

    def obstacles(self) -> frozenset[Cell]:
        """For a new plan. With no pool to look in, the Manager asks every robot what it knows."""
        crew = self._crew
        for name, member in crew.members.items() if not crew.teamwork.pool else ():
            crew.messages.count(news=False)
            crew.messages.count(news=self._answers.get(name, frozenset()) != member.obstacles)
            self._answers[name] = frozenset(member.obstacles)
        return self._fixed

    def _told(self) -> frozenset[Cell]:
        return frozenset[Cell]().union(*self._answers.values())
