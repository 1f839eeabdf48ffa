import numpy as np
import pytest
from scipy import special, stats

from monitoring.inference.distributions import Beta, Gamma, Normal
from monitoring.inference.mixture import Mixture
from monitoring.inference.summary import summarize
from monitoring.inference.transformed import Transformed

EXP = np.exp, np.log, lambda y: -np.log(y)
RECIPROCAL = np.reciprocal, np.reciprocal, lambda y: -2 * np.log(y)
ODDS = lambda p: p / (1 - p), lambda y: y / (1 + y), lambda y: -2 * np.log1p(y)
LOGIT = special.logit, special.expit, lambda y: special.log_expit(y) + special.log_expit(-y)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Transformed(Normal(0.3, 0.8), *EXP), stats.lognorm(0.8, scale=np.exp(0.3))),
        (Transformed(Beta(1, 1), *EXP), stats.loguniform(1, np.e)),
        (Transformed(Gamma(3.5, 2), *RECIPROCAL), stats.invgamma(3.5, scale=2)),
        (Transformed(Beta(2, 5), *ODDS), stats.betaprime(2, 5)),
        (Transformed(Beta(1, 1), *ODDS), stats.betaprime(1, 1)),
        (Transformed(Beta(3, 1.5), *ODDS), stats.betaprime(3, 1.5)),
        (Transformed(Beta(1, 1), *LOGIT), stats.logistic()),
        (Transformed(Beta(0.5, 0.5), *LOGIT), stats.hypsecant(scale=2)),
    ],
)
def test_against_named_distributions(ours, theirs):
    p = np.array([0.001, 0.2, 0.5, 0.9, 0.999])
    x = np.append(theirs.ppf(p), -1)
    assert ours.support == pytest.approx(theirs.support())
    assert ours.quantile(p) == pytest.approx(x[:-1])
    for method in "pdf", "cdf", "sf":
        assert getattr(ours, method)(x) == pytest.approx(getattr(theirs, method)(x))
    assert (ours.mean, ours.variance) == pytest.approx((theirs.mean(), theirs.var()), rel=1e-5, abs=1e-6)
    assert np.array(summarize(ours).hpd) == pytest.approx(np.array(summarize(theirs).hpd), abs=1e-6)


def test_the_mean_of_a_separated_mixture():
    base = Mixture(np.log([0.3, 0.7]), Normal(np.array([-2.0, 2.0]), np.array([0.01, 0.01])))
    assert Transformed(base, *EXP).mean == pytest.approx((0.3 * np.exp(-2) + 0.7 * np.exp(2)) * np.exp(5e-5))
