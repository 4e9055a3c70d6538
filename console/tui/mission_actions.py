"""The palette's commands for missions, the stock and the simulator's people."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from console.protocol import requests
from console.protocol.events import FleetUpdate, Welcome
from console.tui.main_screen import MainScreen
from console.tui.widgets.text_input import QuestionScreen, read_areas


def commands(main: MainScreen, welcome: Welcome, fleet: FleetUpdate) -> Iterator[tuple[str, Callable[[], object]]]:
    for robot in filter(lambda robot: robot.mission, fleet.robots):
        if robot.mission == "running":
            yield f"Pause the mission of {robot.id}", partial(main.send, requests.Stop(robot.id))
        else:
            yield f"Resume the mission of {robot.id}", partial(main.send, requests.ResumeMission(robot.id))
        yield f"Cancel the mission of {robot.id}", partial(main.send, requests.Stop(robot.id, cancel=True))
    for zone in welcome.zones:
        if zone.name in fleet.stock:
            yield f"Correct the stock in {zone.name}", partial(_correct, main, zone.name, fleet.stock[zone.name])
        if any(robot.simulated and robot.zone == zone.name for robot in fleet.robots):
            yield f"Simulator: put a person in {zone.name}", partial(_place, main, zone.name)
        if zone.name in fleet.people:
            yield f"Simulator: clear the people from {zone.name}", partial(main.send, requests.PlacePerson(zone.name))


def _correct(main: MainScreen, zone: str, stock: dict[str, int]) -> None:
    def answered(text: str | None) -> None:
        if match := re.fullmatch(r"(.+?)[\s:=]+(\d{1,6})", " ".join((text or "").split())):
            names = {name.casefold(): name for name in stock}
            main.send(requests.CorrectStock(zone, names.get(match[1].casefold(), match[1]), int(match[2])))
        elif text:
            main.hint(f"Give the stack and its count, as in {example}.")

    example = f"{next(reversed(stock))}: 4"
    main.app.push_screen(QuestionScreen("Which stack, and what is its count?", example), answered)


def _place(main: MainScreen, zone: str) -> None:
    def answered(text: str | None) -> None:
        cells = dict.fromkeys(corner for corners in read_areas(text or "") or () for corner in corners)
        if len(cells) in (1, 2):
            main.send(requests.PlacePerson(zone, *cells))
        elif text:
            main.hint("Give one cell as row,column, or two to walk between.")

    main.app.push_screen(QuestionScreen(f"Where in {zone}?", "5,8 to stand, or 5,8 5,14 to walk"), answered)
