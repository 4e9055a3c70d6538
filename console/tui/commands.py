"""Every command, for Ctrl+P."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from textual.command import DiscoveryHit, Hit, Hits, Provider

from console.protocol import requests
from console.protocol.events import FleetUpdate, Welcome
from console.tui import alert_actions, mission_actions
from console.tui.entry import cells_in, read_areas
from console.tui.lines import safe
from console.tui.main_screen import MainScreen
from console.tui.screens.question import QuestionScreen

Command = tuple[str, Callable[[], object]]
MOST_HITS = 60
MOST_CELLS = 10_000
"""The station closes no more in one zone."""
_PANES = {
    "alerts": "alerts (F2)",
    "fleet": "fleet (F3)",
    "map": "map (F5)",
    "trace": "agents' trace (F6)",
    "tree": "behaviour tree (F7)",
    "conversation": "conversation",
}
_CARD = {
    "confirm": "Confirm the proposal (Ctrl+Y)",
    "decline": "Decline the proposal (Ctrl+N)",
    "amend": "Amend the proposal (Ctrl+R)",
    "queue": "Queue the proposal (Ctrl+T)",
    "next": "Show the next proposal (Ctrl+O)",
}


class Commands(Provider):
    async def discover(self) -> Hits:
        for title, run in self._commands():
            yield DiscoveryHit(safe(title), run, title)

    async def search(self, query: str) -> Hits:
        """Every word must be there, in any order: a loose match could stop or break the wrong robot."""
        words = query.casefold().split()
        found = [(title, run) for title, run in self._commands() if all(word in title.casefold() for word in words)]
        for rank, (title, run) in enumerate(found[:MOST_HITS]):
            shown = safe(title)
            shown.highlight_words(words, "bold underline", case_sensitive=False)
            yield Hit(1 - rank / (MOST_HITS + 1), shown, run, title)

    def _commands(self) -> Iterator[Command]:
        floor = next(screen for screen in self.app.screen_stack if isinstance(screen, MainScreen))
        yield from _general(floor)
        if floor.welcome and floor.latest:
            yield from _for_site(floor, floor.welcome, floor.latest)


def _general(floor: MainScreen) -> Iterator[Command]:
    yield "Help (F1)", floor.action_help
    yield "Stop every robot (Ctrl+X, F12)", partial(floor.ask, requests.Stop())
    yield "Resume: lift the hold", partial(floor.ask, requests.Resume())
    opening = partial(_ask_for_file, floor, "Which log or bag?", requests.OpenRecording)
    yield "Open a log or bag: diagnose a recording", opening
    yield f"Talk: start or end a recording ({floor.voice.key})", floor.voice.toggle
    yield "Batch: try models as route planners", partial(_open_batch, floor)
    yield "Show the incident in full (F8)", floor.action_incident
    yield "Memory: search, correct and retire past incidents", partial(_open_memory, floor)
    yield "Message pool: robots, tasks and environment, with their versions", partial(_open_pool, floor)
    for strict in (False, True):
        yield "Score a plan file" + ", strictly" * strict, partial(_score_plan, floor, strict=strict)
    for done in (True, False):
        mark = requests.MarkStep(done, floor.fleet.selected)
        yield f"Mark your step as {'done' if done else 'failed'}", partial(floor.ask, mark)
    for name, title in _PANES.items():
        yield f"Show the {title}", partial(floor.action_pane, name)
    yield "Zoom the pane (F9)", floor.action_zoom
    for what, title in _CARD.items():
        # The palette covers the card, so a yes from it is given back to the keyboard.
        hint = partial(floor.hint, "Read the card, then press the key or type yes.")
        yield title, hint if what in ("confirm", "queue") else partial(floor.action_card, what)
    yield "Handover: the shift's report, notes, accept the shift", partial(_open_handover, floor)
    yield "Sign in with your name", partial(_sign_in, floor)
    yield "Sign out", partial(floor.ask, requests.SignIn(""))
    yield "Quit (Ctrl+Q)", floor.app.action_quit


def _for_site(floor: MainScreen, welcome: Welcome, fleet: FleetUpdate) -> Iterator[Command]:
    for zone in welcome.zones:
        yield f"Stop zone {zone.name}", partial(floor.ask, requests.Stop(zone.name))
        yield f"Keep out of cells in {zone.name}", partial(_keep_out, floor, zone.name)
        if zone.name in fleet.keep_out:
            yield f"Lift keep-out cells in {zone.name}", partial(_keep_out, floor, zone.name, lift=True)
    for unfinished in fleet.unfinished_goals:
        yield (words := f"Finish the goal in {unfinished}"), partial(floor.ask, requests.Say(words))
    for model in welcome.models:
        yield f"Switch the language model: {model}", partial(floor.ask, requests.SwitchModel(model))
    for robot in fleet.robots:
        yield f"Stop {robot.id}", partial(floor.ask, requests.Stop(robot.id))
    yield from alert_actions.commands(floor, fleet)
    yield from mission_actions.commands(floor, welcome, fleet)
    for robot in filter(lambda robot: robot.simulated, fleet.robots):
        for name, title in welcome.faults.items():
            yield f"Inject fault: {title}, {robot.id}", partial(floor.ask, requests.InjectFault(robot.id, name))


def _keep_out(floor: MainScreen, zone: str, *, lift: bool = False, typed: str = "", problem: str = "") -> None:
    def answered(text: str | None) -> None:
        if not text:
            return
        if lift and text.casefold() == "all":
            floor.ask(requests.SetKeepOut(zone, (), lift))
        elif (areas := read_areas(text)) is None:
            _keep_out(floor, zone, lift=lift, typed=text, problem="Give only cells, as 2,3 or as 2,3 to 4,6")
        elif (cells := cells_in(areas, MOST_CELLS)) is None:
            _keep_out(floor, zone, lift=lift, typed=text, problem=f"Give at most {MOST_CELLS:,} cells at a time")
        else:
            floor.ask(requests.SetKeepOut(zone, cells, lift))

    example = "2,3 2,4, or a rectangle: 2,3 to 4,6" + ", or: all" * lift
    floor.app.push_screen(QuestionScreen(problem or f"Which cells of {zone}?", example, typed), answered)


def _open_handover(floor: MainScreen) -> None:
    from console.tui.screens.handover import HandoverScreen

    floor.app.push_screen(HandoverScreen(floor))


def _sign_in(floor: MainScreen) -> None:
    question = QuestionScreen("Your name, for the journal")
    floor.app.push_screen(question, lambda name: floor.ask(requests.SignIn(name)) if name else None)


def _open_memory(floor: MainScreen) -> None:
    from console.tui.screens.memory import MemoryScreen

    floor.app.push_screen(MemoryScreen(floor))


def _open_pool(floor: MainScreen) -> None:
    from console.tui.screens.pool import PoolScreen

    floor.app.push_screen(PoolScreen(floor))


def _score_plan(floor: MainScreen, *, strict: bool) -> None:
    if (robot := floor.fleet.selected) is None:
        floor.hint("Select the robot that the plan is for, in the fleet pane.")
    else:
        _ask_for_file(floor, "Which file of move_to_cell lines?", partial(requests.ScorePlan, robot, strict=strict))


def _ask_for_file(floor: MainScreen, question: str, request: Callable[[str], requests.Request]) -> None:
    def answered(path: str | None) -> None:
        if path:
            # Path.expanduser raises for an unknown user, where a plain "no such file" serves better.
            floor.ask(request(str(Path(os.path.expanduser(path.strip("'\""))).absolute())))  # noqa: PTH111

    floor.app.push_screen(QuestionScreen(question, "a path"), answered)


def _open_batch(floor: MainScreen) -> None:
    from console.tui.screens.batch import open_batch

    open_batch(floor)
