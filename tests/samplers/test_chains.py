import numpy as np
import pytest
from scipy import stats

from monitoring import limits
from monitoring.samplers.gibbs import Conditional, gibbs
from monitoring.samplers.hamiltonian import Leapfrog, hamiltonian
from monitoring.samplers.metropolis import GammaWalk, RandomWalk, metropolis_hastings


def normal(x):
    return -x * x / 2


def test_a_rejection_repeats_the_last_draw():
    chains = metropolis_hastings(normal, RandomWalk(3), [0, 1], draws=200, rng=1)
    assert np.array_equal(np.diff(chains.draws) != 0, chains.accepted[:, 1:])


def test_a_random_walk_on_a_normal_accepts_at_the_known_rate():
    chains = metropolis_hastings(normal, RandomWalk(2.4), np.zeros(200), draws=500, burn_in=50, rng=1)
    assert chains.acceptance == pytest.approx(2 / np.pi * np.arctan(2 / 2.4), abs=0.006)


def test_burn_in_drops_the_first_draws():
    whole = metropolis_hastings(normal, RandomWalk(1), [5, -5], draws=50, rng=1)
    later = metropolis_hastings(normal, RandomWalk(1), [5, -5], draws=30, burn_in=20, rng=1)
    assert np.array_equal(whole.draws[:, 20:], later.draws)


def test_the_gamma_correction_is_the_ratio_of_proposal_densities():
    here, there = np.random.default_rng(1).uniform(0.1, 6, (2, 5, 3))
    expected = stats.gamma.logpdf(here, there / 0.3, scale=0.3) - stats.gamma.logpdf(
        there, here / 0.3, scale=0.3
    )
    assert GammaWalk(0.3).log_correction(here, there) == pytest.approx(expected.sum(axis=1))


@pytest.mark.parametrize("proposal", [RandomWalk(50), GammaWalk(1e4)])
def test_proposals_off_the_support_are_rejected_quietly(proposal):
    chains = metropolis_hastings(lambda x: -np.log(x) / 2 - x, proposal, [0.5, 1], draws=300, rng=1)
    assert (chains.draws > 0).all()


def test_leapfrog_follows_a_harmonic_oscillator():
    position, momentum = Leapfrog(np.negative, 0.001, 1000).travel(np.ones(1), np.zeros(1), np.ones(1))
    assert (position[0], momentum[0]) == pytest.approx((np.cos(1), -np.sin(1)), abs=1e-6)


def test_a_diverging_path_is_rejected():
    chains = hamiltonian(normal, Leapfrog(np.negative, 100, 200), [1.0], draws=20, rng=1)
    assert (chains.draws == 1).all()


def test_gibbs_uses_each_new_value_at_once_and_leaves_the_start_alone():
    start = np.zeros((1, 2))
    updates = [
        Conditional(0, lambda state, _: state[:, 1] + 1),
        Conditional(1, lambda state, _: 2 * state[:, 0]),
    ]
    assert gibbs(updates, start, draws=3).draws[0].tolist() == [[1, 2], [3, 6], [7, 14]]
    assert not start.any()


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: metropolis_hastings(normal, RandomWalk(1), [0, 0], draws=limits.DRAWS), "past the limit"),
        (lambda: metropolis_hastings(normal, RandomWalk(1), [0], draws=1, burn_in=10**12), "past the limit"),
        (lambda: metropolis_hastings(normal, RandomWalk(1), [0], draws=2.5), "draws is 2.5"),
        (lambda: metropolis_hastings(normal, RandomWalk(1), [], draws=5), "start is"),
        (lambda: metropolis_hastings(np.log, RandomWalk(1), [1, -1], draws=5), "start includes -1"),
        (lambda: metropolis_hastings(np.sum, RandomWalk(1), [1, 2], draws=5), "one value a point"),
        (lambda: metropolis_hastings(normal, GammaWalk(1), [-1], draws=5), "must be positive"),
        (lambda: RandomWalk(0), "scale is 0"),
        (lambda: GammaWalk(np.inf), "window is inf"),
        (lambda: Leapfrog(np.negative, 0.1, 0), "steps is 0"),
        (lambda: hamiltonian(normal, Leapfrog(np.negative, 1, 10**9), [0], draws=1), "past the limit"),
        (lambda: gibbs([Conditional(0, lambda state, _: 0)], [[0, 0]], draws=5), "cover each of 0 to 1"),
        (lambda: gibbs([Conditional(0, lambda state, _: np.nan)], [[0]], draws=5), "not finite"),
    ],
)
def test_bad_input_is_named(job, message):
    with pytest.raises(ValueError, match=message):
        job()
