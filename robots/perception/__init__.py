"""What robots see in their pictures, and following a person by sight."""
