"""The card on one person's screen, and the proposals that wait behind it."""

from collections.abc import Collection

from agents.safety.gate import Card


class Cards:
    """One operator's queue of proposals. One is on the screen, and the most urgent of the others comes next."""

    def __init__(self) -> None:
        self.current: Card | None = None
        self.waiting: list[int] = []
        self._urgency: dict[int, int] = {}

    def arrive(self, proposal: int, now_s: float, urgency: int = 0) -> None:
        """Queue a proposal that the operator did not just ask for. It never replaces a card that can be answered."""
        if proposal not in self.waiting and not (self.current and self.current.proposal == proposal):
            self._urgency[proposal] = urgency
            calmer = (at for at, other in enumerate(self.waiting) if self._urgency.get(other, urgency) < urgency)
            self.waiting.insert(next(calmer, len(self.waiting)), proposal)
            self._fill(now_s)

    def show(self, proposal: int, now_s: float, *, asked: bool = True) -> None:
        """Put a proposal on the screen at once, in answer to what the operator has just done."""
        behind = [self.current.proposal] if self.current else []
        self.waiting = [other for other in behind + self.waiting if other != proposal]
        self.current = Card(proposal, now_s, asked)

    def skip(self, now_s: float) -> None:
        """Move the current card to the back of the queue."""
        if self.current and self.waiting:
            self.waiting.append(self.current.proposal)
            self.current = None
            self._fill(now_s)

    def keep(self, still_open: Collection[int], now_s: float) -> None:
        """Drop every proposal that is no longer open."""
        self.waiting = [proposal for proposal in self.waiting if proposal in still_open]
        self._urgency = {proposal: rank for proposal, rank in self._urgency.items() if proposal in still_open}
        if self.current and self.current.proposal not in still_open:
            self.current = None
        self._fill(now_s)

    def _fill(self, now_s: float) -> None:
        if self.current is None and self.waiting:
            self.current = Card(self.waiting.pop(0), now_s, asked=False)
