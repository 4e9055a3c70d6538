"""Runs the learned tagger, whose weights ship with the package. `tools/parser` trains it."""

from __future__ import annotations

import json
import threading
import zlib
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from agents.language.parser import features
from agents.language.parser.labels import HEADS
from agents.language.parser.vocabulary import FOLDER
from backends.onnx_session import open_session

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Probabilities = dict[str, NDArray[np.float32]]
    """For each head of `labels.HEADS`, a row for each token."""

WEIGHTS, MANIFEST = FOLDER / "tagger.onnx", FOLDER / "manifest.json"
_LOADING = threading.Lock()


def fingerprint() -> int:
    """Sum up the inputs and the labels. The manifest has the sum that the weights were trained with."""
    return zlib.crc32(repr((HEADS, features.SPECIAL_WORDS, features.FLAGS, features.SUFFIXES)).encode())


@cache
def known_phrases() -> frozenset[str]:
    """Return the built-in skills' phrases that the patterns cover. Any other is matched as it was declared."""
    return frozenset(json.loads(MANIFEST.read_text())["phrases"])


@cache
def _session() -> Any:
    return open_session(WEIGHTS)


def load() -> Any:
    """Load the weights, which takes about a quarter of a second the first time. Never call it on the station's loop."""
    with _LOADING:
        return _session()


def tag(rows: Sequence[tuple[int, ...]]) -> Probabilities:
    session = load()
    import numpy as np

    return dict(zip(HEADS, session.run(None, {"features": np.array(rows, np.int64)}), strict=True))
