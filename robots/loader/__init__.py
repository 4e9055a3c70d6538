"""Turns a site file into a `Site`. It lies above what it puts together: plugins, skills, missions and twins."""
