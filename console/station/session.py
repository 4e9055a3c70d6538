"""One console's place at the station: its requests come in here, and its events go out."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from agents.dialogue.session import DialogueSession, Turn, Utterance
from agents.journal_writer import UNWRITABLE
from agents.language import meaning as meant
from agents.language.parser.goals import examples
from agents.language.parser.mission_words import taken_up
from console.protocol import requests
from console.protocol import trials as trial_messages
from console.protocol.events import CardUpdate, Doubted, FleetUpdate, MemoryReply, Said, SignedIn, TreeUpdate, Welcome
from console.protocol.operators import checked_name, operator_label
from console.protocol.pool import PoolRequest
from console.protocol.records import RecordsRequest
from console.protocol.requests import Request
from console.station import views
from console.station.broadcast import Listener
from console.station.handlers.alerts import handle_alert
from console.station.handlers.background import BackgroundRequests
from console.station.handlers.camera_queries import CameraQueries
from console.station.handlers.pool import PoolReading
from console.station.handlers.records import GUEST_WRITES, RecordRequests
from console.station.handlers.simulator import inject_fault, place_person
from console.station.handlers.transcripts import voice_view, weigh
from console.station.handover import live_state_of
from console.station.station import Station
from memory.store import StoreError
from robots.core.text import redact
from robots.sim.faults import injectable_faults
from robots.skills.steering import Stick
from robots.trees.view import outline

if TYPE_CHECKING:
    from console.station.handlers.trials import Trials

MAX_SENTENCE = 2000
HEARTBEAT_S = 1.0


class Consoles:
    """The consoles that are attached to one station."""

    def __init__(self, station: Station) -> None:
        self._station = station
        self.sessions: list[ConsoleSession] = []
        parts = (station.fleet.agents, station.world.twins, station.frame_buffer, station.models, station.worker)
        self.camera_queries = CameraQueries(station.site, *parts, station.clock, station.broadcast)

    def attach(
        self, account: str, listener: Listener, *, readonly: bool = False, name: str = "", guest: bool = False
    ) -> ConsoleSession:
        """Open a session, from any thread."""
        return ConsoleSession(self._station, self, account, listener, readonly=readonly, name=name, guest=guest)

    def publish(self) -> None:
        """Send each console what has changed."""
        if self.sessions:
            fleet = self._station.fleet_update()
            for session in self.sessions:
                session.publish(fleet)


class ConsoleSession:
    def __init__(
        self,
        station: Station,
        consoles: Consoles,
        account: str,
        listener: Listener,
        *,
        readonly: bool,
        name: str,
        guest: bool,
    ) -> None:
        """A guest has another account than the station's, and may not have it write files."""
        self.account, self.guest, operator = account, guest, operator_label(account, name)
        self._station, self.operator, self.emit, self.readonly = station, operator, listener, readonly
        self.dialogue = DialogueSession(station.services, operator, self._turned)
        self._consoles, site, clock, worker = consoles, station.site, station.clock, station.worker
        self._background = BackgroundRequests(site, clock, worker, station.incidents, station.supervisor, listener)
        live = partial(
            live_state_of, site, clock, station.fleet, station.manager, station.health.board, station.incidents
        )
        self._records = RecordRequests(self, station.store, station.calendar, worker, station.broadcast, live)
        self._pool = PoolReading(station.manager.pool.table, station.worker, listener)
        self.last_turn: Turn | None = None
        self._watched: str | None = None
        self._fleet: FleetUpdate | None = None
        self._card: CardUpdate | None = None
        self._tree: TreeUpdate | None = None
        self._refused_steering = ""
        self._trials: Trials | None = None
        station.post(self._join)

    def send(self, request: Request) -> None:
        """From any thread. A stop reaches the drivers before this returns; all else waits for the station's loop."""
        if stop := self._stop_in(request):
            self._station.fleet.stop(stop[0].robots)
            self._station.post(partial(self._stopped, request, *stop))
        else:
            self._station.post(partial(self._handle, request))

    def close(self) -> None:
        self._station.post(self._leave)

    def publish(self, fleet: FleetUpdate) -> None:
        """Send what has changed."""
        agents, last = self._station.fleet.agents, self._fleet
        if not last or replace(fleet, at_s=last.at_s) != last or fleet.at_s >= last.at_s + HEARTBEAT_S:
            self._fleet = fleet
            self.emit(fleet)
        self.publish_card()
        if self._watched in agents:
            tree = agents[self._watched].tree
            if (update := TreeUpdate(self._watched, tuple(outline(tree)) if tree else ())) != self._tree:
                self._tree = update
                self.emit(update)

    def publish_card(self) -> None:
        if not self.readonly:
            self.dialogue.refresh()
        proposal, card = self.dialogue.proposal, self._card.card if self._card else None
        if proposal is None:
            card = None
        elif card is None or card.id != proposal.id:
            catalogue = self._station.services.understanding.catalogue(self.dialogue.language)
            card = views.card_view(proposal, self._station.fleet.snapshot().scenes, catalogue)
        if (
            update := CardUpdate(card, len(self.dialogue.cards.waiting), self.dialogue.thinking, self.dialogue.streamed)
        ) != self._card:
            self._card = update
            self.emit(update)

    def _stop_in(self, request: Request) -> tuple[meant.StopOrder, str | None] | None:
        site = self._station.site
        match request:
            case requests.Stop(target, cancel):
                return meant.StopOrder(tuple(site.robots_named(target or "") or site.robots), cancel), None
            case requests.Say(text, selected):
                goals = self._station.services.goals()
                situation = meant.DialogueContext({}, selected if selected in site.robots else None, goals=goals)
                understood = self._station.services.understanding.reflex(text, situation)
                if understood and isinstance(understood.meaning, meant.StopOrder):
                    return understood.meaning, understood.language
        return None

    def _stopped(self, request: Request, stop: meant.StopOrder, language: str | None) -> None:
        doubtful = isinstance(request, requests.Say) and (request.cut or request.confidence is not None)
        # A stop is anyone's, however badly heard. Giving a mission up is not.
        robots, stop = stop.robots, replace(stop, cancel=stop.cancel and not (self.readonly or doubtful))
        text = redact(request.text)[:MAX_SENTENCE] if isinstance(request, requests.Say) else "stop"
        self._echo(text)
        confidence = request.confidence if isinstance(request, requests.Say) else None
        self.dialogue.press(Utterance(text, confidence=confidence), stop, language)
        if ailing := [robot for robot in robots if robot in self._station.incidents.open]:
            self._tell("notice", f"The recovery of {', '.join(ailing)} is off. Enter on the alert brings it back.")

    def _handle(self, request: Request) -> None:
        station, say, refuse = self._station, self._station.broadcast.say, partial(self._tell, "refusal")
        match request:
            case requests.WatchTree(robot):
                self._watched, self._tree = robot, None
            case requests.Present():
                self.dialogue.presence.active_s = station.clock.now()
            case _ if isinstance(request, RecordsRequest):
                self._records.handle(request, ending=station.ending)
            case _ if station.ending:
                self._tell("refusal", "The station is shutting down, and takes nothing but a stop.")
            case _ if isinstance(request, PoolRequest):
                self._pool.handle(request)
            case requests.SignIn(name):
                self.sign_in(name)
            case requests.MemoryCall(number, "export") if self.guest:
                self.emit(MemoryReply(number, error=("memory", "", GUEST_WRITES, "")))
            case trial_messages.SaveBatch() if self.guest:
                self.emit(trial_messages.BatchNotice(GUEST_WRITES, failed=True))
            case _ if isinstance(request, trial_messages.TrialRequest):
                self._try_models(request)
            case requests.MemoryCall(_, "search" | "list" | "show" | "preferences"):
                self._background.call_memory(request, self.operator)
            case requests.MemoryCall(number) if self.readonly:
                self.emit(MemoryReply(number, error=("memory", "", "This console is read-only", "")))
            case _ if self.readonly:
                self._tell("refusal", "This console is read-only: it can watch and stop, and nothing else.")
            case requests.Say(text) if len(text) > MAX_SENTENCE:
                self._tell("refusal", f"That has {len(text):,} characters; a sentence has at most {MAX_SENTENCE:,}.")
            case requests.Say():
                self._say(request)
            case requests.Confirm(card, queue):
                self.dialogue.press(Utterance("yes", card=card), meant.Yes(queue))
            case requests.Decline(card):
                self.dialogue.press(Utterance("no", card=card), meant.No())
            case requests.NextCard():
                self.dialogue.cards.skip(station.clock.now())
            case requests.TakeRepair() if self.dialogue.faulty and self.dialogue.faulty.repair:
                self.dialogue.press(Utterance("the repair of a refused route"), self.dialogue.faulty.repair)
            case requests.TakeRepair():
                self._tell("answer", "There is no proposal to amend, and no refused route to repair.")
            case requests.SetKeepOut(zone, cells, lift) if zone in station.site.zones:
                self.dialogue.press(Utterance("keep-out"), meant.KeepOut(zone, cells, lift))
            case requests.SwitchModel(name):
                self._switch_model(name)
            case requests.Interrupt():
                self.dialogue.interrupt()
            case requests.Resume(robot):
                self.dialogue.press(
                    Utterance("resume"),
                    meant.ResumeOrder(tuple(station.site.robots_named(robot or "") or station.site.robots)),
                )
            case requests.ResumeMission(robot) if robot in station.site.robots:
                self.dialogue.press(Utterance("resume the mission"), taken_up([station.fleet.agents[robot].scene()]))
            case requests.CorrectStock(zone, stack, bales):
                self.dialogue.press(Utterance(f"{stack} has {bales} bales"), meant.Recount(zone, stack, bales))
            case requests.PlacePerson(zone) if zone in station.site.zones:
                place_person(request, station.world, say, refuse)
            case requests.MarkStep(done, robot):
                self.dialogue.press(Utterance("done" if done else "failed", robot), meant.Mark(done))
            case _ if isinstance(request, requests.AlertRequest):
                handle_alert(request, self.operator, station.alert_actions, station.incidents, say, refuse)
            case requests.ShowRecovery(robot):
                self._show_recovery(robot)
            case requests.Steer() if station.journal_writer.fault:
                self._refuse_steering(str(UNWRITABLE))
            case requests.Steer():
                self._steer(request)
            case requests.InjectFault():
                inject_fault(request, station.world, say, refuse)
            case requests.OpenRecording():
                self._background.open_recording(request, self.operator)
            case requests.ScorePlan(robot) if robot in station.site.robots:
                self._background.score_plan(request, station.fleet.agents[robot].scene())
            case requests.MemoryCall():
                self._background.call_memory(request, self.operator)
        self.publish_card()

    def _say(self, say: requests.Say) -> None:
        if (weight := weigh(say, self._station.services, self.dialogue)) in ("doubtful", "noise"):
            self.emit(Doubted(say.text if weight == "doubtful" else "", say.card))
            return
        self._echo(say.text)
        card, begun_s = say.card if weight == "sure" else None, self._station.clock.now() - max(0.0, say.begun_ago_s)
        self.dialogue.say(Utterance(say.text, say.selected, card, begun_s, say.unread, say.confidence))

    def sign_in(self, name: str) -> None:
        try:
            name = name and checked_name(name)
        except ValueError as error:
            self._tell("refusal", str(error))
            return
        # A card that one person asked for is not there for the next to confirm.
        self.dialogue.leave()
        self.operator = self.dialogue.operator = operator_label(self.account, name)
        self._station.journal_writer.write("signed_in", self.operator, "signed in" if name else "signed out")
        self.emit(SignedIn(name, self.operator))
        self._tell("notice", f"The journal now names you {self.operator}.")

    def _try_models(self, request: trial_messages.TrialRequest) -> None:
        from console.station.handlers.trials import Trials

        station = self._station
        self._trials = self._trials or Trials(station.site, station.models, station.worker, station.post, self.emit)
        self._trials.handle(request)

    def _show_recovery(self, robot: str) -> None:
        if (proposal := self._station.incidents.propose_again(robot, self.operator)) is None:
            incident = self._station.incidents.open.get(robot)
            self._tell(
                "answer", f"No recovery of {robot} waits for a yes" + (f": {incident.phase}." if incident else ".")
            )
        else:
            self.dialogue.cards.show(proposal, self._station.clock.now(), asked=False)

    def _switch_model(self, name: str) -> None:
        station = self._station
        try:
            station.models.switch(name)
        except ValueError as error:
            self._tell("refusal", str(error))
            return
        station.journal_writer.write(
            "note", self.operator, text := f"The language model is now: {station.models.label()}."
        )
        station.broadcast.say("notice", text)

    def _steer(self, request: requests.Steer) -> None:
        agent = self._station.fleet.agents.get(request.robot)
        age_s = 0.0 if request.pressed_s is None else monotonic() - request.pressed_s
        stick = Stick(request.forward, request.left, request.up, request.turn, age_s, console=id(self))
        refusal = str(agent.steer(stick, self.operator) or "") if agent else f"There is no robot {request.robot}."
        self._refuse_steering(refusal)

    def _refuse_steering(self, refusal: str) -> None:
        if refusal and refusal != self._refused_steering:
            self._tell("refusal", refusal)
        self._refused_steering = refusal

    def _turned(self, turn: Turn) -> None:
        self.last_turn, broadcast = turn, self._station.broadcast
        faulty, robots = turn.faulty, self._station.site.robots
        route = views.marked_route(robots[faulty.robot], faulty.path, faulty.faults) if faulty else None
        broadcast.send(Said(self._station.clock.now(), turn.kind, turn.text, "", turn.actions, turn.ms, route))
        for notice in turn.notices:
            broadcast.say("notice", notice)
        if faulty and faulty.repair:
            self._tell("notice", "Ctrl+R proposes that repair.")
        self.publish_card()
        for robot in turn.looks:
            self._consoles.camera_queries.look(robot, turn.asked, self.dialogue.language, partial(self._seen, turn))

    def _seen(self, turn: Turn, text: str) -> None:
        """A drill's reply is the whole of it."""
        if self.last_turn and self.last_turn.looks is turn.looks:
            self.last_turn = replace(self.last_turn, text=f"{self.last_turn.text}\n{text}")

    def _echo(self, text: str) -> None:
        self._station.broadcast.send(Said(self._station.clock.now(), "operator", redact(text), self.operator))

    def _tell(self, kind: str, text: str) -> None:
        self.emit(Said(self._station.clock.now(), kind, text))

    def _join(self) -> None:
        station, site = self._station, self._station.site
        self.emit(
            Welcome(
                site=site.name,
                operator=self.operator,
                readonly=self.readonly,
                models=station.models.names(),
                zones=tuple(map(views.zone_view, site.zones.values())),
                skills=views.skill_views(site),
                vocabulary=station.services.understanding.vocabulary(),
                faults={name: fault.title for name, fault in injectable_faults().items()},
                earlier_prompts=self._earlier_prompts(),
                voice=voice_view(site),
                goal_examples=tuple(map(str, examples(site))),
            )
        )
        self._consoles.sessions.append(self)
        self.publish(station.fleet_update())
        station.broadcast.join(self.emit)

    def _earlier_prompts(self) -> tuple[str, ...]:
        try:
            return tuple(self._station.journal_writer.journal.prompts_of(self.operator))
        except StoreError:  # A console must attach, to watch and to stop, also when the store has failed.
            return ()

    def _leave(self) -> None:
        if self._trials:
            self._trials.cancel()
        if self in self._consoles.sessions:
            self._consoles.sessions.remove(self)
            self._station.broadcast.leave(self.emit)
            self.dialogue.leave()
