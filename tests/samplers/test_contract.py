"""Every sampler must draw from Gamma(31, 10.5), and one that drops its rejections must be caught."""

import numpy as np
import pytest
from scipy import stats

from monitoring.inference.distributions import StudentT
from monitoring.samplers.gibbs import Conditional, MetropolisStep, gibbs
from monitoring.samplers.grid import grid
from monitoring.samplers.hamiltonian import Leapfrog, hamiltonian
from monitoring.samplers.metropolis import GammaWalk, RandomWalk, metropolis_hastings
from monitoring.samplers.rejection import rejection

EXACT = stats.gamma(31, scale=1 / 10.5)
CHAINS, DRAWS = 200, 1500
START = np.full(CHAINS, 2.0)
RUN = {"draws": DRAWS, "burn_in": 150}


def log_density(rate):
    return 30 * np.log(rate) - 10.5 * rate


def log_joint(state):
    """With an auxiliary z ~ Exponential(θ), whose integral leaves the target."""
    rate, z = state.T
    return log_density(rate) + np.log(rate) - rate * z + np.where(z > 0, 0, -np.inf)


RATE = Conditional(0, lambda state, rng: rng.gamma(32, 1 / (10.5 + state[:, 1])))
AUXILIARY = Conditional(1, lambda state, rng: rng.exponential(1 / state[:, 0]))


def by_gibbs(*updates):
    return lambda seed: gibbs(updates, np.full((CHAINS, 2), [2, 0.5]), rng=seed, **RUN).draws[..., 0]


def by_metropolis(proposal):
    return lambda seed: metropolis_hastings(log_density, proposal, START, rng=seed, **RUN).draws


SAMPLERS = {
    "grid": lambda seed: np.split(
        grid(log_density, np.linspace(0, 9, 20_001), draws=CHAINS * DRAWS, rng=seed).draws, CHAINS
    ),
    "rejection": lambda seed: np.array_split(
        rejection(log_density, StudentT(3, 3, 0.6), proposals=CHAINS * DRAWS, rng=seed).draws, CHAINS
    ),
    "random walk": by_metropolis(RandomWalk(1.3)),
    "gamma walk": by_metropolis(GammaWalk(0.1)),
    "gibbs": by_gibbs(RATE, AUXILIARY),
    "gibbs with a Metropolis step": by_gibbs(MetropolisStep(0, log_joint, GammaWalk(0.3)), AUXILIARY),
    "gibbs with a block": by_gibbs(MetropolisStep([0, 1], log_joint, RandomWalk(np.array([0.8, 0.4])))),
    "hamiltonian": lambda seed: (
        hamiltonian(
            log_density, Leapfrog(lambda rate: 30 / rate - 10.5, 0.5, 2), START, rng=seed, **RUN
        ).draws
    ),
}


def worst_error(chains):
    """In standard errors across independent chains: of the mean, the variance and five probabilities."""
    levels = [0.025, 0.25, 0.5, 0.75, 0.975]
    cuts, mean = EXACT.ppf(levels), EXACT.mean()
    by_chain = [[x.mean(), np.mean((x - mean) ** 2), *(x[:, None] < cuts).mean(axis=0)] for x in chains]
    return np.abs(stats.ttest_1samp(by_chain, [[mean, EXACT.var(), *levels]]).statistic).max()


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_sampler_draws_from_the_exact_posterior(name):
    assert worst_error(SAMPLERS[name](1)) < 4


@pytest.mark.parametrize("name", SAMPLERS)
def test_the_seed_decides_the_draws(name):
    first, again, other = (SAMPLERS[name](seed)[0][:100] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_control_that_keeps_only_accepted_draws_fails():
    chains = metropolis_hastings(log_density, GammaWalk(0.1), START, rng=1, **RUN)
    assert worst_error([x[kept] for x, kept in zip(chains.draws, chains.accepted, strict=True)]) > 4
