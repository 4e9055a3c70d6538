"""A site's own detector: as an ONNX file, in a lane's process, and with the loose boxes of a trained one."""

import math
from functools import partial
from itertools import product
from random import Random

import numpy as np
import pytest

from backends.vision.detection import Box, Detection
from grids.frame import Pose
from robots.kinds.forklift.settings import sight_settings
from robots.kinds.forklift.vision.colour_detector import ColourDetector
from robots.kinds.forklift.vision.grasp_pose import FindGraspPose
from robots.perception.inference_processes import InferenceProcesses
from tests.support.barn import FORKLIFT, ExpectedLoad

PILE = "aisle 2 pile 2"
SIDE, STRIDE, LONGEST = 640, 16, 140


@pytest.fixture
def onnx_bales(tmp_path):
    """Laid out like a YOLO export. Each anchor on straw gives the box of the straw around it."""
    from onnx import TensorProto, helper, numpy_helper, save

    nodes, constants = [], []

    def op(kind, *inputs, **attributes):
        names = []
        for given in inputs:
            if not isinstance(given, str):
                value = given if isinstance(given, np.ndarray) else np.float32(given)
                constants.append(numpy_helper.from_array(np.asarray(value), given := f"c{len(constants)}"))
            names.append(given)
        nodes.append(helper.make_node(kind, names, [name := f"n{len(nodes)}"], **attributes))
        return name

    def pool(values, kernel, pads=(0, 0, 0, 0)):
        return op("MaxPool", values, kernel_shape=kernel, pads=pads, strides=(STRIDE, STRIDE))

    weights = np.array([[1, 0, 0], [0, 1, -1]], np.float32).reshape(2, 3, 1, 1)
    tests = op("Conv", "images", weights, np.array([-0.5, -0.18], np.float32))
    straw = op("Relu", op("Sign", op("ReduceMin", tests, axes=[1])))
    other, ends = op("Sub", 1, straw), []
    for axis in (1, 0):
        index = np.arange(SIDE, dtype=np.float32).reshape((1, -1) if axis else (-1, 1))
        kernel, pads = ((1, LONGEST), (0, LONGEST - 1)) if axis else ((LONGEST, 1), (LONGEST - 1, 0))
        first = pool(op("Mul", other, index + 1), kernel, (*pads, 0, 0))
        ends.append((first, op("Sub", SIDE, pool(op("Mul", other, SIDE - index), kernel, (0, 0, *pads)))))
    sizes = [op("Sub", last, first) for first, last in ends]
    centres = [op("Mul", op("Add", *pair), 0.5) for pair in ends]
    shapely = op("Div", op("Min", *sizes), op("Max", *sizes, 1))
    rows = op(
        "Concat", *centres, *sizes, op("Mul", straw_at := pool(straw, (1, 1)), 0), op("Mul", straw_at, shapely), axis=1
    )
    output = op("Reshape", rows, np.array([1, 6, -1]))
    ports = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, s)
        for n, s in (("images", (1, 3, SIDE, SIDE)), (output, None))
    ]
    graph = helper.make_graph(nodes, "bales", ports[:1], ports[1:], constants)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), tmp_path / "bales.onnx")
    (tmp_path / "labels.txt").write_text("person\nHay_Bale\n")
    return {"detector": str(tmp_path / "bales.onnx"), "label": "hay_bale"}


@pytest.mark.full
def test_an_onnx_detector_closes_the_loop(open_barn, onnx_bales, monkeypatch):
    monkeypatch.delattr(ColourDetector, "detect")
    barn = open_barn(bales=onnx_bales, truck_bales=1)
    due = ExpectedLoad.of(barn.twin, PILE)
    assert barn.begin().finish() == "succeeded", barn.failure
    assert due.error_m() < 0.02


@pytest.mark.full
def test_a_picture_is_read_in_another_process(open_barn, onnx_bales):
    barn, inference_workers = open_barn(bales=onnx_bales), InferenceProcesses()
    left, _ = barn.stack(3, 1)
    robot = barn.twin.robot
    reader = FindGraspPose(sight_settings(robot), robot.camera, True, (0.75, 0.0))
    try:
        spot = inference_workers.run(reader.worker, partial(reader, barn.twin.pictures()["front"])).found
    finally:
        inference_workers.close()
    ahead_m, left_m = barn.twin.pose.to_own(left[-1].pose.point)
    assert math.dist((spot.ahead_m, spot.left_m, spot.up_m), (ahead_m - 0.25, left_m, left[-1].up_m)) < 0.02


def test_a_detector_that_is_missing_or_knows_no_bales_refuses_the_order(open_barn, tmp_path):
    barn = open_barn(bales={"detector": str(tmp_path / "bales.onnx")})
    refusal = barn.shift.order(FORKLIFT, "load", aisle=2, pile=2)
    assert (refusal.kind, "There is no detector at" in refusal.text) == ("refusal", True)
    (tmp_path / "bales.onnx").write_text("no model")
    (tmp_path / "labels.txt").write_text("cow\n")
    assert "has no class “bale”" in barn.shift.order(FORKLIFT, "load", aisle=2, pile=2).text
    (tmp_path / "labels.txt").write_text("bale\n")
    assert barn.begin().finish() == "failed"
    assert "is not a usable ONNX model" in barn.failure


@pytest.mark.full
@pytest.mark.parametrize("seed", (2000, 2001, 2002))
def test_loose_boxes_around_whole_bales_do_as_well(open_barn, monkeypatch, seed):
    """As a trained detector draws them: with top and side, and each edge off by some pixels."""
    barn, random = open_barn(seed, truck_bales=seed % 12), Random(seed)
    twin, lens = barn.twin, barn.twin.robot.camera.lens((640, 480))

    def detect(self, image, min_score):
        eye = twin.pose.pose_from_own(Pose(-0.4, twin.side_m))
        for _, bale in twin.yard.near(eye, 2.2):
            corners = [
                (*eye.to_own(bale.pose.from_own((x, y))), bale.up_m + z - 0.85)
                for x, y, z in product((-0.25, 0.25), (-0.2, 0.2), (-0.15, 0.15))
            ]
            if min(x for x, _, _ in corners) > 0.3:
                cols, rows = zip(
                    *((lens.cx - lens.fx * y / x, lens.cy - lens.fy * z / x) for x, y, z in corners), strict=True
                )
                edges = np.array([min(cols), min(rows), max(cols), max(rows)]) + [random.gauss(0, 3) for _ in range(4)]
                yield Detection("bale", 0.9, Box(*edges.clip(0, image.size * 2)))

    monkeypatch.setattr(ColourDetector, "detect", detect)
    due = ExpectedLoad.of(twin, PILE)
    assert barn.begin().finish() == "succeeded", barn.failure
    assert due.error_m() < 0.02
