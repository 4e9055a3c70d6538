"""What a mission will do from a given moment: its steps, checked in turn, and what its card says of the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from robots.core.action import Action, Args, Unfit
from robots.core.message import Message, msg
from robots.missions.model import Block, Item, Key, Mission, Recovery, Remark, SkillCall, first_round, is_behind, worded
from robots.site.robot import Forecast, Scene, Skill, Step
from robots.skills.check import check_skill, scenes_after

SETTLE_S = 2.0


@dataclass
class MissionPlan:
    """The checked steps of one run of a mission, and what else a yes to it covers."""

    mission: Mission
    parts: Mapping[str, Skill]
    args: Args
    start: Key = ()
    """Where the mission is taken up; empty for the beginning."""
    steps: dict[Key, Step] = field(default_factory=dict)
    rounds: set[Key] = field(default_factory=set)
    """The rounds of blocks that a yes covers."""
    first: Message | None = None
    """The label of the first step that the run comes to."""
    warnings: list[Message] = field(default_factory=list)
    reserve_s: float = 0.0
    _recovering: dict[str, tuple[Message, dict[str, Message]]] = field(default_factory=dict)
    _maybe: dict[str, Message] = field(default_factory=dict)
    _unrecovered: bool = False

    def check(self, task: SkillCall, scene: Scene, *, begun: bool = False) -> Step | Message:
        """Check one step against a scene, or say why it needs no doing. Raises `Unfit`."""
        skill = scene.robot.skills.get(task.skill) or self.parts[task.skill]
        if begun and skill.take_up:
            skill = replace(skill, forecast=skill.take_up)
        try:
            step = check_skill(skill, Action(scene.robot.id, task.skill, task.arguments(self.args)), scene)
        except Unfit as unfit:  # No answer to a question could reach an inner step.
            raise Unfit(*unfit.reasons) from None
        if isinstance(step, Step) and step.forecast.duration_s is None:
            raise Unfit(msg("“{step}” runs until it is stopped, so nothing can follow it.", step=step.title))
        return step

    def forecast(self, scene: Scene) -> Forecast:
        """Check every step in turn, and sum them up for the card. Raises `Unfit`."""
        unmet = [] if self.start else [condition.lacking(scene, self.args) for condition in self.mission.requires]
        if any(unmet):
            raise Unfit(*filter(None, unmet))
        after = self._walk(self.mission.steps, (), scene).state
        forecasts = [step.forecast for step in self.steps.values()]
        path = [*next((each.path[:1] for each in forecasts if each.path), ())]
        path += [cell for each in forecasts for cell in each.path[1:]]
        steps = len(path) - 1
        notes = [msg("{steps} steps, {meters:.1f} m", steps=steps, meters=steps * scene.zone.cell_m)] * bool(path)
        remarks = (note for each in forecasts for note in each.notes if not note.values)
        notes += {note.template: note for note in remarks}.values()
        if self.start and self.first:
            notes.insert(0, msg("continues at “{step}”", step=self.first))
        return Forecast(
            commands=tuple(command for each in forecasts for command in each.commands),
            after=after,
            duration_s=sum(each.duration_s or 0.0 for each in forecasts),
            path=tuple(path),
            notes=tuple(notes),
            warnings=(*self.warnings, *(warning for each in forecasts for warning in each.warnings)),
            provisions=(*self._maybe.values(), *self._recoveries()),
            reserve_s=self.reserve_s,
        )

    def _walk(self, items: Sequence[Item], within: Key, scene: Scene) -> Scene:
        for number, item in enumerate(items, 1):
            if is_behind(key := (*within, number), self.start):
                continue
            if isinstance(item, Block):
                scene = self._block(item, key, scene)
            elif isinstance(item, SkillCall):
                scene = self._task(item, key, scene)
            elif item.warns:
                self.warnings.append(worded(item.text, self.args))
        return scene

    def _block(self, block: Block, key: Key, scene: Scene) -> Scene:
        (first, begun), condition = first_round(key, self.start), block.condition
        for number in range(first, block.rounds + 1):
            if condition and not (begun and number == first) and condition.lacking(scene, self.args):
                if condition.unforeseeable and not block.repeats:
                    self._provide_for(block, (*key, number), scene)
                return scene
            self.rounds.add((*key, number))
            scene = self._walk(block.steps, (*key, number), scene)
        if block.repeats and condition and not (condition.unforeseeable or condition.lacking(scene, self.args)):
            label = worded(block.label, self.args)
            self.warnings.append(
                msg("“{step}” ends after {count} rounds, with work left.", step=label, count=block.rounds)
            )
        return scene

    def _provide_for(self, block: Block, key: Key, scene: Scene) -> None:
        """Let the yes cover a block that is not expected to run, and may.

        If it could not run, the yes does not cover it.
        """
        aside = MissionPlan(self.mission, self.parts, self.args, _recovering=self._recovering, _maybe=self._maybe)
        try:
            aside._walk(block.steps, key, scene)
        except Unfit:
            return
        assert block.condition is not None
        self.rounds |= {key, *aside.rounds}
        self._unrecovered |= aside._unrecovered
        self.reserve_s += aside.reserve_s + 2 * sum(step.forecast.duration_s or 0.0 for step in aside.steps.values())
        titles = {str(step.title): step.title for step in aside.steps.values()}
        when = worded(block.condition.text, self.args)
        line = msg(
            "If {condition}: {steps}", condition=when, steps=list(titles.values()) or worded(block.label, self.args)
        )
        self._maybe[str(line)] = line

    def _task(self, task: SkillCall, key: Key, scene: Scene) -> Scene:
        label, recovery = worded(task.label, self.args), task.recovery
        self.first = self.first or label
        step = self.check(task, scene, begun=key == self.start)
        means = self._means(recovery, scene)
        if recovery == Recovery():
            self._unrecovered = True
        else:
            self._recovering.setdefault(str(means), (means, {}))[1][str(label)] = label
        if isinstance(step, Message):
            return scene
        self.steps[key] = step
        self.reserve_s += step.forecast.reserve_s
        self.reserve_s += (recovery.retries + recovery.call) * ((step.forecast.duration_s or 0.0) + SETTLE_S)
        return scenes_after({scene.robot.id: scene}, step)[scene.robot.id]

    def _means(self, recovery: Recovery, scene: Scene) -> Message:
        means, others = [msg("retry ×{count}", count=recovery.retries)] * bool(recovery.retries), []
        for other in recovery.instead:
            if isinstance(other, Remark):
                continue
            step = self.check(other, scene)
            if isinstance(step, Step):
                self.reserve_s += 2 * (step.forecast.duration_s or 0.0) + SETTLE_S
                scene = scenes_after({scene.robot.id: scene}, step)[scene.robot.id]
            others.append(step.title if isinstance(step, Step) else worded(other.label, self.args))
        if recovery.instead:
            means.append(msg("instead {steps}", steps=others) if others else msg("leave it out"))
        return msg("{parts}", parts=means + [msg("call you")] * recovery.call)

    def _recoveries(self) -> list[Message]:
        if len(self._recovering) == 1 and not self._unrecovered:
            means, _ = next(iter(self._recovering.values()))
            return [msg("If a step fails: {means}", means=means)]
        return [
            msg("If “{steps}” fails: {means}", steps=list(labels.values()), means=means)
            for means, labels in self._recovering.values()
        ]
