"""Finds ArUco markers and their poses, with OpenCV."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from robots.plugin.vision import VisionUnavailable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image

DICTIONARIES = {f"{bits}x{bits}_{size}": size for bits in (4, 5, 6, 7) for size in (50, 100, 250, 1000)} | {
    "aruco_original": 1024,
    "apriltag_36h11": 587,
}
"""The marker dictionaries, each with its number of markers."""
INSTALL = "Install it with `pip install 'watchfloor[vision]'`."
_CORNERS = ((-0.5, 0.5, 0.0), (0.5, 0.5, 0.0), (0.5, -0.5, 0.0), (-0.5, -0.5, 0.0))
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Marker:
    """A marker that was found. Its pose is in the camera's frame: x right, y down, z along the optical axis."""

    number: int
    corners: tuple[tuple[float, float], ...]
    """The corners, clockwise from the marker's own top left, in pixels whose centres are whole numbers."""
    position_m: Vector
    normal: Vector
    """The direction out of the marker's printed side."""
    error_px: float
    """The root mean square distance of the corners from where the pose puts them."""


def require_opencv() -> None:
    """Raise `VisionUnavailable` if OpenCV is not installed, without taking the time to import it."""
    if find_spec("cv2") is None:
        raise VisionUnavailable(f"Finding markers needs OpenCV. {INSTALL}")


def find_markers(image: Image, dictionary: str, side_m: float, intrinsics: Sequence[float]) -> tuple[Marker, ...]:
    """Find the markers in a picture. `side_m` is that of the black square; the intrinsics are fx, fy, cx and cy."""
    import numpy as np

    cv2, (fx, fy, cx, cy) = opencv(), intrinsics
    camera = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float), np.zeros(4)
    square = np.array(_CORNERS) * side_m
    outlines, numbers, _ = _detector(dictionary).detectMarkers(np.asarray(image.convert("L")))
    markers = []
    for outline, number in zip(outlines, () if numbers is None else numbers.ravel(), strict=True):
        corners = outline.reshape(4, 2).astype(float)
        # The solver for squares breaks down on a marker that exactly faces the camera.
        solved, turn, position = cv2.solvePnP(square, corners, *camera, flags=cv2.SOLVEPNP_SQPNP)
        if not solved:
            continue
        turn, position = cv2.solvePnPRefineLM(square, corners, *camera, turn, position)
        misses = cv2.projectPoints(square, turn, position, *camera)[0].reshape(4, 2) - corners
        markers.append(
            Marker(
                int(number),
                tuple((float(x), float(y)) for x, y in corners),
                _vector(position),
                _vector(cv2.Rodrigues(turn)[0][:, 2]),
                float(np.sqrt((misses**2).sum(axis=1).mean())),
            )
        )
    return tuple(sorted(markers, key=lambda marker: marker.number))


@cache
def pattern(dictionary: str, number: int) -> NDArray[np.bool_]:
    """Return a marker's cells, with its black border, as true where they are white."""
    aruco, codes = opencv().aruco, _detector(dictionary).getDictionary()
    cells: NDArray[np.bool_] = aruco.generateImageMarker(codes, number, codes.markerSize + 2) > 0
    return cells


@cache
def _detector(dictionary: str) -> Any:
    aruco = opencv().aruco
    parameters = aruco.DetectorParameters()
    parameters.cornerRefinementMethod = aruco.CORNER_REFINE_SUBPIX
    return aruco.ArucoDetector(aruco.getPredefinedDictionary(getattr(aruco, f"DICT_{dictionary.upper()}")), parameters)


def opencv() -> Any:
    """Import OpenCV and return it. Raises `VisionUnavailable`."""
    try:
        import cv2
    except ImportError as error:
        raise VisionUnavailable(f"OpenCV cannot be loaded ({error}). {INSTALL}") from None
    return cv2


def _vector(values: NDArray[Any]) -> Vector:
    x, y, z = map(float, values.ravel())
    return x, y, z
