from dataclasses import replace

import pytest

from backends.errors import InputError
from robots.loader.site import load_site


def test_the_demo_is_as_the_contract_has_it(site):
    assert {zone: site.robots_in(zone) for zone in site.zones} == {
        "mall": ["courier-1", "courier-2", "courier-3", "courier-4"],
        "warehouse": ["forklift-1", "tello-1"],
        "lab": ["spot-1"],
    }
    lab, stock = site.zones["lab"], site.zones["warehouse"].initial_stock()
    assert {name: place.cell for name, place in lab.places.items()} == {"A": (3, 3), "B": (4, 12), "C": (2, 5)}
    assert (lab.cell_m, site.robots["spot-1"].start) == (0.57, (3, 0))
    assert (len(stock), set(stock.values())) == (51, {2})


@pytest.mark.parametrize(
    ("old", "new", "key", "remedy"),
    [
        ("version = 1\n", "", "version", "version = 1"),
        ("version = 1", "version = 2", "version", "Upgrade"),
        ('name = "demo"', "name = demo", "line 3", "quotes"),
        ('kind = "delivery"', 'kind = "delivry"', "robots.courier-1.kind", "Did you mean `delivery`?"),
        ('kind = "delivery"', 'knd = "delivery"', "robots.courier-1.knd", "Did you mean `kind`?"),
        ('driver = "sim"\n', "", "robots.courier-1.driver", "Add `driver`"),
        ('driver = "sim"', 'driver = "carrier pigeon"', "robots.courier-1.driver", "sim"),
        ('zone = "mall"', 'zone = "mal"', "robots.courier-1.zone", "Did you mean `mall`?"),
        ("start = [5, 6]", "start = [0, 0]", "robots.courier-1.start", "free cell"),
        ("start = [5, 6]", "start = [50, 6]", "robots.courier-1.start", "Rows run from 0 to 13"),
        ("start = [5, 6]", "start = [5]", "robots.courier-1.start[2]", "[row, column]"),
        ("start = [5, 6]\n", "", "robots.courier-1.start", "start = [row, column]"),
        ("speed_m_s = 0.8", "speed_m_s = -1", "robots.courier-1.limits.speed_m_s", "greater than 0"),
        ("speed_m_s = 0.8", "speed_m_s = nan", "robots.courier-1.limits.speed_m_s", "finite"),
        ("speed_m_s = 0.8", "speed_m_s = 3", "robots.courier-1.limits.speed_m_s", "at most 1.5"),
        ("speed_m_s = 0.8", "sped_m_s = 1", "robots.courier-1.limits.sped_m_s", "Did you mean `speed_m_s`?"),
        ('"mall.txt"', '"nowhere.txt"', "zones.mall.map", "relative to the site file"),
        ('charger = "charger"', 'charger = "plug"', "zones.mall.charger", "Choose from"),
        ('"bookstore"', '"Pharmacy"', "zones.mall.places.bookshop", "another name"),
        ("aisles = 5", "aisles = 9", "zones.warehouse.storage", "aisle_step"),
        ("pile_bales = 2", "pile_bales = 5", "zones.warehouse.storage.pile_bales", "at most 4"),
        ('["courier-*"]', '["curier-1"]', "approvals[1].robots", "Did you mean `courier-1`?"),
        ('["deliver"]', '["set_mode"]', "approvals[1].skills", "Choose from"),
        ('["routine"]', '["prompt"]', "approvals[1].sources[1]", "'routine', 'diagnosis'"),
    ],
)
def test_a_mistake_gives_the_file_the_key_and_the_remedy(site_file, old, new, key, remedy):
    path = site_file((old, new))
    with pytest.raises(InputError) as mistake:
        load_site(path)
    assert str(mistake.value).startswith(f"{path}: {key}")
    assert remedy in mistake.value.remedy


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(site_file, site, encoding):
    path = site_file(('kind = "delivery"', 'Kind = "Delivery"'), ('zone = "mall"', 'ZONE = "Mall"'))
    path.write_bytes(path.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    # A mission is compiled anew at each load, so skills compare by name.
    read, clean = ([replace(r, skills=list(r.skills)) for r in s.robots.values()] for s in (load_site(path), site))
    assert read == clean


@pytest.mark.parametrize(
    ("content", "cause"), [("a = " + "[" * 5000, "nest"), ("#" * 2**21, "limit"), ("\0\1\2", "text")]
)
def test_a_file_past_the_limits_is_refused(tmp_path, content, cause):
    (path := tmp_path / "site.toml").write_text(content)
    with pytest.raises(InputError, match=cause):
        load_site(path)


def test_a_twin_can_be_held_to_a_list_of_skills_and_always_keeps_stop(site_file):
    robot = load_site(site_file(('kind = "legged"', 'kind = "legged"\nskills = ["sit"]'))).robots["spot-1"]
    assert [name for name, skill in robot.skills.items() if not skill.by_person] == ["stop", "sit"]
