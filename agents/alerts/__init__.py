"""Alerts: their state machine, the board that holds them, and the health monitor that raises them."""
