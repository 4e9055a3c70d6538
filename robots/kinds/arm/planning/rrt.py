"""RRT-Connect with shortcuts, in the joint space of all the arms that move."""

from collections import Counter
from collections.abc import Callable, Generator

import numpy as np

from robots.kinds.arm.planning.collision import Collision, CollisionChecker
from robots.kinds.arm.state import Array

MOST_SAMPLES = 120
_SHORTCUTS = 6
_STANDOFF = 0.8
"""A branch ends short of its obstacle, so that it can be left in other directions."""


class _Tree:
    def __init__(self, root: Array) -> None:
        self.nodes, self._parents = [root], [0]

    def grow(self, checker: CollisionChecker, target: Array) -> Generator[None, None, tuple[bool, Collision | None]]:
        """Grow from the nearest node as far towards the target as is clear.

        Return whether it grew, and what stopped it.
        """
        nearest = int(np.square(np.array(self.nodes) - target).sum(axis=(1, 2)).argmin())
        origin = self.nodes[nearest]
        share, collision = yield from checker.between(origin, target)
        if share < 0.15:
            return False, collision
        self.nodes.append(origin + (target - origin) * share * _STANDOFF if collision else target)
        self._parents.append(nearest)
        return True, collision

    def way_back(self) -> list[Array]:
        indices = [len(self.nodes) - 1]
        while indices[-1]:
            indices.append(self._parents[indices[-1]])
        return [self.nodes[index] for index in indices]


def connect(
    checker: CollisionChecker, start: Array, goal: Array, sample: Callable[[], Array], random: np.random.Generator
) -> Generator[None, None, list[Array] | Collision]:
    """Find waypoints from start to goal, or else the collision that was most often in the way."""
    _, direct = yield from checker.between(start, goal)
    if direct is None:
        return [start, goal]
    collisions = Counter([direct])
    forward, backward = _Tree(start), _Tree(goal)
    for turn in range(MOST_SAMPLES):
        one, other = (backward, forward) if turn % 2 else (forward, backward)
        grew, collision = yield from one.grow(checker, sample())
        if grew:
            _, collision = yield from other.grow(checker, one.nodes[-1])
            if collision is None:
                return (yield from _shortened(checker, forward.way_back()[::-1] + backward.way_back()[1:], random))
        collisions.update([collision] if collision else [])
        yield
    return collisions.most_common(1)[0][0]


def _shortened(
    checker: CollisionChecker, way: list[Array], random: np.random.Generator
) -> Generator[None, None, list[Array]]:
    for _ in range(_SHORTCUTS):
        if len(way) <= 3:
            break
        first = int(random.integers(len(way) - 2))
        last = int(random.integers(first + 2, len(way)))
        if (yield from checker.between(way[first], way[last]))[1] is None:
            way = way[: first + 1] + way[last:]
    return way
