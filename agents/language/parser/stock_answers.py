"""Answers about a forklift's storage, whose words only the parser knows."""

from agents.language.answers.state import Lines, StateQuestion
from agents.language.parser.storage import storage_in
from robots.core.message import Message, msg


def stock(inquiry: StateQuestion) -> Lines:
    numbers = inquiry.question.numbers
    scenes = {scene.zone.name: scene for scene in inquiry.situation.scenes.values()}.values()
    for scene, storage in [(scene, storage) for scene in scenes if (storage := storage_in(scene.zone))]:
        aisles = [aisle for aisle in range(1, storage.aisles + 1) if numbers.get("aisle", aisle) == aisle]
        piles = [pile for pile in range(1, storage.piles + 1) if numbers.get("pile", pile) == pile]
        stacks = [storage.pile(aisle, pile) for aisle in aisles for pile in piles]
        count, most = sum(scene.stock[stack.name] for stack in stacks), sum(stack.capacity for stack in stacks)
        if not numbers:
            yield msg(
                "Bales on {stack}: {count} of at most {most}.",
                stack=msg("the truck"),
                count=scene.stock[storage.truck.name],
                most=storage.truck.capacity,
            )
        if not stacks:
            yield _size(scene.zone.name, storage.aisles, storage.piles)
        elif not inquiry.question.place:
            which = [msg("{name} {number}", name=Message(label), number=n) for label, n in numbers.items()]
            yield msg(
                "Bales on {stack}: {count} of at most {most}.", stack=which or msg("the piles"), count=count, most=most
            )


def extent(inquiry: StateQuestion) -> Lines:
    """Add the size of each storage to a list of the places."""
    for zone in inquiry.zones:
        if storage := storage_in(zone):
            yield _size(zone.name, storage.aisles, storage.piles)


def _size(zone: str, aisles: int, piles: int) -> Message:
    return msg("{zone} has {aisles} aisles of {piles} piles.", zone=zone, aisles=aisles, piles=piles)
