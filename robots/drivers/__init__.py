"""Drivers of real robots, a package each. They subclass `remote.RemoteDriver`, and each exports a `DRIVER`."""
