"""The requests and events that pass between a station and its clients, and the socket that carries them."""
