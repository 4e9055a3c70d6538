"""Models that find objects, hands and markers in pictures."""
