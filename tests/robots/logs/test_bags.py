import gzip
import json
import pickle
import random
import shutil
import sqlite3
import struct
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from mcap.writer import CompressionType, IndexType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from backends.errors import InputError
from robots.core.recording import Level
from robots.logs import limits
from robots.logs.bags.decoding import Decoder
from robots.logs.read import read_recording
from tests.support.ros_messages import ros_message

T = 1_750_000_000
ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
make = partial(ros_message, ROS2)


def story(store, seconds=range(20)):
    """A robot whose battery drains, and whose camera stops after ten seconds."""
    new = partial(ros_message, store)
    log, warn = ("rosgraph_msgs/msg/Log", 4) if store is ROS1 else ("rcl_interfaces/msg/Log", 30)
    for n in seconds:
        yield "/rosout", n, new(log, level=warn, name="base", msg=f"line {n}")
        yield "/power", n, new("sensor_msgs/msg/BatteryState", percentage=1 - n / 32, voltage=24.0)
        if n < 10:
            pixels = np.frombuffer(random.Random(n).randbytes(600), "u1")
            yield "/camera", n, new("sensor_msgs/msg/Image", data=pixels)


def write(writer, store, messages):
    serialize, connections = store.serialize_ros1 if store is ROS1 else store.serialize_cdr, {}
    with writer:
        for topic, at_s, message in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            payload = serialize(message, message.__msgtype__)
            writer.write(connections[topic], T * 10**9 + round(at_s * 1e9), payload)
    return writer.path


def ros1(path, compression=None, messages=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 2000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    return write(writer, ROS1, messages or story(ROS1))


def ros2(path, storage="SQLITE3", mode="NONE", messages=None):
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    return write(writer, ROS2, messages or story(ROS2))


def mcap(path, extra=(), **options):
    with path.open("wb") as file:
        writer, channels = McapWriter(file, chunk_size=2000, **options), {}
        writer.start(profile="ros2")
        for topic, at_s, message in story(ROS2):
            name = message.__msgtype__
            if topic not in channels:
                schema = writer.register_schema(name, "ros2msg", ROS2.generate_msgdef(name, ros_version=2)[0].encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], (T + at_s) * 10**9, bytes(ROS2.serialize_cdr(message, name)), 0)
        for topic, name, definition, encoding, payload in extra:
            channel = writer.register_channel(topic, encoding, writer.register_schema(name, "ros2msg", definition))
            writer.add_message(channel, (T + 19) * 10**9, payload, 0)
        writer.finish()
    return path


def split(path, storage):
    path.mkdir()
    for name, seconds in (("part_10", range(8, 20)), ("part_2", range(8))):
        part = ros2(path.parent / name, storage, messages=story(ROS2, seconds))
        shutil.move(next(part.glob("part_*")), path)
    return path


def gzipped(path):
    path.write_bytes(gzip.compress(ros1(path).read_bytes()))
    return path


def db3(path):
    return next(ros2(path).glob("*.db3"))


BAGS = {
    "ros1": ros1,
    "ros1 bz2": partial(ros1, compression="BZ2"),
    "ros1 lz4": partial(ros1, compression="LZ4"),
    "ros1 gzipped": gzipped,
    "db3": ros2,
    "db3 alone": db3,
    "db3 by its metadata": lambda path: ros2(path) / "metadata.yaml",
    "db3 zstd file": partial(ros2, mode="FILE"),
    "db3 zstd message": partial(ros2, mode="MESSAGE"),
    "db3 split, no metadata": partial(split, storage="SQLITE3"),
    "mcap": partial(ros2, storage="MCAP"),
    "mcap zstd file": partial(ros2, storage="MCAP", mode="FILE"),
    "mcap zstd message, alone": lambda path: next(ros2(path, "MCAP", "MESSAGE").glob("*.mcap")),
    "mcap split, no metadata": partial(split, storage="MCAP"),
    "mcap zstd": mcap,
    "mcap lz4": partial(mcap, compression=CompressionType.LZ4),
    "mcap unchunked": partial(mcap, use_chunking=False),
    "mcap no summary": partial(
        mcap, index_types=IndexType.NONE, repeat_channels=False, repeat_schemas=False, use_statistics=False
    ),
}
SINGLE_FILES = ["ros1", "ros1 bz2", "ros1 lz4", "db3 alone", "mcap zstd", "mcap lz4", "mcap unchunked"]


def said(recording):
    return [record.message for record in recording.records]


def lines(count):
    return [f"line {n}" for n in range(count)]


@pytest.mark.parametrize("kind", BAGS)
def test_every_kind_of_bag_tells_the_same_story(tmp_path, kind):
    recording = read_recording(BAGS[kind](tmp_path / "bag"))
    assert recording.topics == {"/camera": 10, "/power": 20, "/rosout": 20}
    assert [record[:4] for record in recording.records] == [(T + n, Level.WARN, "base", f"line {n}") for n in range(20)]
    percent = next(series for series in recording.series if series.quantity == "battery_percent")
    assert list(percent.values) == [100 - n * 3.125 for n in range(20)]
    camera = recording.activity[0]
    assert (camera.topic, camera.count, camera.last_s, camera.longest_gap_s) == ("/camera", 10, T + 9, 1)
    assert not recording.notices
    assert pickle.loads(pickle.dumps(recording)) == recording


@pytest.mark.parametrize("kind", SINGLE_FILES)
def test_a_cut_off_tail_costs_only_the_tail(tmp_path, kind):
    path = BAGS[kind](tmp_path / "bag")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) - 4096 if "db3" in kind else len(content) * 6 // 10])
    recording = read_recording(path)
    assert 2 <= len(recording.records) < 20
    assert said(recording) == lines(len(recording.records))
    assert "cut off" in recording.notices[0]


@pytest.mark.parametrize("compression", [None, "LZ4", "BZ2"])
def test_a_ros1_bag_as_a_killed_recorder_leaves_it(tmp_path, compression):
    """No index, and a last chunk whose sizes were never filled in."""
    path = ros1(tmp_path / "run.bag.active", compression)
    with rosbag1.Reader(path) as reader:
        position, last = max(reader.chunks.items())
    content = bytearray(path.read_bytes()[: last.datapos + last.datasize])
    for field, start, size in ((b"index_pos=", 0, 8), (b"size=", position, 4)):
        at = content.index(field, start) + len(field)
        content[at : at + size] = bytes(size)
    content[last.datapos - 4 : last.datapos] = bytes(4)
    path.write_bytes(content)
    recording = read_recording(path)
    assert said(recording) == lines(20) and "never closed" in recording.notices[0]


def test_an_mcap_that_ends_before_its_summary_loses_nothing(tmp_path):
    path = mcap(tmp_path / "bag")
    content = path.read_bytes()
    path.write_bytes(content[: struct.unpack("<Q", content[-28:-20])[0]])
    assert said(read_recording(path)) == lines(20)


def test_messages_left_in_sqlites_journal_are_read(tmp_path):
    with closing(sqlite3.connect(db3(tmp_path / "bag"))) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute("INSERT INTO messages SELECT id + 100, topic_id, timestamp + 30e9, data FROM messages")
        recorder.commit()
        assert len(read_recording(tmp_path / "bag").records) == 40


def test_a_damaged_chunk_costs_only_its_messages(tmp_path):
    path = ros1(tmp_path / "bag", "BZ2")
    content = path.read_bytes()
    at = content.index(b"BZh9", len(content) // 2)
    path.write_bytes(content[:at] + bytes(20) + content[at + 20 :])
    recording = read_recording(path)
    assert 10 < len(recording.records) < 20 and said(recording)[-1] == "line 19"
    assert "damaged" in recording.notices[0]


@pytest.mark.parametrize("kind", SINGLE_FILES)
def test_damage_anywhere_is_read_or_refused(tmp_path, kind):
    path, chance, readable = BAGS[kind](tmp_path / "bag"), random.Random(3), 0
    content = path.read_bytes()
    for _ in range(25):
        at = chance.randrange(len(content))
        path.write_bytes(content[:at] + chance.choice([b"", chance.randbytes(6) + content[at + 6 :]]))
        try:
            readable += bool(read_recording(path).activity)
        except InputError as error:
            assert str(path) in str(error)
    assert readable > 10


def test_undecodable_topics_cost_only_themselves(tmp_path):
    log = bytes(ROS2.serialize_cdr(make("rcl_interfaces/msg/Log", msg="got @@"), "rcl_interfaces/msg/Log"))
    extra = [
        ("/odom", "nav_msgs/msg/Odometry", b"--- no definition", "cdr", b"\0\1\0\0junk"),
        ("/scan", "sensor_msgs/msg/LaserScan", b"", "protobuf", b"junk"),
        ("/cell", "vendor/msg/BatteryState", b"uint8 level", "cdr", b"\0\1\0\0\7"),
        ("/stub/rosout", "rcl_interfaces/msg/Log", b"uint8 level", "cdr", log.replace(b"@@", b"\xff\xfe")),
        ("/json", "foxglove.Log", b"{}", "json", b'{"level": 4, "message": "from JSON"}'),
    ]
    recording = read_recording(mcap(tmp_path / "bag", extra))
    assert said(recording) == [*lines(20), "got ??", "from JSON"]
    assert [notice.split(":")[0] for notice in recording.notices] == ["/odom", "/scan", "/cell"]
    assert recording.topics["/odom"] == 1


def test_a_missing_file_and_damaged_metadata_are_noticed(tmp_path):
    bag = ros2(tmp_path / "bag")
    (bag / "bag.db3").rename(bag / "other.db3")
    assert "bag.db3: listed in metadata.yaml" in read_recording(bag).notices[0]
    (bag / "metadata.yaml").write_text("{[")
    recording = read_recording(bag)
    assert len(recording.records) == 20 and "metadata.yaml is damaged" in recording.notices[0]


def test_the_unpacked_copy_that_playing_leaves_is_not_counted_twice(tmp_path):
    shutil.copy(db3(tmp_path / "plain"), ros2(tmp_path / "bag", mode="FILE") / "bag.db3")
    assert said(read_recording(tmp_path / "bag")) == lines(20)


@pytest.mark.parametrize(("topics", "count"), [(["/rosout", "/rosout_agg"], 1), (["/rosout_agg"], 1), (["a", "b"], 2)])
def test_rosout_agg_counts_only_without_rosout(tmp_path, topics, count):
    messages = [(topic, 0, ros_message(ROS1, "rosgraph_msgs/msg/Log", msg="hi")) for topic in topics]
    assert len(read_recording(ros1(tmp_path / "bag", messages=messages)).records) == count


def test_a_stretch_cuts_everything_but_the_counts(tmp_path):
    recording = read_recording(ros1(tmp_path / "bag"), at="15", window_s=4)
    assert said(recording) == lines(17)[12:]
    assert [topic.topic for topic in recording.activity] == ["/power", "/rosout"]
    assert recording.series[0].times_s[0] == T + 12 and recording.topics["/camera"] == 10


def test_cameras_are_never_decoded(tmp_path, monkeypatch):
    sizes, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda self, payload: sizes.append(len(payload)) or decode(self, payload))
    read_recording(ros2(tmp_path / "bag"))
    assert len(sizes) == 40 and max(sizes) < 600


def test_series_and_statuses_come_by_type(tmp_path):
    twist = make("geometry_msgs/msg/Twist", linear=make("geometry_msgs/msg/Vector3", x=-0.3, y=0.4))
    pose = make("geometry_msgs/msg/PoseWithCovariance", covariance=np.eye(6).ravel() * 2)
    moving = make("geometry_msgs/msg/TwistWithCovariance", twist=twist)
    axes = [make("sensor_msgs/msg/PointField", name=name, offset=4 * n, datatype=7) for n, name in enumerate("xyz")]
    points, depths = np.array([3, 4, 0, np.nan, 0, 0], "f4").view("u1"), np.array([0, 0, 0, 750], "u2").view("u1")
    pair = make("diagnostic_msgs/msg/KeyValue", key="Motor temperature", value="91 C")
    status = make("diagnostic_msgs/msg/DiagnosticStatus", level=2, name="motor", message="hot", values=[pair])
    scan = np.array([0, np.inf, 0.5, 2], "f4")
    topics = {
        "/a": twist,
        "/b": make("nav_msgs/msg/Odometry", pose=pose, twist=moving),
        "/c": make("geometry_msgs/msg/PoseWithCovarianceStamped", pose=pose),
        "/d": make("sensor_msgs/msg/LaserScan", range_min=0.1, range_max=9.0, ranges=scan),
        "/e": make("sensor_msgs/msg/Range", min_range=0.25, max_range=4.0, range=-np.inf),
        "/f": make("sensor_msgs/msg/PointCloud2", fields=axes, point_step=12, data=points),
        "/g": make("sensor_msgs/msg/Temperature", temperature=71.0),
        "/h": make("sensor_msgs/msg/BatteryState", percentage=88.0, voltage=np.nan),
        "/i": make("diagnostic_msgs/msg/DiagnosticArray", status=[status]),
        "/depth": make("sensor_msgs/msg/Image", encoding="16UC1", data=depths),
        "/errors": make("std_msgs/msg/String", data="E194"),
        "/faults": make("std_msgs/msg/String", data="none"),
        "/mode": make("std_msgs/msg/String", data="charging"),
        "/state": make("std_msgs/msg/String", data="docking failed"),
        "/e_stop": make("std_msgs/msg/Bool", data=True),
    }
    recording = read_recording(ros2(tmp_path / "bag", messages=[(topic, 0, each) for topic, each in topics.items()]))
    assert {(series.topic, series.quantity): series.values[0] for series in recording.series} == {
        ("/a", "commanded_speed_m_s"): 0.5,
        ("/b", "measured_speed_m_s"): 0.5,
        ("/b", "position_variance_m2"): 2,
        ("/c", "position_variance_m2"): 2,
        ("/d", "valid_range_share"): 0.5,
        ("/d", "nearest_range_m"): 0.5,
        ("/e", "valid_range_share"): 1,
        ("/e", "nearest_range_m"): 0.25,
        ("/f", "valid_range_share"): 0.5,
        ("/f", "nearest_range_m"): 5,
        ("/g", "temperature_c"): 71,
        ("/h", "battery_percent"): 88,
        ("motor: Motor temperature", "temperature_c"): 91,
        ("/depth", "valid_range_share"): 0.25,
        ("/depth", "nearest_range_m"): 0.75,
    }
    assert [record[1:4] for record in recording.statuses] == [
        (Level.ERROR, "motor", "hot"),
        (Level.ERROR, "/errors", "E194"),
        (Level.WARN, "/state", "docking failed"),
        (Level.WARN, "/e_stop", "/e_stop: True"),
    ]


def test_a_fast_topic_is_thinned_but_keeps_its_last_message(tmp_path):
    speeds = [make("geometry_msgs/msg/Vector3", x=float(n < 199)) for n in range(200)]
    messages = [("/cmd_vel", n / 100, make("geometry_msgs/msg/Twist", linear=each)) for n, each in enumerate(speeds)]
    recording = read_recording(ros2(tmp_path / "bag", messages=messages))
    assert list(recording.series[0].values) == [1] * 20 + [0] and recording.activity[0].count == 200


@pytest.mark.parametrize("content", [b"#ROSBAG V2.0\n", b"#ROSBAG V1.2\n", b"\x89MCAP0\r\n", b"SQLite format 3\0junk"])
def test_a_bag_with_nothing_in_it_is_an_error(read, content):
    with pytest.raises(InputError):
        read(content)


@pytest.mark.parametrize(("limit", "value"), [("MAX_BAG_MESSAGES", 10), ("MAX_BLOCK_BYTES", 500)])
def test_limits(tmp_path, monkeypatch, limit, value):
    path = BAGS["mcap no summary"](tmp_path / "bag")
    monkeypatch.setattr(limits, limit, value)
    try:
        told = " ".join(read_recording(path).notices)
    except InputError as error:
        told = str(error)
    assert "the limit of" in told


def test_the_public_recordings(samples):
    cases = [json.loads(line) for line in (samples / "bags/index.jsonl").read_text().splitlines()]
    assert cases
    for case in cases:
        recording = read_recording(samples / "bags" / case["file"])
        counted, listed = ({name: n for name, n in each.items() if n} for each in (recording.topics, case["topics"]))
        warnings = sum(record.level >= Level.WARN for record in recording.records)
        assert (counted, len(recording.records), warnings) == (listed, case["log_records"], case["warn_or_worse"])
        assert not recording.notices
