"""Robots: their kinds, skills, missions, drivers, perception and simulator, and the site that declares them."""
