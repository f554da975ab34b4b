"""The Kolmogorov–Smirnov distance from the uniform law, and its finite-sample p-value.

The law is that of `scipy.stats.kstwo`, which takes longer to import than a run takes to validate.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.reference_impl.scoring.arrays import shaped
from stppcheck.spec.contract import Floats


def ks_distance(u: ArrayLike) -> float:
    """sup |F_n − U(0, 1)| of (n,) values. NaN if there are none or one is NaN: none is dropped."""
    (values,) = shaped(u=(u, "N"))
    if not len(values):
        return np.nan
    uniform = np.sort(values.astype(np.float64)).clip(0.0, 1.0)
    levels = np.arange(len(uniform) + 1) / len(uniform)
    return float(np.maximum(levels[1:] - uniform, uniform - levels[:-1]).max())


def ks_p_value(distance: float, n: int) -> float:
    """The chance that n uniform values lie at least this far off, to 5e-5 relative."""
    if n < 1 or math.isnan(distance):
        return np.nan
    if not 0.5 / n < distance < 1:
        return float(distance < 1)
    if n * distance**2 > 2.2 or distance >= 0.5:
        # Crossing both bounds is then impossible, or under 2e-6 of the chance of crossing one.
        return 2 * _one_sided(distance, n)
    return 1 - (_within_band if n <= 1000 else _within_band_series)(distance, n)


def _one_sided(d: float, n: int) -> float:
    """Birnbaum and Tingey's d Σ_j C(n, j) (1 − d − j/n)^(n − j) (d + j/n)^(j − 1), in logs."""
    j = np.flatnonzero(d + np.arange(n) / n < 1)
    level, log_factorial = d + j / n, _log_factorials(n)
    log_choose = log_factorial[n] - log_factorial[j] - log_factorial[n - j]
    return d * float(
        np.exp(log_choose + (n - j) * np.log1p(-level) + (j - 1) * np.log(level)).sum()
    )


def _within_band(d: float, n: int) -> float:
    """Durbin's n!/nⁿ (Hⁿ)_kk. Dividing H by e keeps its powers in range."""
    k = math.ceil(n * d)
    size, h = 2 * k - 1, k - n * d
    order = np.arange(1, size + 1)
    lag = order[:, None] - order + 1
    matrix = (lag >= 0).astype(np.float64)
    matrix[:, 0] -= h**order
    matrix[-1] -= h ** order[::-1]
    matrix[-1, 0] += max(2 * h - 1, 0) ** size
    matrix *= np.exp(-1 - _log_factorials(size)[lag.clip(0)])
    scale = math.exp(math.lgamma(n + 1) + n - n * math.log(n))
    return scale * float(np.linalg.matrix_power(matrix, n)[k - 1, k - 1])


def _within_band_series(d: float, n: int) -> float:
    """Kolmogorov's limit, with Li-Chien's terms in 1/√n and 1/n. Below z = 0.15 it is 0."""
    z, k = max(d * math.sqrt(n), 0.15), np.arange(-40, 41)
    kz2, f = (k * z) ** 2, k**2 - k % 2
    first, second = -2 * k**2 * z / 3, -(f - 4 * (f + 3) * kz2 + 8 * kz2**2) / 18
    terms = (-1.0) ** k * np.exp(-2 * kz2) * (1 + first / math.sqrt(n) + second / n)
    return max(float(terms.sum()), 0.0)


def _log_factorials(n: int) -> Floats:
    return np.append(0.0, np.log(np.arange(1, n + 1)).cumsum())
