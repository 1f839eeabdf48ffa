"""Positive distributions whose upper tail falls as a power. Their parameters are single numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Distribution, Shape


class PowerTailed(Distribution):
    """Only the moments below the tail's power are finite."""

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, np.inf


@dataclass(frozen=True)
class InverseGamma(PowerTailed):
    """1 / θ is Gamma(shape, rate = scale)."""

    shape: float
    scale: float

    @property
    def mean(self) -> Floats:
        return floats(self.scale / (self.shape - 1) if self.shape > 1 else np.inf)

    @property
    def variance(self) -> Floats:
        return floats(self.mean**2 / (self.shape - 2) if self.shape > 2 else np.inf)

    def _scaled_reciprocal(self, x: ArrayLike) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            return floats(self.scale / np.abs(np.maximum(x, 0.0)))

    def logpdf(self, x: ArrayLike) -> Floats:
        z = np.minimum(self._scaled_reciprocal(x), 1e300)
        kernel = special.xlogy(self.shape + 1, z) - z - special.gammaln(self.shape) - np.log(self.scale)
        return np.where(floats(x) > 0, kernel, -np.inf)

    def cdf(self, x: ArrayLike) -> Floats:
        return floats(special.gammaincc(self.shape, self._scaled_reciprocal(x)))

    def sf(self, x: ArrayLike) -> Floats:
        return floats(special.gammainc(self.shape, self._scaled_reciprocal(x)))

    def quantile(self, p: ArrayLike) -> Floats:
        return self._scaled_reciprocal(special.gammainccinv(self.shape, floats(p)))

    def sample(self, size: Shape, *, rng: np.random.Generator) -> Floats:
        return self._scaled_reciprocal(rng.standard_gamma(self.shape, size))


@dataclass(frozen=True)
class Pareto(PowerTailed):
    shape: float
    minimum: float

    @property
    def support(self) -> tuple[float, float]:
        return self.minimum, np.inf

    @property
    def mean(self) -> Floats:
        return floats(self.minimum * self.shape / (self.shape - 1) if self.shape > 1 else np.inf)

    @property
    def variance(self) -> Floats:
        return floats(self.mean**2 / (self.shape * (self.shape - 2)) if self.shape > 2 else np.inf)

    def _log_ratio(self, x: ArrayLike) -> Floats:
        return floats(np.log(np.maximum(floats(x), self.minimum)) - np.log(self.minimum))

    def logpdf(self, x: ArrayLike) -> Floats:
        kernel = np.log(self.shape / self.minimum) - (self.shape + 1) * self._log_ratio(x)
        return np.where(floats(x) >= self.minimum, kernel, -np.inf)

    def cdf(self, x: ArrayLike) -> Floats:
        return -np.expm1(-self.shape * self._log_ratio(x))

    def sf(self, x: ArrayLike) -> Floats:
        return np.exp(-self.shape * self._log_ratio(x))

    def quantile(self, p: ArrayLike) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            return floats(self.minimum * (1 - floats(p)) ** (-1 / self.shape))


@dataclass(frozen=True)
class UniformBelowPareto(PowerTailed):
    """Uniform on (0, θ) where θ is Pareto: flat up to the Pareto's minimum, and a Pareto beyond it."""

    bound: Pareto

    @property
    def _beyond(self) -> float:
        return 1 / (self.bound.shape + 1)

    @property
    def mean(self) -> Floats:
        return self.bound.mean / 2

    @property
    def variance(self) -> Floats:
        return self.bound.variance / 3 + self.bound.mean**2 / 12

    def logpdf(self, x: ArrayLike) -> Floats:
        kernel = self.bound.logpdf(np.maximum(x, self.bound.minimum)) + np.log(self._beyond)
        return np.where(floats(x) >= 0, kernel, -np.inf)

    def cdf(self, x: ArrayLike) -> Floats:
        flat = np.clip(floats(x) / self.bound.minimum, 0, 1)
        return (1 - self._beyond) * flat + self._beyond * self.bound.cdf(x)

    def quantile(self, p: ArrayLike) -> Floats:
        within = np.minimum(floats(p) / (1 - self._beyond), 1)
        return floats(within * self.bound.quantile(np.maximum(1 - (1 - floats(p)) / self._beyond, 0)))


@dataclass(frozen=True)
class Burr(PowerTailed):
    """P(X > x) = (1 + x^power / scale)^-shape: a Weibull whose scale^power is an inverse gamma."""

    power: float
    shape: float
    scale: float

    def _moment(self, order: int) -> Floats:
        ratio = order / self.power
        if ratio >= self.shape:
            return floats(np.inf)
        log_moment = ratio * np.log(self.scale) + special.betaln(self.shape - ratio, 1 + ratio)
        return floats(self.shape * np.exp(log_moment))

    @property
    def mean(self) -> Floats:
        return self._moment(1)

    @property
    def variance(self) -> Floats:
        second = self._moment(2)
        return second - self.mean**2 if second < np.inf else second

    def _log_base(self, x: ArrayLike) -> Floats:
        return floats(np.logaddexp(0, special.xlogy(self.power, np.maximum(x, 0.0)) - np.log(self.scale)))

    def logpdf(self, x: ArrayLike) -> Floats:
        inside = np.clip(floats(x), 0, np.finfo(float).max)
        kernel = special.xlogy(self.power - 1, inside) - (self.shape + 1) * self._log_base(inside)
        return np.where(inside == x, kernel + np.log(self.shape * self.power / self.scale), -np.inf)

    def cdf(self, x: ArrayLike) -> Floats:
        return -np.expm1(-self.shape * self._log_base(x))

    def sf(self, x: ArrayLike) -> Floats:
        return np.exp(-self.shape * self._log_base(x))

    def quantile(self, p: ArrayLike) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            return floats((self.scale * np.expm1(-np.log1p(-floats(p)) / self.shape)) ** (1 / self.power))
