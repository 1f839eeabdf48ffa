import numpy as np
import pytest
from scipy import special, stats

from monitoring import limits
from monitoring.inference.distributions import Beta, Gamma, Normal, StudentT
from monitoring.samplers.envelope import least_envelope
from monitoring.samplers.rejection import rejection

CAUCHY = StudentT(1, 0, 1)


@pytest.mark.parametrize("seed", range(20))
def test_the_least_bound_of_a_normal_under_a_wider_one_has_a_closed_form(seed):
    rng = np.random.default_rng(seed)
    width = 10 ** rng.uniform(-4, 4)
    mean, sd, level = width * rng.normal(0, 2), width * 10 ** rng.uniform(-6, -0.1), rng.uniform(-5000, 5000)
    envelope = least_envelope(lambda x: level + Normal(mean, sd).logpdf(x), Normal(0, width))
    expected = level + np.log(width / sd) + mean**2 / (2 * (width**2 - sd**2))
    assert envelope.log_bound == pytest.approx(expected, abs=1e-8)
    assert envelope.log_constant == pytest.approx(level, abs=1e-8)


@pytest.mark.parametrize(
    ("target", "proposal", "bound"),
    [
        (Normal(0, 1), CAUCHY, np.sqrt(2 * np.pi / np.e)),
        (Normal(3, 2), Normal(3, 2), 1),
        (StudentT(1, 0, 2), CAUCHY, 2),
        (Beta(1, 5), Beta(1, 1), 5),
        (Beta(0.5, 3), Beta(0.5, 1), 2 / special.beta(0.5, 3)),
        (Gamma(2, 1), Gamma(1, 0.5), 4 / np.e),
    ],
    ids=["lighter tails", "identical", "at infinity", "on the edge", "at a shared pole", "half line"],
)
def test_the_least_bound_is_found_wherever_it_lies(target, proposal, bound):
    assert np.exp(least_envelope(target.logpdf, proposal).log_bound) == pytest.approx(bound, rel=1e-9)


@pytest.mark.parametrize(
    ("target", "proposal"),
    [
        (CAUCHY, Normal(0, 100)),
        (Normal(0.1, 1), Normal(0, 1)),
        (StudentT(2, 0, 1), StudentT(3, 0, 5)),
        (Beta(0.9, 2), Beta(1, 1)),
        (Gamma(2, 1), Gamma(3, 0.5)),
    ],
)
def test_a_proposal_that_no_multiple_can_save_is_refused(target, proposal):
    with pytest.raises(ValueError, match="without bound"):
        rejection(target.logpdf, proposal, proposals=10)


def test_a_bound_that_is_too_small_is_refused_with_the_least_one():
    with pytest.raises(ValueError, match=r"at least 1\.5203469"):
        rejection(Normal(0, 1).logpdf, CAUCHY, proposals=10, bound=1.52)


def test_a_spike_that_the_search_misses_is_caught_while_sampling():
    with pytest.raises(ValueError, match="rises above the envelope"):
        rejection(lambda x: np.where(abs(x - 0.80003) < 2e-5, 1.0, 0.0), Beta(1, 1), proposals=10**6, rng=1)


def test_mass_outside_the_proposal_is_reported_and_left_out_of_the_acceptance():
    result = rejection(Normal(0.3, 0.4).logpdf, Beta(1, 1), proposals=100_000, rng=1)
    outside = stats.norm.cdf(0, 0.3, 0.4) + stats.norm.sf(1, 0.3, 0.4)
    assert result.envelope.outside == pytest.approx(outside, rel=1e-9)
    assert result.exact_acceptance == pytest.approx((1 - outside) / stats.norm.pdf(0, 0, 0.4), rel=1e-9)
    assert result.acceptance == pytest.approx(result.exact_acceptance, abs=0.005)


def test_no_draw_falls_outside_the_stated_support():
    draws = rejection(lambda x: -x, CAUCHY, proposals=50_000, support=(0, np.inf), rng=1).draws
    assert stats.kstest(draws, "expon").pvalue > 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"proposals": limits.DRAWS + 1}, "limit of 10,000,000"),
        ({"proposals": 0}, "proposals is 0"),
        ({"proposals": 10, "bound": np.nan}, "bound is nan"),
        ({"proposals": 10, "support": (2, 3)}, "must overlap"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        rejection(Normal(0, 1).logpdf, Beta(1, 1), **options)
