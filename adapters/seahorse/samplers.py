"""Seahorse's two samplers for the models that have an intensity. No draw is made here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.seahorse.run import array, longest_first, quietly, record
from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.seeds import global_streams_kept
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints


class RunEval:
    """Waits by inverting the compensator on a grid, then places given the wait.

    `run_eval` ends its grid at four times the longest gap, and gives later waits as +inf. Here
    the grid goes on where a wait could be later, so that +inf means no further event.
    """

    name = "run_eval"
    # Each stage makes the grid 16 times as long.
    STAGES = 3

    def __init__(self, adapter: Any) -> None:
        from seahorse.evaluation.v1 import run_eval, scoring

        self.adapter, self.run = adapter, adapter.run
        self.family = run_eval.make_adapter(self.run, self.run.device)
        if not self.family.spatial_sampler.startswith(("exact", "fine_grid")):
            raise NotImplementedError("it cannot draw a place from this decoder")
        longest_gap = max(np.diff(each.times).max() for each in adapter.examples)
        self.grid = scoring.tau_grid_quadratic(4 * longest_gap, 1024)
        # Such a sampler keeps a table of cells for each draw, and has fewer cells for new waits.
        by_cells = self.family.spatial_sampler == "fine_grid"
        self.most_draws, self.options = (512, {"grid_n": 64}) if by_cells else (1 << 15, {})

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits, places = np.empty((len(contexts), n)), np.empty((len(contexts), n, 2))
        for rows, prepared, row, last in self._prepared(contexts):
            waits[rows], places[rows] = self._next(prepared, row, last, n, rng)
        return waits, places

    def sample_space(
        self, contexts: Contexts, tau: Floats, n: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        places, density = np.empty((len(contexts), n, 2)), np.empty((len(contexts), n))
        for rows, prepared, row, last in self._prepared(contexts):
            times = prepared.times[row, last] + tau[rows]
            for part in blocks(len(rows), n, self.most_draws):
                for draws in blocks(n, 1, self.most_draws):
                    where = prepared, row[part], last[part], times[part], draws.stop - draws.start
                    drawn = self.family.sample_space_k(*where, rng)
                    places[rows[part], draws], density[rows[part], draws] = drawn
        return places, density

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        if self.family.family == "nsmpp":
            raise NotImplementedError("each step of each path would take a second")
        waits, places = (
            np.repeat(each[:, :, None], horizon, axis=2)
            for each in self.sample_next(contexts, n, rng)
        )
        for start in np.unique(contexts.last).tolist() if horizon > 1 else ():
            alike = np.flatnonzero(contexts.last == start)
            for rows in (alike[x] for x in blocks(len(alike), n * (start + horizon), 1 << 17)):
                paths = self.family.rollout_init(self._prepare(list(contexts.take(rows))), start, n)
                path = np.arange(paths.B)
                for step in range(1, horizon):
                    wait = waits[rows, :, step - 1].ravel()
                    place = places[rows, :, step - 1].reshape(-1, 2)
                    # A path that has ended goes on with stand-ins, which are dropped below.
                    time = paths.times[:, -1] + np.nan_to_num(wait, posinf=self.grid[-1])
                    place = np.where(np.isinf(wait)[:, None], paths.locs[:, -1], place)
                    paths = self.family.extend(paths, time, place)
                    wait, place = self._next(paths, path, 0 * path + start + step, 1, rng)
                    waits[rows, :, step] = wait.reshape(-1, n)
                    places[rows, :, step] = place.reshape(-1, n, 2)
        ended = np.logical_or.accumulate(np.isinf(waits), axis=2)
        waits[ended], places[ended] = np.inf, np.nan
        return waits, places

    def _next(
        self, prepared: Any, row: Ints, last: Ints, n: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        from seahorse.evaluation.v1 import scoring

        distinct, index = np.unique([row, last], axis=1, return_inverse=True)
        grid, compensator = self._compensator(prepared, *distinct)
        waits, _ = scoring.sample_from_cumhazard_grid(compensator[index], grid, n, rng)
        places = np.full((*waits.shape, 2), np.nan)
        events = np.argwhere(np.isfinite(waits))
        for part in blocks(len(events), 1, self.most_draws):
            at, draw = events[part].T
            times = prepared.times[row[at], last[at]] + waits[at, draw]
            places[at, draw], _ = self.family.sample_space(
                prepared, row[at], last[at], times, rng, **self.options
            )
        return waits, places

    def _compensator(self, prepared: Any, row: Ints, last: Ints) -> tuple[Floats, Floats]:
        grid, values = self.grid, self.family.cum_hazard(prepared, row, last, self.grid)
        for _ in range(self.STAGES):
            # The chance of a wait in the last cell stands for that of a later one.
            going = -np.diff(np.exp(-values[:, -2:]))[:, 0] > 1e-9
            if not going.any():
                break
            later = grid[-1] * np.geomspace(1, 16, 257)[1:]
            grid, values = np.append(grid, later), np.pad(values, [(0, 0), (0, len(later))], "edge")
            values[going] = self.family.cum_hazard(prepared, row[going], last[going], grid)
        return grid, values

    def _prepared(self, contexts: Contexts) -> Iterator[tuple[Ints, Any, Ints, Ints]]:
        """Some contexts, their sequences as `run_eval` encodes them, and their rows and ends."""
        lengths = np.zeros(len(contexts.sequences), dtype=np.int64)
        # As in `run_eval`, a history is encoded along with the event that follows it.
        np.maximum.at(lengths, contexts.row, contexts.last + 2)
        for batch in longest_first(lengths):
            prepared = self._prepare([contexts.sequences[k][: lengths[k] or 1] for k in batch])
            position = np.full(len(lengths), -1)
            position[batch] = np.arange(len(batch))
            here = np.flatnonzero(position[contexts.row] >= 0)
            for rows in (here[part] for part in blocks(len(here), 1, 2048)):
                yield rows, prepared, position[contexts.row[rows]], contexts.last[rows]

    def _prepare(self, sequences: Sequence[EventSequence]) -> Any:
        """It takes sequences of one length, so the shorter ones repeat their last event."""
        if hasattr(self.adapter, "prepared"):
            return self.adapter.prepared(sequences)
        batch = {name: array(each) for name, each in self.run.batch(sequences).items()}
        events = np.minimum(np.arange(batch["times"].shape[1]), batch["lengths"][:, None] - 1)
        index = np.arange(len(sequences))[:, None], events.astype(np.int64)
        return self.family.prepare(batch["times"][index], batch["locations"][index])


class PredictNext:
    """What `STPPEstimator.predict_next` and `seahorse evaluate metrics` draw.

    If one draw of a call is no event, Seahorse flags the call as failed, and its scores leave it
    out. So here such a call is made again, and stays NaN only if it fails every time.
    """

    name = "predict_next"
    DRAWS_A_CALL = 32  # its default
    TRIES = 20

    def __init__(self, adapter: Any) -> None:
        self.run, history = adapter.run, adapter.examples[0][: adapter.min_history]
        try:
            self.sample_next(Contexts.of([history]), 1, np.random.default_rng(0))
        except ValueError as refusal:
            if "requires declared spatial_bounds" in str(refusal):
                raise NotImplementedError(refusal) from None
            raise

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits, places = np.empty((len(contexts), n)), np.empty((len(contexts), n, 2))
        with global_streams_kept(), quietly(self.run.device):
            for row, history in enumerate(contexts):
                for draws in blocks(n, 1, self.DRAWS_A_CALL):
                    drawn = self._after(history, draws.stop - draws.start, rng)
                    waits[row, draws] = drawn.next_times[0] - history.times[-1]
                    places[row, draws] = drawn.next_locs[0]
        return waits, places

    def _after(self, history: EventSequence, n: int, rng: Generator) -> Any:
        from seahorse.evaluation.predictive import sampling

        # It forecasts the events of a sequence, so it is given one more.
        given = [record(history.then(1.0, history.locations[-1]))]
        options = {"k": n, "device": self.run.device, "min_history": len(history)}
        for _ in range(self.TRIES):
            seed = int(rng.integers(2**32))
            drawn = sampling.compute_predictive_samples(self.run, given, seed=seed, **options)
            if drawn.sampling_succeeded[0]:
                break
        return drawn


SAMPLERS = {RunEval.name: RunEval, PredictNext.name: PredictNext}
