"""The chance that a trial with a normal estimate has not yet stopped, given the estimate at a look.

Given the estimate x at look k, the one at look k - 1 is Normal(x, 1/I[k-1] - 1/I[k]) whatever the effect
(the Brownian bridge). So the chance at look k is that at look k - 1, set to zero where the trial stops and
smoothed by this kernel. It is kept as a polynomial on each of some panels, narrow near recent cuts and wide
elsewhere, so that the cost depends neither on the range of effects nor on how close the looks are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Legendre, Polynomial
from scipy.special import ndtr

from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.gaussian_step import REACH, ROOT_TWO_PI, bell, legendre, smooth
from monitoring.exact.partition import GO_ON, Partition, spread

_ORDER = 20
# The standard deviations of a normal curve that one panel of _ORDER nodes resolves.
_SPAN = 4.0
_NEGLIGIBLE = 1e-15
_NODES, _WEIGHTS = legendre(_ORDER)
# Values go to powers by way of Legendre coefficients: one combined matrix would lose six digits.
_TO_LEGENDRE = (
    np.polynomial.legendre.legvander(2 * _NODES - 1, _ORDER - 1)
    * _WEIGHTS[:, None]
    * (2 * np.arange(_ORDER) + 1)
)
_TO_POWERS = np.array(
    [np.pad(Legendre.basis(n).convert(kind=Polynomial).coef, (0, _ORDER - 1 - n)) for n in range(_ORDER)]
)


@dataclass(frozen=True)
class _Curve:
    """A function by its `values` at the nodes of ascending panels; it is zero between them.

    It is 1 below `below` and above `above`; either is infinite where there is no such tail.
    """

    starts: Floats
    ends: Floats
    values: Floats
    below: float
    above: float

    def powers(self, panels: Integers) -> Floats:
        """The coefficients of each panel's polynomial on [-1, 1], a row for each power."""
        return floats(self.values @ _TO_LEGENDRE @ _TO_POWERS).T[:, panels]

    def at(self, points: Floats) -> Floats:
        """The values at `points`, each row of which lies within one panel or one gap."""
        middles, values = (
            (points[:, 0] + points[:, -1]) / 2,
            floats((points < self.below) | (points > self.above)),
        )
        panels = self.starts.searchsorted(middles) - 1
        inner = middles < np.concatenate([self.ends, [-np.inf]])[panels]
        if len(panels := panels[inner]):
            left, right = self.starts[panels, None], self.ends[panels, None]
            position = (2 * points[inner] - left - right) / (right - left)
            values[inner] = np.einsum("nij,ni->ij", _powers(position), self.powers(panels))
        return np.minimum(np.maximum(values, 0), 1)


@dataclass(frozen=True)
class Survival:
    """The chance of reaching each look given its estimate, for effects within `radius` of `centre`."""

    information: Floats
    centre: float
    radius: float
    curves: list[_Curve]

    def at(self, looks: Integers, estimates: Floats) -> Floats:
        """The chance of reaching each of the ascending `looks`, at its row of estimates from the centre."""
        ends = looks.searchsorted(np.arange(len(self.curves) + 1)).tolist()
        later = (
            curve.at(estimates[start:end])
            for curve, start, end in zip(self.curves[1:], ends[1:-1], ends[2:], strict=True)
        )
        return np.concatenate([np.ones((ends[1], estimates.shape[1])), *later])

    def nodes(self, look: int, start: float, end: float) -> tuple[Floats, Floats]:
        """Estimates in [start, end) and their quadrature weights times the chance of reaching `look`.

        Multiplied by the estimate's own normal density, the weights integrate any smooth function
        over the trials that reach the look and land in the interval.
        """
        curve, error = self.curves[look], self.information[look] ** -0.5
        window = self.radius + REACH * error
        starts = np.concatenate([[-np.inf], curve.starts, [curve.above]])
        ends = np.concatenate([[curve.below], curve.ends, [np.inf]])
        starts = np.maximum(starts, max(start - self.centre, -window))
        ends = np.minimum(ends, min(end - self.centre, window))
        met = np.flatnonzero(starts < ends)
        widths = ends[met] - starts[met]
        parts = np.ceil(widths / (_SPAN * error)).astype(np.int64)
        owner, place = spread(np.zeros_like(parts), parts)
        widths = (widths / parts)[owner, None]
        estimates = starts[met[owner], None] + widths * (place[:, None] + _NODES)
        return estimates.ravel() + self.centre, (curve.at(estimates) * widths * _WEIGHTS).ravel()


def carry(information: Floats, partition: Partition, low: float, high: float) -> Survival:
    """One pass over the looks that serves every effect from `low` to `high`."""
    if not (
        information[0] > 0 and (information[1:] > information[:-1]).all() and np.isfinite(information[-1])
    ):
        raise ValueError("The information must be positive and finite, and must rise from look to look.")
    centre, radius = (low + high) / 2, (high - low) / 2
    # A cut that no estimate reaches moves to infinity, which keeps all positions on one scale.
    cuts = partition.cuts - centre
    out_of_reach = np.abs(cuts) > (radius + REACH / np.sqrt(information))[:, None]
    cuts = np.where(out_of_reach, np.copysign(np.inf, cuts), cuts)
    goes_on = partition.labels == GO_ON
    columns, looks = np.nonzero((~out_of_reach & (goes_on[:, 1:] != goes_on[:, :-1])).T)
    borders, born = cuts[looks, columns], information[looks]

    curves: list[_Curve] = []
    running = _Curve(np.empty(0), np.empty(0), np.empty((0, _ORDER)), 0.0, 0.0)
    outermost = goes_on[np.arange(len(cuts)), [(cuts == -np.inf).sum(axis=1), (cuts < np.inf).sum(axis=1)]].T
    for look, (now, (lowest, highest)) in enumerate(
        zip(information.tolist(), outermost.tolist(), strict=True)
    ):
        past = looks < look
        edges = _edges(borders[past], _bridge_sd(born[past], now), borders[looks == look])
        points = edges[:-1, None] + (edges[1:] - edges[:-1])[:, None] * _NODES
        if look == 0:
            values = np.ones_like(points)
        else:
            sd = float(_bridge_sd(information[look - 1], now))
            values = _smoothed(running, points.ravel(), sd).reshape(points.shape)
        alive = values.max(axis=1) > _NEGLIGIBLE
        starts, ends, values = edges[:-1][alive], edges[1:][alive], values[alive]
        below = edges[0] if running.below > -np.inf else -np.inf
        above = edges[-1] if running.above < np.inf else np.inf
        curves.append(_Curve(starts, ends, values, below, above))

        kept = goes_on[look, cuts[look].searchsorted(starts, side="right")]
        running = _Curve(
            starts[kept], ends[kept], values[kept], below if lowest else -np.inf, above if highest else np.inf
        )
    return Survival(information, centre, radius, curves)


def _bridge_sd(earlier: Floats, later: float) -> Floats:
    return np.sqrt((later - earlier) / earlier / later)


def _edges(past: Floats, blur: Floats, present: Floats) -> Floats:
    """Panel edges at the `present` cuts, and around each `past` cut as finely as it is still sharp.

    Widths are powers of two, so that the panels of many cuts coincide.
    """
    widths = np.exp2(np.floor(np.log2(_SPAN * blur)))
    centres = np.rint(past / widths)
    new = np.ones(len(past), dtype=bool)
    new[1:] = (widths[1:] != widths[:-1]) | (centres[1:] != centres[:-1])
    around = (centres[new, None] + np.arange(-4, 5)) * widths[new, None]
    # So few that a set is quicker than np.unique.
    return floats(sorted({*around.ravel().tolist(), *present.tolist()}) or [0.0])


def _powers(values: Floats) -> Floats:
    """The first _ORDER powers, from 0, along a new first axis; each product doubles those known."""
    powers = np.empty((_ORDER, *values.shape))
    powers[0], powers[1], known = 1, values, 1
    while known < _ORDER - 1:
        more = min(known, _ORDER - 1 - known)
        np.multiply(powers[1 : more + 1], powers[known], out=powers[known + 1 : known + more + 1])
        known += more
    return powers


def _smoothed(curve: _Curve, targets: Floats, sd: float) -> Floats:
    """The mean of `curve` under Normal(target, sd), at ascending targets."""
    widths = curve.ends - curve.starts
    narrow = widths <= 1.5 * _SPAN * sd
    nodes = curve.starts[narrow, None] + widths[narrow, None] * _NODES
    weights = curve.values[narrow] * widths[narrow, None] * _WEIGHTS
    total = smooth(nodes.ravel(), weights.ravel(), targets, sd)
    if curve.below > -np.inf or curve.above < np.inf:
        total += ndtr((curve.below - targets) / sd) + ndtr((targets - curve.above) / sd)

    # A panel too wide for its nodes to resolve the kernel is integrated in closed form instead.
    if not len(wide := (~narrow).nonzero()[0]):
        return total
    first = targets.searchsorted(curve.starts[wide] - REACH * sd)
    owner, reached = spread(first, targets.searchsorted(curve.ends[wide] + REACH * sd) - first)
    panels = wide[owner]
    left, right = (curve.starts[panels] - targets[reached]) / sd, (curve.ends[panels] - targets[reached]) / sd
    total += np.bincount(reached, _polynomial_mean(curve.powers(panels), left, right), len(targets))
    return total


def _polynomial_mean(powers: Floats, left: Floats, right: Floats) -> Floats:
    """The integral over [left, right] of the standard normal density times a polynomial in u.

    u runs from -1 to 1 over the interval. Its partial moments follow by parts:
    m[n + 1] = mean·m[n] + n·sd²·m[n - 1] - sd·(φ(right) - (-1)ⁿ·φ(left)).
    """
    sd = 2 / (right - left)
    mean, variance = -(left + right) * sd / 2, sd * sd
    flip = np.where(left > 0, -1.0, 1.0)
    moment, previous = np.abs(ndtr(flip * right) - ndtr(flip * left)), np.zeros_like(sd)
    at_left, at_right = (bell(edge.copy()) * sd / ROOT_TWO_PI for edge in (left, right))
    ends = (at_right - at_left, at_right + at_left)
    moments = [moment]
    for n, carried in enumerate(np.arange(_ORDER - 1)[:, None] * variance):
        moment, previous = mean * moment + carried * previous - ends[n % 2], moment
        moments.append(moment)
    return floats(np.einsum("ni,ni->i", powers, moments))
