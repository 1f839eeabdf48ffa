"""Whether chains can be trusted, and how many independent draws they are worth.

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization,
folding, and localization: an improved R-hat for assessing convergence of MCMC", Bayesian Analysis 16.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring.arrays import Floats, floats
from monitoring.samplers.chains import check_size

LEAST_DRAWS = 20
LEAST_EFFECTIVE_DRAWS = 50
GOOD_R_HAT, WORST_R_HAT = 1.01, 1.1


@dataclass(frozen=True)
class Diagnostics:
    """A number that the chains cannot support is None, and `problem` says why.

    `monte_carlo_error` is the standard error of the mean of the draws.
    """

    r_hat: float | None = None
    bulk_effective_draws: float | None = None
    tail_effective_draws: float | None = None
    monte_carlo_error: float | None = None
    problem: str | None = None


def diagnose(draws: ArrayLike) -> Diagnostics:
    """Diagnose one parameter's draws, a row a chain. Each chain is split, so one chain is enough."""
    chains = _as_chains(draws)
    if chains.shape[1] < LEAST_DRAWS:
        return Diagnostics(problem=f"A chain needs at least {LEAST_DRAWS} draws to be judged.")
    halves = _split(chains)
    if halves.min() == halves.max():
        return Diagnostics(problem="The draws never change, so they say nothing about the spread.")
    scores = _normal_scores(halves)
    r_hat = max(_r_hat(scores), _r_hat(_normal_scores(np.abs(halves - np.median(halves)))))
    if r_hat > WORST_R_HAT:
        return Diagnostics(r_hat, problem="The chains, or their halves, disagree: they have not mixed.")
    bulk = _effective_draws(scores)
    if bulk < LEAST_EFFECTIVE_DRAWS:
        problem = (
            f"The draws are worth fewer than {LEAST_EFFECTIVE_DRAWS} independent ones: too few to judge."
        )
        return Diagnostics(r_hat, problem=problem)
    error = float(chains.std(ddof=1) / np.sqrt(_effective_draws(halves)))
    tails = [halves <= quantile for quantile in np.quantile(chains, [0.05, 0.95])]
    if any(tail.all() or not tail.any() for tail in tails):
        return Diagnostics(r_hat, bulk, None, error, "One value fills a whole tail of the draws.")
    return Diagnostics(r_hat, bulk, min(_effective_draws(floats(tail)) for tail in tails), error)


def autocorrelation(draws: ArrayLike, *, lags: int) -> Floats:
    """The correlation of draws 0 to `lags` steps apart, pooled over the chains (rows) as R's acf has it."""
    check_size("lags", lags)
    chains = _as_chains(draws)
    if (chains == chains[:, :1]).all():
        raise ValueError("The draws never change, so they have no autocorrelation.")
    covariance = _autocovariance(chains)
    return floats(covariance[: lags + 1] / covariance[0])


def _as_chains(draws: ArrayLike) -> Floats:
    chains = np.atleast_2d(floats(draws))
    if chains.ndim > 2 or chains.size == 0:
        raise ValueError(f"draws has shape {chains.shape}; it must hold one parameter, a row a chain.")
    if not np.isfinite(chains).all():
        raise ValueError(f"draws includes {chains[~np.isfinite(chains)][0]}; each must be finite.")
    return chains


def _split(chains: Floats) -> Floats:
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _normal_scores(chains: Floats) -> Floats:
    """Blom's scores of the pooled ranks. Ties, which every rejection makes, share their mean rank."""
    _, which, counts = np.unique(chains.ravel(), return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return floats(special.ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))[which].reshape(chains.shape))


def _r_hat(chains: Floats) -> float:
    if (chains == chains[:, :1]).all():
        return 1.0 if chains.min() == chains.max() else np.inf
    between, within = chains.mean(axis=1).var(ddof=1), chains.var(axis=1, ddof=1).mean()
    return float(np.sqrt(between / within + 1 - 1 / chains.shape[1]))


def _autocovariance(chains: Floats) -> Floats:
    """At every lag, averaged over the chains. The padding keeps the transform from wrapping round."""
    length = chains.shape[1]
    padded = 1 << (2 * length - 1).bit_length()
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), padded)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=0)
    return floats(np.fft.irfft(power, padded)[:length] / length)


def _effective_draws(chains: Floats) -> float:
    """Geyer's initial monotone sequence: add lags in pairs until a pair is not positive."""
    length = chains.shape[1]
    covariance = _autocovariance(chains)
    within = covariance[0] * length / (length - 1)
    correlation = 1 - (within - covariance) / (covariance[0] + chains.mean(axis=1).var(ddof=1))
    correlation[0] = 1
    pairs = correlation[: (length - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    stop = int(np.argmax(pairs <= 0)) if (pairs <= 0).any() else len(pairs) - 1
    # The next even lag steadies the estimate for chains that alternate, as Hamiltonian ones can.
    time = 2 * np.minimum.accumulate(pairs[:stop]).sum() - 1 + max(correlation[2 * stop], 0)
    return float(chains.size / max(time, 1 / np.log10(chains.size)))
