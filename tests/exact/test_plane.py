import numpy as np
import pytest
from scipy import signal, stats

from monitoring.exact.counts import BINOMIAL
from monitoring.exact.partition import GO_ON
from monitoring.exact.plane import stopping_planes


def rule(sizes, control_sizes, bound):
    """Stops on a large difference either way, and on a scatter of single states."""

    def labels_at(look, counts, control_counts):
        size, control_size = sizes[look] + 1, control_sizes[look] + 1
        z = (counts[:, None] / size - control_counts / control_size) / np.sqrt(
            0.25 / size + 0.25 / control_size
        )
        scattered = (3 * counts[:, None] + 5 * control_counts + look) % 11 == 7
        otherwise = 2 if look == len(sizes) - 1 else GO_ON
        return np.select([z > bound, z < -bound, scattered], [0, 1, 2], otherwise).astype(np.int8)

    return labels_at


def forward(sizes, control_sizes, labels_at, rate, control_rate):
    """The joint distribution of the two counts, carried at one pair of rates."""
    running, table = np.ones((1, 1)), np.zeros((len(sizes), 3))
    for look, gaps in enumerate(np.diff([sizes, control_sizes], prepend=0).T):
        steps = [
            stats.binom.pmf(np.arange(n + 1), n, p) for n, p in zip(gaps, (rate, control_rate), strict=True)
        ]
        running = signal.fftconvolve(running, np.outer(*steps))
        labels = labels_at(look, *map(np.arange, running.shape))
        table[look] = [running[labels == label].sum() for label in range(3)]
        running[labels != GO_ON] = 0
    return table


def by_look(sizes, control_sizes, planes, rate, control_rate):
    table = np.zeros((len(sizes), 3))
    for plane in planes:
        assert not plane.weight[plane.labels == GO_ON].any()
        treated = BINOMIAL.pmf(plane.counts, sizes[plane.look], [rate])[0]
        control = BINOMIAL.pmf(plane.control_counts, control_sizes[plane.look], [control_rate])[0]
        table[plane.look] = [treated @ (plane.weight * (plane.labels == d)) @ control for d in range(3)]
    return table


@pytest.mark.parametrize("seed", range(24))
def test_matches_the_recursion_at_one_pair_of_rates(seed):
    rng = np.random.default_rng(seed)
    sizes, control_sizes = rng.choice([0, 0, 1, 1, 2, 5, 30, 150], size=(2, rng.integers(1, 9))).cumsum(
        axis=1
    )
    labels_at = rule(sizes, control_sizes, rng.uniform(0.3, 2.5))
    everywhere = list(stopping_planes(sizes, control_sizes, labels_at, (0, 1), (0, 1)))
    for rate, control_rate in [(0, 0), (1, 0), (1, 1), (0.3, 0.35), (0.97, 0.02)]:
        expected = forward(sizes, control_sizes, labels_at, rate, control_rate)
        here = stopping_planes(sizes, control_sizes, labels_at, (rate, rate), (control_rate, control_rate))
        for planes in (everywhere, here):
            assert by_look(sizes, control_sizes, planes, rate, control_rate) == pytest.approx(
                expected, abs=1e-12
            )


def test_arms_wider_than_a_band_match_it_too():
    sizes, control_sizes = np.array([[300, 900, 1000], [500, 700, 1200]])
    labels_at = rule(sizes, control_sizes, 1.5)
    planes = list(stopping_planes(sizes, control_sizes, labels_at, (0, 1), (0, 1)))
    for rates in [(0.5, 0.47), (0.02, 0.05)]:
        expected = forward(sizes, control_sizes, labels_at, *rates)
        assert by_look(sizes, control_sizes, planes, *rates) == pytest.approx(expected, abs=1e-12)


def test_a_large_trial_keeps_a_small_window():
    sizes = 2000 * np.arange(1, 6)
    planes = list(stopping_planes(sizes, sizes, rule(sizes, sizes, 2), (0.31, 0.31), (0.3, 0.3)))
    assert max(plane.weight.size for plane in planes) < 900**2
    assert by_look(sizes, sizes, planes, 0.31, 0.3).sum() == pytest.approx(1, abs=1e-12)


def test_ends_when_nothing_goes_on():
    sizes = np.array([5, 10, 15])
    assert len(list(stopping_planes(sizes, sizes, rule(sizes, sizes, -1), (0, 1), (0, 1)))) == 1


def test_too_many_states_are_refused():
    sizes = np.array([25_000])
    with pytest.raises(ValueError, match="past the limit"):
        next(stopping_planes(sizes, sizes, rule(sizes, sizes, 2), (0, 1), (0, 1)))
