"""Reads ROS 1 and ROS 2 bags. `bag` runs the reading, and each file format is a `BagStorage`."""
