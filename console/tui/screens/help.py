"""Help: the keys, from the panes that own them, and the skills, from their declarations."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from agents.dispatch.commands import COMMANDS
from console.protocol.events import Welcome
from console.tui.drawing.lines import QUIET, STRONG, Line, line
from console.tui.layout import key_order
from console.tui.panes.map import MapPane
from console.tui.panes.map_keys import POINTING
from console.tui.panes.pane import Pane
from console.tui.panes.prompt import PromptBox
from console.tui.screens.figures import FiguresScreen
from console.tui.screens.page import Page, PageScreen
from console.tui.screens.replay import ReplayScreen
from console.tui.screens.robot import RobotScreen
from console.tui.widgets.rows import key_hints

_ANYWHERE = {
    "Ctrl+X, F12": "stop every robot. This is a software stop, not an emergency stop",
    "Ctrl+P": "every command: stop one robot or zone, inject a fault, open a recording",
    "Tab, Esc": "go to the next pane; go back to the prompt",
    "F8, F9": "show the incident in full; zoom the pane",
    "Ctrl+G": "the figures: how the shift went, beside the one before",
    "Ctrl+L": "replay the past on the map. On an alert, an incident or a past case, p replays that",
    "F4": "talk: start or end a recording; Esc drops it. The site may choose another key",
    "/": "filter a list, until Esc or another pane",
    "Ctrl+Q": "quit",
}
_CARD = {
    "yes, Ctrl+Y": "confirm",
    "no, Ctrl+N": "decline",
    "Ctrl+R": "amend; or just say what to change: “no, pile 4”",
    "Ctrl+T": "confirm, but after the robot's present work",
    "Ctrl+O": "the next card, when several wait",
    "done, failed": "report on a step that is for you",
    "resume": "lift the hold that a stop leaves",
}


class HelpScreen(PageScreen):
    """The page of keys and of things to say."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("f1,question_mark", "dismiss")]

    def __init__(self, welcome: Welcome | None, panes: Sequence[type[Pane]]) -> None:
        super().__init__(Page("page"))
        self.page.set_title("Help")
        skills = [line("What to say", STRONG)]
        for skill in welcome.skills if welcome else ():
            who = ", ".join(skill.robots) if len(skill.robots) <= 4 else f"{len(skill.robots)} robots"
            skills += _example(skill.example, f"{skill.summary} ({who})")
        skills += _example("what does it see?", "Show a picture from the robot's cameras")
        if welcome and welcome.goal_examples:
            skills += [line(""), line("Goals: name no robot, and the fleet shares the work out", STRONG)]
            skills += [line(example, lead="  ") for example in welcome.goal_examples]
        skills += [line(""), line("Jobs", STRONG)]
        skills += [each for spec in COMMANDS.values() for each in _example(spec.sentence(), spec.summary)]
        skills += _example("at 14:00, in 10 minutes, every 30 minutes, urgent, no rush", "Add these to an order")
        keys = {"Anywhere": _ANYWHERE, "A proposal": _CARD, "Panes": _pane_keys(panes), "The map's cursor": POINTING}
        keys["The past"] = {
            "Figures": key_hints(FiguresScreen.KEYS),
            "Replay": key_hints(ReplayScreen.PLAY_KEYS | ReplayScreen.KEYS),
        }
        self.page.write([*(_keys(title, table) for title, table in keys.items()), skills])


def _example(sentence: str, meaning: str) -> list[Line]:
    return [line(sentence, lead="  "), line(meaning, QUIET, "      ")]


def _pane_keys(panes: Sequence[type[Pane]]) -> dict[str, str]:
    keys = {"Prompt": key_hints(PromptBox.KEYS)}
    for pane in sorted(panes, key=lambda pane: key_order(pane.SPEC)):
        keys[f"{pane.SPEC.key.title()} {pane.SPEC.title}"] = key_hints(pane.KEYS) or pane.SPEC.description
    return keys | {
        "F7 Robot": f"its page, at its tree. There: {key_hints(RobotScreen.KEYS)}",
        "Steering": key_hints(MapPane.STEERING_KEYS),
        "Selecting": "↑↓ in the fleet choose the robot that “it” means",
    }


def _keys(title: str, keys: Mapping[str, str]) -> list[Line]:
    return [line(title, STRONG), *(line(does, lead=f"  {key:<14}", lead_style="") for key, does in keys.items())]
