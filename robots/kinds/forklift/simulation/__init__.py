"""The twin of a forklift that works by sight: its mast, its depth camera, and where the bales truly stand."""
