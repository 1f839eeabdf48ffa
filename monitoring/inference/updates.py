"""Conjugate updates of mixtures, in closed form and in logs.

Each takes sufficient statistics, which may be arrays: the result is then a batch of posteriors.
A posterior can be updated again, in any order and in any batches, with the same result.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Beta, Gamma, Normal, StudentT
from monitoring.inference.mixture import Mixture


def update_beta(prior: Mixture[Beta], successes: ArrayLike, trials: ArrayLike) -> Mixture[Beta]:
    old, seen = prior.parts, floats(successes)[..., None]
    a, b = np.broadcast_arrays(old.a + seen, old.b + (floats(trials)[..., None] - seen))
    if a.shape[-1] == 1:
        return Mixture(np.zeros(a.shape), Beta(a, b))
    return Mixture(prior.log_weights - special.betaln(old.a, old.b) + special.betaln(a, b), Beta(a, b))


def update_gamma(prior: Mixture[Gamma], events: ArrayLike, exposure: ArrayLike) -> Mixture[Gamma]:
    old = prior.parts
    shape, rate = np.broadcast_arrays(
        old.shape + floats(events)[..., None], old.rate + floats(exposure)[..., None]
    )
    before = special.gammaln(old.shape) - old.shape * np.log(old.rate)
    after = special.gammaln(shape) - shape * np.log(rate)
    return Mixture(prior.log_weights + after - before, Gamma(shape, rate))


def update_normal(prior: Mixture[Normal], estimate: ArrayLike, information: ArrayLike) -> Mixture[Normal]:
    """Update by an estimate whose variance is 1 / `information`. A part of infinite scale is flat."""
    old = prior.parts
    estimate, information = floats(estimate)[..., None], floats(information)[..., None]
    precision = floats(old.scale) ** -2.0
    total = precision + information
    gap = estimate - old.location
    parts = Normal(*np.broadcast_arrays(old.location + gap * (information / total), total**-0.5))
    if prior.log_weights.shape[-1] == 1:
        return Mixture(np.zeros(np.shape(parts.location)), parts)
    kept = precision / total
    return Mixture(prior.log_weights + 0.5 * (np.log(kept) - gap**2 * information * kept), parts)


def as_normal_mixture(prior: StudentT) -> Mixture[Normal]:
    """A t or Cauchy as the scale mixture of normals that it is, which makes it conjugate.

    The precision is Gamma(df / 2, df / 2). The trapezoid rule on its logarithm converges
    exponentially: this step gives about 12 digits, for data up to 1e8 scales from the centre.
    """
    half = float(prior.df) / 2
    step = 0.3 / np.sqrt(max(1.0, half / 1.5))
    # With under one degree of freedom, the weights die out slowly towards low precisions.
    log_precision = np.arange(-np.clip(32 / half, 64, 600), np.log1p(40 / half) + 1, step)
    log_weights = half * (log_precision - np.expm1(log_precision))
    scales = prior.scale * np.exp(-log_precision / 2)
    return Mixture(log_weights - special.logsumexp(log_weights), Normal(prior.location + 0 * scales, scales))


def update_normal_gamma(
    parts: Floats, estimate: Floats, worth: Floats, squares: Floats, freedom: Floats
) -> Floats:
    """`parts` and the result hold a Normal-Gamma's mean, worth, shape and rate along their first axis.

    The estimate is `worth` that many observations, and `squares` are the squared deviations that are
    independent of it, on `freedom` degrees of freedom.
    """
    mean, prior_worth, shape, rate = parts
    gap, total = estimate - mean, prior_worth + worth
    shape = shape + (freedom + (worth > 0)) / 2
    rate = rate + (squares + gap**2 * worth * prior_worth / total) / 2
    return floats(np.broadcast_arrays(mean + gap * worth / total, total, shape, rate))
