"""The forklift's piles and truck, which this parser has words of its own for."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from robots.site.zone import Zone

if TYPE_CHECKING:
    from robots.kinds.forklift.storage import BaleStorage


def storage_in(zone: Zone) -> BaleStorage | None:
    """Return the zone's storage, without importing the forklift kind for a site that has none."""
    fixture = zone.fixtures.get("storage")
    return cast("BaleStorage", fixture) if hasattr(fixture, "truck") else None
