"""A frozen scipy.stats distribution as one of ours. It needs no import of scipy.stats."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Distribution


@dataclass(frozen=True)
class Frozen(Distribution):
    frozen: Any

    def __post_init__(self) -> None:
        if not hasattr(self.frozen, "logpdf"):
            raise ValueError(
                "This scipy.stats distribution is discrete: give its points and masses as a Grid."
            )

    @property
    def support(self) -> tuple[float, float]:
        low, high = self.frozen.support()
        return float(low), float(high)

    @property
    def mean(self) -> Floats:
        return floats(self.frozen.mean())

    @property
    def variance(self) -> Floats:
        return floats(self.frozen.var())

    def logpdf(self, x: ArrayLike) -> Floats:
        return floats(self.frozen.logpdf(x))

    def cdf(self, x: ArrayLike) -> Floats:
        return floats(self.frozen.cdf(x))

    def sf(self, x: ArrayLike) -> Floats:
        return floats(self.frozen.sf(x))

    def quantile(self, p: ArrayLike) -> Floats:
        return floats(self.frozen.ppf(p))
