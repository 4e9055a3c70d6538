"""The screens that open over the main one. Each is given the station's state, or only the values that it shows."""
