"""The results of trials."""

from dataclasses import dataclass
from typing import Literal

from agents.trials.course import PromptClass, TrialPrompt
from backends.chat.protocol import Usage
from grids.grid import Cell
from grids.verify import Violation

BUILTIN = "builtin"

Outcome = Literal["success", "violations", "refusal", "unreadable", "error"]
Guidance = Literal["not needed", "needed", "skipped", "given"]
"""Whether a trial needed guidance, and got it. An unattended run records `needed`."""


@dataclass(frozen=True)
class TrialAttempt:
    """One answer of a planner, with its score."""

    outcome: Outcome
    score: int = 0
    targets: tuple[Cell, ...] = ()
    violations: tuple[Violation, ...] = ()
    note: str = ""
    """The reason for a refusal or an error, or what could not be read."""
    admissions: tuple[str, ...] = ()
    reply: str = ""
    reasoning: str = ""
    usage: Usage = Usage()  # noqa: RUF009 - it is frozen


@dataclass(frozen=True)
class Trial:
    """One planner's attempts at one prompt."""

    model: str
    prompt: TrialPrompt
    prompt_class: PromptClass
    repeat: int
    attempts: tuple[TrialAttempt, ...]
    guidance: Guidance = "not needed"
    guidance_text: str = ""

    @property
    def first(self) -> TrialAttempt:
        return self.attempts[0]

    @property
    def last(self) -> TrialAttempt:
        return self.attempts[-1]
