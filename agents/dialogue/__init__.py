"""One operator's conversation with the station, and the card on their screen."""
