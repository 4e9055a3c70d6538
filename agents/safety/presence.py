"""Tracks whether the operator who gave a yes is still at their console."""

from dataclasses import dataclass

from robots.core.message import msg

CONSOLE_LEFT = msg("The operator who confirmed it has left their console.")


@dataclass(eq=False)
class Presence:
    """One operator's stay at one console. It ends when the console closes or someone else signs in there."""

    active_s: float
    """When the operator last typed, spoke or pressed a key."""
    ended: bool = False
