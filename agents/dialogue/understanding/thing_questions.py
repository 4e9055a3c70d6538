"""Where the things of a workspace are, by its view from above."""

import math
import re

from robots.message import Message, msg
from robots.workspace import Thing, TopView


def whereabouts(text: str, view: TopView) -> tuple[Message, ...]:
    """Of each thing that the text names in full."""
    return tuple(_place_of(thing, view) for thing in view.things if _holds(text, re.escape(thing.name)))


def names_a_sort(text: str, view: TopView) -> bool:
    """As "cubes" does, for red cubes."""
    nouns = {noun for thing in view.things for noun in thing.sort.split()[-1:]}
    return any(_holds(text, f"{re.escape(noun)}(e?s)?") for noun in nouns)


def _holds(text: str, pattern: str) -> bool:
    return re.search(rf"(?<!\w){pattern}(?!\w)", " ".join(text.split()), re.IGNORECASE) is not None


def _place_of(thing: Thing, view: TopView) -> Message:
    (x, y), name = thing.at_m, thing.name
    for figure in view.figures:
        if figure.holding == name:
            return msg("{name} is in the hand of {robot}.", name=name, robot=figure.robot)
    for patch in view.patches:
        left, bottom, right, top = patch.bounds_m
        if left <= x <= right and bottom <= y <= top:
            return msg("{name} is at {where}.", name=name, where=patch.name)
    nearest = min(view.figures, key=lambda figure: math.dist(figure.points_m[0], thing.at_m))
    away_m = math.dist(nearest.points_m[0], thing.at_m)
    return msg("{name} lies {away:.2f} m from {robot}.", name=name, away=away_m, robot=nearest.robot)
