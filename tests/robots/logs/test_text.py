import bz2
import gzip
import io
import json
import lzma
import pickle
import random
import sys
from datetime import datetime
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from backends.errors import InputError
from robots.core.recording import Level
from robots.logs import limits
from robots.logs.read import read_recording

T = 1722321296
"""2024-07-30 06:34:56 UTC."""
ROS2 = f"[WARN] [{T}.500000000] [amcl]: no scan"
LOG = "".join(f"[amcl-1] [INFO] [{T + n}.000000000] [amcl]: naïve line {n}\n" for n in range(300))
TRACEBACK = """Traceback (most recent call last):
  File "/home/a/fly.py", line 3, in <module>
    raise TimeoutError("never happened")
djitellopy.tello.TelloException: error No valid imu
"""
DIAGNOSTICS = f"""header:
  stamp:
    sec: {T}
    nanosec: 500000000
status:
- level: "\\x02"
  name: 'base: motors'
  message: Motors too hot, and this message is
    folded
  hardware_id: ''
  values:
  - key: Left Motor Temp (C)
    value: '86.7'
  - key: Temp limit (C)
    value: '80'
- level: "\\0"
  name: safety
  message: OK
  values:
  - key: Emergency Stop
    value: 'False'
---
"""


def messages(recording):
    return [record.message for record in recording.records]


@pytest.mark.parametrize(
    ("line", "level", "source", "at_s"),
    [
        (ROS2, "WARN", "amcl", T + 0.5),
        (f"[nav-2] \x1b[33m{ROS2}\x1b[0m", "WARN", "amcl", T + 0.5),
        (f"[nav-2] ^[[33m{ROS2}^[[0m", "WARN", "amcl", T + 0.5),
        (f"yard_nav-1  | 7: [nav-2] {ROS2}", "WARN", "amcl", T + 0.5),
        (f"Jul 30 08:34:56 amr start[902]: [nav-2] {ROS2}", "WARN", "amcl", T + 0.5),
        (f"Jul 30 06:34:56 amr user.notice platform: #033[33m{ROS2}#033[0m", "WARN", "amcl", T + 0.5),
        (f"2024-07-30T06:34:56.600000000Z stdout F {ROS2}", "WARN", "amcl", T + 0.5),
        (f"{T}.5000001 [nav-2] {ROS2}", "WARN", "amcl", T + 0.5),
        (f"[ WARN] [{T}.500000000, 48.000000000]: no scan", "WARN", "", T + 0.5),
        (f"[ERROR] [WallTime: {T}.5] [node:/base] [func:Base.run]: no scan", "ERROR", "/base", T + 0.5),
        (f"{T}.500000000 ERROR /gps [a/b.cpp:1(f(int[2]))] [topics: /rosout] no scan", "ERROR", "/gps", T + 0.5),
        ("3.500000000 WARN [/src/amcl.cpp:1(f) [topics: /rosout, /tf] no scan", "WARN", "amcl.cpp", 3.5),
        ("[ERROR] [rplidar_node-2]: no scan", "ERROR", "rplidar_node", None),
        ("[lidar-2] no scan", "INFO", "lidar", None),
        ("2024-07-30T08:34:56+0200 amr kernel: no scan", "INFO", "kernel", T),
        ("<11>1 2024-07-30T06:34:56Z amr lidar 7 - - no scan", "ERROR", "lidar", T),
        ("[  133.500000] no scan", "INFO", "kernel", 133.5),
        ("[  133.500000] amr lidar[7]: no scan", "INFO", "lidar", 133.5),
        ("kern  :err   : [  133.500000] no scan", "ERROR", "kernel", 133.5),
        ("[WARNING] tello.py - 447 - no scan", "WARN", "tello.py", None),
        ("WARNING:bosdyn.client:no scan", "WARN", "bosdyn.client", None),
        ("WARN  [commander] no scan", "WARN", "commander", None),
        ("2024-07-30 06:34:56,500 - rounds - ERROR - no scan", "ERROR", "rounds", ...),
        ("[rosout][WARNING] 2024-07-30 06:34:56,500: no scan", "WARN", "rosout", ...),
        ("[2024-07-30 06:34:56.500] [lidar] [error] no scan", "ERROR", "lidar", ...),
        ("[Tue Jul 30 06:34:56 2024] no scan", "INFO", "kernel", ...),
        ("W0730 06:34:56.500000  1234 node.cc:12] no scan", "WARN", "node.cc", ...),
        (json.dumps({"log": ROS2 + "\n", "stream": "stderr", "time": "2024-07-30T06:34:56Z"}), "WARN", "amcl", T + 0.5),
        (json.dumps({"MESSAGE": "no scan", "PRIORITY": "3", "__REALTIME_TIMESTAMP": f"{T}000000"}), "ERROR", "", T),
        (f"%time,field.level,field.name,field.msg\n{T}000000000,8,/amcl,no scan", "ERROR", "/amcl", T),
        (f'header:\n  stamp:\n    secs: {T}\nlevel: 8\nname: /amcl\nmsg: "no scan"\n---', "ERROR", "/amcl", T),
        ("level: 30\nname: amcl\nmsg: no scan", "WARN", "amcl", None),
    ],
)
def test_prefixes_are_peeled(read, line, level, source, at_s):
    (record,) = read(line).records
    assert (record.level.name, record.source, record.message) == (level, source, "no scan")
    if at_s is ...:
        assert abs(record.at_s - T) % 900 < 1
    else:
        assert record.at_s == (at_s and pytest.approx(at_s, abs=1e-3))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: text.encode() + b"\0" * 5000,
        lambda text: b"\0" * 1001 + text.encode("cp1252") + b"\0" * 5000,
        lambda text: gzip.compress(text.encode("utf-16")),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode()),
        lambda text: zstandard.compress(text.encode()),
        lambda text: "".join(reversed(text.splitlines(keepends=True))),
        lambda text: text.replace("\n", " ", 3),
        lambda text: f"```\n{text}```\n",
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved(LOG)).records == read(LOG).records


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LOG.encode()))))
    recording = read_recording(Path("-"))
    assert len(recording.records) == 300
    assert pickle.loads(pickle.dumps(recording)) == recording


def test_a_cut_off_gzip_gives_its_start(read):
    recording = read(gzip.compress(LOG.encode())[:-200])
    assert 100 < len(recording.records) < 300
    assert "cut off" in recording.notices[0]


def test_rows_that_a_terminal_wrapped_are_joined(read):
    said = ["x" * 70 + " ends here", "short", "Timed out waiting for transform " * 5 + "again"]
    lines = [f"[WARN] [{T}.000000000] [amcl]: {text}" for text in said]
    assert messages(read("\n".join(line[n : n + 80] for line in lines for n in range(0, len(line), 80)))) == said


def test_a_repeated_long_line_does_not_swallow_the_next(read):
    pair = f"[WARN] [{T}.000000000]: Exception thrown while trying to get a scan.\nerror on socket\n"
    assert len(read(pair * 3).records) == 6


def test_interleaved_writers_are_sorted_and_keep_their_continuations(read):
    recording = read(f"[INFO] [{T}.0] [a]: one\n[INFO] [{T + 9}.0] [a]: four\n[INFO] [{T + 1}.0] [b]: two\nthree\n")
    assert messages(recording) == ["one", "two", "three", "four"]


def test_a_clock_that_jumps_back_keeps_the_order_of_the_file(read):
    recording = read("".join(f"[INFO] [{T + at}.0] [a]: n{n}\n" for n, at in enumerate((0, 1, 2, -500, -499))))
    assert messages(recording) == ["n0", "n1", "n2", "n3", "n4"]
    assert "jump back by 502 s" in recording.notices[0]


def test_the_journal_and_ros_share_one_clock_whatever_the_zone(read):
    recording = read(f"Jul 30 15:34:56 amr nav[1]: {ROS2}\nJul 30 15:35:06 amr kernel: hot\n", at="15:35:06")
    assert [record.at_s for record in recording.records] == [T + 0.5, T + 10]


JULY_3 = datetime(2024, 7, 3, 14, 32, 1).timestamp()


def table(*times):
    return "timestamp,level,message\n" + "".join(f'"{time}",ERROR,no scan\n' for time in times)


def days(recording):
    return [datetime.fromtimestamp(record.at_s).strftime("%Y-%m-%d") for record in recording.records]


@pytest.mark.parametrize("form", [table, "{} ERROR no scan".format, "[{}] [ERROR] no scan".format])
@pytest.mark.parametrize(
    "written",
    [
        "3 Jul 2024 14:32:01",
        "03-JUL-2024 14:32:01",
        "3-Jul-24 14:32:01",
        "03/Jul/2024:14:32:01",
        "3rd July 2024, 14:32:01",
        "3 de julho de 2024 às 14:32:01",
        "Jul 3, 2024 2:32:01 PM",
        "July 3, 2024 at 2:32:01 pm",
        "Jul 3, 2024 @ 14:32:01",
        "Wed, 03 Jul 2024 14:32:01",
        "Wed Jul  3 14:32:01 2024",
        "2024-Jul-03 14:32:01",
        "2024/7/3 14:32:01",
        "03.07.2024 14:32:01",
    ],
)
def test_a_date_that_can_mean_one_day_gives_that_day(read, form, written):
    recording = read(form(written))
    assert [(record.at_s, record.message) for record in recording.records] == [(JULY_3, "no scan")]
    assert not recording.notices


@pytest.mark.parametrize(
    ("dates", "meant"),
    [
        (("7/12/2024", "7/13/2024"), ["2024-07-12", "2024-07-13"]),
        (("30/06/2024", "01/07/2024"), ["2024-06-30", "2024-07-01"]),
        (("7/13/24",), ["2024-07-13"]),
        (("7/7/2024",), ["2024-07-07"]),
    ],
)
def test_one_date_settles_the_order_of_all_the_others(read, dates, meant):
    recording = read(table(*(f"{date} 14:32:01.120" for date in dates)))
    assert (days(recording), recording.notices) == (meant, ())


def test_an_epoch_stamp_settles_the_order_of_a_date(read):
    recording = read(f"7/3/2024 14:32:01 ERROR no scan\n[INFO] [{JULY_3 + 5:.9f}] [amcl]: ready\n")
    assert ([record.at_s for record in recording.records], recording.notices) == ([JULY_3, JULY_3 + 5], ())


def test_an_ambiguous_date_is_named_and_can_be_settled(read, cli, tmp_path):
    recording = read(table("7/3/2024 23:59", "7/4/2024 0:01"))
    assert days(recording) == ["2024-07-03", "2024-07-04"]
    assert "7/3/2024 is ambiguous, and was read month first" in recording.notices[0]
    assert "--date-order ymd" in read(table("24/07/03 14:32:01")).notices[0]
    (log := tmp_path / "run.csv").write_text(table("7/3/2024 14:32:01Z"))
    assert "7/3/2024 is ambiguous" in cli("diagnose", "--no-memory", log).out
    for order, day in (("mdy", "2024-07-03"), ("dmy", "2024-03-07")):
        (found,) = cli("diagnose", "--no-memory", log, "--date-order", order, "--json").lines
        assert found["evidence"][0]["time"].startswith(day) and "ambiguous" not in str(found["notices"])


ENTRY = '{"time": "2024-07-03 14:32:01", "level": "warn", "node": "base", "msg": "hot, slowing"}'


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{ENTRY}\n```",
        f"// exported today\n{ENTRY}",
        f"{ENTRY},",
        ENTRY.replace("}", ",}"),
        'time, level, node, msg\n2024-07-03 14:32:01, warn, base, "hot, slowing"',
        "time,level,node,msg\n2024-07-03 14:32:01,warn,base,hot, slowing",
        "```\nDate;Time;Level;Node;Message\n3 Jul 2024;14:32:01;warn;base;hot, slowing\n```",
    ],
)
def test_an_export_keeps_its_fields_however_it_was_pasted(read, text):
    assert read(text).records[-1][:4] == (JULY_3, Level.WARN, "base", "hot, slowing")


def test_an_export_says_what_it_could_not_use(read):
    twice = read(ENTRY.replace("}", ', "level": "info", "msg": "fine"}'))
    assert (messages(twice), twice.records[0].level) == (["hot, slowing", "fine"], Level.WARN)
    assert "give a key twice, first `level`" in twice.notices[0]
    assert "1 time(s) could not be read, first “32:01.1”" in read(table("32:01.1")).notices[0]


def test_stamps_carry_over_the_new_year(read):
    first, second = read("Dec 31 23:59:59 amr a[1]: old\nJan  1 00:00:01 amr a[1]: new\n").records
    assert (first.message, second.at_s - first.at_s) == ("old", 2)


@pytest.mark.parametrize("prefix", ["", "[fly-1] ", "Jul 30 06:34:56 amr fly[9]: "])
def test_a_traceback_ends_in_its_own_error(read, prefix):
    records = read("".join(prefix + line for line in TRACEBACK.splitlines(keepends=True))).records
    assert [record.level for record in records] == [Level.ERROR, Level.DEBUG, Level.DEBUG, Level.ERROR]
    assert records[-1].message == "djitellopy.tello.TelloException: error No valid imu"
    assert records[-1].source == ("fly" if prefix else "fly.py")


def test_an_echoed_status_keeps_its_values(read):
    recording = read(DIAGNOSTICS)
    hot, safe = recording.records
    assert hot[:4] == (T + 0.5, Level.ERROR, "base: motors", "Motors too hot, and this message is folded")
    assert (safe.level, safe.message, safe.values) == (Level.INFO, "OK", (("Emergency Stop", "False"),))
    assert [(series.quantity, series.values) for series in recording.series] == [("temperature_c", (86.7,))]


def test_a_damaged_echo_swallows_nothing(read):
    cut = DIAGNOSTICS.replace("'base: motors'", "'base: mot").replace("---", "  what():  no memory")
    assert messages(read(cut))[1:] == ["OK", "what():  no memory"]


def test_a_message_that_starts_on_the_next_row_keeps_its_prefix(read):
    assert read(ROS2.replace(": ", ": \n")).records == read(ROS2).records


def test_echoed_batteries_are_records_and_series(read):
    recording = read("$ ros2 topic echo /batt\nvoltage: 14.1\npercentage: 0.34\n---\nvoltage: .nan\npercentage: 0.01\n")
    assert recording.records[-1][2:4] == ("/batt", "voltage: .nan\npercentage: 0.01")
    found = {series.quantity: series.values for series in recording.series}
    assert found == {"battery_volts": (14.1,), "battery_percent": (34, 1)}


@pytest.mark.parametrize(
    "fragment",
    [
        "Aborting because a valid plan could not be found. Even after executing all recovery behaviors",
        "Got new plan\nDWA planner failed to produce path.\nRotate recovery behavior started.",
        "usb 1-1.4: USB disconnect, device number 5\nUnder-voltage detected! (0x00050005)",
        "Segmentation fault (core dumped)",
        "serial.serialutil.SerialException: device reports readiness to read but returned no data",
        "data: true\n---\ndata: true\n---",
    ],
)
def test_a_fragment_with_no_stamps_is_a_log(read, fragment):
    assert messages(read(fragment)) == [line for line in fragment.splitlines() if line != "---"]


@pytest.mark.parametrize(
    "content",
    [
        "",
        " \n\n",
        "Dear all,\nThe robot failed again yesterday and we could not find out why.\nThanks, Ana",
        "The harbour was quiet that morning. Boats lay at anchor, and gulls circled over the market.",
        "hello world",
        "Shopping list\nmilk\neggs\nbattery\nbread",
        Path(random.__file__).read_text(),
        'import os\n\ndef go():\n    print("[ERROR] [1722321296.500000000]: failed")\n    raise OSError("timeout")\n',
        '#include <ros/ros.h>\nint main() {\n  ROS_ERROR("Failed to connect");\n  return 1;\n}\n',
        "time,battery,error\n2024-07-30 06:34:56,80,0.1\n2024-07-30 06:34:57,79,0.2\n",
        "2024-07-30 06:34:56\t80\t1.5\n2024-07-30 06:34:57\t79\t1.5\n",
        json.dumps({"rows": 3, "obstacles": [[1, 2], [0, 1]]}, indent=1),
        json.dumps({"name": "courier", "timeout": 5}),
        "[robot]\nname = courier\ntimeout = 5\n",
        "type octile\nheight 2\nwidth 3\nmap\n.@T\n...\n",
        "# Courier\n\nBuild it with make.\n\n## Licence\n\nMIT\n",
        "---\namcl:\n  ros__parameters:\n    transform_timeout: 0.2\n",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(1).randbytes(500),
        random.Random(2).randbytes(5000),
        gzip.compress(b"", mtime=0),
        b"\x1f\x8bnot gzip",
        b"PK\3\4",
    ],
    ids=lambda content: repr(content[:20]),
)
def test_what_is_no_log_is_an_error(read, content):
    with pytest.raises(InputError, match="recording: "):
        read(content)


@pytest.mark.parametrize(
    "pasted",
    [
        "ana@base:~$ chronyc tracking\nStratum : 10\nLeap status : Not synchronised",
        "coretemp-isa-0000\nAdapter: ISA adapter\nCore 0: +97.0°C (high = +84.0°C)",
        "average rate: 4.1\n\tmin: 0.1s max: 0.9s std dev: 0.2s window: 8\nno new messages",
        "can0  701  [1]  05\ncan0  081  [8]  10 23 03 00 00 00 00 00",
        "Fault : FAULT_CODE_DRV\nCurrent : 2.0\nVoltage : 24.2",
        "pitch:0;roll:0;temph:91;bat:60;\npitch:0;roll:0;temph:95;bat:59;",
        json.dumps({"state": "halted", "errors": ["motor stalled"]}, indent=1),
        "EKF variance\nGPS Glitch",
        "The robot is lost and cannot follow the route.\nThe request was denied as a result.",
    ],
)
def test_pasted_tool_output_is_read(read, pasted):
    assert pasted.split()[-1] in messages(read(pasted))[-1]


def test_missing_files_and_folders_without_bags_are_errors(tmp_path):
    for path, cause in ((tmp_path / "gone", "cannot be read"), (tmp_path, "no bag")):
        with pytest.raises(InputError, match=cause):
            read_recording(path)


@pytest.mark.parametrize("at", ["90", "1:30", "+01:30", "1.5m", f"{T + 90}", "06:36:26Z", "2024-07-30T08:36:26+02:00"])
def test_the_window_ends_shortly_after_the_moment(read, at):
    records = read(LOG, at=at).records
    assert (records[0].at_s - T, records[-1].at_s - T) == (35, 95)


def test_a_window_alone_is_the_end(read):
    assert [record.at_s - T for record in read(LOG, window_s=2).records] == [297, 298, 299]


@pytest.mark.parametrize(
    ("stretch", "cause"),
    [
        ({"at": "soon"}, "not a time"),
        ({"at": "25:61"}, "not a time"),
        ({"at": "9000"}, "outside the recording.*lasts 299 s"),
        ({"window_s": 0}, "no length"),
        ({"window_s": float("nan")}, "no length"),
    ],
)
def test_a_bad_stretch_is_an_error(read, stretch, cause):
    with pytest.raises(InputError, match=cause):
        read(LOG, **stretch)


def test_a_log_with_no_stamps_is_read_whole_and_says_so(read):
    recording = read(TRACEBACK, at="5")
    assert len(recording.records) == 4 and "no time stamps" in recording.notices[0]


@pytest.mark.parametrize(
    ("limit", "pack"),
    [
        ("MAX_TEXT_BYTES", bytes),
        ("MAX_TEXT_BYTES", gzip.compress),
        ("MAX_LINES", bytes),
        ("MAX_UNPACKED_BYTES", bz2.compress),
    ],
)
def test_limits(read, monkeypatch, limit, pack):
    monkeypatch.setattr(limits, limit, 200)
    with pytest.raises(InputError, match="the limit of"):
        read(pack(LOG.encode()))


def test_a_very_long_line_is_cut_with_a_notice(read):
    recording = read(f"{LOG}{ROS2}{'x' * 10**6}\n")
    assert max(map(len, messages(recording))) < limits.MAX_LINE_CHARACTERS
    assert "line 301" in recording.notices[0]


PIECES = [*f"{ROS2}\n{TRACEBACK}{DIAGNOSTICS}".splitlines(keepends=True), "Feb 30 25:00:00 a b[1]: ", "[x-1] ", "\n"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=25))
def test_any_jumble_is_read_or_refused(read, pieces):
    try:
        records = read("".join(pieces)).records
    except InputError:
        return
    assert records and all(isinstance(record.level, Level) for record in records)


def test_the_sample_incidents_keep_their_decisive_lines(samples):
    cases = [json.loads(line) for line in (samples / "incidents/labels.jsonl").read_text().splitlines()]
    assert cases
    for case in cases:
        said = messages(read_recording(samples / "incidents" / case["file"]))
        assert any(case["evidence"] in message for message in said), case["file"]
