"""The readers: lines a second, a 1 GB bag beside a bare rosbags read, memory, and growth with the input."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from benchmarks.report import figure, least_cpu_s
from robots.logs.read import read_recording
from tests.support.ros_messages import ros_message

START_S = 1_750_000_000
LINES = 100_000
BAG_S = 300
FRAME_BYTES = 115_200
USED = ("/rosout", "/diagnostics", "/battery", "/cmd_vel", "/odom", "/scan")
MESSAGES = (
    ("INFO", "Passing new path to controller."),
    ("WARN", "Control loop missed its desired rate of 20.0000 Hz. Current loop rate is {n}.25 Hz."),
    ("INFO", "Begin navigating from current location ({n}.12, -0.05) to (4.60, 2.20)"),
    ("ERROR", "Failed to make progress after {n} ms"),
)
FORMATS = {
    "ROS 2 launch": "[controller_server-3] [{level}] [{epoch:.9f}] [controller_server]: {message}",
    "ROS 1 console, coloured": "\x1b[33m[{level:>5}] [{epoch:.9f}]: {message}\x1b[0m",
    "rosout.log": "{epoch:.9f} {level} /move_base [move_base.cpp:128(run)] [topics: /rosout, /cmd_vel] {message}",
    "journalctl, nested": "{syslog} amr nav[902]: [planner-3] [{level}] [{epoch:.9f}] [planner]: {message}",
    "dmesg": "[{uptime:12.6f}] usb 1-1.4: {message}",
    "Python logging": "{dated},{ms:03} - {level} - {message}",
}


def write_log(path: Path, form: str, lines: int) -> Path:
    with path.open("w") as file:
        for n in range(lines):
            level, message = MESSAGES[n % len(MESSAGES)]
            clock = time.gmtime(START_S + n // 50)
            stamps = {"syslog": time.strftime("%b %d %T", clock), "dated": time.strftime("%F %T", clock)}
            numbers = {"epoch": START_S + n / 50, "uptime": n / 50, "ms": n % 50 * 20}
            print(form.format(level=level, message=message.format(n=n % 997), **stamps, **numbers), file=file)
    return path


def bare_lines(path: Path) -> list[list[str]]:
    return [re.split(r"[\]:] ", line, maxsplit=4) for line in path.read_text().splitlines()]


def text_figures(folder: Path) -> None:
    for name, form in FORMATS.items():
        path = write_log(folder / "text.log", form, LINES)
        assert len(read_recording(path).records) == LINES
        rate, bare = (LINES / least_cpu_s(partial(read, path)) for read in (read_recording, bare_lines))
        baseline = f"one regex split a line {bare:,.0f}"
        figure(f"text, {name}", f"{rate:,.0f} lines/s", baseline=baseline, target="100,000", met=rate >= 100_000)
    paths = (write_log(folder / f"{n}.log", FORMATS["ROS 2 launch"], n) for n in (LINES // 2, LINES * 5))
    growth("text", *(least_cpu_s(partial(read_recording, path), 2) for path in paths))


def growth(name: str, small_s: float, large_s: float) -> None:
    times = large_s / small_s
    measured = f"{times:.1f} times the time ({small_s:.2f} s, {large_s:.2f} s)"
    figure(f"{name}, ten times the input", measured, target="about 10 (under 13)", met=times < 13)


def topics(store: Typestore, log_type: str) -> Iterator[tuple[str, int, Any]]:
    """Yield each topic of a wheeled robot with two cameras, its rate in Hz, and its message."""
    make, random = partial(ros_message, store), np.random.default_rng(0)
    pairs = [make("diagnostic_msgs/msg/KeyValue", key=key, value="41.5") for key in ("Temp (C)", "Current", "Hz")]
    statuses = [
        make("diagnostic_msgs/msg/DiagnosticStatus", name=f"p{n}", message="OK", values=pairs) for n in range(8)
    ]
    ranges = random.uniform(0.3, 9, 720).astype("f4")
    yield "/rosout", 5, make(log_type, level=2, name="controller", msg=MESSAGES[0][1])
    yield "/diagnostics", 1, make("diagnostic_msgs/msg/DiagnosticArray", status=statuses)
    yield "/battery", 1, make("sensor_msgs/msg/BatteryState", percentage=0.8, voltage=24.0)
    yield "/cmd_vel", 20, make("geometry_msgs/msg/Twist")
    yield "/odom", 30, make("nav_msgs/msg/Odometry")
    yield "/scan", 10, make("sensor_msgs/msg/LaserScan", range_min=0.1, range_max=12.0, ranges=ranges)
    yield "/imu", 60, make("sensor_msgs/msg/Imu")
    for camera in ("/front/image_raw", "/rear/image_raw"):
        yield (
            camera,
            15,
            make("sensor_msgs/msg/Image", encoding="rgb8", data=random.integers(0, 255, FRAME_BYTES, "u1")),
        )


def write_bag(path: Path, kind: str, seconds: int) -> Path:
    writer: Any
    if kind == "ROS 1":
        store, path = get_typestore(Stores.ROS1_NOETIC), path.with_suffix(".bag")
        writer, serialize, log_type = rosbag1.Writer(path), store.serialize_ros1, "rosgraph_msgs/msg/Log"
    else:
        store = get_typestore(Stores.ROS2_HUMBLE)
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[kind])
        serialize, log_type = store.serialize_cdr, "rcl_interfaces/msg/Log"
    with writer:
        streams = [
            (writer.add_connection(topic, each.__msgtype__, typestore=store), hz, serialize(each, each.__msgtype__))
            for topic, hz, each in topics(store, log_type)
        ]
        for tick in range(seconds * 60):
            for connection, hz, payload in streams:
                if tick % (60 // hz) == 0:
                    writer.write(connection, START_S * 10**9 + tick * 10**9 // 60, payload)
    return path


def bare_bag(path: Path) -> None:
    with AnyReader([path]) as bag:
        for connection, _, payload in bag.messages([each for each in bag.connections if each.topic in USED]):
            bag.deserialize(payload, connection.msgtype)


def peak_mb(path: Path) -> float:
    """Measure peak memory in a fresh process. VmHWM, unlike `ru_maxrss`, does not inherit this one's peak."""
    program = (
        "import sys; from pathlib import Path; from robots.logs.read import read_recording;"
        "read_recording(Path(sys.argv[1])); print(Path('/proc/self/status').read_text())"
    )
    status = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True, check=True).stdout
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def bag_figures(folder: Path, kind: str) -> None:
    large, small = write_bag(folder / "large", kind, BAG_S), write_bag(folder / "small", kind, BAG_S // 10)
    size_gb = sum(file.stat().st_size for file in (large.iterdir() if large.is_dir() else [large])) / 1e9
    recording = read_recording(large)
    assert len(recording.records) == BAG_S * 5 and len(recording.activity) == 9 and not recording.notices
    ours_s, bare_s = least_cpu_s(partial(read_recording, large)), least_cpu_s(partial(bare_bag, large))
    name, ratio = f"{size_gb:.2f} GB bag, {kind}", ours_s / bare_s
    baseline = f"rosbags reads and decodes the topics used in {bare_s:.2f} s"
    figure(name, f"{ours_s:.2f} s, {ratio:.2f} times", baseline=baseline, target="1.2 times", met=ratio <= 1.2)
    if sys.platform == "linux":
        memory_mb = peak_mb(large)
        figure(f"{name}, peak memory", f"{memory_mb:.0f} MB", target="500 MB", met=memory_mb < 500)
    growth(f"{kind} bag", least_cpu_s(partial(read_recording, small)), ours_s)


def main() -> None:
    print("Times are CPU time, the best of a few runs, with the files in the page cache.")
    with TemporaryDirectory() as folder:
        text_figures(Path(folder))
    for kind in ("ROS 1", "MCAP", "SQLITE3"):
        with TemporaryDirectory() as folder:
            bag_figures(Path(folder), kind)


if __name__ == "__main__":
    main()
