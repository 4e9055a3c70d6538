"""What the emulators share. An emulator stands where a real robot would, at the far end of a real socket."""
