"""The people whom a site file puts on its simulated floor."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from backends.errors import InputError
from robots.core.text import did_you_mean
from robots.site.model import Zone
from robots.site.table import SiteFilePath, Table

MOST_PHOTO_PIXELS = 4096 * 4096


def _photo(path: Path) -> Path:
    from PIL import Image

    try:
        with Image.open(path, formats=("JPEG", "PNG")) as image:
            if image.width * image.height <= MOST_PHOTO_PIXELS:
                image.load()
                return path
    except (OSError, SyntaxError, Image.DecompressionBombError):
        pass
    raise ValueError("it must be a whole JPEG or PNG of at most 4096 × 4096 pixels")


class PersonTable(Table):
    zone: str
    cell: tuple[int, int]
    walks_to: tuple[int, int] | None = None
    umbrella: bool = False
    photo: Annotated[SiteFilePath, AfterValidator(_photo)] | None = None
    height_m: Annotated[float, Field(ge=0.5, le=2.5)] = 1.75


def placed(path: Path, key: str, person: PersonTable, zones: Mapping[str, Zone]) -> PersonTable:
    """With its zone's own spelling. Raises `InputError`."""
    from robots.sim.people import People

    zone = next((zone for name, zone in zones.items() if name.casefold() == person.zone.strip().casefold()), None)
    if zone is None:
        raise InputError(path, f"{key}.zone", f"there is no zone `{person.zone}`", did_you_mean(person.zone, zones))
    try:
        People().add(zone, person.cell, person.walks_to)
    except ValueError as error:
        raise InputError(path, key, "nobody can stand or walk there", str(error)) from None
    return person.model_copy(update={"zone": zone.name})
