"""The question that a design asks, and the true values at which it is worth showing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring import limits
from monitoring.arrays import Floats, floats
from monitoring.choices import ChoiceNeededError
from monitoring.trials.claims import Claims, claim_names, claims_of, two_sided_boundaries, weakest
from monitoring.trials.endpoints.estimated import Estimated
from monitoring.trials.endpoints.measured import Measured
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.endpoints.two_arm_count import TwoArmCount
from monitoring.trials.endpoints.two_arm_normal import TwoArmNormal
from monitoring.trials.priors import normal_mixture
from monitoring.trials.rules.base import Interval, side_of_interval
from monitoring.trials.rules.fixed import FixedRule
from monitoring.trials.specification import Specification
from monitoring.trials.statistic import Statistic

Control = float | Sequence[float] | Floats | None


@dataclass(frozen=True)
class Question:
    """What a design claims, and the true values at which it is judged.

    Attributes:
        null: The weakest margin of the first claim's side. A design whose claims or margin are not known
            still has a value here, around which its decisions' chances are shown.
        direction: The side of `null` that the claims assert: 1, -1, or 0 for both sides or an interval.
        alternative: Where the design gives none, the θ at which a fixed-size test at one-sided 0.025 would
            have roughly 90% power. For equivalence and non-inferiority it is no difference.
        control: The control arm's true value, where the results depend on it.
        doubt: What the user must say before there is a type I error or a power; None if nothing.
    """

    specification: Specification = field(repr=False, compare=False)
    null: float
    direction: int
    alternative: float
    control: float | None
    doubt: str | None = None

    def check(self) -> None:
        """Raise the `doubt`, if there is one, as a ChoiceNeededError."""
        if self.doubt:
            raise ChoiceNeededError(self.doubt)

    @cached_property
    def claims(self) -> Claims:
        """The claims with their margins. While there is a `doubt`, this raises it as a ChoiceNeededError."""
        return claims_of(self.specification)

    @cached_property
    def decisions(self) -> tuple[str, ...]:
        """The names of the claims."""
        return claim_names(self.specification)

    @property
    def nulls(self) -> list[float]:
        """Every margin that θ can be at the planned control value, with `null` first."""
        return self.nulls_of(self.claims)

    def nulls_of(self, claims: Claims) -> list[float]:
        """Return `null`, and then the other possible margins of these claims."""
        margins = floats(claims.margins)
        possible = margins[self.specification.endpoint.possible(margins, floats(self.control or 0))]
        return list(dict.fromkeys([self.null, *possible.tolist()]))

    @property
    def hoped_for(self) -> tuple[str, ...]:
        """The claims other than harm.

        In a comparison of two arms, or at a two-sided boundary, harm is the side away from the alternative.
        """
        specification, away = self.specification, -np.sign(self.alternative - self.null)
        if self.direction or not (specification.endpoint.two_arms or two_sided_boundaries(specification)):
            return self.decisions
        intervals = self.claims.intervals
        return tuple(name for name in intervals if set(map(side_of_interval, intervals[name])) != {away})


def question(specification: Specification) -> Question:
    planning, control = specification.planning, default_control(specification)
    doubt = None
    try:
        claims = claims_of(specification)
    except ChoiceNeededError as error:
        doubt, claims = str(error), Claims({"": (_first_interval(specification),)})
    intervals = [interval for own in claims.intervals.values() for interval in own]
    sides = {side_of_interval(interval) for interval in intervals}
    lead = next(one for one in weakest(intervals) if one[0] <= intervals[0][0] and intervals[0][1] <= one[1])
    ends = floats([end for end in lead if np.isfinite(end)])
    # At a low control rate, only the upper of two equivalence margins may be a possible truth.
    margin = float(ends[np.argmax(specification.endpoint.possible(ends, floats(control or 0)))])
    null = (
        planning.null if planning.null is not None and (doubt or planning.null in claims.margins) else margin
    )
    alternative = planning.alternative
    if alternative is None:
        alternative = _alternative(specification, lead, control)
    direction = sides.pop() if len(sides) == 1 and not doubt else 0
    return Question(specification, null, direction, alternative, control, doubt)


def _alternative(specification: Specification, claim: Interval, control: float | None) -> float:
    no_effect, side = specification.endpoint.scale.no_effect, side_of_interval(claim)
    # Equivalence and non-inferiority are planned for no difference.
    if no_effect is not None and claim[0] < no_effect < claim[1]:
        return float(no_effect)
    if not side:
        return float(f"{sum(claim) / 2:.12g}")
    margin = claim[side < 0]
    return _rounded(_away(specification, margin, control, floats([3.24 * side]))[0], margin)


def _first_interval(specification: Specification) -> Interval:
    """Return an interval near whose ends the design's behaviour changes, while its claims are not known."""
    stated = (rule.claim(specification) for rule in specification.rules)
    return next(filter(None, stated), None) or (_centre(specification), np.inf)


def _centre(specification: Specification) -> float:
    endpoint, sizes = specification.endpoint, specification.sizes
    if endpoint.scale.no_effect is not None:
        return endpoint.scale.no_effect
    counts = [rule for rule in specification.rules if isinstance(rule, FixedRule)]
    if not counts:
        return float(endpoint.posterior(endpoint.planned(floats(0))).quantile(0.5))
    rule = max(counts, key=lambda rule: rule.positions(sizes)[-1])
    size = sizes[rule.positions(sizes)[-1]]
    count = np.clip(np.ravel(getattr(rule, rule.key))[-1], 0.5, endpoint.largest(Statistic(size - 0.5)))
    return float(f"{count / size:.3g}")


def _end(claim: tuple[float, ...] | None) -> float | None:
    return next((float(end) for end in claim or () if np.isfinite(end)), None)


def default_control(specification: Specification) -> float | None:
    """The control value in the design file, or else its prior's mean; None if it plays no part."""
    endpoint = specification.endpoint
    if not endpoint.needs_control or specification.planning.control is not None:
        return specification.planning.control if endpoint.needs_control else None
    if isinstance(endpoint, TwoArmNormal):
        return float(normal_mixture(endpoint.control_prior or endpoint.prior).mean)
    assert isinstance(endpoint, TwoArmBinary)
    return float(
        np.clip(np.round(endpoint.posterior(endpoint.planned(floats(0))).control.mean, 2), 0.01, 0.99)
    )


def _away(specification: Specification, theta: float, control: float | None, errors: Floats) -> Floats:
    """The values of θ that lie these numbers of the last look's standard errors above `theta`."""
    endpoint, n = specification.endpoint, specification.sizes[-1]
    final = endpoint.planned(floats(n))

    def shifted(rate: Floats, size: Floats, errors: Floats) -> Floats:
        # The arcsine of the root of a proportion has a constant variance.
        angle = np.arcsin(np.sqrt(rate)) + errors / (2 * np.sqrt(size))
        return floats(np.sin(np.clip(angle, 0, np.pi / 2)) ** 2)

    if isinstance(endpoint, TwoArmBinary):
        base = np.clip(floats(control or 0), 1e-6, 1 - 1e-6)
        worth = max(final.size * final.control_size / n, floats(0.5))
        rates = shifted(endpoint.treatment_rate(floats(theta), base), worth, errors)
        return endpoint.contrast(np.minimum(rates, 0.99) if endpoint.effect == "odds-ratio" else rates, base)
    if isinstance(endpoint, TwoArmCount):
        share = shifted(endpoint.working(floats(theta)), n, errors if endpoint.rises else -errors)
        ratio = np.exp(special.logit(np.minimum(share, 0.99)) - special.logit(endpoint.treated_share))
        return floats(ratio if endpoint.rises else 1 - ratio)
    if isinstance(endpoint, Measured):
        return theta + errors * (endpoint.sd or 1) / np.sqrt(endpoint.worth(final))
    if isinstance(endpoint, Estimated):
        return theta * np.exp(np.clip(errors / np.sqrt(endpoint.information(final)), -5, 5))
    if endpoint.kind == "count":
        return floats(np.maximum(np.sqrt(theta) + errors / (2 * np.sqrt(n)), 0) ** 2)
    return shifted(floats(theta), n, errors)


def _rounded(value: float, beside: float) -> float:
    """`value`, moved towards `beside` until their distance has two digits."""
    if value == beside:
        return float(value)
    digits = 1 - int(np.floor(np.log10(abs(value - beside))))
    return round(float(beside + np.trunc((value - beside) * 10.0**digits) / 10.0**digits), digits + 6)


def truth_grid(specification: Specification, points: int = 101, control: float | None = None) -> Floats:
    """True values across which the design's behaviour changes, with its null and alternative among them."""
    asked = question(specification)
    control = asked.control if control is None else control
    ends = [
        _end(claim[::step])
        for rule in specification.rules
        if (claim := rule.claim(specification))
        for step in (1, -1)
    ]
    marks = [asked.null, asked.alternative, *(end for end in ends if end is not None)]
    below, above = {1: (3.0, 5.5), -1: (5.5, 3.0), 0: (9.0, 9.0)}[asked.direction]
    low = min(*_away(specification, asked.null, control, floats([-below])), *marks)
    high = max(*_away(specification, asked.null, control, floats([above])), *marks)
    grid = np.linspace(low, high, points)
    digits = 2 - int(np.floor(np.log10((high - low) / points or 1)))
    grid = np.union1d(np.clip(np.round(grid, digits), low, high), [asked.null, asked.alternative])
    return grid[specification.endpoint.possible(grid, floats(control or 0))]


def default_truths(specification: Specification, control: float | None = None) -> Floats:
    """The null, the alternative and halfway between."""
    asked, endpoint = question(specification), specification.endpoint
    if control is not None and control != asked.control:
        planning = specification.planning.model_copy(update={"control": control})
        asked = question(specification.model_copy(update={"planning": planning}))
    middle = float(f"{(asked.null + asked.alternative) / 2:.12g}")
    truths = floats(list(dict.fromkeys([asked.null, middle, asked.alternative])))
    return truths[endpoint.possible(truths, floats(asked.control or 0))]


def scenarios(
    specification: Specification, truths: ArrayLike | None, control: Control
) -> tuple[Floats, Floats]:
    """Every truth at every control value, checked; the controls are 0 where they play no part."""
    endpoint = specification.endpoint
    if control is None and endpoint.needs_control:
        control = specification.planning.control
        if control is None:
            raise ValueError(
                "This design's behaviour depends on the control arm's true value. "
                "Give control, or put control under [planning] in the design."
            )
    if control is not None:
        check_takes_control(specification)
    controls = numbers_in("control", 0.0 if control is None else control)
    values = default_truths(specification, controls[0]) if truths is None else numbers_in("truths", truths)
    limits.check_limit("true values", len(values) * len(controls), limits.TRUTHS)
    values, controls = np.tile(values, len(controls)), controls.repeat(len(values))
    endpoint.check_truths(values, controls)
    return values, controls


def check_takes_control(specification: Specification) -> None:
    """Refuse a control value that would be ignored."""
    endpoint = specification.endpoint
    if not endpoint.two_arms:
        raise ValueError(f"The {endpoint.kind} endpoint has no control arm, so control cannot be given.")
    if not endpoint.needs_control:
        raise ValueError(
            f"This design's results depend on the {endpoint.scale.name} alone, so control cannot be given."
        )


def numbers_in(name: str, values: ArrayLike) -> Floats:
    try:
        numbers = np.atleast_1d(floats(values))
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.ndim != 1 or not len(numbers) or not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be a finite number or a flat list of them, not {str(values)[:60]}.")
    return numbers
