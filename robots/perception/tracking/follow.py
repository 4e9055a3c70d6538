"""The behaviour that finds a person, follows them, and halts and asks when it is not sure of them."""

from __future__ import annotations

import cmath
import math
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from py_trees.common import Status

from grids.frame import shortest_turn_deg
from robots.core.action import Action, Result
from robots.core.message import Message, msg
from robots.perception.people import FindPeople
from robots.perception.tracking.identity import CLEARLY_FARTHER, TargetIdentity
from robots.perception.tracking.tracker import TRUSTED_S, PersonTrack, PersonTracker, relative
from robots.site.robot import Scene
from robots.skills.camera_feed import REMEMBERED_PICTURES
from robots.skills.steering import Stick, obstacle_ahead, velocity
from robots.skills.trees import Leaf

if TYPE_CHECKING:
    from robots.core.inference_workers import PendingResult
    from robots.core.state import RobotState
    from robots.site.robot import Scene
    from robots.skills.camera_feed import CameraFeed
    from robots.skills.rig import Rig


SEEN_HELD = 2
"""In how many pictures a person must hold the thing: a detector's single sighting is often wrong."""
ALIKE, ALIKE_EMPTY_HANDED = 0.75, 0.9
"""The likeness at which the operator is asked whether someone is the lost person."""
MOST_QUESTIONS = 3


class TargetSelector:
    """Picks the person to follow: by the thing that they hold if the detector knows it, or else by a model's choice."""

    def __init__(self, description: str, labels: Sequence[str], camera_feed: CameraFeed) -> None:
        self.rivals = 0
        """How many other people would have fitted."""
        self._description, self._labels, self._camera_feed = description, labels, camera_feed
        self._answer: PendingResult[int | None] | None = None
        self._questions = 0
        self._chosen: int | None = None

    @property
    def asking(self) -> bool:
        return self._answer is not None

    def pick(self, people: Sequence[PersonTrack], state: RobotState) -> PersonTrack | None:
        """Return the only person who fits, or the one who is clearly the nearest of those who do."""
        if self._labels:
            fitting = [track for track in people if self._holds(track, pictures=1)]
        else:
            fitting = self._named_by_model(people, state)
        ranges_m = {track: abs(relative(track.spot, self._camera_feed.robot, state)) for track in fitting}
        self.rivals = max(0, len(fitting) - 1)
        if not fitting:
            return None
        nearest, *others = sorted(fitting, key=ranges_m.__getitem__)
        if others and ranges_m[others[0]] < CLEARLY_FARTHER * ranges_m[nearest]:
            return None
        return nearest if not self._labels or self._holds(nearest, pictures=SEEN_HELD) else None

    def resembles(self, track: PersonTrack, lost: PersonTrack) -> bool:
        """Say whether someone could be the lost person. Those who were seen beside that person cannot."""
        if track.number in lost.others or (self._labels and not self._holds(track, pictures=SEEN_HELD)):
            return False
        return track.detected.appearance.likeness(lost.appearance) >= (ALIKE if self._labels else ALIKE_EMPTY_HANDED)

    def _holds(self, track: PersonTrack, *, pictures: int) -> bool:
        return any(track.held.count(label) >= pictures for label in self._labels)

    def _named_by_model(self, people: Sequence[PersonTrack], state: RobotState) -> list[PersonTrack]:
        if self._answer and self._answer.done():
            self._chosen, self._answer = self._answer.result(), None
        named = [track for track in people if track.number == self._chosen]
        if people and not named and not self._answer and self._questions < MOST_QUESTIONS:
            self._questions += 1
            self._answer = self._camera_feed.choose(
                self._description, [self._described(track, state) for track in people]
            )
        return named

    def _described(self, track: PersonTrack, state: RobotState) -> dict[str, Any]:
        offset, (upper, lower) = relative(track.spot, self._camera_feed.robot, state), track.detected.appearance.colours
        return {
            "number": track.number,
            "top": upper,
            "legs": lower,
            "holds": sorted(set(track.held)),
            "ahead_m": round(offset.real, 1),
            "left_m": round(offset.imag, 1),
        }


FIND_S = 5.0
"""How long the robot looks for its person, from the first picture that it has read."""
START_S = 30.0
"""How long the detector may take to load, and a model to choose."""
BLIND_S = 5.0
FULL_TURN_DEG = 360.0
_STILL = Stick()


class Follow(Leaf):
    """Follows one person, with a velocity in every tick from the last sighting and the robot's motion since."""

    def __init__(self, order: Action, labels: Sequence[str], rig: Rig) -> None:
        super().__init__("follow the person")
        robot = rig.scene().robot
        self._rig, self._order, self._description = rig, order, order.args["holding"]
        self._stream = rig.camera_feed.stream(FindPeople(robot.vision.detector, robot.vision.min_score))
        self._tracker, self._selector = PersonTracker(robot), TargetSelector(self._description, labels, rig.camera_feed)
        self._began_s = self._heard_s = rig.scene().now_s
        self._first_s: float | None = None
        self._taken_s, self._between_s = -math.inf, 0.0
        self._fingerprints: deque[int] = deque(maxlen=REMEMBERED_PICTURES)
        self._person: TargetIdentity | None = None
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
            if found := self._selector.pick(self._tracker.in_view, seen.state):
                self._begin(found)
            return
        person.update(self._tracker)
        if person.lost and not self._search:
            left_m = relative(person.track.expected(seen.at_s), scene.robot, scene.state).imag
            self._search = _Search(math.copysign(1, left_m), scene)
            self._rig.ledger.tell("notice", msg("It has lost the person, and turns to look for them."))

    def _begin(self, track: PersonTrack) -> None:
        self._person = TargetIdentity(track)
        if self._selector.rivals:
            line = msg("{count} people fit, and it follows the nearest.", count=self._selector.rivals + 1)
            self._rig.ledger.tell("notice", line)
        else:
            self._rig.ledger.tell("notice", msg("It has found the person, and follows them."))

    def _doubt(self, scene: Scene) -> Message | None:
        """Return what only the operator can settle, if anything."""
        if (person := self._person) is None:
            tied = self._selector.rivals and self._is_past_finding(scene.now_s)
            return msg("Several people fit, and none is clearly the nearest.") if tied else None
        if person.lost and any(self._selector.resembles(track, person.track) for track in self._tracker.in_view):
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
        patience_s = START_S if self._selector.asking else FIND_S
        return self._person is None and self._first_s is not None and now_s - self._first_s >= patience_s

    def _stick(self, person: TargetIdentity, scene: Scene) -> Stick:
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
    """The time after which a search ends, in case the robot reports no heading."""

    def __init__(self, side: float, scene: Scene) -> None:
        self.side = side
        self._heading_deg, self._turned_deg = scene.state.heading_deg, 0.0
        self._until_s = scene.now_s + max(self.LONGEST_S, 2 * FULL_TURN_DEG / scene.robot.limits.turn_deg_s)

    def is_over(self, scene: Scene) -> bool:
        self._turned_deg += shortest_turn_deg(scene.state.heading_deg - self._heading_deg)
        self._heading_deg = scene.state.heading_deg
        return abs(self._turned_deg) >= FULL_TURN_DEG or scene.now_s > self._until_s


CLOSING_PER_S, TURNING_PER_S = 0.8, 1.5
"""The share of the distance, and of the angle, that is made up in a second. More would swing on late video."""
STEADY_M, STEADY_DEG = 0.15, 2.0
AHEAD_DEG = 35.0
"""The robot only turns while its person is farther than this from straight ahead."""
LANE_M = 1.0
"""Someone this near the robot's line is in its way."""


def towards(target: PersonTrack, others: Iterable[PersonTrack], scene: Scene) -> Stick:
    """Steer to the set distance from a person, and no nearer to anyone.

    The robot never backs away, as it is blind there.
    """
    robot, state = scene.robot, scene.state
    offset = relative(target.expected(scene.now_s), robot, state)
    bearing_deg = math.degrees(cmath.phase(offset))
    in_lane = [relative(spot, robot, state) for other in others for spot in (other.spot, other.expected(scene.now_s))]
    gaps_m = [abs(spot) for spot in in_lane if spot.real > 0 and abs(spot.imag) < LANE_M]
    room_m = min([abs(relative(target.spot, robot, state)), *gaps_m]) - robot.vision.follow_m
    closing_m_s = CLOSING_PER_S * room_m * (room_m > STEADY_M) * max(0.0, 1 - (bearing_deg / AHEAD_DEG) ** 2)
    turn_deg_s = TURNING_PER_S * bearing_deg * (abs(bearing_deg) > STEADY_DEG)
    return Stick(forward=closing_m_s / robot.limits.speed_m_s, turn=turn_deg_s / robot.limits.turn_deg_s)


def is_barred(scene: Scene) -> bool:
    """Say whether the map has an obstacle or a keep-out cell within what two velocities at full speed could cover."""
    return obstacle_ahead(scene, 2 * scene.robot.limits.speed_m_s) is not None
