"""Quadrature for functions that are sharp near a few points and smooth far from them."""

import numpy as np

from monitoring.arrays import Floats, floats
from monitoring.exact.gaussian_step import legendre


def graded(centres: Floats, width: float | Floats, reach: float, ratio: float = 2.0) -> Floats:
    """Panel edges that start `width` from each centre and move out by `ratio` until they pass `reach`."""
    steps = ratio ** np.arange(max(np.ceil(np.log(reach / np.min(width)) / np.log(ratio)), 0) + 1)
    offsets = np.multiply.outer(width, np.concatenate([-steps, [0], steps]))
    return floats(centres[:, None] + offsets).ravel()


def panels(edges: Floats) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights, a row for each gap between ascending edges."""
    (nodes, weights), widths = legendre(20), np.diff(edges)[:, None]
    return edges[:-1, None] + widths * nodes, widths * weights
