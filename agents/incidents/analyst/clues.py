"""Clues, which the Analyst's stages pass to each other."""

from dataclasses import dataclass

from agents.incidents.analysis import Cause, Evidence

GUESS = "guess"
"""The reason of a clue that rests only on the words of a line that no phrase knows."""


@dataclass(frozen=True)
class Clue:
    """One reason to believe in a cause."""

    cause: Cause
    """The cause; `unknown` for trouble that names none."""
    weight: float
    """From 0 to 1: how far this alone would convince an engineer."""
    evidence: Evidence
    first: int
    last: int
    """The positions of its first and last line in the log."""
    reason: str
    """Clues with the same reason are one argument, however many lines repeat it."""
    quoted: bool = True
    """Its evidence is a line of the input, not our description of a measurement."""
    over: bool = False
    """The run recovered from the fault."""
