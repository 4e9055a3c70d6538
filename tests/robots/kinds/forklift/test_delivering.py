"""A forklift takes a load between named places."""

import json

import pytest

from tests.support.floors import drawn_site

HALL = """
    1a....b
    .......
    t.....2
"""
STORAGE = {
    "aisles": 1,
    "piles": 1,
    "first_pile": [1, 3],
    "aisle_step": [1, 0],
    "pile_step": [0, 1],
    "approach": [1, 0],
    "truck": "t",
    "truck_heading_deg": 180,
    "truck_bales": 1,
    "truck_capacity": 1,
}
BAY = ("rest = { cell = [12, 16]", 'bay = { cell = [12, 14], aliases = ["baia"] }\nrest = { cell = [12, 16]')


@pytest.fixture
def hall(yard):
    return yard(HALL, kinds={"r1": "forklift"}, storage=STORAGE)


def test_the_dispatcher_gives_deliveries_to_forklifts_and_couriers_alike(hall):
    hall.add("ab", "ba")
    assert hall.finish() == [("done", "r1"), ("done", "r2")]
    assert [hall.senders(name) for name in ("pick", "drop", "collect")] == [["r1"], ["r1"], ["r2"]]


def test_a_place_that_is_a_stack_keeps_its_count(hall):
    assert "room for 0 more" in hall.order("r1", "deliver", pickup="a", dropoff="t").text
    hall.add("ta", robot="r1")
    assert hall.finish() == [("done", "r1")] and hall.station.fleet.stock["yard"]["t"] == 0
    assert "no bale left" in hall.order("r1", "deliver", pickup="t", dropoff="a").text


def test_a_load_left_from_a_cancelled_job_is_put_down_only_on_a_person_s_order(hall):
    hall.twin("r1").place(carrying=1)
    hall.add("ab", robot="r1")
    hall.run(5)
    assert "still carries an earlier load" in hall.why(1)
    assert "that one goes to a" in hall.order("r1", "deliver", pickup="b", dropoff="a").text
    hall.confirm()
    assert hall.finish() == [("done", "r1")] * 2
    assert [name for _, name in hall.commands() if name != "follow"] == ["drop", "pick", "drop"]


def test_it_needs_two_places_that_are_not_for_standing_idle(tmp_path, site):
    assert "deliver" not in site.robots["forklift-1"].skills
    few = drawn_site(tmp_path, HALL, kinds={"r1": "forklift"}, charger="a", parking=["b"])
    assert "deliver" not in few.robots["r1"].skills


@pytest.mark.full
def test_deliveries_and_orders_about_piles_are_told_apart(site_file, tmp_path, cli):
    there, pile = ("deliver", {"pickup": "truck", "dropoff": "bay"}), {"aisle": 2, "pile": 3}
    talks = {
        ("forklift, deliver from the truck to the bay",): there,
        ("take a pallet from the truck to the bay",): there,
        ("take two pallets from the truck to the bay",): there,
        ("empilhadeira, leve um fardo do caminhão para a baia",): there,
        ("forklift, deliver a bale from aisle 2 pile 3 to the truck",): ("load", pile),
        ("forklift, take a bale from the truck", "aisle 2 pile 3"): ("unload", pile),
        ("forklift, bring a bale to the truck", "aisle 2 pile 3"): ("load", pile),
        ("forklift, load the truck", "aisle 2 pile 3"): ("load", pile),
        ("forklift, collect from the truck", "aisle 2 pile 3"): ("unload", pile),
    }
    lines = (json.dumps({"id": talk[0], "say": [*talk, "yes"]}) for talk in talks)
    (drills := tmp_path / "drills.jsonl").write_text("\n".join(lines))
    played = map(json.loads, cli("drill", drills, "--json", "--site", site_file(BAY)).out.splitlines())
    done = {each["id"]: [(action["skill"], action["args"]) for action in each["executed"]] for each in played}
    assert done == {talk[0]: [wanted] * (1 + ("two" in talk[0])) for talk, wanted in talks.items()}
