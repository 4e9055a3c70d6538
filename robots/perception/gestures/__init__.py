"""Gesture mode: from a hand's landmarks to a robot's velocity."""
