"""The trials still running at each look, built one look at a time so that bounds can be solved on the way.

The steps are the Brownian bridge of `exact.gaussian`, so one walk serves every drift. Bounds are z-values,
and the z at information fraction t has mean drift·√t. A `side` is +1 for above a bound and -1 for below.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.special import ndtr

from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.gaussian_grid import MARGIN, SPACING, Grid
from monitoring.exact.gaussian_step import ROOT_TWO_PI, bell, legendre, smooth
from monitoring.frequentist.roots import newton, z_above

# Past this z a normal tail is too small for a float.
FARTHEST = 37.0
_NODES_PER_SD = 1.6
_MANY_LOOKS, _SHORTEST_RUN = 30, 6
# The SD of a run's widest step, in nodes: the second is for uneven looks. One of equal looks needs 3.7.
_WIDEST_STEPS = (6.0, 12.0)
_ORIGIN, _CERTAIN, _NONE = floats([0]), floats([1]), floats([])
_Times = TypeVar("_Times", float, Floats)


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
    """Estimates and weights of the running trials, at time 0 and at each look passed so far.

    Where many looks are alike they share a `Grid`. Its errors are tiny beside the chance of stopping at that
    look but not beside a far smaller one later. So `shares` give, for each bound, roughly its chance by look.
    """

    def __init__(self, fractions: Sequence[float], *shares: Iterable[float]) -> None:
        self.times = [0.0, *fractions]
        self.nodes = [_ORIGIN]
        self.weights = [_CERTAIN]
        self.ended, self._mirrored = False, True
        self._grid_from = len(self.times)
        if len(fractions) > _MANY_LOOKS:
            self._grid_from = max(2, *(_last_plunge(list(each)) + 1 for each in shares))
        self._grid: Grid | None = None

    def advance(self, low: float, high: float) -> None:
        """Pass the next look, keeping the trials whose z is between two finite limits."""
        look = len(self.nodes)
        root = math.sqrt(self.times[look])
        low, high, self._mirrored = low / root, high / root, self._mirrored and low == -high
        self.ended = self.ended or not low < high
        if self.ended:
            self._grid, nodes, weights = None, _NONE, _NONE
        else:
            kept = self._on_grid(look, low, high) if look >= self._grid_from else None
            nodes, weights = kept or self._legendre(look, low, high)
        self.nodes.append(nodes)
        self.weights.append(weights)

    def _on_grid(self, look: int, low: float, high: float) -> tuple[Floats, Floats] | None:
        if self._grid and (kept := self._grid.advance(low, high, self._mirrored)):
            return kept
        grid = self._new_grid(look, low, high)
        kept = grid.advance(low, high, self._mirrored) if grid else None
        self._grid = grid if kept else None
        return kept

    def _legendre(self, look: int, low: float, high: float) -> tuple[Floats, Floats]:
        width, sharpness = high - low, _sharpness(*self.times[look - 1 : look + 2])
        nodes, weights = legendre(8 * int(width * math.sqrt(sharpness) * _NODES_PER_SD / 8 + 1.75))
        nodes = nodes * width
        nodes += low
        weights = weights * width
        if look > 1:
            weights *= self._reaching(nodes)
        return nodes, weights

    def _reaching(self, estimates: Floats) -> Floats:
        before, now = self.times[len(self.nodes) - 1 : len(self.nodes) + 1]
        # Between mirrored limits, the lower half is the image of the upper.
        half = len(estimates) // 2 if self._mirrored else 0
        sd = math.sqrt((now - before) / before / now)
        chances = smooth(self.nodes[-1], self.weights[-1], estimates[half:], sd)
        return np.concatenate((chances[: -half - 1 : -1], chances)) if half else chances

    @cached_property
    def _steps(self) -> tuple[Floats, Floats]:
        """From the first look on: the spacing that it needs, and the SD of the step after it."""
        times = np.array(self.times)
        before, now, after = times[:-2], times[1:-1], times[2:]
        return SPACING / np.sqrt(_sharpness(before, now, after)), np.sqrt((after - now) / now / after)

    def _new_grid(self, look: int, low: float, high: float) -> Grid | None:
        """A grid for the looks from here that can share one, if they are enough to repay it."""
        spacings, sds = (values[look - 1 :] for values in self._steps)
        if high - low < (2 * MARGIN + 3) * spacings[0]:
            return None
        spacings = np.minimum.accumulate(spacings)
        widths = np.maximum.accumulate(sds) / spacings
        for widest in _WIDEST_STEPS:
            if (count := int(widths.searchsorted(widest))) >= _SHORTEST_RUN:
                return Grid(low, high, float(spacings[count - 1]), sds[:count], self._reaching)
        return None

    def chance(self, bound: float, side: int, drift: float) -> float:
        """The chance of reaching the next look and landing on that side of `bound`."""
        masses, positions, scale, shift = self._next(side, drift)
        return float(masses.dot(ndtr(positions - (bound * scale - shift))))

    def bound(self, spent: float, target: float, side: int, drift: float, start: float) -> float:
        """The bound at the next look that takes an error from `spent` to `target`. `start` may be near it."""
        chance, time = target - spent, self.times[len(self.nodes)]
        root = math.sqrt(time)
        if chance < 1e-290:
            return side * math.inf
        if len(self.nodes) == 1:
            return drift * root + side * z_above(chance)
        if not math.isfinite(start):
            # A bound lies between the z of the cumulative error and that of the look's own share.
            start = drift * root + side * (0.6 * z_above(target) + 0.4 * z_above(chance))
        if self._grid and not math.isnan(found := self._grid.bound(chance, side, drift, time, start / root)):
            return found * root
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


def _sharpness(before: _Times, now: _Times, after: _Times) -> _Times:
    """The precision in the estimate of a look's integrand: that of the steps before and after it together."""
    return now * (before / (now - before) + after / (after - now))


def _last_plunge(shares: Sequence[float]) -> int:
    """The last look, from 1, that spends a thousand times as much as a later one with a bound; or 0."""
    least = math.inf
    for look in range(len(shares), 0, -1):
        share = shares[look - 1]
        if share > 1000 * least:
            return look
        if 0 < share < least:
            least = share
    return 0


def _density_scale(time: float) -> float:
    return math.sqrt(time) / ROOT_TWO_PI if time else 1.0


def _beyond(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def walk_between(
    fractions: Sequence[float], lower: Sequence[float], upper: Sequence[float], low: float, high: float
) -> Walk:
    """The walk between known bounds, for every drift from `low` to `high`."""
    roots = [math.sqrt(fraction) for fraction in fractions]
    down = reach(low * root - bound for root, bound in zip(roots, lower, strict=True))
    up = reach(bound - high * root for root, bound in zip(roots, upper, strict=True))
    walk = Walk(fractions, map(_beyond, upper), (_beyond(-bound) for bound in lower))
    for look, root in enumerate(roots[:-1]):
        walk.advance(max(lower[look], low * root - down), min(upper[look], high * root + up))
    return walk
