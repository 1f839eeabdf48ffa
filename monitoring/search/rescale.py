"""A two-arm design restated on another scale of effect."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from monitoring.arrays import floats
from monitoring.trials.design import Design
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.fields import number

_VALUES = ("above", "below", "null", "alternative")
_OPPOSITE = {"above": "below", "below": "above", "z_at_least": "z_at_most", "z_at_most": "z_at_least"}
_DIGITS = 6


@dataclass(frozen=True)
class Rescaled:
    """`note` says in words how the values were carried over."""

    design: Design
    note: str


def rescaled(design: Design, effect: str) -> Rescaled:
    """The design with θ as `effect`, and its margins and planning values saying what they said before.

    A rate ratio and an efficacy convert exactly. Between a difference, a ratio and an odds ratio only
    "no effect" does: any other value is carried over at the planned control rate, to six digits.
    """
    fields, old = design.to_dict(), design.endpoint
    fields["endpoint"]["effect"] = effect
    new = type(old).model_validate(fields["endpoint"])
    if new == old:
        return Rescaled(design, "")
    control = floats(design.question.control or 0)

    def convert(value: float) -> float:
        if not (isinstance(old, TwoArmBinary) and isinstance(new, TwoArmBinary)):
            return round(1 - value, 12)
        converted = new.contrast(old.treatment_rate(floats(value), control), control)
        if not (old.possible(floats(value), control) and np.isfinite(converted)):
            raise ValueError(
                f"At a control rate of {number(float(control))}, the {old.scale.name} {number(value)} "
                f"matches no {new.scale.name}. Change that value or the control rate first."
            )
        return float(f"{round(float(converted), 12):.{_DIGITS}g}")

    def restated(table: dict[str, Any]) -> dict[str, Any]:
        table = table | {key: convert(table[key]) for key in _VALUES if key in table}
        if "between" in table:
            table["between"] = sorted(map(convert, table["between"]))
        if "all" in table:
            table["all"] = [restated(criterion) for criterion in table["all"]]
        return table if isinstance(old, TwoArmBinary) else _mirrored(table)

    fields["rules"] = [restated(rule) for rule in fields["rules"]]
    fields["planning"] = restated(fields.get("planning", {}))
    note = f"The rules and the plan were restated as the {new.scale.name}"
    if isinstance(old, TwoArmBinary):
        note += (
            f", at a control rate of {number(float(control))}. A margin other than no effect makes "
            "a different rule on this scale, so check its error rates"
        )
    return Rescaled(Design(**fields), f"{note}.")


def _mirrored(table: dict[str, Any]) -> dict[str, Any]:
    """An efficacy falls as the ratio rises, and z goes with θ."""
    signed = {
        key: np.negative(value).tolist() if key.startswith("z_") else value for key, value in table.items()
    }
    if "direction" in table:
        signed["direction"] = _OPPOSITE[table["direction"]]
    return {_OPPOSITE.get(key, key): value for key, value in signed.items()}
