"""The batch screen's list of settings."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from textual.binding import Binding, BindingType

from agents.trials.options import LIMITS, TrialOptions
from console.protocol.trials import StartBatch
from console.tui.lines import QUIET, Line, Row, line
from console.tui.rows import Hint, Rows
from console.tui.screens.question import QuestionScreen

_SETTINGS = {
    "file": ("Prompts", "A text, CSV or JSONL file", "the baseline set"),
    "where": ("Map", "A zone or a map file", "the demo's lab"),
    "models": ("Models", "Names, with commas; builtin is one", "the site's planner"),
    "strict": ("Strict unless told", "", ""),
    "attended": ("Ask for guidance", "", ""),
    "repairs": ("Repairs", "", ""),
    "repeats": ("Repeats", "", ""),
    "parallel": ("Trials at a time", "", ""),
    "temperature": ("Temperature", "", ""),
    "reasoning_tokens": ("Reasoning tokens", "", "the site's budget"),
    "max_tokens": ("Answer tokens", "", ""),
}
"""The title, what to type, and what no value means."""


class SetupPane(Rows):
    TITLE = "Batch"
    KEYS: ClassVar[dict[str, str]] = {"⏎": "change", "Del": "reset"}
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "change"), Binding("delete,backspace", "reset")]

    def __init__(self) -> None:
        super().__init__("batch-setup")
        self.zones: Sequence[str] = ()
        self.cursor = "file"
        self._values = _defaults()
        self._redraw()

    def request(self) -> StartBatch:
        values = self._values
        zone = next((zone for zone in self.zones if zone.casefold() == (values["where"] or "").casefold()), None)
        return StartBatch(
            file=values["file"] and absolute(values["file"]),
            zone=zone,
            map=absolute(values["where"]) if values["where"] and not zone else None,
            models=tuple(filter(None, map(str.strip, (values["models"] or "").split(",")))),
            strict=values["strict"],
            attended=values["attended"],
            options=replace(TrialOptions(), **{name: values[name] for name in LIMITS}),
        )

    def heading(self) -> Line:
        return line("Try models as route planners. No robot moves.", QUIET)

    def action_change(self) -> None:
        if (name := str(self.cursor)) not in _SETTINGS:
            return
        title, what, _ = _SETTINGS[name]
        if isinstance(self._values[name], bool):
            self._set(name, not self._values[name])
            return
        question = f"{title}: {LIMITS[name][0]} to {LIMITS[name][1]}" if name in LIMITS else what
        example = ", ".join(self.zones) if name == "where" else self._shown(name)
        self.app.push_screen(QuestionScreen(question, example), lambda text: self._typed(name, text))

    def action_reset(self) -> None:
        if (name := str(self.cursor)) in _SETTINGS:
            self._set(name, _defaults()[name])

    def _typed(self, name: str, text: str | None) -> None:
        if text and name not in LIMITS:
            self._set(name, text)
        elif text and (number := _number(name, text)) is not None:
            self._set(name, number)
        elif text:
            self.post_message(Hint(f"{_SETTINGS[name][0]}: give a number from {LIMITS[name][0]} to {LIMITS[name][1]}."))

    def _set(self, name: str, value: object) -> None:
        self._values[name] = value
        self._redraw()

    def _shown(self, name: str) -> str:
        value = self._values[name]
        return _SETTINGS[name][2] if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)

    def _redraw(self) -> None:
        self.show([Row(n, (line(self._shown(n), "", f"{title:<20}", ""),)) for n, (title, *_) in _SETTINGS.items()])


def absolute(path: str) -> str:
    """The station may have been started in another folder."""
    return str(Path(os.path.expanduser(path.strip("'\""))).absolute())  # noqa: PTH111 - Path's raises for `~nobody`


def _defaults() -> dict[str, Any]:
    return dict.fromkeys(_SETTINGS) | {"strict": False, "attended": True} | vars(TrialOptions())


def _number(name: str, text: str) -> float | None:
    try:
        number = float(text.replace(",", ".")) if name == "temperature" else int(text)
    except ValueError:
        return None
    return number if LIMITS[name][0] <= number <= LIMITS[name][1] else None
