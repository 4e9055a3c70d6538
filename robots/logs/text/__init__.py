"""Reads text logs. `log` runs the stages, and a new line format is a parser in `prefixes`."""
