"""exp and log as plain arithmetic, for compiled loops.

A call of the C library's stops a loop from being vectorised, which costs a factor of four.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., object])
LOG_2 = float(np.log(2))
EXPM1_SERIES = tuple(1 / np.cumprod(np.arange(1.0, 13)))
ATANH_SERIES = tuple(1 / np.arange(1.0, 16, 2))


def inlined(function: Function) -> Function:
    """Callable from a compiled loop. Its own sums keep their order."""
    options = {"fastmath": {"contract"}, "error_model": "numpy", "forceinline": True}
    return cast(Function, register_jitable(**options)(function))


@inlined
def polynomial(x: float, a: tuple[float, ...]) -> float:
    """Σ a[k] x^k, four terms at a time, so that the processor need not wait for each."""
    total = 0.0
    for k in range(len(a) - 4, -1, -4):
        four = (a[k] + a[k + 1] * x) + (a[k + 2] + a[k + 3] * x) * (x * x)
        total = four if k == len(a) - 4 else four + total * ((x * x) * (x * x))
    return total


@inlined
def exp_and_expm1(x: float) -> tuple[float, float]:
    """For x = k log 2 + rest, below 709. Good to 1e-13; exp is 0 below −700."""
    k = np.rint(max(x, -700.0) * (1 / LOG_2))
    rest = max(x, -700.0) - k * LOG_2
    power = np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)
    excess = power * rest * polynomial(rest, EXPM1_SERIES)
    return (excess + power if x > -700 else 0.0), excess + (power - 1)


@inlined
def exp(x: float) -> float:
    return exp_and_expm1(x)[0]


@inlined
def log(x: float) -> float:
    """For x = 2^k m, at least 1, with log m = 2 atanh((m − 1) / (m + 1)). Good to 1e-13."""
    bits = np.float64(x).view(np.int64)
    k = (bits - 0x3FE6A09E667F3BCD) >> 52  # Less the bits of √½, so that √½ ≤ m < √2.
    m = np.int64(bits - (k << 52)).view(np.float64)
    z = (m - 1) / (m + 1)
    return np.int32(k) * LOG_2 + 2 * z * polynomial(z * z, ATANH_SERIES)
