"""The Kolmogorov–Smirnov distance from the uniform law, and its finite-sample p-value."""

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.reference_impl.scoring.arrays import shaped


def ks_distance(u: ArrayLike) -> float:
    """sup |F_n − U(0, 1)| of (n,) values. NaN if there are none or one is NaN: none is dropped."""
    (values,) = shaped(u=(u, "N"))
    if not len(values):
        return np.nan
    uniform = np.sort(values.astype(np.float64)).clip(0.0, 1.0)
    levels = np.arange(len(uniform) + 1) / len(uniform)
    return float(np.maximum(levels[1:] - uniform, uniform - levels[:-1]).max())


def ks_p_value(distance: float, n: int) -> float:
    """The chance that n uniform values lie at least this far off; NaN if there are none."""
    from scipy.stats import kstwo  # Here, since it is slow to import.

    return float(kstwo.sf(distance, n)) if n else np.nan
