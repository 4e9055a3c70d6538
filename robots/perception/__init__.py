"""What robots see, and the behaviours that act on it."""
