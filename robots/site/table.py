"""The base of every table of the site file, and the types of value that several tables share."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from backends import hub


def folded_key(key: object) -> str:
    """Return a key as a table declares it, however the file spells it."""
    return str(key).lower().replace("-", "_")


class Table(BaseModel):
    """A table of a TOML file. Its keys may be in any case, and one that it does not declare is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        folded = {folded_key(key): value for key, value in data.items()}
        if len(folded) < len(data):
            raise ValueError("a key is given twice, in different spellings")
        return folded


def _env_name(name: str) -> str:
    if not (name.isidentifier() and name.isupper()):
        raise ValueError("it must be the name of an environment variable, such as SITE_KEY, and not the secret itself")
    return name


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    if not (found := (folder / path.expanduser()).absolute()).is_file():
        raise ValueError(f"it must name a file, and there is no {found}")
    return found


Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\w[\w .'&-]{0,39}$")]
SiteFilePath = Annotated[Path, AfterValidator(_beside_the_file)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
EnvName = Annotated[str, AfterValidator(_env_name)]


def beside_the_site(name: str, info: ValidationInfo) -> Path:
    """Resolve a path from the site file's folder. The file need not exist yet."""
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
