"""The public interface for a twin that draws its own camera's pictures. It imports NumPy, so import it late."""

from robots.sim.camera import TwinCamera
from robots.sim.scenery import WALL_M, figure

__all__ = ["WALL_M", "TwinCamera", "figure"]
