"""The messages that any pane or screen may post. They bubble up to the application."""

from textual.message import Message

from console.protocol.requests import Request


class SendRequest(Message):
    """A request on its way to the station."""

    def __init__(self, request: Request) -> None:
        super().__init__()
        self.request = request


class ShowHint(Message):
    """A few words for the status line, such as why a key did nothing."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text


class ReplayIncident(Message):
    """Replay from a time of the calendar. Unless that is exact, the robot's last incident before is meant."""

    def __init__(self, robot: str | None, at_s: float, *, is_exact: bool = False) -> None:
        super().__init__()
        self.robot, self.at_s, self.is_exact = robot, at_s, is_exact


class FindCommand(Message):
    """Has the palette look for a command that was asked for at the prompt."""

    def __init__(self, search: str) -> None:
        super().__init__()
        self.search = search
