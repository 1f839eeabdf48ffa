"""Gibbs sampling of three posteriors whose exact answers are known."""

from dataclasses import dataclass

import numpy as np

from monitoring.arrays import Floats, floats
from monitoring.inference.conjugate import Statistic
from monitoring.inference.distributions import Distribution, Gamma, Normal
from monitoring.inference.measurements import NormalGamma
from monitoring.lessons.correlated_normal import CORNER, CorrelatedNormal
from monitoring.lessons.integrated import Integrated
from monitoring.samplers.chains import Chains
from monitoring.samplers.gibbs import Conditional, MetropolisStep, gibbs
from monitoring.samplers.metropolis import RandomWalk

CHAINS, BURN_IN = 20, 50


def zigzag(target: CorrelatedNormal, *, sweeps: int, seed: int) -> Floats:
    """The start and the state after each update: first across, then up or down."""
    states = np.vstack([CORNER, gibbs(target.one_at_a_time(), [CORNER], draws=sweeps, rng=seed).draws[0]])
    doubled = np.repeat(states, 2, axis=0)
    return np.column_stack([doubled[1:, 0], doubled[:-1, 1]])


def with_and_without_blocking(target: CorrelatedNormal, *, seed: int) -> dict[str, Floats]:
    """Chains of the first parameter, which start in the posterior and so need no burn-in."""
    rng = np.random.default_rng(seed)
    start = target.sample(10, rng)
    schemes = {"One at a time": target.one_at_a_time(), "Blocked": target.blocked()}
    return {
        name: gibbs(updates, start, draws=1000, rng=rng).draws[..., 0] for name, updates in schemes.items()
    }


def efficiency(target: CorrelatedNormal) -> float:
    """Effective draws a sweep, one at a time: each parameter is an autoregression with coefficient ρ²."""
    return (1 - target.correlation**2) / (1 + target.correlation**2)


@dataclass(frozen=True)
class NormalExample:
    """Blood pressures of unknown mean and precision, given by their summaries. A state is (μ, τ)."""

    n: int
    mean: float
    sd: float
    prior_worth: float

    @property
    def prior(self) -> NormalGamma:
        return NormalGamma(location=120, weight=self.prior_worth, shape=2, rate=200)

    @property
    def squares(self) -> float:
        return (self.n - 1) * self.sd**2

    def exact(self) -> tuple[Distribution, Distribution]:
        posterior = self.prior.update(Statistic(self.n, self.mean, self.squares))
        return posterior.parameter, posterior.precision

    def sample(self, *, draws: int, seed: int) -> Chains:
        """The conditionals are read off likelihood × prior, with no use of the conjugate answer."""
        prior, weight = self.prior, self.prior_worth + self.n
        centre = (prior.weight * prior.location + self.n * self.mean) / weight

        def draw_mean(state: Floats, rng: np.random.Generator) -> Floats:
            return Normal(centre, (weight * state[:, 1]) ** -0.5).sample(len(state), rng=rng)

        def draw_precision(state: Floats, rng: np.random.Generator) -> Floats:
            mu = state[:, 0]
            squares = (
                self.squares + self.n * (mu - self.mean) ** 2 + prior.weight * (mu - prior.location) ** 2
            )
            return Gamma(prior.shape + (self.n + 1) / 2, prior.rate + squares / 2).sample(len(state), rng=rng)

        start = np.tile([prior.location, prior.shape / prior.rate], (CHAINS, 1))
        updates = Conditional(0, draw_mean), Conditional(1, draw_precision)
        return gibbs(updates, start, draws=draws // CHAINS, burn_in=BURN_IN, rng=seed)


@dataclass(frozen=True)
class WeibullExample:
    """Survival exp(-λ t^k), with priors k ~ Gamma(2, 1) and λ ~ Gamma(1, 1). A state is (k, λ)."""

    times: Floats

    def _total(self, shape: Floats) -> Floats:
        """The rate of λ's conditional gamma: the prior's 1, plus Σ t^k."""
        return floats(1 + (self.times ** shape[:, None]).sum(axis=1))

    def _log_shape_terms(self, shape: Floats) -> Floats:
        return floats((len(self.times) + 1) * np.log(shape) + shape * (np.log(self.times).sum() - 1))

    def exact_shape(self) -> Distribution:
        """λ integrates out as a gamma, which leaves one dimension for quadrature."""
        power = len(self.times) + 1
        return Integrated(lambda k: self._log_shape_terms(k) - power * np.log(self._total(k)), 0, 8)

    def sample(self, step: float, *, draws: int, seed: int) -> Chains:
        def log_shape_given_rate(state: Floats) -> Floats:
            return self._log_shape_terms(state[:, 0]) - state[:, 1] * self._total(state[:, 0])

        def draw_rate(state: Floats, rng: np.random.Generator) -> Floats:
            return Gamma(len(self.times) + 1, self._total(state[:, 0])).sample(len(state), rng=rng)

        updates = MetropolisStep(0, log_shape_given_rate, RandomWalk(step)), Conditional(1, draw_rate)
        start = np.column_stack([np.linspace(0.5, 3, CHAINS), np.ones(CHAINS)])
        return gibbs(updates, start, draws=draws // CHAINS, burn_in=BURN_IN, rng=seed)


SURVIVAL = WeibullExample(np.round((-np.log1p(-(np.arange(20) + 0.5) / 20)) ** (1 / 1.5), 2))
"""Twenty invented survival times, in years: evenly spaced quantiles of a Weibull with shape 1.5."""
