"""Following a person by sight."""
