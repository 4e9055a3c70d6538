"""Finds the shortest route for one robot."""
