"""Topic 10: a test of θ = ½ against a spike-and-slab prior. Arguments may be arrays, which broadcast."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring.arrays import Floats, floats

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(64)


def log_bayes_factor(boys: ArrayLike, births: ArrayLike, width: ArrayLike) -> Floats:
    """log P(x | H0) / P(x | H1), where H1 spreads θ evenly over a slab of this width around ½.

    Quadrature on each side of the likelihood's peak within the slab. A difference of beta cdfs would
    underflow for data far outside it.
    """
    x, n, half = (floats(value)[..., None, None] for value in (boys, births, floats(width) / 2))
    share = x / n
    peak = np.clip(share, 0.5 - half, 0.5 + half)
    variance = peak * (1 - peak) + 1 / n
    reach = 40 / np.maximum(np.sqrt(n / variance), n * np.abs(share - peak) / variance)
    span = np.clip(peak + reach * [[-1], [1]], 0.5 - half, 0.5 + half) - peak
    tilt = np.clip(2 * (peak + span * (1 + _NODES) / 2) - 1, -1 + 1e-16, 1 - 1e-16)
    log_ratio = x * np.log1p(tilt) + (n - x) * np.log1p(-tilt)
    return -floats(special.logsumexp(log_ratio, b=np.abs(span) * _WEIGHTS / (4 * half), axis=(-2, -1)))


def null_probability(boys: ArrayLike, births: ArrayLike, width: ArrayLike, spike: ArrayLike) -> Floats:
    """P(H0 | x), where the spike at ½ has this prior weight."""
    return floats(special.expit(special.logit(floats(spike)) + log_bayes_factor(boys, births, width)))


def count_chances(boys: ArrayLike, births: int, width: float) -> tuple[Floats, Floats]:
    """P(x | H0) and P(x | H1)."""
    x = floats(boys)
    null = -np.log1p(births) - special.betaln(x + 1, births - x + 1) - births * np.log(2)
    return np.exp(null), np.exp(null - log_bayes_factor(x, births, width))


@dataclass(frozen=True)
class Births:
    boys: int
    girls: int

    def __post_init__(self) -> None:
        if self.n == 0:
            raise ValueError("There are no births: give at least one boy or girl.")

    @property
    def n(self) -> int:
        return self.boys + self.girls

    @property
    def z(self) -> float:
        return float((self.boys - self.girls) / np.sqrt(self.n))

    @property
    def normal_p(self) -> float:
        return float(2 * special.ndtr(-abs(self.z)))

    @property
    def exact_p(self) -> float:
        """Two-sided, from the binomial."""
        fewer, more = sorted((self.boys, self.girls))
        return min(1.0, 2 * float(special.betainc(more, fewer + 1, 0.5)))

    def nearby_counts(self) -> Floats:
        """Counts of boys that take in H0's range and the count that was seen."""
        reach, middle = 2 * np.sqrt(self.n), self.n / 2
        low = max(min(middle - reach, self.boys - reach / 4), 0)
        high = min(max(middle + reach, self.boys + reach / 4), self.n)
        counts = np.concatenate(
            [np.linspace(low, high, 120), np.linspace(middle - reach, middle + reach, 80)]
        )
        return np.unique(np.round(np.clip(counts, 0, self.n)))

    def at_the_same_z(self) -> tuple[Floats, Floats]:
        """Other numbers of births, and the number of boys (not always whole) that gives each this z."""
        sizes = np.geomspace(max(min(10, self.n), self.z**2), 1e9, 120)
        return sizes, np.clip((sizes + self.z * np.sqrt(sizes)) / 2, 0, sizes)
