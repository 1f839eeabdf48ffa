"""The answer that a sampler is checked against where no formula exists: quadrature of its target."""

import numpy as np
from numpy.typing import ArrayLike

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Distribution
from monitoring.samplers.chains import LogDensity, evaluate

CELLS = 10_000


class Integrated(Distribution):
    """A smooth density that is known up to a constant, and is negligible outside `low` to `high`."""

    def __init__(self, log_density: LogDensity, low: float, high: float) -> None:
        self._log_density = log_density
        self._edges, width = np.linspace(low, high, CELLS + 1, retstep=True)
        self._middles = self._edges[:-1] + width / 2
        heights = evaluate(log_density, self._middles)
        weights = np.exp(heights - heights.max())
        self._log_area = heights.max() + np.log(weights.sum() * width)
        self._masses = weights / weights.sum()
        self._below = np.concatenate([[0], np.cumsum(self._masses)])

    @property
    def support(self) -> tuple[float, float]:
        return float(self._edges[0]), float(self._edges[-1])

    @property
    def mean(self) -> Floats:
        return floats(self._masses @ self._middles)

    @property
    def variance(self) -> Floats:
        return floats(self._masses @ (self._middles - self.mean) ** 2)

    def logpdf(self, x: ArrayLike) -> Floats:
        return floats(evaluate(self._log_density, floats(x).ravel()).reshape(np.shape(x)) - self._log_area)

    def cdf(self, x: ArrayLike) -> Floats:
        return floats(np.interp(floats(x), self._edges, self._below))

    def quantile(self, p: ArrayLike) -> Floats:
        return floats(np.interp(floats(p), self._below, self._edges))
