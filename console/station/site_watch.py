"""Keeps a running station in step with its site file. Every change takes this one path, whoever made it.

What is stricter applies at once, the rest after a yes to one card, and a file that does not load changes nothing.
An operator's edit that needs a yes is written only after it, so that a no leaves nothing for the next start to read.
"""

import logging
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol

from agents.dispatch.job_review import losses
from agents.execution.fleet import Fleet
from agents.execution.run import Work
from agents.journal_writer import STATION, UNWRITABLE, JournalWriter
from agents.safety.gate import Authorisation
from agents.safety.proposal import Intent, Proposal
from agents.safety.proposals import Proposals
from agents.worker import Worker
from backends.errors import InputError
from console.protocol.site_edits import SiteStatus
from console.station.broadcast import Broadcast
from console.station.site_reading import FileEdit, Reading, SiteReader, SiteVersion, Stamps, stamps_of
from robots.core.clock import Clock
from robots.core.driver import Driver
from robots.drivers.opening import open_driver
from robots.loader.reach import reach_problems
from robots.site.changes import SiteChange
from robots.site.model import Site

LOOK_S = 0.5
SETTLE_S = 0.25
"""A changed file is read once it has stayed the same for so long, since half a file can be a valid one."""
CUT_BYTES, SETTLE_CUT_S = 64, 3.0
"""One that has lost more than so many bytes is given longer, since a copy over a network may stall."""
RETRY_S = 5.0
"""How often a bad file is read again. The mistake may be a map that is missing, which no known file tells of."""
MOST_REST_S = 20.0
"""How long robots that leave the site are given to come to rest."""
MOST_WAITING = 20
MOST_TOLD = 5
HOW_TO_REVIEW = "Say “review the site file” for its card."
log = logging.getLogger(__name__)


class FollowingStation(Protocol):
    """What the watch needs of its station."""

    site: Site
    clock: Clock
    fleet: Fleet
    proposals: Proposals[Work]
    journal_writer: JournalWriter
    worker: Worker
    broadcast: Broadcast
    shutting_down: bool

    def bring_to_rest(self, robots: frozenset[str], why: str) -> None: ...

    def take_up(self, version: SiteVersion, drivers: Mapping[str, Driver]) -> None: ...


@dataclass(frozen=True)
class AskedEdit:
    """An operator's edit that waits for its turn."""

    edit: FileEdit
    operator: str
    reply: Callable[[str, str], None]
    show_card: Callable[[int], None]
    confirmed_by: str = ""


@dataclass
class _Unconfirmed:
    version: SiteVersion
    state: Literal["offered", "declined", "confirmed"] = "offered"
    card: int | None = None
    by: str = ""
    leaving: frozenset[str] = frozenset()
    rest_by_s: float = 0.0


class SiteWatch:
    """Looks at the files on a worker, one job at a time, so that each result is for the site that still runs."""

    def __init__(self, station: FollowingStation, reader: SiteReader | None) -> None:
        """With no reader, the station does not follow its file."""
        self._station, self._reader, self._in_file = station, reader, station.site
        self.is_following = reader is not None and station.site.read_at_ns > 0
        self._read: Stamps | None = None
        """The files as they were when last read."""
        self._seen: Stamps | None = None
        self._seen_s = self._look_s = self._retry_s = station.clock.now()
        self._is_busy = False
        self._edits: deque[AskedEdit] = deque()
        self._edits_on_cards: dict[int, AskedEdit] = {}
        self._askers: list[Callable[[SiteStatus], None]] = []
        self._unconfirmed: _Unconfirmed | None = None
        self._after_restart: tuple[str, ...] = ()
        self._error = ""
        self._cut_off: set[tuple[str, str]] = set()

    @property
    def status(self) -> SiteStatus:
        changes = self._unconfirmed.version.changes if self._unconfirmed else ()
        return SiteStatus(tuple(change.text for change in changes), self._after_restart, self._error)

    def tick(self) -> None:
        if self._is_busy or not self.is_following or self._station.shutting_down:
            return
        waiting, now_s = self._unconfirmed, self._station.clock.now()
        for card in self._edits_on_cards.keys() - self._station.proposals.open.keys():
            asked = self._edits_on_cards.pop(card)
            asked.reply("notice", f"Not confirmed, so not written: {asked.edit.title}.")
        if waiting and waiting.state == "offered" and waiting.card not in self._station.proposals.open:
            self._offer(waiting)
        if waiting and waiting.state == "confirmed" and self._have_left(waiting):
            self._run(partial(_open_drivers, self._station.site, waiting.version.site, self._station.clock), self._join)
        elif now_s >= self._look_s:
            self._look_s = now_s + LOOK_S
            self._run(partial(stamps_of, self._station.site, self._in_file), self._looked)

    def edit(self, asked: AskedEdit) -> None:
        if not self.is_following:
            asked.reply("refusal", "This station does not run from a site file.")
        elif len(self._edits) + len(self._edits_on_cards) >= MOST_WAITING:
            asked.reply("refusal", "Too many edits are waiting; that one was dropped.")
        else:
            self._edits.append(asked)
            self._look_now()

    def compare(self, answer: Callable[[SiteStatus], None]) -> None:
        """Answer once the files have been read as they are now."""
        if self.is_following and not self._station.shutting_down and len(self._askers) < MOST_WAITING:
            self._askers.append(answer)
            self._look_now()
        else:
            answer(self.status)

    def review(self) -> int | None:
        """Return the card for the changes that wait, which is made anew if it was declined."""
        if (waiting := self._unconfirmed) is None or waiting.state == "confirmed":
            return None
        if waiting.card not in self._station.proposals.open:
            self._offer(waiting)
        return waiting.card

    def confirmed(self, yes: Authorisation) -> None:
        if asked := self._edits_on_cards.pop(yes.proposal.id, None):
            self._edits.appendleft(replace(asked, confirmed_by=yes.by))
            self._look_s = self._station.clock.now()
        elif (waiting := self._unconfirmed) and waiting.card == yes.proposal.id:
            self._begin_take_up(waiting, yes.by)

    def declined(self, proposal: Proposal) -> None:
        if (waiting := self._unconfirmed) and waiting.card == proposal.id:
            waiting.state = "declined"
            self._say("notice", f"The station stays as it is, and differs from its site file. {HOW_TO_REVIEW}")

    def _begin_take_up(self, waiting: _Unconfirmed, by: str) -> None:
        waiting.state, waiting.by = "confirmed", by
        waiting.leaving = SiteChange(self._station.site, waiting.version.site).leaving
        waiting.rest_by_s = self._station.clock.now() + MOST_REST_S
        self._station.bring_to_rest(waiting.leaving, "the site file has changed")

    def _look_now(self) -> None:
        self._look_s = self._retry_s = self._station.clock.now()
        self.tick()

    def _run(self, job: Callable[[], object], then: Callable[..., None]) -> None:
        def done(outcome: Future[object]) -> None:
            self._is_busy = False
            if not self._station.shutting_down:
                then(outcome)

        self._is_busy = True
        self._station.worker.run(job, done)

    def _looked(self, outcome: Future[Stamps]) -> None:
        stamps, now_s, running = outcome.result(), self._station.clock.now(), self._station.site
        assert self._reader is not None
        if self._read is None and all(s and s.changed_ns <= running.read_at_ns for s in stamps.values()):
            self._read = stamps
        if stamps != self._seen:
            self._seen, self._seen_s = stamps, now_s
        settled_s = self._seen_s + _settling_s(self._read or {}, stamps)
        if stamps != self._read and now_s < settled_s - 1e-4:
            self._look_s = min(settled_s, now_s + LOOK_S)
        elif stamps != self._read or (self._error and now_s >= self._retry_s):
            self._run(partial(self._reader.read, running, stamps), partial(self._was_read, stamps))
        else:
            askers, self._askers = self._askers, []
            for answer in askers:
                answer(self.status)
            self._begin_edit(stamps)

    def _was_read(self, stamps: Stamps, outcome: Future[Reading | None]) -> None:
        self._look_s = self._station.clock.now()
        if (error := outcome.exception()) is None:
            if reading := outcome.result():
                self._take(reading, STATION)
            return
        if not isinstance(error, InputError):
            log.error("the site file could not be read", exc_info=error)
        self._read, self._retry_s = stamps, self._station.clock.now() + RETRY_S
        if (text := str(error) or repr(error)) != self._error:
            self._error = text
            self._drop_card("the site file changed")
            self._note("failure", STATION, f"The site file cannot be taken up, so nothing has changed. {text}")

    def _begin_edit(self, stamps: Stamps) -> None:
        assert self._reader is not None
        # A change that has had its yes goes first.
        while self._edits and not self._is_busy and not (self._unconfirmed and self._unconfirmed.state == "confirmed"):
            asked = self._edits.popleft()
            if self._error:
                asked.reply("refusal", f"Nothing was written, since the site file has a mistake. {self._error}")
            elif not self._station.journal_writer.commit():
                asked.reply("refusal", str(UNWRITABLE))
            else:
                sites, waiting = (self._station.site, self._in_file), self.status.unconfirmed
                job = partial(self._reader.edit, *sites, stamps, asked.edit, waiting)
                self._run(job, partial(self._was_edited, asked))
                return

    def _was_edited(self, asked: AskedEdit, outcome: Future[Reading | SiteVersion]) -> None:
        self._look_s, edit = self._station.clock.now(), asked.edit
        try:
            result = outcome.result()
        except InputError as error:
            asked.reply("refusal", f"Nothing was written: {error.cause}. {error.remedy}".strip())
            return
        if isinstance(result, SiteVersion):
            why = "Things changed since the last card. " * bool(asked.confirmed_by) + "A yes writes the site file."
            card = self._card(result, asked.operator, f"{edit.title}?", why)
            self._edits_on_cards[card] = replace(asked, edit=replace(edit, confirmed=result.changes))
            asked.show_card(card)
            return
        self._station.journal_writer.write("site", asked.operator, f"edited the site file: {edit.title}")
        if result.after_a_yes and result.after_a_yes.changes == edit.confirmed:
            self._take(replace(result, after_a_yes=None), asked.operator)
            self._unconfirmed = _Unconfirmed(result.after_a_yes)
            self._begin_take_up(self._unconfirmed, asked.confirmed_by)
        else:
            self._take(result, asked.operator)
            if not result.at_once:
                asked.reply("notice", f"Written to the site file: {edit.title}. That changes nothing here.")

    def _take(self, reading: Reading, who: str) -> None:
        """Apply what needs no yes, and keep a card for the rest."""
        self._read, self._in_file, was_bad, self._error = reading.stamps, reading.in_file, self._error, ""
        if reading.at_once:
            self._apply(reading.at_once, {}, who)
        elif was_bad:
            self._note("notice", STATION, "The site file loads again.")
        if reading.after_restart != self._after_restart and reading.after_restart:
            text = f"The site file has changes that wait for a restart: {'; '.join(reading.after_restart)}."
            self._note("notice", STATION, text)
        self._after_restart, waiting, rest = reading.after_restart, self._unconfirmed, reading.after_a_yes
        if waiting and rest and rest.changes == waiting.version.changes:
            waiting.version = rest
            return
        self._drop_card("the site file changed")
        if rest:
            self._unconfirmed = _Unconfirmed(rest)
            self._offer(self._unconfirmed)

    def _offer(self, waiting: _Unconfirmed) -> None:
        why = f"{self._station.site.path.name} has changed. With a no, the station stays as it is until it restarts."
        waiting.state, waiting.card = "offered", self._card(waiting.version, STATION, "take up the site file?", why)

    def _card(self, version: SiteVersion, who: str, question: str, why: str) -> int:
        station = self._station
        lost = losses(station.fleet.board.open.values(), SiteChange(station.site, version.site))
        lines = (*(change.text for change in version.changes), *lost)
        offered = station.proposals.ask(Intent("site", who, why, finding=question, site_changes=lines))
        assert isinstance(offered, Proposal)
        return offered.id

    def _drop_card(self, why: str) -> None:
        waiting, self._unconfirmed = self._unconfirmed, None
        if waiting and waiting.state == "confirmed":
            held = f" On hold: {', '.join(sorted(waiting.leaving))}." * bool(waiting.leaving)
            self._say("notice", f"The site file changed again before that yes took effect, so it does not count.{held}")
        elif waiting and waiting.card:
            self._station.proposals.withdraw(waiting.card, why)

    def _have_left(self, waiting: _Unconfirmed) -> bool:
        agents = self._station.fleet.agents
        return self._station.clock.now() >= waiting.rest_by_s or all(agents[r].at_rest for r in waiting.leaving)

    def _join(self, drivers: Future[dict[str, Driver]]) -> None:
        waiting = self._unconfirmed
        assert waiting is not None
        waiting.state = "declined"  # It stays so if a driver cannot even be made.
        opened, self._unconfirmed = drivers.result(), None
        if restless := sorted(r for r in waiting.leaving if not self._station.fleet.agents[r].at_rest):
            self._note("failure", STATION, f"Not seen at rest before leaving: {', '.join(restless)}. Go and look.")
        self._apply(waiting.version, opened, waiting.by)

    def _apply(self, version: SiteVersion, drivers: Mapping[str, Driver], who: str) -> None:
        lines = [change.text for change in version.changes]
        self._station.journal_writer.write("site", who, f"taken up: {' '.join(lines)}")
        more = f" And {len(lines) - MOST_TOLD} more changes, which the journal lists." * (len(lines) > MOST_TOLD)
        self._say("success", f"Now in force: {' '.join(lines[:MOST_TOLD])}{more}")
        self._station.take_up(version, drivers)
        self._station.worker.run(lambda: set(reach_problems(version.site.robots.values())), self._tell_cut_off)

    def _tell_cut_off(self, problems: Future[set[tuple[str, str]]]) -> None:
        told, self._cut_off = self._cut_off, problems.result()
        for robot, text in sorted(self._cut_off - told)[:MOST_TOLD]:
            self._say("failure", f"{robot}: {text}")

    def _note(self, kind: str, who: str, text: str) -> None:
        self._station.journal_writer.write("site", who, text)
        self._say(kind, text)

    def _say(self, kind: str, text: str) -> None:
        self._station.broadcast.say(kind, text)


def _settling_s(read: Stamps, now: Stamps) -> float:
    lost = (before.size - after.size for path, before in read.items() if before and (after := now.get(path)))
    return SETTLE_CUT_S if max(lost, default=0) > CUT_BYTES else SETTLE_S


def _open_drivers(running: Site, wanted: Site, clock: Clock) -> dict[str, Driver]:
    """Open the drivers of the real robots that join, which imports their libraries."""
    joining = (wanted.robots[name] for name in SiteChange(running, wanted).joining)
    return {robot.id: open_driver(robot, clock) for robot in joining if not robot.simulated}
