"""A mean-pooled sentence model through ONNX Runtime, which needs no torch."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backends.embeddings import FETCH, EmbedderUnavailable
from backends.errors import first_line
from backends.onnx_session import open_session

MAX_TOKENS = 256
_MAX_CHARACTERS = 8 * MAX_TOKENS
_BATCH_TOKENS = 1024


def onnx_file(folder: Path) -> Path | None:
    """The model file, if the folder has one that mean pooling alone reads right."""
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
        ids = np.zeros((len(tokens), max(1, len(tokens[0]))), np.int64)
        mask = np.zeros_like(ids)
        for row, text in enumerate(tokens):
            ids[row, : len(text)], mask[row, : len(text)] = text, 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        hidden = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        sums = np.einsum("btd,bt->bd", hidden, mask.astype(np.float32))
        return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12), np.float32)
