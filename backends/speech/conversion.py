"""Converts Whisper's published weights to an 8-bit CTranslate2 model. CTranslate2's own converter would need torch."""

import json
import math
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from tokenizers import Tokenizer

from backends.errors import first_line
from backends.speech.sound import VoiceUnavailable

_TIMESTAMP_S = 0.02
_MOST_INDEX_BYTES = 2**24


class _Weights:
    """A safetensors file, read a tensor at a time into the 16 bits that Whisper was released in."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._index = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), _MOST_INDEX_BYTES)))
            self._path, self._start = path, file.tell()

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = self._index[f"model.{name}"]
        shape, offset = entry["shape"], self._start + entry["data_offsets"][0]
        number = {"F32": "<f4", "F16": "<f2"}[entry["dtype"]]
        return np.fromfile(self._path, number, math.prod(shape), offset=offset).astype(np.float16).reshape(shape)

    def linear(self, spec: Any, *names: str) -> None:
        """Fill a linear layer from the named tensors, stacked if there are several. Whisper's keys have no bias."""
        weights = [self[f"{name}.weight"] for name in names]
        spec.weight = np.concatenate(weights) if len(names) > 1 else weights[0]
        spec.bias = np.concatenate(
            [
                np.zeros(len(weight), weight.dtype) if name.endswith("k_proj") else self[f"{name}.bias"]
                for name, weight in zip(names, weights, strict=True)
            ]
        )

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def attention(self, spec: Any, name: str, *groups: str) -> None:
        self.norm(spec.layer_norm, f"{name}_layer_norm")
        for layer, group in zip(spec.linear, (*groups, "out"), strict=True):
            self.linear(layer, *(f"{name}.{part}_proj" for part in group.split()))


def convert(source: Path, target: Path) -> None:
    """Convert the model in `source` into the new folder `target`. Raises `VoiceUnavailable`."""
    try:
        spec = _model_spec(json.loads((source / "config.json").read_bytes()), _Weights(source / "model.safetensors"))
        generation = json.loads((source / "generation_config.json").read_bytes())
        spec.config.suppress_ids = generation["suppress_tokens"]
        spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
        spec.config.alignment_heads = generation["alignment_heads"]
        spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
        spec.register_vocabulary(_vocabulary(source / "tokenizer.json", spec.get_vocabulary_size()))
        spec.validate()
    except (KeyError, TypeError, ValueError) as error:
        cause = f"The speech model is damaged, or is not Whisper ({first_line(error)})."
        raise VoiceUnavailable(f"{cause} Check `[voice] model` in the site file.") from None
    spec.optimize(quantization="int8_float32")
    target.mkdir()
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        if (source / name).is_file():
            shutil.copyfile(source / name, target / name)


def _model_spec(config: dict[str, Any], weights: _Weights) -> Any:
    sizes = (config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec = WhisperSpec(*sizes)
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]
    for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        half.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
        weights.norm(half.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            prefix = f"{name}.layers.{number}"
            weights.attention(layer.self_attention, f"{prefix}.self_attn", "q k v")
            if half is spec.decoder:
                weights.attention(layer.attention, f"{prefix}.encoder_attn", "q", "k v")
            weights.norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            weights.linear(layer.ffn.linear_0, f"{prefix}.fc1")
            weights.linear(layer.ffn.linear_1, f"{prefix}.fc2")
    return spec


def _vocabulary(path: Path, size: int) -> list[str]:
    try:
        numbers = Tokenizer.from_file(str(path)).get_vocab()
    except Exception as error:  # the library raises a bare `Exception`
        raise ValueError(f"{path.name}: {error}") from error
    tokens = sorted(numbers, key=numbers.__getitem__)[:size]
    return tokens + [f"<|{step * _TIMESTAMP_S:.2f}|>" for step in range(size - len(tokens))]
