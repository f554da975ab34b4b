"""Runs a campaign's cells, here or on a Dask cluster, and compares what they give."""

import multiprocessing
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from time import monotonic
from typing import Any

from stppcheck.campaign.cell import Cell, Outcome, run_cell
from stppcheck.comparison.outcome import Comparison, LeftOut
from stppcheck.comparison.run import BASELINE, compare
from stppcheck.reference_impl.text import shareable
from stppcheck.spec.errors import InputError

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_REPORTS = 30

Done = tuple[Cell, Outcome]
Say = Callable[[str], None]


def refuse_unwritable(cells: Sequence[Cell]) -> None:
    """Finds a user's file in a cell's way, or a folder that is locked, before any work."""
    for cell in cells:
        if cell.folder.exists():
            with cell.writing():
                pass


def run_here(cells: Sequence[Cell], timeout: float, jobs: int, say: Say) -> Iterator[Done]:
    """Each cell with its outcome, as it ends. Threads do, as each starts a process of its own."""
    running: set[str] = set()

    def task(cell: Cell) -> Done:
        running.add(str(cell))
        outcome = run_cell(cell, timeout)
        running.discard(str(cell))
        return cell, outcome

    with ThreadPool(min(jobs, len(cells))) as pool:
        ended = pool.imap_unordered(task, cells)
        for _ in cells:
            while True:
                try:
                    yield ended.next(_SECONDS_BETWEEN_REPORTS)
                    break
                except multiprocessing.TimeoutError:
                    say(f"running: {'; '.join(sorted(running))}")


def run_on_cluster(
    cells: Sequence[Cell], timeout: float, scheduler: str, patience: float, say: Say
) -> Iterator[Done]:
    """A lost worker's cells go to the others. `patience` is the longest wait with no worker."""
    try:
        from distributed import Client, wait
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        # Submitted first, since an adaptive cluster starts workers only for work that waits.
        left = {client.submit(partial(run_cell, x, timeout), pure=False): x for x in cells}
        reported = monotonic()
        while left:
            if not client.nthreads():
                say(f"{scheduler} has no workers; waiting up to {patience:g} s for one")
                try:
                    client.wait_for_workers(1, timeout=patience)
                except TimeoutError:
                    raise InputError(
                        f"the Dask scheduler at {scheduler} has no workers. Start one with "
                        f"`dask worker {scheduler}`, or raise --wait-for-workers."
                    ) from None
            with suppress(TimeoutError):
                wait(list(left), timeout=1, return_when="FIRST_COMPLETED")
            for future in [each for each in left if each.done()]:
                reported = monotonic()
                yield left.pop(future), _outcome(future)
            if monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                reported = monotonic()
                say(f"running: {len(left)} cells are left")


def _outcome(future: Any) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except (InputError, OSError):
        raise  # A cell's folder could not be written, and nor could the next one's.
    except Exception as error:  # Whatever else went wrong on a worker is one cell's failure.
        outcome = Outcome("error", f"{type(error).__name__}: {error}")
    return outcome


def conclude(
    cells: Sequence[Cell], outcomes: Mapping[Path, Outcome], baseline: str | None, from_index: int
) -> Comparison:
    """Ranks the evaluated cells. A preset with a void or uncertified seed is only listed."""
    datasets, left_out, notes = [], [], []
    usual = (cell.request.name for cell in cells if cell.request.adapter == BASELINE)
    baseline = baseline or next(usual, None)
    for name in dict.fromkeys(cell.dataset for cell in cells):
        own = [(cell, outcomes[cell.folder]) for cell in cells if cell.dataset == name]
        barred = {
            cell.request.name: outcome.status
            for cell, outcome in own
            if outcome.status in ("not certified", "void")
        }
        names = {}
        for cell, outcome in own:
            if outcome.status != "evaluated":
                left_out.append(LeftOut(str(cell), f"{outcome.status}: {outcome.reason}"))
            elif cell.request.name in barred:
                reason = f"another of its seeds is {barred[cell.request.name]}"
                left_out.append(LeftOut(str(cell), reason))
            else:
                names[cell.folder] = str(cell.request.name)
        if names:
            over = baseline if baseline in names.values() else None
            found = compare(
                *names, certified_only=True, from_index=from_index, baseline=over, names=names
            )
            datasets += [replace(each, name=name) for each in found.datasets]
            left_out += [replace(each, what=shareable(each.what)) for each in found.left_out]
            notes += shareable(found.notes)
    return Comparison(datasets, left_out, notes)
