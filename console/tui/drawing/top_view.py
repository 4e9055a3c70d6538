"""A workspace seen from above, as characters, with a legend."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from console.protocol.events import RobotView
from console.tui.drawing.lines import QUIET, STRONG, Span
from console.tui.drawing.robot_marks import short_name, tag_style
from console.tui.drawing.viewport import Spot
from robots.core.workspace import Figure, Patch, Point, Thing, TopView

MOST_STRETCH, TRUE_FROM_LINES = 2.5, 24
"""A low pane gets a picture that is wider than true, so that things side by side stay apart."""
PILE_M = 0.025
LEAST_PICTURE_COLUMNS = 24
_COLOURS = ("red", "green", "yellow", "blue", "magenta", "cyan")
_PATCH, _TOOL = "░", "◆"


def draw_top_view(
    view: TopView, robots: Mapping[str, RobotView], size: tuple[int, int], *, live: bool, selected: str | None
) -> list[list[Span]]:
    """Draw a workspace as `size[1]` lines of `size[0]` characters."""
    picture, legend, (legend_y, legend_x) = _arranged(view, *size)
    for patch in view.patches:
        picture.patch(patch)
    for figure in view.figures:
        picture.links(figure)
    for figure in view.figures:
        robot = robots.get(figure.robot)
        known = live and robot is not None and robot.fresh
        style = tag_style(robot, live=live, selected=figure.robot == selected) if robot else "reverse"
        picture.base(figure, short_name(figure.robot) + "?" * (not known), style)
    held = {thing.name: thing for thing in view.things if any(f.holding == thing.name for f in view.figures)}
    for pile in _piles([thing for thing in view.things if thing.name not in held]):
        picture.pile(pile)
    for figure in view.figures:
        picture.tool(figure, held.get(figure.holding))
    for patch in view.patches:
        picture.label(patch)
    for y, line in enumerate(legend, legend_y):
        x = legend_x
        for text, style in line:
            picture.write((y, x), text, style)
            x += len(text)
    return picture.cells


def _arranged(view: TopView, width: int, height: int) -> tuple["_Picture", list[list[Span]], Spot]:
    """Put the legend beside the picture or below it, whichever leaves the picture larger. A tiny pane has none."""
    options = []
    beside = _legend(view, height)
    if (room := width - _width(beside) - 2) >= LEAST_PICTURE_COLUMNS:
        picture = _Picture(view, (width, height), (room, height))
        options.append((picture, beside, (0, picture.right + 3)))
    legends = (_legend(view, lines) for lines in range(1, height // 3 + 1))
    if below := next((legend for legend in legends if _width(legend) <= width), None):
        picture = _Picture(view, (width, height), (width, height - len(below)))
        options.append((picture, below, (height - len(below), (width - _width(below)) // 2)))
    whole = _Picture(view, (width, height), (width, height))
    return max(options, key=lambda option: option[0].size, default=(whole, [], (0, 0)))


def _width(legend: Sequence[Sequence[Span]]) -> int:
    return max(sum(len(text) for text, _ in line) for line in legend)


def _style(thing: Thing) -> str:
    return f"{STRONG} {thing.colour}" if thing.colour in _COLOURS else STRONG


def _piles(things: Sequence[Thing]) -> list[list[Thing]]:
    """Group the things into piles, each listed from its top down."""
    piles: list[list[Thing]] = []
    for thing in sorted(things, key=lambda thing: (-round(thing.height_m, 2), thing.name)):
        if pile := next((pile for pile in piles if math.dist(pile[0].at_m, thing.at_m) < PILE_M), None):
            pile.append(thing)
        else:
            piles.append([thing])
    return piles


def _legend(view: TopView, height: int) -> list[list[Span]]:
    """Draw the legend in as many columns as the height makes it take."""
    sorts = {thing.sort: thing for thing in view.things}
    entries = [((thing.letter[:1], _style(thing)), f" {sort}") for sort, thing in sorted(sorts.items())]
    entries += [((_TOOL, ""), " tool, empty"), (("[ ]", ""), " in hand")]
    lines: list[list[Span]] = [[] for _ in entries[:height]]
    for first in range(0, len(entries), height):
        column = entries[first : first + height]
        widest = max(len(mark[0] + text) for mark, text in column)
        for line, (mark, text) in zip(lines, column, strict=False):
            line += [mark, (text.ljust(widest - len(mark[0]) + 1), QUIET)]
    return lines


class _Picture:
    def __init__(self, view: TopView, size: tuple[int, int], room: tuple[int, int]) -> None:
        self.cells: list[list[Span]] = [[(" ", "")] * size[0] for _ in range(size[1])]
        (left, bottom, right, top), (width, height) = view.bounds_m, room
        self._corner_m, fills_m = (left, top), (width - 2) / (right - left)
        self._rows_m = min(height / (top - bottom), fills_m / 2)
        stretch = min(MOST_STRETCH, max(1.0, TRUE_FROM_LINES / height))
        self._columns_m = min(fills_m, 2 * self._rows_m * stretch)
        rows, columns = max(1, round((top - bottom) * self._rows_m)), max(1, int((right - left) * self._columns_m))
        self._top, self._left, self.size = (height - rows) // 2, (width - columns) // 2, (rows, columns)
        self._bottom, self.right = self._top + rows - 1, self._left + columns - 1
        self._taken: set[Spot] = set()
        for y in range(self._top, self._bottom + 1):
            self.write((y, self._left - 1), "▕", QUIET)
            self.write((y, self.right + 1), "▏", QUIET)

    def patch(self, patch: Patch) -> None:
        left, bottom, right, top = patch.bounds_m
        (first_y, first_x), (last_y, last_x) = self._spot((left, top)), self._spot((right, bottom))
        for y in range(first_y, last_y + 1):
            self.write((y, first_x), _PATCH * (last_x - first_x + 1), QUIET)

    def label(self, patch: Patch) -> None:
        """Write a patch's name beside it where there is room, or else its first word, or else nothing."""
        left, bottom, right, top = patch.bounds_m
        (first_y, first_x), (last_y, last_x) = self._spot((left, top)), self._spot((right, bottom))
        for words in (patch.name, patch.name.partition(" ")[0]):
            middle = min(max(self._left, (first_x + last_x + 1 - len(words)) // 2), self.right + 1 - len(words))
            beside = [(y, x) for y in range(first_y, last_y + 1) for x in (last_x + 2, first_x - len(words) - 1)]
            for y, x in ((first_y - 1, middle), (last_y + 1, middle), *beside):
                inside = self._top <= y <= self._bottom and self._left <= x <= self.right + 1 - len(words)
                if inside and all(mark in " ▕▏" for mark, _ in self.cells[y][max(0, x - 1) : x + len(words) + 1]):
                    self.write((y, x), words, QUIET)
                    return

    def links(self, figure: Figure) -> None:
        for start, end in pairwise(map(self._spot, figure.points_m)):
            for before, spot in pairwise((start, *_between(start, end))):
                down, across = spot[0] - before[0], spot[1] - before[1]
                self.write(spot, "─" if not down else "│" if not across else "╲" if down == across else "╱", "")

    def base(self, figure: Figure, tag: str, style: str) -> None:
        y, x = self._spot(figure.points_m[0])
        self._put((y, x - len(tag) // 2), tag, style)

    def pile(self, pile: Sequence[Thing]) -> None:
        """Draw a pile's top thing, and how many of its sort are there."""
        count = Counter(thing.sort for thing in pile)[pile[0].sort]
        self._put(self._spot(pile[0].at_m), pile[0].letter[:1] + str(count) * (count > 1), _style(pile[0]))

    def tool(self, figure: Figure, held: Thing | None) -> None:
        y, x = self._spot(figure.points_m[-1])
        if held:
            self._put((y, x - 1), f"[{held.letter[:1]}]", _style(held))
        else:
            self._put((y, x), _TOOL, "")

    def write(self, spot: Spot, text: str, style: str) -> None:
        y, x = spot
        for column, mark in enumerate(text, x):
            if 0 <= y < len(self.cells) and 0 <= column < len(self.cells[y]):
                self.cells[y][column] = mark, style

    def _put(self, spot: Spot, text: str, style: str) -> None:
        """Write text, a little to the side of what is there already, so that nothing is hidden."""
        y, x = spot
        starts = (x + side * shift for shift in range(8) for side in (1, -1))
        inside = (start for start in starts if self._left <= start <= self.right + 1 - len(text))
        x = next((s for s in inside if self._taken.isdisjoint((y, s + n) for n in range(len(text)))), x)
        self._taken.update((y, x + n) for n in range(len(text)))
        self.write((y, x), text, style)

    def _spot(self, point: Point) -> Spot:
        y = self._top + math.floor((self._corner_m[1] - point[1]) * self._rows_m)
        x = self._left + math.floor((point[0] - self._corner_m[0]) * self._columns_m)
        return min(max(y, self._top), self._bottom), min(max(x, self._left), self.right)


def _between(start: Spot, end: Spot) -> Iterator[Spot]:
    steps = max(abs(end[0] - start[0]), abs(end[1] - start[1]))
    for step in range(1, steps + 1):
        yield round(start[0] + (end[0] - start[0]) * step / steps), round(start[1] + (end[1] - start[1]) * step / steps)
