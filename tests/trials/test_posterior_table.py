"""Regions cut from a table of posterior probabilities, against SciPy at every state."""

import numpy as np
import pytest
from scipy import special, stats

from monitoring import Design
from monitoring.trials.posterior_table import cut_from_table


def probability(prior, low, high, count, size):
    weight, a, b = np.array([(part["weight"], *part["beta"]) for part in prior]).T[..., None]
    logs = np.log(weight) + special.betaln(a + count, b + size - count) - special.betaln(a, b)
    posterior = stats.beta(a + count, b + size - count)
    return (special.softmax(logs, axis=0) * (posterior.cdf(high) - posterior.cdf(low))).sum(axis=0)


def design_of(prior, sizes, **rule):
    return Design(
        looks=sizes, endpoint={"kind": "binary", "prior": prior}, rules=[{"decision": "yes"} | rule]
    )


def cut(design):
    return cut_from_table(design.regions.conditions[0][0], np.arange(len(design.looks)), design.looks)


@pytest.mark.parametrize("seed", range(24))
def test_a_cut_matches_scipy_at_every_state(seed):
    rng = np.random.default_rng(seed)
    prior = [
        {"weight": rng.uniform(0.1, 1), "beta": (10 ** rng.uniform(-3, 2.5, 2)).tolist()}
        for _ in range(rng.integers(1, 4))
    ]
    looks = rng.integers(1, 4, rng.integers(50, 120)).cumsum()
    own = looks[:: 1 + seed // 12]
    low, high = np.sort(rng.uniform(0.05, 0.95, 2)).tolist()
    region = [{"above": low}, {"below": high}, {"between": [low, high]}][seed % 3]
    thresholds = rng.uniform(0.02, 0.9999, len(own) if seed % 2 else 1)
    written = thresholds.tolist() if seed % 2 else float(thresholds[0])
    found = cut(design_of(prior, looks.tolist(), looks=own.tolist(), probability=written, **region))
    ends = [(low, 1), (0, high), (low, high)][seed % 3]
    by_size = dict(zip(own, np.broadcast_to(thresholds, own.shape), strict=True))
    for look, size in enumerate(looks):
        counts = np.arange(size + 1)
        expected = probability(prior, *ends, counts, size) > by_size.get(size, 2)
        assert (found.at(look, counts) == expected).all()


@pytest.mark.parametrize("threshold", [1e-9, 0.5, 0.75, 0.95, 1 - 1e-9, 1 - 1e-11, 1])
@pytest.mark.parametrize("shapes", [(1, 1), (0.001, 0.001), (3e5, 3e5), (1, 1e4), (1e8, 1e8)])
def test_regions_agree_with_verdicts_at_ties_and_extremes(shapes, threshold):
    regions = design_of({"beta": shapes}, {"last": 1000}, above=0.5, probability=threshold).regions
    looks = np.arange(1000)
    cuts = np.minimum(regions.partition.cuts.min(axis=1, initial=np.inf), regions.sizes)
    for counts in (np.maximum(cuts - 1, 0), cuts):
        assert (regions.partition.at(looks, counts) == regions.labels(looks, regions.frames.at(counts))).all()


def test_a_tie_does_not_exceed_its_threshold():
    # Under a flat prior, as many successes as failures give exactly one half.
    found = cut(design_of({"beta": [1, 1]}, {"last": 200}, above=0.5, probability=0.5))
    assert found.cuts[:, 0].tolist() == [size // 2 + 1 for size in range(1, 201)]
