"""The screen: a Textual client of the station."""
