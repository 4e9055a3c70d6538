"""Finds, fetches and loads the two networks that find hands. Only `fetch_hands` touches the network."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from backends import hub
from backends.errors import first_line
from backends.vision.detection import VisionUnavailable

if TYPE_CHECKING:
    pass
from backends.vision.detection import HandFinder

DEFAULT_PALMS = "opencv/palm_detection_mediapipe"
DEFAULT_LANDMARKS = "opencv/handpose_estimation_mediapipe"
FETCH = "Run `watchfloor vision fetch-model`."
_DEFAULT_FILES = {
    DEFAULT_PALMS: "palm_detection_mediapipe_2023feb.onnx",
    DEFAULT_LANDMARKS: "handpose_estimation_mediapipe_2023feb.onnx",
}


@dataclass(frozen=True)
class HandModel:
    """The palm and landmark networks, each as a hub name, a folder or an ONNX file. One folder may hold both."""

    palms: str = DEFAULT_PALMS
    landmarks: str = DEFAULT_LANDMARKS


def locate_hands(model: HandModel) -> tuple[Path, Path]:
    """Return the files of the palm network and of the landmark network, without loading either."""
    return _weights(model.palms, palms=True), _weights(model.landmarks, palms=False)


@lru_cache(maxsize=1)
def load_hands(model: HandModel) -> HandFinder:
    """Load the networks, once in each process. Raises `VisionUnavailable`."""
    from backends.vision.hands_onnx import OnnxHands

    return OnnxHands(*locate_hands(model))


def fetch_hands(model: HandModel) -> None:
    """Download the networks that have hub names, and check that both are then present."""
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
