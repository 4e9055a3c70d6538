"""Runs an ONNX detector: fits the picture to its input, and reads its output by its shape."""

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from backends.errors import first_line
from backends.onnx_session import open_session
from backends.vision.detection import Box, Detection, DetectorFiles, VisionUnavailable

MOST_THREADS = 4
MOST_DETECTIONS = 100
SAME_OBJECT_OVERLAP = 0.6
USUAL_SIDE = 640
MOST_FREE_SIDE = 640
"""The largest side given to a model that takes any size, since its time grows with the pixels."""
Array = NDArray[Any]
MOST_FINISHED_ROWS = 1000
"""A model that has already merged its boxes gives fewer rows than this, and one that has not gives thousands."""
_PADDING = (114, 114, 114)
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class _RawDetections(NamedTuple):
    """A model's results before duplicates are removed, as arrays with a row for each."""

    boxes: Array
    """The left, top, right and bottom of each box, in pixels of the model's input."""
    scores: Array
    classes: Array


class OnnxDetector:
    """A `Detector` for ONNX exports of DETR, RT-DETR, D-FINE and YOLO."""

    def __init__(self, files: DetectorFiles) -> None:
        all_cores_but_one = max(1, (os.cpu_count() or 2) - 1)
        try:
            self._session = open_session(files.weights, min(MOST_THREADS, all_cores_but_one))
        except Exception as error:  # noqa: BLE001 - onnxruntime's errors share no base class
            raise VisionUnavailable(f"{files.weights} is not a usable ONNX model ({first_line(error)}).") from None
        self._files = files
        self._pixels, *self._others = self._session.get_inputs()
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._queries = {"logits", "pred_boxes"} <= set(self._outputs)
        unknown = [extra.name for extra in self._others if extra.name != "pixel_mask"]
        if unknown or len(self._pixels.shape) != 4 or self._pixels.type not in _TYPES:
            raise self._unsupported("it does not take one picture as floats")

    def detect(self, image: Image.Image, min_score: float) -> tuple[Detection, ...]:
        size = self._input_size(image.size)
        scale = min(size[0] / image.width, size[1] / image.height)
        shown = size if self._queries else (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
        corner = (size[0] - shown[0]) // 2, (size[1] - shown[1]) // 2
        canvas = Image.new("RGB", size, _PADDING)
        canvas.paste(image.resize(shown, Image.Resampling.BILINEAR), corner)
        try:
            found = self._run(canvas, min_score)
        except Exception as error:  # noqa: BLE001 - as above
            raise self._unsupported(first_line(error)) from None
        boxes = (found.boxes - corner * 2) * ((image.width / shown[0], image.height / shown[1]) * 2)
        boxes = np.clip(boxes, 0, image.size * 2)
        kept: list[Detection] = []
        for index in np.argsort(-found.scores)[: 10 * MOST_DETECTIONS]:
            number, box = int(found.classes[index]), Box(*map(float, boxes[index]))
            label = self._files.labels[number] if 0 <= number < len(self._files.labels) else ""
            again = any(d.label == label and d.box.overlap(box) > SAME_OBJECT_OVERLAP for d in kept)
            if label and box.area > 0 and not again:
                kept.append(Detection(label, float(found.scores[index]), box))
        return tuple(kept[:MOST_DETECTIONS])

    def _run(self, canvas: Image.Image, min_score: float) -> _RawDetections:
        feed: dict[str, NDArray[Any]] = {self._pixels.name: self._tensor(canvas)}
        for mask in self._others:
            free = (1, canvas.height, canvas.width)
            feed[mask.name] = np.ones([_fixed(side) or n for side, n in zip(mask.shape, free, strict=True)], np.int64)
        outputs = dict(zip(self._outputs, self._session.run(None, feed), strict=True))
        classes = len(self._files.labels)
        if self._queries:
            return _from_queries(outputs["logits"][0], outputs["pred_boxes"][0], classes, canvas.size, min_score)
        return _from_rows(outputs[self._outputs[0]][0], classes, min_score)

    def _input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        height, width = map(_fixed, self._pixels.shape[2:])
        stated = self._files.preprocessing.get("size")
        if width and height:
            return width, height
        if isinstance(stated, dict) and _fixed(stated.get("width")) and _fixed(stated.get("height")):
            return stated["width"], stated["height"]
        if not self._queries:
            return USUAL_SIDE, USUAL_SIDE
        scale = min(1.0, MOST_FREE_SIDE / max(size))
        return max(32, round(size[0] * scale)), max(32, round(size[1] * scale))

    def _tensor(self, canvas: Image.Image) -> NDArray[Any]:
        stated = self._files.preprocessing
        pixels = np.asarray(canvas, np.float32)
        if stated.get("do_rescale", True):
            pixels = pixels * stated.get("rescale_factor", 1 / 255)
        if stated.get("do_normalize"):
            pixels = (pixels - stated.get("image_mean", 0.0)) / stated.get("image_std", 1.0)
        return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], _TYPES[self._pixels.type])

    def _unsupported(self, cause: str) -> VisionUnavailable:
        remedy = "Use an export of DETR, RT-DETR, D-FINE or YOLO."
        return VisionUnavailable(f"{self._files.weights} cannot be used as a detector ({cause}). {remedy}")


def _fixed(side: object) -> int:
    return side if isinstance(side, int) and side > 0 else 0


def _from_queries(logits: Array, boxes: Array, classes: int, size: tuple[int, int], min_score: float) -> _RawDetections:
    """Read the output of the DETR family. DETR has a softmax with a class for nothing; its successors use sigmoids."""
    logits = logits.astype(np.float64)
    if logits.shape[1] > classes:
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = (odds / odds.sum(axis=1, keepdims=True))[:, :-1]
    else:
        scores = (1 + np.tanh(logits / 2)) / 2
    return _above_score(_corners(boxes) * (size * 2), scores, min_score)


def _from_rows(table: Array, classes: int, min_score: float) -> _RawDetections:
    """Read the output of the YOLO family. Raises `ValueError` for a shape that none of them has."""
    table = table.astype(np.float64)
    if table.ndim == 2 and table.shape[1] == 6 and len(table) <= MOST_FINISHED_ROWS:
        sure = table[table[:, 4] >= min_score]
        return _RawDetections(sure[:, :4], sure[:, 4], sure[:, 5].astype(int))
    if table.ndim == 2 and len(table) == 4 + classes:
        return _above_score(_corners(table[:4].T), table[4:].T, min_score)
    if table.ndim == 2 and table.shape[1] == 5 + classes:
        return _above_score(_corners(table[:, :4]), table[:, 4:5] * table[:, 5:], min_score)
    raise ValueError(f"its output of {' × '.join(map(str, table.shape))} does not fit its {classes} labels")


def _corners(centred: Array) -> Array:
    centres, halves = centred[:, :2].astype(np.float64), centred[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves])


def _above_score(boxes: Array, scores: Array, min_score: float) -> _RawDetections:
    best = scores.max(axis=1)
    sure = (best >= min_score) & np.isfinite(boxes).all(axis=1)
    return _RawDetections(boxes[sure], best[sure], scores.argmax(axis=1)[sure])
