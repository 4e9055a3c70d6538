"""A grid of styled characters on which lines, marks and labels are drawn, so that no label covers anything."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from rich.cells import cell_len

from console.tui.drawing.lines import QUIET, Span
from console.tui.drawing.viewport import Spot, Viewport
from grids.frame import Position
from grids.grid import Cell
from robots.core.text import plain

WALL = "bright_black"
SLOW = "·"
THIN, HEAVY = " ╵╷│╴╯╮┤╶╰╭├─┴┬┼", " ╹╻┃╸┛┓┫╺┗┏┣━┻┳╋"
"""The characters of a line, by the sum of the sides that it reaches: 1 up, 2 down, 4 left and 8 right."""
_LANE_CROSSING = 2
_SIDES = {(-1, 0): (1, 2), (1, 0): (2, 1), (0, -1): (4, 8), (0, 1): (8, 4)}


@lru_cache(maxsize=4096)
def columns_of(text: str) -> tuple[str, ...]:
    """Make text safe, and split it into what each column holds. A wide character leaves the next column empty."""
    columns: list[str] = []
    for character in plain(text).replace("\n", " "):
        if width := cell_len(character):
            columns += [character, ""][:width]
        elif columns and character not in "\u200d\ufe0f":  # Terminals disagree on the width of what these join.
            columns[-1 if columns[-1] else -2] += character
    return tuple(columns)


@dataclass(frozen=True)
class Ground:
    """What drawing needs to know of the floor. A line of walls or lanes is a number, whose bit n is its column n."""

    walls: Sequence[int]
    lanes: Sequence[int]
    area: int
    """How many characters the map covers."""
    anchor: Callable[[Cell], Position]
    """Where what is in a cell is drawn."""


class Canvas:
    """The characters of a view, and which of them are reserved."""

    def __init__(self, view: Viewport, cells: list[list[Span]], ground: Ground) -> None:
        self.view, self.cells, self.ground = view, cells, ground
        self._routes = [0] * view.height
        self._marks = [0] * view.height
        self._words = [0] * view.height

    def copy(self) -> "Canvas":
        """Return a canvas with the same picture, on which nothing is reserved."""
        return Canvas(self.view, [line.copy() for line in self.cells], self.ground)

    def spot_of(self, cell: Cell) -> Spot:
        return self.view.spot(self.ground.anchor(cell))

    def write(self, spot: Spot, text: str, style: str) -> None:
        y, x = spot
        if 0 <= y < self.view.height:
            for column, character in enumerate(columns_of(text), x):
                if 0 <= column < self.view.width:
                    self.cells[y][column] = character, style

    def mark(self, spot: Spot, text: str, style: str) -> None:
        """Write something that no label may cover."""
        if self.view.holds(spot):
            self.write(spot, text, style)
            self._marks[spot[0]] |= _run(spot[1], len(columns_of(text)))

    def words(self, spot: Spot, text: str, style: str) -> None:
        """Write something that no label may cover or touch."""
        self.write(spot, text, style)
        self._words[spot[0]] |= _run(spot[1], len(columns_of(text)))

    def restyle(self, spot: Spot, style: str) -> None:
        """Change a character's style, and that of its other half if it is wide."""
        if self.view.holds(spot):
            line, x = self.cells[spot[0]], spot[1]
            x -= x > 0 and not line[x][0]
            line[x] = line[x][0], style

    def replace_line(self, y: int, columns: Sequence[Span]) -> None:
        self.cells[y] = [*columns, *[(" ", "")] * self.view.width][: self.view.width]

    def is_walled(self, spot: Spot) -> bool:
        """Tell whether a character is mostly wall."""
        return self.cells[spot[0]][spot[1]][0] in "█▛▜▙▟"

    def is_taken(self, spot: Spot) -> bool:
        return bool((self._marks[spot[0]] | self._words[spot[0]]) >> spot[1] & 1)

    def is_clear(self, spot: Spot, size: int, gap: int = 1) -> bool:
        """Tell whether text of this size would be all in view, and would leave a gap to other words."""
        y, x = spot
        if not (0 <= y < self.view.height and 0 <= x <= self.view.width - size):
            return False
        return not self._words[y] << gap & _run(x, size + 2 * gap)

    def route(self, path: Iterable[Position], style: str, characters: str = THIN) -> None:
        """Draw a line, which joins those of its weight. Labels ignore a quiet one, or they would never rest."""
        joints: dict[Spot, int] = {}
        for start, end in pairwise(map(self.view.spot, path)):
            for here, there in pairwise(_steps(start, end)):
                out, back = _SIDES[there[0] - here[0], there[1] - here[1]]
                joints[here], joints[there] = joints.get(here, 0) | out, joints.get(there, 0) | back
        for (y, x), joint in joints.items():
            if self.view.holds((y, x)):
                earlier = max(0, characters.find(self.cells[y][x][0]))
                self.cells[y][x] = characters[joint | earlier], style
                self._routes[y] |= (style != QUIET) << x

    def caption(self, lines: range, columns: range, text: str, style: str) -> None:
        """Name an area: in its middle if it is wide enough, and else beside it."""
        if not (lines and columns):
            return
        length, y = len(columns_of(text)) + 2, lines[len(lines) // 2]
        x = columns[0] + (len(columns) - length) // 2
        if len(columns) >= length + 2 and self.is_clear((y, x), length) and not self._marks[y] & _run(x, length):
            self.words((y, x), f" {text} ", style)
        else:
            self.label((y, columns[0]), [text], style, size=len(columns), insist=True)

    def label(self, spot: Spot, wordings: Sequence[str], style: str, *, size: int = 1, insist: bool = False) -> bool:
        """Write the first wording that has room beside a mark, which is `size` wide. Return whether one had.

        Clear floor is best. Only a label that insists covers a wall, or more of a lane than it takes to cross one.
        """
        for text in wordings:
            length, best = len(columns_of(text)), None
            for y, x in _beside(spot, size, length, aside=insist or bool(self._words[spot[0]] >> spot[1] & 1)):
                if not self.is_clear((y, x), length, 2 - insist) or self._marks[y] << 1 & _run(x, length + 2):
                    continue
                run = _run(x, length)
                walls, lanes = (self.ground.walls[y] & run).bit_count(), (self.ground.lanes[y] & run).bit_count()
                cost = 2 * walls + lanes + 2 * (self._routes[y] & run).bit_count()
                if (insist or (not walls and lanes <= _LANE_CROSSING)) and (best is None or cost < best[0]):
                    best = cost, (y, x)
                    if not cost:
                        break
            if best:
                y, x = best[1]
                self.words((y, x), text, style)
                for beside in (x - 1, x + length):
                    if 0 <= beside < self.view.width and self.cells[y][beside][0] == SLOW:
                        self.cells[y][beside] = " ", ""
                return True
        return False


def _run(start: int, length: int) -> int:
    return (1 << length) - 1 << start


def _beside(spot: Spot, size: int, length: int, *, aside: bool) -> Iterator[Spot]:
    """Yield where a label may begin, best first. Above and below, it always reaches over its mark.

    It may stand `aside`, further off, when it must be shown or a robot's name is on the mark.
    """
    y, x = spot
    yield y, x + size + 1
    yield y, x - length - 1
    middle = x + (size - length + 1) // 2
    for start in (middle, x, x + size - length, (middle + x) // 2, (middle + x + size - length) // 2):
        yield y + 1, start
        yield y - 1, start
    for gap in (2, 3, 4, 5) if aside else ():
        yield y, x + size + gap
        yield y, x - length - gap
    for line in (y + 1, y - 1) if aside else ():
        yield line, x + size + 1
        yield line, x - length - 1


def _steps(start: Spot, end: Spot) -> Iterator[Spot]:
    """Yield the characters along a straight line, each of which shares a side with the one before."""
    (y, x), down, across = start, abs(end[0] - start[0]), abs(end[1] - start[1])
    yield start
    while (y, x) != end:
        if (2 * abs(x - start[1]) + 1) * down < (2 * abs(y - start[0]) + 1) * across:
            x += 1 if end[1] > x else -1
        else:
            y += 1 if end[0] > y else -1
        yield y, x
