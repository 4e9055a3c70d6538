"""The tree of gesture mode: the guards of a move, then the leaf that obeys the pilot's hand."""

import math
from functools import partial

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Sequence

from robots.kinds.gestures.meanings import meaning_line, meanings, needs_of_gestures, sees_people, spoken, why_deaf
from robots.kinds.gestures.pilot import Pilot
from robots.kinds.gestures.settings import RESTS, STOP, settings_of
from robots.kinds.gestures.signs import Hold, ReadSigns, Signs
from robots.plugin import (
    BEARINGS_DEG,
    CONTROL_MODE,
    VELOCITY_LIFE_S,
    Controls,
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
from robots.plugin.vision import FindPeople, Seen, relative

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
    """It is ticked again after a guard has failed, and a gesture must then be held anew."""

    def __init__(self, controls: Controls) -> None:
        def lacking(need: Need) -> Message | None:
            return need.lacking(controls.scene(), {})

        robot = controls.scene().robot
        # A yes to a card that said "it will stay where it is" does not come alive when a model turns up.
        deaf = why_deaf(robot)
        self._obey = _Obey(controls)
        children: list[Behaviour] = [Guard(n.name, partial(lacking, n)) for n in needs_of_gestures(robot)]
        children += [Guard(CONTROL_MODE.name, controls.barred), Guard("hand model", lambda: deaf), self._obey]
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
        self._stream, self._hold = self._controls.camera_feed.stream(ReadSigns(self._settings.model)), Hold()
        self._people = self._controls.camera_feed.stream(self._find_people) if self._find_people else None
        self._seen: Seen[Signs] | None = None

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

    def _drive(self, order: str, seen: Seen[Signs], scene: Scene) -> Message | None:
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
