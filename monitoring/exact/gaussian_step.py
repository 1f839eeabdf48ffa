"""One step between Gaussian looks: a function at quadrature nodes, smoothed by a normal kernel."""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from monitoring.arrays import Floats

ROOT_TWO_PI = math.sqrt(2 * math.pi)
# Standard deviations beyond which a normal tail (6e-16) is lost in rounding.
REACH = 8.0
_LARGEST_PANEL = 96
_BLOCK = 2**15


@cache
def legendre(count: int) -> tuple[Floats, Floats]:
    """At least `count` Gauss-Legendre nodes and weights on [0, 1], in equal panels where there are many."""
    panels = -(-count // _LARGEST_PANEL)
    if panels > 1:
        nodes, weights = legendre(-(-count // panels))
        return ((np.arange(panels)[:, None] + nodes) / panels).ravel(), np.tile(weights / panels, panels)
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def bell(gaps: Floats) -> Floats:
    """exp(-gaps² / 2), in place."""
    gaps *= gaps
    gaps *= -0.5
    return np.exp(gaps, out=gaps)


def smooth(nodes: Floats, weights: Floats, targets: Floats, sd: float) -> Floats:
    """The sum of `weights` times the Normal(target, sd) density at ascending `nodes`, for each target."""
    nodes, targets = nodes / sd, targets / sd
    if len(nodes) * len(targets) <= _BLOCK:
        return bell(targets[:, None] - nodes) @ weights / (sd * ROOT_TWO_PI)
    first = np.searchsorted(nodes, targets - REACH)
    counts = np.searchsorted(nodes, targets + REACH) - first
    reached = np.flatnonzero(counts)
    width = max(int(counts.max()), 1)
    first = np.minimum(first, len(nodes) - width)
    node_bands, weight_bands = sliding_window_view(nodes, width), sliding_window_view(weights, width)
    sums = np.zeros(len(targets))
    rows = max(_BLOCK // width, 1)
    for start in range(0, len(reached), rows):
        block = reached[start : start + rows]
        gaps = node_bands[first[block]]
        gaps -= targets[block, None]
        sums[block] = np.vecdot(bell(gaps), weight_bands[first[block]])
    return sums / (sd * ROOT_TWO_PI)
