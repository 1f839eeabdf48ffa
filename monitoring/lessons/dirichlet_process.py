"""A prior on a whole distribution function: the Dirichlet process around a standard normal."""

from dataclasses import dataclass

import numpy as np

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Normal
from monitoring.inference.mixture import Mixture

BASE = Normal(0, 1)
TRUTH = Mixture(np.log([0.5, 0.5]), Normal(floats([-1.5, 1.5]), floats([0.4, 0.4])))
POINTS = np.linspace(-3.5, 3.5, 141)


@dataclass(frozen=True)
class RandomDistributions:
    """Distribution functions at POINTS: posterior `draws`, a row each, and their exact `mean`."""

    draws: Floats
    mean: Floats
    weight_on_data: float


def posterior_distributions(concentration: float, n: int, *, draws: int, seed: int) -> RandomDistributions:
    """On any partition the masses are Dirichlet: the base's, times the concentration, plus the counts."""
    data_rng, rng = np.random.default_rng(seed).spawn(2)
    # By the quantile, so that a larger n adds to the same data.
    data = TRUTH.quantile(data_rng.random(n)) if n else np.empty(0)
    counts = np.bincount(np.searchsorted(POINTS, data), minlength=len(POINTS) + 1)
    shapes = concentration * np.diff(BASE.cdf(POINTS), prepend=0, append=1) + counts
    functions = np.cumsum(rng.dirichlet(shapes, draws), axis=1)[:, :-1]
    return RandomDistributions(functions, np.cumsum(shapes)[:-1] / shapes.sum(), n / (concentration + n))


def expected_clusters(concentration: float, n: int) -> Floats:
    """The prior mean number of distinct values among the first 1, 2, ..., n draws."""
    return np.cumsum(concentration / (concentration + np.arange(n)))
