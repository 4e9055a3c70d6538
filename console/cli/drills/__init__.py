"""Plays and scores the scripted conversations of `watchfloor drill`."""
