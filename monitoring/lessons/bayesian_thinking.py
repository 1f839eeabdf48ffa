"""Topic 1: how data and a prior share a posterior, and how to summarise it."""

from dataclasses import dataclass

import numpy as np

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Beta
from monitoring.inference.elicit import beta_from_mean
from monitoring.inference.mesh import Interval
from monitoring.inference.mixture import Mixture


@dataclass(frozen=True)
class Compromise:
    """`likelihood` is scaled to have area 1, and `data_weight` is the data's share of the posterior mean."""

    successes: int
    prior: Beta
    likelihood: Beta
    posterior: Beta
    data_weight: float


def compromise(*, prior_mean: float, worth: float, n: int, observed: float) -> Compromise:
    """The posterior after `n` trials, with as near to the `observed` share of successes as `n` allows."""
    prior, successes = beta_from_mean(prior_mean, worth), round(observed * n)
    failures = n - successes
    posterior = Beta(prior.a + successes, prior.b + failures)
    return Compromise(successes, prior, Beta(successes + 1, failures + 1), posterior, n / (n + worth))


def two_humps(weight: float, worth: float) -> Mixture[Beta]:
    """Two mirrored betas with their means at 2/11 and 9/11; `weight` is on the upper one."""
    shapes = floats([2, 9]) * worth / 11
    return Mixture(np.log([1 - weight, weight]), Beta(shapes, shapes[::-1]))


def expected_losses(posterior: Beta, guesses: Floats, tolerance: float) -> dict[str, Floats]:
    """The posterior expected loss of each guess. All-or-nothing loss is 1 for a miss by over `tolerance`."""
    mean = posterior.mean
    # E[θ; θ < g] is the mean times the cdf of Beta(a + 1, b).
    below = mean * Beta(posterior.a + 1, posterior.b).cdf(guesses)
    return {
        "Squared": posterior.variance + (guesses - mean) ** 2,
        "Absolute": guesses * (2 * posterior.cdf(guesses) - 1) + mean - 2 * below,
        "All or nothing": posterior.cdf(guesses - tolerance) + posterior.sf(guesses + tolerance),
    }


def length(region: list[Interval]) -> float:
    return sum(high - low for low, high in region)
