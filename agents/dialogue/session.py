"""One person's conversation with the station: their turns, and the card on their screen."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from agents.dialogue.cards import Cards
from agents.dialogue.route_repair import FaultyOrder, faulty_order
from agents.dialogue.services import DialogueServices
from agents.dispatch.drafting import draft
from agents.execution.work import Work
from agents.incidents.subjects import FollowUpReader, FollowUpReply
from agents.language import meaning as meant
from agents.language.meaning import DialogueContext, Exchange, ParseResult, TurnKind
from agents.language.parser.memory import Looked, note_of
from agents.safety.card_text import proposal_text
from agents.safety.envelope import Goal
from agents.safety.gate import Confirmation, Denial
from agents.safety.presence import Presence
from agents.safety.proposal import Draft, Intent, NothingToDo, Proposal, Snapshot
from agents.safety.proposals import Changed
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.core.text import redact
from robots.skills.check import Lacking, Refusal

HISTORY_TURNS = 12
BACKLOG_TURNS = 8
PROMPT_REPLY_S = 1.0
"""A proposal that took longer is treated as one that the person did not ask for."""
_HOW_TO_STOP = msg("Robots are moving. To stop them, say “stop” or press Ctrl+X.")
_DENIALS = {
    Denial.NOTHING_WAITING: msg("Nothing is waiting for a yes."),
    Denial.OTHER_CARD: msg("That yes was not for the card that is showing now. Read it, and answer again."),
    Denial.TOO_SOON: msg("That card had only just appeared. Read it, and answer again."),
    Denial.UNREAD: msg("Part of that card is out of view. Page down to its end, and answer again."),
    Denial.OVERTAKING: msg("Your last sentence has no reply yet. Wait for it, or press Esc, and answer again."),
    Denial.EXPIRED: msg("That proposal has expired. Ask again."),
}


@dataclass(frozen=True)
class Utterance:
    text: str
    selected: str | None = None
    card: int | None = None
    """The proposal that was on the screen when the person began."""
    begun_s: float | None = None
    """When they began to type or speak; None for just now."""
    unread: bool = False
    confidence: float | None = None
    """Of a transcript; None for what was typed or pressed."""

    @property
    def spoken(self) -> bool:
        return self.confidence is not None


@dataclass(frozen=True)
class Turn:
    kind: TurnKind
    text: str
    actions: tuple[Action, ...] = ()
    ms: float = 0.0
    work: Work | None = None
    notices: tuple[str, ...] = ()
    faulty: FaultyOrder | None = None
    looks: tuple[str, ...] = ()
    """The robots whose cameras were asked for."""
    asked: str = ""


@dataclass(frozen=True)
class _Reply:
    kind: TurnKind
    lines: Iterable[Message]
    actions: tuple[Action, ...] = ()
    work: Work | None = None
    checked: Draft | None = None


class DialogueSession:
    """Only the station's loop calls it."""

    def __init__(self, services: DialogueServices, operator: str, on_turn: Callable[[Turn], None]) -> None:
        self._services, self.operator, self._on_turn = services, operator, on_turn
        self.cards = Cards()
        self.presence = Presence(services.clock.now())
        self.language = services.site.language
        self.faulty: FaultyOrder | None = None
        """The last turn's spelled-out route, if it was refused."""
        self._history: deque[Exchange] = deque(maxlen=HISTORY_TURNS)
        self._backlog: deque[Utterance] = deque()
        self._thinking: Utterance | None = None
        self._streamed: list[str] = []
        self._own: int | None = None
        self._turned_s = 0.0

    @property
    def thinking(self) -> bool:
        return self._thinking is not None

    @property
    def streamed(self) -> str:
        """What a model has said so far of the reply that is awaited."""
        return "".join(self._streamed) if self.thinking else ""

    @property
    def proposal(self) -> Proposal | None:
        return self._services.proposals.open.get(self.cards.current.proposal) if self.cards.current else None

    def refresh(self) -> None:
        """Drop the cards that were closed, and take in those that are for anyone to answer."""
        now_s, open_now = self._services.clock.now(), self._services.proposals.open
        self.cards.keep(open_now, now_s)
        for proposal in sorted(open_now.values(), key=lambda proposal: -proposal.intent.urgency):
            if proposal.intent.source != "prompt":
                self.cards.arrive(proposal.id, now_s, proposal.intent.urgency)

    def reflex(self, said: Utterance) -> ParseResult | None:
        """The stop, yes or no that `say` would take it for. It changes nothing."""
        situation = replace(self._situation(said, self._services.fleet.snapshot()), spoken=said.spoken)
        return self._services.understanding.reflex(said.text, situation)

    def say(self, said: Utterance) -> None:
        began = time.perf_counter()
        # A stop is looked for in all the words. Nothing after that sees a secret, so no reply can quote a part of one.
        reflex, said = self.reflex(said), replace(said, text=redact(said.text))
        if reflex:
            if isinstance(reflex.meaning, meant.StopOrder):  # one that only the conversation shows has not gone out yet
                self._services.fleet.stop(reflex.meaning.robots)
            self._conclude(said, reflex, self._act(said, reflex, None), began)
        elif len(self._backlog) < BACKLOG_TURNS:
            self._backlog.append(said)
            self._think()
        else:
            self._on_turn(Turn("answer", self._render([msg("Too many sentences are waiting; that one was dropped.")])))

    def press(self, said: Utterance, meaning: meant.Meaning, language: str | None = None) -> None:
        """A key, a button or a stop that has gone out: the meaning needs no understanding."""
        understood, began = ParseResult(meaning, language or self.language), time.perf_counter()
        intent = self._intent(said, understood)
        drafted = draft(intent, self._services.fleet.snapshot()) if intent else None
        self._conclude(said, understood, self._act(said, understood, drafted), began)

    def interrupt(self) -> None:
        """Abandon the sentences that have no reply yet."""
        self._backlog.clear()
        self._thinking = None

    def leave(self) -> None:
        self.interrupt()
        self._withdraw_own("the console closed")
        self.presence.ended = True
        self.presence = Presence(self._services.clock.now())

    def _think(self) -> None:
        if self._thinking or not self._backlog:
            return
        self._thinking = said = self._backlog.popleft()
        services, fleet = self._services, self._services.fleet.snapshot()
        card_incident = self.proposal.intent.incident if self.proposal else None
        aside = services.follow_ups.about(card_incident, said.selected, self._turned_s, self.operator)
        self._streamed = []
        situation = replace(
            self._situation(said, fleet), on_text=self._streamed.append, interrupted=lambda: self._thinking is not said
        )
        job = partial(self._work_out, said, situation, fleet, aside)
        services.worker.run(job, partial(self._thought, said, services.clock.now(), time.perf_counter()))

    def _work_out(
        self, said: Utterance, situation: DialogueContext, fleet: Snapshot, aside: FollowUpReader
    ) -> FollowUpReply | tuple[ParseResult, Draft | None]:
        """Off the loop: reads its arguments, and changes nothing."""
        if look := self._services.understanding.look(said.text, situation):
            return look, None
        if answered := aside(said.text, situation.interrupted):
            return answered
        understood = self._services.understanding.understand(said.text, situation)
        intent = self._intent(said, understood)
        return understood, draft(intent, fleet) if intent else None

    def _thought(
        self,
        said: Utterance,
        asked_s: float,
        began: float,
        future: Future[FollowUpReply | tuple[ParseResult, Draft | None]],
    ) -> None:
        if self._thinking is not said:
            return
        self._thinking = None
        try:
            result = future.result()
            if isinstance(result, FollowUpReply):
                text = "\n".join(filter(None, (*result.lines, self._render(self._set_aside()))))
                self._on_turn(Turn("answer", text, ms=(time.perf_counter() - began) * 1000))
                result.apply()
                return
            understood, drafted = result
            if isinstance(understood.meaning, meant.Yes):  # only `reflex` can confirm, and it never asks a model
                understood = replace(understood, meaning=meant.Unclear(msg("Please answer with a plain yes or no.")))
            if isinstance(understood.meaning, meant.StopOrder):
                self._services.fleet.stop(understood.meaning.robots)
            prompt = self._services.clock.now() - asked_s <= PROMPT_REPLY_S
            reply = self._act(said, understood, drafted, prompt=prompt)
            if isinstance(understood.meaning, meant.Mark | meant.KeepOut | meant.Recount):
                reply = replace(reply, lines=[*reply.lines, *self._set_aside()])
            self._conclude(said, understood, reply, began)
        finally:
            self._think()

    def _act(self, said: Utterance, understood: ParseResult, drafted: Draft | None, *, prompt: bool = True) -> _Reply:
        self.language = understood.language
        match understood.meaning:
            case meant.StopOrder(robots, cancel):
                return self._stopped(robots, cancel=cancel)
            case meant.Yes(queue):
                begun_s = self._services.clock.now() if said.begun_s is None else said.begun_s
                yes = Confirmation(said.card, self.operator, begun_s, queue, said.unread, self.thinking, said.spoken)
                return self._confirm(replace(yes, presence=self.presence))
            case meant.No():
                return self._decline(said.card)
            case meant.Mark(done, robot):
                return _Reply("answer", [self._services.mark(robot, said.selected, self.operator, done=done)])
            case meant.KeepOut(zone, cells, lift):
                keep_outs = self._services.fleet.keep_outs
                return _Reply("answer", [(keep_outs.lift if lift else keep_outs.add)(zone, cells, self.operator)])
            case meant.Recount(zone, stack, bales):
                return _Reply("answer", [self._services.fleet.stock_book.correct(zone, stack, bales, self.operator)])
            case meant.Answer(lines):
                return _Reply("answer", lines)
            case meant.Unclear(question):
                self._withdraw_own("the reply was not a yes")
                return _Reply("clarify", [question])
            case meant.Unsupported(reasons):
                self._withdraw_own("another order was given")
                return _Reply("refusal", reasons)
        self._withdraw_own("another order was given")
        if isinstance(drafted, Proposal):
            drafted = self._services.proposals.offer(drafted)
        assert drafted is not None
        return self._present(drafted, prompt=prompt)

    def _present(self, drafted: Draft, *lead: Message, prompt: bool) -> _Reply:
        match drafted:
            case Refusal(reasons):
                return _Reply("refusal", (*lead, *reasons), checked=drafted)
            case Lacking():
                return _Reply("clarify", (*lead, drafted.question), checked=drafted)
            case NothingToDo(reasons):
                return _Reply("answer", (*lead, *reasons))
        if drafted.intent.source == "prompt":
            self._own = drafted.id
        (self.cards.show if prompt else self.cards.arrive)(drafted.id, self._services.clock.now())
        text = Message(proposal_text(drafted, self._services.understanding.catalogue(self.language)))
        return _Reply("proposal", (*lead, text), tuple(step.action for step in drafted.steps))

    def _confirm(self, yes: Confirmation) -> _Reply:
        match outcome := self._services.proposals.confirm(yes, self.cards.current):
            case Denial():
                return _Reply("answer", [_DENIALS[outcome]])
            case Refusal(reasons):
                return _Reply("refusal", reasons)
            case Changed(now):
                if isinstance(now, Proposal):
                    self.cards.show(now.id, self._services.clock.now(), asked=False)
                return self._present(now, msg("Things changed since that card, so nothing was sent."), prompt=False)
        proposal, titles = outcome.authorisation.proposal, [step.title for step in outcome.steps]
        if not titles:
            line = msg("The hold on {robots} is lifted.", robots=list(proposal.lifts))
        elif goal := proposal.intent.goal:
            line = msg("Given to the fleet: {goal}.", goal=goal.title)
        elif outcome.authorisation.queue and proposal.interrupts:
            line = msg("Queued for {robots}: {steps}.", robots=list(proposal.permits), steps=titles)
        else:
            line = msg("Sent to {robots}: {steps}.", robots=list(proposal.permits), steps=titles)
        return _Reply("executed", [line], tuple(step.action for step in outcome.steps), outcome)

    def _decline(self, card: int | None) -> _Reply:
        unanswered = self.thinking or (self._history and self._history[-1].kind == "clarify")
        self.interrupt()
        if self.proposal and self.proposal.id == card:
            self._services.proposals.decline(self.proposal.id, self.operator)
        elif not self._withdraw_own("the reply was a no") and not unanswered:
            return _Reply("answer", [msg("Nothing is waiting for an answer.")])
        return _Reply("cancelled", [msg("Cancelled. Nothing was sent.")])

    def _stopped(self, robots: tuple[str, ...], *, cancel: bool) -> _Reply:
        """The stop itself has gone out already."""
        self.interrupt()
        self._withdraw_own("a stop")
        self._services.record_stop(robots, self.operator)
        whom = msg("every robot") if len(robots) == len(self._services.site.robots) > 1 else list(robots)
        line = msg("Stop sent to {robots}. The hold lasts until you confirm a new order or “resume”.", robots=whom)
        missions = self._services.missions_after_stop(robots, self.operator, cancel=cancel)
        return _Reply("stopped", [line, *missions], tuple(Action(robot, "stop") for robot in robots))

    def _set_aside(self) -> list[Message]:
        """Words that were taken for something else may have been about the card."""
        withdrawn = self._withdraw_own("the reply was not a yes")
        self.refresh()
        return [msg("The order that was waiting is withdrawn.")] * withdrawn

    def _withdraw_own(self, why: str) -> bool:
        own, self._own = self._own, None
        if own is None or own not in self._services.proposals.open:
            return False
        self._services.proposals.withdraw(own, why)
        return True

    def _intent(self, said: Utterance, understood: ParseResult) -> Intent | None:
        intent = Intent("prompt", self.operator, said.text, language=understood.language)
        match understood.meaning:
            case meant.Order() as order:
                return replace(intent, actions=order.actions, together=order.together, queue=order.queue)
            case Goal() as goal:
                return replace(intent, goal=goal)
            case meant.ResumeOrder(robots):
                return replace(intent, resume=robots)
        return None

    def _situation(self, said: Utterance, fleet: Snapshot) -> DialogueContext:
        card = tuple(step.action for step in self.proposal.steps) if self.proposal else None
        selected = said.selected if said.selected in fleet.scenes else None
        services = self._services
        return DialogueContext(
            fleet.scenes,
            selected,
            card,
            tuple(self._history),
            fleet.workloads,
            services.alerts(),
            services.shift,
            goal=self.proposal.intent.goal if self.proposal else None,
            goals=services.goals(),
            unfinished_goals=dict(services.fleet.unfinished_goals),
        )

    def _conclude(self, said: Utterance, understood: ParseResult, reply: _Reply, began: float) -> None:
        text, ms = self._render(reply.lines), (time.perf_counter() - began) * 1000
        lacking = reply.checked if isinstance(reply.checked, Lacking) else None
        self.faulty = faulty_order(understood.meaning, reply.checked)
        self._history.append(Exchange(said.text, understood, reply.kind, lacking, text))
        self._turned_s = self.presence.active_s = self._services.clock.now()
        heard: dict[str, Any] = {"spoken": True, "confidence": said.confidence} if said.spoken else {}
        self._services.journal_writer.write("asked", self.operator, said.text, reply=text, outcome=reply.kind, **heard)
        self.refresh()
        remind = understood.lost and self._situation(said, self._services.fleet.snapshot()).under_way
        notices = tuple(self._render([notice]) for notice in (*understood.notices, *[_HOW_TO_STOP] * bool(remind)))
        looks = note.robots if isinstance(note := note_of(self._history[-1]), Looked) else ()
        asked = said.text if looks else ""
        self._on_turn(Turn(reply.kind, text, reply.actions, ms, reply.work, notices, self.faulty, looks, asked))

    def _render(self, lines: Iterable[Message]) -> str:
        catalogue = self._services.understanding.catalogue(self.language)
        return "\n".join(line.render(catalogue) for line in lines)
