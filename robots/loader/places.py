"""A zone's places: those that came with its map or its layout, as the site file adds to them and changes them."""

from collections.abc import Mapping
from dataclasses import replace

from robots.loader.locations import heading_of, nearest_free, standing_cell
from robots.loader.mistakes import Mistakes
from robots.loader.schema import PlaceTable, Use, ZoneTable
from robots.site.zone import Place, Zone


def with_places(mistakes: Mistakes, zone: Zone, table: ZoneTable, own_uses: Mapping[str, Use]) -> Zone:
    """Apply `places`, `charger` and `parking` to a zone that has only the places of its map or its layout."""
    key = f"zones.{zone.name}"
    places, uses = dict(zone.places), dict(own_uses)
    own = {name.casefold(): name for name in zone.places}
    changed = {
        name: _own_name(mistakes, f"{key}.places.{name}", name, given, own) for name, given in table.places.items()
    }
    for name, old in changed.items():
        if old and (old != name or table.places[name].drop):
            places.pop(old, None)
            uses.pop(old, None)
    for name, given in table.places.items():
        if not given.drop:
            old = changed[name]
            places[name] = _place(mistakes, name, given, zone, zone.places[old] if old else None)
            uses[name] = given.use or own_uses.get(old or "", "place")
    for name in mistakes.unread_in(f"{key}.places"):
        places.setdefault(name, _stand_in(name, zone))
    mistakes.check_distinct((f"{key}.places.{place.name}", (place.name, *place.aliases)) for place in places.values())
    chargers, parking = (
        tuple(dict.fromkeys(filter(None, _used_as(mistakes, f"{key}.{use}", names, places, uses))))
        for use, names in (("charger", table.charger), ("parking", table.parking))
    )
    return replace(zone, places=places, chargers=chargers, parking=parking, own_places=frozenset(zone.places))


def _own_name(mistakes: Mistakes, key: str, name: str, given: PlaceTable, own: Mapping[str, str]) -> str | None:
    """Return the place of the map or the layout that an entry changes, if any."""
    if given.renames:
        return mistakes.name(f"{key}.renames", given.renames, "place in the map or the layout named", own.values())
    if given.drop and name.casefold() not in own:
        mistakes.name(key, name, "place in the map or the layout named", own.values())
    return own.get(name.casefold())


def _place(mistakes: Mistakes, name: str, given: PlaceTable, zone: Zone, own: Place | None) -> Place:
    key, place = f"zones.{zone.name}.places.{name}", own or _stand_in(name, zone)
    if given.is_given:
        with mistakes.noted():
            place = replace(place, cell=standing_cell(mistakes.path, key, given, zone))
    elif not (own or given.renames or mistakes.has_unread(key)):
        mistakes.add(key, "it does not say where it is", "Add `x_m` and `y_m`, or `cell = [row, column]`.")
    heading_deg = place.heading_deg if given.heading_deg is None else heading_of(given, zone)
    return replace(place, name=name, aliases=(*place.aliases, *given.aliases), heading_deg=heading_deg)


def _stand_in(name: str, zone: Zone) -> Place:
    """Put a place that has a mistake on a free cell, so that what refers to it has none."""
    return Place(name, nearest_free(zone, zone.origin.point) or (0, 0))


def _used_as(
    mistakes: Mistakes, key: str, names: tuple[str, ...], places: Mapping[str, Place], uses: Mapping[str, Use]
) -> list[str | None]:
    listed = [mistakes.name(key, name, "place", places) for name in names]
    return [*listed, *(name for name, use in uses.items() if key.endswith(use))]
