"""The checks of `watchfloor doctor`."""
