"""How much a design's prior matters: its worth, the cost of borrowing, and where a verdict tips."""

from monitoring.search.influence.drift import Drift, drift
from monitoring.search.influence.size import METHODS, PriorSize, effective_sample_sizes
from monitoring.search.influence.tipping import Tip, TippingPoint, tipping_point

__all__ = [
    "METHODS",
    "Drift",
    "PriorSize",
    "Tip",
    "TippingPoint",
    "drift",
    "effective_sample_sizes",
    "tipping_point",
]
