"""The person who began gesture mode, and which of the raised hands is theirs."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import count

from robots.kinds.gestures.recognition import GestureHold, HandsInView, RaisedHand
from robots.plugin import Message, Robot, msg
from robots.plugin.vision import TRUSTED_S, PeopleInView, PersonTrack, PersonTracker, Seen, TargetIdentity

BEGIN_SIGN = "open_palm", "fist"
"""The gestures that begin the mode. Nobody shows the two in turn by chance, and neither moves a robot."""
BEGIN_HOLD_S, BEGIN_WITHIN_S = 0.5, 3.0
HAND_MEMORY_S = 1.0
HAND_STEP_PALMS, HAND_GROWTH = 2.5, 1.5
"""How far a hand may move, and by what factor its size may change, from one picture to the next."""
SAME_MOMENT_S = 0.3
REACH_PALMS = 2.0
"""How far outside a person's box their hand may be."""
NARROWEST_PALMS = 2.5
"""Someone whose box is narrower is too far behind the hand for it to be theirs."""
_READINGS_KEPT = 30


@dataclass(frozen=True)
class _HandTrack:
    hand: RaisedHand
    at_s: float


class Pilot:
    """The person who first gives the begin sign.

    With no person detector, only the hand that gave it can be known again.
    """

    def __init__(self, robot: Robot, *, sees_people: bool) -> None:
        self.began = False
        self._tracker = PersonTracker(robot) if sees_people else None
        self._person: TargetIdentity | None = None
        self._hands: dict[int, _HandTrack] = {}
        self._numbers = count(1)
        self._readings: deque[tuple[float, dict[int, RaisedHand]]] = deque(maxlen=_READINGS_KEPT)
        self._owners: dict[int, PersonTrack] = {}
        """The owner of each hand that can be only one person's, by the number of the hand."""
        self._owners_s = -math.inf
        self._sign, self._sign_hand, self._opened_s = GestureHold(), 0, -math.inf

    @property
    def track(self) -> PersonTrack | None:
        return self._person.track if self._person else None

    @property
    def bystanders(self) -> list[PersonTrack]:
        return [track for track in self._tracker.in_view if track is not self.track] if self._tracker else []

    @property
    def gone(self) -> Message | None:
        """Why nobody can be known for the pilot any more."""
        if self._person:
            return msg("It has lost sight of the person who began it.") if self._person.lost else self._person.doubt
        if self.began and self._sign_hand not in self._hands:
            return msg("It has lost sight of the hand that began it.")
        return None

    def see_hands(self, seen: Seen[HandsInView]) -> None:
        self._hands = {n: known for n, known in self._hands.items() if seen.at_s - known.at_s <= HAND_MEMORY_S}
        raised = {self._number_of(hand, seen.found.hands): hand for hand in seen.found.hands}
        missed = {n: k for n, k in self._hands.items() if not any(_is_same_hand(k.hand, h) for h in raised.values())}
        self._hands = missed | {number: _HandTrack(hand, seen.at_s) for number, hand in raised.items()}
        self._readings.append((seen.at_s, raised))
        if not self.began:
            self._watch_for_sign(seen, raised)

    def see_people(self, seen: Seen[PeopleInView]) -> None:
        """Take in a picture's people.

        Each hand is judged where it was when this picture was taken, since the detector answers later.
        """
        assert self._tracker is not None
        self._tracker.update(seen)
        if self._person:
            self._person.update(self._tracker)
        at_s, hands = min(self._readings, key=lambda reading: abs(reading[0] - seen.at_s), default=(math.inf, {}))
        if abs(at_s - seen.at_s) > SAME_MOMENT_S:
            return
        self._owners, self._owners_s = {}, seen.at_s
        for number, hand in hands.items():
            reaching = [track for track in self._tracker.tracks if _could_own(track, hand)]
            shown = [track for track in reaching if track.at_s == seen.at_s]
            # Someone who has just stepped behind that person can still reach past them.
            if len(shown) == 1 and shown[0].others.isdisjoint(track.number for track in reaching):
                self._owners[number] = shown[0]

    def refusal(self, now_s: float) -> Message | None:
        """Return why the latest picture's hands must not be obeyed, or None if one of them is surely the pilot's."""
        if not self.began:
            return msg("to begin: open palm, then fist")
        if not (raised := self._readings[-1][1]):
            return msg("no hand")
        if self._tracker is None or self._person is None:
            return None if self._sign_hand in raised else msg("someone else's hand")
        owners = [self._owners[number] for number in raised if number in self._owners]
        if now_s - self._owners_s > TRUSTED_S or not self._person.sure or not owners:
            return msg("cannot tell whose hand")
        return None if self._person.track in owners else msg("someone else's hand")

    def _number_of(self, hand: RaisedHand, raised: tuple[RaisedHand, ...]) -> int:
        """Return the number by which a hand is tracked. One that could be mixed up with another gets a new number."""
        near = [number for number, known in self._hands.items() if _is_same_hand(known.hand, hand)]
        if len(near) == 1 and sum(_is_same_hand(self._hands[near[0]].hand, other) for other in raised) == 1:
            return near[0]
        return next(self._numbers)

    def _watch_for_sign(self, seen: Seen[HandsInView], raised: dict[int, RaisedHand]) -> None:
        if raised and list(raised) != [self._sign_hand]:
            self._sign, self._sign_hand, self._opened_s = GestureHold(), min(raised), -math.inf
        self._sign.see(seen.found, seen.at_s)
        held = self._sign.gesture if self._sign.held_s >= BEGIN_HOLD_S - 1e-3 else None
        if held == BEGIN_SIGN[0]:
            self._opened_s = seen.at_s
        elif held == BEGIN_SIGN[1] and seen.at_s - self._opened_s <= BEGIN_WITHIN_S:
            owner = self._owners.get(self._sign_hand)
            self._person = TargetIdentity(owner) if owner else None
            self.began = self._tracker is None or owner is not None


def _is_same_hand(before: RaisedHand, now: RaisedHand) -> bool:
    small, large = sorted((before.palm_px, now.palm_px))
    return large <= HAND_GROWTH * small and math.dist(before.centre, now.centre) <= HAND_STEP_PALMS * large


def _could_own(track: PersonTrack, hand: RaisedHand) -> bool:
    box, reach_px, (col, row) = track.detected.box, REACH_PALMS * hand.palm_px, hand.centre
    within_reach = box.left - reach_px <= col <= box.right + reach_px and box.top - reach_px <= row <= box.bottom
    return within_reach and box.width >= NARROWEST_PALMS * hand.palm_px
