"""The predictive probability of an ending, where the last look depends on more than the estimate.

The rest is the control mean, or the squared deviations. Under each part of the posterior, the data to come
are two independent variates: `along` moves the estimate and `across` moves only the rest. The ending's share
of a path in `along` is a sum of t or normal probabilities, and those shares are integrated over `across`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.partition import Partition
from monitoring.inference.distributions import Beta, Normal
from monitoring.trials.endpoints.base import ratio_or
from monitoring.trials.endpoints.measured import Measured
from monitoring.trials.endpoints.two_arm_normal import TwoArmNormal
from monitoring.trials.priors import columns
from monitoring.trials.scan import Paths
from monitoring.trials.statistic import Statistic

TOLERANCE = 2e-8
# Normal scores: the points at which a path is first tried, and the first panels across the paths.
_SCAN = np.linspace(-6.5, 6.5, 9)
# As the weight passes between a mixture's parts, a probability can turn several times within one sd.
_MIXTURE_SCAN = np.sinh(np.linspace(-1, 1, 33) * np.arcsinh(6.5))
_PANELS = np.linspace(-6, 6, 17)
_DIFFERENCES = floats([[1, 0, -2, 0, 1], [1, -2, 0, 2, -1], [1, -4, 6, -4, 1]])
_FARTHEST = 1e12
_BATCH = 2000

# Where the wanted ending holds (label 1) along paths, from their first points and a precision.
Ending = Callable[[Paths, Floats, float], Partition]


@dataclass(frozen=True)
class _Futures:
    """Every array has a row for each state and a column for each part of its posterior, flattened.

    `along` is a t variate on `freedom` degrees, and `across` a standard normal one.
    `paths` takes members and their `across`, and gives the last look's statistic as a function of `along`.
    """

    weights: Floats
    freedom: Floats
    paths: Callable[[Integers, Floats], Paths]


def ending_chance(
    endpoint: Measured, statistic: Statistic, last: float, ending: Ending, tolerance: float, *, mixed: bool
) -> Floats:
    """The chance of `ending` at a last look of size `last`, to within about `tolerance`.

    It is `mixed` if any rule of that look has a mixture for a prior.
    """
    shape = statistic.shape
    if 0 in shape:
        return np.zeros(shape)
    now = statistic.map(lambda values: np.broadcast_to(values, shape).reshape(-1))
    final = endpoint.at_end(now, last)
    if isinstance(endpoint, TwoArmNormal) and not endpoint.has_sd_prior:
        futures = _two_means(endpoint, now, final)
    else:
        futures = _unknown_sd(endpoint, now, final)
    chances = np.zeros(len(futures.weights))
    likely = np.flatnonzero(futures.weights > tolerance * 1e-4)
    for start in range(0, len(likely), _BATCH):
        members = likely[start : start + _BATCH]
        chances[members] = _chances(futures, members, ending, _MIXTURE_SCAN if mixed else _SCAN, tolerance)
    return floats(np.clip((futures.weights * chances).reshape(len(now.n), -1).sum(axis=1), 0, 1)).reshape(
        shape
    )


def _chances(
    futures: _Futures, members: Integers, ending: Ending, scores: Floats, tolerance: float
) -> Floats:
    # Paths are followed in the inverse sinh of `along`, which tames a t's tails.
    freedoms, place = np.unique(futures.freedom[members], return_inverse=True)
    reach = special.stdtrit(freedoms[:, None], special.ndtr(-np.abs(scores)))
    points = np.arcsinh(np.fmin(np.abs(reach), _FARTHEST) * np.sign(scores))

    def share(rows: Integers, across: Floats) -> Floats:
        paths = futures.paths(members[rows], across)
        found = ending(lambda row, at: paths(row, np.sinh(at)), points[place[rows]], tolerance**0.6 / 10)
        below = special.stdtr(freedoms[place[rows], None], np.sinh(found.edges))
        return floats(np.vecdot(np.diff(below), found.labels))

    return _normal_means(share, len(members), tolerance)


def _normal_means(function: Callable[[Integers, Floats], Floats], count: int, tolerance: float) -> Floats:
    """The mean of each of `count` functions of a standard normal variate, by adaptive Simpson's rule."""
    values = function(np.arange(count).repeat(len(_PANELS)), np.tile(_PANELS, count)).reshape(count, -1)
    # Only the departure from the central value is integrated, so a constant costs no refinement.
    centre, panels = values[:, len(_PANELS) // 2], np.arange(0, len(_PANELS) - 1, 4)[:, None] + np.arange(5)
    rows, at = np.arange(count).repeat(len(panels)), np.tile(_PANELS[panels], (count, 1))
    values, total = values[:, panels].reshape(-1, 5), centre.copy()
    while True:
        terms = (values - centre[rows, None]) * Normal(0, 1).pdf(at) * (at[:, -1:] - at[:, :1])
        on = _simpson_error(terms) > tolerance
        total += np.bincount(rows[~on], terms[~on] @ [7, 32, 12, 32, 7] / 90, count)
        if not on.any():
            return floats(total)
        rows, middles = rows[on], (at[on, 1:] + at[on, :-1]) / 2
        added = function(rows.repeat(4), middles.ravel()).reshape(-1, 4)
        rows, at, values = rows.repeat(2), _halves(at[on], middles), _halves(values[on], added)


def _simpson_error(terms: Floats) -> Floats:
    """The fourth difference can vanish by chance, so the second and third also say how large it should be."""
    second, third, fourth = np.abs(_DIFFERENCES @ terms.T)
    return floats(np.maximum(fourth, third * ratio_or(third, np.maximum(second, third), 0.0) / 4) / 12)


def _halves(five: Floats, between: Floats) -> Floats:
    nine = np.insert(five, [1, 2, 3, 4], between, axis=1)
    return nine[:, [[0, 1, 2, 3, 4], [4, 5, 6, 7, 8]]].reshape(-1, 5)


def _by_member(*arrays: Floats) -> list[Floats]:
    return [array.ravel() for array in np.broadcast_arrays(*arrays)]


def _two_means(endpoint: TwoArmNormal, now: Statistic, final: Statistic) -> _Futures:
    """Each arm's final mean is normal. `across` moves the two together, and leaves their difference."""
    arms = []
    for posterior, mean, size, final_size, axes in zip(
        endpoint.arm_posteriors(now),
        (now.value + now.control_value, now.control_value),
        (now.size, now.control_size),
        (final.size, final.control_size),
        (np.s_[:, :, None], np.s_[:, None, :]),
        strict=True,
    ):
        new = ratio_or(final_size - size, final_size, 0.0)[:, None]
        noise = new * endpoint.variance(now)[..., None] / np.maximum(final_size, 1)[:, None]
        centre = (1 - new) * mean[:, None] + new * posterior.parts.mean
        arms += [
            part[axes] for part in (posterior.weights, centre, new**2 * posterior.parts.variance + noise)
        ]
    weight, mean, variance, control_weight, control_mean, control_variance = _by_member(*arms)
    spread = np.sqrt(variance + control_variance)
    slope = ratio_or(control_variance, spread, 0.0)
    together = np.sqrt(control_variance) * ratio_or(np.sqrt(variance), spread, 0.0)

    def paths(members: Integers, across: Floats) -> Paths:
        start = control_mean[members] + together[members] * across

        def at(rows: Integers, along: Floats) -> Statistic:
            own = members[rows]
            return replace(
                final[own // (len(mean) // len(now.n))],
                value=mean[own] - control_mean[own] + spread[own] * along,
                control_value=start[rows] - slope[own] * along,
            )

        return at

    return _Futures(weight * control_weight, np.full(len(mean), np.inf), paths)


def _unknown_sd(endpoint: Measured, now: Statistic, final: Statistic) -> _Futures:
    """The new data's own estimate is a t variate. Their other squared deviations are then a scaled F."""
    posterior, worth, final_worth = endpoint.t_posterior(now), endpoint.worth(now), endpoint.worth(final)
    spare = np.maximum(endpoint.freedom(final) - endpoint.freedom(now) - (worth > 0), 0)
    weights, freedom, location, scale, prior_worth, value, squares, worth, more, spare = _by_member(
        posterior.weights,
        *map(floats, (posterior.parts.df, posterior.parts.location, posterior.parts.scale)),
        columns(endpoint.prior)[1][1],
        *(values[:, None] for values in (now.value, now.squares, worth, final_worth - worth, spare)),
    )
    variance, new = scale**2 * (prior_worth + worth), ratio_or(more, worth + more, 0.0)
    spread = np.sqrt(scale**2 + ratio_or(variance, more, 0.0))

    def paths(members: Integers, across: Floats) -> Paths:
        # The quantile is slow, and most members share their arguments.
        arguments = np.column_stack([spare[members] / 2, (freedom[members] + 1) / 2, special.ndtr(across)])
        keys, place = np.unique(arguments.view("V24"), return_inverse=True)
        a, b, p = keys.view(np.float64).reshape(-1, 3).T
        share = np.where(a > 0, Beta(np.maximum(a, 0.5), b).quantile(p), 0)[place.ravel()]
        others = variance[members] * share / np.maximum(1 - share, 1e-16)

        def at(rows: Integers, along: Floats) -> Statistic:
            own = members[rows]
            gap = location[own] + spread[own] * along - value[own]
            added = gap**2 * worth[own] * new[own] + others[rows] * (freedom[own] + along**2)
            return replace(
                final[own // (len(weights) // len(now.n))],
                value=value[own] + new[own] * gap,
                squares=squares[own] + added,
            )

        return at

    return _Futures(weights, freedom, paths)
