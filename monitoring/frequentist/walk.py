"""The trials still running at each look, built one look at a time so that bounds can be solved on the way.

The steps are the Brownian bridge of `exact.gaussian`, so one walk serves every drift. Bounds are z-values,
and the z at information fraction t has mean drift·√t. A `side` is +1 for above a bound and -1 for below.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from monitoring.arrays import Floats, Integers
from monitoring.exact.gaussian_step import ROOT_TWO_PI, bell, legendre, smooth
from monitoring.frequentist.roots import newton, z_above

# Past this z a normal tail is too small for a float.
FARTHEST = 37.0
_NODES_PER_SD = 1.6
_ORIGIN, _CERTAIN, _NONE = np.zeros(1), np.ones(1), np.empty(0)


def reach(distances: Iterable[float]) -> float:
    """How far from its mean to follow z, so that what is left out is tiny beside the tail at any distance."""
    farthest = max((distance for distance in distances if 0 < distance < math.inf), default=0.0)
    return math.hypot(min(farthest, FARTHEST), 6.5)


@dataclass(frozen=True)
class Exits:
    """Quadrature nodes from which a trial may cross a bound at its next look: `counts` of them a look."""

    counts: Integers
    z: Floats
    root_times: Floats
    weights: Floats
    margins: Floats
    pulls: Floats

    def total(self, drift: float) -> float:
        """The chance of crossing at any look."""
        density = bell(self.z - drift * self.root_times)
        density *= ndtr(self.margins + drift * self.pulls)
        return float(density.dot(self.weights))

    def by_look(self, drifts: Floats) -> Floats:
        """The chance of crossing, with a row for each drift and a column for each look."""
        near = self.margins + np.abs(self.pulls) * np.abs(drifts).max() > -FARTHEST
        looks = np.repeat(np.arange(len(self.counts)), self.counts)[near]
        z, root_times, weights, margins, pulls = (
            values[near] for values in (self.z, self.root_times, self.weights, self.margins, self.pulls)
        )
        present, firsts = np.unique(looks, return_index=True)
        chances = np.zeros((len(drifts), len(self.counts)))
        rows = 2**15 // (len(z) + 1) + 1
        for start in range(0, len(drifts) if len(z) else 0, rows):
            block = drifts[start : start + rows, None]
            terms = bell(z - block * root_times) * ndtr(margins + block * pulls) * weights
            chances[start : start + rows, present] = np.add.reduceat(terms, firsts, axis=1)
        return chances


class Walk:
    """Estimates and weights of the running trials, at time 0 and at each look passed so far."""

    def __init__(self, fractions: Sequence[float]) -> None:
        self.times = [0.0, *fractions]
        self.nodes = [_ORIGIN]
        self.weights = [_CERTAIN]

    @property
    def ended(self) -> bool:
        return len(self.nodes[-1]) == 0

    def advance(self, low: float, high: float) -> None:
        """Pass the next look, keeping the trials whose z is between two finite limits."""
        look = len(self.nodes)
        nodes = weights = _NONE
        if low < high and not self.ended:
            before, now, after = self.times[look - 1 : look + 2]
            # The integrand is as sharp as the step before this look and the step after it together.
            sharpness = math.sqrt(before / (now - before) + after / (after - now))
            nodes, weights = legendre(8 * int((high - low) * sharpness * _NODES_PER_SD / 8 + 1.75))
            root = math.sqrt(now)
            nodes = nodes * ((high - low) / root)
            nodes += low / root
            weights = weights * ((high - low) / root)
            if look > 1:
                sd = math.sqrt((now - before) / before / now)
                weights *= smooth(self.nodes[-1], self.weights[-1], nodes, sd)
        self.nodes.append(nodes)
        self.weights.append(weights)

    def chance(self, bound: float, side: int, drift: float) -> float:
        """The chance of reaching the next look and landing on that side of `bound`."""
        masses, positions, scale, shift = self._next(side, drift)
        return float(masses.dot(ndtr(positions - (bound * scale - shift))))

    def bound(self, chance: float, side: int, drift: float, start: float) -> float:
        """The bound at the next look that is crossed with this chance, searched for from `start`."""
        if chance < 1e-290:
            return side * math.inf
        if len(self.nodes) == 1:
            return drift * math.sqrt(self.times[1]) + side * z_above(chance)
        masses, positions, scale, shift = self._next(side, drift)
        if np.add.reduce(masses) <= chance:
            return -side * math.inf

        def halley(point: float) -> tuple[float, float]:
            gaps = positions - point
            tail = float(masses.dot(ndtr(gaps)))
            if tail < 1e-305:
                return math.inf, 0.0
            density = np.exp(gaps * gaps * -0.5)
            value = math.log(chance / tail)
            slope = float(masses.dot(density)) / (tail * ROOT_TWO_PI)
            if slope < 1e-100:
                return value, 0.0
            density *= gaps
            bend = float(masses.dot(density)) / (tail * ROOT_TWO_PI) + slope * slope
            return value, max(slope - value * bend / (2 * slope), slope / 2)

        return (newton(halley, start * scale - shift, 1e-3) + shift) / scale

    def _next(self, side: int, drift: float) -> tuple[Floats, Floats, float, float]:
        """Each node's chance and position, and the map from a bound to a position, in SDs of the step."""
        look = len(self.nodes)
        before, now = self.times[look - 1 : look + 1]
        step, nodes = math.sqrt(now - before), self.nodes[-1]
        masses = np.square(nodes - drift if drift else nodes)
        masses *= -0.5 * before
        np.exp(masses, out=masses)
        masses *= self.weights[-1]
        masses *= _density_scale(before)
        return masses, nodes * (side * before / step), side * math.sqrt(now) / step, side * drift * step

    def exits(self, bounds: Sequence[float], side: int) -> Exits:
        """The ways of landing on that side of the bound at each look, once all but the last are passed."""
        rows, counts, nodes, weights = [], [], [_NONE], [_NONE]
        for look, bound in enumerate(bounds):
            before, now = self.times[look : look + 2]
            step = side * math.sqrt(now - before)
            offset = bound * math.sqrt(now) / step
            rows.append((math.sqrt(before), _density_scale(before), before / step, offset, step))
            counts.append(len(self.nodes[look]) if offset < math.inf else 0)
            if counts[-1]:
                nodes.append(self.nodes[look])
                weights.append(self.weights[look])
        sizes, estimates = np.array(counts), np.concatenate(nodes)
        roots, scales, slopes, offsets, pulls = np.array(rows).T.repeat(sizes, axis=1)
        margins = estimates * slopes - offsets
        return Exits(sizes, estimates * roots, roots, np.concatenate(weights) * scales, margins, pulls)


def _density_scale(time: float) -> float:
    return math.sqrt(time) / ROOT_TWO_PI if time else 1.0


def walk_between(
    fractions: Sequence[float], lower: Sequence[float], upper: Sequence[float], low: float, high: float
) -> Walk:
    """The walk between known bounds, for every drift from `low` to `high`."""
    roots = [math.sqrt(fraction) for fraction in fractions]
    down = reach(low * root - bound for root, bound in zip(roots, lower, strict=True))
    up = reach(bound - high * root for root, bound in zip(roots, upper, strict=True))
    walk = Walk(fractions)
    for look, root in enumerate(roots[:-1]):
        walk.advance(max(lower[look], low * root - down), min(upper[look], high * root + up))
    return walk
