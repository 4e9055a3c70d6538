"""Text as unit vectors. Only `download=True` ever touches the network."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from backends import hub
from backends.errors import WatchfloorError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
from backends.errors import first_line

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NO_MODEL = "none"
FETCH = "Run `watchfloor memory fetch-model`."
_DEFAULT_AS_ONNX = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_NAMES = {name.lower() for name in (DEFAULT_MODEL, _DEFAULT_AS_ONNX, "all-MiniLM-L6-v2")}
_ONNX_FILES = ("onnx/model.onnx", "tokenizer.json")

_loaded: dict[Path, Embedder] = {}
_loading = threading.Lock()


class EmbedderUnavailable(WatchfloorError):
    """Its text is one line: why, and the remedy."""


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors can be compared only if they come from embedders of the same name."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of length one for each text. Any thread may call it."""


def load_embedder(name: str, *, download: bool = False) -> Embedder:
    """`name` is a hub name, a folder or "none". A model is loaded once a process."""
    if name.lower() == NO_MODEL:
        raise EmbedderUnavailable("The site file turns the embedding model off (`[memory] embedding`).")
    hub.silence_libraries()
    if name.lower() in _DEFAULT_NAMES:
        name, folder = DEFAULT_MODEL, _default_folder(download)
    else:
        folder = _other_folder(name, download)
    with _loading:
        if folder not in _loaded:
            _loaded[folder] = _load(name, folder)
        return _loaded[folder]


def _load(name: str, folder: Path) -> Embedder:
    from backends.embeddings_onnx import OnnxEmbedder, onnx_file

    if model := onnx_file(folder):
        return OnnxEmbedder(name, folder, model)
    from backends.embeddings_torch import TorchEmbedder

    return TorchEmbedder(name, folder)


def _default_folder(download: bool) -> Path:
    folder = hub.cached(_DEFAULT_AS_ONNX)
    if folder and all((folder / file).is_file() for file in _ONNX_FILES):
        return folder
    if not download:
        raise EmbedderUnavailable(f"The embedding model is not on this machine. {FETCH}")
    return _download(_DEFAULT_AS_ONNX, _ONNX_FILES)


def _other_folder(name: str, download: bool) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    if hub.is_path(name):
        raise EmbedderUnavailable(f"There is no model folder {name}. Check `[memory] embedding` in the site file.")
    repository = name if "/" in name else f"sentence-transformers/{name}"
    if download:
        return _download(repository, ("*.json", "*.txt", "*.model", "*.safetensors"))
    if cached := hub.cached(repository):
        return cached
    raise EmbedderUnavailable(f"The embedding model {name} is not on this machine. {FETCH}")


def _download(repository: str, patterns: Sequence[str]) -> Path:
    try:
        return hub.download(repository, patterns)
    except Exception as error:  # noqa: BLE001 - the hub lets its HTTP library's errors through, and changes library
        remedy = "Check the name and the network, or copy the model to a folder and name it in `[memory] embedding`."
        raise EmbedderUnavailable(f"{repository} could not be downloaded ({first_line(error)}). {remedy}") from None
