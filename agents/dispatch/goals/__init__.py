"""One order for several robots: the Manager, the robots' agents, their traffic and their message pool."""
