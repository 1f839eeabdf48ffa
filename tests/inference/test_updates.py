from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

from monitoring.inference.distributions import Beta, Gamma, Normal, StudentT
from monitoring.inference.mixture import Mixture
from monitoring.inference.summary import summarize
from monitoring.inference.updates import as_normal_mixture, update_beta, update_gamma, update_normal

HALVES = np.log([0.5, 0.5])
COIN = Mixture(HALVES, Beta(np.array([2.0, 9]), np.array([9.0, 2])))
RATES = Mixture(np.log([0.3, 0.7]), Gamma(np.array([2.0, 30]), np.array([1.0, 5])))
MEANS = Mixture(np.log([0.3, 0.7]), Normal(np.array([0.0, 2]), np.array([0.2, 3])))


@pytest.mark.parametrize(
    ("tosses", "weight", "mean", "above_half"),
    [
        ("H", 0.81818182, 0.72727273, 0.81933594),
        ("HHT", 0.76923077, 0.67032967, 0.77124023),
        ("HHTH", 0.90163934, 0.75409836, 0.90463707),
        ("HT", 0.5, 0.5, 0.5),
        ("TH", 0.5, 0.5, 0.5),
        ("HTTTHTHTHH", 0.5, 0.5, 0.5),
    ],
)
def test_the_lectures_coin(tosses, weight, mean, above_half):
    posterior = COIN
    for toss in tosses:
        posterior = update_beta(posterior, toss == "H", 1)
    found = posterior.weights[1], posterior.mean, posterior.sf(0.5)
    assert found == pytest.approx((weight, mean, above_half), abs=1e-8)


def test_the_weights_update_too():
    prior = Mixture(HALVES, Beta(np.array([0.6, 2]), np.array([0.4, 4])))
    assert update_beta(prior, 16, 23).sf(0.6) == pytest.approx(0.740650, abs=1e-6)


def test_a_part_of_weight_zero_changes_nothing():
    prior = Mixture(np.array([0, -np.inf]), Normal(np.array([0.2, 0]), np.array([0.1, 1.5])))
    summary = summarize(update_normal(prior, 0.4, 100))
    assert summary.hpd == [pytest.approx(stats.norm(0.3, 200**-0.5).interval(0.95))]


def test_no_successes_put_the_mode_on_the_edge():
    summary = summarize(update_beta(Mixture(np.zeros(1), Beta(np.ones(1), np.ones(1))), 0, 20))
    assert summary.mode == 0
    assert summary.hpd == [(0, pytest.approx(0.132946, abs=1e-6))]


def posterior_below(cut, prior_density, likelihood, edges):
    def joint(x):
        return prior_density(x) * likelihood(x)

    def mass(points):
        return sum(
            integrate.quad(joint, low, high, epsabs=0, epsrel=1e-11)[0] for low, high in pairwise(points)
        )

    return mass([*(edge for edge in edges if edge < cut), cut]) / mass(edges)


@pytest.mark.parametrize(
    ("update", "prior", "data", "likelihood", "edges", "cut"),
    [
        (update_beta, COIN, (7, 20), lambda x: x**7 * (1 - x) ** 13, [0, 1], 0.4),
        (update_gamma, RATES, (9, 2.5), lambda x: x**9 * np.exp(-2.5 * x), [0, 60], 4),
        (update_normal, MEANS, (0.8, 4), lambda x: np.exp(-2 * (x - 0.8) ** 2), [-9, 0, 9], 0.3),
    ],
)
def test_mixture_updates_match_quadrature(update, prior, data, likelihood, edges, cut):
    assert update(prior, *data).cdf(cut) == pytest.approx(posterior_below(cut, prior.pdf, likelihood, edges))


@pytest.mark.parametrize("seed", range(10))
def test_order_and_batches_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 10 ** (1 + seed // 2), 4)
    counts = rng.binomial(sizes, 0.4)
    for update, prior, values, whole in (
        (update_beta, COIN, counts, counts.sum()),
        (update_gamma, RATES, counts, counts.sum()),
        (update_normal, MEANS, counts / sizes, counts.sum() / sizes.sum()),
    ):
        at_once, stepwise = update(prior, whole, sizes.sum()), prior
        for i in rng.permutation(4):
            stepwise = update(stepwise, values[i], sizes[i])
        assert stepwise.weights == pytest.approx(at_once.weights, abs=1e-8)
        assert stepwise.cdf(0.4) == pytest.approx(at_once.cdf(0.4), abs=1e-8)
        each = [float(update(prior, value, size).mean) for value, size in zip(values, sizes, strict=True)]
        assert update(prior, values, sizes).mean == pytest.approx(each)


@pytest.mark.parametrize("df", [0.2, 1, 3, 30, 1000])
def test_a_t_prior_as_a_normal_mixture(df):
    prior, exact = as_normal_mixture(StudentT(df, 1, 2)), stats.t(df, 1, 2)
    assert prior.cdf([-40, 0, 4]) == pytest.approx(exact.cdf([-40, 0, 4]), abs=1e-10)
    for estimate, information in (0.847, 25), (30, 1), (-3, 0.01):
        posterior, spread = update_normal(prior, estimate, information), information**-0.5
        edges = np.unique([1, *np.linspace(estimate - 14 * spread, estimate + 14 * spread, 5)])
        cut = float(posterior.mean)
        density = StudentT(df, 1, 2).pdf
        expected = posterior_below(cut, density, Normal(estimate, spread).pdf, edges)
        assert posterior.cdf(cut) == pytest.approx(expected, abs=1e-9)
