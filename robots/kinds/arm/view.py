"""A bench from above, as plain data."""

from collections.abc import Iterable
from string import ascii_uppercase

from robots.kinds.arm.bench import Area
from robots.kinds.arm.sight import Sight
from robots.plugin import Figure, Patch, Thing, TopView


def top_view(sight: Sight) -> TopView:
    bench = sight.bench
    seen = [item for item in bench.items.values() if not sight.shut_in(item.name)]
    letters = _letters(item.sort for item in bench.items.values())
    return TopView(
        (0.0, 0.0, *bench.size_m),
        tuple(_patch(area) for area in bench.areas.values() if not area.handover),
        tuple(
            Thing(
                item.name,
                sight.poses[item.name].point,
                letters[item.sort],
                item.sort,
                item.colour,
                _height_m(sight, item.name),
                item.aliases,
            )
            for item in seen
        ),
        tuple(
            Figure(arm.id, (arm.at_m, *(joint[:2] for joint in sight.joints_m[arm.id])), sight.held.get(arm.id, ""))
            for arm in bench.arms.values()
        ),
    )


def _height_m(sight: Sight, name: str) -> float:
    """What is in an open box shows above it."""
    return sight.bottom_m(name) if name in sight.slid_m else sight.top_m(name)


def _patch(area: Area) -> Patch:
    (x, y), (width, depth) = area.at_m, area.size_m
    return Patch(area.name, (x - width / 2, y - depth / 2, x + width / 2, y + depth / 2))


def _letters(sorts: Iterable[str]) -> dict[str, str]:
    """Each sort's initial, or else another letter that is not taken."""
    letters: dict[str, str] = {}
    for sort in dict.fromkeys(sorts):
        choices = [*(word[0] for word in sort.upper().split()), *sort.upper(), *ascii_uppercase]
        letters[sort] = next((c for c in choices if c in ascii_uppercase and c not in letters.values()), "?")
    return letters
