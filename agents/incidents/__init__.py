"""Handles incidents, from a robot's call for help through diagnosis and recovery to the stored case."""
