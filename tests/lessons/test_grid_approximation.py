"""Reference values are the closed forms of the lecture's Examples 5.3 and 5.4."""

import numpy as np
import pytest
from scipy import stats

from monitoring.lessons import grid_approximation as example


def test_example_5_3_and_why_its_axes_differ():
    grid = example.on_grid(example.UNIFORM_PRIOR, 3, 9, points=21)
    likelihood = stats.binom.pmf(3, 9, np.arange(21) / 20)
    assert grid.masses == pytest.approx(likelihood / likelihood.sum())
    assert grid.density == pytest.approx(stats.beta.pdf(grid.points, 4, 7), rel=1e-4)


@pytest.mark.parametrize(
    ("text", "weight", "mean", "heads"),
    [
        ("H", 0.81818182, 0.72727273, 0.81933594),
        ("T", 0.18181818, 0.27272727, 0.18066406),
        ("HHT", 0.76923077, 0.67032967, 0.77124023),
        ("h, h, t, h", 0.90163934, 0.75409836, 0.90463707),
        *((text, 0.5, 0.5, 0.5) for text in ["HT", "TH", "HTTTHTHTHH"]),
    ],
)
def test_example_5_4_exactly_and_in_every_order_on_a_grid(text, weight, mean, heads):
    tosses = example.read_tosses(text)
    exact = example.after_each_toss(tosses)
    assert (exact.weights[-1, 1], exact.mean[-1], exact.sf(0.5)[-1]) == pytest.approx(
        (weight, mean, heads), abs=1e-8
    )
    for path in example.paths_in_each_order(tosses, points=2000).values():
        assert (path[0], path[-1]) == pytest.approx((0.5, heads), abs=2e-6)


@pytest.mark.parametrize(("text", "message"), [("", "0 tosses"), ("HH1", "Toss 3"), ("H" * 101, "1 to 100")])
def test_bad_tosses_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        example.read_tosses(text)


def test_more_successes_than_trials_are_refused():
    with pytest.raises(ValueError, match="10 successes"):
        example.on_grid(example.UNIFORM_PRIOR, 10, 9, points=21)


@pytest.mark.parametrize(
    ("budget", "truth", "endings", "tosses"),
    [
        (100, 0.6, [0.15524371, 0.79974712, 0, 0.04500917], 18.44443082),
        (500, 0.5, [0.44569669, 0.44569669, 0.07350529, 0.03510132], 75.52237540),
    ],
)
def test_the_stopping_rule(budget, truth, endings, tosses):
    result = example.stopping_rule(truth, budget)
    expected = dict(zip(["tails", "heads", "equivalence", "futility"], endings, strict=True))
    assert result.probabilities == pytest.approx(expected, abs=1e-8)
    assert result.expected_tosses == pytest.approx(tosses, abs=1e-8)


def test_under_the_prior_about_three_verdicts_in_a_hundred_are_wrong():
    truths = (np.arange(200) + 0.5) / 200
    table, prior = (
        example.coin_design(500).operating_characteristics(truths).table,
        example.COIN_PRIOR.pdf(truths),
    )
    wrong = prior @ np.where(truths > 0.5, table.tails, table.heads)
    assert wrong / (prior @ (table.tails + table.heads)) == pytest.approx(0.03, abs=0.005)
