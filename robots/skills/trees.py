"""The behaviour tree that runs a step: its guards, which are ticked for as long as it runs, and then its body."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Sequence

from grids.grid import Cell
from robots.core.action import Command, Result
from robots.core.message import Message, msg
from robots.site.robot import Need, Step
from robots.skills.person_steps import WAIT
from robots.skills.rig import Rig

MOST_GIVING_WAY_S = 300.0


class Leaf(Behaviour):
    """A leaf of a behaviour tree that can say in plain words why it failed."""

    reason: Message | None = None

    def fail(self, reason: Message) -> Status:
        self.reason, self.feedback_message = reason, str(reason)
        return Status.FAILURE


class InstantLeaf(Leaf):
    """A leaf that answers at once, and has nothing to begin or to end."""

    def tick(self) -> Iterator[Behaviour]:
        # py_trees formats two debug lines for each tick of a leaf, which costs more than the check itself.
        self.status = self.update()
        yield self


class Guard(InstantLeaf):
    """A leaf that fails with the reason that its function gives, and succeeds if there is none."""

    def __init__(self, name: str, lacking: Callable[[], Message | None]) -> None:
        super().__init__(name)
        self._lacking = lacking

    def update(self) -> Status:
        reason = self._lacking()
        return self.fail(reason) if reason else Status.SUCCESS


class InTime(InstantLeaf):
    """Fails a step that overruns. Traffic, a wait for the supervisor and, for a while, people in the way add time."""

    def __init__(self, allowance_s: float, rig: Rig) -> None:
        super().__init__("in time")
        self._allowance_s, self._rig, self._at_s = allowance_s, rig, rig.scene().running_s
        self._spent_s = self._given_s = 0.0
        self._traffic_s = rig.traffic_s

    def update(self) -> Status:
        scene = self._rig.scene()
        seconds, self._at_s = scene.running_s - self._at_s, scene.running_s
        if scene.state.giving_way and self._given_s < MOST_GIVING_WAY_S:
            self._given_s += seconds
        elif not self._rig.ledger.awaits_person:
            self._spent_s += seconds
        if self._spent_s <= self._allowance_s + self._rig.traffic_s - self._traffic_s:
            return Status.SUCCESS
        if scene.state.giving_way:
            return self.fail(msg("A person was in its way for over {seconds:.0f} s.", seconds=MOST_GIVING_WAY_S))
        return self.fail(msg("It took longer than the {seconds:.0f} s that were confirmed.", seconds=self._allowance_s))


class WayClear(InstantLeaf):
    """Fails once a keep-out cell lies on the part of the route that is still to come."""

    LOOK_AHEAD_CELLS = 3

    def __init__(self, path: tuple[Cell, ...], rig: Rig) -> None:
        super().__init__("way clear")
        self._path, self._rig, self._reached = path, rig, 0

    def update(self) -> Status:
        scene = self._rig.scene()
        near = self._path[self._reached : self._reached + self.LOOK_AHEAD_CELLS]
        if scene.state.cell in near:
            self._reached += near.index(scene.state.cell)
        ahead = self._path[self._reached + 1 :] if scene.keep_out else ()
        if (cell := next((cell for cell in ahead if cell in scene.keep_out), None)) is None:
            return Status.SUCCESS
        self._rig.blocked(cell)
        return self.fail(msg("Its route crosses the keep-out cell {cell}.", cell=cell))


class Send(Leaf):
    """Sends one command and waits for its result. If the tree leaves it early, the robot is halted."""

    def __init__(self, command: Command, rig: Rig) -> None:
        super().__init__(command.label or command.name)
        self._command, self._rig = command, rig
        self._result: Future[Result] = Future()

    @property
    def completed(self) -> bool:
        return self._result.done() and self._result.result().ok

    def initialise(self) -> None:
        self._result = self._rig.send(self._command)

    def update(self) -> Status:
        if not self._result.done():
            return Status.RUNNING
        if not (result := self._result.result()).ok:
            if result.blocked:
                self._rig.blocked(result.blocked)
            return self.fail(msg("It could not {do}: {reason}.", do=Message(self.name), reason=Message(result.reason)))
        self._rig.succeeded(self._command)
        return Status.SUCCESS

    def terminate(self, new_status: Status) -> None:
        if new_status == Status.INVALID and self.status == Status.RUNNING:
            self._rig.halt()
            if self.completed:
                self._rig.succeeded(self._command)


class AwaitPerson(Leaf):
    """Waits until a person marks the step done or failed, or until its time is over."""

    def __init__(self, rig: Rig, ends_after_s: float | None) -> None:
        super().__init__("waiting" if ends_after_s else "waiting for a person")
        self._rig, self._ends_after_s = rig, ends_after_s
        self._began_s = 0.0

    def initialise(self) -> None:
        self._began_s = self._rig.scene().now_s

    def update(self) -> Status:
        verdict = self._rig.verdict()
        if verdict is False:
            return self.fail(msg("It was marked as failed."))
        over = self._ends_after_s is not None and self._rig.scene().now_s - self._began_s >= self._ends_after_s
        return Status.SUCCESS if verdict or over else Status.RUNNING


class StepBranch(Sequence):
    """A sequence that grows its children when its turn comes, from the step as checked at that moment."""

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
    """Build a step's guards, then its body."""
    before = guards(step, rig)
    if step.forecast.path and not (step.forecast.tree or step.forecast.reroutable):
        before.append(WayClear(step.forecast.path, rig))
    if allowance_s is not None:
        before.append(InTime(allowance_s, rig))
    return [*before, _body(step, rig)]


def refused(reason: Message) -> list[Behaviour]:
    return [Guard("checked again", lambda: reason)]


def passed(reason: Message) -> list[Behaviour]:
    return [Guard(str(reason), lambda: None)]


def why_failed(root: Behaviour) -> Message:
    """Return why a tree failed, in the words of the node that did."""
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
