"""A weighted mixture of distributions from one family."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Distribution, Shape

Family = TypeVar("Family", bound=Distribution, covariant=True)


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

    def average(self, by_part: Floats) -> Floats:
        """The weighted average of a quantity that is given for each part."""
        if self.log_weights.shape[-1] == 1:
            return floats(by_part[..., 0])
        return floats(np.einsum("...i,...i", self.weights, by_part))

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
        log_weights = special.log_softmax(self.log_weights, axis=-1)
        return floats(np.logaddexp.reduce(log_weights + self.parts.logpdf(floats(x)[..., None]), axis=-1))

    def cdf(self, x: ArrayLike) -> Floats:
        return self.average(self.parts.cdf(floats(x)[..., None]))

    def sf(self, x: ArrayLike) -> Floats:
        return self.average(self.parts.sf(floats(x)[..., None]))

    def quantile(self, p: ArrayLike) -> Floats:
        by_part = self.parts.quantile(floats(p)[..., None])
        if self.log_weights.shape[-1] == 1:
            return by_part[..., 0]
        return invert(self, p, by_part.min(axis=-1), by_part.max(axis=-1))

    def sample(self, size: Shape, *, rng: np.random.Generator) -> Floats:
        shape = size if isinstance(size, tuple) else (size,)
        part = (rng.random((*shape, 1)) > np.cumsum(self.weights, axis=-1)[..., :-1]).sum(axis=-1)
        draws = self.parts.sample((*shape, self.log_weights.shape[-1]), rng=rng)
        return np.take_along_axis(draws, part[..., None], axis=-1)[..., 0]


def invert(distribution: Distribution, p: ArrayLike, low: Floats, high: Floats) -> Floats:
    """The quantile that lies between `low` and `high`, to the last digit.

    It bisects the floats in their order as integers, so a quantile of 1e-200 costs no more than 0.3.
    """
    first, last = np.broadcast_arrays(_rank(floats(low).view(np.int64)), _rank(floats(high).view(np.int64)))
    for _ in range(64):
        middle = (first >> 1) + (last >> 1) + (first & last & 1)
        short = distribution.cdf(_rank(middle).view(np.float64)) < floats(p)
        first, last = np.where(short, middle, first), np.where(short, last, middle)
        if (last <= first + 1).all():
            break
    return _rank(last).view(np.float64)


def _rank(bits: ArrayLike) -> np.typing.NDArray[np.int64]:
    """Map a float's bits to an integer that rises with it. The map is its own inverse."""
    bits = np.asarray(bits, dtype=np.int64)
    return np.asarray(bits ^ ((bits >> 63) & np.iinfo(np.int64).max))
