"""Compiling a loop with numba, which is imported only when the loop is first needed."""

from collections.abc import Callable
from functools import cache


@cache
def compiled(kernel: Callable[..., None]) -> Callable[..., None]:
    from numba import njit

    # Sums may be reordered; NaN and infinity keep their meaning.
    options = {"fastmath": {"reassoc", "contract"}, "nogil": True, "error_model": "numpy"}
    try:
        fast: Callable[..., None] = njit(cache=True, **options)(kernel)
    except RuntimeError:  # Neither the install folder nor the user's cache can be written.
        fast = njit(**options)(kernel)
    return fast
