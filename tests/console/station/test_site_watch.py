"""A running station and its changing site file."""

import tomllib
from contextlib import ExitStack, closing

import pytest
import tomlkit

from agents.jobs import Load
from console.cli.drills.player import command_of
from console.protocol import site_edits as edits
from console.protocol.events import SiteChanged
from console.protocol.requests import Confirm, Decline, Resume, SetKeepOut, Stop, TakeOutOfService
from console.station.understanding import understanding_for
from memory.figures.table import Scope
from memory.store import Store
from robots.core.recording import Level
from robots.loader.site import load_site
from robots.site.changes import changes
from tests.support.edited_yard import EditedYard, written_site
from tests.support.emulated_floor import EmulatedFloor
from tests.support.polling import eventually

FLOOR = """
    a1.........b
    .####.####..
    c2.........d
"""
MEASURED = "image: yard.pgm\nresolution: 0.5\norigin: [3, 4, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"
ROUND = "version: 1\nname: round\nsummary: Go round\nphrases: [do the round]\nsteps: [{do: goto, with: {place: b}}]\n"
SLOWER, FASTER = ("speed_m_s = 1.0", "speed_m_s = 0.4"), ("speed_m_s = 1.0", "speed_m_s = 1.4")
THIRD = '\n[robots.r3]\nkind = "delivery"\ndriver = "sim"\nzone = "yard"\nstart = [1, 11]\n'
SECOND = '[robots.r2]\nkind = "delivery"\ndriver = "sim"\nzone = "yard"\nstart = [2, 1]\n'


@pytest.fixture
def start(site, tmp_path):
    def started(*, own_parser=False, **options):
        path = written_site(tmp_path, FLOOR, **options)
        parser = None if own_parser else understanding_for(site)
        return stack.enter_context(EditedYard(path, unasked=True, understanding=parser))

    with ExitStack() as stack:
        yield started


@pytest.fixture
def yard(start):
    return start()


def test_a_lower_speed_slows_a_robot_under_way_and_its_load_arrives(yard):
    (job,) = yard.add("ab", robot="r1")
    yard.until(lambda: yard.job(job).load is Load.ABOARD)
    assert yard.top_speed("r1", 3) == 1.0
    yard.rewrite(SLOWER)
    assert yard.top_speed("r1", 5) == 0.4 and yard.card is None
    assert yard.finish() == [("done", "r1")] and [c.load_change for _, c in yard.sent if c.load_change] == [1, -1]
    assert "r1, r2: speed_m_s 1 → 0.4." in yard.journal("site")[-1].text


def test_a_lower_limit_ends_a_move_and_a_card_that_went_by_the_old_one(yard):
    work = yard.go("r1", "move", direction="forward", meters=8)
    yard.order("r2", "goto", place="d")
    card = yard.card.id
    yard.rewrite(SLOWER)
    assert work.progress == "cancelled" and not yard.twin("r1").body.moving
    assert yard.card is None and f"Proposal {card} is withdrawn" in yard.said("notice")[-1]


def test_a_higher_speed_waits_for_a_yes_to_the_newest_card(yard):
    yard.rewrite(FASTER)
    first = yard.card
    assert first.steps == ("r1, r2: speed_m_s 1 → 1.4.",) == yard.status.unconfirmed
    yard.rewrite(append="# a comment changes nothing\n")
    assert yard.card.id == first.id
    yard.rewrite(("speed_m_s = 1.4", "speed_m_s = 1.5"))
    yard.run(1.1)
    yard.send(Confirm(first.id))
    yard.run(0.2)
    assert yard.agent("r1").robot.limits.speed_m_s == 1.0
    yard.accept()
    assert yard.agent("r1").robot.limits.speed_m_s == 1.5 and yard.status == edits.SiteStatus()
    assert yard.journal("site")[-1].who == "supervisor"


def test_a_no_keeps_only_what_is_stricter_and_the_card_can_be_brought_back(yard):
    yard.rewrite((FASTER[0], f"{FASTER[1]}\nlow_battery = 40"))
    yard.send(Decline(yard.card.id))
    yard.run(3)
    limits = yard.agent("r1").robot.limits
    assert (limits.speed_m_s, limits.low_battery, yard.card) == (1.0, 40, None)
    assert "differs from its site file" in yard.said("notice")[-1] and yard.status.unconfirmed
    yard.say("review the site file")
    yard.accept()
    assert yard.agent("r1").robot.limits.speed_m_s == 1.4


@pytest.mark.parametrize("damage", [lambda path: path.write_text("[limits\n"), lambda path: path.unlink()])
def test_a_bad_or_missing_file_changes_nothing_and_is_told_once(yard, damage):
    running, text = yard.station.site, yard.path.read_text()
    damage(yard.path)
    yard.run(12)
    assert yard.station.site is running and len(yard.said("failure")) == 1 and yard.status.error
    yard.edit(edits.AddPlace("yard", "e", (0, 5)))
    assert "has a mistake" in yard.said("refusal")[-1]
    yard.path.write_text(text)
    yard.run(1)
    assert yard.status == edits.SiteStatus() and yard.station.site is running


def test_half_a_file_is_not_taken_for_a_removed_approval(yard):
    text = yard.path.read_text()
    approvals, rest = text[text.index("approvals") : text.index("[limits]")], text[text.index("[limits]") :]
    head = text.removesuffix(approvals + rest) + rest
    for written in range(1, 10):
        yard.path.write_text(head + "#" * written)
        yard.run(0.2)
    yard.path.write_text(text)
    yard.run(1)
    assert yard.station.site.approvals and not yard.journal("site")


def test_a_copy_that_stalls_at_the_end_of_a_table_changes_nothing(start):
    yard = start(approvals=())
    yard.run(1)
    running, text = yard.station.site, yard.path.read_text()
    yard.path.write_text(text.removesuffix(SECOND)[:-1])
    yard.run(2.5)
    yard.path.write_text(text)
    yard.run(1)
    assert yard.station.site is running and not yard.journal("proposed")


def test_jobs_under_a_narrowed_approval_stop_until_a_person_says_yes(yard):
    jobs = yard.add("ab", "cd", "ba")
    yard.until(lambda: yard.job(jobs[0]).load is Load.ABOARD)
    yard.rewrite(('"deliver", "goto"', '"goto"'))
    yard.run(0.5)
    assert {yard.job(n).state for n in jobs} == {"suspended"} and not yard.twin("r1").body.moving
    assert yard.job(yard.add("ab")[0]).state == "proposed"
    yard.accept()
    yard.until(lambda: {yard.job(n).state for n in jobs} == {"done"})


def test_a_new_obstacle_turns_a_driving_robot_round_and_a_removed_one_needs_a_yes(yard):
    work, cells = yard.go("r1", "goto", place="b"), set()
    yard.run(1)
    yard.rewrite(("............\n.####.", "........#...\n.###.."), file="yard.txt")
    assert yard.card.steps == ("yard: 1 cell is no longer blocked.",)
    yard.until(lambda: cells.add(yard.twin("r1").body.cell) or work.progress == "succeeded")
    assert not {(0, 8), (1, 4)} & cells and (2, 8) in cells


def test_a_silent_robot_keeps_its_floor_when_the_floor_is_rebuilt(yard):
    yard.go("r1", "goto", place="b")
    yard.run(2)
    yard.twin("r1").set(connected=False)
    yard.run(4)
    held = yard.station.traffic.zones["yard"].floor.reservations.held("r1")
    yard.rewrite(("cell_m = 1.0", "cell_m = 1.0\nclearance_m = 0.2"))
    floor = yard.station.traffic.zones["yard"].floor
    assert floor.zone.clearance_m == 0.2 and len(held) > 1 and floor.reservations.held("r1") >= held


def test_a_moved_place_needs_a_new_yes_for_a_persons_job_and_a_removed_one_fails_its_jobs(yard):
    work = yard.go("r1", "goto", place="b")
    (later,) = yard.add("cd", in_s=3600)
    yard.rewrite(("b = [0, 11]", "b = [0, 9]"), ("d = [2, 11]\n", ""))
    yard.accept()
    (job,) = work.jobs
    assert (yard.job(job).state, yard.card.why) == ("suspended", "b has been moved.")
    assert (yard.job(later).state, str(yard.job(later).reason)) == ("failed", "d has left the site file.")
    yard.accept()
    yard.finish()
    assert yard.twin("r1").body.cell == (0, 9)


def test_a_robot_joins_and_one_leaves_whose_job_goes_to_another(start):
    yard = start(own_parser=True)
    yard.send(TakeOutOfService("r1", "a wheel"))
    (job,), (own,) = yard.add("dc"), yard.add("ab", robot="r2", in_s=3600)
    yard.run(1)
    assert yard.job(job).robot == "r2"
    yard.rewrite((SECOND, ""), append=THIRD)
    yard.accept()
    yard.run(1)
    assert list(yard.station.fleet.agents) == ["r1", "r3"] and yard.agent("r1").out_of_service
    assert (yard.job(job).state, yard.job(job).robots, yard.job(own).state) == ("waiting", ("r1",), "failed")
    assert yard.say("r3 go to a").kind == "proposal"
    work = yard.confirm().work
    yard.until(lambda: work.progress == "succeeded")
    yard.send(Stop())
    assert yard.agent("r3").link.held
    assert "r3" in next(event for event in yard.events if isinstance(event, SiteChanged)).welcome.vocabulary


def test_holds_hazards_and_closed_areas_outlast_another_map(yard):
    yard.send(SetKeepOut("yard", ((0, 7),), reason="a spill"))
    yard.twin("r2").log(Level.ERROR, "monitor", "robot has fallen")
    yard.run(1)
    (job,) = yard.add("ab", robot="r1")
    yard.run(2)
    yard.rewrite(append="\n............", file="yard.txt")
    yard.send(edits.ReviewSite())
    assert "another map" in yard.card.steps[0]
    yard.accept()
    yard.run(2)
    assert yard.zone.grid.rows == 4 and yard.agent("r2").hazard == "robot has fallen"
    assert yard.agent("r1").link.held and yard.job(job).state == "suspended"
    assert "a spill" in {area.reason for area in yard.station.fleet_update().closed_areas}
    yard.send(Resume("r1"))
    assert "the map of yard has changed" in yard.card.warnings[0]


def test_what_only_a_start_reads_is_named_and_a_read_only_console_may_ask(yard):
    answers = []
    watcher = yard.consoles.attach("doctor", answers.append, readonly=True)
    yard.path.write_text(yard.path.read_text() + "\n[station]\nkeep_days = 30\n")
    watcher.send(edits.CompareSite())
    watcher.send(edits.AddPlace("yard", "e", (0, 5)))
    yard.run(0.6)
    assert edits.SiteStatus(after_restart=("station.keep_days",)) in answers
    assert "wait for a restart: station.keep_days" in yard.said("notice")[-1] and "e" not in yard.zone.places


def test_an_operators_new_place_needs_no_yes_but_a_charger_does(yard):
    yard.rewrite(FASTER)
    yard.send(Decline(yard.card.id))
    yard.go("r1", "goto", cell=[0, 3])
    yard.run(4)
    yard.edit(edits.AddPlace("yard", "Dock 2", robot="r1"))
    place = yard.zone.places["Dock 2"]
    assert (place.cell, place.heading_deg, yard.card) == ((0, 3), 0.0, None)
    assert yard.agent("r1").robot.limits.speed_m_s == 1.0
    assert [entry.who for entry in yard.journal("site")] == ["supervisor"] * 2
    yard.edit(charger := edits.SetPlaceUse("yard", "dock 2", "charger"))
    assert "other changes wait for theirs" in yard.said("refusal")[-1]
    yard.rewrite(FASTER[::-1])
    yard.edit(charger)
    assert "yard: Dock 2 becomes a charger." in yard.card.steps and not load_site(yard.path).zones["yard"].chargers
    yard.accept()
    assert yard.zone.chargers == ("Dock 2",) == load_site(yard.path).zones["yard"].chargers


@pytest.mark.parametrize("answer", [lambda yard: yard.send(Decline(yard.card.id)), lambda yard: yard.run(121)])
def test_an_edit_that_gets_no_yes_is_never_written(start, answer):
    yard = start(slow=[{"from": [0, 3], "to": [0, 5], "speed_m_s": 0.2}])
    before = yard.path.read_bytes()
    yard.edit(edits.RemoveStretch("yard", (0, 4)))
    answer(yard)
    yard.run(0.2)
    assert yard.path.read_bytes() == before and yard.status == edits.SiteStatus() and yard.card is None
    assert yard.said("notice")[-1] == "Not confirmed, so not written: remove the stretch at (0,4)."


def test_an_edits_card_comes_to_the_front_and_its_yes_covers_only_what_it_showed(start):
    yard = start(slow=[{"from": [0, 3], "to": [0, 4], "speed_m_s": 0.2}])
    yard.edit(edits.RemoveStretch("yard", (0, 4)))
    yard.edit(edits.AddPlace("yard", "e", (0, 7), use="parking"))
    assert yard.card.steps == ("yard: e is added at (0,7).", "yard: e becomes parking.")
    yard.accept()
    assert yard.zone.parking == ("e",) and yard.card.steps == ("yard: 2 cells are faster.",)
    yard.rewrite(("to = [0, 4]", "to = [0, 6]"))
    yard.accept()
    assert len(yard.zone.speed_limits_m_s) == 4 and yard.card.steps == ("yard: 4 cells are faster.",)
    yard.rewrite(append=THIRD)
    yard.accept()
    assert "other changes wait" in yard.said("refusal")[-1] and "r3" not in yard.station.site.robots
    assert load_site(yard.path).zones["yard"].speed_limits_m_s


def test_an_edit_that_cuts_a_place_off_says_so_once(yard):
    yard.edit(edits.MarkOneWay("yard", (1, 6), (1, 7), 3))
    yard.edit(edits.MarkSlow("yard", (0, 3), (0, 5), 0.3))
    (told,) = yard.said("failure")
    assert "no route leads back from b, d. A one-way stretch bars the way" in told


def test_a_card_names_the_jobs_and_loads_that_a_removal_would_strand(yard):
    (laden,), (later,) = yard.add("ab", robot="r1"), yard.add("cb", in_s=600)
    yard.until(lambda: yard.job(laden).load is Load.ABOARD)
    yard.edit(edits.RemovePlace("yard", "b"))
    fates = ("Jobs that would fail: #2.", "Jobs that would be suspended: #1.", "Loads that would stay aboard: r1 (#1).")
    assert yard.card.steps[1:] == fates
    yard.accept()
    assert (yard.job(laden).state, yard.job(later).state) == ("suspended", "failed")
    assert "Job 1 is suspended, with its load on r1" in yard.said("notice")[-1]
    yard.rewrite((SECOND.replace("r2", "r1").replace("[2, 1]", "[0, 1]"), ""))
    yard.run(3)
    assert yard.card.steps[-2:] == ("Jobs that would fail: #1.", fates[2])
    yard.accept()
    assert str(yard.job(laden).reason).endswith("Loads aboard: r1.")


def test_a_skill_that_goes_with_no_yes_takes_no_job_with_it(yard):
    (job,) = yard.add("ab", robot="r1", in_s=10)
    yard.rewrite(narrowed := ("[robots.r1]\n", '[robots.r1]\nskills = ["goto"]\n'))
    assert (yard.job(job).state, str(yard.job(job).reason)) == ("suspended", "r1 lacks the skill `deliver`.")
    yard.rewrite(narrowed[::-1])
    yard.accept()
    yard.send(Resume())
    yard.accept()
    assert yard.finish() == [("done", "r1")]


def test_a_mission_keeps_its_places_and_is_noticed_when_it_comes_back(start, tmp_path):
    (tmp_path / "missions").mkdir()
    (mission := tmp_path / "missions" / "round.yaml").write_text(ROUND)
    yard = start(top={"missions": "missions"})
    yard.edit(edits.RenamePlace("yard", "b", "Line 1"))
    assert "that would break round.yaml" in yard.said("refusal")[-1]
    mission.unlink()
    yard.run(1)
    assert "round" not in yard.agent("r1").robot.skills
    mission.write_text(ROUND)
    yard.run(1)
    assert yard.card.steps == ("r1, r2: gains the skill round.",)


def test_a_card_gives_each_setting_and_every_skill_but_no_secret(yard):
    skills = "clear_costmap, play_audio, relocalize, reset_controllers, reset_sensors, retry_mission, turn"
    alerts = '\n[alerts]\nstuck_s = 300\nwebhook_url = "https://chat.example/hook/T0KEN"\n'
    yard.rewrite(('"deliver", "goto"', str(["deliver", "goto", *skills.split(", ")])[1:-1]), append=alerts)
    assert yard.card.steps == (f"The standing approval “scripts” also covers {skills}.", "alerts.stuck_s: 15 → 300.")
    # A simulated station has no webhook.
    assert changes(yard.station.site, load_site(yard.path))[-1].text == "alerts.webhook_url: none → chat.example/…."


def test_a_closed_area_stays_on_its_floor_when_the_cells_change(site, tmp_path):
    def closed(yard):
        return yard.station.fleet.keep_outs.cells["yard"]

    (tmp_path / "yard.pgm").write_bytes(b"P5 24 8 255\n" + b"\xfe" * 192)
    (tmp_path / "yard.yaml").write_text(MEASURED)
    path = written_site(tmp_path, FLOOR, map="yard.yaml", slow=[{"from": [0, 0], "to": [0, 11], "speed_m_s": 0.2}])
    with closing(Store()) as store:
        options = {"store": store, "understanding": understanding_for(site)}
        with EditedYard(path, **options) as yard:
            yard.send(SetKeepOut("yard", ((1, 7),), reason="a spill"))
            yard.rewrite(("cell_m = 1.0", "cell_m = 0.5"))
            assert {"yard: the slow floor shrinks from 12 to 3 m².", "yard: b moves by 5.8 m."} < set(yard.card.steps)
            yard.accept()
            assert closed(yard) == {(2, 14), (2, 15), (3, 14), (3, 15)}
        with EditedYard(path, **options) as yard:
            assert closed(yard) == {(2, 14), (2, 15), (3, 14), (3, 15)}


@pytest.mark.full
def test_the_floor_of_a_real_robot_that_is_removed_stays_closed(tmp_path, monkeypatch):
    with ExitStack() as stack:
        floor = EmulatedFloor(stack, tmp_path, monkeypatch.setenv, FLOOR, {"r1": ("ros", {}), "r2": ("ros", {})})
        eventually(lambda: floor.held("r2"))
        tables = tomllib.loads(floor.site_file.read_text())
        del tables["robots"]["r2"]
        floor.site_file.write_text(tomlkit.dumps(tables))

        def say_yes(station):
            for session in floor.shift.live.consoles.sessions:
                if card := session.dialogue.proposal:
                    session.send(Confirm(card.id) if card.intent.site_changes else Decline(card.id))
            return "r2" not in station.site.robots

        eventually(lambda: floor.on_loop(say_yes))
        (area,) = floor.on_loop(lambda station: station.fleet_update().closed_areas)
        assert (2, 1) in area.cells and area.reason == "r2 stood here when it left the site file"


def test_a_rename_follows_through_to_running_waiting_and_shared_jobs(yard):
    work, (later,) = yard.begin("ab", "cb", "db"), yard.add("ba", in_s=60)
    yard.run(3)
    yard.edit(edits.RenamePlace("yard", "b", "Line 1"))
    assert yard.card is None and "Line 1" in str(yard.job(later).title)
    assert [state for state, _ in yard.finish()] == ["done"] * 4 and work.progress == "succeeded"


def test_moving_a_place_needs_a_card_only_while_a_job_names_it(yard):
    yard.add("ab", in_s=60)
    yard.edit(edits.MovePlace("yard", "d", (2, 9)))
    assert (yard.zone.places["d"].cell, yard.card) == ((2, 9), None)
    yard.edit(edits.MovePlace("yard", "b", (0, 9)))
    assert (yard.zone.places["b"].cell, yard.card.steps) == ((0, 11), ("yard: b moves from (0,11) to (0,9).",))


def test_a_stretch_applies_at_once_and_goes_after_a_yes(yard):
    yard.edit(edits.MarkSlow("yard", (0, 3), (0, 5), 0.3))
    yard.edit(edits.MarkOneWay("yard", (2, 2), (2, 4)))
    assert (yard.zone.speed_limits_m_s[0, 4], yard.zone.one_way[2, 3], yard.card) == (0.3, (0, 1), None)
    yard.edit(edits.RemoveStretch("yard", (0, 4)))
    assert yard.zone.speed_limits_m_s
    yard.accept()
    assert not yard.zone.speed_limits_m_s and yard.zone.one_way


@pytest.mark.parametrize(
    ("request_", "why"),
    [
        (edits.AddPlace("yard", "e", (1, 1)), "is an obstacle"),
        (edits.AddPlace("yard", "A", (0, 5)), "already names"),
        (edits.AddPlace("yard", "e", (9, 9)), "off the map"),
        (edits.AddPlace("yard", 'e" = 1\n[x', (0, 5)), "not a usable name"),
        (edits.AddPlace("yard", "Halt", (0, 5)), "would be a stop"),
        (edits.RenamePlace("yard", "a", "R2"), "names the robot r2"),
        (edits.AddPlace("hall", "e", (0, 5)), "no zone"),
        (edits.AddPlace("yard", "e", robot="r9"), "a robot that is in yard"),
        (edits.RenamePlace("yard", "a", "b"), "already names"),
        (edits.RemovePlace("yard", "q"), "no place"),
        (edits.MarkSlow("yard", (0, 1), (0, 2), float("nan")), "must be numbers"),
        (edits.RemoveStretch("yard", (0, 4)), "no such stretch"),
    ],
)
def test_a_bad_edit_is_refused_and_writes_nothing(yard, request_, why):
    before = yard.path.read_bytes()
    yard.edit(request_)
    assert why in yard.said("refusal")[-1] and yard.path.read_bytes() == before


def test_sentences_save_a_place_and_close_it_for_a_time(start):
    yard = start(own_parser=True)
    assert command_of(yard.say("save where r2 is as Dock 2")) == {
        "name": "save_place",
        "args": {"robot": "r2", "name": "Dock 2"},
    }
    assert yard.zone.places["Dock 2"].cell == (2, 1)
    assert command_of(yard.say("close dock 2 for 10 minutes"))["args"] == {"place": "Dock 2", "for_s": 600}
    yard.say("close (0,5) to (0,6) for half an hour because of a spill")
    assert command_of(yard.say("open Dock 2"))["name"] == "open_area"
    ((cells, reason, until_s),) = [(a.cells, a.reason, a.until_s) for a in yard.station.fleet_update().closed_areas]
    assert (cells, reason, until_s) == (((0, 5), (0, 6)), "a spill", yard.clock.now() + 1800)


def test_a_guest_cannot_edit_and_the_demo_is_never_written(yard, shift):
    told = []
    yard.consoles.attach("guest", told.append, guest=True).send(edits.AddPlace("yard", "e", (0, 5)))
    yard.run(0.2)
    assert any("own account" in getattr(event, "text", "") for event in told) and "e" not in yard.zone.places
    shift.send(edits.AddPlace("lab", "e", (0, 1)))
    assert "`watchfloor init`" in shift.said("refusal")[-1]


def test_robots_keep_their_jobs_when_a_limit_is_lowered(start):
    yard = start()
    yard.add("bd", "db", "bd", "db", "bd")
    yard.run(3)
    running = {job.id: (job.robot, job.started_s) for job in yard.board.open.values() if job.state == "running"}
    yard.add("ac", "ca", priority="high")
    yard.rewrite(SLOWER)
    assert {job.id: (job.robot, job.started_s) for job in yard.board.open.values() if job.robot} == running
    assert len(running) == 2 and yard.top_speed("r1", 2) <= 0.4


def test_the_figures_of_a_place_follow_its_new_name(start):
    yard = start()
    yard.add("ab")
    yard.finish()
    yard.rewrite(("b = [", "bay = ["))
    if yard.card:
        yard.accept()
    jobs, used = (
        yard.station.history.figure(name, Scope(place="bay")).records()[0] for name in ("jobs", "utilisation")
    )
    assert (jobs["done"], used["working_s"] > 2) == (1, True)


def test_a_skill_is_taken_away_at_once_also_from_a_robot_that_waits_to_be_replaced(start):
    yard = start()
    yard.rewrite(("[robots.r1]\n", '[robots.r1]\nskills = ["goto"]\n'), ("cell_m = 1.0", "cell_m = 1.25"))
    assert yard.card and "deliver" not in yard.agent("r1").robot.skills
