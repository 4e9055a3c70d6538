"""The picture of a zone, apart from any screen."""

import re
import unicodedata
from dataclasses import replace
from random import Random

import pytest
from rich.cells import cell_len

from console.protocol import codec
from console.protocol.events import RobotView, RouteView, Welcome
from console.protocol.site_edits import ClosedAreaView
from console.station.zone_views import zone_view
from console.tui.drawing.floor import Floor
from console.tui.drawing.glyphs import DOTS, GLYPH_SETS, glyphs_for
from console.tui.drawing.viewport import Viewport
from console.tui.drawing.zone_map import MapContents, draw_contents, draw_key
from grids.grid import Grid
from grids.route_graph import GraphEdge, GraphNode, RouteGraph
from robots.site.zone import Place, Zone

BLOCKS = set(GLYPH_SETS["quadrants"].walls.characters) - {" "}
ROBOT = RobotView(
    id="",
    kind="delivery",
    zone="hall",
    simulated=True,
    fresh=True,
    age_s=0,
    battery=80,
    battery_low=False,
    state="working",
    posture=None,
    mode="autonomous",
    moving=True,
    held=False,
    stop_confirmed=None,
    task="",
    queued=0,
    awaits_person=False,
    position=None,
    heading_deg=0,
    carrying=0,
    path=(),
)


def robot(number, position, **changes):
    return replace(ROBOT, id=f"amr-{number}", position=position, **changes)


def hall(rows=20, cols=40, places=None, **changes):
    places = {name: Place(name, cell) for name, cell in (places or {}).items()}
    return Zone("hall", Grid.empty(rows, cols), 1.0, places, **changes)


def cells_of(zone, size, glyphs="quadrants", **contents):
    floor, contents = Floor(zone_view(zone)), MapContents(**contents)
    canvas = floor.draw(Viewport.fitted(floor.extent, *size), GLYPH_SETS[glyphs], contents.keep_out)
    draw_contents(canvas, floor.zone, contents)
    draw_key(canvas, floor.zone, contents)
    return canvas.cells


def drawn(zone, size, glyphs="quadrants", **contents):
    lines = ("".join(mark for mark, _ in line) for line in cells_of(zone, size, glyphs, **contents))
    return [line.translate(GLYPH_SETS[glyphs].stand_ins) for line in lines]


def wall_pixels(zone, size, glyphs):
    mosaic = GLYPH_SETS[glyphs].walls
    codes = [[max(0, mosaic.characters.find(mark)) for mark in line] for line in drawn(zone, size, glyphs)]
    return [
        "".join(" #"[code >> (row * mosaic.cols + col) & 1] for code in line for col in range(mosaic.cols))
        for line in codes
        for row in range(mosaic.rows)
    ]


@pytest.mark.parametrize("size", [(42, 16), (70, 23), (78, 8), (130, 40), (61, 50)])
def test_the_map_fills_the_pane_and_keeps_its_proportions(size):
    lines = [line for line in drawn(hall(), size) if BLOCKS & set(line)]
    width, height = len(lines[1].strip()), len(lines)
    assert width == size[0] or height == size[1]
    assert (width - 2) / 40 == pytest.approx((height - 1) * 2 / 20, abs=0.11)


@pytest.mark.parametrize("glyphs", ["quadrants", "sextants", "halves"])
@pytest.mark.parametrize("width", [41, 57, 78])
def test_a_wall_and_an_aisle_that_are_thinner_than_a_pixel_are_both_drawn(glyphs, width):
    def blocked(col):
        return col in (53, 161) or (300 <= col < 550 and col not in (*range(377, 384), *range(470, 477)))

    outline = Grid(200, 600, bytes(map(blocked, range(600))) * 200)
    pixels = wall_pixels(hall(10, 30, outline=outline, outline_m=0.05), (width, 30), glyphs)
    runs = [len(run) for run in pixels[len(pixels) // 2].split()]
    assert len(runs[1:-1]) == 5 and runs[1:3] == [1, 1]


@pytest.mark.parametrize("size", [(42, 16), (70, 23), (130, 40)])
def test_labels_never_touch_each_other_or_hide_a_robot(size):
    for seed in range(10):
        cells = Random(seed).sample([(row, col) for row in range(0, 20, 2) for col in range(0, 40, 5)], 16)
        zone = hall(places={f"Station {number}": cell for number, cell in enumerate(cells[:10], 11)})
        robots = [robot(number, cell) for number, cell in enumerate(cells[10:], 1)]
        picture = "\n".join(drawn(zone, size, robots=robots))
        picture = re.sub(r"├.*", "", picture)
        words = re.findall(r"Station \d+\w*|\w+", picture)
        assert sorted(word for word in words if word[0] == "a") == [f"a{number}" for number in range(1, 7)], picture
        labels = [word for word in words if word[0] != "a"]
        assert all(re.fullmatch(r"S(tation )?\d\d", label) for label in labels) and len(labels) >= 8, picture


@pytest.mark.parametrize("size", [(78, 16), (130, 40)])
def test_in_a_crowd_only_the_robots_that_matter_are_named_and_none_is_lost(size):
    cells = Random(1).sample([(row, col) for row in range(0, 54, 4) for col in range(0, 88, 3)], 200)
    robots = [robot(n, cell, state="HALTED" if n == 117 else "working") for n, cell in enumerate(cells)]
    picture = cells_of(hall(54, 88), size, robots=robots, chosen={"amr-42"})
    text = "\n".join("".join(mark for mark, _ in line) for line in picture)
    assert sorted(re.findall(r"a\d+", text)) == ["a117", "a42"]
    assert sum(map(text.count, "⠛⣤⣿⣿►")) in (198, 199)
    assert {mark for line in picture for mark, style in line if "red" in style} == set("a117!")


EVERYTHING = {
    "robots": [
        robot(1, (10, 5), path=tuple((10, col) for col in range(2, 15))),
        robot(2, (15, 20), moving=False),
        robot(3, (15, 25), state="HALTED"),
        robot(4, (18, 4), fresh=False),
    ],
    "waits": {"amr-2": "amr-3"},
    "people": [(1, 1)],
    "keep_out": (closed := tuple((row, col) for row in range(2, 5) for col in range(26, 38))),
    "closed": [ClosedAreaView(1, "hall", closed, "spill", "ana")],
    "proposed": [RouteView("amr-1", "hall", ((12, 5), (12, 12), (14, 12)), ((14, 12),))],
}
RULED = hall(
    places={"Dock": (5, 3), "Plug": (8, 35), "Bay": (18, 35)},
    chargers=("Plug",),
    parking=("Bay",),
    one_way={(7, col): (0, -1) for col in range(10, 22)},
    speed_limits_m_s={(row, col): 0.3 for row in range(1, 4) for col in range(10, 20)},
)


def test_everything_can_be_told_without_colour():
    picture = "\n".join(drawn(RULED, (100, 30), **EVERYTHING))
    for part in ("a1→──", "a2‖", "waits for a3", "a3!", "a4?", "☺", "╱ spill ╱", "━━", "✗", "◂", "· · ·", "◇ Dock"):
        assert part in picture, picture
    assert "─a1" not in picture
    assert all(entry in picture.splitlines()[-1] for entry in ("5 m", "ϟ charger", "□ parking", "closed", "one-way"))


def test_a_floor_on_which_all_is_well_has_no_colour():
    picture = cells_of(RULED, (100, 30), robots=EVERYTHING["robots"][:2], waits={"amr-2": "amr-1"})
    assert {word for line in picture for _, style in line for word in style.split()} <= {
        *("bold", "dim", "reverse", "bright_black")
    }


@pytest.mark.parametrize(("glyphs", "encoding"), [("ascii", "ascii"), ("halves", "cp437")])
def test_a_plain_terminal_gets_only_characters_that_it_has(glyphs, encoding):
    picture = "\n".join(drawn(RULED, (100, 30), glyphs, **EVERYTHING))
    picture = picture.translate(dict.fromkeys(map(ord, "☺♦•→←↑↓►◄▲▼"))) if encoding == "cp437" else picture
    assert b"waits for a3" in picture.encode(encoding)


@pytest.mark.parametrize(
    ("environment", "encoding", "name"),
    [
        ({"TERM": "tmux-256color", "VTE_VERSION": "7600"}, "utf-8", "quadrants"),
        ({"TERM": "xterm-256color", "VTE_VERSION": "7600"}, "utf-8", "sextants"),
        ({"TERM": "xterm-kitty"}, "UTF-8", "sextants"),
        ({"TERM": "linux"}, "utf-8", "halves"),
        ({"TERM": "xterm-kitty"}, "iso8859-1", "ascii"),
        ({"TERM": "xterm-kitty", "WATCHFLOOR_MAP_GLYPHS": "ASCII"}, "utf-8", "ascii"),
    ],
)
def test_the_characters_suit_the_terminal_unless_the_setting_names_others(environment, encoding, name):
    assert glyphs_for(environment, encoding).name == name


def test_each_block_has_the_pixels_that_unicode_names():
    for glyphs, prefix, order in (("sextants", "BLOCK SEXTANT-", "123456"), ("braille", "PATTERN DOTS-", "14253678")):
        for bits, mark in enumerate(GLYPH_SETS[glyphs].walls.characters):
            if mark not in " ▌▐█":
                numbers = "".join(sorted(number for n, number in enumerate(order) if bits >> n & 1))
                assert unicodedata.name(mark).endswith(prefix + numbers)


def test_a_layout_shows_its_lanes_their_direction_and_its_walls():
    nodes = {name: GraphNode(name, point) for name, point in {"a": (5, 5), "b": (35, 5), "c": (35, 15)}.items()}
    edges = tuple(GraphEdge(ends, *ends) for ends in ("ba", "bc", "cb"))
    lines = drawn(hall(graph=RouteGraph(nodes, edges, walls=(((2, 18), (38, 18)),))), (78, 24))
    lane = next(line for line in lines if "◂" in line).strip()
    assert lane[0] == lane[-1] == "∘" and set(lane) - set(DOTS.characters) == {"∘", "◂"}
    assert not set("▴▾") & set("".join(lines))
    assert sum(bool(BLOCKS & set(line)) for line in lines) == 1


def test_on_a_layout_places_and_routes_lie_on_the_lanes_and_not_in_the_middle_of_their_cells():
    nodes = {name: GraphNode(name, point) for name, point in {"a": (1.1, 2.1), "b": (6.1, 2.1)}.items()}
    zone = hall(5, 8, {"Dock": (2, 6)}, graph=RouteGraph(nodes, (GraphEdge("ab", "a", "b"),)))
    lines = drawn(zone, (78, 12), robots=[robot(1, (2.4, 0.6), path=tuple((2, col) for col in range(1, 5)))])
    assert any(re.search("a1→─+╴[⠁-⣿]+◇", line) for line in lines), "\n".join(lines)


def test_a_keep_out_mask_is_told_from_a_wall():
    walls = Grid.empty(20, 40).with_obstacles((row, 5) for row in range(5, 15))
    zone = replace(hall(), grid=walls.with_obstacles((9, col) for col in range(5, 30)), unmasked=walls)
    assert any(re.search("█╲{48} ", line) for line in drawn(zone, (82, 21)))
    assert [Floor(zone_view(zone)).obstacle_at((9, col)) for col in (4, 5, 6)] == ["", "obstacle", "keep-out mask"]


def test_a_name_cannot_break_the_picture():
    zone = hall(places={"倉庫\x1b[31m A": (5, 5), "prac\u0327a\nleste": (10, 5), "x" * 500 + " 7": (15, 5)})
    lines = drawn(zone, (78, 22))
    assert {cell_len(line) for line in lines} == {78}
    assert all(part in "".join(lines) for part in ("倉庫 A", "prac\u0327a leste", "x…x", "x 7"))


def test_a_fine_map_and_its_speed_mask_travel_in_a_few_kilobytes():
    outline = Grid(2000, 2000, (bytes(90) + b"\1" * 10) * 40_000)
    limits = {(row, col): 0.2 + col // 50 for row in range(100) for col in range(100)}
    view = zone_view(hall(100, 100, outline=outline, outline_m=0.05, speed_limits_m_s=limits))
    line = codec.encode(Welcome("site", "ana", False, (), (view,), (), (), {}))
    (received,) = codec.decode(line, codec.EVENTS).zones
    assert len(line) < 40_000 and received.outline.unpack() == outline.blocked
    assert [Floor(received).speed_limit_at((9, col)) for col in (49, 50)] == [0.2, 1.2]
