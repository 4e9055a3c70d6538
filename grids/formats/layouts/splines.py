"""Turns the curves of layout files, which are all NURBS or Bézier curves, into points along them."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from grids.frame import Point

STEP_M = 0.25
FEWEST_STEPS, MOST_STEPS = 4, 32
MAX_DEGREE = 10


def nurbs(controls: Sequence[Point], weights: Sequence[float], knots: Sequence[float], degree: int) -> list[Point]:
    """Return points from the curve's start to its end. Raises `ValueError` if the numbers describe no curve."""
    count = len(controls)
    if not (1 <= degree < count and degree <= MAX_DEGREE and len(knots) == count + degree + 1):
        raise ValueError("the degree, the knots and the control points do not fit together")
    first, last = knots[degree], knots[count]
    if not (first < last and all(low <= high for low, high in pairwise(knots)) and min(weights) > 0):
        raise ValueError("the knots must rise, and the weights be above 0")
    if degree == 1:
        return list(controls)
    steps = math.ceil(sum(math.dist(*pair) for pair in pairwise(controls)) / STEP_M)
    steps = min(max(steps, FEWEST_STEPS), MOST_STEPS + 4 * (count - degree - 1))
    lifted = [(complex(*point) * weight, weight) for point, weight in zip(controls, weights, strict=True)]
    last_span = max(span for span in range(degree, count) if knots[span] < last)
    points = []
    for step in range(steps + 1):
        at = first + (last - first) * step / steps
        span = min(bisect_right(knots, at) - 1, last_span)
        # De Boor's algorithm, in homogeneous coordinates.
        blend = lifted[span - degree : span + 1]
        for depth in range(1, degree + 1):
            for index in range(degree, depth - 1, -1):
                low, high = knots[span - degree + index], knots[span + 1 + index - depth]
                share = (at - low) / (high - low)
                (before, before_weight), (after, after_weight) = blend[index - 1], blend[index]
                blend[index] = before + share * (after - before), before_weight + share * (after_weight - before_weight)
        point = blend[degree][0] / blend[degree][1]
        points.append((point.real, point.imag))
    return points


def bezier(controls: Sequence[Point]) -> list[Point]:
    count = len(controls)
    return nurbs(controls, [1.0] * count, [0.0] * count + [1.0] * count, count - 1)


def between_ends(line: Sequence[Point], start: Point, end: Point, slack_m: float = 0.5) -> tuple[Point, ...] | None:
    """Return the inner points of a line that runs between two nodes, in either direction, or None if it does not."""
    forwards = max(math.dist(line[0], start), math.dist(line[-1], end))
    backwards = max(math.dist(line[-1], start), math.dist(line[0], end))
    if not min(forwards, backwards) <= slack_m:
        return None
    return tuple(line[1:-1] if forwards <= backwards else line[-2:0:-1])
