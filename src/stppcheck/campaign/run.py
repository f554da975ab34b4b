"""Runs a campaign's cells, here or on a Dask cluster, and compares what they give."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from stppcheck.campaign.cell import Cell, Outcome, run_cell
from stppcheck.comparison.outcome import Comparison, LeftOut
from stppcheck.comparison.run import compare
from stppcheck.reference_impl.text import shareable
from stppcheck.spec.errors import InputError

_SECONDS_TO_CONNECT = 10


def run(
    cells: Sequence[Cell], timeout: float, jobs: int, scheduler: str | None
) -> Iterator[tuple[Cell, Outcome]]:
    """Each cell with its outcome, as it ends."""
    scratch = cells[0].scratch
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True, exist_ok=True)
    task = partial(run_cell, timeout=timeout)
    try:
        yield from _on_cluster(task, cells, scheduler) if scheduler else _here(task, cells, jobs)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _here(
    task: Callable[[Cell], Outcome], cells: Sequence[Cell], jobs: int
) -> Iterator[tuple[Cell, Outcome]]:
    """Threads are enough, since each task starts a process of its own."""
    with ThreadPool(min(jobs, len(cells))) as pool:
        yield from pool.imap_unordered(lambda cell: (cell, task(cell)), cells)


def _on_cluster(
    task: Callable[[Cell], Outcome], cells: Sequence[Cell], scheduler: str
) -> Iterator[tuple[Cell, Outcome]]:
    """The scheduler gives a lost worker's cells to the others."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        futures = {client.submit(partial(task, cell), pure=False): cell for cell in cells}
        for future in as_completed(futures):
            try:
                outcome = future.result()
            except Exception as error:  # Whatever went wrong on a worker, it is one cell's failure.
                outcome = Outcome("error", f"{type(error).__name__}: {error}")
            yield futures[future], outcome


def conclude(cells: Sequence[Cell], outcomes: Mapping[Path, Outcome]) -> Comparison:
    """Ranks the evaluated cells. A preset that one seed fails to certify is listed, not ranked."""
    datasets, left_out, notes = [], [], []
    for name in dict.fromkeys(cell.dataset for cell in cells):
        own = [(cell, outcomes[cell.folder]) for cell in cells if cell.dataset == name]
        barred = {cell.request.name for cell, outcome in own if outcome.status == "not certified"}
        names = {}
        for cell, outcome in own:
            if outcome.status != "evaluated":
                left_out.append(LeftOut(str(cell), f"{outcome.status}: {outcome.reason}"))
            elif cell.request.name in barred:
                left_out.append(LeftOut(str(cell), "another of its seeds is not certified"))
            else:
                names[cell.folder] = str(cell.request.name)
        if names:
            found = compare(*names, certified_only=True, names=names)
            datasets += [replace(each, name=name) for each in found.datasets]
            left_out += [replace(each, what=shareable(each.what)) for each in found.left_out]
            notes += shareable(found.notes)
    return Comparison(datasets, left_out, notes)
