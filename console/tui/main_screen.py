"""The main screen: it lays the panes out, and hands them the station's events."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.screen import Screen
from textual.widgets import Static

from agents.alerts.lifecycle import LINK
from console.protocol import requests
from console.protocol.events import (
    CardUpdate,
    Closed,
    Doubted,
    Event,
    FleetUpdate,
    OpenView,
    Said,
    Traced,
)
from console.protocol.jobs import JobsUpdate
from console.protocol.requests import Request
from console.tui.drawing.lines import CAUTION, PROPOSED, QUIET, STRONG, URGENT, Span, safe_text
from console.tui.layout import CARD, CONVERSATION, TOP, ScreenLayout
from console.tui.panes.alerts import AlertsPane
from console.tui.panes.card import CardPane
from console.tui.panes.conversation import ConversationPane
from console.tui.panes.fleet import FleetPane
from console.tui.panes.jobs import JobsPane
from console.tui.panes.map import MapPane
from console.tui.panes.pane import Pane
from console.tui.panes.prompt import PromptBox
from console.tui.panes.trace import TracePane
from console.tui.panes.voice import BINDING, YIELDS, VoiceBar
from console.tui.state import StationState
from console.tui.widgets import bars
from console.tui.widgets.messages import FindCommand, SendRequest, ShowHint
from console.tui.widgets.rows import Rows

PANES: tuple[type[Pane], ...] = (FleetPane, AlertsPane, JobsPane, MapPane, TracePane)
"""The panes above the conversation, from top to bottom and left to right."""
LARGE_FLEET = 30
P = TypeVar("P", bound=Pane)


class MainScreen(Screen[None]):
    """The panes, the conversation, the card and the prompt. Whatever takes two of them together is decided here.

    `catch_up` has the application hand over any events that wait.
    """

    AUTO_FOCUS = "#prompt"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f4", "talk", id=BINDING),
        *(Binding(p.SPEC.key, f"pane('{p.SPEC.name}')", id=YIELDS if p is JobsPane else None) for p in PANES),
        Binding("f1,question_mark", "help"),
        Binding("f7", "tree"),
        Binding("f8", "incident"),
        Binding("ctrl+g", "figures", id=YIELDS),
        Binding("ctrl+l", "replay", id=YIELDS),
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

    def __init__(self, state: StationState, catch_up: Callable[[], None]) -> None:
        super().__init__()
        self.state, self._catch_up = state, catch_up
        self.panes = [pane().add_class(pane.SPEC.place) for pane in PANES]
        self.fleet, self.map, self.trace = self.pane(FleetPane), self.pane(MapPane), self.pane(TracePane)
        self.conversation, self.card = ConversationPane(), CardPane()
        self.prompt = PromptBox(lambda: self.card.card.id if self.card.card else None)
        self.voice = VoiceBar(state)
        self._tabs, self._banner, self._status = bars.Bar("tabs"), bars.Bar("banner"), bars.Bar("status")
        self._caret = Static(safe_text(("› ", STRONG)), id="caret")
        self._side = Container(*(pane for pane in self.panes if pane.SPEC.place == "side"), id="side")
        self._centre = Container(*(pane for pane in self.panes if pane.SPEC.place != "side"), id="centre")
        self._top = Horizontal(self._side, self._centre, id=TOP)
        self._hint = bars.Hint()
        self._arrangement = ScreenLayout([pane.SPEC for pane in PANES])
        self._thinking = False
        self._last_robot: str | None = None
        """The robot that was last dealt with."""

    def compose(self) -> ComposeResult:
        yield self._banner
        yield self._tabs
        yield self._top
        yield self.conversation
        yield self.card
        with Horizontal(id="entry"):
            yield self._caret
            yield self.prompt
            yield self.voice
        yield self._status

    def on_mount(self) -> None:
        self._redraw_state()
        self.set_interval(1.0, self._each_second)
        self.map.keys_first = self._keys_first

    def on_resize(self) -> None:
        self._redraw_state()

    def pane(self, kind: type[P]) -> P:
        return next(pane for pane in self.panes if isinstance(pane, kind))

    def send(self, request: Request) -> None:
        self.post_message(SendRequest(request))

    def receive(self, batch: Sequence[Event]) -> None:
        """Show events that the state has already recorded."""
        for pane in self.panes:
            pane.receive(batch)
        self.conversation.receive(batch)
        self.prompt.receive(batch)
        self.voice.receive(batch)
        for event in batch:
            self._coordinate(event)
        if not self._keys_first() or not all(isinstance(event, FleetUpdate | Traced | JobsUpdate) for event in batch):
            self._redraw_state()

    def hint(self, text: str) -> None:
        """Show a few words in the status line for a moment."""
        self._hint.show(text)
        self._redraw_state()

    def begin_sentence(self, words: str) -> None:
        """Put words in the prompt, for the operator to finish and send."""
        self.prompt.put(words)
        self.prompt.focus()

    def action_pane(self, name: str) -> None:
        self.pop_until_active()
        self._arrangement.choose(name)
        self._redraw_state()
        self.set_focus(self.query_one(f"#{name}"))

    def action_zoom(self) -> None:
        self._arrangement.toggle_zoom(self.focused.id if self.focused else None)
        self._redraw_state()

    def action_talk(self) -> None:
        # A card under another screen is not one that the person is answering.
        card = self.card.card if self.is_active else None
        self.voice.toggle(card.id if card else None, unread=self.card.unread)

    def action_back(self) -> None:
        """Undo the nearest thing: a recording, the zoom, a pane's focus, typed text, a model's reply or a long one."""
        if self.voice.cancel():
            return
        if self._arrangement.zoomed:
            self.action_zoom()
        elif not self.prompt.has_focus:
            self.set_focus(self.prompt)
        elif self.prompt.value:
            self.prompt.put("")
        elif self._thinking:
            self.send(requests.Interrupt())
            self.hint("Interrupted.")
        else:
            self.conversation.put_away()
            self._redraw_state()

    def action_page(self, by: int) -> None:
        """Scroll the card while there is more of it that way, and else the conversation."""
        card = self.card
        unread = card.display and (card.scroll_y < card.max_scroll_y if by > 0 else card.scroll_y > 0)
        pane = card if unread else self.conversation
        pane.scroll_relative(y=by * max(1, pane.size.height - 1), animate=False)

    def action_card(self, what: str) -> None:
        if (card := self.card.card) is None:
            self.send(requests.TakeRepair()) if what == "amend" else self.hint("No proposal is waiting.")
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
            self.send(answers.get(what) or requests.Confirm(card.id, queue=what == "queue"))

    def action_help(self) -> None:
        from console.tui.screens.help import HelpScreen

        self.app.push_screen(HelpScreen(self.state.welcome, PANES))

    def action_robot(self, robot: str | None = None, *, at_tree: bool = False) -> None:
        """Open the page of a robot: this one, or the selected one, or the one that was last dealt with."""
        from console.tui.screens.robot import RobotScreen

        robots = [view.id for view in self.state.fleet.robots] if self.state.fleet else []
        if found := next((r for r in (robot, self.fleet.selected, self._last_robot, *robots) if r in robots), None):
            self._open_screen(RobotScreen(self.state, found, self._hint, self._card_waits, at_tree=at_tree))
        else:
            self.hint("The station has not told of any robot yet.")

    def action_handover(self) -> None:
        from console.tui.screens.handover import HandoverScreen

        self.app.push_screen(HandoverScreen(self.state))

    def action_figures(self, period: str = "this shift", robot: str | None = None, zone: str | None = None) -> None:
        from console.protocol.figures import Scope
        from console.tui.screens.figures import FiguresScreen

        scope = Scope(period, robot=robot, zone=zone)
        self._open_screen(FiguresScreen(self.state, self._hint, self._card_waits, self.map.glyphs, scope))

    def action_replay(
        self,
        at_s: float | None = None,
        robot: str | None = None,
        zone: str | None = None,
        *,
        to_incident: bool = False,
    ) -> None:
        """Open replay at a time of the calendar, or at the robot's last incident up to it."""
        from console.tui.screens.replay import ReplayScreen, Start

        start = Start(at_s, robot, zone or (self.map.zone.name if self.map.zone else None), to_incident)
        self._open_screen(ReplayScreen(self.state, self._hint, self._card_waits, self.map.glyphs, start))

    def _open_screen(self, screen: Screen[None]) -> None:
        """Open a screen, in place of one of its kind that is on top."""
        if self.state.fleet is None:
            self.hint("The station has not answered yet.")
        elif type(self.app.screen) is type(screen):
            self.app.switch_screen(screen)
        else:
            self.app.push_screen(screen)

    def _card_waits(self) -> bool:
        return self.card.card is not None

    def action_tree(self) -> None:
        self.action_robot(at_tree=True)

    def action_incident(self, number: int | None = None) -> None:
        from console.tui.screens.incident import IncidentScreen

        if self.state.incidents:
            on_card = self.card.card.incident if self.card.card else None
            self.app.push_screen(IncidentScreen(self.state.incidents, number or on_card, self.state.cameras))
        else:
            self.hint("There has been no incident yet.")

    def on_prompt_box_entered(self, entered: PromptBox.Entered) -> None:
        self.conversation.scroll_end(animate=False)
        self.send(requests.Say(entered.text, self.fleet.selected, entered.card, entered.begun_ago_s, self.card.unread))

    def on_voice_bar_transcribed(self, transcribed: VoiceBar.Transcribed) -> None:
        self.prompt.remember(transcribed.say.text)
        self.conversation.scroll_end(animate=False)
        self.send(replace(transcribed.say, selected=self.fleet.selected))

    def on_voice_bar_notice(self, notice: VoiceBar.Notice) -> None:
        self.conversation.scroll_end(animate=False)
        self.receive(self.state.apply([notice.said]))

    def on_voice_bar_talk_pressed(self) -> None:
        self.action_talk()

    def on_show_hint(self, hint: ShowHint) -> None:
        hint.stop()
        self.hint(hint.text)

    def on_rows_length_changed(self) -> None:
        self._arrange()

    def on_rows_cursor_moved(self, _: Rows.CursorMoved) -> None:
        if (selected := self.fleet.selected) != self.map.selected:
            self.map.selected = selected
            self._turn_to(selected)

    def on_map_pane_robot_picked(self, picked: MapPane.RobotPicked) -> None:
        self.fleet.move_cursor(picked.robot)

    def on_fleet_pane_opened(self, opened: FleetPane.Opened) -> None:
        self.action_robot(opened.robot)

    def on_alerts_pane_opened(self, opened: AlertsPane.Opened) -> None:
        alert = opened.alert
        self.send(requests.Acknowledge(alert.id))
        self._turn_to(alert.robot)
        self.trace.turn_to(alert.incident)
        if alert.incident is not None and alert.cleared:
            self.action_incident(alert.incident)
        elif alert.incident is not None or (alert.topic == LINK and not alert.cleared):
            self.send(requests.ShowRecovery(alert.robot))
            self.prompt.focus()

    def on_descendant_focus(self, _: events.DescendantFocus) -> None:
        self._arrangement.focused = (self.focused and self.focused.id) or ""
        self._redraw_state()

    def _coordinate(self, event: Event) -> None:
        match event:
            case CardUpdate():
                self._take_card(event)
            case Closed():
                self._take_card(CardUpdate(None, 0, False))
            case Said() if event.route or (event.kind == "operator" and self.card.card is None):
                self.map.propose([event.route] if event.route else [])
                self._bring_up_map(wanted=bool(event.route))
            case OpenView():
                self._open_view(event)
            case Doubted(""):
                self.hint("No clear speech was heard.")
            case Doubted(text, card):
                self.prompt.offer(text, card)
                self.prompt.focus()
                self.hint("Not sent. Check it: Enter sends, Esc clears.")

    def _open_view(self, asked: OpenView) -> None:
        match asked.view:
            case "log" | "robot":
                self.action_robot(asked.robot)
            case "replay":
                self.action_replay(asked.at_s, asked.robot, asked.zone)
            case "figures":
                self.action_figures(asked.period or "this shift", asked.robot, asked.zone)
            case "handover":
                self.action_handover()
            case "command":
                self.post_message(FindCommand(asked.search))
            case "alerts":
                self.action_pane("alerts")
            case "map":
                self._turn_to(asked.robot)
                if asked.zone:
                    self.map.show_zone(asked.zone)
                self._bring_up_map(wanted=True)

    def _take_card(self, update: CardUpdate) -> None:
        card, before = update.card, self.card.card
        self._thinking = update.thinking
        self.conversation.stream(update.streamed)
        self.card.update(update, self.state.now_s)
        if card == before:
            return
        self.map.propose(card.routes if card else ())
        self.conversation.leave_out(card)
        self._redraw_state()
        if card:
            self._turn_to(card.robot)
            if self.prompt.has_focus and before is None:
                self._arrangement.leave_lists()
            drawn = bool(card.workspace) or any(len(route.path) > 1 for route in card.routes)
            self._bring_up_map(wanted=card.incident is None and drawn, whole_width=bool(card.workspace))

    def _bring_up_map(self, *, wanted: bool, whole_width: bool = False) -> None:
        if self.prompt.has_focus:
            self._arrangement.want_map(wanted=wanted, whole_width=whole_width)
        self._redraw_state()

    def _turn_to(self, robot: str | None) -> None:
        """Turn the map to this robot. Only the person ever changes the selection."""
        zones = {view.id: view.zone for view in self.state.fleet.robots} if self.state.fleet else {}
        if robot in zones:
            self.map.show_zone(zones[robot])
            self._last_robot = robot
        self._redraw_state()

    def _arrange(self) -> None:
        """Give each part the room that its content needs. Textual does nothing for a size that has not changed."""
        layout = self._arrangement
        layout.width, layout.height = self.app.size
        self._tabs.display = not layout.roomy
        bar_lines = 2 + self._tabs.display + self._banner.display
        wanted = {pane.SPEC.name: pane.lines_wanted for pane in self.panes if isinstance(pane, Rows)}
        wanted[CARD] = self.card.lines_at(layout.width)
        self.conversation.fit(layout.width - 5, layout.picture_lines(bar_lines, wanted[CARD]), roomy=layout.roomy)
        wanted[CONVERSATION] = self.conversation.reply_lines(layout.width, self.state.now_s)
        heights = layout.heights(bar_lines, wanted)
        for part in (self._top, *self.panes, self.conversation, self.card):
            lines = heights.get(part.id or "", 0)
            part.display, part.styles.height = bool(lines), lines
        self._side.styles.width = layout.side_width
        for column in (self._side, self._centre):
            column.display = any(pane.display for pane in column.children)

    def _keys_first(self) -> bool:
        """Tell whether someone types at a fleet so large that it should be drawn only by the timer."""
        return self.state.fleet is not None and len(self.state.fleet.robots) > LARGE_FLEET and self.prompt.typing

    def _each_second(self) -> None:
        # What came while the screen was stalled is taken first, or a live station would be called silent.
        self._catch_up()
        self._redraw_state()

    def _redraw_state(self) -> None:
        if self._banner.display != bool(lost := self.state.lost):
            self._banner.display = bool(lost)
            if lost:
                self.app.bell()
        self._banner.show([(self.state.lost_banner.ljust(self.size.width), URGENT)])
        for pane in self.panes:
            pane.show_state(self.state)
        self._arrange()
        self.card.count_down(self.state.now_s)
        self._redraw_bars()

    def _redraw_bars(self) -> None:
        layout, fleet, live = self._arrangement, self.state.fleet, not self.state.lost
        self._tabs.show(bars.tab_spans(layout.tabs, layout.tab, self.voice.key), bars.alert_spans(fleet))
        right = bars.site_spans(self.state.welcome, fleet, roomy=layout.width >= bars.WIDE, live=live)
        self._status.show([bars.STOP_KEY, *self._advice(layout.width - bars.width_of(right))], right)
        caret = safe_text(
            (f"{self.fleet.selected or ''} ".lstrip(), QUIET), ("… " if self._thinking else "› ", f"bold {PROPOSED}")
        )
        if caret != self._caret.content:
            self._caret.update(caret)

    def _advice(self, room: int) -> list[Span]:
        """Word the left of the status line: a hint, what waits for the operator, or the keys."""
        layout, fleet = self._arrangement, self.state.fleet
        if hint := self._hint.spans:
            return hint
        if self.conversation.streamed:
            return [("  Esc interrupts the model", QUIET)]
        if waiting := [robot.id for robot in fleet.robots if robot.awaits_person] if fleet else []:
            return [(f"  {waiting[0]} waits for you: type done or failed", CAUTION)]
        if isinstance(self.focused, Rows) and self.focused.KEYS:
            return bars.key_spans(self.focused.KEYS, room)
        # On a small screen the tabs show their own keys.
        keyed = [pane.SPEC for pane in self.panes if layout.roomy or pane.SPEC not in layout.tabs]
        return bars.key_spans(bars.main_keys(keyed, self.voice.key), room, in_order=True)
