"""Backward induction for a binomial count, and a search for the best boundaries that need no lottery."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.exact.counts import BINOMIAL
from monitoring.exact.induction import Problem

# An error that equals its allowance but for rounding is within it.
TIE = 1 + 1e-13
# Prices around the best ones, as logarithms of factors on the two of them.
_AROUND = floats(
    [(0, 0)]
    + [
        (reach * np.cos(angle), reach * np.sin(angle))
        for reach in (0.04, 0.15, 0.6, 3)
        for angle in np.arange(8) * np.pi / 4
    ]
)
# Pairs of boundaries that the search may try, over all looks.
_EFFORT = 100_000
# How many times its price an excess of error costs, in the ranking of a design that is not yet finished.
_PENALTY = 40


@dataclass(frozen=True)
class Counts:
    """With `critical`, only tests that succeed from that count at the last look are considered."""

    problem: Problem
    critical: int | None = None

    @cached_property
    def sizes(self) -> list[int]:
        return [int(size) for size in self.problem.sizes]

    @cached_property
    def ratios(self) -> list[Floats]:
        """`Problem.ratios` for every count at each look."""
        problem = self.problem
        rates = np.clip(problem.values, 1e-300, 1 - 1e-16)[:, None]
        hit, miss = np.log(rates / problem.middle), np.log1p(-rates) - np.log1p(-problem.middle)
        return [problem.ratios(n * miss + np.arange(n + 1) * (hit - miss)) for n in self.sizes]

    def step(self, states: int, observations: int) -> Floats:
        """The chance, at the middle rate, of going from each of `states` counts to each later one."""
        added, rows = np.arange(observations + 1), np.arange(states)[:, None]
        step = np.zeros((states, states + observations))
        step[rows, rows + added] = BINOMIAL.pmf(added, observations, [self.problem.middle])
        return step

    def _earlier(self, values: Floats, observations: int) -> Floats:
        """The mean of `values`, seen from each count that many observations before."""
        for _ in range(observations):
            values = values[..., :-1] + self.problem.middle * (values[..., 1:] - values[..., :-1])
        return values

    def backwards(self, prices: Floats, *, unbroken: bool) -> Iterator[tuple[Floats, Booleans, Booleans]]:
        """From the last look back: what going on adds to the totals, where to go on, and where to succeed.

        Each has a row for each pair of `prices`. With `unbroken`, trials go on between two boundaries,
        which is all but always best anyway.
        """
        every, later = np.column_stack([np.ones(len(prices)), prices])[:, None], self.sizes[-1]
        value = np.zeros((len(prices), 3, later + 1))
        for n, ratios in zip(reversed(self.sizes), reversed(self.ratios), strict=True):
            succeed, fail = prices[:, :1] * ratios[1], prices[:, 1:] * ratios[2]
            onward = self._earlier(value, later - n)
            onward[:, 0] += (later - n) * ratios[0]
            on, succeeds = ((every @ onward)[:, 0] < np.minimum(succeed, fail)) & (later > n), succeed < fail
            if later == n and self.critical is not None:
                succeeds[:] = np.arange(n + 1) >= self.critical
            if unbroken:
                begun = np.logical_or.accumulate(on, axis=1)
                on = begun & np.logical_or.accumulate(on[:, ::-1], axis=1)[:, ::-1]
                succeeds = np.where(begun[:, -1:], begun, np.logical_or.accumulate(succeeds, axis=1))
            yield onward, on, succeeds & ~on
            value, later = onward * on[:, None], n
            value[:, 1] += ratios[1] * (succeeds & ~on)
            value[:, 2] += ratios[2] * ~(succeeds | on)
        start = self._earlier(value, later)
        start[:, 0] += later
        yield start, np.ones((len(prices), 1), dtype=bool), np.zeros((len(prices), 1), dtype=bool)

    def totals(self, prices: Floats) -> Floats:
        """The size and the two errors of the best test at one pair of prices."""
        ((start, _, _),) = deque(self.backwards(prices[None], unbroken=False), maxlen=1)
        return floats(start[0, :, 0])


@dataclass(frozen=True)
class _Choices:
    """The boundaries worth trying at a look, with what going on adds from each count between them.

    `best` holds the lower and the upper boundary that each pair of prices would choose.
    """

    lower: Integers
    upper: Integers
    onward: Floats
    best: Integers


def _choices(counts: Counts, prices: Floats, reach: int) -> list[_Choices]:
    """For the start of the trial, and then for each look."""
    found = []
    for onward, on, succeeds in counts.backwards(prices, unbroken=True):
        best = np.array([(~(on | succeeds)).sum(axis=1), (~succeeds).sum(axis=1)])
        lower, upper = (
            np.arange(max(end - reach, 0), min(end + reach, on.shape[1]) + 1) for end in best[:, 0]
        )
        found.append(
            _Choices(lower, upper, onward[..., lower[0] : upper[-1]].transpose(2, 1, 0).copy(), best)
        )
    return found[::-1]


def search_boundaries(counts: Counts, prices: Floats) -> tuple[float, Integers | None]:
    """The least size found within both errors, and its boundaries: a row of lower ones and a row of upper.

    A beam search, look by look. Each partial design is finished in the way that is best at each of several
    prices. That gives whole designs to choose from, and a floor under all its other completions. Half the
    beam is kept for its best whole design, and half for its floor.
    """
    problem, looks = counts.problem, len(counts.sizes)
    allowed = floats([problem.alpha, problem.beta])
    prices = np.maximum(prices, 0.01 * problem.sizes[-1]) * np.exp(_AROUND)
    reach = 1 if looks > 20 else 2 if looks > 6 else 4 if looks > 3 else 8
    width = max(_EFFORT // (2 * looks * (2 * reach + 1) ** 2), 20)
    every = _choices(counts, prices, reach)[1:]
    # For each partial design: its chance, at the middle rate, of running with each count from `start`,
    # and its size and errors so far.
    running, spent, start, before = np.ones((1, 1)), floats([[counts.sizes[0], 0, 0]]), 0, 0
    history: list[Integers] = []
    least, found = np.inf, None
    for look, (n, choices) in enumerate(zip(counts.sizes[:-1], every, strict=False)):
        running, before = running @ counts.step(running.shape[1], n - before), n
        states = start + np.arange(running.shape[1])
        moves, running, spent = _branch(
            running, spent, states, counts.ratios[look][:, states], choices, allowed
        )
        states = states[(states >= choices.lower[0]) & (states < choices.upper[-1])]
        if not len(moves):
            break
        added = running @ choices.onward[states - choices.lower[0]].reshape(len(states), 3 * len(prices))
        size, alpha, beta = (spent[:, :, None] + added.reshape(len(moves), 3, -1)).transpose(1, 0, 2)
        alpha, beta = alpha - allowed[0] * TIE, beta - allowed[1] * TIE
        whole = np.where((alpha <= 0) & (beta <= 0), size, np.inf)
        row, finish = divmod(int(whole.argmin()), len(prices))
        if whole[row, finish] < least:
            rest = [later.best[:, finish] for later in every[look + 1 :]]
            least, found = whole[row, finish], np.array([*_traced([*history, moves], row), *rest]).T
        floors = (size + alpha * prices[:, 0] + beta * prices[:, 1]).max(axis=1)
        excess = np.maximum(alpha, 0) * prices[0, 0] + np.maximum(beta, 0) * prices[0, 1]
        ranks = floors, (size + _PENALTY * excess).min(axis=1)
        hopeful = np.flatnonzero(floors < least)
        kept = np.union1d(*(hopeful[np.argsort(rank[hopeful], kind="stable")[:width]] for rank in ranks))
        if not len(kept) or not len(states):
            break
        running, spent, start = running[kept], spent[kept], states[0]
        spent[:, 0] += (counts.sizes[look + 1] - n) * (running @ counts.ratios[look][0, states])
        history.append(moves[kept])
    return least, found


def _branch(
    running: Floats, spent: Floats, states: Integers, ratios: Floats, choices: _Choices, allowed: Floats
) -> tuple[Integers, Floats, Floats]:
    """Each design's ways through a look: rows of parent, lower and upper; their `running` and `spent`."""
    lower, upper = choices.lower[:, None], choices.upper[:, None]
    fails, succeeds = states < lower, states >= upper
    alpha = spent[:, 1:2] + running @ (succeeds * ratios[1]).T
    beta = spent[:, 2:] + running @ (fails * ratios[2]).T
    may_succeed, may_fail = alpha <= allowed[0] * TIE, beta <= allowed[1] * TIE
    # A boundary that stops no more trials than its neighbour is the same design again.
    may_fail[:, 1:] &= running @ (states == lower[1:] - 1).T > 0
    may_succeed[:, :-1] &= running @ (states == upper[:-1]).T > 0
    parents, low, high = np.nonzero(may_fail[:, :, None] & may_succeed[:, None] & (lower <= upper.T))
    window = ~fails[0] & ~succeeds[-1]
    return (
        np.column_stack([parents, lower[low, 0], upper[high, 0]]),
        running[:, window][parents] * (~fails[:, window][low] & ~succeeds[:, window][high]),
        np.column_stack([spent[parents, 0], alpha[parents, high], beta[parents, low]]),
    )


def _traced(history: list[Integers], row: int) -> list[Integers]:
    """The boundaries that led to a row of the last entry."""
    bounds = []
    for moves in reversed(history):
        bounds.append(moves[row, 1:])
        row = moves[row, 0]
    return bounds[::-1]
