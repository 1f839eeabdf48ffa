"""Reference values are quadratures of the lecture's Example 5.5 and of the Cauchy-prior example."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

from monitoring.charts.lecture.draws import histogram_chart
from monitoring.charts.lecture.rejection_sampling import envelope_chart
from monitoring.inference.summary import summarize
from monitoring.lessons.rejection_sampling import (
    PROPOSALS,
    CauchyExample,
    log_two_humps,
    sample_two_humps,
    two_humps,
)

UNIFORM, WIDE, NORMAL = PROPOSALS.values()


@pytest.mark.parametrize(
    ("proposal", "least", "acceptance", "outside"),
    [
        (UNIFORM, 3.4336956, 1.1092321 / 3.5, 0.000855),
        (WIDE, 4.5782608, 1.1100689 / 4.7, 0.000102),
        (NORMAL, 2.2594994, 1.1101816 / 2.3, 0),
    ],
)
def test_example_5_5(proposal, least, acceptance, outside):
    result = sample_two_humps(proposal.distribution, proposals=200_000, bound=proposal.bound, seed=1)
    assert np.exp(result.envelope.log_constant) == pytest.approx(1.1101816340, abs=1e-10)
    assert np.exp(result.envelope.log_bound) == pytest.approx(least, abs=1e-7)
    assert result.envelope.outside == pytest.approx(outside, abs=5e-7)
    assert result.exact_acceptance == pytest.approx(acceptance, abs=3e-8)
    assert result.acceptance == pytest.approx(acceptance, abs=0.004)
    assert stats.kstest(result.draws, two_humps().cdf).pvalue > 0.001


def test_the_two_humps_have_their_closed_form_mean():
    # sin²(6 + θ) = (1 - cos(12 + 2θ)) / 2, and E[Z sin 2Z] = 2 / e² for a standard normal Z.
    assert two_humps().mean == pytest.approx(2 * np.sin(12) / (np.e**2 - np.cos(12)), abs=1e-9)


def test_the_cauchy_example():
    result, exact = CauchyExample().sample(proposals=400_000, seed=1), summarize(CauchyExample().posterior())
    assert result.log_bound == pytest.approx(0, abs=1e-12)
    assert result.exact_acceptance == pytest.approx(0.09418334, abs=1e-8)
    assert exact.mean == pytest.approx(0.80921593, abs=1e-8)
    assert exact.interval == pytest.approx((0.42105452, 1.19988388), abs=2e-7)
    assert result.draws.mean() == pytest.approx(0.80921593, abs=0.004)


def test_the_weight_is_the_likelihood_only_when_the_prior_proposes():
    example = CauchyExample()
    prior, *others = (example.weights(proposal) for proposal in example.proposals().values())
    assert prior.weight == pytest.approx(np.exp(-12.5 * (prior.theta - 0.847) ** 2))
    for other in others:
        assert other.bound == pytest.approx(other.weight.max())
        assert other.acceptance == pytest.approx(0.09418334 / other.bound)
        assert abs(other.bound - 1) > 0.05


def test_accepted_candidates_are_drawn_under_the_target():
    result = sample_two_humps(NORMAL.distribution, proposals=1000, bound=3.0, seed=1)
    points = envelope_chart(result, log_two_humps, NORMAL.distribution, window=(-4, 4)).data["candidates"]
    height = np.exp(-(points.x**2) / 2) * np.sin(6 + points.x) ** 2
    assert ((points.y < height) == (points.series == "Accepted")).all()


def test_five_million_candidates_need_little_memory_and_reach_the_chart_as_bins():
    tracemalloc.start()
    draws = sample_two_humps(NORMAL.distribution, proposals=5_000_000, bound=2.3, seed=1).draws
    summarize(draws)
    bins = histogram_chart(draws, two_humps(), x_title="θ", window=(-7, 7)).data["bins"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6
    assert len(bins) <= 100
    assert bins.y @ (bins.end - bins.x) == pytest.approx(1)
