"""A DJI Tello on loopback."""
