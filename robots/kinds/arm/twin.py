"""The simulated arm. Its motions are played by the workspace that it shares with the other arms of its zone."""

from __future__ import annotations

from functools import partialmethod
from typing import TYPE_CHECKING, Any, cast

from robots.kinds.arm.state import Motion
from robots.plugin import Aborted, Level, Move, Twin, Work

if TYPE_CHECKING:
    from robots.kinds.arm.workspace import BenchWorkspace
    from robots.plugin import Robot, World


class ArmTwin(Twin):
    """A twin that hands each command to its bench's workspace, and waits for the round to end."""

    idle_percent_s = moving_percent_s = 0.0

    def __init__(self, robot: Robot, world: World) -> None:
        super().__init__(robot, world)
        self._bench = cast("BenchWorkspace", self.workspace)
        self.place(battery=100.0)  # it runs on the mains

    def set(self, **state: Any) -> None:
        if "moving" in state:
            # Its base never moves, so its joints must tell.
            state["moving"] = self._bench.physics.is_moving(self.robot.id)
            state["carrying"] = int(self.robot.id in self._bench.look().state.held)
        super().set(**state)

    def _carry_out(self, skill: str, motion: Motion | None = None, **args: str) -> Work:
        order = self._bench.submit(self.robot.id, Move(skill, args), motion)
        try:
            while order.failure is None:
                yield
                if self.active_faults.immobilised:
                    raise Aborted("the robot aborted its goal")
        finally:
            self._bench.withdraw(order)
        self.log(Level.ERROR if order.failure else Level.INFO, "arm_controller", f"{skill}: {order.failure or 'done'}")
        if order.failure:
            raise Aborted(order.failure)

    do_pick = partialmethod(_carry_out, "pick")
    do_place = partialmethod(_carry_out, "place")
    do_hold = partialmethod(_carry_out, "hold")
    do_open = partialmethod(_carry_out, "open")
    do_pour = partialmethod(_carry_out, "pour")
    do_wipe = partialmethod(_carry_out, "wipe")

    def do_wait(self, motion: Motion | None = None, seconds: float = 0.0) -> Work:
        return self.pause(seconds) if seconds else self._carry_out("wait", motion)
