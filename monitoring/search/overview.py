"""A design at a glance: its errors, where they are worst, and how long it takes to find out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monitoring.arrays import floats
from monitoring.trials.design import Design, Overruled
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.planning import scenarios
from monitoring.trials.regions import Regions
from monitoring.trials.rules.group_sequential import BoundaryRule
from monitoring.trials.rules.predictive import PredictiveRule
from monitoring.trials.simulate import FALLBACK_SEED, Simulation, simulate
from monitoring.trials.worst_case import Nulls

_QUICK_TRIALS = 10_000
_PLANE_RATES = np.round(np.linspace(0.02, 0.98, 25), 2)


def rough_seconds(design: Design) -> float:
    """The order of the time that a first evaluation takes, to tell whether to ask before starting it."""
    endpoint, rules, looks = design.endpoint, design.specification.rules, len(design.looks)
    priors = [endpoint.prior, *(rule.prior for rule in rules if rule.prior)]
    # A t or Cauchy prior is carried as a mixture of many normals.
    parts = max(sum(30 if part.cauchy or part.student_t else 1 for part in prior) for prior in priors)
    if isinstance(endpoint, TwoArmBinary):
        frames, controls = endpoint.planned(design.looks), len(endpoint.control_prior or endpoint.prior)
        return float(3e-7 * frames.size @ frames.control_size * (parts * controls) ** 0.5 + 3e-3 * looks)
    if endpoint.space == "simulated":
        return 0.02 * looks * parts
    if endpoint.space == "estimate":
        return float(6e-5 * looks**1.5 + 2e-5 * looks * parts * len(rules))
    size = float(design.looks[-1])
    if endpoint.kind == "count":
        size *= _highest_rate(design)
    forecasts = sum(isinstance(rule, PredictiveRule) for rule in rules) * 3e-8 * looks * size
    boundaries = sum(isinstance(rule, BoundaryRule) for rule in rules) * 6e-5 * looks**1.5
    return float(parts * (5e-6 * looks * len(rules) + forecasts) + boundaries + 2e-7 * size * looks**0.5)


def _highest_rate(design: Design) -> float:
    """Of the rates that a design for counts names, in its claims and its plan."""
    specification = design.specification
    ends = [end for rule in specification.rules for end in rule.claim(specification) or ()]
    return max(rate for rate in (*ends, design.question.null, design.question.alternative) if rate < np.inf)


def quick_results(design: Design, truths: ArrayLike, *, overrule: Overruled = ()) -> OperatingCharacteristics:
    """At the planned control value: exact where that is possible, and else from a modest simulation.

    The rules in `overrule` make no early stop.
    """
    cases = scenarios(design.specification, truths, design.question.control)
    regions = Regions(design.specification, design.rule_positions(overrule)) if overrule else design.regions
    if design.endpoint.space == "simulated":
        return simulate(regions, *cases, _QUICK_TRIALS, FALLBACK_SEED)
    return OperatingCharacteristics(regions, *cases)


@dataclass(frozen=True)
class Errors:
    """The type I error at `null`, which is the margin where it is greatest, and the power."""

    type_one: float
    power: float
    null: float


def named_results(design: Design, *, overrule: Overruled = ()) -> OperatingCharacteristics:
    """At the null, halfway, the alternative, and any other margin of a claim."""
    asked = design.question
    middle = float(f"{(asked.null + asked.alternative) / 2:.12g}")
    truths = [asked.null, middle, asked.alternative, *([] if asked.doubt else asked.nulls)]
    return quick_results(design, list(dict.fromkeys(truths)), overrule=overrule)


def errors(design: Design, *, overrule: Overruled = ()) -> Errors:
    return errors_in(design, named_results(design, overrule=overrule))


def errors_in(design: Design, named: OperatingCharacteristics) -> Errors:
    """From results whose truths include the design's nulls and its alternative."""
    asked, truths = design.question, named.truths.tolist()
    error = dict(zip(truths, asked.claims.error(named).tolist(), strict=True))
    null = max(asked.nulls, key=error.__getitem__)
    return Errors(error[null], float(asked.claims.power(named)[truths.index(asked.alternative)]), null)


def nominal_errors(design: Design) -> list[tuple[str, float, float]]:
    """For each group-sequential boundary: its decision, its side's alpha, and its true error at its null."""
    rules = [rule for rule in design.specification.rules if isinstance(rule, BoundaryRule)]
    overrule = design.specification.non_binding_stops([rule.decision for rule in rules])
    found = []
    for decision, null in dict.fromkeys((rule.decision, rule.null) for rule in rules):
        alpha = sum(
            rule.alpha / rule.sides for rule in rules if (rule.decision, rule.null) == (decision, null)
        )
        found.append(
            (decision, alpha, float(quick_results(design, [null], overrule=overrule).chance(decision)[0]))
        )
    return found


def beside_exact(design: Design, simulation: Simulation) -> dict[str, list[float]]:
    """At the first truth, for each decision and expected_n: simulated, its error and, if known, exact."""
    found = dict(zip(simulation.table, simulation.table.to_numpy()[0].tolist(), strict=True))
    rows = {name: [found[name], found[f"{name}_se"]] for name in (*design.decisions, "expected_n")}
    if design.endpoint.space != "simulated":
        exact = OperatingCharacteristics(design.regions, simulation.truths[:1], simulation.controls[:1])
        for name, row in rows.items():
            row.append(float((exact.chance(name) if name in design.decisions else exact.expected_n)[0]))
    return rows


def claims_over_rates(design: Design) -> pd.DataFrame:
    """For two binary arms, the chance of a claim at each pair of true rates on a grid."""
    endpoint = design.endpoint
    assert isinstance(endpoint, TwoArmBinary)
    treatment, control = (rates.ravel() for rates in np.meshgrid(_PLANE_RATES, _PLANE_RATES))
    results = OperatingCharacteristics(design.regions, endpoint.contrast(treatment, control), control)
    chance = results.chance(design.question.decisions)
    return pd.DataFrame({"control": control, "treatment": treatment, "chance": chance})


def error_over_controls(design: Design, null: float) -> pd.DataFrame:
    """For two binary arms, the type I error at each pair of rates on a null, and where it is greatest."""
    endpoint = design.endpoint
    assert isinstance(endpoint, TwoArmBinary)
    control = np.union1d(np.round(np.linspace(0.01, 0.99, 99), 2), [design.question.control or 0])
    control = control[endpoint.possible(floats(null), control)]
    nulls = Nulls(design.question.claims, np.full(len(control), null), control)
    nulls = nulls.including(nulls.worst(design.regions))
    treatment = endpoint.treatment_rate(nulls.truths, nulls.controls)
    return pd.DataFrame(
        {"control": nulls.controls, "treatment": treatment, "chance": nulls.errors(design.regions)}
    )
