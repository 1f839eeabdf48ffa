"""The question that a design asks, and the true values at which it is worth showing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring import limits
from monitoring.arrays import Floats, floats
from monitoring.trials.endpoints.estimated import Estimated
from monitoring.trials.endpoints.measured import Measured
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.endpoints.two_arm_count import TwoArmCount
from monitoring.trials.endpoints.two_arm_normal import TwoArmNormal
from monitoring.trials.findings import candidate_findings, other_sides
from monitoring.trials.priors import normal_mixture
from monitoring.trials.rules.base import Claim
from monitoring.trials.rules.fixed import FixedRule
from monitoring.trials.specification import Specification
from monitoring.trials.statistic import Statistic


@dataclass(frozen=True)
class Question:
    """`decisions` are the verdicts that count as a finding: at `null` they are the type I error.

    `direction` is the side of `null` that they claim: 1, -1, or 0 for both. Where the design file gives no
    alternative, it is where a fixed-size test at one-sided 0.025 would have roughly 90% power; for
    equivalence and non-inferiority, it is no difference.

    `harm` holds those of `decisions` that count only as the other half of a two-sided boundary.
    """

    decisions: tuple[str, ...]
    null: float
    direction: int
    alternative: float
    control: float | None
    harm: tuple[str, ...] = ()

    @property
    def hoped_for(self) -> tuple[str, ...]:
        return tuple(name for name in self.decisions if name not in self.harm)


def question(specification: Specification) -> Question:
    endpoint, planning = specification.endpoint, specification.planning
    claims = [(rule.decision, rule.claim(specification)) for rule in specification.rules]
    sides = [(rule.decision, rule.side(specification)) for rule in specification.rules]
    candidates = candidate_findings(specification, [name for name, side in sides if side])
    first = {name: next((c for d, c in claims if d == name and c), None) for name in candidates}
    claim, control = first[candidates[0]], default_control(specification)
    decisions = tuple(name for name in candidates if _end(first[name]) == _end(claim))
    claimed = {side for name, side in sides if name in decisions and side}
    if not claimed and claim is None:
        # What is left once the other rules have had their say lies on the other side.
        claimed = {-side for _, side in sides if side}
    direction = sum(claimed)
    guesses = (planning.null, _end(claim), *(_end(other) for _, other in claims), endpoint.scale.no_effect)
    null = next((value for value in guesses if value is not None), None)
    if null is None:
        null = _unstated_null(specification, decisions)
    elif isinstance(endpoint, TwoArmBinary) and claim and np.isfinite(claim).all() and planning.null is None:
        # At a low control rate, only the upper of two equivalence margins may be a possible truth.
        null = null if endpoint.possible(floats(null), floats(control or 0)) else claim[1]
    alternative = planning.alternative
    if alternative is None:
        alternative = _alternative(specification, null, direction, claim, control)
    elif not claimed or claim is None:
        direction = int(np.sign(alternative - null))
    harm = other_sides(specification, decisions)
    return Question(decisions + harm, null, 0 if harm else direction, alternative, control, harm)


def _alternative(
    specification: Specification, null: float, direction: int, claim: Claim | None, control: float | None
) -> float:
    no_effect = specification.endpoint.scale.no_effect
    # Equivalence and non-inferiority are planned for no difference.
    if claim and no_effect is not None and claim[0] < no_effect < claim[1] and no_effect != null:
        return float(no_effect)
    if claim and np.isfinite(claim).all() and null in claim:
        return float(f"{sum(claim) / 2:.12g}")
    return _rounded(_away(specification, null, control, floats([3.24 * (direction or 1)]))[0], null)


def _unstated_null(specification: Specification, decisions: tuple[str, ...]) -> float:
    """Where the last count boundary would be a one-sided test at about 0.05; else the prior's median."""
    endpoint, sizes = specification.endpoint, specification.sizes
    counts = [rule for rule in specification.rules if isinstance(rule, FixedRule)]
    if not counts:
        return float(endpoint.posterior(endpoint.planned(floats(0))).quantile(0.5))
    rule = max(counts, key=lambda rule: (rule.decision in decisions, rule.positions(sizes)[-1]))
    side, size = rule.side(specification), sizes[rule.positions(sizes)[-1]]
    count = np.clip(np.ravel(getattr(rule, rule.key))[-1] - side / 2, 0.5, endpoint.largest(Statistic(size)))
    errors = 1.645 * (-side if rule.decision in decisions else side)
    null = _away(specification, count / size, None, floats([errors]))[0]
    return float(f"{null:.2g}") if 0 < float(f"{null:.2g}") < endpoint.scale.high else float(count / size)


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
    endpoint = specification.endpoint
    return grid[endpoint.possible(grid, floats(control or 0))] if isinstance(endpoint, TwoArmBinary) else grid


def default_truths(specification: Specification, control: float | None = None) -> Floats:
    """The null, the alternative and halfway between."""
    asked, endpoint = question(specification), specification.endpoint
    if control is not None and control != asked.control:
        planning = specification.planning.model_copy(update={"control": control})
        asked = question(specification.model_copy(update={"planning": planning}))
    middle = float(f"{(asked.null + asked.alternative) / 2:.12g}")
    truths = floats(list(dict.fromkeys([asked.null, middle, asked.alternative])))
    return (
        truths[endpoint.possible(truths, floats(asked.control or 0))]
        if isinstance(endpoint, TwoArmBinary)
        else truths
    )


def scenarios(
    specification: Specification, truths: ArrayLike | None, control: float | Sequence[float] | Floats | None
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
    if control is not None and not endpoint.two_arms:
        raise ValueError(f"The {endpoint.kind} endpoint has no control arm, so control cannot be given.")
    controls = _numbers("control", 0.0 if control is None else control)
    values = default_truths(specification, controls[0]) if truths is None else _numbers("truths", truths)
    limits.check_limit("true values", len(values) * len(controls), limits.TRUTHS)
    values, controls = np.tile(values, len(controls)), controls.repeat(len(values))
    endpoint.check_truths(values, controls)
    return values, controls


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        numbers = np.atleast_1d(floats(values))
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.ndim != 1 or not len(numbers) or not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be a finite number or a flat list of them, not {str(values)[:60]}.")
    return numbers
