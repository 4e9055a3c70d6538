"""Help: the keys, from the panes that own them, and the skills, from their declarations."""

from collections.abc import Mapping
from typing import ClassVar

from textual.binding import Binding, BindingType

from console.protocol.events import Welcome
from console.tui.lines import QUIET, STRONG, Line, line
from console.tui.panes.alerts import AlertsPane
from console.tui.panes.fleet import FleetPane
from console.tui.panes.map import MapPane
from console.tui.panes.prompt import Prompt
from console.tui.panes.trace import TracePane
from console.tui.rows import key_hints
from console.tui.screens.sheet import Page, Sheet

_ANYWHERE = {
    "Ctrl+X, F12": "stop every robot. This is a software stop, not an emergency stop",
    "Ctrl+P": "every command: stop one robot or zone, inject a fault, open a recording",
    "F2 F3 F5 F6": "alerts, fleet, map, agents. Tab goes round them; Esc goes back to the prompt",
    "F7 F8 F9": "behaviour tree, incident details, zoom the pane",
    "F4": "talk: start or end a recording; Esc drops it. The status line shows the key if the site moved it",
    "/": "filter a list",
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
_PANES = {
    "Prompt": Prompt.KEYS,
    "Fleet": {"↑↓": "select the robot that “it” means", **FleetPane.KEYS},
    "Alerts": AlertsPane.KEYS,
    "Map": MapPane.KEYS,
    "Steering": MapPane.STEERING_KEYS,
    "Agents": TracePane.KEYS,
}


class HelpScreen(Sheet):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("f1,question_mark", "dismiss")]

    def __init__(self, welcome: Welcome | None) -> None:
        super().__init__(Page("page"))
        self.page.border_title = "Help"
        skills = [line("What to say", STRONG)]
        for skill in welcome.skills if welcome else ():
            who = ", ".join(skill.robots) if len(skill.robots) <= 4 else f"{len(skill.robots)} robots"
            skills.append(Line(((skill.example, ""), (f"  {skill.summary} ({who})", QUIET)), (("  ", ""),)))
        skills.append(Line((("what does it see?", ""), ("  a picture from its cameras", QUIET)), (("  ", ""),)))
        if welcome and welcome.goal_examples:
            skills += [line(""), line("Goals: name no robot, and the fleet shares the work out", STRONG)]
            skills += [line(example, lead="  ") for example in welcome.goal_examples]
        panes = {pane: key_hints(keys) for pane, keys in _PANES.items()}
        self.page.write([_keys("Anywhere", _ANYWHERE), _keys("A proposal", _CARD), _keys("Panes", panes), skills])


def _keys(title: str, keys: Mapping[str, str]) -> list[Line]:
    return [line(title, STRONG), *(line(does, lead=f"  {key:<14}", lead_style="") for key, does in keys.items())]
