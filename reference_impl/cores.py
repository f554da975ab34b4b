"""The kit's own arithmetic on several cores.

Only pure functions of arrays run on other threads. An adapter never does: it may keep state, draw
from global streams, or rely on settings of its thread such as `torch.no_grad`.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

Part = TypeVar("Part")
Found = TypeVar("Found")

# A container may show all its host's cores, and be allowed few.
MOST_BY_DEFAULT = 8


def threads() -> int:
    """`OMP_NUM_THREADS`, which batch systems and a campaign's workers set, or else one a core."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked):
        return int(asked)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_BY_DEFAULT)


def on_cores(function: Callable[[Part], Found], parts: Iterable[Part]) -> list[Found]:
    """`map`. The caller cuts the parts, so no number depends on how many cores there are."""
    parts = list(parts)
    workers = min(threads(), len(parts))
    # Python starts no pool once the main thread has ended.
    if workers < 2 or not threading.main_thread().is_alive():
        return list(map(function, parts))
    # A context holds NumPy's error state. No thread outlives the call, so a later fork is safe.
    context = copy_context()
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(lambda part: context.copy().run(function, part), parts))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For thin matrices, on which BLAS threads only wait for each other."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
