"""A mission's behaviour tree. Each step is checked again, journalled and guarded when its turn comes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from py_trees import composites
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from robots.core.action import Action, Unfit
from robots.core.message import Message, msg
from robots.missions.model import Block, Item, Key, Remark, SkillCall, first_round, is_behind, worded
from robots.missions.plan import SETTLE_S, MissionPlan
from robots.site.robot import FROM_STEP, Step
from robots.skills.rig import Rig
from robots.skills.trees import AwaitPerson, Guard, Leaf, Send, StepBranch, guarded, passed, refused, why_failed

CHANGED = msg("Things have changed since the yes, and this is no longer what was confirmed.")


class MissionRun:
    """One run of a plan that a person confirmed."""

    def __init__(self, plan: MissionPlan, rig: Rig) -> None:
        self._plan, self._rig = plan, rig
        self._as_shown = True
        """Whether it may drive only where the card showed, as it may until a recovery or an unforeseen condition."""

    def tree(self) -> Behaviour:
        self._bookmark(self._plan.start or (0,))
        return self._sequence(self._plan.mission.name, self._plan.mission.steps, ())

    def _sequence(self, name: str, items: Sequence[Item], within: Key) -> Behaviour:
        nodes = [self._node(item, (*within, number)) for number, item in enumerate(items, 1) if not _only_warns(item)]
        return composites.Sequence(name, True, nodes or passed(Message(name)))

    def _node(self, item: Item, key: Key) -> Behaviour:
        name = str(worded(item.text if isinstance(item, Remark) else item.label, self._plan.args))
        if is_behind(key, self._plan.start):
            return Guard(f"{name} (earlier)", lambda: None)
        if isinstance(item, Remark):
            return Guard(f"announce: {name}", partial(self._announce, item, key))
        if isinstance(item, Block):
            return _Rounds(
                name,
                item,
                first_round(key, self._plan.start)[0],
                partial(self._round, item, key),
                partial(self._enters, item, key),
            )
        tries = [self._try("first try", item, key, begun=key == self._plan.start)]
        for number in range(1, item.recovery.retries + 1):
            again = self._try(name, item, key, begun=True)
            tries.append(self._recovery(f"retry {number}", msg("It tries again."), tries[-1], [again]))
        if others := [self._alternative(other, key) for other in item.recovery.instead]:
            tries.append(self._recovery("instead", msg("It takes the alternative."), tries[-1], others))
        if item.recovery.call:
            last = [self._call(item), self._try(name, item, key, begun=True)]
            tries.append(self._recovery("call the supervisor", None, tries[-1], last))
        return _Tries(name, tries, partial(self._done, key))

    def _alternative(self, other: SkillCall | Remark, key: Key) -> Behaviour:
        if isinstance(other, Remark):
            return Guard(f"announce: {worded(other.text, self._plan.args)}", partial(self._announce, other, None))
        return self._try(str(worded(other.label, self._plan.args)), other, None)

    def _round(self, block: Block, key: Key, number: int) -> Behaviour:
        name = f"round {number}" if block.repeats else "then"
        return self._sequence(name, block.steps, (*key, number))

    def _enters(self, block: Block, key: Key, number: int) -> bool:
        """Decide whether a block's round runs. Raises `Unfit` for a round that the card did not cover."""
        plan, condition = self._plan, block.condition
        begun = first_round(key, plan.start) == (number, True)
        enters = begun or not (condition and condition.lacking(self._rig.scene(), plan.args))
        if enters and (*key, number) not in plan.rounds:
            raise Unfit(CHANGED)
        expected = any(step[: len(key) + 1] == (*key, number) for step in plan.steps)
        self._as_shown &= enters == expected or not any(isinstance(item, SkillCall | Block) for item in block.steps)
        return enters

    def _try(self, name: str, task: SkillCall, key: Key | None, *, begun: bool = False) -> Behaviour:
        return _Try(name, partial(self._grow, task, key, begun), self._rig, partial(self._done, key))

    def _grow(self, task: SkillCall, key: Key | None, begun: bool) -> list[Behaviour]:
        if key:
            self._bookmark(key)
        scene, shown = self._rig.scene(), self._plan.steps.get(key or ())
        try:
            step = self._plan.check(task, scene, begun=begun)
        except Unfit as unfit:
            return refused(msg("{reasons}", reasons=list(unfit.reasons)))
        if isinstance(step, Message):
            return passed(step)
        warned = {warning.template for warning in shown.forecast.warnings} if shown else set()
        if any(warning.template not in warned for warning in step.forecast.warnings):
            return refused(CHANGED)
        if self._as_shown and (shown is None or not shown.forecast.allows_route_of(step.forecast)):
            for cell in sorted(scene.keep_out.intersection(shown.forecast.path if shown else ()))[:1]:
                self._rig.blocked(cell)
            return refused(CHANGED)
        if unwritten := self._rig.ledger.begin(step):
            return refused(unwritten)
        return guarded(step, self._rig, self._rig.ledger.allowance_s(step))

    def _recovery(self, name: str, news: Message | None, failed: Behaviour, then: list[Behaviour]) -> Behaviour:
        def begin() -> None:
            self._as_shown = False
            self._rig.ledger.tell(
                "notice", msg("{why} {what}", why=why_failed(failed), what=news) if news else why_failed(failed)
            )

        return _Recovery(name, True, [_Settle(self._rig, begin), *then])

    def _call(self, task: SkillCall) -> Behaviour:
        def grow() -> list[Behaviour]:
            scene, label = self._rig.scene(), worded(task.label, self._plan.args)
            inspect = scene.robot.skills["inspect"]
            title = msg("see why it cannot {step}; “done” tries once more", step=label)
            skill = replace(inspect, describe=lambda args: title)
            step = Step(Action(scene.robot.id, inspect.name), skill, inspect.forecast(scene, {}))
            return refused(why) if (why := self._rig.ledger.begin(step)) else [AwaitPerson(self._rig, None)]

        return _Try("ask for help", grow, self._rig, lambda: None)

    def _announce(self, remark: Remark, key: Key | None) -> None:
        self._rig.ledger.tell("answer", worded(remark.text, self._plan.args))
        self._done(key)

    def _done(self, key: Key | None) -> None:
        if key:
            self._bookmark((*key[:-1], key[-1] + 1))

    def _bookmark(self, key: Key) -> None:
        args = {**self._plan.args, FROM_STEP: ".".join(map(str, key))}
        self._rig.ledger.bookmark(Action(self._rig.scene().robot.id, self._plan.mission.name, args))


class _Try(StepBranch):
    def __init__(self, name: str, grow: Callable[[], list[Behaviour]], rig: Rig, done: Callable[[], None]) -> None:
        super().__init__(name, grow)
        self._rig, self._on_done = rig, done

    def tick(self) -> Iterator[Behaviour]:
        for node in super().tick():  # A parent that has seen its child's status may not resume it.
            if node is self and self.status != Status.RUNNING:
                self._rig.ledger.end(why_failed(self) if self.status == Status.FAILURE else None)
            yield node

    def terminate(self, new_status: Status) -> None:
        """Count the step as done if a stop came between the robot's last result and the next tick."""
        sends = [node for node in self.iterate() if isinstance(node, Send)]
        if self.status == Status.RUNNING and sends and all(send.completed for send in sends):
            self._on_done()


class _Recovery(composites.Sequence):
    folds = True


class _Tries(composites.Selector):
    folds = True

    def __init__(self, name: str, tries: list[Behaviour], done: Callable[[], None]) -> None:
        super().__init__(name, True, tries)
        self._on_done = done

    def tick(self) -> Iterator[Behaviour]:
        for node in super().tick():
            if node is self and self.status == Status.SUCCESS:
                self._on_done()
            yield node


class _Settle(Leaf):
    def __init__(self, rig: Rig, begin: Callable[[], None]) -> None:
        super().__init__("come to rest")
        self._rig, self._begin, self._until_s = rig, begin, 0.0

    def initialise(self) -> None:
        self._until_s = self._rig.scene().now_s + SETTLE_S
        self._begin()

    def update(self) -> Status:
        scene = self._rig.scene()
        return (
            Status.RUNNING if scene.now_s < self._until_s or scene.state.moving or scene.state.busy else Status.SUCCESS
        )


class _Rounds(Leaf):
    """Runs a block round by round. Its one child is the round under way."""

    def __init__(
        self, name: str, block: Block, first: int, grow: Callable[[int], Behaviour], enters: Callable[[int], bool]
    ) -> None:
        super().__init__(name)
        self._block, self._number, self._grow, self._enters = block, first, grow, enters
        self._in_a_round = False
        self._adopt()

    def update(self) -> Status:
        while self._number <= self._block.rounds:
            if not self._in_a_round:
                try:
                    if not self._enters(self._number):
                        break
                except Unfit as unfit:
                    self.children = []
                    return self.fail(unfit.reasons[0])
                self._in_a_round = True
                self._adopt()
            self.children[0].tick_once()
            if self.children[0].status != Status.SUCCESS:
                return self.children[0].status
            self._number, self._in_a_round = self._number + 1, False
        if self.children[0].status == Status.INVALID:
            self.name, self.children = f"{self.name} (not needed)", []
        return Status.SUCCESS

    def terminate(self, new_status: Status) -> None:
        if new_status == Status.INVALID and self.children:
            self.children[0].stop(Status.INVALID)

    def _adopt(self) -> None:
        self.children = [self._grow(self._number)]
        self.children[0].parent = self


def _only_warns(item: Item) -> bool:
    return isinstance(item, Remark) and item.warns
