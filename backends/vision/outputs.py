"""The layouts in which detectors give their results."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MOST_FINISHED_ROWS = 1000
"""A model that has already merged its boxes gives fewer rows than this, and one that has not gives thousands."""


class Found(NamedTuple):
    boxes: Array
    """Left, top, right and bottom, in pixels of the model's input."""
    scores: Array
    classes: Array


def from_queries(logits: Array, boxes: Array, classes: int, size: tuple[int, int], min_score: float) -> Found:
    """DETR has a last class for "nothing" and a softmax; its successors score each class by itself."""
    logits = logits.astype(np.float64)
    if logits.shape[1] > classes:
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = (odds / odds.sum(axis=1, keepdims=True))[:, :-1]
    else:
        scores = (1 + np.tanh(logits / 2)) / 2
    return _surest(_corners(boxes) * (size * 2), scores, min_score)


def from_rows(table: Array, classes: int, min_score: float) -> Found:
    """The YOLO family. Raises `ValueError` for a shape that none of them has."""
    table = table.astype(np.float64)
    if table.ndim == 2 and table.shape[1] == 6 and len(table) <= MOST_FINISHED_ROWS:
        sure = table[table[:, 4] >= min_score]
        return Found(sure[:, :4], sure[:, 4], sure[:, 5].astype(int))
    if table.ndim == 2 and len(table) == 4 + classes:
        return _surest(_corners(table[:4].T), table[4:].T, min_score)
    if table.ndim == 2 and table.shape[1] == 5 + classes:
        return _surest(_corners(table[:, :4]), table[:, 4:5] * table[:, 5:], min_score)
    raise ValueError(f"its output of {' × '.join(map(str, table.shape))} does not fit its {classes} labels")


def _corners(centred: Array) -> Array:
    centres, halves = centred[:, :2].astype(np.float64), centred[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves])


def _surest(boxes: Array, scores: Array, min_score: float) -> Found:
    best = scores.max(axis=1)
    sure = (best >= min_score) & np.isfinite(boxes).all(axis=1)
    return Found(boxes[sure], best[sure], scores.argmax(axis=1)[sure])
