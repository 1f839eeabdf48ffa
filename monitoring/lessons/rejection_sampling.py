"""Example 5.5's two-humped target, and a normal mean under a Cauchy prior that serves as the proposal."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Distribution, Normal, StudentT
from monitoring.inference.uniform import Uniform
from monitoring.lessons.integrated import Integrated
from monitoring.samplers.envelope import least_envelope
from monitoring.samplers.rejection import Rejection, rejection


@dataclass(frozen=True)
class LectureProposal:
    distribution: Distribution
    bound: float


PROPOSALS = {
    "Uniform(−3, 3)": LectureProposal(Uniform(-3, 3), 3.5),
    "Uniform(−4, 4)": LectureProposal(Uniform(-4, 4), 4.7),
    "Normal(−0.25, 1.4²)": LectureProposal(Normal(-0.25, 1.4), 2.3),
}
CAUCHY = StudentT(1, 0, 1)
TRUE_MEAN = 1.0


def log_two_humps(theta: Floats) -> Floats:
    """h(θ) = exp(-θ² / 2) sin²(6 + θ)."""
    return floats(np.log(np.sin(6 + theta) ** 2) - theta * theta / 2)


@cache
def two_humps() -> Distribution:
    return Integrated(log_two_humps, -7, 7)


def sample_two_humps(proposal: Distribution, *, proposals: int, bound: float | None, seed: int) -> Rejection:
    return rejection(log_two_humps, proposal, proposals=proposals, bound=bound, rng=seed)


@dataclass(frozen=True)
class Weights:
    """w = h / g around its peak, M, and the share of all candidates that pass."""

    theta: Floats
    weight: Floats
    bound: float
    acceptance: float


@dataclass(frozen=True)
class CauchyExample:
    """`n` observations of unit variance, with mean `sample_mean`."""

    n: int = 25
    sample_mean: float = 0.847

    def log_likelihood(self, theta: Floats) -> Floats:
        return -self.n / 2 * (theta - self.sample_mean) ** 2

    def log_target(self, theta: Floats) -> Floats:
        return self.log_likelihood(theta) + CAUCHY.logpdf(theta)

    def posterior(self) -> Distribution:
        reach = 8 / np.sqrt(self.n)
        return Integrated(self.log_target, self.sample_mean - reach, self.sample_mean + reach)

    def sample(self, *, proposals: int, seed: int) -> Rejection:
        return rejection(self.log_target, CAUCHY, proposals=proposals, rng=seed)

    def proposals(self) -> dict[str, Distribution]:
        """The prior, whose weight is the likelihood, and two whose weights are not probabilities."""
        return {
            "The prior": CAUCHY,
            "Normal(0, 4²)": Normal(0, 4),
            "A normal near the likelihood": Normal(self.sample_mean, 1.5 / np.sqrt(self.n)),
        }

    def weights(self, proposal: Distribution) -> Weights:
        envelope = least_envelope(self.log_target, proposal)
        theta = envelope.contact + np.linspace(-5, 5, 201) / np.sqrt(self.n)
        weight = np.exp(self.log_target(theta) - proposal.logpdf(theta))
        return Weights(
            theta, weight, float(np.exp(envelope.log_bound)), envelope.acceptance(envelope.log_bound)
        )
