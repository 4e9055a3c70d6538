"""A zone's piles and its truck: their table in the site file, and how skills and missions name and test them."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from grids.frame import heading_between
from robots.plugin import (
    Args,
    Fixture,
    Index,
    InputError,
    Message,
    Name,
    Predicate,
    Robot,
    Scene,
    Stack,
    Stock,
    Table,
    Unfit,
    Zone,
    ZoneSection,
    known_name,
    msg,
)

KEY = "storage"
Count = Annotated[int, Field(ge=0, le=10_000)]
Pair = tuple[int, int]


class StorageTable(Table):
    """The site file's `[zones.NAME.storage]`."""

    aisles: Annotated[int, Field(ge=1, le=200)]
    piles: Annotated[int, Field(ge=1, le=200)]
    first_pile: Pair
    aisle_step: Pair
    pile_step: Pair
    approach: Pair
    pile_bales: Count = 0
    pile_capacity: Count = 4
    truck: Name = "truck"
    truck_heading_deg: Literal[0, 90, 180, 270] | None = None
    truck_bales: Count = 0
    truck_capacity: Count = 20
    rest: Name | None = None


@dataclass(frozen=True, kw_only=True)
class BaleStorage(Fixture):
    """Numbered piles in numbered aisles, and a truck. The truck is the first of its stacks."""

    aisles: int
    piles: int
    rest: str | None
    """The place where a forklift waits after a mission."""

    @property
    def truck(self) -> Stack:
        return self.stacks[0]

    @staticmethod
    def pile_name(aisle: int, pile: int) -> str:
        return f"aisle {aisle} pile {pile}"

    def pile(self, aisle: int, pile: int) -> Stack:
        return self.stacks[(aisle - 1) * self.piles + pile]

    def facts(self, stock: Stock, most: int) -> dict[str, object]:
        facts: dict[str, object] = {
            "aisles": self.aisles,
            "piles": self.piles,
            "truck_bales": stock.get(self.truck.name),
        }
        if len(self.stacks) <= most:
            piles, aisles = range(1, self.piles + 1), range(1, self.aisles + 1)
            facts["bales_by_aisle"] = {a: [stock.get(self.pile(a, p).name) for p in piles] for a in aisles}
        return facts


def _build(path: Path, table: StorageTable, zone: Zone) -> BaleStorage:
    key = f"zones.{zone.name}.{KEY}"
    for which, bales, most in (
        ("pile", table.pile_bales, table.pile_capacity),
        ("truck", table.truck_bales, table.truck_capacity),
    ):
        if bales > most:
            raise InputError(path, f"{key}.{which}_bales", "it exceeds the capacity", f"Use at most {most}.")
    dock = zone.places[known_name(path, f"{key}.truck", table.truck, "place", zone.places)]
    truck = Stack(dock.name, dock.cell, dock.cell, table.truck_bales, table.truck_capacity, table.truck_heading_deg)
    piles, facing_deg = [], heading_between(table.approach, (0, 0))
    for aisle, number in product(range(table.aisles), range(table.piles)):
        row, col = (table.first_pile[i] + aisle * table.aisle_step[i] + number * table.pile_step[i] for i in (0, 1))
        name = BaleStorage.pile_name(aisle + 1, number + 1)
        if not zone.grid.holds((row, col)):
            remedy = "Check `first_pile`, `aisle_step` and `pile_step`."
            raise InputError(path, key, f"{name} would be at ({row},{col}), off the map", remedy)
        approach = (row + table.approach[0], col + table.approach[1])
        pile = Stack(name, (row, col), approach, table.pile_bales, table.pile_capacity, facing_deg)
        piles.append(_of_bales(pile, stack_title({"aisle": aisle + 1, "pile": number + 1})))
    return BaleStorage(
        stacks=(_of_bales(truck, stack_title({})), *piles),
        obstacles=tuple(pile.cell for pile in piles),
        words=("aisle", "pile", "bale"),
        aisles=table.aisles,
        piles=table.piles,
        rest=known_name(path, f"{key}.rest", table.rest, "place", zone.places) if table.rest else None,
    )


def _of_bales(stack: Stack, title: Message) -> Stack:
    return replace(stack, items="bales", title=title, empty=msg("There is no bale left on {stack}.", stack=title))


STORAGE = ZoneSection(KEY, StorageTable, _build)


def storage_in(zone: Zone) -> BaleStorage | None:
    return fixture if isinstance(fixture := zone.fixtures.get(KEY), BaleStorage) else None


def storage_of(robot: Robot) -> BaleStorage:
    """Return the storage of the robot's zone. Raises `Unfit` if it has none."""
    if (storage := storage_in(robot.zone)) is None:
        raise Unfit(msg("The zone {zone} has no piles.", zone=robot.zone.name))
    return storage


AISLE = Index("aisle", lambda robot: getattr(storage_in(robot.zone), "aisles", 0), ask=msg("In which aisle?"))
PILE = Index("pile", lambda robot: getattr(storage_in(robot.zone), "piles", 0), ask=msg("Which pile?"))


def stack_title(args: Args) -> Message:
    """Name the pile that the arguments give, or the truck if they give none."""
    return msg("aisle {aisle} pile {pile}", aisle=args["aisle"], pile=args["pile"]) if args else msg("the truck")


def stack_of(robot: Robot, args: Args) -> Stack:
    """Return the pile that the arguments give, or the truck if they give none. Raises `Unfit`."""
    if len(args) == 1:
        raise Unfit(msg("Give both `aisle` and `pile`, or neither for the truck."))
    storage = storage_of(robot)
    return (
        storage.pile(AISLE.checked(args["aisle"], robot), PILE.checked(args["pile"], robot)) if args else storage.truck
    )


def _fits_on_the_truck(scene: Scene, args: Args) -> Message | None:
    bales = scene.stock[stack_of(scene.robot, args).name] + scene.state.carrying
    return storage_of(scene.robot).truck.refusal(scene.stock, max(1, bales))


_STACK = "(?:(?:the )?truck|aisle {aisle} pile {pile})"
PREDICATES = (
    Predicate(
        "bales on STACK", f"bales on {_STACK}", lambda scene, args: stack_of(scene.robot, args).refusal(scene.stock, -1)
    ),
    Predicate(
        "room on STACK", f"room on {_STACK}", lambda scene, args: stack_of(scene.robot, args).refusal(scene.stock, 1)
    ),
    Predicate("STACK fits on the truck", f"{_STACK} fits on (?:the )?truck", _fits_on_the_truck),
)
