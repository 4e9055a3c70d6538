"""Decides who does what: goals, work cells and the message pool."""
