"""Pictures, bags and videos that tests make for themselves, and a detector that finds what is painted red."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore

from backends.vision.detection import PERSON, Box, Detection

START_S = 1_700_000_000
RED = 255, 0, 0
TYPES = get_typestore(Stores.ROS1_NOETIC)


def view(seed=0, *, person=False, gain=1.0):
    """Draw the same tiles each time, with a sensor's noise. The person is about 1.5 m off, on the left."""
    tiles = np.random.default_rng(0).integers(40, 200, (6, 8, 3)).repeat(20, 0).repeat(20, 1)
    pixels = (tiles * gain + np.random.default_rng(seed).integers(0, 4, tiles.shape)).astype(np.uint8)
    if person:
        pixels[10:105, 10:40] = RED
    return Image.fromarray(pixels)


def covered_lens(seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(90, 94, (120, 160, 3), np.uint8))


class RedIsAPerson:
    def detect(self, image, min_score):
        rows, cols = np.nonzero(np.abs(np.asarray(image).astype(int) - RED).sum(2) < 60)
        return [Detection(PERSON, 0.9, Box(cols.min(), rows.min(), cols.max(), rows.max()))] if len(rows) > 50 else []


def use_detector(monkeypatch, detector):
    monkeypatch.setattr("agents.incidents.cameras.detections.locate", lambda name: None)
    monkeypatch.setattr("robots.perception.people.load_detector", lambda name: detector)


def _message(kind, **fields):
    header = TYPES.types["std_msgs/msg/Header"](0, TYPES.types["builtin_interfaces/msg/Time"](0, 0), "")
    return TYPES.types[kind](header=header, **fields)


def packed(image, form="PNG"):
    image.save(data := BytesIO(), form)
    return packed_bytes(data.getvalue(), form.lower())


def packed_bytes(data, form="jpeg"):
    return _message("sensor_msgs/msg/CompressedImage", format=form, data=np.frombuffer(data, np.uint8))


def raw(pixels, encoding, width=None, padding=0):
    rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding)))
    size = {"height": len(pixels), "width": width or pixels.shape[1], "step": rows.shape[1]}
    return _message("sensor_msgs/msg/Image", encoding=encoding, is_bigendian=0, data=rows.ravel(), **size)


def info(fx, width, height):
    roi = TYPES.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    k = np.array([fx, 0, width / 2, 0, fx, height / 2, 0, 0, 1.0])
    rest = {"D": np.zeros(0), "R": np.zeros(9), "P": np.zeros(12), "binning_x": 0, "binning_y": 0, "roi": roi}
    return _message("sensor_msgs/msg/CameraInfo", height=height, width=width, distortion_model="", K=k, **rest)


def logged(source, text, level=8):
    place = {"file": "", "function": "", "line": 0, "topics": []}
    return _message("rosgraph_msgs/msg/Log", level=level, name=source, msg=text, **place)


def write_bag(path, messages):
    """Write a ROS 1 bag. Each message is (seconds from the start, topic, message)."""
    with Writer(path) as writer:
        connections = {}
        for at_s, topic, message in sorted(messages, key=lambda each: each[0]):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
            writer.write(connections[topic], START_S * 10**9 + round(at_s * 1e9), TYPES.serialize_ros1(message, kind))
    return path


def write_video(path, images, rate_hz=2):
    cv2 = pytest.importorskip("cv2", reason="needs the vision extra")
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), rate_hz, images[0].size)
    for image in images:
        writer.write(np.ascontiguousarray(np.asarray(image)[..., ::-1]))
    writer.release()
    return path
