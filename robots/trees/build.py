"""The tree of a job: its steps in turn, each under guards that are ticked for as long as it runs."""

from collections.abc import Callable, Iterator
from functools import partial

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Sequence

from robots.core.message import Message, msg
from robots.skills.person import WAIT
from robots.skills.skill import Need, Step
from robots.trees.leaves import AwaitPerson, Guard, InTime, Leaf, Send, WayClear
from robots.trees.rig import Rig


class StepBranch(Sequence):
    """It grows its children when its turn comes, from the step as checked against the state of that moment."""

    def __init__(self, title: str, grow: Callable[[], list[Behaviour]]) -> None:
        super().__init__(title, memory=False)
        self._grow: Callable[[], list[Behaviour]] | None = grow

    def tick(self) -> Iterator[Behaviour]:
        if self._grow:
            grow, self._grow = self._grow, None
            self.add_children(grow())
        yield from super().tick()


def guards(step: Step, rig: Rig) -> list[Behaviour]:
    def lacking(need: Need) -> Message | None:
        return need.lacking(rig.scene(), step.action.args)

    return [Guard(need.name, partial(lacking, need)) for need in step.skill.needs if need.guard]


def guarded(step: Step, rig: Rig, allowance_s: float | None) -> list[Behaviour]:
    """A step's guards, then its body."""
    before = guards(step, rig)
    if step.forecast.path and not step.forecast.tree:
        before.append(WayClear(step.forecast.path, rig))
    if allowance_s is not None:
        before.append(InTime(allowance_s, rig))
    return [*before, _body(step, rig)]


def refused(reason: Message) -> list[Behaviour]:
    return [Guard("checked again", lambda: reason)]


def passed(reason: Message) -> list[Behaviour]:
    return [Guard(str(reason), lambda: None)]


def why_failed(root: Behaviour) -> Message:
    """In the words of the node that failed."""
    leaves = [node for node in root.iterate() if node.status == Status.FAILURE and not node.children]
    node = leaves[-1] if leaves else root
    if isinstance(node, Leaf) and node.reason:
        return node.reason
    return msg("“{node}” failed. {detail}", node=node.name, detail=node.feedback_message)


def _body(step: Step, rig: Rig) -> Behaviour:
    if step.forecast.tree:
        return step.forecast.tree(rig)
    if step.skill.tree:
        return step.skill.tree(step, rig)
    if step.skill.by_person:
        return AwaitPerson(rig, step.action.args["seconds"] if step.skill.name == WAIT else None)
    sends = [command.tree(rig) if command.tree else Send(command, rig) for command in step.forecast.commands]
    return sends[0] if len(sends) == 1 else Sequence(step.skill.name, memory=True, children=sends)
