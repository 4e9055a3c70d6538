"""How the site file names a model."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, StringConstraints, ValidationInfo

from backends import hub


def beside_the_site(name: str, info: ValidationInfo) -> Path:
    """It need not exist yet."""
    try:
        path: Path = (info.context or {}).get("folder", Path()) / Path(name.replace("\\", "/")).expanduser()
        path.exists()
    except RuntimeError:
        raise ValueError("it begins with the home folder of an unknown user") from None
    except OSError as error:
        raise ValueError(f"it cannot be read as a path ({error.strerror})") from None
    return path.absolute()


def _hub_name_or_path(name: str, info: ValidationInfo) -> str:
    name, beside = name.replace("\\", "/"), beside_the_site(name, info)
    is_local = hub.is_path(name) or name.lower().endswith(".onnx") or beside.exists()
    return str(beside) if is_local else name


ModelName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=250, pattern=r"^[^\x00]*$"),
    AfterValidator(_hub_name_or_path),
]
"""A hub name, or else a path, which becomes absolute."""
