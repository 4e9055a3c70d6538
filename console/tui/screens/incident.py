"""An incident in full: diagnosis, evidence, past cases, reasoning, actions and justification."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from console.protocol.events import Diagnosed
from console.tui.drawing.diagnosis import full_sections
from console.tui.screens.page import Page, PageScreen
from console.tui.widgets.messages import ReplayIncident, ShowHint


class IncidentPage(Page):
    """One incident's text."""

    KEYS: ClassVar[dict[str, str]] = {"[ ]": "older, newer", "p": "replay", **Page.KEYS}


class IncidentScreen(PageScreen):
    """The kept incidents, one at a time. It opens at `number`, or else at the newest."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f8", "dismiss"),
        Binding("p", "replay"),
        Binding("left_square_bracket", "turn(-1)"),
        Binding("right_square_bracket", "turn(1)"),
    ]

    def __init__(
        self, incidents: Sequence[Diagnosed], number: int | None, cameras: Mapping[int, Sequence[str]] | None = None
    ) -> None:
        super().__init__(IncidentPage("page"))
        self._incidents, self._cameras = incidents, {} if cameras is None else cameras
        self._index = next((i for i, found in enumerate(incidents) if found.incident == number), len(incidents) - 1)
        self.action_turn(0)

    def action_replay(self) -> None:
        found = self._incidents[self._index]
        no_track = ShowHint("This is a recording's incident, so no robot's track goes with it.")
        self.post_message(ReplayIncident(found.subject, found.at_s) if found.live else no_track)

    def action_turn(self, by: int) -> None:
        self._index = max(0, min(len(self._incidents) - 1, self._index + by))
        found = self._incidents[self._index]
        self.page.set_title(f"Incident {found.incident}")
        self.page.write(full_sections(found, self._cameras.get(found.incident, ())))
