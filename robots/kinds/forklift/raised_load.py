"""A bale that a forklift has left raised: how the station knows of it, and the order that lowers it."""

import math
from concurrent.futures import Future

from grids.frame import shortest_turn_deg
from robots.kinds.forklift.settings import sight_settings
from robots.kinds.forklift.vision.handling import mast_speed_m_s
from robots.plugin import CONNECTED, Args, Command, Forecast, Message, Result, Robot, RobotState, Scene, Skill, msg

DROVE_M, DROVE_DEG = 0.1, 5.0
_EXTENDING = frozenset({"reach", "clamp", "pick", "drop"})
_DRIVING = frozenset({"follow", "move", "turn", "velocity"})
_STOWED_WHEN_DONE = frozenset({"stow", "pick", "drop", "follow", "move", "turn"})


def _forecast_lowering(scene: Scene, args: Args) -> Forecast:
    settings = sight_settings(scene.robot)
    assert settings is not None
    mast, speed_m_s = settings.mast, mast_speed_m_s(scene.robot, settings)
    takes_s = (mast.side_m + mast.lift_m + mast.reach_m) / speed_m_s
    stow = Command("stow", {"speed": speed_m_s}, "stow the mast", stands_s=takes_s)
    warning = msg("It does not look first. Check that nobody and nothing is under the bale.")
    return Forecast((stow,), scene.state, takes_s, warnings=(warning,))


LOWER_LOAD = Skill(
    name="lower_load",
    summary="Draw the mast in and lower it, with any bale that it holds",
    phrases=("lower the bale", "lower the load", "lower the mast", "stow the mast"),
    needs=(CONNECTED,),
    describe=lambda args: msg("stow the mast"),
    forecast=_forecast_lowering,
    offered=lambda robot: sight_settings(robot) is not None,
)


class RaisedLoadMonitor:
    """Watches for a bale that a forklift has left raised.

    No driver reports its mast, so a bale counts as raised until a command is known to have brought it down.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot, self._settings = robot, sight_settings(robot)
        self._heard = self._raised = self._extended = False
        self._latest: tuple[Command, Future[Result]] | None = None
        self._parked: RobotState | None = None
        """The forklift as it stood when it was last told to drive. It stows its mast before it does."""

    def sent(self, command: Command, result: Future[Result], state: RobotState) -> None:
        self._catch_up(state)
        self._latest = command, result
        self._parked = (self._parked or state) if command.name in _DRIVING else None
        self._extended |= command.name in _EXTENDING
        self._raised |= self._extended or command.name == "lift"

    def unsafe(self, state: RobotState) -> Message | None:
        self._catch_up(state)
        if not (self._raised and state.carrying):
            return None
        if LOWER_LOAD.name in self._robot.skills:
            return msg("its bale may be raised: keep clear, or say “lower the bale”")
        return msg("its bale may be raised: keep clear until it drives or tries again")

    def _catch_up(self, state: RobotState) -> None:
        if not self._heard and state.at_s is not None:
            # Nothing is known of the mast of a forklift that holds a bale when the station starts.
            self._heard, self._raised = True, self._raised or bool(state.carrying)
            self._extended |= bool(state.carrying)
        if self._raised and (self._has_stowed() or self._has_driven(state)):
            self._raised = self._extended = False

    def _has_stowed(self) -> bool:
        if self._latest is None:
            return False
        command, result = self._latest
        if not (result.done() and result.result().ok):
            return False
        if command.name == "lift" and self._settings:
            return not self._extended and bool(command.args["height_m"] <= self._settings.carry_m)
        return command.name in _STOWED_WHEN_DONE

    def _has_driven(self, state: RobotState) -> bool:
        if (parked := self._parked) is None or parked.position is None or state.position is None:
            return False
        driven_m = math.dist(parked.position, state.position) * self._robot.zone.cell_m
        return driven_m >= DROVE_M or abs(shortest_turn_deg(state.heading_deg - parked.heading_deg)) >= DROVE_DEG
