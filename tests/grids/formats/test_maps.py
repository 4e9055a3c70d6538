import json
import math
import random
from itertools import product

import numpy as np
import pytest
from PIL import Image

from backends.errors import InputError
from grids.formats.coarsen import coarsened
from grids.formats.load import load_map
from grids.grid import Grid
from robots.loader.site import load_site

YAML = "image: map.png\nresolution: 0.1\norigin: [-1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
GRID = '{"rows": 2, "cols": 3, "obstacles": [[0, 1]], "start": [0, 0], "checkpoints": {"A": [1, 0], "B": [0, 2]}}'


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [GRID, GRID.upper(), "@#B\nA..\n", "\r\n S # b \r\n a . .\r\n\r\n", "S,#,B\nA,.,."])
def test_a_map_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    floor = load_map(saved(tmp_path, "map.txt", text, encoding))
    assert (floor.grid, floor.start) == (Grid(2, 3, b"\0\1\0\0\0\0"), (0, 0))
    assert list(floor.checkpoints.items()) == [("A", (1, 0)), ("B", (0, 2))]


def test_movingai_terrain(tmp_path):
    floor = load_map(saved(tmp_path, "a.map", "type octile\nheight 1\nwidth 7\nmap\n.GS@OTW\n"))
    assert list(floor.grid.blocked) == [0, 0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.txt", " \n", "is empty"),
        ("a.txt", "...\n..\n", "line 2: it has 2 cells"),
        ("a.txt", "..\n.?\n", "line 2, cell 2"),
        ("a.txt", "AA\n", "drawn twice"),
        ("a.json", GRID[:-5], "is not JSON"),
        ("a.json", "[" * 10**5, "recursion limit"),
        ("a.json", GRID.replace("[[0, 1]]", "[[0, 9]]"), "obstacles[0]: (0,9) is off the map"),
        ("a.json", GRID.replace('"obstacles"', '"walls"'), "obstacles: it is missing"),
        ("a.json", GRID.replace('"start"', '"obstacles"'), "given twice"),
        ("a.json", GRID.replace('"rows": 2', '"rows": 2000000'), "16,384 cells a side"),
        ("a.json", GRID.replace("[0, 0]", "[0, 1]"), "start: (0,1) is an obstacle"),
        ("a.map", "type octile\nheight 2\nwidth 1\nmap\n.\n", "the map has 1 rows"),
        ("a.yaml", YAML.replace("map.png", "gone.png"), "image: there is no file"),
        ("a.yaml", YAML.replace("map.png", "a.yaml"), "cannot be read as a PGM"),
        ("a.yaml", YAML.replace("0.1\n", ".nan\n"), "resolution: it must be a number"),
        ("a.yaml", YAML + "mode: fancy", "no mode `fancy`"),
        ("a.yaml", YAML + "a: [", "is not YAML"),
        ("a.json", GRID.replace('"start"', '"Obstacles"'), "`obstacles` is given twice"),
        ("a.json", GRID.replace('"B"', '\n"A"'), "line 2, column 5: `A` is given twice"),
        ("a.map", "type octile\nheight 2\nheight 1\nwidth 1\nmap\n.\n", "line 3: `height` is given twice"),
        ("a.yaml", YAML + "negate: 1", "line 7: `negate` is given twice"),
        ("a.yaml", YAML + "Negate: 1", "line 7: `negate` is given twice"),
        ("a.txt", "##\n##\n", "no free cell"),
        ("a.map", "type octile\nheight 1\nwidth 1\nmap\n@\n", "no free cell"),
        ("a.json", '{"rows": 1, "cols": 1, "obstacles": [[0, 0]]}', "no free cell"),
        ("a.pgm", "P5", "Give the YAML"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_map_is_refused_with_the_place_and_the_cause(tmp_path, name, text, said):
    with pytest.raises(InputError) as refusal:
        load_map(saved(tmp_path, name, text))
    assert said in str(refusal.value)


@pytest.mark.parametrize("pixels", ["L", "RGB", "RGBA", "P"])
@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (YAML, (2, 1, 2, 0)),
        (YAML.replace("negate: 0", "negate: true"), (1, 3, 1, 0)),
        (YAML + "mode: scale", (2, 1, 0, 2)),
        (YAML + "mode: raw", (1, 1, 3, 0)),
    ],
)
def test_ros_modes_and_thresholds(tmp_path, pixels, text, counts):
    Image.frombytes("L", (5, 1), bytes([0, 100, 205, 254, 255])).convert(pixels).save(tmp_path / "map.png")
    floor = load_map(saved(tmp_path, "map.yaml", text))
    assert (floor.free, floor.occupied, floor.unknown, floor.scaled) == counts


@pytest.mark.parametrize(("pixels", "negate"), [("L", 0), ("RGB", 0), ("I;16", 0), ("L", 1)])
def test_unexplored_grey_is_counted_as_map_server_does_and_never_driven_through(tmp_path, cli, pixels, negate):
    shades = np.array([[254, 205, 254], [254, 205, 254], [254, 254, 254]], np.uint8) ^ np.uint8(255 * negate)
    image = Image.fromarray(shades * np.uint16(257)) if pixels == "I;16" else Image.fromarray(shades).convert(pixels)
    image.save(tmp_path / "map.png")
    path = saved(tmp_path, "map.yaml", YAML.replace("0.196", "0.25").replace("negate: 0", f"negate: {negate}"))
    (info,) = cli("plan", "--map", path, "--info", "--cell-m", 0.1, "--json").lines
    assert (info["free"], info["occupied"], info["unknown"], info["unexplored"]) == (9, 0, 0, 2)
    assert info["fitted"]["free"] == 7
    (route,) = cli("plan", "--map", path, "--start", "0,0", "go to (0,2)", "--json").lines
    assert route["path"] == [[0, 0], [1, 0], [2, 0], [2, 1], [2, 2], [1, 2], [0, 2]]


@pytest.mark.parametrize(("shade", "flags"), [(0, ()), (205, ()), (254, ("--radius-m", 0.3))])
def test_a_map_with_no_cell_to_drive_on_is_bad_input(tmp_path, cli, shade, flags):
    Image.new("L", (4, 4), shade).save(tmp_path / "map.png")
    ran = cli("plan", "--map", saved(tmp_path, "map.yaml", YAML.replace("0.196", "0.25")), "--info", *flags)
    assert ran.status == 2 and "map.yaml" in ran.err and "no free cell" in ran.err


@pytest.mark.parametrize(
    "content",
    [
        b"P5\n3 2\n255\n\n\xfe\xfe\xfe\xfe\0",
        b"P5\r\n3 2\r\n255\r\n\0\xfe\xfe\xfe\xfe\0",
        b"P5\r\n# saved on Windows\r\n3 2\r\n255\r\n\n\xfe\xfe\xfe\xfe\0",
        b"P5\r\n3 2\r\n255\r\n\0\xfe\xfe\xfe\xfe\0\r\n",
        b"P5 3 2 100 \n\0dddd\0",
        b"P5\r\n3 2\r\n65535\r\n\0\0" + b"\xff" * 8 + b"\0\0",
        b"P6\r\n3 2\r\n255\r\n\0\0\0" + b"\xff" * 12 + b"\0\0\0",
        b"P2\r\n3 2\r\n255\r\n0 254 254\r\n254 254 0\r\n",
    ],
)
def test_a_pgm_keeps_its_pixels_in_place_however_its_header_ends(tmp_path, content):
    (tmp_path / "map.pgm").write_bytes(content)
    floor = load_map(saved(tmp_path, "map.yaml", YAML.replace("png", "pgm")))
    assert list(floor.grid.blocked) == [1, 0, 0, 0, 0, 1]


def test_a_pgm_that_was_copied_as_text_is_refused(tmp_path):
    (tmp_path / "map.pgm").write_bytes(b"P5\n3 2\n255\n\xfe\n\xfe\xfe\xfe\0".replace(b"\n", b"\r\n"))
    with pytest.raises(InputError, match=r"map\.pgm: it has 2 bytes more than its 3 by 2 pixels"):
        load_map(saved(tmp_path, "map.yaml", YAML.replace("png", "pgm")))


def test_a_transparent_pixel_is_never_free(tmp_path):
    Image.frombytes("LA", (2, 1), bytes([255, 0, 255, 255])).save(tmp_path / "map.png")
    assert load_map(saved(tmp_path, "map.yaml", YAML)).grid.blocked == b"\1\0"


def test_the_public_ros_maps(samples):
    folder = samples / "grids" / "ros"
    for case in json.loads((folder / "expected.json").read_text()):
        if not case["documented"]["free"]:
            with pytest.raises(InputError, match="no free cell"):
                load_map(folder / case["yaml"])
            continue
        floor = load_map(folder / case["yaml"])
        assert {key: getattr(floor, key) for key in case["documented"]} == case["documented"]


@pytest.mark.parametrize(("scale", "radius"), [(1, 1.3), (2, 0), (2.5, 1.9), (3.3, 4.1), (4, 1.5)])
def test_coarsening_agrees_with_plain_geometry(scale, radius):
    size = 30
    walls = random.Random(3).sample(list(product(range(size), repeat=2)), 7)
    coarse = coarsened(Grid.empty(size, size).with_obstacles(walls), scale, radius)
    reach = math.hypot(radius, scale / 2) if radius > scale / 2 else 0
    for row, col in product(range(coarse.rows), range(coarse.cols)):
        y, x = size - (coarse.rows - row - 0.5) * scale, (col + 0.5) * scale
        gaps = [(max(abs(y - r - 0.5) - 0.5, 0), max(abs(x - c - 0.5) - 0.5, 0)) for r, c in walls]
        touched = any(max(gap) < scale / 2 - 1e-6 or math.hypot(*gap) < reach for gap in gaps)
        assert coarse.is_free((row, col)) != (touched or min(x, y, size - x, size - y) < reach)
    assert 0 < coarse.blocked.count(0) < len(coarse.blocked)


def test_a_site_fits_a_ros_map_to_its_cells_and_robots(tmp_path):
    Image.new("L", (50, 42), 254).save(tmp_path / "map.png")
    saved(tmp_path, "map.yaml", YAML)
    text = """version = 1
name = "site"
zones.hall = { map = "map.yaml", cell_m = 0.5, robot_radius_m = 0.4 }
robots.a = { kind = "delivery", driver = "sim", zone = "hall", start = [1, 1] }
"""
    zone = load_site(saved(tmp_path, "site.toml", text)).zones["hall"]
    assert (zone.grid.rows, zone.grid.cols, zone.grid.is_free((7, 0))) == (8, 10, False)
    assert zone.frame.to_metres((7, 0)) == pytest.approx((-0.75, 2.25))
    with pytest.raises(InputError, match=r"zones\.hall\.cell_m"):
        load_site(saved(tmp_path, "site.toml", text.replace("0.5", "0.01")))
