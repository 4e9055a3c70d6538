"""A forklift that finds bales and their places by sight."""
