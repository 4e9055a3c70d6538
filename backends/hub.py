"""Finds models in the Hugging Face cache on this computer. Only `download` touches the network."""

import os
from collections.abc import Sequence
from pathlib import Path

_QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "critical",
    "TOKENIZERS_PARALLELISM": "false",
    "TRANSFORMERS_VERBOSITY": "critical",
}


def silence_libraries() -> None:
    """Turn off the model libraries' telemetry and log output. Call this before importing one."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    for variable, value in _QUIET.items():
        os.environ.setdefault(variable, value)


def is_path(name: str) -> bool:
    """Tell whether a model's name is a path, and not the name of a hub repository."""
    return name.startswith(("/", ".", "~")) or name.count("/") > 1


def cached(repository: str) -> Path | None:
    """Find a repository's folder in the cache, by its documented layout, so that no network client is imported."""
    folder = _cache() / f"models--{repository.replace('/', '--')}"
    try:
        snapshot = folder / "snapshots" / (folder / "refs" / "main").read_text("utf-8").strip()
    except (OSError, ValueError):
        return None
    return snapshot if snapshot.is_dir() else None


def download(repository: str, patterns: Sequence[str]) -> Path:
    """Download a repository's matching files, and return their folder.

    Errors of the hub's HTTP library pass through.
    """
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(repository, allow_patterns=list(patterns), cache_dir=_cache()))


def _cache() -> Path:
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    return Path(os.environ.get("HF_HUB_CACHE") or Path(home) / "hub").expanduser()
