"""Finds, fetches and loads object detectors. Only `fetch_detector` touches the network."""

import ast
from functools import lru_cache
from pathlib import Path
from typing import Any

import jiter

from backends import hub
from backends.errors import first_line
from backends.files import decode
from backends.vision.detection import Detector, DetectorFiles, VisionUnavailable

DEFAULT_DETECTOR = "onnx-community/rtdetr_v2_r18vd-ONNX"
NO_DETECTOR = "none"
FETCH = "Run `watchfloor vision fetch-model`."
MAX_SETTINGS_BYTES = 2**20
MAX_SIDE = 4096
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_SETTINGS_FILES = ("config.json", "preprocessor_config.json", "labels.txt")
_UNUSED = {"", "n/a"}
_METADATA_BYTES = 2**16
_NAMES_KEY = b"\x0a\x05names\x12"
"""How protobuf writes the metadata key in which a YOLO export keeps its labels, at the end of the file."""


def locate(name: str) -> DetectorFiles:
    """Find a detector's files from its hub name, folder or ONNX file, without loading it.

    Raises `VisionUnavailable`.
    """
    if name.lower() == NO_DETECTOR:
        raise VisionUnavailable("The site file turns the detector off (`[vision] detector`).")
    if hub.is_path(name):
        place = Path(name).expanduser()
        if not place.exists():
            raise VisionUnavailable(f"There is no detector at {name}. Check `detector` in the site file.")
    elif (found := hub.cached(name)) and any(found.rglob("*.onnx")):
        place = found
    else:
        raise VisionUnavailable(f"The detector {name} is not on this machine. {FETCH}")
    weights = place if place.is_file() else _weights_in(place)
    folder = place.parent if place.is_file() else place
    if folder.name == "onnx" and not any((folder / file).is_file() for file in _SETTINGS_FILES):
        folder = folder.parent
    config, preprocessing = _settings(folder / "config.json"), _settings(folder / _SETTINGS_FILES[1])
    size = preprocessing.get("size")
    sides = (size.get("width"), size.get("height")) if isinstance(size, dict) else ()
    if any(isinstance(side, int) and side > MAX_SIDE for side in sides):
        raise VisionUnavailable(
            f"{folder / _SETTINGS_FILES[1]} asks for pictures of over {MAX_SIDE} pixels. Mend its `size`."
        )
    return DetectorFiles(weights, _labels(folder, config, weights), config, preprocessing)


@lru_cache(maxsize=2)
def load_detector(name: str) -> Detector:
    """Load a detector, once in each process. Raises `VisionUnavailable`."""
    from backends.vision.onnx_detector import OnnxDetector

    return OnnxDetector(locate(name))


def fetch_detector(name: str) -> None:
    """Download a detector if it has a hub name, and check that its files are then present."""
    if name.lower() != NO_DETECTOR and not hub.is_path(name):
        hub.silence_libraries()
        try:
            folder = hub.download(name, (*_WEIGHTS, *_SETTINGS_FILES))
            if not any(folder.rglob("*.onnx")):
                folder = hub.download(name, ("*.onnx",))
        except Exception as error:  # noqa: BLE001 - the hub lets its HTTP library's errors through
            remedy = "Check the name and the network, or copy the model to a folder and name that in the site file."
            raise VisionUnavailable(f"{name} could not be downloaded ({first_line(error)}). {remedy}") from None
        _weights_in(folder)
    locate(name)


def _weights_in(folder: Path) -> Path:
    usual = [folder / file for file in _WEIGHTS if (folder / file).is_file()]
    found = usual[:1] or sorted(path for path in (*folder.glob("*"), *folder.glob("onnx/*")) if _is_onnx(path))
    if not found:
        raise VisionUnavailable(f"{folder} holds no ONNX file. Export the model to ONNX, or name another.")
    if len(found) > 1:
        raise VisionUnavailable(f"{folder} holds several ONNX files. Name one of them, such as {found[0].name}.")
    return found[0]


def _is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
        if len(data) > MAX_SETTINGS_BYTES:
            raise VisionUnavailable(f"{path} is larger than 1 MB, so it is not a detector's settings.")
        return decode(data)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise VisionUnavailable(f"{path} cannot be read ({error.strerror}). Check its permissions.") from None


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = jiter.from_json((_text(path).strip() or "{}").encode(), catch_duplicate_keys=True)
    except ValueError as error:
        raise VisionUnavailable(f"{path} is not valid JSON ({first_line(error)}).") from None
    if not isinstance(settings, dict):
        raise VisionUnavailable(f"{path} is not a JSON object.")
    return settings


def _labels(folder: Path, config: dict[str, Any], weights: Path) -> tuple[str, ...]:
    lines = [line for line in _text(folder / "labels.txt").splitlines() if line.strip()]
    try:
        named = dict(enumerate(lines)) or config.get("id2label") or _own_names(weights)
        numbered = {int(number): str(label).strip().lower().replace("_", " ") for number, label in named.items()}
    except (ValueError, AttributeError, SyntaxError, TypeError, OSError):
        numbered = {}
    if not numbered or max(numbered) > MAX_SETTINGS_BYTES:
        remedy = "Put a labels.txt beside it, with one name a line."
        raise VisionUnavailable(f"{weights} comes with no names for its classes. {remedy}")
    names = (numbered.get(number, "") for number in range(max(numbered) + 1))
    return tuple("" if label in _UNUSED else label for label in names)


def _own_names(weights: Path) -> Any:
    """Read the class names that a YOLO export keeps in its own metadata."""
    with weights.open("rb") as file:
        file.seek(max(0, weights.stat().st_size - _METADATA_BYTES))
        tail = file.read()
    if _NAMES_KEY not in tail:
        return {}
    value = tail.rpartition(_NAMES_KEY)[2]
    return ast.literal_eval(value[value.index(b"{0") : value.index(b"}", 2) + 1].decode())
