"""How a skill is checked and run, and the skills, arguments and needs that several kinds share."""
