"""Grid approximation of one parameter: weigh each point by the density there, and standardise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from monitoring import limits
from monitoring.arrays import Floats, Seed, floats
from monitoring.inference.grid import Grid
from monitoring.samplers.chains import LogDensity, check_size, evaluate


@dataclass(frozen=True)
class GridDraws:
    draws: Floats
    posterior: Grid


def grid_posterior(log_density: LogDensity, points: ArrayLike) -> Grid:
    """The posterior on rising `points`. Each stands for the stretch around it, so they need not be even."""
    points = floats(points)
    if points.ndim != 1 or points.size < 2:
        raise ValueError(f"points has shape {points.shape}; it must be a list of at least 2 values.")
    limits.check_limit("grid points", points.size, limits.DRAWS)
    heights = evaluate(log_density, points)
    top = heights.max()
    if top == np.inf:
        raise ValueError(f"The density is infinite at {points[heights.argmax()]:g}; points must avoid it.")
    if top == -np.inf:
        raise ValueError("The density is zero at every point; the grid must be finer or lie elsewhere.")
    return Grid(points, np.exp(heights - top) * np.gradient(points))


def grid(log_density: LogDensity, points: ArrayLike, *, draws: int, rng: Seed = None) -> GridDraws:
    """Independent draws of the grid's points."""
    check_size("draws", draws)
    limits.check_limit("draws", draws, limits.DRAWS)
    posterior = grid_posterior(log_density, points)
    return GridDraws(
        np.random.default_rng(rng).choice(posterior.points, draws, p=posterior.masses), posterior
    )
