"""Emulators of real robots, a package each. An emulator stands at the far end of a real socket from its driver."""
