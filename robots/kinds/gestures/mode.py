"""What each gesture tells a robot, how the mode's card says so, and the tree that obeys the pilot's hand."""

import math
from dataclasses import replace
from functools import partial

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Sequence

from robots.kinds.gestures.pilot import Pilot
from robots.kinds.gestures.recognition import FindHands, GestureHold, HandsInView
from robots.kinds.gestures.settings import MOVES, RESTS, STOP, TURNS, settings_of
from robots.plugin import (
    BEARINGS_DEG,
    CONTROL_MODE,
    VELOCITY_LIFE_S,
    Choice,
    Controls,
    Forecast,
    Guard,
    Leaf,
    Message,
    ModeTree,
    Need,
    Robot,
    Scene,
    Stick,
    msg,
)
from robots.plugin.vision import PERSON, FindPeople, Seen, VisionUnavailable, locate, locate_hands, relative


def meanings(robot: Robot) -> dict[str, str]:
    """Return the order that each gesture gives this robot, leaving out those that mean stop."""
    able = _orders_of(robot)
    table = settings_of(robot).table
    first = {gesture: next((order for order in orders if order in able), STOP) for gesture, orders in table.items()}
    return {gesture: order for gesture, order in first.items() if order != STOP}


def spoken(name: str) -> Message:
    """Return the name of a gesture or an order, as the operator reads it."""
    return Message(name.replace("_", " "))


def meaning_line(gesture: str, order: str) -> Message:
    return msg("{gesture} → {order}", gesture=spoken(gesture), order=spoken(order))


def with_gestures(forecast: Forecast, scene: Scene) -> Forecast:
    """Add to the mode's card all that a yes lets a hand do."""
    robot = scene.robot
    if unusable := why_unusable(robot):
        return replace(forecast, warnings=(unusable,))
    lines = [meaning_line(gesture, order) for gesture, order in meanings(robot).items()]
    whom = msg("that person") if sees_people(robot) else msg("that hand, for as long as it stays up")
    covered = msg(
        "To begin, show it an open palm, then a fist. It obeys only {whom}: {gestures}. Anything else stops it.",
        whom=whom,
        gestures=lines,
    )
    speed_m_s = robot.limits.speed_m_s * settings_of(robot).pace
    pace = msg("{speed:g} m/s, and only while a gesture is held", speed=speed_m_s)
    unmet = (reason for need in needs_of_gestures(robot) if (reason := need.lacking(scene, {})))
    warnings = tuple(msg("No gesture will move it. {reason}", reason=reason) for reason in unmet)
    return replace(forecast, notes=(pace,), provisions=(covered,), warnings=warnings)


def needs_of_gestures(robot: Robot) -> list[Need]:
    """List the needs of a move, but for being autonomous."""
    needs = robot.skills["move"].needs if "move" in robot.skills else ()
    return [need for need in needs if need is not CONTROL_MODE]


def why_unusable(robot: Robot) -> Message | None:
    if not robot.simulated and not robot.kind.drivers[robot.driver].cameras(robot.options):
        return msg("No gesture camera is set up, so it will stay where it is.")
    if not meanings(robot):
        return msg("No gesture in [vision.gestures.table] gives it an order, so it will stay where it is.")
    try:
        locate_hands(settings_of(robot).model)
    except VisionUnavailable as unavailable:
        return msg("It cannot see hands, so it will stay where it is. {reason}", reason=str(unavailable))
    return None


def sees_people(robot: Robot) -> bool:
    """Say whether the site has a detector that can tell whose hand it is."""
    try:
        return PERSON in locate(robot.vision.detector).labels
    except VisionUnavailable:
        return False


def _orders_of(robot: Robot) -> set[str]:
    orders = {STOP, *(name for name in RESTS if name in robot.skills and robot.skills[name].protective)}
    if move := robot.skills.get("move"):
        ways = {option for argument in move.arguments if isinstance(argument, Choice) for option in argument.options}
        orders |= (ways & set(MOVES)) | set(TURNS if "turn" in robot.skills else ())
    return orders


STALE_S = 0.6
"""No velocity outlives the picture that it came from by more than this."""
_AXES = {
    "forward": ("forward", 1),
    "backward": ("forward", -1),
    "left": ("left", 1),
    "right": ("left", -1),
    "up": ("up", 1),
    "down": ("up", -1),
    "turn_left": ("turn", 1),
    "turn_right": ("turn", -1),
}


class GestureTree(Sequence, ModeTree):
    """The guards of a move, then the leaf that obeys the pilot.

    After a guard has failed, a gesture must be held anew.
    """

    def __init__(self, controls: Controls) -> None:
        def lacking(need: Need) -> Message | None:
            return need.lacking(controls.scene(), {})

        robot = controls.scene().robot
        # A yes to a card that said "it will stay where it is" does not come alive when a model turns up.
        unusable = why_unusable(robot)
        self._obey = _Obey(controls)
        children: list[Behaviour] = [Guard(n.name, partial(lacking, n)) for n in needs_of_gestures(robot)]
        children += [Guard(CONTROL_MODE.name, controls.barred), Guard("hand model", lambda: unusable), self._obey]
        super().__init__("gesture mode", memory=False, children=children)

    @property
    def doing(self) -> Message | None:
        """The gesture that is obeyed, or why none is."""
        failed = (node.reason for node in self.children if isinstance(node, Guard) and node.status == Status.FAILURE)
        return next(failed, self._obey.doing)

    @property
    def over(self) -> Message | None:
        """Why the mode must end."""
        return self._obey.pilot.gone


class _Obey(Leaf):
    def __init__(self, controls: Controls) -> None:
        super().__init__("obey the hand")
        self.doing: Message | None = None
        robot = controls.scene().robot
        self._controls, self._settings, self._meanings = controls, settings_of(robot), meanings(robot)
        vision = robot.vision
        self._find_people = FindPeople(vision.detector, vision.min_score) if sees_people(robot) else None
        self.pilot = Pilot(robot, sees_people=self._find_people is not None)
        self._driving: str | None = None
        self._problem: Message | None = None

    def initialise(self) -> None:
        self._stream, self._hold = self._controls.camera_feed.stream(FindHands(self._settings.model)), GestureHold()
        self._people = self._controls.camera_feed.stream(self._find_people) if self._find_people else None
        self._seen: Seen[HandsInView] | None = None

    def update(self) -> Status:
        began = self.pilot.began
        self._look()
        if self.pilot.began and not began:
            self._announce_pilot(self._controls.scene())
        problem = self._stream.problem or (self._people.problem if self._people else None)
        if problem and problem != self._problem:
            robot = self._controls.scene().robot.id
            self._controls.tell("failure", msg("{robot} cannot obey gestures. {reason}", robot=robot, reason=problem))
        self._problem = problem
        self.doing = self._obey(self._controls.scene())
        self.feedback_message = str(self.doing)
        return Status.RUNNING

    def terminate(self, new_status: Status) -> None:
        self._still()
        self.doing, self.feedback_message = None, ""

    def _look(self) -> None:
        if seen := self._stream.poll():
            self._seen = seen
            self._hold.see(seen.found, seen.at_s)
            self.pilot.see_hands(seen)
        if self._people and (people := self._people.poll()):
            self.pilot.see_people(people)

    def _announce_pilot(self, scene: Scene) -> None:
        line = msg("{robot} obeys the hand that gave the sign.", robot=scene.robot.id)
        if track := self.pilot.track:
            line = msg(
                "{robot} obeys the person who gave the sign, about {meters:.1f} m away.",
                robot=scene.robot.id,
                meters=abs(relative(track.spot, scene.robot, scene.state)),
            )
        self._controls.mark_used()
        self._controls.note(line)
        self._controls.tell("notice", line)

    def _obey(self, scene: Scene) -> Message:
        hold, seen = self._hold, self._seen
        if self._problem or (seen and scene.now_s - seen.at_s >= STALE_S - 1e-3):
            hold.drop(self._problem or msg("pictures come too late"))
        elif seen and (hold.gesture or not self.pilot.began) and (refusal := self.pilot.refusal(scene.now_s)):
            hold.drop(refusal)
        if seen is None or hold.gesture is None:
            self._still()
            return hold.why_none
        order = self._meanings.get(hold.gesture, STOP)
        line = meaning_line(hold.gesture, order)
        long_enough = order not in RESTS or hold.held_s >= self._settings.rest_hold_s - 1e-3
        if order == STOP or hold.frames < self._settings.hold_frames or not long_enough:
            self._still()
            return line if order == STOP else msg("{gesture}: hold it", gesture=spoken(hold.gesture))
        self._controls.mark_used()
        if order in RESTS:
            self._rest(order, hold.gesture, scene.robot)
            hold.drop(line)
            return line
        if refusal := self._drive(order, seen, scene):
            self._still()
            return msg("{gesture}: {reason}", gesture=spoken(hold.gesture), reason=refusal)
        if self._driving != order:
            self._controls.note(line)
        self._driving = order
        return line

    def _rest(self, order: str, gesture: str, robot: Robot) -> None:
        if self._controls.rest(order, msg("the gesture “{gesture}”", gesture=spoken(gesture))):
            title = robot.skills[order].describe({})
            self._controls.tell("notice", msg("{robot} obeys a gesture: {order}.", robot=robot.id, order=title))

    def _drive(self, order: str, seen: Seen[HandsInView], scene: Scene) -> Message | None:
        """Send the order's velocity. Return the reason if it was refused."""
        camera_deg = scene.robot.camera.yaw_deg
        towards = order in BEARINGS_DEG and math.cos(math.radians(BEARINGS_DEG[order] - camera_deg)) > 0.5
        coasts_m = scene.robot.limits.speed_m_s * self._settings.pace * (scene.now_s - seen.at_s)
        bystanders_m = (abs(relative(track.spot, scene.robot, scene.state)) for track in self.pilot.bystanders)
        if towards and min([seen.found.nearest_m - coasts_m, *bystanders_m]) <= self._settings.nearest_m:
            return msg("too close")
        axis, sign = _AXES[order]
        shares = dict.fromkeys(("forward", "left", "up", "turn"), 0.0) | {axis: sign * self._settings.pace}
        overdue_s = scene.now_s - seen.at_s - (STALE_S - VELOCITY_LIFE_S)
        return self._controls.drive(Stick(shares["forward"], shares["left"], shares["up"], shares["turn"], overdue_s))

    def _still(self) -> None:
        if self._driving:
            self._driving = None
            self._controls.halt()
