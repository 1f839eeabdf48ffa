"""The greatest type I error over a design's nulls and over a range of true control values."""

from dataclasses import dataclass

import numpy as np

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Beta
from monitoring.trials.claims import Claims
from monitoring.trials.endpoints.base import Endpoint
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.endpoints.two_arm_normal import TwoArmNormal
from monitoring.trials.planning import Question
from monitoring.trials.priors import beta_mixture, normal_mixture
from monitoring.trials.regions import Regions
from monitoring.trials.simulate import FALLBACK_TRIALS, characteristics
from monitoring.trials.specification import Specification

# The error is an average over the data, so it has no feature narrower than their standard error. The search
# starts from points this many standard errors apart.
_SPACING = 0.5
# Each round of refinement cuts the gaps beside a peak into this many pieces.
_EXACT_ROUNDS, _SIMULATED_ROUNDS = (16, 16), (2,)
_STEPS_EITHER_SIDE = np.arange(-10, 11)


@dataclass(frozen=True)
class WorstCase:
    """The greatest `error`, with the true θ and control value at which it is reached."""

    error: float
    truth: float
    control: float


@dataclass(frozen=True, eq=False)
class Nulls:
    """Pairs of a true θ and a control value. Each θ stands for the whole range of its control values."""

    claims: Claims
    truths: Floats
    controls: Floats

    @staticmethod
    def possible(claims: Claims, endpoint: Endpoint, truths: Floats, controls: Floats) -> "Nulls":
        """Return each θ at each control value that allows it. A low rate rules out a large fall, say."""
        rows, columns = np.nonzero(endpoint.possible(truths, controls[:, None]))
        return Nulls(claims, truths[columns], controls[rows])

    @property
    def has_range(self) -> bool:
        return bool(np.ptp(self.controls))

    def including(self, case: WorstCase) -> "Nulls":
        if ((self.truths == case.truth) & (self.controls == case.control)).any():
            return self
        truths, controls = np.append(self.truths, case.truth), np.append(self.controls, case.control)
        order = np.argsort(controls, kind="stable")
        return Nulls(self.claims, truths[order], controls[order])

    def errors(self, regions: Regions) -> Floats:
        """Return the type I error at each pair."""
        if regions.endpoint.space != "simulated":
            return self.claims.error(characteristics(regions, self.truths, self.controls))
        # Each pair is simulated from the same seed, so that its error does not depend on the other pairs.
        pairs = zip(self.truths[:, None], self.controls[:, None], strict=True)
        return np.concatenate([self.claims.error(characteristics(regions, *pair)) for pair in pairs])

    def filled(self, regions: Regions) -> "Nulls":
        """Return pairs across the same ranges, close enough that no peak of the error lies unseen between."""
        truths = np.unique(self.truths)
        grids = [_grid(regions, truth, self.controls[self.truths == truth]) for truth in truths]
        return Nulls(self.claims, truths.repeat([len(grid) for grid in grids]), np.concatenate(grids))

    def worst(self, regions: Regions) -> WorstCase:
        """Return the greatest error, refined between the control values around each peak that may be it."""
        seen = self.filled(regions)
        truths, controls, errors = seen.truths, seen.controls, seen.errors(regions)
        for pieces in _SIMULATED_ROUNDS if regions.endpoint.space == "simulated" else _EXACT_ROUNDS:
            gaps = _promising_gaps(truths, errors, only_highest=regions.endpoint.space == "simulated")
            if not len(gaps):
                break
            between = np.linspace(controls[gaps], controls[gaps + 1], pieces + 1, axis=1)[:, 1:-1]
            added, places = (
                Nulls(self.claims, truths[gaps].repeat(pieces - 1), between.ravel()),
                (gaps + 1).repeat(pieces - 1),
            )
            truths, controls = (
                np.insert(truths, places, added.truths),
                np.insert(controls, places, added.controls),
            )
            errors = np.insert(errors, places, added.errors(regions))
        highest = errors.argmax()
        return WorstCase(float(errors[highest]), float(truths[highest]), float(controls[highest]))


def _grid(regions: Regions, truth: float, controls: Floats) -> Floats:
    """Return control values from the least of these to the greatest, evenly spaced in standard errors."""
    endpoint, last = regions.endpoint, regions.frames[regions.last]
    if not np.ptp(controls):
        return controls[:1]
    fine = np.linspace(controls.min(), controls.max(), 2001)
    if isinstance(endpoint, TwoArmBinary):
        # Twice the arcsine of the root of a proportion has variance 1 / n.
        arms = (endpoint.treatment_rate(floats(truth), fine), last.size), (fine, last.control_size)
        steps = np.hypot(*(2 * np.sqrt(size) * np.diff(np.arcsin(np.sqrt(rates))) for rates, size in arms))
    else:
        # Shifting both means changes the error only by way of the control arm's prior.
        assert isinstance(endpoint, TwoArmNormal)
        steps = np.diff(fine) * np.sqrt(last.control_size) / endpoint.true_sd
    distance = np.append(0, steps.cumsum())
    return np.interp(np.linspace(0, distance[-1], max(int(distance[-1] / _SPACING) + 2, 3)), distance, fine)


def _promising_gaps(truths: Floats, errors: Floats, *, only_highest: bool) -> np.typing.NDArray[np.intp]:
    """Return the gaps beside each peak that could still rise above the highest error seen.

    A smooth peak rises above its highest point by less than it falls to the lower of that point's neighbours.
    """
    joined = truths[1:] == truths[:-1]
    before = np.append(errors[0], np.where(joined, errors[:-1], errors[1:]))
    after = np.append(np.where(joined, errors[1:], errors[:-1]), errors[-1])
    reach = errors + (0 if only_highest else errors - np.minimum(before, after))
    peaks = (
        (errors >= np.maximum(before, after)) & (reach >= errors.max()) & (errors > np.minimum(before, after))
    )
    return np.flatnonzero(joined & (peaks[1:] | peaks[:-1]))


def upper_limit(error: float, regions: Regions) -> float:
    """Return the upper end of a simulated error's 95% Clopper-Pearson interval, or an exact error itself."""
    if regions.endpoint.space != "simulated":
        return error
    false_claims = round(error * FALLBACK_TRIALS)
    if false_claims == FALLBACK_TRIALS:
        return 1.0
    return float(Beta(false_claims + 1, FALLBACK_TRIALS - false_claims).quantile(0.975))


def borrowed_control(specification: Specification) -> float | None:
    """Return the median of the control arm's own prior, if it has one that is informative."""
    prior = getattr(specification.endpoint, "control_prior", None)
    if prior is None or [(part.flat, part.beta) for part in prior] in ([((), None)], [(None, (1, 1))]):
        return None
    # A vague part pulls a robust mixture's mean far from what was borrowed.
    return float((beta_mixture(prior) if prior[0].beta else normal_mixture(prior)).quantile(0.5))


def usual_controls(asked: Question) -> Floats:
    """Return the control values over which the type I error is shown and calibrated, unless others are given.

    They are round values that reach several of the control arm's standard errors either side of its prior's
    median, or else of its planned value. The planned value is always among them.
    """
    specification, planned = asked.specification, asked.control or 0.0
    endpoint, borrowed = specification.endpoint, borrowed_control(specification)
    centre = planned if borrowed is None else borrowed
    patients = max(float(endpoint.planned(specification.sizes[-1]).control_size), 1)
    if isinstance(endpoint, TwoArmNormal):
        wanted = 0.6 * endpoint.true_sd / np.sqrt(patients)
    else:
        error = np.sqrt(max(centre * (1 - centre), 1e-4) / patients)
        wanted = min(float(np.clip(min(centre, 1 - centre) / 12, error / 2, 2 * error)), 0.05)
    steps = floats([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(wanted))
    step = steps[np.abs(np.log(steps / wanted)).argmin()]
    values = floats(
        [float(f"{value:.12g}") for value in (np.rint(centre / step) + _STEPS_EITHER_SIDE) * step]
    )
    if isinstance(endpoint, TwoArmBinary):
        possible = endpoint.possible(floats([[asked.null], [asked.alternative]]), values).all(axis=0)
        values = values[possible & (values > 0) & (values < 1)]
    return np.union1d(values, [planned])
