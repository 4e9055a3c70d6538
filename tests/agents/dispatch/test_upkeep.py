import pytest

from memory.store import Store
from tests.support.floors import SCRIPTS, UPKEEP

HALL = """
    1a.......b
    ..........
    2c.......d
    ..........
    x....y...p
"""


@pytest.fixture
def hall(yard):
    return lambda **options: yard(HALL, **{"approvals": (SCRIPTS, UPKEEP), "charger": ["x", "y"], **options})


def test_low_robots_share_the_chargers_and_go_back_to_work_with_enough(hall):
    yard, lowest = hall(), []
    for robot in ("r1", "r2"):
        yard.twin(robot).place(battery=23)
    yard.add("ab", "cd")
    yard.until(lambda: all(twin.body.charging for twin in yard.station.world.twins.values()))
    assert {twin.body.cell for twin in yard.station.world.twins.values()} == {(4, 0), (4, 5)}
    assert yard.why(1) == "r1 is charging. r2 is charging."
    yard.until(lambda: lowest.append(yard.twin("r1").body.battery) or not yard.board.open)
    assert min(lowest) > 20 and 55 < lowest[-1] < 70 and yard.card is None


def test_a_robot_that_has_enough_leaves_the_only_charger_to_one_that_needs_it(hall):
    yard = hall(charger="x")
    yard.twin("r1").place(position=(4, 0), charging=True, battery=70)
    yard.twin("r2").place(battery=25)
    yard.until(lambda: yard.twin("r2").body.charging, 60)


def test_a_robot_waits_for_the_near_charger_rather_than_run_flat_on_the_way_to_a_far_one(yard):
    yard = yard(f"1x2{'.' * 60}y\n{'.' * 64}", approvals=(SCRIPTS, UPKEEP), charger=["x", "y"])
    yard.twin("r1").place(position=(0, 1), charging=True, battery=30)
    yard.twin("r2").place(battery=2)
    yard.until(lambda: yard.twin("r2").body.charging, 120)
    assert yard.twin("r2").body.cell == (0, 1)


def test_the_emptiest_robot_gets_the_only_charger(hall):
    yard = hall(charger="x")
    yard.twin("r1").place(battery=28)
    yard.twin("r2").place(battery=22)
    yard.until(lambda: yard.senders("dock"))
    assert yard.senders("dock") == ["r2"]


@pytest.mark.parametrize(("chargers", "is_early"), [(["x"], True), (["x", "y"], False)])
def test_a_charger_is_used_ahead_of_need_only_if_there_would_be_a_queue(hall, chargers, is_early):
    yard, highest = hall(charger=chargers), []
    for robot in ("r1", "r2"):
        yard.twin(robot).place(battery=34)
    yard.add(*["ab", "ba", "cd", "dc"] * 3)
    yard.run(70)
    assert bool(yard.senders("dock")) == is_early
    yard.until(lambda: highest.extend(t.body.battery for t in yard.station.world.twins.values()) or not yard.board.open)
    assert (max(highest) > 70) == is_early


def test_work_displaces_a_robot_that_only_tops_up(hall):
    yard = hall()
    yard.twin("r1").place(battery=45)
    yard.until(lambda: yard.twin("r1").body.charging)
    yard.add("ab", robot="r1")
    yard.run(2)
    assert yard.job(2).state == "running"


def test_with_no_approval_charging_is_a_card(hall):
    yard = hall(approvals=(SCRIPTS,))
    yard.twin("r1").place(battery=25)
    yard.run(5)
    assert yard.sent == [] and "r1 needs charging" in yard.card.title
    yard.confirm()
    yard.until(lambda: yard.twin("r1").body.charging)


def test_a_fast_drain_is_learned_and_remembered_across_a_restart(hall):
    store = Store()
    yard = hall(store=store)
    yard.twin("r1").moving_percent_s = 0.5
    yard.add("ab", "ba", "ab", "ba", robot="r1")
    yard.finish()
    reserve = hall(store=store).station.dispatcher.batteries.reserve
    thirsty, usual = (reserve(robot, 80).drain_percent_s for robot in yard.station.site.robots.values())
    assert thirsty > 4 * usual


def test_a_gauge_that_once_jumped_does_not_keep_a_full_robot_from_work(hall):
    yard = hall()
    yard.station.dispatcher.batteries.learn("r1", 20.0)
    yard.add("ab", robot="r1")
    assert yard.finish() == [("done", "r1")]


@pytest.mark.parametrize("parking", [["p"], []])
def test_an_idle_robot_is_parked_and_one_that_a_person_sent_stays(hall, parking):
    yard = hall(parking=parking)
    yard.add("ab")
    yard.run(0.5)
    yard.go("r2", "goto", place="c")
    yard.run(60)
    cell, places = yard.twin("r1").body.cell, yard.station.site.zones["yard"].places.values()
    assert cell == (4, 9) if parking else cell not in {place.cell for place in places}
    assert yard.twin("r2").body.cell == (2, 1)


def test_after_a_start_no_real_robot_goes_to_charge_by_itself(hall, monkeypatch):
    monkeypatch.setattr("agents.dispatch.upkeep._are_twins", lambda agents: False)
    yard = hall()
    yard.twin("r1").place(battery=25)
    yard.run(5)
    assert yard.sent == [] and "needs charging" in yard.card.title
