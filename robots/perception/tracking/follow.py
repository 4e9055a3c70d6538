"""The behaviour that finds a person, follows them, and halts and asks when it is not sure of them."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING

from py_trees.common import Status

from grids.frame import shortest_turn_deg
from robots.core.action import Action, Result
from robots.core.message import Message, msg
from robots.perception.people import FindPeople
from robots.perception.tracking.choice import TargetSelector
from robots.perception.tracking.identity import Identity
from robots.perception.tracking.pursuit import is_barred, towards
from robots.perception.tracking.tracker import TRUSTED_S, PersonTrack, PersonTracker, relative
from robots.skills.camera_feed import REMEMBERED_PICTURES
from robots.skills.steering import Stick, velocity
from robots.skills.trees import Leaf

if TYPE_CHECKING:
    from robots.site.robot import Scene
    from robots.skills.rig import Rig

FIND_S = 5.0
"""From the first picture that it has read."""
START_S = 30.0
"""For the detector to load, and for a model to choose."""
BLIND_S = 5.0
FULL_TURN_DEG = 360.0
_STILL = Stick()


class Follow(Leaf):
    """It sends a velocity in every tick, worked out from the last sighting and how the robot has moved since."""

    def __init__(self, order: Action, labels: Sequence[str], rig: Rig) -> None:
        super().__init__("follow the person")
        robot = rig.scene().robot
        self._rig, self._order, self._description = rig, order, order.args["holding"]
        self._stream = rig.camera_feed.stream(FindPeople(robot.vision.detector, robot.vision.min_score))
        self._tracker, self._choice = PersonTracker(robot), TargetSelector(self._description, labels, rig.camera_feed)
        self._began_s = self._heard_s = rig.scene().now_s
        self._first_s: float | None = None
        self._taken_s, self._between_s = -math.inf, 0.0
        self._fingerprints: deque[int] = deque(maxlen=REMEMBERED_PICTURES)
        self._person: Identity | None = None
        self._search: _Search | None = None
        self._sent: Future[Result] | None = None
        self._was_barred = False

    def update(self) -> Status:
        scene = self._rig.scene()
        if self._sent and self._sent.done() and not (result := self._sent.result()).ok:
            return self.fail(msg("It could not {do}: {reason}.", do=msg("steer"), reason=Message(result.reason)))
        self._look(scene)
        if doubt := self._doubt(scene):
            self._rig.suggest(self._order)
            return self.fail(msg("It is not sure whom to follow, and halted. {reason}", reason=doubt))
        if reason := self._why_give_up(scene):
            return self.fail(reason)
        if self._person is None:
            self.feedback_message = "looking for them"
            return Status.RUNNING
        command = velocity(self._stick(self._person, scene), scene)
        if isinstance(command, Message):
            return self.fail(command)
        self._sent = self._rig.send(command)
        return Status.RUNNING

    def terminate(self, new_status: Status) -> None:
        if self.status == Status.RUNNING:
            self._rig.halt()

    def _look(self, scene: Scene) -> None:
        seen = self._stream.poll()
        # A frozen picture would show the person at the same distance however far the robot went.
        if seen is None or seen.found.fingerprint in self._fingerprints:
            return
        self._fingerprints.append(seen.found.fingerprint)
        self._between_s = min(seen.at_s - self._taken_s, TRUSTED_S)
        self._taken_s, self._heard_s = seen.at_s, scene.now_s
        self._first_s = self._first_s or scene.now_s
        self._tracker.update(seen)
        if (person := self._person) is None:
            if found := self._choice.pick(self._tracker.in_view, seen.state):
                self._begin(found)
            return
        person.update(self._tracker)
        if person.lost and not self._search:
            left_m = relative(person.track.expected(seen.at_s), scene.robot, scene.state).imag
            self._search = _Search(math.copysign(1, left_m), scene)
            self._rig.ledger.tell("notice", msg("It has lost the person, and turns to look for them."))

    def _begin(self, track: PersonTrack) -> None:
        self._person = Identity(track)
        if self._choice.rivals:
            line = msg("{count} people fit, and it follows the nearest.", count=self._choice.rivals + 1)
            self._rig.ledger.tell("notice", line)
        else:
            self._rig.ledger.tell("notice", msg("It has found the person, and follows them."))

    def _doubt(self, scene: Scene) -> Message | None:
        """Return what only the operator can settle, if anything."""
        if (person := self._person) is None:
            tied = self._choice.rivals and self._is_past_finding(scene.now_s)
            return msg("Several people fit, and none is clearly the nearest.") if tied else None
        if person.lost and any(self._choice.resembles(track, person.track) for track in self._tracker.in_view):
            return msg("It lost the person, and now sees someone who looks like them.")
        return person.doubt

    def _why_give_up(self, scene: Scene) -> Message | None:
        now_s, problem = scene.now_s, self._stream.problem
        if self._first_s is None:
            late = now_s - self._began_s >= (FIND_S if problem else START_S)
            return (problem or msg("The detector did not answer.")) if late else None
        if now_s - self._heard_s > BLIND_S:
            return problem or msg("No new picture has been read for {seconds:g} s, so it halted.", seconds=BLIND_S)
        if self._is_past_finding(now_s):
            thing = self._description
            return msg("It found nobody with “{thing}” in {seconds:g} s, and halted.", thing=thing, seconds=FIND_S)
        if self._search and self._search.is_over(scene):
            return msg("It lost the person, did not see them again in a full turn, and halted.")
        return None

    def _is_past_finding(self, now_s: float) -> bool:
        patience_s = START_S if self._choice.asking else FIND_S
        return self._person is None and self._first_s is not None and now_s - self._first_s >= patience_s

    def _stick(self, person: Identity, scene: Scene) -> Stick:
        if scene.now_s - self._taken_s > TRUSTED_S:
            self.feedback_message = "waiting for a picture"
            return _STILL
        if self._search:
            self.feedback_message = "turning to look for them"
            # Slowly enough that each picture overlaps the last by two thirds.
            rate_deg_s = scene.robot.camera.fov_deg / 3 / self._between_s
            return Stick(turn=self._search.side * rate_deg_s / scene.robot.limits.turn_deg_s)
        if not person.sure:
            self.feedback_message = "waiting until it can tell them from the others"
            return _STILL
        target = person.track
        stick = towards(target, self._tracker.beside(target), scene)
        self.feedback_message = f"{abs(relative(target.spot, scene.robot, scene.state)):.1f} m away"
        barred = stick.forward > 0 and is_barred(scene)
        if barred and not self._was_barred:
            self._was_barred = True
            self._rig.ledger.tell("notice", msg("Its way to the person is barred, so it only turns after them."))
        return replace(stick, forward=0.0) if barred or target.at_s != self._taken_s else stick


class _Search:
    """One turn on the spot, by the heading that the robot reports."""

    LONGEST_S = 60.0
    """In case it reports none."""

    def __init__(self, side: float, scene: Scene) -> None:
        self.side = side
        self._heading_deg, self._turned_deg = scene.state.heading_deg, 0.0
        self._until_s = scene.now_s + max(self.LONGEST_S, 2 * FULL_TURN_DEG / scene.robot.limits.turn_deg_s)

    def is_over(self, scene: Scene) -> bool:
        self._turned_deg += shortest_turn_deg(scene.state.heading_deg - self._heading_deg)
        self._heading_deg = scene.state.heading_deg
        return abs(self._turned_deg) >= FULL_TURN_DEG or scene.now_s > self._until_s
