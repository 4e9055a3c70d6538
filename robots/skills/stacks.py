"""The piles and the truck, as skills and missions name and check them."""

from robots.core.action import Args
from robots.core.message import Message, msg
from robots.site.model import Robot, Stack, Storage
from robots.skills.arguments import Index, Unfit
from robots.skills.skill import Scene

AISLE = Index("aisle", lambda robot: _count(robot, "aisles"), ask=msg("In which aisle?"))
PILE = Index("pile", lambda robot: _count(robot, "piles"), ask=msg("Which pile?"))


def storage_of(robot: Robot) -> Storage:
    if robot.zone.storage is None:
        raise Unfit(msg("The zone {zone} has no piles.", zone=robot.zone.name))
    return robot.zone.storage


def pile_named(args: Args) -> Message:
    return msg("aisle {aisle} pile {pile}", aisle=args["aisle"], pile=args["pile"])


def pile_of(robot: Robot, args: Args) -> tuple[Stack, Message]:
    storage = storage_of(robot)
    return storage.pile(AISLE.checked(args["aisle"], robot), PILE.checked(args["pile"], robot)), pile_named(args)


def truck_of(robot: Robot) -> tuple[Stack, Message]:
    return storage_of(robot).truck, msg("the truck")


def no_bale(scene: Scene, stack: Stack, name: Message) -> Message | None:
    return None if scene.stock[stack.name] else msg("There is no bale left on {stack}.", stack=name)


def no_room(scene: Scene, stack: Stack, name: Message, bales: int) -> Message | None:
    if (room := max(0, stack.capacity - scene.stock[stack.name])) >= bales:
        return None
    return msg(
        "There is room for {room} more on {stack}, which holds at most {most}.",
        room=room,
        stack=name,
        most=stack.capacity,
    )


def _count(robot: Robot, what: str) -> int:
    return int(getattr(robot.zone.storage, what, 0))
