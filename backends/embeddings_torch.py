"""Any other sentence model, through the sentence-transformers extra."""

import logging
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backends.embeddings import FETCH, EmbedderUnavailable
from backends.errors import first_line

_INSTALL = "Install it with `uv tool install 'watchfloor[sentence-transformers]'`."


class TorchEmbedder:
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
        # An empty list would give no width, so one text is always there.
        clean = [text.encode(errors="replace").decode() for text in texts] or [""]
        with self._tokenizing:
            vectors = self._model.encode(clean, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)[: len(texts)]
