"""A store that an earlier release wrote opens whole."""

import gzip
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from console.protocol.requests import ResumeMission
from memory.cases import Cases, Selection
from memory.store import Store
from robots.core.clock import SimulatedClock

PILE, LIFT = "aisle 2 pile 3", "forklift-1"
TABLES = ("journal", "cases", "vectors", "pool", "preferences")


@pytest.fixture
def path(tmp_path):
    packed = Path(__file__).parents[1] / "data" / "stores" / "schema-3.duckdb.gz"
    (path := tmp_path / "store.duckdb").write_bytes(gzip.decompress(packed.read_bytes()))
    return path


def contents(path):
    with duckdb.connect(path, read_only=True) as database:
        return {table: database.sql(f"FROM {table} ORDER BY ALL").fetchall() for table in TABLES}


def test_every_row_outlives_the_migration(path):
    before = contents(path)
    Store(path).close()
    after = contents(path)
    assert len(before["journal"]) == 60 and len(after["journal"]) == 61
    assert after | {"journal": after["journal"][:-1]} == before


def test_holds_outages_keep_outs_and_cases_stand_and_a_paused_mission_goes_on_as_a_job(path, start_shift):
    with closing(Store(path)) as store:
        (clock := SimulatedClock()).advance(3600)
        shift = start_shift(store=store, clock=clock)
        fleet = shift.station.fleet
        shift.run(3)
        assert shift.sent == [] and shift.agent(LIFT).link.held and Cases(store).count(Selection()) == 1
        assert "flat tyre" in str(shift.agent("courier-4").out_of_service)
        assert shift.station.traffic.zones["warehouse"].floor.keep_outs == {(1, 1)}
        assert [(job.state, job.robot) for job in fleet.board.open.values()] == [("suspended", LIFT)]
        shift.send(ResumeMission(LIFT))
        shift.confirm()
        shift.settle(0.25)
        assert [fleet.stock["warehouse"][name] for name in (PILE, "truck")] == [0, 5] and not fleet.board.open
