"""Finds and fetches Whisper models. Only `fetch_model` touches the network."""

import hashlib
import os
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from backends.errors import first_line
from backends.speech.sound import INSTALL, VoiceUnavailable

FETCH = "Run `watchfloor talk --fetch-model` here, between shifts."
_READY = ("model.bin", "config.json", "tokenizer.json")
_PUBLISHED = ("model.safetensors", "config.json", "generation_config.json", "tokenizer.json")
_OPTIONAL = ("preprocessor_config.json", "vocabulary.*")


def is_folder(name: str) -> bool:
    """Tell whether a model's name is a folder, and not a hub name such as `owner/model`."""
    return name.startswith(("/", ".", "~")) or name.count("/") != 1


def find_model(name: str) -> Path:
    """Return the folder of a model that is ready to load, given its hub name or folder. Raises `VoiceUnavailable`."""
    _require_extra()
    for folder in [Path(name).expanduser()] * is_folder(name) + [_cache_folder(name)]:
        if _has_files(folder, _READY):
            return folder
    if is_folder(name):
        _published(Path(name).expanduser())
        raise VoiceUnavailable(f"The speech model in {name} is not converted yet. {FETCH}")
    raise VoiceUnavailable(f"The speech model {name} is not on this machine. {FETCH}")


def fetch_model(name: str) -> Path:
    """Download a model, convert it if it is in the format that OpenAI publishes, and return its folder."""
    _require_extra()
    if is_folder(name) and _has_files(folder := Path(name).expanduser(), _READY):
        return folder
    kept = _cache_folder(name)
    if not is_folder(name) and _has_files(kept, _READY):
        return kept
    try:
        kept.parent.mkdir(parents=True, exist_ok=True)
        # Made aside and then moved, so that an interrupted fetch never leaves half a model.
        with tempfile.TemporaryDirectory(dir=kept.parent, prefix="fetching-") as scratch:
            made = Path(name).expanduser() if is_folder(name) else _download(name, Path(scratch) / "download")
            if not _has_files(made, _READY):
                from backends.speech.conversion import convert

                convert(_published(made, name), made := Path(scratch) / "converted")
            shutil.rmtree(kept, ignore_errors=True)
            made.rename(kept)
    except OSError as error:
        cause = f"The speech model cannot be written to {kept.parent} ({error.strerror})."
        raise VoiceUnavailable(f"{cause} Make room there, or set XDG_CACHE_HOME.") from None
    return kept


def _require_extra() -> None:
    if find_spec("faster_whisper") is None:
        raise VoiceUnavailable(f"faster-whisper is not installed. {INSTALL}")


def _cache_folder(name: str) -> Path:
    label = hashlib.sha256(os.fsencode(name)).hexdigest()[:16] if is_folder(name) else name.replace("/", "--")
    return platformdirs.user_cache_path("watchfloor") / "speech" / label


def _has_files(folder: Path, files: tuple[str, ...]) -> bool:
    return all(os.path.isfile(folder / file) for file in files)  # noqa: PTH113 - Path raises in a closed folder


def _published(folder: Path, name: str = "") -> Path:
    """Return the folder if it holds a model as OpenAI publishes it. Raises `VoiceUnavailable`."""
    if not _has_files(folder, _PUBLISHED):
        cause = f"{name or folder} holds no Whisper model (tokenizer.json, and model.bin or model.safetensors)."
        raise VoiceUnavailable(f"{cause} Check `[voice] model` in the site file.")
    return folder


def _download(repository: str, folder: Path) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(repository, allow_patterns=[*_READY, *_PUBLISHED, *_OPTIONAL], local_dir=folder)
    except Exception as error:  # noqa: BLE001 - the hub lets its HTTP library's errors through
        remedy = "Check the name and the network, or copy the model to a folder and name it in `[voice] model`."
        raise VoiceUnavailable(f"{repository} could not be downloaded ({first_line(error)}). {remedy}") from None
    return folder
