"""The vocabulary that every other part shares: actions, state, drivers, messages and time."""
