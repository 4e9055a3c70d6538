"""Holds, outages and keep-outs outlast an edited site file, a torn log and a wrong clock."""

import shlex
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from agents.alerts.lifecycle import AlertState
from backends.errors import InputError
from console.protocol.home import REHEARSAL_PREFIX, find_home
from console.protocol.records import Handover, ShowHandover
from console.protocol.requests import InjectFault, Resume, SetKeepOut, Shelve, Stop, TakeOutOfService
from console.station.live import LiveStation
from console.station.lock import SiteLock
from memory.journal import Entry, Journal
from memory.retention import prune
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.loader.site import load_site
from tests.support.disks import disk_full

pytestmark = pytest.mark.slow
DAY_S, TWO_YEARS_S = 86_400, 2 * 365 * 86_400
RENAMED = ("[robots.forklift-1]", "[robots.bertha]")


def held(shift):
    return {name for name, agent in shift.station.fleet.agents.items() if agent.link.held}


@pytest.fixture
def run_once(start_shift):
    """Runs a station on the site's own store, sends it the requests, and closes the store again."""

    def run(path, *requests):
        (home := find_home(path)).create()
        with closing(Store(home.store)) as store:
            shift = start_shift(load_site(path), store=store)
            for request in requests:
                shift.send(request)
            shift.run(2)
            return shift

    return run


def test_a_renamed_robot_starts_on_hold_and_its_outage_stays_on_record(run_once, site_file, cli):
    run_once(site_file(), TakeOutOfService("forklift-1", "failed brakes"))
    path = site_file(RENAMED)
    assert cli("report", "--site", path, "--json").lines[0]["held"] == ["bertha"]
    assert held(run_once(path)) == {"bertha"}
    restarted = run_once(path, Resume("bertha"))
    assert "forklift-1 (out of service, by supervisor: failed brakes)" in " ".join(restarted.card.warnings)
    assert "failed brakes" in cli("report", "--site", path).out
    doctor = cli("doctor", "--site", path)
    assert (doctor.status, "PROBLEM forklift-1" in doctor.out, "failed brakes" in doctor.out) == (1, True, True)

    assert cli("report", "--site", path, "--strike", "forklift-2").status == 2
    assert "failed brakes" not in cli("report", "--site", path, "--strike", "Forklift-1").out
    assert "forklift-1" not in cli("doctor", "--site", path).out


def test_a_hold_that_was_lifted_is_not_put_back_at_the_next_start(start_shift, site_file):
    start_shift(load_site(site_file()), store=(store := Store())).send(Stop("forklift-1"))
    shift = start_shift(renamed := load_site(site_file(RENAMED)), store=store)
    shift.send(Resume("bertha"))
    assert (held(shift), shift.confirm().kind) == ({"bertha"}, "executed")
    assert held(start_shift(renamed, store=store)) == set()


def test_the_old_name_gets_its_outage_back(run_once, site_file):
    run_once(site_file(), TakeOutOfService("forklift-1", "failed brakes"))
    run_once(site_file(RENAMED))
    assert "failed brakes" in str(run_once(site_file()).agent("forklift-1").out_of_service)


@pytest.mark.parametrize(
    "edits",
    [[("zones.lab]", "zones.annex]"), ('zone = "lab"', 'zone = "annex"')], [("cell_m = 0.57", "cell_m = 0.3")]],
    ids=["zone renamed", "scale changed"],
)
def test_robots_are_held_where_keep_outs_would_have_moved_or_gone(run_once, site_file, edits):
    run_once(site_file(), SetKeepOut("lab", ((3, 1),)))
    assert held(run_once(site_file(*edits))) == {"spot-1"}


def test_a_new_robot_is_not_held_when_nothing_was_left_behind(run_once, site_file):
    run_once(site_file(), SetKeepOut("warehouse", ((1, 1),)))
    assert held(run_once(site_file(RENAMED))) == set()


@pytest.fixture(params=["beside", "in the home", "in an older home", "in the home, folder renamed", "link left"])
def renamed_site(request, run_once, site_file, monkeypatch, tmp_path_factory):
    """A site file that was renamed while a forklift was out of service."""
    if "home" not in request.param:
        monkeypatch.delenv("WATCHFLOOR_HOME")
    run_once(old := site_file(), TakeOutOfService("forklift-1", "failed brakes"))
    if "older home" in request.param:
        find_home(old).site_record.unlink()
    if "folder" in request.param:
        return old.parent.rename(tmp_path_factory.mktemp("moved") / "a depot") / old.name
    new = old.rename(old.with_name("depot.toml"))
    if "link" in request.param:
        old.symlink_to(new)
    return new


def command_in(refusal):
    return shlex.split(refusal.split("`")[1])[1:]


def test_a_renamed_site_file_is_refused_until_it_adopts_its_state(renamed_site, cli):
    with pytest.raises(InputError, match="--adopt"):
        LiveStation(find_home(renamed_site), load_site(renamed_site))
    doctor = cli("doctor", "--site", renamed_site)
    assert (doctor.status, "PROBLEM store" in doctor.out, "--adopt" in doctor.out) == (1, True, True)
    refused = cli("report", "--site", renamed_site)
    assert (refused.status, refused.err.count("\n")) == (2, 1)
    assert cli(*command_in(refused.err)).status == 0
    assert "failed brakes" in cli("report", "--site", renamed_site).out
    assert cli(*command_in(refused.err)).status == 2


def test_old_state_that_is_set_aside_is_kept_and_refuses_nobody(renamed_site, cli):
    command = [word.replace("--adopt", "--set-aside") for word in command_in(cli("report", "--site", renamed_site).err)]
    assert Path(cli(*command, "--json").lines[0]["to"], "private", "store.duckdb").exists()
    report = cli("report", "--site", renamed_site)
    assert (report.status, "failed brakes" in report.out) == (0, False)


def test_state_is_taken_from_no_running_station_and_no_living_site(run_once, site_file, cli):
    run_once(old := site_file())
    home, other = find_home(old), shutil.copy(old, old.with_name("other.toml"))
    assert cli("state", "--site", other, "--adopt", home.folder).status == 2
    assert cli("report", "--site", other).status == 0
    with SiteLock(home):
        new = old.rename(old.with_name("depot.toml"))
        assert cli("state", "--site", new, "--adopt", home.folder).status == 1
    assert "records of its own" in cli("state", "--site", other, "--adopt", home.folder).err
    assert home.store.exists()


def test_a_rehearsal_leaves_no_state_that_would_refuse_the_next_site(run_once, site_file, cli, tmp_path_factory):
    folder = shutil.copytree(site_file().parent, tmp_path_factory.mktemp(REHEARSAL_PREFIX), dirs_exist_ok=True)
    run_once(folder / site_file().name)
    shutil.rmtree(folder)
    assert cli("report", "--site", site_file()).status == 0


def killed_with_a_hold(path, start_shift):
    """The store's files as a killed station leaves them, and how long the log was before the hold."""
    (home := find_home(path)).create()
    log = home.store.with_name("store.duckdb.wal")
    with closing(Store(home.store)) as store:
        shift = start_shift(load_site(path), store=store)
        before = log.stat().st_size
        shift.send(TakeOutOfService("forklift-1", "failed brakes"))
        shift.send(Stop("spot-1"))
        files = {file: file.read_bytes() for file in home.private.iterdir()}
    for file, content in files.items():
        file.write_bytes(content)
    return log, before


@pytest.mark.parametrize("first_opened_by", ["doctor", "station"])
@pytest.mark.parametrize("tear", ["cut in an entry", "cut between entries", "zeroed", "gone"])
def test_a_torn_log_is_noticed_and_kept_and_every_robot_starts_on_hold(
    start_shift, run_once, site_file, cli, tear, first_opened_by
):
    log, before = killed_with_a_hold(path := site_file(), start_shift)
    whole = log.read_bytes()
    torn = {"cut in an entry": whole[: before + 30], "cut between entries": whole[:before], "zeroed": b""}.get(tear)
    log.unlink() if torn is None else log.write_bytes(torn)
    if first_opened_by == "doctor":
        for _ in range(2):
            assert "PROBLEM store: the store is not whole" in cli("doctor", "--site", path).out
    shift = run_once(path)
    assert held(shift) == set(shift.station.site.robots)
    assert "are lost" in shift.said("failure")[0]
    (copies,) = log.parent.glob("damaged-*")
    assert torn is None or (copies / log.name).read_bytes() == torn
    assert "Lost from the store" in cli("report", "--site", path).out
    assert "ok      store" in cli("doctor", "--site", path).out


def test_a_killed_station_with_a_whole_log_raises_no_alarm(start_shift, run_once, site_file):
    log, _ = killed_with_a_hold(path := site_file(), start_shift)
    assert (held(run_once(path)), list(log.parent.glob("damaged-*"))) == ({"spot-1"}, [])


def test_a_log_that_cannot_be_checked_counts_as_torn(start_shift, run_once, site_file):
    log, _ = killed_with_a_hold(path := site_file(), start_shift)
    log.with_suffix(".mark").unlink()
    assert len(held(run_once(path))) == 7


def days_of_work(journal, start_s, days):
    journal.write(*(Entry(start_s + day * DAY_S, "asked", "a", f"day {day}") for day in range(days)))
    return start_s + (days - 1) * DAY_S


def test_a_clock_that_is_years_ahead_deletes_nothing_and_does_not_end_retention():
    journal = Journal(store := Store())
    now_s = days_of_work(journal, 1e9, 20)
    journal.write(Entry(now_s + TWO_YEARS_S, "asked", "a", "with the wrong clock"))
    assert prune(store, 30 * DAY_S) == 0
    days_of_work(journal, now_s + DAY_S, 40)
    assert prune(store, 30 * DAY_S) == 21 + 9


def test_records_bear_the_right_time_once_the_clock_has_been_set(start_shift):
    shift = start_shift(unasked=True, clock=SimulatedClock(1.8e9 + TWO_YEARS_S))
    shift.do("courier-1", "turn", direction="left", degrees=10)
    entries = len(shift.journal())
    shift.clock.set_by_s = -TWO_YEARS_S
    shift.send(InjectFault("courier-2", "people"))
    assert shift.do("courier-1", "goto", place="pharmacy").progress == "succeeded"
    assert all(entry.at_s < 1.8e9 + 600 for entry in shift.journal()[entries:])
    assert any("set back by 730 days" in line for line in shift.said("notice"))
    shift.send(ShowHandover())
    report = next(event for event in shift.events if isinstance(event, Handover))
    assert max(report.at_s, report.alerts[0].raised_s) < 1.8e9 + 600


def test_an_alert_shelved_under_a_clock_that_was_ahead_comes_back(start_shift):
    first = start_shift(unasked=True, store=(store := Store()), clock=SimulatedClock(1.8e9 + TWO_YEARS_S))
    first.twin("courier-1").place(battery=15)
    first.run(1)
    first.send(Shelve((first.station.health.board.listed()[0].id,), 5, "on its way"))
    second = start_shift(unasked=True, store=store)
    second.twin("courier-1").place(battery=15)
    second.run(1)
    (alert,) = second.station.health.board.listed()
    assert (alert.state, alert.unanswered_s <= second.clock.now()) == (AlertState.UNACKNOWLEDGED, True)


def test_a_hold_that_a_full_disk_lost_puts_every_robot_on_hold(start_shift, run_once, site_file):
    (home := find_home(path := site_file())).create()
    with closing(Store(home.store)) as store:
        shift = start_shift(load_site(path), store=store)
        with disk_full(overwritable=64):
            shift.send(Stop("spot-1"))
        assert shift.station.journal_writer.fault
    assert len(held(run_once(path))) == 7


def test_a_hazard_stays_on_record_when_its_robot_is_renamed(start_shift, site_file):
    first = start_shift(load_site(site_file()), store=(store := Store()), unasked=True)
    first.send(InjectFault("forklift-1", "smoke"))
    assert first.run_until(lambda: first.agent("forklift-1").hazard, 30)
    second = start_shift(load_site(site_file(RENAMED)), store=store)
    second.send(Resume("bertha"))
    assert "forklift-1 (held for a hazard" in " ".join(second.card.warnings)
