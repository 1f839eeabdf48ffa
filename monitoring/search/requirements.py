"""What the searches are asked: ranges of true values, and the alternative at which power is wanted."""

import math
import re
from dataclasses import dataclass

import numpy as np

from monitoring.trials.calibrate import check_chance
from monitoring.trials.calibrate.target import Target
from monitoring.trials.claims import no_true_claim
from monitoring.trials.design import Design
from monitoring.trials.fields import number
from monitoring.trials.planning import Control, scenarios

RANGE_POINTS = 31


def true_values(text: str) -> list[float]:
    """Numbers and ranges, such as "0.1, 15% to 45%". A range gives 31 evenly spaced values."""
    values: list[float] = []
    spaced = re.sub(r"to|[:–]|(?<=[\d%])-", " : ", text.replace("−", "-").replace(",", " "))
    words = spaced.replace(" %", "%").split()
    try:
        for before, word in zip(["", *words], words, strict=False):
            if before == ":":
                values += np.linspace(values.pop(), _finite(word), RANGE_POINTS).round(12).tolist()
            elif word != ":":
                values.append(_finite(word))
        _finite(words[-1])
    except (ValueError, IndexError):
        raise ValueError(f"'{text[:60]}' is not a number, a list or a range such as 0.15 to 0.45.") from None
    return list(dict.fromkeys(values))


def _finite(word: str) -> float:
    if not math.isfinite(value := float(word.removesuffix("%"))):
        raise ValueError(word)
    return round(value / 100, 14) if word.endswith("%") else value


def check_power(power: float, alpha: float | None) -> None:
    check_chance("power", power)
    if alpha is not None and power <= alpha:
        raise ValueError(f"power is {number(power)}; it must be above alpha, which is {number(alpha)}.")


@dataclass(frozen=True)
class Alternative:
    """The true value at which power is judged, with the control arm's where that matters.

    `decisions` are those that count as power there.
    """

    truth: float
    control: float | None
    decisions: tuple[str, ...]

    def __str__(self) -> str:
        return f"θ = {self.truth:g}" + ("" if self.control is None else f" with control at {self.control:g}")

    def pinned(self, design: Design) -> Design:
        """The design with these as its planning values, so that its tables show the power that was found."""
        planning = {"alternative": self.truth} | ({} if self.control is None else {"control": self.control})
        return design.with_planning(**planning)


def alternative_for(
    design: Design, target: Target, truth: float | None, control: Control, power_control: float | None
) -> Alternative:
    """By default the design's own. Its control value is `control` if that is one, or else the planned one."""
    asked = design.question
    if power_control is None:
        power_control = asked.control if control is None or np.size(control) > 1 else target.nulls.controls[0]
    truths, controls = scenarios(
        design.specification, asked.alternative if truth is None else truth, power_control
    )
    if len(truths) > 1:
        raise ValueError("Power is judged at one alternative and one control value, not at several.")
    claims, at = target.nulls.claims, float(truths[0])
    # A stop that asserts nothing about θ, such as predictive futility, counts wherever θ is not a null.
    right = claims.true_at(at) if claims.margins else claims.decisions
    if not right:
        raise ValueError(no_true_claim(claims, design.endpoint.scale.name, at))
    if len(claims.margins) < 2 and at in target.nulls.truths:
        raise ValueError(f"alternative is {at:g}; it must be apart from every null value.")
    return Alternative(at, float(controls[0]) if design.endpoint.needs_control else None, right)
