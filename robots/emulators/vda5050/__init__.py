"""A VDA 5050 vehicle on a real MQTT broker."""
