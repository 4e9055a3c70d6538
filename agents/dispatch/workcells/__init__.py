"""Runs goals in a work cell: robots that share a workspace claim its tasks and move together, round by round."""
