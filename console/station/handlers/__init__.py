"""Carries out a console's requests, a module for each subject."""
