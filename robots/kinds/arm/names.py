"""Arguments that name a thing or an area of the robot's bench."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from robots.kinds.arm.bench import Bench
from robots.plugin import PlaceName, Robot, Unfit, msg


def bench_of(robot: Robot) -> Bench:
    assert robot.zone.layout
    bench: Bench = robot.zone.layout.details
    return bench


@dataclass(frozen=True)
class ThingName(PlaceName):
    """One thing, or a sort of them, of which the check picks one."""

    def names(self, robot: Robot) -> Mapping[str, tuple[str, ...]]:
        items = bench_of(robot).items.values()
        numbered = {
            item.name: tuple(alias + item.name.removeprefix(item.sort) for alias in item.aliases)
            for item in items
            if not item.loose
        }
        return {item.sort: item.aliases for item in items} | numbered

    def checked(self, value: object, robot: Robot) -> str:
        if name := _found(value, self.names(robot)):
            return name
        sorts = list(dict.fromkeys(item.sort for item in bench_of(robot).items.values())) or msg("none")
        raise Unfit(msg("There is no thing “{name}” on the bench. It has: {names}.", name=str(value), names=sorts))

    def schema(self, robot: Robot) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.names(robot))}


@dataclass(frozen=True)
class AreaName(ThingName):
    def names(self, robot: Robot) -> Mapping[str, tuple[str, ...]]:
        return {area.name: area.aliases for area in bench_of(robot).areas.values()}

    def checked(self, value: object, robot: Robot) -> str:
        if name := _found(value, self.names(robot)):
            return name
        areas = [area.name for area in bench_of(robot).areas.values() if not area.handover] or msg("none")
        raise Unfit(msg("There is no area “{name}” on the bench. It has: {names}.", name=str(value), names=areas))


def _found(value: object, names: Mapping[str, tuple[str, ...]]) -> str | None:
    wanted = str(value).lower()
    return wanted if wanted in names else next((name for name, aliases in names.items() if wanted in aliases), None)
