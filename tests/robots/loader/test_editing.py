import codecs
import stat

import pytest

from backends.errors import InputError
from robots.loader.editing import ZoneEditor
from robots.loader.site import load_site

HEAD = (
    'version = 1\nname = "works"\n\n[zones.hall]  # the only one\nmap = "hall.txt"\ncharger = "Dock 1"  # by the door\n'
)
ROBOT = '\n# The fleet\n[robots.r1]\nkind = "delivery"\ndriver = "sim"\nzone = "hall"\nstart = "dock 1"  # at night\n'
LAYOUTS = {
    "dotted": 'places."Dock 1" = [0, 1]  # north\nplaces.Bay = { cell = [2, 2], aliases = ["b"] }\n',
    "table": '\n[zones.hall.places]\n"Dock 1" = [0, 1]  # north\nBay = { cell = [2, 2], aliases = ["b"] }\n',
    "inline": 'places = { "Dock 1" = [0, 1], Bay = { cell = [2, 2], aliases = ["b"] } }  # north\n',
    "headers": '\n[zones.hall.places."Dock 1"]  # north\ncell = [0, 1]\n\n'
    '[zones.hall.places.Bay]\ncell = [2, 2]\naliases = ["b"]\n',
    "keys": 'Places."Dock 1".Cell = [0, 1]\n# north\nPlaces.Bay.cell = [2, 2]\nPlaces.Bay.aliases = ["b"]\n',
}
MEASURED = "image: hall.pgm\nresolution: 0.5\norigin: [10, 20, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"


@pytest.fixture
def write(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "hall.txt").write_text("S.....\n.#....\n.....A\n")
        (tmp_path / "hall.pgm").write_bytes(b"P5 6 3 255\n" + b"\xfe" * 18)
        (tmp_path / "hall.yaml").write_text(MEASURED)
        (path := tmp_path / "site.toml").write_bytes(text.encode(encoding))
        return path

    return written


def edit(path, method, *arguments, **terms):
    editor = ZoneEditor(path, load_site(path).zones["hall"])
    getattr(editor, method)(*arguments, **terms)
    editor.edited_site()
    editor.save(lambda: True)
    return load_site(path).zones["hall"]


def comments(path):
    return [line.partition("#")[2] for line in path.read_text().splitlines() if "#" in line]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_edit_works_however_the_places_are_written_and_keeps_the_comments(write, layout):
    path = write(HEAD + LAYOUTS[layout] + ROBOT)
    before = comments(path)
    assert edit(path, "add_place", "Line 2", (0, 4), 90.0, "parking").parking == ("Line 2",)
    assert edit(path, "move_place", "Bay", (2, 3), None).places["Bay"].aliases == ("b",)
    edit(path, "add_stretch", "slow", (0, 2), (1, 3), speed_m_s=0.2)
    edit(path, "add_stretch", "one_way", (2, 0), (2, 4))
    assert edit(path, "rename_place", "Dock 1", "Gate").chargers == ("Gate",)
    assert edit(path, "set_use", "Line 2", "charger").chargers == ("Gate", "Line 2")
    edit(path, "remove_stretches", (1, 2), ("one_way", "slow"))
    zone = edit(path, "remove_place", "Line 2")
    assert {name: place.cell for name, place in zone.places.items()} == {"A": (2, 5), "Gate": (0, 1), "Bay": (2, 3)}
    assert (zone.parking, zone.speed_limits_m_s, len(zone.one_way)) == ((), {}, 5)
    assert comments(path) == before and path.read_text().endswith(ROBOT.replace("dock 1", "Gate"))


def test_a_rename_changes_only_the_names(write):
    text = HEAD + LAYOUTS["dotted"] + 'slow = [{ from = "Dock 1", to = "Bay", speed_m_s = 0.2 }]\n' + ROBOT
    edit(path := write(text), "rename_place", "Dock 1", "Dock 9")
    assert path.read_text() == text.replace("Dock 1", "Dock 9").replace("dock 1", "Dock 9")


def test_a_robot_that_started_at_a_removed_place_starts_where_that_was(write):
    edit(path := write(HEAD + LAYOUTS["table"] + ROBOT), "remove_place", "Dock 1")
    assert load_site(path).robots["r1"].start == (0, 1)


def test_a_place_of_the_map_is_renamed_moved_and_removed_in_the_site_file(write):
    path = write(HEAD + LAYOUTS["dotted"] + ROBOT)
    edit(path, "rename_place", "A", "Exit")
    edit(path, "rename_place", "Exit", "Door")
    assert edit(path, "move_place", "Door", (1, 5), None).places["Door"].checkpoint
    assert list(edit(path, "remove_place", "Door").places) == ["Dock 1", "Bay"]
    assert edit(path, "add_place", "A", (0, 3), None, None).places["A"].cell == (0, 3)


def test_a_measured_map_gets_metres(write):
    path = write((HEAD + LAYOUTS["dotted"] + ROBOT).replace("hall.txt", "hall.yaml"))
    assert edit(path, "add_place", "Line 2", (0.1, 4.2), 90.0, None).places["Line 2"].cell == (0, 4)
    assert 'places."Line 2" = { x_m = 12.35, y_m = 21.2, heading_deg = 90.0 }\n' in path.read_text()


@pytest.mark.parametrize(("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le")])
def test_the_encoding_the_line_endings_and_the_mode_are_kept(write, mark, encoding):
    text = mark + (HEAD + LAYOUTS["table"] + ROBOT).replace("north", "côté nord").replace("\n", "\r\n")
    (path := write(text, encoding)).chmod(0o640)
    edit(path, "add_place", "Line 2", (0, 4), None, None)
    expected = text.replace('["b"] }\r\n', '["b"] }\r\n"Line 2" = { cell = [0, 4] }\r\n')
    assert codecs.decode(path.read_bytes(), encoding) == expected and stat.S_IMODE(path.stat().st_mode) == 0o640


def test_nothing_is_written_over_a_change_that_came_meanwhile_or_into_a_read_only_file(write):
    path = write(text := HEAD + LAYOUTS["dotted"] + ROBOT)
    files, editor = sorted(path.parent.iterdir()), ZoneEditor(path, load_site(path).zones["hall"])
    editor.add_place("Line 2", (0, 4), None, None)
    path.write_text(text + "# mine\n")
    with pytest.raises(InputError, match="someone has just changed"):
        editor.save(lambda: True)
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        edit(path, "remove_place", "Bay")
    assert path.read_text() == text + "# mine\n" and sorted(path.parent.iterdir()) == files
