"""Answers questions about where the things in a work cell are, from its view from above."""

import math
import re

from robots.core.message import Message, msg
from robots.core.workspace import Thing, TopView


def locate_things(text: str, view: TopView) -> tuple[Message, ...]:
    """Of each thing that the text names in full, or else of each of a sort that it names, those in hand first."""
    named = [t for t in view.things if any(_holds(text, re.escape(name)) for name in _names(t))]
    sorts = [t for t in view.things if any(_holds(text, _or_plural(sort)) for sort in (t.sort, *t.aliases))]
    held = {figure.holding for figure in view.figures}
    return tuple(_place_of(thing, view) for thing in named or sorted(sorts, key=lambda t: t.name not in held))


def _names(thing: Thing) -> tuple[str, ...]:
    return thing.name, *(alias + thing.name.removeprefix(thing.sort) for alias in thing.aliases)


def _or_plural(words: str) -> str:
    return " ".join(f"{re.escape(word)}(e?s)?" for word in words.split())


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
