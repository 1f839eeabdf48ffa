import numpy as np
import pytest
from scipy import stats

from monitoring.lessons.correlated_normal import CorrelatedNormal
from monitoring.lessons.gibbs_sampler import (
    SURVIVAL,
    NormalExample,
    efficiency,
    with_and_without_blocking,
    zigzag,
)
from monitoring.samplers.diagnostics import diagnose


def test_the_target_is_a_bivariate_normal():
    target, reference = CorrelatedNormal(0.8), stats.multivariate_normal(cov=[[1, 0.8], [0.8, 1]])
    points = np.random.default_rng(1).normal(size=(9, 2))
    assert target.log_density(points) == pytest.approx(reference.logpdf(points) - reference.logpdf([0, 0]))
    assert -2 * target.log_density(target.contours()[1]) == pytest.approx(stats.chi2.ppf(0.95, 2))


def test_the_zigzag_moves_one_parameter_at_a_time():
    moved = np.diff(zigzag(CorrelatedNormal(0.6), sweeps=10, seed=1), axis=0) != 0
    assert moved.tolist() == [[True, False], [False, True]] * 10


@pytest.mark.parametrize("correlation", [0, 0.6, 0.9])
def test_blocking_restores_what_correlation_costs(correlation):
    target = CorrelatedNormal(correlation)
    single, blocked = with_and_without_blocking(target, seed=1).values()
    assert diagnose(single).bulk_effective_draws / single.size == pytest.approx(efficiency(target), rel=0.2)
    assert diagnose(blocked).bulk_effective_draws / blocked.size == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize("example", [NormalExample(10, 135, 15, 1), NormalExample(2, 80, 1, 50)])
def test_gibbs_finds_both_marginals_of_the_normal_gamma(example):
    draws = example.sample(draws=100_000, seed=1).draws[:, ::4].reshape(-1, 2)
    mean, precision = example.exact()
    assert stats.kstest(draws[:, 0], mean.cdf).pvalue > 0.01
    assert stats.kstest(draws[:, 1], precision.cdf).pvalue > 0.01
    assert stats.kstest(draws[:, 0], stats.norm(mean.mean, mean.sd).cdf).pvalue < 0.01


def test_a_metropolis_step_finds_the_weibull_shape_of_a_two_way_grid():
    shape, rate = np.meshgrid(np.linspace(0.2, 4, 200), np.linspace(0.05, 3, 200), indexing="ij")
    likelihood = stats.weibull_min.pdf(SURVIVAL.times[:, None, None], shape, scale=rate ** (-1 / shape)).prod(
        axis=0
    )
    mean = np.average(shape, weights=likelihood * stats.gamma.pdf(shape, 2) * stats.expon.pdf(rate))
    assert SURVIVAL.exact_shape().mean == pytest.approx(mean, abs=1e-6)
    draws = SURVIVAL.sample(0.6, draws=60_000, seed=1).draws[..., 0]
    assert abs(draws.mean() - mean) < 3 * diagnose(draws).monte_carlo_error
