"""The station: it wires a site's agents, memory and drivers together, and serves them to consoles."""
