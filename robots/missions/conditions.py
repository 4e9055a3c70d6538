"""The conditions that a mission can name. They are made of declared predicates, so a file never holds code."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from robots.core.action import Args
from robots.core.message import Message, msg
from robots.site.robot import Predicate, Scene
from robots.skills.arguments import PlaceName

_NUMBER = r"\d{1,4}|\{\w+\}"


def _carrying(scene: Scene, values: Args) -> Message | None:
    return None if scene.state.carrying else msg("{robot} carries nothing.", robot=scene.robot.id)


def _battery(scene: Scene, values: Args) -> Message | None:
    battery, level = scene.state.battery, values["level"]
    if battery is None:
        return msg("{robot} has not reported its battery.", robot=scene.robot.id)
    if battery > level if values["side"].lower() == "above" else battery < level:
        return None
    return msg("The battery of {robot} is at {battery} %.", robot=scene.robot.id, battery=int(battery))


def _at(scene: Scene, values: Args) -> Message | None:
    place = PlaceName("place").checked(values["place"], scene.robot)
    if scene.state.cell == scene.robot.zone.places[place].cell:
        return None
    return msg("{robot} is not at {place}.", robot=scene.robot.id, place=place)


def with_common(own: Iterable[Predicate]) -> tuple[Predicate, ...]:
    """Add the predicates that hold for any robot to those that kinds bring."""
    return (
        Predicate("carrying", "carrying", _carrying),
        *own,
        Predicate("battery above N, battery below N", "battery (?P<side>above|below) {level} ?%?", _battery),
        Predicate("at PLACE", r"at (?:the )?(?P<place>[^{}]+|\{\w+\})", _at),
    )


@dataclass(frozen=True)
class _Test:
    lacking: Callable[[Scene, Args], Message | None]
    values: Mapping[str, str]
    negated: bool

    def filled(self, args: Args) -> Args:
        return {
            name: args[text[1:-1]] if text[0] == "{" else int(text) if text.isdecimal() else text
            for name, text in self.values.items()
        }


@dataclass(frozen=True)
class MissionCondition:
    """A condition of a mission file, which holds if any of its tests does."""

    line: int
    text: str
    tests: tuple[_Test, ...]

    @property
    def unforeseeable(self) -> bool:
        """Whether no forecast can tell how the condition will come out."""
        return any(test.lacking is _battery for test in self.tests)

    @property
    def slots(self) -> list[tuple[str, str]]:
        """The role and the name of each parameter in the condition."""
        return [(role, text[1:-1]) for test in self.tests for role, text in test.values.items() if text[0] == "{"]

    def lacking(self, scene: Scene, args: Args) -> Message | None:
        """Say why the condition does not hold. Raises `Unfit` if it names what the robot's zone does not have."""
        reasons = [(test, test.lacking(scene, test.filled(args))) for test in self.tests]
        if any((reason is not None) == test.negated for test, reason in reasons):
            return None
        return reasons[0][1] or msg("The mission needs: {condition}.", condition=self.text.format(**args))


def condition_from(line: int, text: str, predicates: Sequence[Predicate]) -> MissionCondition | None:
    """Read a condition, or return None if a part of it is none of these predicates."""
    tests = []
    for part in re.split("(?i) or ", text):
        bare = re.sub("(?i)^not ", "", part)
        matches = ((re.fullmatch(_expanded(each.pattern), bare, re.IGNORECASE), each.lacking) for each in predicates)
        found = next(((match, lacking) for match, lacking in matches if match), None)
        if found is None:
            return None
        tests.append(_Test(found[1], {k: v for k, v in found[0].groupdict().items() if v}, bare != part))
    return MissionCondition(line, text, tuple(tests))


def _expanded(pattern: str) -> str:
    return re.sub(r"\{([a-z_]+)\}", lambda name: f"(?P<{name[1]}>{_NUMBER})", pattern)
