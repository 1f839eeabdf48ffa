"""A mixture's quantiles, judged by scipy.stats."""

import numpy as np
import pytest
from scipy import stats

from monitoring.inference.distributions import Beta, Gamma, Normal
from monitoring.inference.mixture import Mixture

CHANCES = np.array([1e-12, 1e-5, 0.025, 0.3, 0.5, 0.975, 1 - 1e-6])[:, None]
FAMILIES = {
    "beta": (Beta, stats.beta),
    "gamma": (Gamma, lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
    "normal": (lambda a, b: Normal(np.log(a), b), lambda a, b: stats.norm(np.log(a), b)),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("decades", [0.5, 3])
def test_each_quantile_is_within_rounding_of_its_chance(family, decades):
    rng = np.random.default_rng(4)
    parameters, weights = 10 ** rng.uniform(-decades, decades, (2, 200, 3)), rng.dirichlet([0.5] * 3, 200)
    ours, theirs = (build(*parameters) for build in FAMILIES[family])
    found = Mixture(np.log(weights), ours).quantile(CHANCES)
    margin = 1e-12 * np.abs(found) + 1e-300
    below, above = (
        (weights * theirs.cdf(x[..., None])).sum(axis=-1) for x in (found - margin, found + margin)
    )
    assert (below <= CHANCES * (1 + 1e-11)).all()
    assert (above >= CHANCES * (1 - 1e-11)).all()
