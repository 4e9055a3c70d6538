import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.incidents.analysis import CAUSES
from agents.incidents.analyst.templates import MAX_TEMPLATES
from robots.core.recording import Level, LogRecord, Recording
from robots.logs.read import read_recording
from robots.sim.faults import known_faults, written

DATA = Path(__file__).parents[3] / "data" / "incidents"
CASES = [json.loads(line) for line in (DATA / "labels.jsonl").read_text().splitlines()]
WORDINGS = [line.split("\t") for line in (DATA / "wordings.tsv").read_text().splitlines()]
SIMULATED = {
    "people": "obstruction",
    "localization": "localization",
    "controller": "drive_fault",
    "sensor": "sensor_fault",
    "link": "network",
}
ALERT = "navigation aborted, needs help"


def simulated(*lines, seed=0):
    random = Random(seed)
    return Recording("twin", [written(line, float(n), random) for n, line in enumerate(lines)])


def scripts(name):
    return known_faults()[name].scripts


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_reported_incident_gets_its_cause_and_cites_its_own_lines(analyst, case):
    recording = read_recording(DATA / case["file"])
    analysis = analyst.analyse(recording)
    assert analysis.cause in (case["cause"], *case["also_ok"])
    if case["cause"] != "none":
        assert any(case["evidence"] in item.message for item in analysis.evidence[:3])
        assert analysis.evidence[0].message in {record.message for record in recording.records}


@pytest.mark.parametrize(("cause", "level", "source", "message"), WORDINGS)
def test_one_repeated_line(analyst, log, cause, level, source, message):
    line = f"{level} {source.replace(' ', '_') or '-'} {message}"
    assert analyst.analyse(log(line, line, line)).cause == cause


@pytest.mark.parametrize("name", SIMULATED)
def test_each_simulated_fault_is_found_alone_and_signed_the_same_each_time(analyst, name):
    for script in scripts(name):
        brief = analyst.analyse(simulated(*script.onset, *script.repeat), ALERT)
        long = analyst.analyse(simulated(*script.onset, *script.repeat * 30, seed=1), ALERT)
        assert (brief.cause, brief.contributing) == (long.cause, long.contributing) == (SIMULATED[name], ())
        assert brief.confidence >= 0.8
        assert brief.signature == long.signature != ()


@pytest.mark.parametrize("crowd", scripts("people"))
@pytest.mark.parametrize("controller", scripts("controller"))
def test_a_dead_controller_in_a_crowd_is_two_faults_in_either_order(analyst, crowd, controller):
    for lines in (crowd.onset + controller.onset, controller.onset + crowd.onset):
        analysis = analyst.analyse(simulated(*lines), ALERT)
        assert (analysis.cause, analysis.contributing) == ("drive_fault", ("obstruction",))


@pytest.mark.parametrize("earlier", SIMULATED)
@pytest.mark.parametrize("later", SIMULATED)
def test_a_fault_that_was_cleared_is_not_blamed_for_the_next(analyst, earlier, later):
    for before in scripts(earlier):
        analysis = analyst.analyse(simulated(*before.onset, *before.cleared, *scripts(later)[0].onset), ALERT)
        assert (analysis.cause, analysis.contributing) == (SIMULATED[later], ())


def test_what_came_first_decides_between_causes_that_can_bring_each_other_about(analyst, log):
    stop, drive = "ERROR safety Emergency stop triggered", "ERROR base Motor controller fault"
    assert analyst.analyse(log(stop, drive)).cause == "emergency_stop"
    assert analyst.analyse(log(drive, stop)).cause == "drive_fault"


def test_a_driver_that_exits_is_a_symptom_but_a_segfault_alone_is_a_crash(analyst, log):
    died = "ERROR lidar_node process has died [pid 7, exit code {}, cmd lidar_node]."
    analysis = analyst.analyse(log("ERROR lidar_node Failed to open port /dev/ttyUSB0", died.format(255)))
    assert (analysis.cause, analysis.contributing) == ("sensor_fault", ())
    assert analyst.analyse(log(died.format(-11))).cause == "software_crash"
    assert analyst.analyse(log("WARN launch user interrupted with ctrl-c (SIGINT)", died.format(-11))).cause == "none"


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("std::bad_alloc", "overload"),
        ("connect: Network is unreachable", "network"),
        ("open: No such file or directory", "sensor_fault"),
        ("map::at", "software_crash"),
    ],
)
def test_an_abort_is_put_down_to_the_reason_that_follows_it(analyst, log, reason, cause):
    recording = log(
        "ERROR lidar_node terminate called after throwing an instance of 'std::exception'",
        f"ERROR lidar_node what():  {reason}",
        "ERROR lidar_node process has died [pid 7, exit code -6, cmd lidar_node].",
    )
    analysis = analyst.analyse(recording)
    assert analysis.cause == cause
    assert any(reason in item.message for item in analysis.evidence[:3])


def test_symptoms_and_the_timeline_are_set_apart_from_the_cause(analyst):
    analysis = analyst.analyse(simulated(*scripts("controller")[0].onset), ALERT)
    assert [item.message for item in analysis.symptoms] == ["Failed to make progress"]
    assert (analysis.timeline[0].message, analysis.timeline[0].count) == ("front controller: no reply", 3)
    assert "front controller: no reply ×3" in analysis.tools[0].result


@pytest.mark.parametrize(("started", "cause"), [("rplidarNode", "sensor_fault"), ("roboclaw_node", "drive_fault")])
def test_a_bare_port_error_belongs_to_the_device_of_the_lines_around(analyst, log, started, cause):
    recording = log(f"INFO {started} started with pid [9]", "ERROR - Could not open port /dev/ttyUSB0")
    assert analyst.analyse(recording).cause == cause


def test_a_flag_that_is_raised_later_is_seen_though_its_lines_fold_together(analyst, log):
    analysis = analyst.analyse(log(*["INFO base estop: 0"] * 5, *["INFO base estop: 1"] * 3))
    assert (analysis.cause, analysis.evidence[0].message) == ("emergency_stop", "estop: 1")


def test_a_raised_flag_among_a_statuss_values_counts(analyst):
    values = (("Timeout", "False"), ("Emergency Stop", "True"))
    status = LogRecord(0.0, Level.WARN, "safety_status", "Safety System Warning", values)
    assert analyst.analyse(Recording("bag", statuses=[status])).cause == "emergency_stop"


def test_a_stamp_that_stopped_is_no_clock_fault_but_one_that_stays_behind_is(analyst, log):
    line = "WARN - Costmap2DROS transform timeout. Current time: {}, global_pose stamp: {}, tolerance: 0.5"
    assert analyst.analyse(log(*(line.format(500.0 + n, 400.0 + n) for n in range(5)))).cause == "clock"
    assert analyst.analyse(log(*(line.format(500.0 + n, 400.0) for n in range(5)))).cause != "clock"


def test_a_passing_trouble_is_forgiven_only_if_the_run_ends_well(analyst, log):
    trouble = ["WARN controller_server RegulatedPurePursuitController detected collision ahead!"] * 2
    assert analyst.analyse(log(*trouble, "INFO bt_navigator Goal succeeded")).cause == "none"
    assert analyst.analyse(log("INFO bt_navigator Goal succeeded", *trouble)).cause == "obstruction"


def test_thin_evidence_is_unknown_and_says_where_to_look(analyst, log):
    analysis = analyst.analyse(log("ERROR tray_lift Sequence 12 ended early", "ERROR bt_navigator Goal failed"))
    assert (analysis.cause, analysis.evidence[0].source) == ("unknown", "tray_lift")
    assert analysis.confidence < 0.5
    assert "tray_lift" in analysis.look_at[0]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Remaining energy does not suffice to carry on", "power"),
        ("The passage is narrower than the vehicle", "obstruction"),
        ("Alignment residual keeps rising against the submap", "localization"),
    ],
)
def test_words_that_no_phrase_holds_give_a_doubtful_guess(analyst, log, message, cause):
    analysis = analyst.analyse(log(f"ERROR app {message}"))
    assert (analysis.cause, analysis.evidence[0].message) == (cause, message)
    assert analysis.confidence < 0.6


def test_a_rough_start_is_forgiven_unless_the_trouble_returns(analyst, log):
    rough, ready = "ERROR commander Preflight Fail: Compass 0 missing", "INFO commander Ready for takeoff!"
    assert analyst.analyse(log(rough, ready)).cause == "none"
    assert analyst.analyse(log(rough, ready, rough)).cause == "sensor_fault"


def test_a_landing_does_not_make_good_the_fault_that_forced_it(analyst, log):
    recording = log("WARN commander Failsafe: no global position", "INFO commander Landing detected")
    assert analyst.analyse(recording).cause == "localization"


def test_good_news_mends_only_its_own_source(analyst, log):
    warning = "WARN lidar read timeout"
    assert analyst.analyse(log(warning, "INFO lidar Started successfully")).cause == "none"
    assert analyst.analyse(log(warning, "INFO lift Started successfully")).cause == "sensor_fault"


def test_a_serious_rival_that_came_first_leaves_doubt(analyst, log):
    crash = "ERROR planner process has died [pid 7, exit code -11, cmd planner]."
    assert analyst.analyse(log(crash)).confidence >= 0.8
    analysis = analyst.analyse(log(*["WARN controller Collision ahead"] * 3, crash))
    assert (analysis.cause, analysis.confidence < 0.8) == ("software_crash", True)


def test_a_tracebacks_frames_name_the_device(analyst, log):
    frame = 'DEBUG - File "/usr/lib/python3/site-packages/{}/port.py", line 3, in read'
    for package, cause in (("dynamixel_sdk", "drive_fault"), ("rplidar", "sensor_fault")):
        recording = log(frame.format(package), "ERROR - OSError: [Errno 5] Input/output error")
        assert analyst.analyse(recording).cause == cause


def test_text_that_may_be_no_log_is_never_healthy(analyst, tmp_path):
    (path := tmp_path / "odd").write_text("slot 1  spare  4410\nslot 2  spare  4411\n")
    recording = read_recording(path)
    assert "may not be a log" in recording.notices[0]
    assert analyst.analyse(recording).cause == "unknown"


def test_a_vague_sign_gives_a_doubtful_cause(analyst, log):
    analysis = analyst.analyse(log("ERROR controller_server Failed to make progress"))
    assert analysis.cause == "obstruction"
    assert analysis.confidence < 0.7
    assert analysis.look_at


@pytest.mark.parametrize(
    ("alert", "lines", "cause"),
    [
        (ALERT, [], "unknown"),
        (ALERT, ["INFO bt_navigator Goal succeeded"], "unknown"),
        ("no data for 3 s", ["INFO controller_server Passing new path to controller."], "network"),
        ("no data for 3 s", ["ERROR bms Battery critical, shutting down"], "power"),
        ("emergency stop pressed", [], "emergency_stop"),
    ],
)
def test_an_alert_is_evidence_and_rules_out_health(analyst, log, alert, lines, cause):
    assert analyst.analyse(log(*lines), alert).cause == cause


def test_one_telling_line_is_found_among_more_kinds_of_line_than_are_read(analyst, log):
    random = Random(0)
    chatter = [f"INFO fleet Accepted order {random.getrandbits(128):x}" for _ in range(3 * MAX_TEMPLATES)]
    assert analyst.analyse(log("INFO kernel Under-voltage detected!", *chatter)).cause == "power"


def test_threads_that_share_an_analyst_get_the_same_answers(analyst):
    recordings = [simulated(*script.onset) for name in SIMULATED for script in scripts(name)] * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(analyst.analyse, recordings)) == list(map(analyst.analyse, recordings))


FRAGMENTS = [*(word for *_, message in WORDINGS for word in message.split()), "1e999", "nan", "\ud800", "\n", ""]
RECORDS = st.builds(
    LogRecord,
    st.none() | st.floats(0, 2e9),
    st.sampled_from(Level),
    st.sampled_from(["", "lidar", "base"]),
    st.lists(st.sampled_from(FRAGMENTS), max_size=12).map(" ".join) | st.text(),
)


@given(st.lists(RECORDS, max_size=8), st.sampled_from(["", ALERT]))
@pytest.mark.slow
def test_any_lines_get_an_answer_that_cites_only_them(analyst, records, alert):
    analysis = analyst.analyse(Recording("any", records), alert)
    assert analysis.cause in CAUSES
    assert 0 < analysis.confidence < 1
    assert not (alert and analysis.cause == "none")
    assert {item.message for item in analysis.evidence} <= {alert, *(record.message for record in records)}
