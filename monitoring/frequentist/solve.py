"""Bounds and drift from the errors that a design may spend (Jennison and Turnbull 2000, chapters 2 and 7)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from monitoring.frequentist.roots import secant, z_above
from monitoring.frequentist.walk import Walk, reach, walk_between

# Binding futility may stop so many trials that all the rest could succeed within alpha. Even so, no trial
# succeeds unless z is on the right side of the null.
_LEAST_BOUND = 1e-6


@dataclass(frozen=True)
class Efficacy:
    """Each look's upper bound, or None where it is to bring one side's error up to the cumulative `alpha`.

    `alpha` is empty where all bounds are known and their error is of no concern.
    """

    upper: Sequence[float | None]
    alpha: Sequence[float] = ()
    sides: int = 1


@dataclass(frozen=True)
class Futility:
    """The cumulative `beta` to spend at `drift`. From look `closing` on, no trial continues."""

    beta: Sequence[float]
    drift: float
    closing: int


@dataclass(frozen=True)
class Sweep:
    """The bounds from one pass, its walk up to z = `reach`, and the type II error of any futility bounds."""

    lower: list[float]
    upper: list[float]
    walk: Walk
    reach: float
    beta: float


def sweep(
    fractions: Sequence[float],
    efficacy: Efficacy,
    futility: Futility | None = None,
    near: Sweep | None = None,
) -> Sweep:
    """Solve the bounds look by look; `near` holds similar ones to start from."""
    drift = futility.drift if futility else 0.0
    alphas, betas = _shares(efficacy.alpha), _shares(futility.beta if futility else ())
    up = reach([*filter(None, efficacy.upper), _farthest_bound(alphas)])
    down = up if efficacy.sides == 2 else reach([_farthest_bound(betas)])
    walk = Walk(fractions, alphas, betas)
    lower: list[float] = []
    upper: list[float] = []
    alpha = beta = 0.0
    for look, fraction in enumerate(fractions):
        high = efficacy.upper[look]
        if high is None:
            target = efficacy.alpha[look]
            start = near.upper[look] if near else _extrapolated(upper)
            high = math.inf if walk.ended else max(walk.bound(alpha, target, 1, 0.0, start), _LEAST_BOUND)
            alpha = max(alpha, target)
        elif efficacy.alpha:
            alpha += walk.chance(high, 1, 0.0)
            if alpha >= efficacy.alpha[-1]:
                raise ValueError(
                    f"Interim bounds of z = {high:g} spend all of alpha by look {look + 1}; "
                    "take fewer looks or raise shape, the interim z."
                )
        low = -high if efficacy.sides == 2 else -math.inf
        if futility and not walk.ended:
            target, low = futility.beta[look], math.inf
            if look < futility.closing:
                start = near.lower[look] if near else _extrapolated(lower)
                low = walk.bound(beta, target, -1, drift, start)
            if low >= high:
                low, target = high, beta + walk.chance(high, -1, drift)
            beta = target
        lower.append(low)
        upper.append(high)
        if look < len(fractions) - 1:
            walk.advance(max(low, -down), min(high, drift * math.sqrt(fraction) + up))
    return Sweep(lower, upper, walk, up, beta)


def _shares(cumulative: Sequence[float]) -> list[float]:
    return [after - before for before, after in pairwise([0.0, *cumulative])]


def _farthest_bound(shares: list[float]) -> float:
    return z_above(min(filter(None, shares), default=0.0))


def _extrapolated(bounds: list[float]) -> float:
    """The next bound, if the last three lie on a gentle curve; else NaN."""
    if len(bounds) < 6:
        return math.nan
    move = bounds[-1] - bounds[-2]
    bend = move - bounds[-2] + bounds[-3]
    return bounds[-1] + move + bend if abs(bend) < 0.05 else math.nan


def scaled(
    profile: Sequence[float], alpha: float, bounds: Callable[[Efficacy], Sweep], sides: int
) -> Efficacy:
    """The multiple of `profile` at which the design that `bounds` makes of it has one-sided error `alpha`."""
    nominal, least = z_above(alpha), min(profile)

    def multiple(z: float) -> Efficacy:
        return Efficacy([z * value / least if value < math.inf else value for value in profile], sides=sides)

    def excess(z: float) -> float:
        found = bounds(multiple(z))
        return z_above(found.walk.exits(found.upper, 1).total(0.0)) - nominal

    # A rough count of the independent chances to cross, for a start by Bonferroni.
    chances = sum(math.exp((1 - (value / least) * (value / least)) * nominal**2 / 2) for value in profile)
    return multiple(secant(excess, z_above(alpha / chances**0.6), 1.1, 1e-6))


def drift_for_power(fractions: Sequence[float], found: Sweep, alpha: float, power: float) -> float:
    """The drift at which the upper bounds are crossed with chance `power`; `alpha` is one side's."""
    walk, z_power = found.walk, z_above(1 - power)
    if max(found.upper[:-1], default=0) > found.reach:
        # The walk under the null may have left out trials that matter under the alternative.
        most = min(
            (bound + abs(z_power)) / math.sqrt(t) for bound, t in zip(found.upper, fractions, strict=True)
        )
        walk = walk_between(fractions, found.lower, found.upper, 0.0, most + 1)
    misses = walk.exits([*found.lower[:-1], found.upper[-1]], -1)
    start = 1.02 * (z_above(alpha) + z_power)
    return secant(lambda drift: z_above(misses.total(drift)) - z_power, start, 0.97, 1e-6)


def with_futility(
    fractions: Sequence[float], efficacy: Efficacy, beta: Sequence[float], alpha: float
) -> tuple[Sweep, float]:
    """The bounds and drift at which spending `beta` makes the two bounds meet at the last look."""
    z_power = z_above(beta[-1])
    tried: list[tuple[Sweep, float]] = []

    def excess(drift: float) -> float:
        near = tried.pop()[0] if tried else None
        tried.append((sweep(fractions, efficacy, Futility(beta, drift, len(fractions) - 1), near), drift))
        return z_above(tried[0][0].beta) - z_power

    secant(excess, 1.04 * (z_above(alpha) + z_power), 0.75, 1e-8)
    return tried[0]
