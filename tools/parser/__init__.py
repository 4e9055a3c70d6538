"""Builds the parser's weights from its patterns."""
