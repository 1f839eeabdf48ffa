from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom, norm

from monitoring.frequentist import exact_binomial_bounds, simon_designs, sprt_limits


def stops(looks, lower, upper, rate):
    """The chance of stopping low and high at each look, a row a look."""
    running, chances = np.ones(1), []
    for added, low, high in zip(np.diff(looks, prepend=0), lower, upper, strict=True):
        running = np.convolve(running, binom.pmf(np.arange(added + 1), added, rate))
        counts = np.arange(len(running))
        chances.append([running[counts <= low].sum(), running[counts >= high].sum()])
        running = running * ((counts > low) & (counts < high))
    return np.array(chances)


def error_so_far(looks, upper, rate):
    return stops(looks, [-1] * len(looks), upper, rate)[:, 1].cumsum()


def test_continuous_toxicity_monitoring(published):
    case, looks = published["pocock_toxicity_continuous"], np.arange(2, 31)
    bounds = exact_binomial_bounds(looks, 0.1, 0.1, "pocock")
    assert bounds.tolist() == case["stop_min"]
    assert [error_so_far(looks, bounds, rate)[-1] for rate in (0.1, 0.3)] == approx(case["cross"])


@pytest.mark.parametrize("seed", range(10))
def test_spending_takes_the_loosest_count_within_its_allowance(seed):
    rng = np.random.default_rng(seed)
    looks, null = np.cumsum(rng.integers(1, 60, 5)), rng.uniform(0.05, 0.9)
    bounds = exact_binomial_bounds(looks, null, 0.025, "lan-demets-obrien-fleming")
    allowed = 2 * norm.sf(norm.isf(0.0125) / np.sqrt(looks / looks[-1]))
    assert np.all(error_so_far(looks, bounds, null) <= allowed)
    for look in range(5):
        looser = np.minimum(bounds, looks + 1) - (np.arange(5) == look)
        assert error_so_far(looks, looser, null)[look] > allowed[look]
    so_far = exact_binomial_bounds(looks[:3], null, 0.025, "lan-demets-obrien-fleming", maximum=looks[-1])
    assert so_far.tolist() == bounds[:3].tolist()
    below = exact_binomial_bounds(looks, 1 - null, 0.025, "lan-demets-obrien-fleming", direction="below")
    assert below.tolist() == (looks - bounds).tolist()


@pytest.mark.parametrize(("boundary", "exponent"), [("pocock", 0), ("obrien-fleming", -0.5)])
def test_classical_counts_are_the_loosest_of_their_shape(boundary, exponent):
    looks = np.array([7, 20, 33, 50])
    for z in np.arange(1.5, 3, 0.002):
        counts = binom.isf(norm.sf(z * (looks / 50) ** exponent), looks, 0.3) + 1
        if error_so_far(looks, counts, 0.3)[-1] <= 0.05:
            break
    assert (
        np.minimum(exact_binomial_bounds(looks, 0.3, 0.05, boundary), looks + 1).tolist() == counts.tolist()
    )


def test_haybittle_peto_and_custom_counts():
    looks = [20, 40, 60]
    bounds = exact_binomial_bounds(looks, 0.3, 0.025, "haybittle-peto")
    assert bounds[:2].tolist() == (binom.isf(norm.sf(3), looks[:2], 0.3) + 1).tolist()
    assert error_so_far(looks, bounds, 0.3)[-1] <= 0.025 < error_so_far(looks, bounds - [0, 0, 1], 0.3)[-1]
    at_the_end = exact_binomial_bounds(looks, 0.3, 0.025, "custom", spending=[0, 0, 1])
    assert at_the_end.tolist() == [np.inf, np.inf, binom.isf(0.025, 60, 0.3) + 1]


def test_an_error_equal_to_alpha_is_allowed():
    assert exact_binomial_bounds([5], 0.5, 1 / 32, "lan-demets-pocock").tolist() == [5]


@pytest.mark.parametrize("case", ["simon_0.05_0.2_0.1_0.1", "simon_0.25_0.45_0.05_0.1"])
def test_published_simon_designs(published, case):
    null, alternative, alpha, beta = map(float, case.split("_")[1:])
    designs = simon_designs(null, alternative, alpha, 1 - beta)
    assert astuple(designs.optimal)[:6] == approx(published[case]["optimal"])
    assert astuple(designs.minimax)[:6] == approx(published[case]["minimax"])


def test_optimal_and_minimax_may_be_one_design():
    designs = simon_designs(0.2, 0.5, 0.1, 0.9)
    assert astuple(designs.optimal)[:4] == astuple(designs.minimax)[:4] == (2, 10, 5, 17)


@pytest.mark.parametrize("seed", range(6))
def test_simon_designs_against_every_design(seed):
    rng = np.random.default_rng(seed)
    null = rng.uniform(0.02, 0.6)
    alternative, feasible = null + rng.uniform(0.3, 0.38), []
    for n in range(2, 23):
        for n1 in range(1, n):
            first, r = np.arange(n1 + 1)[:, None], np.arange(n)
            alpha, power = (
                (binom.pmf(first, n1, p) * binom.sf(r - first, n - n1, p))[::-1].cumsum(axis=0)[::-1][1:]
                for p in (null, alternative)
            )
            for r1 in np.flatnonzero(((alpha <= 0.1) & (power >= 0.8)).any(axis=1)):
                feasible.append((n, n1 + binom.sf(r1, n1, null) * (n - n1)))
    designs = simon_designs(null, alternative, 0.1, 0.8, max_n=22)
    assert (designs.minimax.n, designs.minimax.expected_n) == approx(min(feasible))
    assert designs.optimal.expected_n == approx(min(size for _, size in feasible))


def test_walds_binomial_example(published):
    case, looks = published["wald_sprt_binomial"], np.arange(4, 76)
    per_failure, per_success = np.log(0.9 / 0.96), np.log(0.1 / 0.04)
    lower, upper = (
        (limit - looks * per_failure) / (per_success - per_failure) for limit in sprt_limits(0.04, 0.8)
    )
    chances = np.array([stops(looks, lower, upper, rate) for rate in np.arange(1, 9) / 50])
    assert chances.sum(axis=1) == approx(np.column_stack([case["low"], case["high"]]))
    assert 75 - chances.sum(axis=2) @ (75 - looks) == approx(case["EN"])


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: simon_designs(0.2, 0.3, 0.05, 0.9, max_n=40), "No two-stage design of at most 40"),
        (lambda: simon_designs(0.4, 0.2, 0.05, 0.9), "alternative is 0.2"),
        (lambda: simon_designs(0.2, 0.4, 0.05, 0.9, max_n=10**6), "past the limit"),
        (lambda: sprt_limits(0.5, 0.4), "above alpha"),
        (lambda: exact_binomial_bounds([10, 20.5], 0.2, 0.05, "pocock"), "whole number"),
        (lambda: exact_binomial_bounds([10, 20], 0.2, 0.05, "pocock", maximum=40), "depend on every look"),
        (lambda: exact_binomial_bounds([10, 20], 0.2, 0.05, "pocock", direction="up"), "direction is 'up'"),
    ],
)
def test_impossible_requests_name_their_cause(request_, message):
    with pytest.raises(ValueError, match=message):
        request_()
