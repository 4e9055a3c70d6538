"""Loads the playbooks: the usual remedies for each cause, with what a site adds to them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from agents.incidents.analysis import Cause
from agents.knowledge import PLAYBOOKS, Regex, load_layers, toml_reader
from robots.core.action import Action
from robots.site.table import Table


def _names_a_skill(step: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(step.get("skill"), str):
        raise ValueError('it must name a skill, as in { skill = "relocalize" }')
    return step


class SkillUse(Table):
    """How plans use one skill: how disruptive it is, its default arguments, and whether it is safe as a guess."""

    cost: float = Field(default=8.0, gt=0)
    args: dict[str, Any] = Field(default_factory=dict)
    harmless: bool = False


class Remedy(Table):
    """The steps of one remedy, its reason, and the evidence that calls for it or rules it out."""

    steps: tuple[Annotated[dict[str, Any], AfterValidator(_names_a_skill)], ...] = Field(min_length=1, max_length=10)
    why: str
    when: Regex = ""
    unless: Regex = ""
    before_all: bool = False
    """A precaution: no record of success moves another remedy ahead of it."""

    def fits(self, evidence: str) -> bool:
        barred = self.unless and re.search(self.unless, evidence, re.IGNORECASE)
        return bool(re.search(self.when, evidence, re.IGNORECASE)) and not barred


class Playbook(Table):
    """The remedies for one cause, in their usual order."""

    remedies: tuple[Remedy, ...] = ()
    recovered: str = ""
    escalate: str = Field(default="", max_length=200)
    resume: bool = True
    improvise: bool = True
    replace: bool = False
    """In a site's file: its remedies take the place of the built-in ones, and do not just come before them."""


class _File(Table):
    skills: dict[str, SkillUse] = Field(default_factory=dict)
    causes: dict[Cause, Playbook] = Field(default_factory=dict)


@dataclass(frozen=True)
class Playbooks:
    """The playbook of every cause, with the site's changes."""

    skills: Mapping[str, SkillUse]
    causes: Mapping[Cause, Playbook]

    def use(self, skill: str) -> SkillUse:
        return self.skills.get(skill) or SkillUse()

    def action(self, robot: str, skill: str, args: Mapping[str, Any] | None = None) -> Action:
        return Action(robot, skill, dict(args or self.use(skill).args))

    def actions(self, robot: str, remedy: Remedy) -> tuple[Action, ...]:
        return tuple(
            self.action(robot, step["skill"], {name: value for name, value in step.items() if name != "skill"})
            for step in remedy.steps
        )


def load_playbooks(knowledge: Path | None = None) -> Playbooks:
    """Load the shipped playbooks, extended by the site's. Raises `InputError`."""
    shipped, *site = load_layers([Path(__file__).with_name("playbooks.toml")], knowledge, PLAYBOOKS, toml_reader(_File))
    built_in, own = shipped.content, site[0].content if site else _File()
    skills = built_in.skills | {
        name: built_in.skills.get(name, use).model_copy(update=use.model_dump(exclude_unset=True))
        for name, use in own.skills.items()
    }
    causes = {cause: _extended(book, own.causes.get(cause, Playbook())) for cause, book in built_in.causes.items()}
    return Playbooks(skills, causes)


def _extended(book: Playbook, own: Playbook) -> Playbook:
    remedies = own.remedies + (() if own.replace else book.remedies)
    return book.model_copy(update=own.model_dump(exclude_unset=True) | {"remedies": remedies})
