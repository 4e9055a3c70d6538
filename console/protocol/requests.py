"""What a console or a command can ask of the station."""

from dataclasses import dataclass, field
from typing import Any

from console.protocol.callers import CallerRequest
from console.protocol.figures import ReadFigure
from console.protocol.jobs import JobsRequest
from console.protocol.pool import PoolRequest
from console.protocol.records import RecordsRequest
from console.protocol.replay import ReplayRequest
from console.protocol.robot_page import WatchRobot
from console.protocol.site_edits import SiteRequest
from console.protocol.trials import TrialRequest


@dataclass(frozen=True)
class Say:
    """A typed or spoken sentence."""

    text: str
    selected: str | None = None
    card: int | None = None
    """The proposal that was on the screen when the person began to type or speak."""
    begun_ago_s: float = 0.0
    unread: bool = False
    """Part of that card has never been in view."""
    confidence: float | None = None
    """A transcript's confidence, from 0 to 1; None for what was typed."""
    cut: bool = False
    """The time limit or a fault ended the recording, and not the person."""


@dataclass(frozen=True)
class Confirm:
    """Say yes to a card. With `queue`, its work waits for what the robot is doing."""

    card: int
    queue: bool = False


@dataclass(frozen=True)
class Decline:
    """Say no to a card."""

    card: int


@dataclass(frozen=True)
class NextCard:
    """Put this card behind the others that wait."""


@dataclass(frozen=True)
class TakeRepair:
    """Propose the repair that was offered for a refused route."""


@dataclass(frozen=True)
class SetKeepOut:
    """Close cells of a zone to robots, or with `lift` open them again."""

    zone: str
    cells: tuple[tuple[int, int], ...]
    lift: bool = False
    reason: str = ""
    for_s: float | None = None
    """How long the cells stay closed. With None, until they are opened."""
    area: int | None = None
    """With `lift` and no cells, the one closed area to open. Cells that another area covers stay closed."""


@dataclass(frozen=True)
class SwitchModel:
    """Use another of the site's language models."""

    name: str


@dataclass(frozen=True)
class Interrupt:
    """Abandon the sentences that have no reply yet."""


@dataclass(frozen=True)
class Stop:
    """Stop robots at once. It needs no yes, and a read-only console may send it."""

    target: str | None = None
    """A robot or a zone. With none, or one that is not known, every robot stops."""
    cancel: bool = False
    """Whether the robot's mission is cancelled, and not paused."""


@dataclass(frozen=True)
class Resume:
    """Propose to lift the hold of a robot or zone, or with none of every robot."""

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
    """Put a person on the simulator's floor. With no cell, the zone's people leave."""

    zone: str
    stands: tuple[int, int] | None = None
    walks_to: tuple[int, int] | None = None


@dataclass(frozen=True)
class MarkStep:
    """Report that a step for a person is done, or has failed."""

    done: bool
    robot: str | None = None


@dataclass(frozen=True)
class Acknowledge:
    """Mark an alert as seen."""

    alert: int
    others: tuple[int, ...] = ()
    """The other alerts of its row, as the person saw it."""


@dataclass(frozen=True)
class Shelve:
    """Hide alerts for a time."""

    alerts: tuple[int, ...]
    minutes: float
    why: str


@dataclass(frozen=True)
class Unshelve:
    """Bring shelved alerts back."""

    alerts: tuple[int, ...]


@dataclass(frozen=True)
class TakeOutOfService:
    """Keep a robot from all work until it is put back."""

    robot: str
    why: str


@dataclass(frozen=True)
class PutInService:
    """Let a robot that was out of service work again."""

    robot: str


@dataclass(frozen=True)
class ReleaseHazard:
    """Lift a hazard hold, with what the person found at the robot."""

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
    """Give the name that the journal records beside the account."""

    name: str
    """Empty to sign out."""


@dataclass(frozen=True)
class Steer:
    """Send one velocity to a robot in keyboard mode."""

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
    """Ask for the `TreeUpdate`s of one robot, or of none."""

    robot: str | None


@dataclass(frozen=True)
class InjectFault:
    """Give a simulated robot one of the faults that `Welcome` lists."""

    robot: str
    fault: str


@dataclass(frozen=True)
class OpenRecording:
    """Diagnose a log or a bag."""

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
    """Search or change the past cases. The answer is a `MemoryReply` with the same id."""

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
    | WatchRobot
    | InjectFault
    | OpenRecording
    | ScorePlan
    | MemoryCall
    | TrialRequest
    | SignIn
    | RecordsRequest
    | PoolRequest
    | ReadFigure
    | ReplayRequest
    | JobsRequest
    | CallerRequest
    | SiteRequest
)
