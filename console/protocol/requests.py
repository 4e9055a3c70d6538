"""What a console or a command can ask of the station."""

from dataclasses import dataclass, field
from typing import Any

from console.protocol.pool import PoolRequest
from console.protocol.records import RecordsRequest
from console.protocol.trials import TrialRequest


@dataclass(frozen=True)
class Say:
    text: str
    selected: str | None = None
    card: int | None = None
    """The proposal that was on the screen when the person began to type or speak."""
    begun_ago_s: float = 0.0
    unread: bool = False
    """Part of that card has never been in view."""
    confidence: float | None = None
    """Of a transcript, from 0 to 1; None for what was typed."""
    cut: bool = False
    """The time limit or a fault ended the recording, and not the person."""


@dataclass(frozen=True)
class Confirm:
    card: int
    queue: bool = False


@dataclass(frozen=True)
class Decline:
    card: int


@dataclass(frozen=True)
class NextCard:
    pass


@dataclass(frozen=True)
class TakeRepair:
    """Propose the repair that was offered for a refused route."""


@dataclass(frozen=True)
class SetKeepOut:
    zone: str
    cells: tuple[tuple[int, int], ...]
    lift: bool = False


@dataclass(frozen=True)
class SwitchModel:
    name: str


@dataclass(frozen=True)
class Interrupt:
    """Abandon the sentences that have no reply yet."""


@dataclass(frozen=True)
class Stop:
    target: str | None = None
    """A robot or a zone. With none, or one that is not known, every robot stops."""
    cancel: bool = False
    """Its mission is given up, and not paused."""


@dataclass(frozen=True)
class Resume:
    robot: str | None = None


@dataclass(frozen=True)
class ResumeMission:
    """Propose the rest of the robot's paused mission. A `Stop` is what pauses one."""

    robot: str


@dataclass(frozen=True)
class CorrectStock:
    zone: str
    stack: str
    bales: int


@dataclass(frozen=True)
class PlacePerson:
    """In the simulator. With no cell, the zone's people leave."""

    zone: str
    stands: tuple[int, int] | None = None
    walks_to: tuple[int, int] | None = None


@dataclass(frozen=True)
class MarkStep:
    done: bool
    robot: str | None = None


@dataclass(frozen=True)
class Acknowledge:
    alert: int
    others: tuple[int, ...] = ()
    """The rest of its row, as the person saw it."""


@dataclass(frozen=True)
class Shelve:
    alerts: tuple[int, ...]
    minutes: float
    why: str


@dataclass(frozen=True)
class Unshelve:
    alerts: tuple[int, ...]


@dataclass(frozen=True)
class TakeOutOfService:
    robot: str
    why: str


@dataclass(frozen=True)
class PutInService:
    robot: str


@dataclass(frozen=True)
class ReleaseHazard:
    robot: str
    shown: str
    """The alert's text as the person saw it. A hazard that came since is not released."""
    finding: str


AlertRequest = Acknowledge | Shelve | Unshelve | TakeOutOfService | PutInService | ReleaseHazard


@dataclass(frozen=True)
class ShowRecovery:
    """Bring up the robot's recovery proposal, also after it was declined or has expired."""

    robot: str


@dataclass(frozen=True)
class SignIn:
    name: str
    """Empty to sign out."""


@dataclass(frozen=True)
class Steer:
    robot: str
    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    turn: float = 0.0
    pressed_s: float | None = None
    """When the key came, by this computer's monotonic clock. The velocity's life counts from then."""


@dataclass(frozen=True)
class Present:
    """The operator has pressed a key, and so is still at this console."""


@dataclass(frozen=True)
class WatchTree:
    robot: str | None


@dataclass(frozen=True)
class InjectFault:
    robot: str
    fault: str


@dataclass(frozen=True)
class OpenRecording:
    path: str
    at: str | None = None
    window_s: float | None = None


@dataclass(frozen=True)
class ScorePlan:
    """Judge a file of `move_to_cell` lines as a route for this robot, and mark its faults. Nothing is proposed."""

    robot: str
    path: str
    strict: bool = False


@dataclass(frozen=True)
class MemoryCall:
    """Answered by a `MemoryReply` with the same id."""

    id: int
    operation: str
    arguments: dict[str, Any] = field(default_factory=dict)


Request = (
    Say
    | Confirm
    | Decline
    | NextCard
    | TakeRepair
    | SetKeepOut
    | SwitchModel
    | Interrupt
    | Stop
    | Resume
    | ResumeMission
    | CorrectStock
    | PlacePerson
    | MarkStep
    | AlertRequest
    | ShowRecovery
    | Steer
    | Present
    | WatchTree
    | InjectFault
    | OpenRecording
    | ScorePlan
    | MemoryCall
    | TrialRequest
    | SignIn
    | RecordsRequest
    | PoolRequest
)
