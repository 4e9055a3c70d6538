"""Turns an operator's words into a meaning. Nothing here checks or moves anything."""
