"""The states in which trials stop when θ is drawn from a design prior.

A state's chance is its truth-free weight times its marginal likelihood. Stopping says nothing more about
θ than the state does, so the design prior's ordinary posterior there is the law of the truth.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from monitoring import limits
from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.counts import POISSON
from monitoring.exact.gaussian import carry
from monitoring.exact.lattice import stopping_states
from monitoring.exact.partition import GO_ON, Partition
from monitoring.exact.plane import StoppingPlane
from monitoring.inference.distributions import Beta, Distribution, Gamma, Normal
from monitoring.inference.mixture import Mixture
from monitoring.search.assurance.panels import between, graded, panels
from monitoring.trials.endpoints.base import Endpoint
from monitoring.trials.endpoints.count import Count
from monitoring.trials.endpoints.estimated import Estimated
from monitoring.trials.endpoints.measured import Measured
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.endpoints.two_arm_normal import TwoArmNormal
from monitoring.trials.estimation import coverage_cuts
from monitoring.trials.priors import FLAT_SCALE, beta_mixture, columns, gamma_mixture, normal_mixture
from monitoring.trials.regions import Regions, lattice
from monitoring.trials.statistic import Statistic
from monitoring.trials.stops import weighted_planes

# The prior mass that may be left out at either end.
_TAIL = 1e-13
_CELLS = 2**20
# From this count on, a sum over counts is an integral to about 1e-10 (Euler-Maclaurin).
_SMOOTH_COUNT = 20_000


@dataclass(frozen=True)
class PriorStops:
    """A batch of stopping states, each with its chance and with what is known there of the true θ."""

    look: Integers | int
    label: Integers | NDArray[np.int8]
    statistic: Statistic
    mass: Floats
    truth: Distribution


def prior_stops(
    regions: Regions, world: Endpoint, marks: Floats, tails: Floats | None = None
) -> Iterator[PriorStops]:
    """Every stopping state, with the prior of `world` as the design prior.

    Quadrature is fine near the values of θ in `marks`, and where the ends of an interval with these
    `tails` pass a narrow part of the prior.
    """
    if isinstance(world, TwoArmBinary):
        return _plane_stops(regions, world)
    if isinstance(world, Estimated):
        return _estimate_stops(regions, world, marks, tails)
    if isinstance(world, Count):
        return _event_stops(regions, world, marks)
    prior = beta_mixture(world.prior)
    states = regions.stopping_states(*_span(prior))
    return _line_stops(regions, world, states.look, states.label, floats(states.count), states.weight)


def _span(prior: Mixture[Beta] | Mixture[Gamma]) -> tuple[float, float]:
    return float(prior.parts.quantile(_TAIL).min()), float(prior.parts.quantile(1 - _TAIL).max())


def _beta_binomial(prior: Mixture[Beta], counts: Floats, sizes: Floats) -> Floats:
    a, b, rest = prior.parts.a, prior.parts.b, sizes - counts
    choices = -np.log1p(sizes) - special.betaln(counts + 1, rest + 1)
    logs = special.betaln(a + counts[:, None], b + rest[:, None]) - special.betaln(a, b)
    return prior.average(np.exp(logs + choices[:, None]))


def _negative_binomial(prior: Mixture[Gamma], counts: Floats, exposure: Floats) -> Floats:
    shape, odds, counts = prior.parts.shape, exposure[:, None] / prior.parts.rate, counts[:, None]
    logs = -special.betaln(shape, counts + 1) - np.log(shape + counts)
    return prior.average(np.exp(logs - shape * np.log1p(odds) - counts * np.log1p(1 / odds)))


def _marginal(world: Endpoint, statistic: Statistic) -> Floats:
    """The prior predictive chance, or density, of each statistic."""
    if isinstance(world, Estimated):
        prior = normal_mixture(world.prior)
        spread = np.sqrt(prior.parts.variance + 1 / world.information(statistic)[:, None])
        return prior.average(Normal(prior.parts.mean, spread).pdf(statistic.value[:, None]))
    if isinstance(world, Count):
        return _negative_binomial(gamma_mixture(world.prior), statistic.value, statistic.n)
    return _beta_binomial(beta_mixture(world.prior), statistic.value, statistic.n)


def _line_stops(
    regions: Regions, world: Endpoint, look: Integers, label: Integers, value: Floats, weight: Floats
) -> Iterator[PriorStops]:
    # A t prior stands for some hundreds of normal parts.
    parts = sum(300 if part.cauchy or part.student_t else 1 for part in world.prior + regions.endpoint.prior)
    step = max(_CELLS // parts, 1)
    for start in range(0, len(look), step):
        part = slice(start, start + step)
        statistic = regions.frames[look[part]].at(value[part])
        mass = weight[part] * _marginal(world, statistic)
        if (kept := mass > 1e-40).any():
            statistic = statistic[kept]
            yield PriorStops(
                look[part][kept], label[part][kept], statistic, mass[kept], world.posterior(statistic)
            )


def _event_stops(regions: Regions, world: Count, marks: Floats) -> Iterator[PriorStops]:
    """Far above every cut, all trials stop at one look: a vague prior's long tail is integrated there."""
    prior, sizes, partition = gamma_mixture(world.prior), regions.sizes, regions.partition
    low, high = _span(prior)
    cuts = np.where(partition.cuts < np.inf, partition.cuts, 0).max(axis=1, initial=0)
    top = partition.at(np.arange(len(sizes)), cuts)
    look = int(np.argmax(top != GO_ON))
    cuts = np.maximum(cuts, marks.max(initial=0) * sizes)
    clear = max(((np.sqrt(cuts) + 10) ** 2 / sizes).max(), _SMOOTH_COUNT / sizes[-1])
    clear = max(clear, min(_SMOOTH_COUNT / sizes[look], limits.EXACT_EVENTS / sizes[-1] / 10))
    states = stopping_states(POISSON, sizes, partition, min(low, clear / 2), min(high, clear))
    last = np.floor(clear * sizes[look]) if high > clear else np.inf
    kept = (states.look != look) | (states.count <= last)
    found = states.look[kept], states.label[kept], floats(states.count[kept]), states.weight[kept]
    yield from _line_stops(regions, world, *found)
    if high > clear:
        end, means = 2 * high * sizes[look] + 100, prior.parts.mean * sizes[look]
        spreads = np.sqrt(means + prior.parts.variance * sizes[look] ** 2)
        edges = np.concatenate([graded(floats([last]), np.sqrt(last), end), graded(means, spreads, end)])
        counts, weights = (nodes.ravel() for nodes in panels(np.unique(edges.clip(last + 0.5, end))))
        looks = np.full(len(counts), look)
        yield from _line_stops(regions, world, looks, top[looks], counts, weights)


def _estimate_stops(
    regions: Regions, world: Estimated, marks: Floats, tails: Floats | None
) -> Iterator[PriorStops]:
    """Panels widen geometrically away from all that matters, so a vague or heavy prior costs little."""
    parts, information = normal_mixture(world.prior).parts, world.information(regions.frames)
    analysis = normal_mixture(regions.endpoint.prior).parts
    centres = np.concatenate([parts.mean, analysis.mean[analysis.sd < FLAT_SCALE], world.working(marks)])
    # Measured from one of the centres, so that a huge mean costs the panels no digits.
    origin, errors = parts.mean[0], information**-0.5
    centres, cuts = floats(sorted(set(centres.tolist()))) - origin, regions.partition.cuts - origin
    radius = float((np.abs(parts.mean - origin) + 9 * parts.sd).max())
    partition = Partition(cuts, regions.partition.labels)
    survival = carry(information, partition, -radius, radius)
    jumps = np.empty((len(errors), 0))
    if tails is not None and len(narrow := _narrow_truths(world, errors[0])):
        jumps = coverage_cuts(regions, world.displayed(narrow), tails) - origin
    reaches = radius + 9 * errors
    # A row of edges for each look, padded with infinity.
    own = [np.concatenate([it.starts, it.ends, (it.below, it.above)]) for it in survival.curves]
    lengths = np.array([len(row) for row in own])
    padded = np.full((len(own), lengths.max()), np.inf)
    padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(own)
    around = np.add.outer(graded(np.zeros(len(own)), 2 * errors, 2 * reaches[0]), centres).reshape(
        len(own), -1
    )
    edges = np.sort(np.concatenate([padded, cuts, jumps, around], axis=1))
    edges = np.minimum(np.maximum(edges, -reaches[:, None]), reaches[:, None])
    labels = partition.at(np.arange(len(own))[:, None], edges[:, :-1])
    looks, gaps = np.nonzero((labels != GO_ON) & (edges[:, :-1] < edges[:, 1:]))
    estimates, weights = between(edges[looks, gaps], edges[looks, gaps + 1])
    weights *= survival.at(looks, estimates)
    live = weights > 0
    counts = live.sum(axis=1)
    found = looks.repeat(counts), labels[looks, gaps].repeat(counts), estimates[live] + origin, weights[live]
    return _line_stops(regions, world, *found)


def _narrow_truths(world: Estimated, error: float) -> Floats:
    """Points across each part that is narrower than the data can resolve, on the working scale."""
    shapes = [part.parameters[-2:] for part in world.prior]
    points = [graded(floats([at]), 2 * scale, error) for at, scale in shapes if scale < error / 2]
    return np.concatenate([np.empty(0), *points])


def _planes(regions: Regions, *spans: tuple[float, float]) -> Iterator[StoppingPlane]:
    try:
        yield from weighted_planes(regions, *spans)
    except ValueError as error:
        raise ValueError(f"{error} A narrower design prior on each arm needs fewer.") from None


def _plane_stops(regions: Regions, world: TwoArmBinary) -> Iterator[PriorStops]:
    treatment, control = beta_mixture(world.prior), beta_mixture(world.control_prior or world.prior)
    for plane in _planes(regions, _span(treatment), _span(control)):
        if plane.weight.any():
            frame = regions.frames[plane.look]
            statistic = lattice(frame, plane.counts, plane.control_counts)
            chances = _beta_binomial(treatment, floats(plane.counts), frame.size)
            control_chances = _beta_binomial(control, floats(plane.control_counts), frame.control_size)
            mass = plane.weight * chances[:, None] * control_chances
            yield PriorStops(plane.look, plane.labels, statistic, mass, world.posterior(statistic))


def _draw_truths(world: Measured, trials: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Each trial's true θ, control mean and sd."""
    if world.has_sd_prior:
        log_weights, parts = columns(world.prior)
        mean, worth, shape, rate = parts[:, rng.choice(len(log_weights), trials, p=np.exp(log_weights))]
        # A vague gamma's draws underflow; an sd past 1e50 swamps every other number just as well.
        sd = np.maximum(rng.standard_gamma(shape) / rate, 1e-100) ** -0.5
        return rng.normal(mean, sd / np.sqrt(worth)), np.zeros(trials), sd

    def draw(prior: Mixture[Normal]) -> Floats:
        part = rng.choice(len(prior.weights), trials, p=prior.weights)
        return rng.normal(prior.parts.mean[part], prior.parts.sd[part])

    mean, control = draw(normal_mixture(world.prior)), np.zeros(trials)
    if isinstance(world, TwoArmNormal) and world.control_prior is not None:
        control = draw(normal_mixture(world.control_prior))
    return mean - control, control, np.full(trials, world.true_sd)


def simulated_stops(regions: Regions, world: Endpoint, trials: int, seed: int) -> Iterator[PriorStops]:
    """The same for normal designs that have no exact method: standard noise, shifted and scaled."""
    assert isinstance(world, Measured)
    limits.check_limit("simulated looks", trials * len(regions.sizes), limits.SIMULATED_LOOKS)
    rng, standard = np.random.default_rng(seed), regions.endpoint.model_copy(update={"sd": 1.0})
    theta, control, sd = _draw_truths(world, trials, rng)
    noise = standard.planned(floats(0))
    for look in range(regions.last + 1):
        noise = standard.advance(noise, regions.frames[look], 0 * sd, 0 * sd, rng)
        statistic = replace(
            noise,
            value=theta + sd * noise.value,
            control_value=control + sd * noise.control_value,
            squares=sd**2 * noise.squares,
        )
        labels = regions.labels(look, statistic)
        if (stop := labels != GO_ON).any():
            mass, known = np.full(stop.sum(), 1 / trials), Normal(theta[stop], 1 / FLAT_SCALE)
            yield PriorStops(look, labels[stop], statistic[stop], mass, known)
        if stop.all():
            return
        theta, control, sd, noise = theta[~stop], control[~stop], sd[~stop], noise[~stop]
