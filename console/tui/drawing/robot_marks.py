"""Robots on the map. Each has a character of its own, and as many as have room also have their names."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from console.protocol.events import RobotView
from console.tui.drawing.canvas import WALL, Canvas, columns_of
from console.tui.drawing.lines import ALARM, CAUTION, QUIET, URGENT
from console.tui.drawing.viewport import Spot

WAITING, STANDING, UNKNOWN, HALTED = "‖", "■", "?", "!"
ARROWS = "→↗↑↖←↙↓↘"
CHARACTERS_A_NAME, CHARACTERS_A_POINTER = 45, 9
"""With less of the map than this for each robot in view, those that need nothing lose their names, and become dots."""
_POINTERS = "►▲◄▼"
_DOTS = " ⠛⣤⣿"
"""For robots in the upper half of a character, in the lower half, and in both."""


def short_name(robot: str) -> str:
    """Shorten `courier-2` to `c2`."""
    digits = robot[len(robot.rstrip("0123456789")) :]
    return robot[0] + digits if digits and digits != robot else digits or robot[:2]


def tag_style(robot: RobotView, *, live: bool, selected: bool) -> str:
    style = URGENT if _alarms(robot, live=live) else f"reverse {CAUTION}" if robot.held else "reverse"
    return f"{style} bold underline" if selected else style


def arrow(heading_deg: float) -> str:
    return ARROWS[round(heading_deg / 45) % 8]


def _alarms(robot: RobotView, *, live: bool) -> bool:
    return robot.state in ("HALTED", "HAZARD") or not (live and robot.fresh)


class RobotMarks:
    """Draws the robots of one frame. `chosen` are those that the person has selected or points at."""

    def __init__(
        self,
        canvas: Canvas,
        robots: Sequence[RobotView],
        waits: Mapping[str, str],
        chosen: Collection[str],
        *,
        live: bool,
    ) -> None:
        self._canvas, self._waits, self._chosen, self._live = canvas, waits, chosen, live
        self._troubled = {robot.id for robot in robots if _alarms(robot, live=True)}
        self._spots: dict[Spot, list[RobotView]] = defaultdict(list)
        for robot in sorted(robots, key=self._rank):
            if robot.position and canvas.view.holds(spot := canvas.view.spot(robot.position)):
                self._spots[spot].append(robot)
        self.in_view = sum(map(len, self._spots.values()))
        room = canvas.ground.area / max(1, self.in_view)
        self.crowded, self._dotted = room < CHARACTERS_A_NAME, room < CHARACTERS_A_POINTER
        self._tags: dict[str, tuple[Spot, int]] = {}

    def draw(self) -> None:
        """Draw every robot, and name them in the order of their importance."""
        for spot, robots in self._spots.items():
            mark, style = self._single(robots)
            self._canvas.mark(spot, mark, f"{style} on {WALL}" if not style and self._canvas.is_walled(spot) else style)
        for spot, robots in self._spots.items():
            named = [robot for robot in robots if not self.crowded or self._matters(robot)]
            for robot in named:
                if len(robots) > 1 or not self._tag(spot, robot):
                    self._tag_beside(spot, robot)

    def explain_waits(self) -> None:
        """Say beside a robot for whom it waits. In a crowd, that is only said where it matters."""
        for spot, robots in self._spots.items():
            for robot in robots:
                other = self._waits.get(robot.id)
                if other and (
                    not self.crowded or robot.id in self._chosen or other in {*self._chosen, *self._troubled}
                ):
                    start, size = self._tags.get(robot.id, (spot, 1))
                    wordings = f"waits for {short_name(other)}", f"{WAITING}{short_name(other)}"
                    style = CAUTION if other in self._troubled else QUIET
                    self._canvas.label(start, wordings[self.crowded :], style, size=size, insist=True)

    def _rank(self, robot: RobotView) -> tuple[bool, bool, bool]:
        return robot.id not in self._troubled, robot.id not in self._chosen, not self._matters(robot)

    def _matters(self, robot: RobotView) -> bool:
        awaited = any(self._waits.get(chosen) == robot.id for chosen in self._chosen)
        return robot.id in self._chosen or robot.id in self._troubled or awaited

    def _state_mark(self, robot: RobotView) -> str:
        if not (self._live and robot.fresh):
            return UNKNOWN
        return HALTED if robot.id in self._troubled else WAITING if robot.id in self._waits or robot.held else ""

    def _single(self, robots: Sequence[RobotView]) -> tuple[str, str]:
        """Return the one character for the robots that share it: the first one's state, their dots or their number."""
        robot = robots[0]
        if _alarms(robot, live=self._live):
            return self._state_mark(robot), URGENT
        style = self._style(robot) if robot.id in self._chosen else CAUTION if robot.held else ""
        if self._dotted and not robot.held and not self._matters(robot):
            lower = {(self._canvas.view.point(r.position)[0] - 1e-6) % 1 >= 0.5 for r in robots if r.position}
            return _DOTS[(False in lower) + 2 * (True in lower)], style
        if len(robots) > 1 and not robot.held:
            return str(len(robots)) if len(robots) < 10 else "+", style
        pointer = _POINTERS[round(robot.heading_deg / 90) % 4] if robot.moving else STANDING
        return self._state_mark(robot) or pointer, style

    def _tag(self, spot: Spot, robot: RobotView) -> bool:
        """Write a robot's name over its own character, with its heading or its state, unless that hides another."""
        name, state = short_name(robot.id), self._state_mark(robot)
        nose, length = state or arrow(robot.heading_deg), len(columns_of(name))
        leftwards, (y, x) = nose in "←↖↙", spot
        for offset in sorted(range(length), key=lambda offset: abs(offset - (length - 1) // 2)):
            start = x - offset - leftwards
            hides = any((y, column) in self._spots for column in range(start, start + length + 1) if column != x)
            if not hides and self._canvas.is_clear((y, start), length + 1):
                style = ALARM if _alarms(robot, live=self._live) else ""
                self._canvas.words((y, start + leftwards), name, self._style(robot))
                self._canvas.words((y, start if leftwards else start + length), nose, style)
                self._tags[robot.id] = (y, start), length + 1
                return True
        return False

    def _tag_beside(self, spot: Spot, robot: RobotView) -> None:
        self._canvas.label(spot, [short_name(robot.id)], self._style(robot), insist=True)

    def _style(self, robot: RobotView) -> str:
        return tag_style(robot, live=self._live, selected=robot.id in self._chosen)
