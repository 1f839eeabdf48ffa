import itertools

import mpmath
import numpy as np
import pytest
from scipy import signal, stats

from monitoring.exact.counts import BINOMIAL, POISSON
from monitoring.exact.lattice import stopping_states
from monitoring.exact.partition import GO_ON, Partition


def by_look(law, sizes, partition, low, high, rates):
    """P(stop at each look with each of three labels), at each rate."""
    sizes = np.asarray(sizes, dtype=float)
    states = stopping_states(law, sizes, partition, low, high)
    assert (np.diff(states.look) >= 0).all()
    assert (states.label == partition.at(states.look, states.count)).all()
    assert ((states.weight > 0) & (states.weight < 1 + 1e-11)).all()
    chances = law.pmf(states.count, sizes[states.look], rates) * states.weight
    cell = 3 * states.look + states.label
    return np.array([np.bincount(cell, row, 3 * len(sizes)).reshape(-1, 3) for row in chances])


def forward(law, sizes, partition, rate):
    """The textbook recursion at one rate, on SciPy's distributions."""
    running, table = np.ones(1), np.zeros((len(sizes), 3))
    kernels = {}
    for look, gap in enumerate(np.diff(sizes, prepend=0)):
        if gap not in kernels and law is BINOMIAL:
            kernels[gap] = stats.binom.pmf(np.arange(gap + 1), gap, rate)
        elif gap not in kernels:
            mean = gap * rate
            kernels[gap] = stats.poisson.pmf(np.arange(int(mean + 10 * mean**0.5 + 30)), mean)
        running = (signal.fftconvolve if gap > 2000 else np.convolve)(running, kernels[gap])
        labels = partition.at(look, np.arange(len(running)))
        table[look] = np.bincount(labels + 1, running, 4)[1:]
        running = running * (labels == GO_ON)
    return table


def random_partition(rng, means, spread):
    cuts = np.sort(np.round(means[:, None] + spread[:, None] * rng.normal(size=(len(means), 4))), axis=1)
    cuts[rng.random(len(means)) < 0.2, 2:] = np.inf
    labels = rng.choice([GO_ON, 0, 1, 2], size=(len(means), 5), p=[0.7, 0.1, 0.1, 0.1])
    labels[-1] = rng.integers(3, size=5)
    return Partition(cuts, labels)


def z_partition(means, sds, lower, upper):
    cuts = np.ceil(np.column_stack([means + lower * sds, means + upper * sds]))
    labels = np.tile([0, GO_ON, 1], (len(means), 1))
    labels[-1, 1] = 2
    return Partition(cuts, labels)


@pytest.mark.parametrize("seed", range(20))
def test_matches_every_sequence_of_tosses(seed):
    rng = np.random.default_rng(seed)
    sizes = np.sort(rng.choice(np.arange(1, 13), size=rng.integers(1, 8), replace=False))
    partition = random_partition(rng, sizes / 2, sizes / 3)
    paths = np.array(list(itertools.product([0, 1], repeat=sizes[-1]))).cumsum(axis=1)
    labels = partition.at(np.arange(len(sizes)), paths[:, sizes - 1])
    look = (labels != GO_ON).argmax(axis=1)
    cell = 3 * look + labels[np.arange(len(paths)), look]
    rates = np.array([0, 1e-9, 0.3, 0.5, 0.99, 1])
    for rate, table in zip(rates, by_look(BINOMIAL, sizes, partition, 0, 1, rates), strict=True):
        chance = rate ** paths[:, -1] * (1 - rate) ** (sizes[-1] - paths[:, -1])
        assert table.ravel() == pytest.approx(np.bincount(cell, chance, table.size), abs=1e-13)


@pytest.mark.parametrize("law", [BINOMIAL, POISSON])
@pytest.mark.parametrize("seed", range(30))
def test_matches_the_recursion_at_one_rate(law, seed):
    rng = np.random.default_rng(seed)
    gaps = rng.choice([0, 1, 2, 3, 5, 40, 300, 1500], size=rng.integers(1, 12)).astype(float)
    sizes = np.cumsum(gaps if law is BINOMIAL else gaps * rng.choice([1e-6, 0.037, 0.5], len(gaps)))
    centre = rng.choice([0.002, 0.3, 0.5, 0.998])
    partition = random_partition(rng, sizes * centre, 1 + np.sqrt(sizes * centre * (1 - centre)))
    low, high = [(0, 1), (centre, centre), (0, centre), (centre, 1)][seed % 4]
    rates = [low, centre, high, (low + high) / 2]
    for rate, table in zip(rates, by_look(law, sizes, partition, low, high, rates), strict=True):
        assert table == pytest.approx(forward(law, sizes, partition, rate), abs=2e-12)


@pytest.mark.parametrize(
    ("law", "gap", "looks", "lower", "upper"),
    [
        (BINOMIAL, 1, 4000, -np.inf, 3),
        (BINOMIAL, 1, 4000, -2.5, np.inf),
        (BINOMIAL, 7, 900, -25, 25),
        (BINOMIAL, 200_000, 5, -2, 2.5),
        (BINOMIAL, 200_000, 5, -np.inf, 2),
        (POISSON, 24.5, 200, -np.inf, 2.5),
        (POISSON, 24.5, 200, -2.5, np.inf),
    ],
)
def test_long_trials_and_wide_regions(law, gap, looks, lower, upper):
    sizes = gap * np.arange(1, looks + 1)
    partition = z_partition(sizes / 2, np.sqrt(sizes) / 2, lower, upper)
    rates = [0.5, 0.502, 0.34, 0.66, 0, 0.01, 1]
    tables = by_look(law, sizes, partition, 0, 1, rates)
    assert tables.sum(axis=(1, 2)) == pytest.approx(1, abs=1e-12)
    for rate, table in zip(rates[: 3 if looks > 5 else 1], tables, strict=False):
        assert np.abs(table - forward(law, sizes, partition, rate)).max() < 1e-12


@pytest.mark.parametrize("seed", range(20))
def test_frequent_looks_match_the_recursion_at_one_rate(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 2 + seed % 5, rng.integers(24, 200)).cumsum() if seed else np.arange(1, 1001)
    centre = rng.choice([0.02, 0.3, 0.5, 0.97])
    partition = random_partition(rng, sizes * centre, 1 + np.sqrt(sizes) * rng.choice([0.5, 3]))
    partition.labels[:-1][rng.random(len(sizes) - 1) < seed % 4 * 0.32] = GO_ON
    rates = [0, centre, 0.6, 1]
    for rate, table in zip(rates, by_look(BINOMIAL, sizes, partition, 0, 1, rates), strict=True):
        assert table == pytest.approx(forward(BINOMIAL, sizes, partition, rate), abs=1e-12)


def test_a_poisson_mean_of_ten_million():
    sizes = np.array([3e6, 6e6, 1e7])
    partition = z_partition(sizes, np.sqrt(sizes), -2, 2)
    table = by_look(POISSON, sizes, partition, 1, 1, [1])[0]
    assert table.sum() == pytest.approx(1, abs=1e-12)
    assert table[0, 0] == pytest.approx(stats.poisson.cdf(partition.cuts[0, 0] - 1, 3e6), abs=1e-12)


def test_too_many_counts_are_refused():
    with pytest.raises(ValueError, match="past the limit"):
        stopping_states(POISSON, np.array([1e30]), Partition(np.zeros((1, 0)), np.array([[0]])), 0, 1)


@pytest.mark.parametrize("size", [20, 1000, 1001, 10**6])
def test_pmf_matches_mpmath(size):
    counts = np.unique([0, 1, int(0.3 * size), int(0.3 * size + size**0.5), size - 1, size])
    rates = [0, 1e-7, 0.3, 1 - 1e-7, 1]
    with mpmath.workdps(40):
        pairs = list(itertools.product(map(mpmath.mpf, rates), counts.tolist()))
        binomial = [float(mpmath.binomial(size, k) * p**k * (1 - p) ** (size - k)) for p, k in pairs]
        poisson = [float(mpmath.exp(-p * size) * (p * size) ** k / mpmath.factorial(k)) for p, k in pairs]
    assert BINOMIAL.pmf(counts, size, rates).ravel() == pytest.approx(binomial, rel=5e-12, abs=1e-15)
    assert POISSON.pmf(counts, size, rates).ravel() == pytest.approx(poisson, rel=5e-12, abs=1e-15)


@pytest.mark.parametrize("rate", [0, 1e-5, 0.02, 0.5, 0.97, 1])
def test_windows_leave_out_nothing_that_matters(rate):
    sizes = np.array([0, 1, 30, 500, 10**4, 10**6])
    for law, count in [(BINOMIAL, stats.binom(sizes, rate)), (POISSON, stats.poisson(sizes * rate))]:
        first, last = law.window(sizes, rate, rate)
        assert (count.cdf(first - 1) + count.sf(last) < 1e-15).all()
        assert (last - first < 18 * count.std() + 60).all()
        assert [law.span(size, rate, rate) for size in sizes] == list(zip(first, last, strict=True))
