"""Handling bales by sight: from a picture with depth to where the clamp must go, and the tree that takes it there."""
