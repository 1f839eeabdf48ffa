"""Names for the array types that the package passes around."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]
Seed = int | np.random.Generator | None


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)
