"""Arrays of chances that are negligible outside a band."""

import numpy as np

from monitoring.arrays import Floats

# Dropping weights this small changes no probability by more than this much.
NEGLIGIBLE = 1e-20
_ROWS = 64


def live_range(weights: Floats) -> slice:
    """The shortest run that holds every weight that matters."""
    live = np.flatnonzero(weights > NEGLIGIBLE)
    return slice(int(live[0]), int(live[-1]) + 1) if len(live) else slice(0, 0)


def banded_product(band: Floats, chances: Floats) -> Floats:
    """`band @ chances`, a few rows at a time, without what is negligible for those rows.

    Both hold numbers from 0 to 1. Axes before the last two are a batch.
    """
    if band.shape[-2] <= 2 * _ROWS:
        return band @ chances
    product = np.zeros((*band.shape[:-1], chances.shape[-1]))
    for member in np.ndindex(band.shape[:-2]):
        left, right, out = band[member], chances[member], product[member]
        for rows in (slice(top, top + _ROWS) for top in range(0, len(left), _ROWS)):
            inner = live_range(left[rows].max(axis=0))
            columns = live_range(right[inner].max(axis=0, initial=0))
            np.matmul(left[rows, inner], right[inner, columns], out=out[rows, columns])
    return product
