"""Runs authorised work on each robot as a behaviour tree, and stops it."""
