"""Steering from a console."""

from robots.skills.steering import VELOCITY_LIFE_S, Stick, velocity

__all__ = ["GRIP_S", "VELOCITY_LIFE_S", "Stick", "velocity"]

GRIP_S = 2.0
"""For this long after its last key, a console keeps a robot from other consoles that go by the same name."""
