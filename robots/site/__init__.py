"""The model of a site: its zones, its robots with their kinds and skills, and its settings. `loader` builds it."""
