"""Topic 6: what a model says about data, and checks of that against sense and against the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from monitoring.arrays import Floats, floats
from monitoring.inference.conjugate import PoissonGamma
from monitoring.inference.distributions import Distribution
from monitoring.inference.grid import Grid
from monitoring.inference.mesh import Interval

Feature = Callable[[Floats], Floats]

# Each maps data sets, one a row, to a number.
FEATURES: dict[str, Feature] = {
    "Standard deviation": lambda counts: counts.std(axis=-1, ddof=1),
    "Number of zeros": lambda counts: floats((counts == 0).sum(axis=-1)),
    "Largest count": lambda counts: counts.max(axis=-1),
    "Mean": lambda counts: counts.mean(axis=-1),
}


def tally(counts: Floats) -> Grid:
    """The share of the draws at each whole number."""
    shares = np.bincount(counts.astype(np.int64).ravel())
    return Grid(np.arange(shares.size), shares)


def largest_gap(draws: Floats, exact: Distribution | Grid) -> float:
    """How far the draws' cumulative probabilities stray from the exact ones, at 999 quantiles."""
    x = np.unique(exact.quantile(np.arange(1, 1000) / 1000))
    seen = np.searchsorted(np.sort(draws), x, side="right") / draws.size
    return float(np.abs(seen - exact.cdf(x)).max())


def body(distribution: Distribution) -> Interval:
    """A range for a histogram that a heavy tail does not stretch."""
    first, lower, upper, last = distribution.quantile([0.002, 0.25, 0.75, 0.998]).tolist()
    reach = 4 * (upper - lower)
    return max(first, lower - reach), min(last, upper + reach)


@dataclass(frozen=True)
class PosteriorCheck:
    """`at_least` and `at_most` are the shares of replicates as large and as small as the observed value."""

    observed: float
    replicated: Floats
    at_least: float
    at_most: float

    @property
    def misfit(self) -> bool:
        return min(self.at_least, self.at_most) < 0.025


def posterior_check(
    prior: PoissonGamma, counts: Floats, feature: Feature, *, replicates: int, rng: np.random.Generator
) -> PosteriorCheck:
    """Compare the counts with data sets of their size from the fitted Poisson model."""
    if counts.size < 2:
        raise ValueError(f"A check needs at least 2 counts, but there are {counts.size}.")
    replicated = feature(prior.observe(counts).simulate(replicates, counts.size, rng=rng))
    observed = float(feature(counts))
    # The same counts in another order can differ in the last digit, and are a tie.
    tie = np.isclose(replicated, observed, rtol=1e-12, atol=0)
    at_least, at_most = np.mean(tie | (replicated > observed)), np.mean(tie | (replicated < observed))
    return PosteriorCheck(observed, replicated, float(at_least), float(at_most))
