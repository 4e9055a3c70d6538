"""The guard that ends open-ended motion, such as following a person, once its operator stops watching."""

from py_trees.common import Status

from agents.safety.presence import CONSOLE_LEFT, Presence
from robots.core.message import msg
from robots.skills.rig import Rig
from robots.skills.trees import InstantLeaf

WARNING_SHARE = 0.25
"""The last part of the idle time, in which the operator is asked for a key."""


class DeadManTimer(InstantLeaf):
    """Fails unless the operator presses a key now and then: a console behind a dead SSH link stays attached."""

    def __init__(self, presence: Presence | None, rig: Rig) -> None:
        super().__init__("operator present")
        self._presence, self._rig = presence, rig
        self._warned = False

    def update(self) -> Status:
        if self._presence is None:
            return self.fail(msg("It runs until it is stopped, so it needs a person's own yes."))
        if self._presence.ended:
            return self.fail(CONSOLE_LEFT)
        scene = self._rig.scene()
        idle_s = scene.robot.limits.idle_s
        left_s = self._presence.active_s + idle_s - scene.now_s
        if left_s <= 0:
            return self.fail(msg("Its operator has pressed no key for {seconds:g} s.", seconds=idle_s))
        due = left_s <= WARNING_SHARE * idle_s
        if due and not self._warned:
            line = msg("Still watching? Press any key, or it halts in {seconds:.0f} s.", seconds=left_s)
            self._rig.ledger.tell("clarify", line)
        self._warned = due
        return Status.SUCCESS
