"""The consoles that are attached to a station. Each has a session, which takes its requests and sends its events."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from agents.dialogue.session import DialogueSession
from agents.dialogue.turn import Turn, Utterance
from agents.dispatch.commands import COMMANDS
from agents.journal_writer import UNWRITABLE
from agents.language import meaning
from agents.language.parser.commands import taken_up
from console.protocol import jobs, requests, site_edits, trials
from console.protocol.events import (
    CardUpdate,
    Doubted,
    EventListener,
    FleetUpdate,
    OpenView,
    Said,
    SignedIn,
    SiteChanged,
    TreeUpdate,
)
from console.protocol.figures import ReadFigure
from console.protocol.operators import checked_name, operator_label
from console.protocol.pool import PoolRequest
from console.protocol.records import AddNote, RecordsRequest
from console.protocol.replay import ReadMoment, ReadTimeline
from console.protocol.requests import Request
from console.protocol.robot_page import WatchRobot
from console.station import views
from console.station.caller_session import CallerSession
from console.station.handlers.alerts import handle_alert
from console.station.handlers.background import BackgroundRequests
from console.station.handlers.camera_queries import CameraQueries
from console.station.handlers.figures import FigureRequests
from console.station.handlers.jobs import JobRequests
from console.station.handlers.pool import PoolRequests
from console.station.handlers.records import RecordRequests
from console.station.handlers.replay import ReplayRequests
from console.station.handlers.robot_page import RobotPageFeed
from console.station.handlers.simulator import inject_fault, place_person
from console.station.handlers.site_edits import SiteRequests
from console.station.permissions import MAX_SENTENCE, refusal_of
from console.station.station import Station
from console.station.transcripts import rate_transcript
from console.station.views import handover_state
from console.station.welcome import welcome
from robots.core.text import redact
from robots.core.tree_view import outline
from robots.site.changes import SiteChange
from robots.site.model import Site
from robots.skills.steering import Stick

if TYPE_CHECKING:
    from console.station.handlers.trials import TrialRequests

HEARTBEAT_S = 1.0
IN_USE_S = 10.0


class Consoles:
    """The consoles that are attached to one station."""

    def __init__(self, station: Station) -> None:
        self._station = station
        self.sessions: list[ConsoleSession] = []
        parts = (station.fleet.agents, station.world.twins, station.frame_buffer, station.models, station.worker)
        self.camera_queries = CameraQueries(station.site, *parts, station.clock, station.broadcast)
        station.on_site_change = self._site_changed
        self.asked_s = station.clock.now()
        """When a console last attached or made a request."""

    @property
    def are_in_use(self) -> bool:
        return self._station.clock.now() - self.asked_s < IN_USE_S

    def attach(
        self, account: str, listener: EventListener, *, readonly: bool = False, name: str = "", guest: bool = False
    ) -> ConsoleSession:
        """Open a session, from any thread."""
        return ConsoleSession(self._station, self, account, listener, readonly=readonly, name=name, guest=guest)

    def attach_caller(self, name: str, listener: EventListener) -> CallerSession:
        """Open an API caller's session, from any thread."""
        return CallerSession(self._station, name, listener)

    def publish(self) -> None:
        """Send each console what has changed."""
        if self.sessions:
            fleet = self._station.fleet_update()
            for session in self.sessions:
                session.publish(fleet)

    def _site_changed(self, change: SiteChange) -> None:
        for session in self.sessions:
            session.site_changed(change)
        self.publish()


class ConsoleSession:
    """One console's conversation with the station. Only `send` and `close` may be called off the station's loop.

    A guest has another account than the station's, and may not have it write files.
    """

    def __init__(
        self,
        station: Station,
        consoles: Consoles,
        account: str,
        listener: EventListener,
        *,
        readonly: bool,
        name: str,
        guest: bool,
    ) -> None:
        self._station, self._consoles, self.emit = station, consoles, listener
        self.account, self.operator = account, operator_label(account, name)
        self.readonly, self.guest = readonly, guest
        self.dialogue = DialogueSession(station.services, self.operator, self._publish_turn)
        site, clock, worker = station.site, station.clock, station.worker
        self._background = BackgroundRequests(site, clock, worker, station.incidents, station.supervisor, listener)
        live = (clock, station.fleet, station.dispatcher, station.health.board, station.incidents)
        stored = (station.store, station.history.flush, station.calendar, worker, station.broadcast)
        self._records = RecordRequests(self, *stored, lambda: handover_state(station.site, *live))
        self._pool = PoolRequests(station.dispatcher.pool.table, station.worker, listener)
        self._figures = FigureRequests(station.history.figure, worker, listener)
        self._replay = ReplayRequests(station, listener)
        self._robot_page = RobotPageFeed(station, listener, readonly=readonly)
        self._jobs, self._site_requests = JobRequests(station, self), SiteRequests(station, self, self.dialogue)
        self.last_turn: Turn | None = None
        self._watched_robot: str | None = None
        self._fleet: FleetUpdate | None = None
        self._card: CardUpdate | None = None
        self._tree: TreeUpdate | None = None
        self._refused_steering = ""
        self._trials: TrialRequests | None = None
        station.post(self._attach)

    def send(self, request: Request) -> None:
        """Take a request. A stop reaches the drivers before this returns; all else waits for the station's loop."""
        site, self._consoles.asked_s = self._station.site, self._station.clock.now()
        if found := self._as_stop(request):
            stop, language = found
            self._station.fleet.stop(stop.robots)
            self._station.post(partial(self._record_stop, request, stop, language, site))
        else:
            self._station.post(partial(self._handle, request))

    def close(self) -> None:
        self._station.post(self._detach)

    def publish(self, fleet: FleetUpdate) -> None:
        """Send the fleet's state, the card and the watched tree, each if it has changed."""
        agents, last = self._station.fleet.agents, self._fleet
        if not last or replace(fleet, at_s=last.at_s) != last or fleet.at_s >= last.at_s + HEARTBEAT_S:
            self._fleet = fleet
            self.emit(fleet)
        self.publish_card()
        self._jobs.publish()
        self._robot_page.publish()
        if self._watched_robot in agents:
            tree = agents[self._watched_robot].tree
            if (update := TreeUpdate(self._watched_robot, tuple(outline(tree)) if tree else ())) != self._tree:
                self._tree = update
                self.emit(update)

    def site_changed(self, change: SiteChange) -> None:
        self._background.site = change.new
        if self._trials:
            self._trials.site = change.new
        if change.leaving and self.dialogue.thinking:
            self.dialogue.interrupt()
            self._reply("notice", "The site's robots changed while your sentence was read. Say it again.")
        self.emit(SiteChanged(welcome(self._station, self.operator, readonly=self.readonly)))

    def publish_card(self) -> None:
        """Send the pending proposal's card, if it has changed."""
        if not self.readonly:
            self.dialogue.refresh()
        proposal, card = self.dialogue.proposal, self._card.card if self._card else None
        if proposal is None:
            card = None
        elif card is None or card.id != proposal.id:
            catalogue = self._station.services.understanding.catalogue(self.dialogue.language)
            card = views.card_view(proposal, self._station.fleet.snapshot().scenes, catalogue)
        update = CardUpdate(card, len(self.dialogue.cards.waiting), self.dialogue.thinking, self.dialogue.streamed)
        if update != self._card:
            self._card = update
            self.emit(update)

    def _as_stop(self, request: Request) -> tuple[meaning.StopOrder, str | None] | None:
        """Return the stop that a request means, if it is one, with the language that it was said in."""
        site = self._station.site
        match request:
            case requests.Stop(target, cancel):
                return meaning.StopOrder(tuple(site.robots_named(target or "") or site.robots), cancel), None
            case requests.Say(text, selected):
                goals = self._station.dispatcher.goals
                context = meaning.DialogueContext({}, selected if selected in site.robots else None, goals=goals)
                parsed = self._station.services.understanding.reflex(text, context)
                if parsed and isinstance(parsed.meaning, meaning.StopOrder):
                    return parsed.meaning, parsed.language
        return None

    def _record_stop(self, request: Request, stop: meaning.StopOrder, language: str | None, site: Site) -> None:
        """Journal and answer a stop that has already gone to the drivers of `site`."""
        if site is not (now := self._station.site):  # A stop of a zone, or of all, is also for robots that just joined.
            zones = [zone for zone in site.zones if set(site.robots_in(zone)) <= set(stop.robots)]
            meant = (
                n
                for n, r in now.robots.items()
                if n in stop.robots or r.zone.name in (*zones, *now.zones.keys() - site.zones)
            )
            stop = replace(stop, robots=tuple(meant))
            self._station.fleet.stop(stop.robots)
        doubtful = isinstance(request, requests.Say) and (request.cut or request.confidence is not None)
        # Anyone may stop a robot, however badly heard. Cancelling its mission needs a clear order from a full console.
        robots, stop = stop.robots, replace(stop, cancel=stop.cancel and not (self.readonly or doubtful))
        text = redact(request.text)[:MAX_SENTENCE] if isinstance(request, requests.Say) else "stop"
        self._echo(text)
        confidence = request.confidence if isinstance(request, requests.Say) else None
        self.dialogue.press(Utterance(text, confidence=confidence), stop, language)
        if recovering := [robot for robot in robots if robot in self._station.incidents.open]:
            again = "Press Enter on its alert to propose it again."
            self._reply("notice", f"The recovery of {', '.join(recovering)} is cancelled. {again}")

    def _handle(self, request: Request) -> None:
        now_s, shutting_down = self._station.clock.now(), self._station.shutting_down
        if refusal := refusal_of(request, now_s, readonly=self.readonly, guest=self.guest, shutting_down=shutting_down):
            self.emit(refusal)
        elif button := self._as_button(request):
            self.dialogue.press(*button)
        else:
            self._carry_out(request)
        self.publish_card()

    def _as_button(self, request: Request) -> tuple[Utterance, meaning.Meaning] | None:
        """Return the words and the meaning of a request that the dialogue answers as it would a sentence."""
        site, faulty = self._station.site, self.dialogue.faulty
        match request:
            case requests.Confirm(card, queue):
                return Utterance("yes", card=card), meaning.Yes(queue)
            case requests.Decline(card):
                return Utterance("no", card=card), meaning.No()
            case requests.TakeRepair() if faulty and faulty.repair:
                return Utterance("the repair of a refused route"), faulty.repair
            case requests.SetKeepOut(zone) if zone in site.zones:
                return Utterance("keep-out"), meaning.KeepOut(**vars(request))
            case requests.Resume(robot):
                return Utterance("resume"), meaning.ResumeOrder(tuple(site.robots_named(robot or "") or site.robots))
            case requests.ResumeMission(robot) if robot in site.robots:
                return Utterance("resume the mission"), taken_up([self._station.fleet.agents[robot].scene()])
            case requests.CorrectStock(zone, stack, count):
                return Utterance(f"{stack} has {count}"), meaning.Recount(zone, stack, count)
            case jobs.PressJobKey(command):
                return Utterance(COMMANDS[command.name].sentence(command)), command
            case requests.MarkStep(done, robot):
                return Utterance("done" if done else "failed", robot), meaning.Mark(done)
        return None

    def _carry_out(self, request: Request) -> None:
        station, say, refuse = self._station, self._station.broadcast.say, partial(self._reply, "refusal")
        match request:
            case requests.Say():
                self._say(request)
            case requests.Steer():
                self._steer(request)
            case requests.Present():
                self.dialogue.presence.active_s = station.clock.now()
            case requests.WatchTree(robot):
                self._watched_robot, self._tree = robot, None
            case WatchRobot(robot):
                self._robot_page.watch(robot)
            case ReadFigure():
                self._figures.handle(request)
            case ReadMoment() | ReadTimeline():
                self._replay.handle(request)
            case requests.SignIn(name):
                self.sign_in(name)
            case requests.NextCard():
                self.dialogue.cards.skip(station.clock.now())
            case requests.Interrupt():
                self.dialogue.interrupt()
            case requests.TakeRepair():
                self._reply("answer", "There is no proposal to amend, and no refused route to repair.")
            case requests.ShowRecovery(robot):
                self._show_recovery(robot)
            case requests.SwitchModel(name):
                self._switch_model(name)
            case requests.PlacePerson(zone) if zone in station.site.zones:
                place_person(request, station.world, say, refuse)
            case requests.InjectFault():
                inject_fault(request, station.world, say, refuse)
            case requests.OpenRecording():
                self._background.open_recording(request, self.operator)
            case requests.ScorePlan(robot) if robot in station.site.robots:
                self._background.score_plan(request, station.fleet.agents[robot].scene())
            case requests.MemoryCall():
                self._background.call_memory(request, self.operator)
            case _ if isinstance(request, requests.AlertRequest):
                handle_alert(request, self.operator, station.alert_actions, station.incidents, say, refuse)
            case _ if isinstance(request, RecordsRequest):
                self._records.handle(request, shutting_down=station.shutting_down)
            case _ if isinstance(request, jobs.JobsCall):
                self._jobs.handle(request)
            case _ if isinstance(request, site_edits.SiteRequest):
                self._site_requests.handle(request)
            case _ if isinstance(request, PoolRequest):
                self._pool.handle(request)
            case _ if isinstance(request, trials.TrialRequest):
                self._handle_trial(request)

    def _say(self, say: requests.Say) -> None:
        if (rating := rate_transcript(say, self._station.services, self.dialogue)) in ("doubtful", "noise"):
            self.emit(Doubted(say.text if rating == "doubtful" else "", say.card))
            return
        self._echo(say.text)
        card, begun_s = say.card if rating == "sure" else None, self._station.clock.now() - max(0.0, say.begun_ago_s)
        self.dialogue.say(Utterance(say.text, say.selected, card, begun_s, say.unread, say.confidence))

    def sign_in(self, name: str) -> None:
        """Journal this console's later actions under a person's name, or with no name under the account alone."""
        try:
            name = name and checked_name(name)
        except ValueError as error:
            self._reply("refusal", str(error))
            return
        # A card that one person asked for is not there for the next to confirm.
        self.dialogue.leave()
        self.operator = self.dialogue.operator = operator_label(self.account, name)
        self._station.journal_writer.write("signed_in", self.operator, "signed in" if name else "signed out")
        self.emit(SignedIn(name, self.operator))
        self._reply("notice", f"The journal now names you {self.operator}.")

    def _handle_trial(self, request: trials.TrialRequest) -> None:
        from console.station.handlers.trials import TrialRequests

        station = self._station
        self._trials = self._trials or TrialRequests(
            station.site, station.models, station.worker, station.post, self.emit
        )
        self._trials.handle(request)

    def _show_recovery(self, robot: str) -> None:
        if (proposal := self._station.incidents.propose_again(robot, self.operator)) is None:
            incident = self._station.incidents.open.get(robot)
            self._reply(
                "answer", f"No recovery of {robot} waits for a yes" + (f": {incident.phase}." if incident else ".")
            )
        else:
            self.dialogue.cards.show(proposal, self._station.clock.now(), asked=False)

    def _switch_model(self, name: str) -> None:
        station = self._station
        try:
            station.models.switch(name)
        except ValueError as error:
            self._reply("refusal", str(error))
            return
        text = f"The language model is now: {station.models.label()}."
        station.journal_writer.write("note", self.operator, text)
        station.broadcast.say("notice", text)

    def _steer(self, request: requests.Steer) -> None:
        if self._station.journal_writer.fault:
            self._refuse_steering(str(UNWRITABLE))
            return
        agent = self._station.fleet.agents.get(request.robot)
        age_s = 0.0 if request.pressed_s is None else monotonic() - request.pressed_s
        stick = Stick(request.forward, request.left, request.up, request.turn, age_s, console=id(self))
        refusal = str(agent.steer(stick, self.operator) or "") if agent else f"There is no robot {request.robot}."
        self._refuse_steering(refusal)

    def _refuse_steering(self, refusal: str) -> None:
        """Give each reason once, since a held key repeats its request."""
        if refusal and refusal != self._refused_steering:
            self._reply("refusal", refusal)
        self._refused_steering = refusal

    def _publish_turn(self, turn: Turn) -> None:
        self.last_turn, broadcast = turn, self._station.broadcast
        self._jobs.hurry()
        faulty, robots = turn.faulty, self._station.site.robots
        route = views.marked_route(robots[faulty.robot], faulty.path, faulty.faults) if faulty else None
        broadcast.send(Said(self._station.clock.now(), turn.kind, turn.text, "", turn.actions, turn.ms, route))
        for notice in turn.notices:
            broadcast.say("notice", notice)
        if faulty and faulty.repair:
            self._reply("notice", "Ctrl+R proposes that repair.")
        self._site_requests.said(
            meant := turn.understood.meaning if turn.understood and not turn.is_a_follow_up else None
        )
        if isinstance(meant, meaning.ShiftCommand) and meant.name == "note":
            self._records.handle(AddNote(meant.text), shutting_down=self._station.shutting_down)
        if isinstance(meant, meaning.Answer) and meant.show:
            self.emit(OpenView(**vars(meant.show)))
        self.publish_card()
        for robot in turn.looks:
            self._consoles.camera_queries.look(
                robot, turn.asked, self.dialogue.language, partial(self._append_camera_answer, turn)
            )

    def _append_camera_answer(self, turn: Turn, text: str) -> None:
        """Add what a camera showed to the turn that asked for it, since a drill reports only the turn."""
        if self.last_turn and self.last_turn.looks is turn.looks:
            self.last_turn = replace(self.last_turn, text=f"{self.last_turn.text}\n{text}")

    def _echo(self, text: str) -> None:
        self._station.broadcast.send(Said(self._station.clock.now(), "operator", redact(text), self.operator))

    def _reply(self, kind: str, text: str) -> None:
        self.emit(Said(self._station.clock.now(), kind, text))

    def _attach(self) -> None:
        station = self._station
        self.emit(welcome(station, self.operator, readonly=self.readonly))
        self._consoles.sessions.append(self)
        self._consoles.asked_s = station.clock.now()
        self.publish(station.fleet_update())
        station.broadcast.subscribe(self.emit)

    def _detach(self) -> None:
        if self._trials:
            self._trials.cancel()
        if self in self._consoles.sessions:
            self._consoles.sessions.remove(self)
            self._station.broadcast.unsubscribe(self.emit)
            self.dialogue.leave()
