"""Every command, for Ctrl+P."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from textual.app import App
from textual.command import CommandInput, CommandPalette, DiscoveryHit, Hit, Hits, Provider

from console.protocol import requests
from console.protocol.events import FleetUpdate, Welcome
from console.protocol.site_edits import ReviewSite, SiteStatus
from console.tui.drawing.glyphs import GLYPH_SETS
from console.tui.drawing.lines import safe_text
from console.tui.layout import CONVERSATION, MAP, key_order
from console.tui.main_screen import MainScreen
from console.tui.panes import alert_actions, jobs, map_keys
from console.tui.panes.map_edits import MOST_CELLS
from console.tui.screens.full_screen import FullScreen
from console.tui.widgets.text_input import QuestionScreen, absolute_path, cells_in, read_areas

Command = tuple[str, Callable[[], object]]
MOST_HITS = 60
_CARD = {
    "confirm": "Confirm the proposal (Ctrl+Y)",
    "decline": "Decline the proposal (Ctrl+N)",
    "amend": "Amend the proposal (Ctrl+R)",
    "queue": "Queue the proposal (Ctrl+T)",
    "next": "Show the next proposal (Ctrl+O)",
}


class Commands(Provider):
    """The palette's list, made anew from the station's state each time that it is searched."""

    async def discover(self) -> Hits:
        for title, run in every_command(self.app):
            yield DiscoveryHit(safe_text(title), run, title)

    async def search(self, query: str) -> Hits:
        """List the commands that hold every word, in any order. A loose match could stop or break the wrong robot."""
        words = query.casefold().split()
        found = _holding(self.app, words)
        for rank, (title, run) in enumerate(found[:MOST_HITS]):
            shown = safe_text(title)
            shown.highlight_words(words, "bold underline", case_sensitive=False)
            yield Hit(1 - rank / (MOST_HITS + 1), shown, run, title)


async def find_command(main: MainScreen, search: str) -> None:
    """Run the one command that holds the words, or open the palette at those that do.

    Last words that no command has are dropped, down to the first two.
    """
    words = search.split()
    while not (found := _holding(main.app, words)) and words[2:]:
        words.pop()
    if len(found) == 1:
        main.app.call_later(found[0][1])
    elif found:
        await main.app.push_screen(palette := CommandPalette())
        palette.query_one(CommandInput).value = " ".join(words)
    else:
        main.hint("No command fits that now. Ctrl+P lists them all.")


def _holding(app: App[Any], words: Sequence[str]) -> list[Command]:
    return [
        (title, run) for title, run in every_command(app) if all(word.casefold() in title.casefold() for word in words)
    ]


def every_command(app: App[Any]) -> Iterator[Command]:
    main = next(screen for screen in app.screen_stack if isinstance(screen, MainScreen))
    covering = [screen for screen in app.screen_stack if isinstance(screen, FullScreen)][-1:]
    for screen in covering:
        for title, action in screen.COMMANDS_BY_TITLE.items():
            yield title, partial(screen.run_action, action)
    yield from _always(main)
    if any(screen.ONLY_READS for screen in covering):
        yield from _stops(main)
        return
    yield from _general(main)
    if main.state.welcome and main.state.fleet:
        yield from _for_site(main, main.state.welcome, main.state.fleet)


def _always(main: MainScreen) -> Iterator[Command]:
    yield "Help (F1)", main.action_help
    yield "Stop every robot (Ctrl+X, F12)", partial(main.send, requests.Stop())


def _stops(main: MainScreen) -> Iterator[Command]:
    for zone in main.state.welcome.zones if main.state.welcome else ():
        yield f"Stop zone {zone.name}", partial(main.send, requests.Stop(zone.name))
    for robot in main.state.fleet.robots if main.state.fleet else ():
        yield f"Stop {robot.id}", partial(main.send, requests.Stop(robot.id))


def _general(main: MainScreen) -> Iterator[Command]:
    yield "Resume: lift the hold", partial(main.send, requests.Resume())
    opening = partial(_ask_for_file, main, "Which log or bag?", requests.OpenRecording)
    yield "Open a log or bag: diagnose a recording", opening
    yield f"Talk: start or end a recording ({main.voice.key})", main.action_talk
    yield "Batch: try models as route planners", partial(_open_batch, main)
    yield "Show the incident in full (F8)", main.action_incident
    yield "Figures: how the shift went, with charts and a heatmap (Ctrl+G)", main.action_figures
    yield "Replay the past on the map (Ctrl+L)", main.action_replay
    yield "Memory: search, correct and retire past incidents", partial(_open_memory, main)
    yield "Message pool: robots, tasks and environment, with their versions", partial(_open_pool, main)
    for strict in (False, True):
        yield "Score a plan file" + ", strictly" * strict, partial(_score_plan, main, strict=strict)
    for done in (True, False):
        mark = requests.MarkStep(done, main.fleet.selected)
        yield f"Mark your step as {'done' if done else 'failed'}", partial(main.send, mark)
    for pane in sorted((pane.SPEC for pane in main.panes), key=key_order):
        yield f"Show the {pane.description} ({pane.key.title()})", partial(main.action_pane, pane.name)
    yield "Show the behaviour tree (F7)", main.action_tree
    yield "Show the conversation", partial(main.action_pane, CONVERSATION)
    yield "Zoom the pane (F9)", main.action_zoom
    for what, title in _CARD.items():
        # The palette covers the card, so a yes from it is given back to the keyboard.
        hint = partial(main.hint, "Read the card, then press the key or type yes.")
        yield title, hint if what in ("confirm", "queue") else partial(main.action_card, what)
    yield from jobs.commands(main.begin_sentence)
    for title, action in map_keys.COMMANDS.items():
        yield title, partial(_on_the_map, main, action)
    for glyphs in GLYPH_SETS.values():
        yield f"Map: draw it with {glyphs.name}", partial(main.map.use_glyphs, glyphs)
    yield "Handover: the shift's report, notes, accept the shift", main.action_handover
    yield "Sign in with your name", partial(_sign_in, main)
    yield "Sign out", partial(main.send, requests.SignIn(""))
    yield "Quit (Ctrl+Q)", main.app.action_quit


def _for_site(main: MainScreen, welcome: Welcome, fleet: FleetUpdate) -> Iterator[Command]:
    yield from _stops(main)
    for zone in welcome.zones:
        yield f"Keep out of cells in {zone.name}", partial(_keep_out, main, zone.name)
        if zone.name in fleet.keep_out:
            yield f"Lift keep-out cells in {zone.name}", partial(_keep_out, main, zone.name, lift=True)
    for unfinished in fleet.unfinished_goals:
        yield (words := f"Finish the goal in {unfinished}"), partial(main.send, requests.Say(words))
    for model in welcome.models:
        yield f"Switch the language model: {model}", partial(main.send, requests.SwitchModel(model))
    for robot in fleet.robots:
        yield f"Open the page of {robot.id}", partial(main.action_robot, robot.id)
    if fleet.site_file != SiteStatus():
        yield "Site file: review what has changed", partial(main.send, ReviewSite())
    yield from alert_actions.commands(main, fleet)
    yield from _missions_and_floor(main, welcome, fleet)
    for robot in filter(lambda robot: robot.simulated, fleet.robots):
        for name, title in welcome.faults.items():
            yield f"Inject fault: {title}, {robot.id}", partial(main.send, requests.InjectFault(robot.id, name))


def _keep_out(main: MainScreen, zone: str, *, lift: bool = False, typed: str = "", problem: str = "") -> None:
    def answered(text: str | None) -> None:
        if not text:
            return
        if lift and text.casefold() == "all":
            main.send(requests.SetKeepOut(zone, (), lift))
        elif (areas := read_areas(text)) is None:
            _keep_out(main, zone, lift=lift, typed=text, problem="Give only cells, as 2,3 or as 2,3 to 4,6")
        elif (cells := cells_in(areas, MOST_CELLS)) is None:
            _keep_out(main, zone, lift=lift, typed=text, problem=f"Give at most {MOST_CELLS:,} cells at a time")
        else:
            main.send(requests.SetKeepOut(zone, cells, lift))

    example = "2,3 2,4, or a rectangle: 2,3 to 4,6" + ", or: all" * lift
    main.app.push_screen(QuestionScreen(problem or f"Which cells of {zone}?", example, typed), answered)


def _on_the_map(main: MainScreen, action: str) -> None:
    main.action_pane(MAP)
    main.map.call_after_refresh(main.map.run_action, action)


def _sign_in(main: MainScreen) -> None:
    question = QuestionScreen("Your name, for the journal")
    main.app.push_screen(question, lambda name: main.send(requests.SignIn(name)) if name else None)


def _open_memory(main: MainScreen) -> None:
    from console.tui.screens.memory import MemoryScreen

    main.app.push_screen(MemoryScreen(main.state))


def _open_pool(main: MainScreen) -> None:
    from console.tui.screens.pool import PoolScreen

    main.app.push_screen(PoolScreen(main.state))


def _score_plan(main: MainScreen, *, strict: bool) -> None:
    if (robot := main.fleet.selected) is None:
        main.hint("Select the robot that the plan is for, in the fleet pane.")
    else:
        _ask_for_file(main, "Which file of move_to_cell lines?", partial(requests.ScorePlan, robot, strict=strict))


def _ask_for_file(main: MainScreen, question: str, request: Callable[[str], requests.Request]) -> None:
    def answered(path: str | None) -> None:
        if path:
            main.send(request(absolute_path(path)))

    main.app.push_screen(QuestionScreen(question, "a path"), answered)


def _open_batch(main: MainScreen) -> None:
    from console.tui.screens.batch import open_batch

    open_batch(main.app, main.state)


def _missions_and_floor(main: MainScreen, welcome: Welcome, fleet: FleetUpdate) -> Iterator[Command]:
    for robot in filter(lambda robot: robot.mission, fleet.robots):
        if robot.mission == "running":
            yield f"Pause the mission of {robot.id}", partial(main.send, requests.Stop(robot.id))
        else:
            yield f"Resume the mission of {robot.id}", partial(main.send, requests.ResumeMission(robot.id))
        yield f"Cancel the mission of {robot.id}", partial(main.send, requests.Stop(robot.id, cancel=True))
    for zone in welcome.zones:
        if zone.name in fleet.stock:
            yield f"Correct the stock in {zone.name}", partial(_correct_stock, main, zone.name, fleet.stock[zone.name])
        if any(robot.simulated and robot.zone == zone.name for robot in fleet.robots):
            yield f"Simulator: put a person in {zone.name}", partial(_place_person, main, zone.name)
        if zone.name in fleet.people:
            yield f"Simulator: clear the people from {zone.name}", partial(main.send, requests.PlacePerson(zone.name))


def _correct_stock(main: MainScreen, zone: str, stock: dict[str, int]) -> None:
    def answered(text: str | None) -> None:
        if match := re.fullmatch(r"(.+?)[\s:=]+(\d{1,6})", " ".join((text or "").split())):
            names = {name.casefold(): name for name in stock}
            main.send(requests.CorrectStock(zone, names.get(match[1].casefold(), match[1]), int(match[2])))
        elif text:
            main.hint(f"Give the stack and its count, as in {example}.")

    example = f"{next(reversed(stock))}: 4"
    main.app.push_screen(QuestionScreen("Which stack, and what is its count?", example), answered)


def _place_person(main: MainScreen, zone: str) -> None:
    def answered(text: str | None) -> None:
        cells = dict.fromkeys(corner for corners in read_areas(text or "") or () for corner in corners)
        if len(cells) in (1, 2):
            main.send(requests.PlacePerson(zone, *cells))
        elif text:
            main.hint("Give one cell as row,column, or two to walk between.")

    main.app.push_screen(QuestionScreen(f"Where in {zone}?", "5,8 to stand, or 5,8 5,14 to walk"), answered)
