"""Error and power as the true control value drifts from what a borrowed prior expects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from monitoring.arrays import Floats, floats
from monitoring.search.compare.contender import Contender
from monitoring.trials.design import FALLBACK_SEED, Design, characteristics
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.endpoints.two_arm_normal import TwoArmNormal
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.planning import scenarios
from monitoring.trials.priors import beta_mixture, normal_mixture
from monitoring.trials.regions import Regions
from monitoring.trials.simulate import simulate
from monitoring.wording import percent

TRIALS = 20_000
_STEPS = np.arange(-10, 11)


@dataclass(frozen=True)
class Drift:
    """`table` has a row for each true `control` value, with the type I `error` and the `power`.

    Where there are stops that a committee may overrule, `error_overruled` ignores them. Where the control
    arm has an informative prior of its own, `expected` is that prior's median, `drift` the distance from it,
    and `error_unborrowed` and `power_unborrowed` are those with a vague prior in its place.
    """

    table: pd.DataFrame
    quantity: str
    expected: float | None
    method: str

    @property
    def errors(self) -> Floats:
        """The type I error at each control value, with non-binding stops overruled."""
        return floats(self.table.get("error_overruled", self.table["error"]))

    @property
    def worst(self) -> int:
        """The row with the greatest error."""
        return int(self.errors.argmax())

    def describe(self) -> str:
        table, overruled, controls = self.table, "error_overruled" in self.table, self.table["control"]
        expects = "" if self.expected is None else f" The control prior's median is {self.expected:.4g}."
        beyond = " It may be greater still beyond that range." * (
            self.worst in (0, len(table) - 1) and len(table) > 1
        )
        return (
            f"Over true control {self.quantity}s from {controls.min():g} to {controls.max():g}, the type I "
            f"error{' with futility overruled' * overruled} is greatest at {controls[self.worst]:g}, where "
            f"it is {self.errors.max():.2%}.{beyond} The power runs from {percent(table['power'].min())} to "
            f"{percent(table['power'].max())}.{expects}"
        )


def drift(design: Design, controls: Sequence[float] | Floats | None = None) -> Drift:
    """The type I error and the power, at the design's null and alternative, for each true control value.

    By default the values lie either side of the control prior's median, or of the planning value.
    """
    endpoint, asked = design.endpoint, design.question
    if not (isinstance(endpoint, TwoArmBinary | TwoArmNormal) and endpoint.needs_control):
        raise ValueError("This design borrows no control data, and its errors depend on θ alone.")
    binary, prior = isinstance(endpoint, TwoArmBinary), endpoint.control_prior
    unborrowed = design.with_prior(endpoint.prior, control_prior={"beta": [1, 1]} if binary else "flat")
    expected = None
    if prior is not None and unborrowed != design:
        # A vague part pulls a robust mixture's mean far from what was borrowed.
        expected = float((beta_mixture(prior) if binary else normal_mixture(prior)).quantile(0.5))
    if controls is None:
        controls = _around(design, asked.control or 0.0 if expected is None else expected)
    own, truths = Contender("", design, design), [asked.null, asked.alternative]

    cases, right = scenarios(design.specification, truths, controls), own.right_decisions

    def evaluated(regions: Regions) -> OperatingCharacteristics:
        return (
            characteristics(regions, *cases) if binary else simulate(regions, *cases, TRIALS, FALLBACK_SEED)
        )

    result = evaluated(design.regions)
    columns = {"control": result.controls[::2]}
    if expected is not None:
        columns["drift"] = columns["control"] - expected
    columns["error"] = result.chance(asked.decisions)[::2]
    if own.optional_stops:
        columns["error_overruled"] = evaluated(own.overruled_regions).chance(asked.decisions)[::2]
    columns["power"] = result.chance(right)[1::2]
    if expected is not None:
        vague = evaluated(unborrowed.regions)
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
        wanted = min(float(np.clip(min(centre, 1 - centre) / 12, error / 2, 2 * error)), 0.05)
    steps = floats([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(wanted))
    step = steps[np.abs(np.log(steps / wanted)).argmin()]
    values = floats([float(f"{value:.12g}") for value in (np.rint(centre / step) + _STEPS) * step])
    if not isinstance(endpoint, TwoArmBinary):
        return values
    possible = endpoint.possible(floats([[asked.null], [asked.alternative]]), values).all(axis=0)
    values = values[possible & (values > 0) & (values < 1)]
    return values if len(values) else floats([asked.control or 0])
