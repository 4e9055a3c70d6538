"""Keeps robots that share a floor apart."""
