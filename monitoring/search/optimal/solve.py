"""The best boundaries for a count and for a normal estimate, where the alternative is above the null."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from scipy import special

from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.counts import BINOMIAL
from monitoring.exact.induction import Problem, best_prices
from monitoring.exact.induction_counts import TIE, Counts, search_boundaries
from monitoring.exact.induction_normal import Test, best_test
from monitoring.frequentist.roots import secant, z_above

# A continuous design aims this far inside each error, on the scale of z, so that rounding cannot break it.
_MARGIN = 1e-6
_DECIMALS = 7
_MOST_TESTS = 150
# A factor on the best prices, and how near the bound a design must already be for it not to be tried.
_ATTEMPTS = ((1, 1.01), (2, 1.02), (6, 1.04), (30, 1.1))


@dataclass(frozen=True)
class Solution:
    """Fail below `lower` and succeed from `upper`. There are fewer of each than looks if the trial must end.

    Where no boundaries were found that keep to both errors, these keep to alpha, and `bound` is infinite if
    none can exist.
    """

    lower: Floats
    upper: Floats
    bound: float


def fixed_count_test(problem: Problem, n: int) -> tuple[int, float, float]:
    """The critical count of `n` observations, its power, and the power with a lottery one count below."""
    chances = BINOMIAL.pmf(np.arange(n + 1), n, problem.values[:2])
    alphas, powers = np.hstack([np.zeros((2, 1)), chances[:, ::-1].cumsum(axis=1)])
    within = min(int(np.searchsorted(alphas, problem.alpha * TIE, side="right")) - 1, n)
    return n + 1 - within, float(powers[within]), float(np.interp(problem.alpha, alphas, powers))


def solve_counts(problem: Problem) -> Solution:
    sizes, wanted = problem.sizes, 1 - problem.beta * TIE
    first, power, _ = fixed_count_test(problem, int(sizes[0]))
    if power >= wanted:
        return Solution(floats([first]), floats([first]), sizes[0])
    # With every stop that leaves the fixed-size test's verdict as it is.
    critical, _, most_power = fixed_count_test(problem, int(sizes[-1]))
    curtailed = critical - (sizes[-1] - sizes), np.full(len(sizes), critical)
    if most_power < wanted:
        return Solution(*_reachable(sizes, *curtailed), np.inf)
    found, bound = _searched(problem, critical)
    lower, upper = curtailed if found is None else found
    return Solution(*_reachable(sizes, floats(lower), floats(upper)), bound)


def _searched(problem: Problem, critical: int) -> tuple[Integers | None, float]:
    """The best boundaries of several searches, which end once one is near the bound; and that bound.

    Where the last look is barely large enough, the best lottery may hinge on its count, which a search from
    the front meets too late: so that count is fixed in turn. Dearer errors then lead to safer designs.
    """

    @cache
    def priced(last: int | None) -> tuple[Counts, Floats, float]:
        counts = Counts(problem, last)
        return counts, *best_prices(problem, counts.totals)

    least, found, bound = np.inf, None, priced(None)[2]
    for (factor, near), last in product(_ATTEMPTS, (None, critical, critical - 1, critical + 1)):
        if least <= near * bound:
            break
        counts, prices, floor = priced(last)
        if floor < min(least, problem.sizes[-1] + 1):
            size, bounds = search_boundaries(counts, factor * prices)
            least, found = (size, bounds) if size < least else (least, found)
    return found, bound


def _reachable(sizes: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The same design with each boundary drawn in to the counts that can occur, up to its last real look."""
    bounds, least, most = [], 0.0, 0.0
    for added, low, high in zip(np.diff(sizes, prepend=0), lower, upper, strict=True):
        low, high = np.clip([low, high], least, most + added + 1)
        bounds.append((low, high))
        least, most = low, high - 1
        if low >= high:
            break
    tidy = floats(bounds)
    return tidy[:, 0], tidy[:, 1]


def solve_normal(problem: Problem, times: Floats) -> Solution:
    """The null drift is 0. The prices are those at which the best test has just the errors allowed."""
    z_alpha, z_beta = z_above(problem.alpha) + _MARGIN, z_above(problem.beta) + _MARGIN
    drift, critical = problem.alternative, round(z_alpha, _DECIMALS)
    if drift * math.sqrt(times[0]) >= z_alpha + z_beta:
        return Solution(floats([critical]), floats([critical]), problem.sizes[0])
    if drift <= z_alpha + z_beta + _MARGIN or len(times) == 1:
        idle = np.full(len(times) - 1, np.inf)
        bound = np.inf if drift < z_alpha + z_beta - 2 * _MARGIN else problem.sizes[0]
        return Solution(np.append(-idle, critical), np.append(idle, critical), bound)
    bound = None
    # With all the weight far from both hypotheses, the best test may go on in an island among its stops,
    # which no boundaries describe. Some weight between the hypotheses joins the island up.
    for share in (0, 0.001, 0.01, 0.1, 0.5, 1):
        truths, weights = (
            np.append(problem.truths, problem.middle),
            np.append((1 - share) * problem.weights, share),
        )
        test, floor = _priced_test(replace(problem, truths=truths, weights=weights), times, z_alpha, z_beta)
        bound = floor if bound is None else bound
        if test is not None:
            looks = int(np.argmax(test.lower >= test.upper)) + 1
            return Solution(test.lower[:looks].round(_DECIMALS), test.upper[:looks].round(_DECIMALS), bound)
    raise ValueError("The search for optimal boundaries did not converge; the settings are too extreme.")


def _priced_test(problem: Problem, times: Floats, z_alpha: float, z_beta: float) -> tuple[Test | None, float]:
    """The best test at the prices that give it just these errors, if it is found; and the highest floor met.

    `level` is the logarithm of the prices' geometric mean, and `tilt` that of their ratio.
    """
    tried: dict[tuple[float, float], Test] = {}
    enough, floor, tilt = z_alpha + z_beta, problem.sizes[0], (z_alpha**2 - z_beta**2) / 2

    def leads(level: float, tilt: float) -> Floats:
        """How far inside its allowance each error is."""
        nonlocal floor
        if (level, tilt) not in tried:
            if len(tried) > _MOST_TESTS:
                raise ValueError("Too many tests.")
            prices = np.exp(np.clip([level + tilt / 2, level - tilt / 2], -200, 200))
            tried[level, tilt] = best_test(problem, times, prices)
            floor = max(floor, problem.floor(prices, tried[level, tilt].totals))
        return floats(
            -special.ndtri(np.clip(tried[level, tilt].totals[1:], 1e-300, 1 - 1e-16)) - (z_alpha, z_beta)
        )

    def balanced(level: float) -> float:
        nonlocal tilt
        tilt = secant(lambda it: -float(np.diff(leads(level, it))[0]), tilt, 2 / enough, 1e-6)
        return float(leads(level, tilt)[0])

    # The start is what a fixed-size test that is just large enough would pay for less error.
    fixed_size = problem.sizes[-1] * (enough / problem.alternative) ** 2
    with suppress(ValueError):
        level = secant(balanced, math.log(2 * fixed_size / enough) + (z_alpha**2 + z_beta**2) / 4, 0.2, 1e-6)
        balanced(level)
        if tried[level, tilt].unbroken and leads(level, tilt).min() > -_MARGIN / 2:
            return tried[level, tilt], floor
    return None, floor
