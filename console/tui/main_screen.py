"""The main screen: lays the panes out, and hands each the events that concern it."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.screen import Screen
from textual.widgets import Static

from agents.alerts.lifecycle import LINK
from console.protocol import requests
from console.protocol.events import (
    CamerasRead,
    CardUpdate,
    Closed,
    Diagnosed,
    Event,
    FleetUpdate,
    Pictured,
    Said,
    SignedIn,
    Traced,
    TreeUpdate,
    Welcome,
)
from console.protocol.requests import Request
from console.tui import bars
from console.tui.layout import CONVERSATION, Layout
from console.tui.lines import CAUTION, PROPOSED, QUIET, SHOUT, STRONG, safe
from console.tui.panes.alerts import AlertsPane
from console.tui.panes.card import CardPane
from console.tui.panes.conversation import ConversationPane
from console.tui.panes.fleet import FleetPane
from console.tui.panes.map import MapPane
from console.tui.panes.prompt import Prompt
from console.tui.panes.trace import TracePane
from console.tui.panes.tree import TreePane
from console.tui.rows import Ask, Hint, Rows
from console.tui.voice import BINDING, VoiceBar

SILENT_STATION_S = 4.0
HINT_S = 4.0
LARGE_FLEET = 30
MAP_WAITS_S = 2.5
KEPT_INCIDENTS = 100


class MainScreen(Screen[None]):
    AUTO_FOCUS = "#prompt"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1,question_mark", "help"),
        Binding("f2", "pane('alerts')"),
        Binding("f3", "pane('fleet')"),
        Binding("f4", "talk", id=BINDING),
        Binding("f5", "pane('map')"),
        Binding("f6", "pane('trace')"),
        Binding("f7", "pane('tree')"),
        Binding("f8", "incident"),
        Binding("f9,z", "zoom"),
        Binding("escape", "back"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("ctrl+y", "card('confirm')"),
        Binding("ctrl+n", "card('decline')"),
        Binding("ctrl+r", "card('amend')"),
        Binding("ctrl+t", "card('queue')"),
        Binding("ctrl+o", "card('next')"),
    ]

    def __init__(self, take_waiting: Callable[[], list[Event]] = list) -> None:
        super().__init__()
        self._take_waiting = take_waiting
        self._mapped_s = 0.0
        self.fleet, self.alerts, self.map = FleetPane(), AlertsPane(), MapPane()
        self.trace, self.tree_pane = TracePane(), TreePane()
        self.conversation, self.card = ConversationPane(), CardPane()
        self.prompt = Prompt(lambda: self.card.card.id if self.card.card else None)
        self._tabs, self._banner, self._status = bars.Bar("tabs"), bars.Bar("banner"), bars.Bar("status")
        self._caret = Static(safe(("› ", STRONG)), id="caret")
        self.voice = VoiceBar(self)
        self.welcome: Welcome | None = None
        self.latest: FleetUpdate | None = None
        self.incidents: list[Diagnosed] = []
        self._cameras: dict[int, tuple[str, ...]] = {}
        """What they showed, by incident."""
        self.listeners: list[Callable[[Event], None]] = []
        """Screens that are open over this one, and want the events too."""
        self._heard_s, self._lost, self._hint = 0.0, "", ("", 0.0)
        self._arrangement = Layout()
        self._thinking = False
        self._in_focus: str | None = None

    def compose(self) -> ComposeResult:
        yield self._banner
        yield self._tabs
        with Horizontal(id="top"):
            with Container(id="side"):
                yield self.fleet
                yield self.alerts
            yield self.map
            yield self.trace
            yield self.tree_pane
        yield self.conversation
        yield self.card
        with Horizontal(id="entry"):
            yield self._caret
            yield self.prompt
            yield self.voice
        yield self._status

    def on_mount(self) -> None:
        self._arrange()
        self.set_interval(1.0, self._each_second)
        self.map.gives_way = self._keys_first

    def on_resize(self) -> None:
        self._arrange()

    @property
    def roomy(self) -> bool:
        return self._arrangement.roomy

    @property
    def lost(self) -> str:
        """Why the screen is not live."""
        silent = self.latest is not None and monotonic() - self._heard_s > SILENT_STATION_S
        return self._lost or ("The station does not answer." if silent else "")

    def ask(self, request: Request) -> None:
        self.post_message(Ask(request))

    def receive(self, batch: list[Event]) -> None:
        for event in batch:
            self._take(self._dated(event))
            self.voice.hear(event)
            for listener in self.listeners:
                listener(event)
        if any(isinstance(event, Said | Diagnosed | Pictured | CamerasRead | Welcome) for event in batch):
            self.conversation.redraw()
            self._arrange()
        if any(isinstance(event, Traced) for event in batch):
            self.trace.redraw()
        if not self._keys_first() or not all(isinstance(event, FleetUpdate | Traced) for event in batch):
            self._redraw_state()

    def hint(self, text: str) -> None:
        self._hint = (text, monotonic() + HINT_S)
        self._redraw_state()

    def action_pane(self, name: str) -> None:
        self._arrangement.choose(name)
        self._arrange()
        self.set_focus(self.query_one(f"#{name}"))

    def action_zoom(self) -> None:
        self._arrangement.toggle_zoom(self.focused.id if self.focused else None)
        self._arrange()

    def action_talk(self) -> None:
        self.voice.toggle()

    def action_back(self) -> None:
        if self.voice.cancel():
            return
        if self._arrangement.zoomed:
            self.action_zoom()
        elif not self.prompt.has_focus:
            self.set_focus(self.prompt)
        elif self.prompt.value:
            self.prompt.put("")
        elif self._thinking:
            self.ask(requests.Interrupt())
            self.hint("Interrupted.")

    def action_page(self, by: int) -> None:
        card = self.card
        unread = card.display and (card.scroll_y < card.max_scroll_y if by > 0 else card.scroll_y > 0)
        pane = card if unread else self.conversation
        pane.scroll_relative(y=by * max(1, pane.size.height - 1), animate=False)

    def action_card(self, what: str) -> None:
        if (card := self.card.card) is None:
            self.ask(requests.TakeRepair()) if what == "amend" else self.hint("No proposal is waiting.")
        elif what == "amend":
            self.prompt.put(card.order)
            self.prompt.focus()
            self.hint("Edit the order and press Enter." if card.order else "Say what to change: “without a reset”.")
        elif what in ("confirm", "queue") and self.card.unread:
            self.action_page(1)
            self.hint("There is more on this card. Read it to its end, then press again.")
        elif what == "queue" and not card.can_queue:
            self.hint("The robot is free, so there is nothing to queue behind.")
        else:
            answers: dict[str, Request] = {"decline": requests.Decline(card.id), "next": requests.NextCard()}
            self.ask(answers.get(what) or requests.Confirm(card.id, queue=what == "queue"))

    def action_help(self) -> None:
        from console.tui.screens.help import HelpScreen

        self.app.push_screen(HelpScreen(self.welcome))

    def action_incident(self, number: int | None = None) -> None:
        from console.tui.screens.incident import IncidentScreen

        if self.incidents:
            on_card = self.card.card.incident if self.card.card else None
            self.app.push_screen(IncidentScreen(self.incidents, number or on_card, self._cameras))
        else:
            self.hint("There has been no incident yet.")

    def on_prompt_spoken(self, spoken: Prompt.Spoken) -> None:
        self.conversation.scroll_end(animate=False)
        self.ask(requests.Say(spoken.text, self.fleet.selected, spoken.card, spoken.begun_ago_s, self.card.unread))

    def on_hint(self, hint: Hint) -> None:
        self.hint(hint.text)

    def on_rows_moved(self, _: Rows.Moved) -> None:
        if (selected := self.fleet.selected) != self.map.selected:
            self.map.selected = selected
            self._attend(selected)

    def on_alerts_pane_opened(self, opened: AlertsPane.Opened) -> None:
        alert = opened.alert
        self.ask(requests.Acknowledge(alert.id))
        self._attend(alert.robot)
        self.trace.show_incident(alert.incident)
        if alert.incident is not None and alert.cleared:
            self.action_incident(alert.incident)
        elif alert.incident is not None or (alert.topic == LINK and not alert.cleared):
            self.ask(requests.ShowRecovery(alert.robot))
            self.prompt.focus()

    def on_descendant_focus(self, _: events.DescendantFocus) -> None:
        self._redraw_state()

    def _dated(self, event: Event) -> Event:
        """Give a line of the conversation or the trace the time of day, if the computer's clock has been set."""
        if by_s := self.latest and self.latest.clock_correction_s:
            match event:
                case Said() | Diagnosed() | Pictured() | CamerasRead():
                    return replace(event, at_s=event.at_s + by_s)
                case Traced(message):
                    return Traced(replace(message, at_s=message.at_s + by_s))
        return event

    def _take(self, event: Event) -> None:
        match event:
            case Welcome():
                self.prompt.learn(event.vocabulary, () if self.welcome else event.earlier_prompts)
                self._seat(event)
                self._lost, self._in_focus = "", None
                # A station tells all that it has kept, also to a console that comes back.
                self.conversation.clear()
                self.trace.clear()
                self.map.learn(event.zones)
            case SignedIn(_, operator) if self.welcome:
                self._seat(replace(self.welcome, operator=operator))
            case FleetUpdate():
                self.latest, self._heard_s = event, monotonic()
            case CardUpdate():
                self._take_card(event)
            case Said():
                self.conversation.add(event)
                if event.route or (event.kind == "operator" and self.card.card is None):
                    self.map.propose([event.route] if event.route else [])
                    self._bring_up_map(wanted=bool(event.route))
            case Diagnosed():
                self.conversation.add(event)
                self.incidents = [*(i for i in self.incidents if i.incident != event.incident), event][-KEPT_INCIDENTS:]
            case Pictured():
                self.conversation.add(event)
            case CamerasRead():
                kept = {found.incident for found in self.incidents}
                self._cameras = {n: lines for n, lines in self._cameras.items() if n in kept}
                self._cameras[event.incident] = event.lines
                if event.news:
                    self.conversation.add(event)
            case Traced(message):
                self.trace.add(message)
            case TreeUpdate():
                self.tree_pane.update(event)
            case Closed(reason):
                self._lost = reason
                self._take_card(CardUpdate(None, 0, False))

    def _seat(self, welcome: Welcome) -> None:
        self.welcome, self.conversation.operator = welcome, welcome.operator
        self.conversation.border_title = safe(self.conversation.TITLE, (f" · {welcome.operator}", QUIET))

    def _take_card(self, update: CardUpdate) -> None:
        card, before = update.card, self.card.card
        self._thinking = update.thinking
        self.conversation.stream(update.streamed)
        self.card.update(update, self._now_s())
        if card == before:
            return
        self.map.propose(card.routes if card else ())
        self._arrange()
        if card:
            self._attend(card.robot)
            drawn = bool(card.workspace) or any(len(route.path) > 1 for route in card.routes)
            self._bring_up_map(wanted=card.incident is None and drawn)

    def _bring_up_map(self, *, wanted: bool) -> None:
        if self.prompt.has_focus:
            self._arrangement.want_map(wanted=wanted)
        self._arrange()

    def _attend(self, robot: str | None) -> None:
        """Turn the map and the tree view to this robot. Only the person ever changes the selection."""
        zones = {view.id: view.zone for view in self.latest.robots} if self.latest else {}
        if robot in zones:
            self.map.show_zone(zones[robot])
        if (watched := self.fleet.selected or robot or self._in_focus) != self._in_focus:
            self._in_focus = watched
            self.ask(requests.WatchTree(watched))
        self._redraw_state()

    def _now_s(self) -> float:
        return self.latest.at_s + monotonic() - self._heard_s if self.latest else 0.0

    def _arrange(self) -> None:
        layout = self._arrangement
        layout.width, layout.height = self.app.size
        self.set_class(not layout.roomy, "-compact")
        self.set_class(len(layout.shown - {CONVERSATION}) == 1, "-single")
        self._tabs.display = not layout.roomy
        for name in (*bars.TABS, CONVERSATION):
            self.query_one("#side" if name == "fleet" else f"#{name}").display = name in layout.shown
        bar_lines = 2 + self._tabs.display + self._banner.display
        card_lines = self.card.lines_wanted(layout.width)
        room = layout.width - 5, layout.picture_lines(bar_lines, card_lines)
        if (self.conversation.roomy, self.conversation.picture_room) != (layout.roomy, room):
            self.conversation.roomy, self.conversation.picture_room = layout.roomy, room
            self.conversation.redraw()
        # A job's long list of shares would leave its view from above no room, and the card has them in brief.
        last_said = 1 if self.card.card and self.card.card.workspace else self.conversation.last_lines(layout.width)
        top, card = layout.lines(bar_lines, card_lines, last_said)
        self.query_one("#top").styles.height, self.card.styles.height = top, card
        self._redraw_state()

    def _keys_first(self) -> bool:
        """A large fleet takes so long to draw that, while someone types, it is drawn only by the timer."""
        return self.latest is not None and len(self.latest.robots) > LARGE_FLEET and self.prompt.typing

    def _each_second(self) -> None:
        """What came while the screen was stalled is taken first, or a live station would be called silent."""
        if batch := self._take_waiting():
            self.receive(batch)
        self._redraw_state()

    def _redraw_state(self) -> None:
        if self._banner.display != bool(lost := self.lost):
            self._banner.display = bool(lost)
            if lost:
                self.app.bell()
            self._arrange()
        self._banner.say([(f" NOT LIVE. {lost} What you see is old. ".ljust(self.size.width), SHOUT)])
        if self.latest:
            self.fleet.update(self.latest.robots, self.latest.goals, live=not lost)
            self.fleet.out_of_service = {outage.robot for outage in self.latest.out_of_service}
            self.alerts.update(self.latest, self._now_s())
            if lost or not self._keys_first() or monotonic() - self._mapped_s >= MAP_WAITS_S:
                self._mapped_s = monotonic()
                self.map.update(self.latest, live=not lost)
        self.card.count_down(self._now_s())
        self._tabs.say(bars.tab_spans(self._arrangement.tab), bars.alert_spans(self.latest))
        keys, (hint, until_s) = bars.key_spans(self.voice.key, roomy=self.roomy), self._hint
        waiting = [robot.id for robot in self.latest.robots if robot.awaits_person] if self.latest else []
        if monotonic() < until_s:
            keys = [keys[0], (f"  {hint}", CAUTION)]
        elif self.conversation.streamed:
            keys = [keys[0], ("  Esc interrupts the model", QUIET)]
        elif waiting:
            keys = [keys[0], (f"  {waiting[0]} waits for you: type done or failed", CAUTION)]
        self._status.say(keys, bars.site_spans(self.welcome, self.latest, roomy=self.roomy, live=not lost))
        caret = safe(
            (f"{self.fleet.selected or ''} ".lstrip(), QUIET), ("… " if self._thinking else "› ", f"bold {PROPOSED}")
        )
        if caret != self._caret.content:
            self._caret.update(caret)
