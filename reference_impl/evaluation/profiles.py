"""The entries of `metrics.json`, gated by the spec."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stppcheck.reference_impl.evaluation.plan import NEEDS_TRUTH, SECTIONS, Plan
from stppcheck.reference_impl.evaluation.predictive import COVERAGE
from stppcheck.reference_impl.evaluation.settings import ROLLOUTS
from stppcheck.reference_impl.evaluation.summaries import (
    Columns,
    average,
    mean,
    root_mean_square,
    row_set,
)
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import SIZES, Law
from stppcheck.spec.contract import EventSequence, Floats, Ints
from stppcheck.spec.metric import Metric, metrics

Entry = dict[str, Any]
NLL_PARTS = {"temporal_nll": "nll_time", "spatial_nll": "nll_place", "mark_nll": "nll_mark"}
MARK_KEYS = {
    "type_accuracy": "accuracy",
    "type_brier": "brier",
    "type_calibration": "calibration_error",
}
ROLLOUT_KEYS = {
    "rollout_time_energy_score": "es_time_h",
    "rollout_space_energy_score": "es_space_h",
}
SURFACE_KEYS = {"slice_pearson": "slice_pearson_mean", "intensity_rmse": "rmse"}
SAMPLE_ARRAYS = {
    "temporal_crps": "smp_t_crps_fair",
    "spatial_energy_score": "smp_s_es_marg",
    "kde_nll": "smp_kde_nll",
    "temporal_coverage": f"temporal_coverage_{COVERAGE['headline']}",
}


@dataclass(frozen=True)
class Profiles:
    """Reads the metrics off the sections. `per_event` collects the rows behind each mean."""

    law: Law
    truth: Law | None
    train: Sequence[EventSequence] | None
    plan: Plan
    rows: Columns
    summary: dict[str, Any]
    distances: dict[str, float]
    per_event: dict[str, Floats] = field(default_factory=dict)

    def entry(self, name: str) -> Entry:
        metric = metrics()[name]
        fixed = {
            "method": self._method(metric),
            "units": metric.units,
            "direction": metric.direction,
        }
        assert metric.section is not None
        if detail := self.law.lacking(metric.needs):
            reason = SECTIONS[metric.section]["lacking"]
        elif detail := self._missing_input(metric):
            reason = SIZES["not_planned"]
        else:
            readers: dict[str, Callable[[str], Entry]] = {
                "nll": self._likelihood,
                "window": self._window,
                "marks": self._mark,
                "samples": self._predictive,
                "rollout": self._rollout,
                "intensity": self._surface,
            }
            return {"value": None, "available": True} | fixed | readers[metric.section](name)
        return {"value": None, "available": False} | fixed | {"reason": reason, "detail": detail}

    def _method(self, metric: Metric) -> str:
        if metric.section in ("nll", "window", "marks"):
            return self.law.preset.nll_kind
        if metric.id == "kde_nll":
            return "sample_kde"
        return "grid" if metric.section == "intensity" else "samples"

    def _missing_input(self, metric: Metric) -> str | None:
        on_truth = metric.section == "intensity" and metric.id != "mass_ratio_model_over_events"
        if self.plan.profile not in metric.profiles:
            return f"needs --profile {metric.profiles[0]}"
        if (on_truth or metric.id == "gt_nll_gap") and self.truth is None:
            return NEEDS_TRUTH
        if metric.id == "gt_nll_gap" and self.truth and not self.truth.has("exact_likelihood"):
            return "needs a truth that has an exact likelihood"
        if (
            metric.id == "gt_nll_gap"
            and self.truth
            and self.truth.space.names != self.law.space.names
        ):
            return "needs a truth that forecasts the same coordinates and marks"
        if metric.id == "train_test_nll_gap" and self.train is None:
            return "needs the training data: give --train"
        return self.plan.unavailable.get(str(metric.section))

    def _window(self, name: str) -> Entry:
        return of_windows(self.summary["window"])

    def _mark(self, name: str) -> Entry:
        return of_marks(name, self.summary["marks"])

    def _likelihood(self, name: str) -> Entry:
        if not self.rows["defined"].any():
            return _counted(np.empty(0))
        if name in NLL_PARTS:
            return self._mean(name, self.rows[NLL_PARTS[name]], "defined")
        scores, defined = self.rows["nll_v1"], self.rows["defined"]
        if name == "mean_seq_nll":
            return _counted(sequence_means(scores[defined], self.rows["seq"][defined]))
        if name == "train_test_nll_gap":
            assert self.train is not None
            train = _nll(self.law, self.law.space.pack(self.train))
            gap = average(scores) - average(train)
            return _counted(scores[defined]) | {"value": gap, "n_train": len(train)}
        if name == "gt_nll_gap":
            assert self.truth is not None
            shared = self.rows["target"] >= self.truth.preset.min_history
            true = _nll(self.truth, self.truth.data)
            with np.errstate(invalid="ignore"):
                return _counted((scores[shared] - true)[defined[shared]])
        return self._mean(name, scores, "defined")

    def _predictive(self, name: str) -> Entry:
        if not self.rows["sampled"].any():
            return _counted(np.empty(0))
        block = self.summary["samples"]["all_sampled"]
        if name == "temporal_pit":
            return {"value": block["t_pit_rand_ks"]["ks"], "n": block["t_pit_rand_ks"]["n"]}
        if name == "spatial_pit":
            return {"value": block["s_pit_marg_ks_mean"], "n": block["s_pit_x_ks"]["n"]}
        values = self.rows[SAMPLE_ARRAYS.get(name, name)]
        entry = self._mean(name, values, "sampled")
        if name.endswith("_rmse"):
            entry["value"] = root_mean_square(values)
        if name == "temporal_coverage":
            entry["curve"] = {
                str(level): average(self.rows[f"{name}_{level}"]) for level in COVERAGE["levels"]
            }
        return entry

    def _rollout(self, name: str) -> Entry:
        block = self.summary["rollout"]
        if not block["n_starts"]:
            return _counted(np.empty(0))
        if name in self.distances:
            return {"value": self.distances[name], "n": block["n_starts"]}
        key, entry = "frac_invalid", {}
        if name in ROLLOUT_KEYS:
            keys = {
                str(h): f"{ROLLOUT_KEYS[name]}{h}" for h in ROLLOUTS["horizons"] if h <= block["H"]
            }
            key, entry = [*keys.values()][-1], {"curve": {h: block[keys[h]] for h in keys}}
        counts = {count: block[f"{key}_{count}"] for count in ("n", "n_infinite", "n_lost")}
        return {"value": block[key]} | counts | entry

    def _surface(self, name: str) -> Entry:
        block = self.summary["intensity"]
        counts = {"n": block.get(f"{name}_n", block["n_points"])}
        if f"{name}_n_lost" in block:
            counts["n_lost"] = block[f"{name}_n_lost"]
        return {"value": block.get(SURFACE_KEYS.get(name, name))} | counts

    def _mean(self, name: str, values: Floats, rows: str) -> Entry:
        self.per_event[name] = values
        return _counted(values[row_set(rows, self.rows, self.plan.common_min_target)])


def of_windows(block: Entry) -> Entry:
    return {"value": block["nll"], "n": block["n_events"]}


def of_marks(name: str, blocks: dict[str, Entry]) -> Entry:
    """From the first mark of the metric's kind."""
    for mark, block in blocks.items():
        if name in MARK_KEYS and MARK_KEYS[name] in block:
            return {"value": block[MARK_KEYS[name]], "n": block["n"], "mark": mark}
        if name == "mark_pit" and "pit_ks" in block and "accuracy" not in block:
            return {"value": block["pit_ks"]["ks"], "n": block["n"], "mark": mark}
    return {"value": None, "n": 0}


def _nll(law: Law, sequences: Sequence[EventSequence]) -> Floats:
    return -likelihood.scores(law, likelihood.scored_contexts(law, sequences))


def sequence_means(scores: Floats, sequence: Ints) -> Floats:
    counts = np.bincount(sequence)
    return np.bincount(sequence, scores)[counts > 0] / counts[counts > 0]


def _counted(values: Floats) -> Entry:
    entry = mean(values)
    return {"value": entry.pop("mean")} | entry
