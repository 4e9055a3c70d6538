"""Sites on drawn or generated floors, for tests of jobs and traffic."""

import math
from pathlib import Path
from random import Random

from robots.loader.site import site_from
from robots.site.model import Site

UPKEEP = {"name": "upkeep", "sources": ["charging", "parking"], "robots": ["*"], "skills": ["dock", "goto"]}
SCRIPTS = {"name": "scripts", "sources": ["script"], "robots": ["*"], "skills": ["deliver", "goto"]}


def floor(robots: int, seed: int, folder: Path) -> Site:
    """Shelves with gangways of one cell between them. One robot in five is legged, and cannot deliver."""
    dice, blocks = Random(seed), 2 + math.isqrt(robots) // 2
    rows, cols = 3 * blocks + 5, 5 * blocks + 5

    def is_shelf(row: int, col: int) -> bool:
        inside = 3 <= row < rows - 3 and 3 <= col < cols - 3 and row % 3 != 2 and col % 5 != 2
        return inside or row in (0, rows - 1) or col in (0, cols - 1)

    drawing = "\n".join("".join("#" if is_shelf(row, col) else "." for col in range(cols)) for row in range(rows))
    (folder / "floor.txt").write_text(drawing)
    free = [[row, col] for row in range(rows) for col in range(cols) if not is_shelf(row, col)]
    cells = dice.sample(free, robots + 4 + robots // 2)
    fleet = {
        f"robot-{n + 1}": {
            "kind": "legged" if n % 5 == 4 else "delivery",
            "driver": "sim",
            "zone": "floor",
            "start": cells[n],
            "limits": {"speed_m_s": dice.choice([0.8, 1.0, 1.2])},
        }
        for n in range(robots)
    }
    zone = {
        "map": "floor.txt",
        "cell_m": 1.0,
        "places": {f"bay {n + 1}": cell for n, cell in enumerate(cells[robots:])},
    }
    data = {"version": 1, "name": "floor", "simulation": {"seed": seed}, "zones": {"floor": zone}, "robots": fleet}
    return site_from(folder / "site.toml", data)


def drawn_site(folder: Path, drawing: str, kinds=None, **options) -> Site:
    """Make the site of `drawn_tables`, in which `kinds` names the robots that are no couriers."""
    tables = drawn_tables(folder, drawing, **options)
    for robot, kind in (kinds or {}).items():
        tables["robots"][robot]["kind"] = kind
    return site_from(folder / "site.toml", tables)


def drawn_tables(folder: Path, drawing: str, approvals=(SCRIPTS,), top=None, **zone) -> dict:
    """Make a site file from a drawing of 1 m cells: a digit is the courier `r1` and so on, and a letter a place."""
    rows = drawing.split()
    marks = {mark: [r, c] for r, row in enumerate(rows) for c, mark in enumerate(row) if mark.isalnum()}
    (folder / "yard.txt").write_text("\n".join("".join("#" if m == "#" else "." for m in row) for row in rows))
    courier = {"kind": "delivery", "driver": "sim", "zone": "yard"}
    data = {
        "version": 1,
        "name": "yard",
        "limits": {"speed_m_s": 1.0, "turn_deg_s": 180},
        "zones": {
            "yard": {
                "map": "yard.txt",
                "cell_m": 1.0,
                "places": {m: c for m, c in marks.items() if m.isalpha()},
                **zone,
            }
        },
        "robots": {f"r{mark}": courier | {"start": cell} for mark, cell in sorted(marks.items()) if mark.isdigit()},
        "approvals": list(approvals),
    }
    return data | (top or {})
