"""A job's time at three sizes, and whether ten times the input costs more than its method needs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.timing import Row, duration, seconds

# Logarithms and processor caches, which a power of the size leaves out.
ALLOWANCE = 1.5


@dataclass(frozen=True)
class Feature:
    """The last of `sizes` is ten times the one before. The method's work goes as the size to this `power`."""

    name: str
    unit: str
    sizes: tuple[int, int, int]
    power: float
    job: Callable[[int], object]


def growth(feature: Feature, *, budget: float = 0.4) -> Row:
    """Ours is the large input's time, beside the usual one's times the growth that the method needs."""
    feature.job(feature.sizes[0])
    small, usual, large = (seconds(partial(feature.job, size), budget=budget) for size in feature.sizes)
    counts = ", ".join(f"{size:,}" for size in feature.sizes)
    times = f"{duration(small)}, {duration(usual)}, then {large / usual:.1f} times that"
    needed = 10**feature.power
    job = f"{feature.name}, at {counts} {feature.unit}: {times}"
    return Row(job, large, f"{needed:,.0f} times the usual", needed * usual, 1 / ALLOWANCE)
