"""A fixed arm with a gripper, which shares a bench with others."""

from robots.kind import Kind
from robots.sim.twin import Twin
from robots.skills import motion

KIND = Kind(name="arm", nouns=("arm", "robot arm", "manipulator"), skills=(motion.STOP,), twin=Twin)
