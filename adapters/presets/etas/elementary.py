"""exp, log and a power as plain arithmetic, for compiled loops.

A call of the C library's stops a loop from being vectorised, which costs a factor of 4 to 10.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
from numba.extending import register_jitable

from stppcheck.spec.contract import Floats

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


@inlined
def power_tables(exponent: float) -> tuple[Floats, Floats, tuple[float, ...]]:
    """For `power`: that of each 2^k, that of each ten-bit m, and the binomial series."""
    of_two, of_m, series = np.zeros(2048), np.empty(1024), np.empty(5)
    for k in range(1024):
        of_two[1023 + k] = exp(exponent * k * LOG_2)
        of_m[k] = exp(exponent * log(1 + k / 1024))
    series[0] = 1.0
    for k in range(4):
        series[k + 1] = series[k] * (exponent - k) / (k + 1)
    return of_two, of_m, (series[1], series[2], series[3], series[4])


@inlined
def power(x: float, of_two: Floats, of_m: Floats, series: tuple[float, ...]) -> float:
    """For a finite x = 2^k m (1 + rest), at least 1. Good to 1e-10 for exponents down to −22."""
    leading = np.float64(x).view(np.uint64) >> np.uint64(42)
    rest = x / np.uint64(leading << np.uint64(42)).view(np.float64) - 1
    k, m = (leading >> np.uint64(10)) & np.uint64(2047), leading & np.uint64(1023)
    return float(of_two[k] * of_m[m] * (1 + rest * polynomial(rest, series)))
