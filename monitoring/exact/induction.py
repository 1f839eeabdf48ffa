"""The least expected size of a sequential test, as a priced problem that backward induction solves.

Put a price a on the type I error and b on the type II error. The test with the least
size + a·alpha + b·beta follows by backward induction, and that least total, less a and b times the errors
allowed, is a floor under the expected size of every test that keeps to them (weak duality).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from monitoring.arrays import Floats, floats

# Likelihood ratios are capped at e to this power: such states have no chance to speak of.
LARGEST_LOG = 300.0


@dataclass(frozen=True)
class Problem:
    """Tell `null` from a larger `alternative` at looks of these `sizes`, with errors `alpha` and `beta`.

    The size to be made small is the mean, by `weights`, of the expected sizes at `truths`.
    """

    sizes: Floats
    null: float
    alternative: float
    alpha: float
    beta: float
    truths: Floats
    weights: Floats

    @property
    def middle(self) -> float:
        """The reference for all likelihood ratios. The smaller of the two hypotheses' is then at most 1."""
        return (self.null + self.alternative) / 2

    @property
    def values(self) -> Floats:
        return floats([self.null, self.alternative, *self.truths])

    def ratios(self, logs: Floats) -> Floats:
        """Rows for the weighted truths, the null and the alternative, from log ratios at `values`."""
        ratios = np.exp(np.minimum(logs, LARGEST_LOG))
        return np.vstack([self.weights @ ratios[2:], ratios[:2]])

    def floor(self, prices: Floats, totals: Floats) -> float:
        """From the best test at these prices, whose size and two errors are `totals`."""
        return float(totals[0] + prices @ (totals[1:] - (self.alpha, self.beta)))


def best_prices(problem: Problem, totals_at: Callable[[Floats], Floats]) -> tuple[Floats, float]:
    """The prices with the highest floor, and that floor, where there are finitely many tests.

    The floor is the size of the best lottery among tests: a linear programme, whose columns are generated
    by `totals_at` (Dantzig and Wolfe 1960). A column is a test's share of each error allowed, then 1.
    """
    allowed, last = floats([problem.alpha, problem.beta]), problem.sizes[-1]
    # Two slacks, and an imaginary test without errors that is too large ever to be worth keeping.
    columns, sizes, basis = np.eye(3), floats([0, 0, 1e6 * last]), [0, 1, 2]
    best = np.zeros(2), -np.inf
    for _ in range(5_000):
        inverse = np.linalg.inv(columns[:, basis])
        duals = sizes[basis] @ inverse
        savings = duals @ columns - sizes
        savings[basis] = 0
        entering = int(savings.argmax())
        tolerance = 1e-10 * last + 1e-13 * np.abs(duals).sum()
        if savings[entering] > tolerance:
            step = inverse @ columns[:, entering]
            room = np.divide(inverse.sum(axis=1), step, out=np.full(3, np.inf), where=step > 1e-13)
            basis[int(room.argmin())] = entering
            continue
        prices = np.maximum(-duals[:2], 0) / allowed
        totals = totals_at(prices)
        if (floor := problem.floor(prices, totals)) > best[1]:
            best = prices, floor
        if duals.sum() - best[1] < 1e-7 * last + 4 * tolerance:
            break
        columns = np.column_stack([columns, [*totals[1:] / allowed, 1]])
        sizes = np.append(sizes, totals[0])
    # Any prices give a true floor, so stopping early could only have made it lower.
    return best
