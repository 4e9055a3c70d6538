"""A hand's 21 landmarks, and the files of the two networks that find them. Only `fetch_hands` touches the network."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from backends import hub
from backends.errors import first_line
from backends.vision.detection import VisionUnavailable

if TYPE_CHECKING:
    from PIL.Image import Image

DEFAULT_PALMS = "opencv/palm_detection_mediapipe"
DEFAULT_LANDMARKS = "opencv/handpose_estimation_mediapipe"
FETCH = "Run `watchfloor vision fetch-model`."
WRIST = 0
THUMB, INDEX, MIDDLE, RING, LITTLE = (tuple(range(first, first + 4)) for first in (1, 5, 9, 13, 17))
"""Each finger's landmarks, from its root to its tip."""
_DEFAULT_FILES = {
    DEFAULT_PALMS: "palm_detection_mediapipe_2023feb.onnx",
    DEFAULT_LANDMARKS: "handpose_estimation_mediapipe_2023feb.onnx",
}

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Hand:
    points: tuple[Point, ...]
    """Right, down and away from the camera, all in pixels; the depth counts from the wrist."""
    score: float = 1.0


@dataclass(frozen=True)
class HandModel:
    """Each network is a hub name, a folder or an ONNX file. One folder may hold both."""

    palms: str = DEFAULT_PALMS
    landmarks: str = DEFAULT_LANDMARKS


class HandFinder(Protocol):
    def find(self, image: Image) -> tuple[Hand, ...]: ...


def locate_hands(model: HandModel) -> tuple[Path, Path]:
    """The files of the palm network and of the landmark network. It is quick, and loads neither."""
    return _weights(model.palms, palms=True), _weights(model.landmarks, palms=False)


@lru_cache(maxsize=1)
def load_hands(model: HandModel) -> HandFinder:
    from backends.vision.hands_onnx import OnnxHands

    return OnnxHands(*locate_hands(model))


def fetch_hands(model: HandModel) -> None:
    hub.silence_libraries()
    for name in dict.fromkeys(name for name in (model.palms, model.landmarks) if not hub.is_path(name)):
        try:
            hub.download(name, (_DEFAULT_FILES.get(name, "*.onnx"),))
        except Exception as error:  # noqa: BLE001 - the hub lets its HTTP library's errors through
            remedy = "Check the name and the network, or copy the model to a folder and name that in [vision.gestures]."
            raise VisionUnavailable(f"{name} could not be downloaded ({first_line(error)}). {remedy}") from None
    locate_hands(model)


def _weights(name: str, *, palms: bool) -> Path:
    key = "palms" if palms else "landmarks"
    place = Path(name).expanduser() if hub.is_path(name) else hub.cached(name)
    try:
        if place and place.is_file():
            return place
        files = sorted(path for path in place.iterdir() if path.suffix.lower() == ".onnx") if place else []
    except OSError:
        raise VisionUnavailable(f"There is no hand model at {name}. Check `{key}` in [vision.gestures].") from None
    if not files and not hub.is_path(name):
        raise VisionUnavailable(f"The hand model {name} is not on this machine. {FETCH}")
    fitting = [path for path in files if path.name == _DEFAULT_FILES.get(name)]
    fitting = fitting or [path for path in files if ("palm" in path.name.lower()) == palms]
    if len(fitting) != 1:
        which = f"ONNX file {'with' if palms else 'without'} “palm” in its name"
        count = "more than one" if fitting else "no"
        raise VisionUnavailable(f"{name} holds {count} {which}. Name the file as `{key}` in [vision.gestures].")
    return fitting[0]
