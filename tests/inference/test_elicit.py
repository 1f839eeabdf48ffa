import numpy as np
import pytest
from scipy import stats

from monitoring.inference import elicit


@pytest.mark.parametrize("mass", [0.2, 0.9, 0.999])
@pytest.mark.parametrize("ends", [(0.1, 0.4), (0.001, 0.999), (1e-6, 1e-5), (0.499, 0.501), (0.9, 0.9999)])
def test_an_interval_is_met(ends, mass):
    beta, gamma = elicit.beta_from_interval(*ends, mass), elicit.gamma_from_interval(*ends, mass)
    normal = elicit.normal_from_interval(*ends, mass)
    for prior in (
        stats.beta(beta.a, beta.b),
        stats.gamma(gamma.shape, scale=1 / gamma.rate),
        stats.norm(normal.location, normal.scale),
    ):
        assert prior.cdf(ends) == pytest.approx([(1 - mass) / 2, (1 + mass) / 2], abs=1e-7)


def test_a_mean_and_its_worth():
    beta, gamma = elicit.beta_from_mean(0.2, 10), elicit.gamma_from_mean(3, 2)
    assert (beta.a, beta.b, gamma.shape, gamma.rate) == pytest.approx((2, 8, 6, 2))
    assert elicit.normal_from_mean(1, 25, sd=10).scale == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda: elicit.beta_from_mean(1, 10),
        lambda: elicit.gamma_from_mean(1, 0),
        lambda: elicit.normal_from_mean(np.nan, 1),
        lambda: elicit.beta_from_interval(0.4, 0.1),
        lambda: elicit.beta_from_interval(0.5, 0.5 + 1e-12),
        lambda: elicit.gamma_from_interval(1, 1 + 1e-12),
        lambda: elicit.normal_from_interval(0, 1, 1),
    ],
)
def test_an_impossible_statement_is_refused(call):
    with pytest.raises(ValueError, match=r"\.$"):
        call()
