from dataclasses import FrozenInstanceError, replace

import pytest

from agents.dispatch.pool import Pool, ReasonRequired
from agents.dispatch.pool_entries import GoalFact, RobotFact, TaskFact
from memory.pool import KEPT_VERSIONS, PoolTable
from memory.store import Store, StoreError
from robots.core.clock import SimulatedClock

GOAL = GoalFact(7, "the orders", "yard", (1, 2), "running")


def at(robot, cell, at_s):
    return RobotFact(robot, "yard", ("deliver",), cell, 80, 900, "idle", at_s)


@pytest.fixture
def store():
    yield (store := Store())
    store.close()


@pytest.fixture
def pool(store):
    return Pool(PoolTable(store), SimulatedClock())


def test_a_change_is_a_new_version_and_a_repeat_is_not(pool):
    assert [pool.put(at("r1", cell, 0), "r1") for cell in ((0, 0), (0, 0), (0, 1))] == [True, False, True]
    assert pool.commit() == []
    assert [row.version for row in pool.table.versions("robots", "r1")] == [1, 2]


def test_a_robot_s_handle_only_reads(pool):
    pool.put(TaskFact(7, 0, "a task", "waiting", None), "Dispatcher")
    with pytest.raises(FrozenInstanceError):
        pool.reader.tasks(7)[0].robot = "r1"
    with pytest.raises(TypeError):
        pool.reader._facts()["robots", "r2"] = None


def test_a_goal_changes_only_with_a_recorded_reason(pool):
    pool.put(GOAL, "Dispatcher")
    with pytest.raises(ReasonRequired):
        pool.put(replace(GOAL, tasks=(1,)), "Dispatcher")
    pool.put(replace(GOAL, tasks=(1,)), "Dispatcher", "the way is shut")
    pool.commit()
    assert [row.reason for row in pool.table.versions("tasks", "goal 7")] == ["", "the way is shut"]


@pytest.mark.parametrize(
    ("damage", "restored"),
    [
        ("UPDATE pool SET value = '{}' WHERE key = 'goal 7'", "goal 7"),
        ("DELETE FROM pool WHERE key = 'r1'", "r1"),
        ("INSERT INTO pool SELECT * FROM pool WHERE key = 'r1'", "r1"),
        ("INSERT INTO pool SELECT * REPLACE ('ghost' AS key) FROM pool WHERE key = 'r1'", "ghost"),
    ],
)
def test_a_damaged_pool_is_restored_from_its_snapshot(pool, store, damage, restored):
    pool.put(GOAL, "Dispatcher")
    pool.put(at("r1", (0, 0), 0), "r1")
    pool.commit()
    sound = {row.key: row.value for row in pool.table.newest([7])}
    store.rows(damage)
    assert pool.commit() == [restored] and pool.commit() == []
    assert {row.key: row.value for row in pool.table.newest([7]) if row.value != "null"} == sound


def test_what_could_not_be_written_is_written_later(pool, monkeypatch):
    def full(rows):
        raise StoreError("No space left")

    pool.put(at("r1", (0, 0), 0), "r1")
    with monkeypatch.context() as patch:
        patch.setattr(pool.table, "write", full)
        pool.commit()
    assert pool.commit() == [] and len(pool.table.newest([])) == 1


def test_a_restart_believes_nothing_and_closes_open_work(pool, store):
    for fact in (GOAL, TaskFact(7, 0, "a task", "running", "r1"), at("r1", (0, 0), 0)):
        pool.put(fact, "Dispatcher")
    pool.commit()
    again = Pool(PoolTable(store), SimulatedClock())
    assert again.commit() == []
    assert all(row.value == "null" or '"dropped"' in row.value for row in again.table.newest([7]))


def test_old_versions_are_pruned(pool):
    for second in range(3 * KEPT_VERSIONS):
        pool.put(at("r1", (0, 0), second), "r1")
    pool.commit()
    pool.table.prune()
    assert len(pool.table.versions("robots", "r1")) == KEPT_VERSIONS and pool.commit() == []
