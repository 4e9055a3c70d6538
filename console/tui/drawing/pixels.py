"""Turns a map's cells and lines into pixels, and pixels into characters."""

import numpy as np
from numpy.typing import NDArray

from console.tui.drawing.glyphs import Mosaic

Pixels = NDArray[np.bool_]
Numbers = NDArray[np.float64]
_SOLID = 0.5
_LEAST_GAP = 0.2
"""The share of a pixel by which it must be more open than those beside it to be drawn as an aisle."""


def coverage(cells: Pixels, row_edges: Numbers, col_edges: Numbers) -> Numbers:
    """Return the share of each pixel that is set. The edges of the pixels are in cells, and beyond those none is."""
    first, end = (int(np.clip(edge, 0, cells.shape[1])) for edge in (col_edges[0] - 1, col_edges[-1] + 2))
    by_rows = _averaged(cells[:, first:end], row_edges)
    return _averaged(by_rows.T, col_edges - first).T


def _averaged(values: Pixels | Numbers, edges: Numbers) -> Numbers:
    """Average the rows between each two edges. A pixel that is smaller than a row takes the one at its middle."""
    result = np.zeros((len(edges) - 1, values.shape[1]))
    if edges[1] - edges[0] <= 1:
        rows = np.floor((edges[:-1] + edges[1:]) / 2 + 1e-6).astype(np.intp)
        inside = (rows >= 0) & (rows < len(values))
        result[inside] = values[rows[inside]]
        return result
    bounds = np.floor(edges + 0.5 + 1e-6).astype(np.intp)
    clipped = bounds.clip(0, len(values))
    for pixel in np.flatnonzero(np.diff(clipped)):
        result[pixel] = values[clipped[pixel] : clipped[pixel + 1]].sum(axis=0, dtype=np.float32)
    result /= np.diff(bounds).clip(1)[:, None]
    return result


def solid(share: Numbers) -> Pixels:
    """Decide which pixels are walls: those that are mostly blocked, but a thin wall is kept and so is a thin aisle.

    Across the direction in which the picture changes most, a pixel that is more blocked than both its neighbours holds
    a wall, and one that is more open than both holds an aisle.
    """
    padded = np.pad(share, 1, mode="edge")
    above, below, left, right = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    down = np.maximum(abs(share - above), abs(share - below)) > np.maximum(abs(share - left), abs(share - right))
    before, after = np.where(down, above, left), np.where(down, below, right)
    wall = (share >= before) & (share > after)
    aisle = (share <= before) & (share < after) & (np.maximum(before, after) - share >= _LEAST_GAP)
    return np.where(share > _SOLID, ~aisle, wall)


def without_gaps(cells: Pixels, reach: int) -> Pixels:
    """Fill the gaps that are at most twice `reach` wide, by growing the obstacles and shrinking them again."""
    for _ in range(2 * bool(reach)):
        for _ in range(2):
            grown = cells.copy("K")
            for shift in range(1, reach + 1):
                grown[shift:] |= cells[:-shift]
                grown[:-shift] |= cells[shift:]
            cells = grown.T
        cells = ~cells
    return cells


def stroked(segments: Numbers, shape: tuple[int, int]) -> Pixels:
    """Draw straight lines, each given as its two ends in pixels. What lies outside the picture costs nothing."""
    pixels = np.zeros(shape, np.bool_)
    start, run = segments[:, 0], segments[:, 1] - segments[:, 0]
    slope = np.where(abs(run) < 1e-9, 1e-9, run)
    near, far = -start / slope, (np.array(shape) - start) / slope
    enters, leaves = np.minimum(near, far).max(axis=1).clip(0), np.maximum(near, far).min(axis=1).clip(None, 1)
    seen = enters <= leaves
    start, run = (start + run * enters[:, None])[seen], (run * (leaves - enters)[:, None])[seen]
    # From the middle of a pixel to the middle of another, a line has no doubled pixels.
    start, run = np.floor(start + 1e-6), np.floor(start + run + 1e-6) - np.floor(start + 1e-6)
    counts = abs(run).max(axis=1).astype(np.intp) + 1
    line = np.repeat(np.arange(len(counts)), counts)
    along = (np.arange(len(line)) - (np.cumsum(counts) - counts)[line]) / (counts - 1).clip(1)[line]
    points = np.floor(start[line] + run[line] * along[:, None] + 0.5).astype(np.intp)
    points = points[((points >= 0) & (points < shape)).all(axis=1)]
    pixels[points[:, 0], points[:, 1]] = True
    return pixels


def character_codes(pixels: Pixels, mosaic: Mosaic) -> NDArray[np.intp]:
    """Return for each character its index in the mosaic, which is 0 where it has no pixel."""
    codes = np.zeros((pixels.shape[0] // mosaic.rows, pixels.shape[1] // mosaic.cols), np.intp)
    for bit in range(mosaic.rows * mosaic.cols):
        row, col = divmod(bit, mosaic.cols)
        codes[pixels[row :: mosaic.rows, col :: mosaic.cols]] += 1 << bit
    return codes
