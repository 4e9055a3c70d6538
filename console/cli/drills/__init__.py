"""The scripted conversations of `watchfloor drill`: playing them, and scoring them."""
