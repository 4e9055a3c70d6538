"""Embedding models, which turn text into unit vectors. Only `download=True` touches the network.

numpy is imported where it is used, since the site loader reads this module's defaults at start-up.
"""

from __future__ import annotations

import json
import logging
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from backends import hub
from backends.errors import WatchfloorError, first_line
from backends.onnx_session import open_session

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NO_MODEL = "none"
FETCH = "Run `watchfloor memory fetch-model`."
MAX_TOKENS = 256
_MAX_CHARACTERS = 8 * MAX_TOKENS
_BATCH_TOKENS = 1024
_INSTALL = "Install it with `uv tool install 'watchfloor[sentence-transformers]'`."
_DEFAULT_AS_ONNX = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_NAMES = {name.lower() for name in (DEFAULT_MODEL, _DEFAULT_AS_ONNX, "all-MiniLM-L6-v2")}
_ONNX_FILES = ("onnx/model.onnx", "tokenizer.json")

_loaded: dict[Path, Embedder] = {}
_loading = threading.Lock()


class EmbedderUnavailable(WatchfloorError):
    """The embedding model is missing, turned off or damaged. The text gives the cause and the remedy."""


class Embedder(Protocol):
    """A model that turns texts into vectors."""

    @property
    def name(self) -> str:
        """The model's name. Vectors can be compared only if their embedders have the same name."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one unit vector for each text, as rows. Any thread may call this."""


def load_embedder(name: str, *, download: bool = False) -> Embedder:
    """Load the model with this hub name or folder, once in each process. Raises `EmbedderUnavailable`."""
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
    if model := _onnx_file(folder):
        return OnnxEmbedder(name, folder, model)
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


def _onnx_file(folder: Path) -> Path | None:
    """Find the folder's ONNX model, if it has one that needs only mean pooling."""
    files = [file for file in (folder / "onnx" / "model.onnx", folder / "model.onnx") if file.is_file()]
    return files[0] if files and (folder / "tokenizer.json").is_file() and _mean_pooled(folder) else None


def _mean_pooled(folder: Path) -> bool:
    try:
        pooling = json.loads((folder / "1_Pooling" / "config.json").read_bytes())
    except (OSError, ValueError):
        return True
    mean = pooling.get("pooling_mode_mean_tokens") or pooling.get("pooling_mode") == "mean"
    return bool(mean) and not (folder / "2_Dense").exists()


class OnnxEmbedder:
    """A mean-pooled sentence model, run by ONNX Runtime with no need for torch."""

    def __init__(self, name: str, folder: Path, model: Path) -> None:
        from tokenizers import Tokenizer

        self.name = name
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(MAX_TOKENS)
            self._session = open_session(model)
            self._inputs = {entry.name for entry in self._session.get_inputs()}
            self._width = self._pooled([self._tokenizer.encode("ready").ids]).shape[1]
        except Exception as error:  # noqa: BLE001 - both libraries raise bare `Exception`s
            cause = f"The embedding model in {folder} cannot be loaded ({first_line(error)})."
            raise EmbedderUnavailable(f"{cause} Remove the folder. {FETCH}") from None

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        tokens = [
            self._tokenizer.encode(text[:_MAX_CHARACTERS].encode(errors="replace").decode()).ids for text in texts
        ]
        vectors = np.empty((len(texts), self._width), np.float32)
        # Longest first, so that a batch holds texts of about one length and little padding.
        order = sorted(range(len(texts)), key=lambda index: -len(tokens[index]))
        start = 0
        while start < len(order):
            batch = order[start : start + _BATCH_TOKENS // max(1, len(tokens[order[start]]))]
            vectors[batch] = self._pooled([tokens[index] for index in batch])
            start += len(batch)
        return vectors

    def _pooled(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        import numpy as np

        ids = np.zeros((len(tokens), max(1, len(tokens[0]))), np.int64)
        mask = np.zeros_like(ids)
        for row, text in enumerate(tokens):
            ids[row, : len(text)], mask[row, : len(text)] = text, 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        hidden = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        sums = np.einsum("btd,bt->bd", hidden, mask.astype(np.float32))
        return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12), np.float32)


class TorchEmbedder:
    """Any other sentence model, run by the sentence-transformers extra."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._tokenizing = threading.Lock()
        for library in ("sentence_transformers", "transformers", "torch"):
            warnings.filterwarnings("ignore", module=library)
            logging.getLogger(library).setLevel(logging.CRITICAL)
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise EmbedderUnavailable(f"{name} needs the sentence-transformers extra. {_INSTALL}") from None
        try:
            self._model = SentenceTransformer(str(folder), device="cpu", local_files_only=True)
        except Exception as error:  # noqa: BLE001 - each weight format has errors of its own
            cause = f"The embedding model {name} cannot be loaded ({first_line(error)})."
            raise EmbedderUnavailable(f"{cause} {FETCH}") from None

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        # An empty list would give no width, so one text is always there.
        clean = [text.encode(errors="replace").decode() for text in texts] or [""]
        with self._tokenizing:
            vectors = self._model.encode(clean, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)[: len(texts)]
