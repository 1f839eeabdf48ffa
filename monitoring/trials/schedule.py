"""A design moved to the looks that really happened."""

from collections.abc import Sequence

import numpy as np

from monitoring.trials.fields import Model, number, validate
from monitoring.trials.looks import Looks, look_sizes
from monitoring.trials.specification import Specification


class _Held(Model):
    looks: Looks


def reschedule(specification: Specification, looks: Sequence[float]) -> Specification:
    """Each real look takes the rules of the planned look in its position, and later looks stay as planned.

    A planned look that a real one has passed is dropped, and a look at or past the planned end is the last.
    """
    real, planned = look_sizes(validate(_Held, {"looks": looks}).looks), specification.sizes
    if np.array_equal(real, planned[: len(real)]):
        return specification
    if len(real) > len(planned):
        raise ValueError(
            f"{len(real)} looks were held but {len(planned)} are planned; add looks to the design."
        )
    if (real[:-1] >= planned[-1]).any():
        raise ValueError(
            f"The trial ends at {number(planned[-1])}, so no look can follow {number(real[-2])}."
        )
    sizes = np.where(planned > real[-1], planned, np.nan)
    sizes[: len(real)] = real
    if real[-1] >= planned[-1]:
        sizes[len(real) - 1], sizes[-1] = np.nan, real[-1]
    rules = [moved for rule in specification.rules if (moved := rule.moved(planned, sizes))]
    if not rules:
        raise ValueError(f"A look at {number(real[-1])} passes every look at which a rule applies.")
    return specification.changed(looks=sizes[~np.isnan(sizes)], rules=rules)
