"""How the site file names a model."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, StringConstraints, ValidationInfo

from backends import hub


def _hub_name_or_path(name: str, info: ValidationInfo) -> str:
    name = name.replace("\\", "/")
    beside: Path = (info.context or {}).get("folder", Path()) / Path(name).expanduser()
    is_local = hub.is_path(name) or name.lower().endswith(".onnx") or beside.exists()
    return str(beside.absolute()) if is_local else name


ModelName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=250, pattern=r"^[^\x00]*$"),
    AfterValidator(_hub_name_or_path),
]
"""A hub name, or else a path, which becomes absolute."""
