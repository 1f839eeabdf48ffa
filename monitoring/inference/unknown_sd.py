"""The marginal posterior of a normal mean, or of a difference in means, under Normal-Gamma priors."""

import numpy as np
from scipy import special

from monitoring.arrays import Floats
from monitoring.inference.distributions import StudentT
from monitoring.inference.mixture import Mixture


def mean_with_unknown_sd(
    log_weights: Floats, parts: Floats, estimate: Floats, worth: Floats, squares: Floats, freedom: Floats
) -> Mixture[StudentT]:
    """`parts` has a row each for the prior's mean, worth, shape and rate, and a column for each part.

    The estimate is `worth` that many observations, and `squares` are the squared deviations that are
    independent of it, on `freedom` degrees of freedom.
    """
    mean, prior_worth, shape, rate = parts
    gap, worth = estimate[..., None] - mean, worth[..., None]
    total = prior_worth + worth
    new_shape = shape + (freedom[..., None] + (worth > 0)) / 2
    new_rate = rate + (squares[..., None] + gap**2 * worth * prior_worth / total) / 2
    evidence = special.gammaln(new_shape) - new_shape * np.log(new_rate) + np.log(prior_worth / total) / 2
    evidence -= special.gammaln(shape) - shape * np.log(rate)
    marginal = np.broadcast_arrays(2 * new_shape, mean + gap * worth / total, new_rate / (total * new_shape))
    return Mixture(log_weights + evidence, StudentT(marginal[0], marginal[1], np.sqrt(marginal[2])))
