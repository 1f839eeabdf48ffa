"""Mixtures of hundreds of parts, which stand for a distribution that is not conjugate itself."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from monitoring.arrays import Floats, Integers, floats
from monitoring.inference.contrast_quantiles import solve
from monitoring.inference.distributions import Normal
from monitoring.inference.mixture import Family, Mixture, invert


@dataclass(frozen=True)
class LongMixture(Mixture[Family]):
    """Its distribution function is costly, so quantiles take secant steps before any bisection."""

    def quantile(self, p: ArrayLike) -> Floats:
        plain = Mixture(self.log_weights, self.parts)
        p, mean, sd = np.broadcast_arrays(floats(p), plain.mean, plain.sd)
        inside, points = (p > 0) & (p < 1), mean.copy()
        places = np.flatnonzero(inside)

        def cdf(members: Integers, y: Floats) -> Floats:
            if self.log_weights.ndim == 1:
                return plain.cdf(y)
            points.flat[places[members]] = y
            return plain.cdf(points).ravel()[places[members]]

        low = np.where(p > 0, self.support[1], self.support[0])
        high = low.copy()
        low[inside], high[inside] = solve(cdf, p[inside], mean[inside], sd[inside], self.support)
        return np.where(low < high, invert(plain, p, low, high), high) if (low < high).any() else high


@dataclass(frozen=True)
class HeavyTailed(LongMixture[Normal]):
    """Normals that stand for a t prior or its posterior. `freedom` is that of the tails: infinite with data.

    The parts have moments that the t lacks. As for the t, the mean is then NaN and the variance infinite.
    """

    freedom: Floats

    @property
    def mean(self) -> Floats:
        return np.where(self.freedom > 1, super().mean, np.nan)

    @property
    def variance(self) -> Floats:
        return np.where(self.freedom > 2, super().variance, np.inf)
