"""A weighted mixture of distributions from one family."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Distribution, Shape
from monitoring.inference.inversion import halfway, invert

Family = TypeVar("Family", bound=Distribution, covariant=True)
_NEWTON_STEPS = 16


@dataclass(frozen=True)
class Mixture(Distribution, Generic[Family]):
    """The parts lie along the last axis of `parts`' parameters; earlier axes are a batch.

    `log_weights` need not be normalised: an update adds each part's log marginal likelihood.

    >>> Mixture(np.log([0.5, 0.5]), Beta(np.array([2.0, 9.0]), np.array([9.0, 2.0]))).mean
    0.5
    """

    log_weights: Floats
    parts: Family

    @cached_property
    def weights(self) -> Floats:
        if self.log_weights.shape[-1] == 1:
            return np.ones_like(self.log_weights)
        scaled = np.exp(self.log_weights - self.log_weights.max(axis=-1, keepdims=True))
        return floats(scaled / scaled.sum(axis=-1, keepdims=True))

    @cached_property
    def log_shares(self) -> Floats:
        """The logarithms of `weights`, which may themselves underflow."""
        return floats(special.log_softmax(self.log_weights, axis=-1))

    def average(self, by_part: Floats) -> Floats:
        """The weighted average of a quantity that is given for each part; one mixture gives a float."""
        if self.log_weights.shape[-1] == 1:
            return floats(by_part[..., 0])[()]
        return floats(np.einsum("...i,...i", self.weights, by_part))[()]

    def chance(self, by_part: Floats) -> Floats:
        """The `average` of probabilities, which the weights' rounding must not take past 1."""
        mean = self.average(by_part)
        return mean if self.log_weights.shape[-1] == 1 else np.minimum(mean, 1.0)

    @property
    def support(self) -> tuple[float, float]:
        return self.parts.support

    @property
    def mean(self) -> Floats:
        return self.average(self.parts.mean)

    @property
    def variance(self) -> Floats:
        return self.average(self.parts.variance + (self.parts.mean - self.mean[..., None]) ** 2)

    def logpdf(self, x: ArrayLike) -> Floats:
        return floats(np.logaddexp.reduce(self.log_shares + self.parts.logpdf(floats(x)[..., None]), axis=-1))

    def cdf(self, x: ArrayLike) -> Floats:
        return self.chance(self.parts.cdf(floats(x)[..., None]))

    def sf(self, x: ArrayLike) -> Floats:
        return self.chance(self.parts.sf(floats(x)[..., None]))

    def quantile(self, p: ArrayLike) -> Floats:
        by_part = self.parts.quantile(floats(p)[..., None])
        if self.log_weights.shape[-1] == 1:
            return by_part[..., 0]
        with np.errstate(all="ignore"):
            bracket = self._newton(
                floats(p), self.average(by_part), by_part.min(axis=-1), by_part.max(axis=-1)
            )
        return invert(self.cdf, p, *bracket)

    def _newton(self, p: Floats, x: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Narrow the bracket, as a rule to a point, by Newton's steps on the nearly straight probit."""
        goal, tolerance = special.ndtri(p), 1e-9 * np.minimum(p, 1 - p) + 4e-16 * p
        for _ in range(_NEWTON_STEPS):
            x = np.where((low <= x) & (x <= high), x, halfway(low, high))
            cdf, density = self.cdf(x), self.average(np.exp(self.parts.logpdf(x[..., None])))
            probit = special.ndtri(cdf)
            step = (goal - probit) * np.exp(-(probit**2) / 2) / np.sqrt(2 * np.pi) / density
            # The error left after a step is of the order of its square.
            found = (np.abs(cdf - p) <= tolerance) & (np.abs(step) <= 1e-10 * np.abs(x))
            low, high, x = np.where(cdf < p, x, low), np.where(cdf < p, high, x), x + step
            answer = np.clip(x, low, high)
            low, high = np.where(found, answer, low), np.where(found, answer, high)
            if (low == high).all():
                break
        return low, high

    def sample(self, size: Shape, *, rng: np.random.Generator) -> Floats:
        shape = size if isinstance(size, tuple) else (size,)
        part = (rng.random((*shape, 1)) > np.cumsum(self.weights, axis=-1)[..., :-1]).sum(axis=-1)
        draws = self.parts.sample((*shape, self.log_weights.shape[-1]), rng=rng)
        return np.take_along_axis(draws, part[..., None], axis=-1)[..., 0]
