"""What a robot is asked to do: an action is a skill with its arguments, a command is what its driver is sent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from robots.core.message import Message

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour

Args = Mapping[str, Any]
"""Arguments as JSON values, by name."""


@dataclass(frozen=True)
class Action:
    """An order for one robot: a skill with its arguments, not yet checked."""

    robot: str
    skill: str
    args: Args = field(default_factory=dict)


@dataclass(frozen=True)
class Command:
    """One instruction to a driver. A skill comes down to one or more of them."""

    name: str
    args: Args = field(default_factory=dict)
    label: str = ""
    """How the tree view and a failure name the command, as in "drive to the truck"."""
    stock_change: tuple[str, int] | None = None
    """The stack whose count changes once the command has succeeded, and by how much."""
    tree: "Callable[[Any], Behaviour] | None" = field(default=None, compare=False, repr=False, kw_only=True)
    """Makes, from a `Rig`, the tree that carries the command out by smaller ones. The command is then never sent."""
    stands_s: float = field(default=0.0, kw_only=True)
    """How long the command may keep the robot in one place before that counts towards being stuck."""
    load: int = field(default=0, kw_only=True)
    """1 if it takes a load aboard, -1 if it puts one down. A `stock_change` says so too."""
    reroutable: bool = field(default=False, kw_only=True)
    """For `follow`: only the end of its path matters, so traffic may choose another way there."""
    may_step_aside: bool = field(default=False, kw_only=True, compare=False)
    """For a `follow` that has to be kept: before it, traffic may lead the robot aside and back to its start."""

    @property
    def load_change(self) -> int:
        return self.load or (-self.stock_change[1] if self.stock_change else 0)


@dataclass(frozen=True)
class Result:
    """How a command ended, with the reason if it failed."""

    ok: bool
    reason: str = ""
    blocked: tuple[int, int] | None = None
    """The cell that the robot found blocked, if that is why it gave up."""
    in_the_way: str = ""
    """The robot for whose sake traffic refused the command, if it did."""


class Aborted(Exception):
    """The robot gave up on a command; the text is what it would report."""

    def __init__(self, reason: str, blocked: tuple[int, int] | None = None) -> None:
        super().__init__(reason)
        self.blocked = blocked


class Unfit(Exception):
    """A value, or an order as a whole, cannot be carried out, for these reasons."""

    def __init__(self, *reasons: Message) -> None:
        super().__init__(*reasons)
        self.reasons = reasons


class NeedsDetail(Unfit):
    """An order lacks something that the operator can supply. The reason is the question to ask."""

    def __init__(self, question: Message, argument: str = "") -> None:
        super().__init__(question)
        self.argument = argument
