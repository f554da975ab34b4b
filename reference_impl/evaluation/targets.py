"""One pass over the targets, block by block, for every section that scores them one at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stppcheck.reference_impl.batches import blocks, spread
from stppcheck.reference_impl.evaluation import (
    calibration,
    marks,
    nll,
    predictive,
    samples,
    temporal,
)
from stppcheck.reference_impl.evaluation.plan import Plan
from stppcheck.reference_impl.evaluation.summaries import row_set
from stppcheck.reference_impl.evaluation.watch import Watch
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.forecast import Forecast, block_size
from stppcheck.reference_impl.law.grids import box_around
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.contract import Bools, Box, Contexts, EventSequence, Floats, Ints
from stppcheck.spec.metric import metrics

Rows = dict[str, NDArray[Any]]


class Targets:
    """`rows` holds one row for each event that is neither first nor history; NaN is no score."""

    def __init__(self, law: Law, test: Sequence[EventSequence], plan: Plan) -> None:
        """`test` is the data as it was read, with the columns that the model does not take."""
        self.law, self.plan = law, plan
        self.contexts = Contexts.before_targets(law.data)
        waits, self.points = self.contexts.targets()
        self.places, target = self.points[:, : law.space.dimensions], self.contexts.last + 1
        lengths = np.array([len(each) for each in test])
        event = (np.cumsum(lengths) - lengths)[self.contexts.row] + target
        self.rows: Rows = {
            "seq": self.contexts.row,
            "target": target,
            "defined": target >= law.preset.min_history,
            "event": event,
            "time": self.contexts.events(1)[0],
            "wait": waits,
            **dict(zip(law.space.of_places.names, self.places.T, strict=True)),
            **{f"mark_{name}": values[event] for name, values in _numeric_marks(test).items()},
        }
        self.common = row_set("common", self.rows, plan.common_min_target)
        self.box: Box = law.preset.domain or box_around(law.data, law.space.dimensions)
        if "samples" in plan.sections:
            self.rows["sampled"] = self.rows["defined"] & (np.arange(len(waits)) % plan.stride == 0)
        if plan.cell_targets:
            self.rows["hpd_subset_mask"] = _at_most(self.common, plan.cell_targets)
        if "marks" in plan.sections:
            most = marks.most_targets(law, self.contexts)
            self.rows["marks_subset_mask"] = _at_most(self.rows["defined"], most)

    def score(self, watch: Watch) -> None:
        plan, defined = self.plan, np.flatnonzero(self.rows["defined"])
        steps: dict[str, Callable[[Forecast, Ints], None]] = {
            "nll": self._nll,
            "marks": self._marks,
            "temporal": self._temporal,
            "samples": self._samples,
            "calibration": self._calibration,
        }
        steps = {name: step for name, step in steps.items() if name in plan.sections}
        if not steps or not len(defined):
            return
        watch.begin("targets", len(defined))
        if "nll" in steps and self.law.has("own_likelihood"):
            with watch.timing("nll"):
                self._own_likelihood(defined)
        draws = -(-plan.draws // plan.stride)
        for block in blocks(len(defined), limit=block_size(self.law, draws)):
            index = defined[block]
            contexts, waits = self.contexts.take(index), self.rows["wait"][index]
            forecast = Forecast(self.law, contexts, waits, plan.horizon)
            for name, step in steps.items():
                with watch.timing(name):
                    step(forecast, index)
            watch.advance(len(index))

    def _own_likelihood(self, defined: Ints) -> None:
        key = "nll_v1"
        if likelihood.is_assembled(self.law):
            count, sequence = (
                metrics()["nll"].parameters["checked_sequences"],
                self.rows["seq"][defined],
            )
            key, defined = "nll_pkg", defined[sequence <= np.unique(sequence)[:count][-1]]
        contexts = Contexts(self.law.data, self.contexts.row[defined], self.contexts.last[defined])
        self._store(defined, {key: nll.own_nll(self.law, contexts)})

    def _nll(self, forecast: Forecast, index: Ints) -> None:
        own = self.rows["nll_v1"][index] if likelihood.is_own(self.law) else None
        self._store(index, nll.rows(forecast, self.points[index], own))

    def _marks(self, forecast: Forecast, index: Ints) -> None:
        chosen = np.flatnonzero(self.rows["marks_subset_mask"][index])
        rng, some = self._rng("marks", index), forecast.take(chosen)
        found = marks.scores(self.law, some.contexts, some.waits, self.points[index[chosen]], rng)
        self._store(index[chosen], found)

    def _temporal(self, forecast: Forecast, index: Ints) -> None:
        assert self.plan.c is not None
        increments, nodes = self.rows["d_lambda"][index], self.plan.settings.tau_grid_n
        self._store(index, temporal.scores(forecast, increments, self.plan.c, nodes))

    def _samples(self, forecast: Forecast, index: Ints) -> None:
        chosen = np.flatnonzero(self.rows["sampled"][index])
        if not len(chosen):
            return
        law, plan, rng = self.law, self.plan, self._rng("samples", index)
        assert plan.c is not None
        forecast, index = forecast.take(chosen), index[chosen]
        wait, place = forecast.waits, self.places[index]
        waits, points = forecast.sample(plan.draws, rng, for_scores=True)
        waits, places = samples.valid_draws(waits, points[..., : law.space.dimensions])
        found = samples.wait_scores(waits, wait, plan.c, rng)
        point_errors = plan.profile in metrics()["temporal_mae"].profiles
        if point_errors:
            found |= predictive.wait_errors(waits, wait, plan.c)
        if law.has("next_place_sampler"):
            found |= samples.place_scores(waits, places, place, rng)
            if point_errors:
                found |= predictive.place_errors(places, place)
        wanted = "kde_nll" in plan.metrics or not law.has("exact_likelihood")
        if wanted and not law.lacking(metrics()["kde_nll"].needs):
            found["smp_kde_nll"] = samples.kde_nll(waits, places, wait, place)
        if law.has("place_sampler"):
            log_density = self._log_density(index)
            found |= samples.conditional_scores(forecast, place, log_density, plan.draws, rng)
        self._store(index, found)

    def _log_density(self, index: Ints) -> Floats | None:
        """log p(s | t) of the observed places, to rank among the draws of `sample_space`."""
        law = self.law
        if not law.has("exact_places") or law.lacking(metrics()["hpd_rank_pit"].needs):
            return None
        return np.asarray(self.rows["log_ps"][index])

    def _calibration(self, forecast: Forecast, index: Ints) -> None:
        self._store(index, calibration.quantiles(forecast))
        if self.plan.cell_targets:
            chosen = np.flatnonzero(self.rows["hpd_subset_mask"][index])
            places, rng = self.places[index[chosen]], self._rng("calibration", index)
            found = calibration.spatial(forecast.take(chosen), places, self.box, rng)
            self._store(index[chosen], found)

    def _rng(self, section: str, index: Ints) -> Generator:
        first = self.rows["seq"][index[0]], self.rows["target"][index[0]]
        return derive_rng(self.plan.settings.seed, self.law.name, section, *first)

    def _store(self, index: Ints, found: dict[str, Floats]) -> None:
        for name, values in found.items():
            if name not in self.rows:
                self.rows[name] = np.full(len(self.contexts), np.nan)
            self.rows[name][index] = values


def _at_most(mask: Bools, count: int) -> Bools:
    """The mask, thinned evenly."""
    rows, thinned = np.flatnonzero(mask), np.zeros_like(mask)
    thinned[rows[spread(len(rows), count)]] = True
    return thinned


def _numeric_marks(sequences: Sequence[EventSequence]) -> dict[str, Floats]:
    """Each mark that is a number at every event, over all the sequences."""
    marks = [each.marks for each in sequences if len(each)]
    return {
        name: np.concatenate([each[name] for each in marks]).astype(np.float64)
        for name in marks[0]
        if all(name in each and each[name].dtype.kind in "iuf" for each in marks)
    }
