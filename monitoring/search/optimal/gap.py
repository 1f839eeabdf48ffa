"""How far a design is from the best possible with its own looks, type I error and power."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from monitoring.arrays import floats
from monitoring.search.compare.contender import Contender
from monitoring.search.optimal import (
    NoOptimumError,
    describe_weights,
    find_optimum,
    rounded_down,
    weight_shares,
    why_no_optimum,
)
from monitoring.trials.design import Design
from monitoring.wording import percent

# Errors nearer to 0 than this are lost in the rounding of the induction.
_SMALLEST = 1e-9


@dataclass(frozen=True)
class Gap:
    """A design's `expected_n` beside that of the `best` design found, and the `bound` that none can beat.

    Where the search finds nothing smaller, `best` is the design itself.
    """

    name: str
    alpha: float
    power: float
    expected_n: float
    best: Design
    best_n: float
    bound: float
    weights: Mapping[float, float]
    note: str = ""

    @property
    def excess(self) -> float:
        """How much larger the design is than the best found, as a share of that."""
        return self.expected_n / self.best_n - 1

    @property
    def row(self) -> dict[str, Any]:
        keys = ("alpha", "power", "expected_n", "best_n", "bound", "excess")
        return {"design": self.name} | {key: getattr(self, key) for key in keys}

    def summary(self) -> str:
        saving = 1 - self.best_n / self.expected_n
        found = (
            f"the best design found expects {self.best_n:,.2f}, or {saving:.1%} fewer"
            if self.excess >= 0.0005
            else "no smaller design was found"
        )
        return (
            f"{self.name} expects {self.expected_n:,.2f} {self.best.endpoint.unit} "
            f"{describe_weights(self.weights)}. With the same looks, type I error ({percent(self.alpha)}) "
            f"and power ({percent(self.power)}), {found}, and none can expect fewer than "
            f"{rounded_down(self.bound)}."
        )


def gap(entry: Design | Contender, *, weights: Mapping[float, float] | None = None) -> Gap:
    """For a design, or one of a comparison's contenders, with all its stops followed.

    `weights` are those of `optimal_design`. Of a two-sided design, only the alternative's side counts.
    """
    entry = Contender("This design", entry, entry) if isinstance(entry, Design) else entry
    design, asked = entry.design, entry.asked
    if reason := why_no_optimum(design.endpoint):
        raise ValueError(reason)
    true_claims = entry.claims.true_at(asked.alternative)
    alpha, power = entry.followed.chance(true_claims)[:2].tolist()
    if not _SMALLEST < alpha < power < 1 - _SMALLEST:
        raise ValueError(
            f"{entry.name} has a type I error of {alpha:.3g} and a power of {power:.10g}. The best possible "
            f"design needs a power above the error, and both further than {_SMALLEST:g} from 0 and 1."
        )
    shares = weight_shares({asked.null: 1.0} if weights is None else weights, design.endpoint)
    own = float(design.operating_characteristics(list(shares)).expected_n @ floats(list(shares.values())))
    best, least = design, own
    try:
        found = find_optimum(
            null=asked.null,
            alternative=asked.alternative,
            alpha=alpha,
            power=power,
            looks=design.looks,
            weights=shares,
            endpoint=design.to_dict()["endpoint"],
        )
        bound = found.bound
        if found.expected_n < own:
            best, least = found.design, found.expected_n
    except NoOptimumError as failure:
        # The design itself meets the requirements, so they lie at the very edge of what its looks allow.
        bound = failure.bound if failure.bound < float("inf") else float(design.looks[0])
    note = (
        f"Only “{true_claims[0]}” counts as a claim here: the best design is one-sided."
        if len(entry.sides) == 2
        else ""
    )
    return Gap(entry.name, alpha, power, own, best, least, min(bound, least), shares, note)
