"""The map's keys, in the words of its border, the help and the palette, and its search by name."""

from collections.abc import Iterable, Mapping

from textual.binding import Binding

from console.protocol.events import FleetUpdate
from console.protocol.zones import ZoneView
from console.tui.drawing.robot_marks import short_name
from console.tui.panes.map_cursor import Pointed
from console.tui.panes.map_edits import EDIT_KEYS
from console.tui.widgets.rows import key_hints
from grids.frame import Position
from robots.core.text import without_accents

LONG_STEP = 5
_STEPS = {("up", "k"): (-1, 0), ("down", "j"): (1, 0), ("left", "h"): (0, -1), ("right", "l"): (0, 1)}
ARROWS = [
    *(Binding(f"{key},{letter}", f"arrow({down}, {right})") for (key, letter), (down, right) in _STEPS.items()),
    *(
        Binding(f"shift+{key},{letter.upper()}", f"arrow({down * LONG_STEP}, {right * LONG_STEP})")
        for (key, letter), (down, right) in _STEPS.items()
    ),
]
LOOKING = {
    "⏎": "cursor",
    "space": "play",
    "arrows": "pan",
    "+ - 0": "scale",
    "[ ]": "zone",
    "/": "find",
    "g": "follow",
}


def key_name(key: str) -> str:
    return {"enter": "⏎", "delete": "Del"}.get(key, key)


POINTING = {
    "⏎, click": "bring up the cursor, select the robot under it, or end an edit",
    "arrows": f"move it; with Shift, {LONG_STEP} steps. The wheel zooms, and dragging pans",
    "@": "put it on the selected robot, whose spot and heading a place then takes",
    **{key_name(key): does for key, does in EDIT_KEYS.items()},
    "Esc": "drop the edit, then the cursor",
}
COMMANDS = {
    "Map: bring up the cursor (Enter)": "point",
    "Map: find a place, a robot or a node (/)": "find",
    "Map: follow the robot, or end that (g)": "follow",
    "Map: show all of it (0)": "fit",
    **{f"Map: {does} ({key_name(key)})": f"edit('{key}')" for key, does in EDIT_KEYS.items()},
}
"""The pane's action for each entry of the palette."""


def while_looking(*, previews: bool, zoomed: bool, zones: int) -> dict[str, str]:
    applies = {"space": previews, "arrows": zoomed, "[ ]": zones > 1}
    return {key: does for key, does in LOOKING.items() if applies.get(key, True)}


def while_pointing(edits: Mapping[str, str], pointed: Pointed, *, drafting: bool) -> dict[str, str]:
    """Order the keys so that those for what is under the cursor come first."""
    if drafting:
        return {"arrows": "move", **{key_name(key): does for key, does in edits.items()}, "Esc": "cancel"}
    under = {"x": pointed.closed, "o": pointed.one_way, "v": pointed.speed_m_s}
    under |= dict.fromkeys(("n", "m", "t", "delete"), bool(pointed.place))
    keys = {key_name(key): edits[key] for key in sorted(edits, key=lambda key: not under.get(key))}
    return ({"⏎": "select", "g": "follow"} if pointed.robot else {}) | keys | {"/": "find", "Esc": "back"}


def fitting(keys: Mapping[str, str], width: int) -> str:
    """Word as many of the keys as fit."""
    shown = dict(keys)
    while len(key_hints(shown)) > max(0, width):
        shown.popitem()
    return key_hints(shown)


def find(
    words: str, zones: Iterable[ZoneView], fleet: FleetUpdate | None, shown: ZoneView | None
) -> tuple[str, Position] | None:
    """Return the zone and the position of what best matches the words: a whole name first, and the shown zone first."""
    named: list[tuple[str, str, Position]] = []
    for zone in zones:
        named += [(name, zone.name, at) for each in (zone.places, zone.stacks, zone.nodes) for name, at in each.items()]
    for robot in fleet.robots if fleet else ():
        if robot.position:
            named += [(name, robot.zone, robot.position) for name in (robot.id, short_name(robot.id))]
    wanted = without_accents(words).casefold()
    matches = [
        (folded != wanted, not shown or zone != shown.name, not folded.startswith(wanted), len(name), zone, at)
        for name, zone, at in named
        if wanted in (folded := without_accents(name).casefold())
    ]
    return min(matches)[-2:] if matches else None
