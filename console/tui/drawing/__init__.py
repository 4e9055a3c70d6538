"""Functions that turn values into styled text. They hold no widget and no state."""
