"""Error and power as the true control value drifts from what a borrowed prior expects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from monitoring.arrays import Floats, floats
from monitoring.search.compare_contender import Contender
from monitoring.search.compare_words import percent
from monitoring.trials.design import FALLBACK_SEED, Design
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.endpoints.two_arm_normal import TwoArmNormal
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.priors import beta_mixture, normal_mixture

TRIALS = 20_000
_STEPS = np.arange(-10, 11)


@dataclass(frozen=True)
class Drift:
    """`table` has a row for each true `control` value, with the type I `error` and the `power`.

    Where there are stops that a committee may overrule, `error_overruled` ignores them. Where the control
    arm has an informative prior of its own, `expected` is that prior's mean, `drift` the distance from it,
    and `error_unborrowed` and `power_unborrowed` are those with a vague prior in its place.
    """

    table: pd.DataFrame
    quantity: str
    expected: float | None
    method: str

    @property
    def worst(self) -> int:
        """The row with the greatest error."""
        return int(self.table.get("error_overruled", self.table["error"]).argmax())

    def describe(self) -> str:
        table, overruled = self.table, "error_overruled" in self.table
        errors, controls = table["error_overruled" if overruled else "error"], table["control"]
        expects = "" if self.expected is None else f" The control prior expects {self.expected:.3g}."
        return (
            f"Over true control {self.quantity}s from {controls.min():g} to {controls.max():g}, the type I "
            f"error{' with futility overruled' * overruled} is greatest at {controls[self.worst]:g}, where "
            f"it is {errors[self.worst]:.2%}. The power runs from {percent(table['power'].min())} to "
            f"{percent(table['power'].max())}.{expects}"
        )


def drift(design: Design, controls: Sequence[float] | Floats | None = None) -> Drift:
    """The type I error and the power, at the design's null and alternative, for each true control value.

    By default the values lie either side of the control prior's mean, or of the planning value.
    """
    endpoint, asked = design.endpoint, design.question
    if not (isinstance(endpoint, TwoArmBinary | TwoArmNormal) and endpoint.needs_control):
        raise ValueError("This design borrows no control data, and its errors depend on θ alone.")
    binary, prior = isinstance(endpoint, TwoArmBinary), endpoint.control_prior
    unborrowed = design.with_prior(endpoint.prior, control_prior={"beta": [1, 1]} if binary else "flat")
    expected = None
    if prior is not None and unborrowed != design:
        expected = float((beta_mixture(prior) if binary else normal_mixture(prior)).mean)
    if controls is None:
        controls = _around(design, asked.control or 0.0 if expected is None else expected)
    own, truths = Contender("", design, design), [asked.null, asked.alternative]

    def evaluated(one: Design, overrule: Sequence[str] = ()) -> OperatingCharacteristics:
        if binary:
            return one.operating_characteristics(truths, control=controls, overrule=overrule)
        return one.simulate(truths, control=controls, overrule=overrule, trials=TRIALS, rng=FALLBACK_SEED)

    right = asked.decisions
    if len(own.sides) == 2:
        right = (own.sides["above" if asked.alternative > asked.null else "below"],)
    result = evaluated(design)
    columns = {"control": result.controls[::2]}
    if expected is not None:
        columns["drift"] = columns["control"] - expected
    columns["error"] = result.chance(asked.decisions)[::2]
    if own.optional_stops:
        columns["error_overruled"] = evaluated(design, own.optional_stops).chance(asked.decisions)[::2]
    columns["power"] = result.chance(right)[1::2]
    if expected is not None:
        vague = evaluated(unborrowed)
        columns["error_unborrowed"] = vague.chance(asked.decisions)[::2]
        columns["power_unborrowed"] = vague.chance(right)[1::2]
    return Drift(pd.DataFrame(columns), "rate" if binary else "mean", expected, result.method)


def _around(design: Design, centre: float) -> Floats:
    """Round values that reach several of the control arm's standard errors either side of `centre`."""
    endpoint, asked = design.endpoint, design.question
    patients = max(float(design.regions.frames.control_size[-1]), 1)
    if isinstance(endpoint, TwoArmNormal):
        wanted = 0.6 * endpoint.true_sd / np.sqrt(patients)
    else:
        error = np.sqrt(max(centre * (1 - centre), 1e-4) / patients)
        wanted = min(max(error / 2, min(centre, 1 - centre) / 12), 0.05)
    steps = floats([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(wanted))
    step = steps[np.abs(np.log(steps / wanted)).argmin()]
    values = floats([float(f"{value:.12g}") for value in (np.rint(centre / step) + _STEPS) * step])
    if not isinstance(endpoint, TwoArmBinary):
        return values
    possible = endpoint.possible(floats([[asked.null], [asked.alternative]]), values).all(axis=0)
    values = values[possible & (values > 0) & (values < 1)]
    return values if len(values) else floats([asked.control])
