"""Taking or stacking a bale by sight: the behaviour tree, what it needs, and how long it takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Selector, Sequence

from robots.kinds.forklift.markers import require_opencv
from robots.kinds.forklift.settings import CLEAR_M, BaleSettings
from robots.kinds.forklift.storage import storage_of
from robots.kinds.forklift.vision.grasp_pose import BalePosition, FindGraspPose, FindRoomBelow, GraspPose
from robots.plugin import Command, Leaf, Message, Result, Send, Unfit, msg
from robots.plugin.vision import VisionUnavailable, locate

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour

    from robots.kinds.forklift.settings import BaleSettings
    from robots.plugin import Command, Rig, Robot, Stack
    from robots.plugin.vision import PictureReader, PictureStream


SETTLE_S = 0.3
"""A picture that arrives sooner after a move may have been taken during it."""
PATIENCE_S = 3.0
"""How long one look may take, from its first answer."""
START_S = 25.0
"""How long the detector may take to load."""
HELD_UP_S = 10.0
"""If the mast is held up this long after its last look, as by a person, the bales or the truck may have been moved."""
PRESS_M = 0.02
"""A bale is lowered this much further than it should need to be. The mast stops when its load rests."""


def handle(order: Command, stack: Stack, settings: BaleSettings, rig: Rig) -> Behaviour:
    """Build the tree for one pick or drop.

    The stock changes with the jaws, so that it is right wherever a stop comes.
    """
    takes, mast = order.name == "pick", _Mast(settings, rig)
    align = Align(stack, settings, mast, rig, takes=takes)
    jaws = replace(mast.command("clamp" if takes else "release"), stock_change=order.stock_change)

    def lift(label: str, above_m: float) -> Behaviour:
        return _SendAimed(label, lambda: mast.command("lift", label, height_m=align.spot.up_m + above_m), rig)

    reach = _SendAimed("reach", lambda: mast.command("reach", meters=align.spot.ahead_m), rig)
    work: list[Behaviour] = [align, lift("raise the mast", 0.0), reach]
    if not takes:
        raised = Send(mast.command("lift", "raise the bale out of view", height_m=settings.mast.lift_m), rig)
        aligned = Selector("align, or give up", True, [align, _LowerAndGiveUp(align, settings, mast, rig)])
        work = [raised, aligned, lift("bring the bale level", CLEAR_M), reach, lift("set the bale down", -PRESS_M)]
    first, last = (Send(mast.command("stow", "stow the mast"), rig) for _ in range(2))
    return _Handling(order.label, [first, *work, Send(jaws, rig), last], align)


class _Handling(Sequence):
    """A sequence that begins again, with a stow and a new look, rather than move on by an old look."""

    def __init__(self, name: str, children: list[Behaviour], align: Align) -> None:
        super().__init__(name, True, children)
        self._align = align

    def tick(self) -> Iterator[Behaviour]:
        if self.status == Status.RUNNING and isinstance(self.current_child, _SendAimed) and self._align.is_old():
            self.stop(Status.INVALID)
        yield from super().tick()


class _Mast:
    def __init__(self, settings: BaleSettings, rig: Rig) -> None:
        travel, self._speed_m_s = settings.mast, mast_speed_m_s(rig.scene().robot, settings)
        self.longest_s = (travel.side_m + travel.lift_m + travel.reach_m) / self._speed_m_s

    def command(self, name: str, label: str = "", **args: float) -> Command:
        return Command(name, {**args, "speed": self._speed_m_s}, label or name, stands_s=self.longest_s)


class _SendAimed(Send):
    """Sends a command that is known only when its turn comes."""

    def __init__(self, label: str, command: Callable[[], Command], rig: Rig) -> None:
        super().__init__(Command(label), rig)
        self._aimed = command

    def initialise(self) -> None:
        self._command = self._aimed()
        super().initialise()


class _Look:
    """One look: it reads pictures until one gives a position, or its patience ends."""

    def __init__(self, reader: PictureReader[GraspPose], fingerprints: set[int], rig: Rig) -> None:
        self._reader, self._fingerprints, self._rig = reader, fingerprints, rig
        self._stream: PictureStream[GraspPose] | None = None
        self._began_s = self.seen_s = rig.scene().now_s
        self._has_picture = False
        self._until_s = self._began_s + START_S
        self.doubt: Message | None = None

    def poll(self) -> BalePosition | Message | None:
        """Return the position, or why the look gives up, or None while it goes on."""
        now_s = self._rig.scene().now_s
        if now_s - self._began_s < SETTLE_S - 1e-5:
            return None
        self._stream = self._stream or self._rig.camera_feed.stream(self._reader)
        if seen := self._stream.poll():
            # One that froze during the last move is new too, so the first of a look only shows that the next differs.
            repeated = not self._fingerprints.isdisjoint(seen.found.fingerprints)
            self._fingerprints |= seen.found.fingerprints
            if not self._has_picture:
                self._has_picture = True
                return None
            self._until_s, self.seen_s = min(self._until_s, now_s + PATIENCE_S), now_s
            if repeated:
                self.doubt = msg("The picture from its camera is frozen.")
            elif now_s - seen.at_s > FRESH_S:
                self.doubt = msg("Its detector takes over {seconds:g} s a picture.", seconds=FRESH_S)
            elif isinstance(seen.found.found, BalePosition):
                return seen.found.found
            else:
                self.doubt = seen.found.found
        if self._stream.problem or now_s >= self._until_s:
            return self._stream.problem or self.doubt or msg("The detector did not answer.")
        return None


class _LowerAndGiveUp(Leaf):
    """Brings the raised bale straight down if a new look shows room for it. It then fails as the alignment did."""

    def __init__(self, align: Align, settings: BaleSettings, mast: _Mast, rig: Rig) -> None:
        super().__init__("lower the bale")
        self._align, self._settings, self._mast, self._rig = align, settings, mast, rig

    def initialise(self) -> None:
        self._look = _Look(FindRoomBelow(self._settings, self._rig.scene().robot.camera), set(), self._rig)
        self._lowering: Future[Result] | None = None

    def update(self) -> Status:
        if self._align.mast_failed:
            return self._stays_up(msg("Its mast has a fault."))
        if self._lowering is None:
            if isinstance(found := self._look.poll(), Message):
                return self._stays_up(found)
            if found:
                self._lowering = self._rig.send(self._mast.command("lift", self.name, height_m=found.up_m))
        elif self._lowering.done():
            if not self._lowering.result().ok:
                return self._stays_up(msg("Its mast has a fault."))
            return self.fail(msg("{reason} It has lowered the bale.", reason=self._align.reason))
        return Status.RUNNING

    def terminate(self, new_status: Status) -> None:
        if self.status == Status.RUNNING and new_status == Status.INVALID:
            self._rig.halt()

    def _stays_up(self, why: Message) -> Status:
        why_else = "" if why == self._align.reason else why
        return self.fail(msg("{reason} The bale stays raised. {why}", reason=self._align.reason, why=why_else))


class Align(Leaf):
    """Looks, shifts the mast sideways by what it saw, and looks again, until a look finds it in line."""

    def __init__(self, stack: Stack, settings: BaleSettings, mast: _Mast, rig: Rig, *, takes: bool) -> None:
        super().__init__("look and align")
        self._stack, self._settings, self._mast, self._rig, self._takes = stack, settings, mast, rig, takes
        self.spot = BalePosition(0.0, 0.0, 0.0)
        self.initialise()

    def initialise(self) -> None:
        self._looks, self._shifted_m, self._aligned = 0, 0.0, False
        self._shift: Future[Result] | None = None
        self._fingerprints: set[int] = set()
        self._look: _Look | None = None
        self._seen_s = self._rig.scene().now_s
        self.mast_failed = False

    def is_old(self) -> bool:
        return self._rig.scene().now_s - self._seen_s > self._mast.longest_s + HELD_UP_S

    def update(self) -> Status:
        if self._shift:
            if not self._shift.done():
                return Status.RUNNING
            result, self._shift = self._shift.result(), None
            if not result.ok:
                self.mast_failed = True
                return self.fail(msg("It could not {do}: {reason}.", do=msg("align"), reason=Message(result.reason)))
            if self._aligned:
                return Status.SUCCESS
        look = self._look = self._look or _Look(self._reader(), self._fingerprints, self._rig)
        found, self._seen_s = look.poll(), look.seen_s
        self.feedback_message = str(look.doubt or f"look {self._looks + 1}")
        if isinstance(found, BalePosition):
            self._look = None
            found = self._beyond_travel(found) or self._shift_to(found)
        return self.fail(found) if found else Status.RUNNING

    def terminate(self, new_status: Status) -> None:
        if self.status == Status.RUNNING and new_status == Status.INVALID:
            self._rig.halt()

    def _reader(self) -> FindGraspPose:
        scene, pile = self._rig.scene(), None
        zone, state = scene.robot.zone, scene.state
        if self._stack is not storage_of(scene.robot).truck:
            pose = zone.frame.to_pose(state.position or self._stack.approach, state.heading_deg)
            ahead_m, left_m = zone.frame.seen_from(pose, self._stack.cell)
            pile = ahead_m - self._settings.mast.clamp_m, left_m - self._shifted_m
        return FindGraspPose(self._settings, scene.robot.camera, self._takes, pile)

    def _beyond_travel(self, spot: BalePosition) -> Message | None:
        mast, aside_m = self._settings.mast, self._shifted_m + spot.left_m
        if spot.ahead_m < self._settings.length_m:
            return msg("It stands too close to move its mast past the stack.")
        if spot.ahead_m > mast.reach_m or abs(aside_m) > mast.side_m or not 0 < spot.up_m <= mast.lift_m - CLEAR_M:
            return msg(
                "Its mast cannot get there: {ahead:.2f} m ahead, {aside:.2f} m aside and {up:.2f} m up.",
                ahead=spot.ahead_m,
                aside=abs(aside_m),
                up=spot.up_m,
            )
        return None

    def _shift_to(self, spot: BalePosition) -> Message | None:
        """Shift the mast towards a position, or say why it gives up.

        Even the little that the last look finds is taken out.
        """
        self.spot, self._looks, most = spot, self._looks + 1, self._settings.looks
        self._aligned = most == 1 or (self._looks > 1 and abs(spot.left_m) <= self._settings.aligned_m)
        if not self._aligned and self._looks >= most:
            return msg(
                "It is still {cm:.1f} cm out of line after {looks} looks.", cm=100 * abs(spot.left_m), looks=most
            )
        self.feedback_message = f"look {self._looks}: {100 * abs(spot.left_m):.1f} cm aside"
        self._shifted_m += spot.left_m
        self._shift = self._rig.send(self._mast.command("side_shift", "align", meters=spot.left_m))
        return None


LOOKING_S = 3.0
FRESH_S = 5.0
"""The mast does not move on a picture older than this."""


def by_sight(order: Command, robot: Robot, stack: Stack, settings: BaleSettings) -> tuple[Command, float]:
    """Return the command with its tree, and its usual time. Raises `Unfit`."""
    try:
        check_vision(settings)
    except VisionUnavailable as unavailable:
        raise Unfit(msg("It cannot handle bales by sight. {reason}", reason=str(unavailable))) from None

    def tree(rig: Rig) -> Behaviour:

        return handle(order, stack, settings, rig)

    mast = settings.mast
    travel_m = mast.side_m + mast.reach_m + mast.lift_m * (1 if order.name == "pick" else 2)
    return replace(order, tree=tree), LOOKING_S + travel_m / mast_speed_m_s(robot, settings)


def slow_looks_s(settings: BaleSettings) -> float:
    """Return the time that one bale's looks may take with the slowest detector that is accepted. Each reads twice."""
    return settings.looks * 2 * FRESH_S


def check_vision(settings: BaleSettings) -> None:
    """Check that OpenCV and the detector are there, without loading either. Raises `VisionUnavailable`."""
    require_opencv()
    if settings.detector and settings.label not in locate(settings.detector).labels:
        raise VisionUnavailable(f"The bale detector has no class “{settings.label}”. Set `[vision.bales] label`.")


def mast_speed_m_s(robot: Robot, settings: BaleSettings) -> float:
    return min(settings.mast.speed_m_s, robot.limits.speed_m_s)
