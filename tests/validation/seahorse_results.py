"""Small results in Seahorse's formats, computed with SciPy and plain loops, not with the kit."""

import json
import math
from itertools import product

import numpy as np
from scipy import stats

LENGTHS, RATE, C, K = (64, 70, 62), 2.0, 3.0, 8


def events():
    rng = np.random.default_rng(1)
    return [
        {"times": np.cumsum(rng.exponential(1 / RATE, n)), "locations": rng.normal(size=(n, 2))}
        for n in LENGTHS
    ]


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, default=lambda each: each.tolist()))


def write_events(path, sequences):
    lines = (json.dumps(each, default=np.ndarray.tolist) for each in sequences)
    path.write_text("\n".join(lines))


def targets():
    sequences = events()
    return {
        "seq": np.concatenate([np.full(n - 1, i) for i, n in enumerate(LENGTHS)]),
        "target": np.concatenate([np.arange(1, n) for n in LENGTHS]),
        "start": np.concatenate([each["times"][:-1] for each in sequences]),
        "time": np.concatenate([each["times"][1:] for each in sequences]),
        "place": np.concatenate([each["locations"][1:] for each in sequences]),
    }


def ks(pit):
    test = stats.kstest(pit, "uniform", method="exact")
    return {"ks": test.statistic, "p_value": test.pvalue, "n": len(pit)}


def histogram(pit):
    counts = np.bincount((pit * 20).astype(int), minlength=20)
    return {"counts": counts, "edges": np.arange(21) / 20, "n": len(pit)}


def tails(pit):
    return {"below": np.mean(pit < 1 / 33), "above": np.mean(pit > 32 / 33), "eps": 1 / 33}


def poisson_rows():
    """A Poisson process with standard normal locations, scored in closed form."""
    index = targets()
    waits, rng = index["time"] - index["start"], np.random.default_rng(2)
    hazard, every = RATE * waits, np.ones(len(waits))
    log_ps = stats.norm.logpdf(index["place"]).sum(axis=1)
    nll = hazard - math.log(RATE) - log_ps
    censored = np.minimum(waits, C)
    crps = censored + (2 * np.exp(-RATE * censored) - 1.5 - math.exp(-2 * RATE * C) / 2) / RATE
    tabulated = hazard * (1 + 1e-6 * rng.random(len(waits)))
    return {
        "seq": index["seq"],
        "target": index["target"],
        "defined": every > 0,
        "sampled": every > 0,
        "nll_v1": nll,
        "nll_pkg": np.where(index["seq"] < 2, nll.astype(np.float32), np.nan).astype(float),
        "d_lambda": hazard,
        "log_lambda": math.log(RATE) + log_ps,
        "log_ps": log_ps,
        "crps_exact": crps,
        "surv_at_c": every * math.exp(-RATE * C),
        "surv_at_taumax": every * math.exp(-RATE * 4 * C),
        "lambda_grid_at_y": tabulated,
        "pit_grid": stats.expon.cdf(tabulated),
        "pit_exact": stats.expon.cdf(hazard),
        "smp_s_es_marg": rng.random(len(waits)),
        "smp_t_pit_rand": rng.random(len(waits)),
    }


def evaluation(folder, rows=None):
    rows = rows or poisson_rows()
    common, every, checked = rows["target"] >= 20, rows["defined"], rows["seq"] < 2
    nll, gaps = rows["nll_v1"], np.abs(rows["nll_pkg"] - rows["nll_v1"])[checked]
    off_grid = np.abs(rows["lambda_grid_at_y"] - rows["d_lambda"])
    starts = [
        {"seq": seq, "k0": 49, "frac_invalid": 0.25, "es_time_h1": 0.1 + seq} for seq in range(3)
    ]
    windows = [
        {
            "seq": seq,
            "slice_pearson_mean": 0.2 * (seq + 1),
            "log_rmse": rmse,
            "n_events_window": n - 1,
        }
        | {"mass_model": 30.0, "mass_true": 60.0}
        for seq, (n, rmse) in enumerate(zip(LENGTHS, (1.0, 1.0, 5.0), strict=True))
    ]

    def temporal(chosen):
        pit = rows["pit_exact"][chosen]
        means = {f"{name}_mean": rows[name][chosen].mean() for name in ("crps_exact", "surv_at_c")}
        return means | {"pit_ks": ks(pit), "pit_tails": tails(pit), "pit_hist": histogram(pit)}

    def samples(chosen):
        pit = rows["smp_t_pit_rand"][chosen]
        return {
            "s_es_marg_mean": np.nanmean(rows["smp_s_es_marg"][chosen]),
            "t_pit_rand_ks": ks(pit),
            "t_pit_rand_tails": tails(pit),
            "t_pit_rand_hist": histogram(pit),
            "crps_exact_mean_same_contexts": rows["crps_exact"][chosen].mean(),
            "pit_exact_ks_same_contexts": ks(rows["pit_exact"][chosen]),
        }

    summary = {
        "provenance": {"preset": "model", "seed": 0},
        "adapter": {"family": "factorized", "preset": "model", "nll_kind": "exact"}
        | {"min_history": 1, "has_intensity": True},
        "config": {"c": C, "tau_max": 4 * C, "tau_grid_n": 1024, "K": K, "ctx_stride": 1}
        | {"common_min_target": 20, "intensity": {"slices": 50, "grid": 32}}
        | {"rollout": {"stride": 40, "first": 50, "M": 4, "H": 4}},
        "timings_sec": dict.fromkeys(["nll", "temporal", "samples", "intensity", "rollout"], 1.0),
        "diagnostics": {},
        "nll": {
            "nll_kind_preset": "exact",
            "pkg_check_seqs": 2,
            "nll_defined_mean": nll.mean(),
            "nll_defined_n": len(nll),
            "nll_common_mean": nll[common].mean(),
            "nll_common_n": common.sum(),
            "n_undefined_targets": 0,
            "legacy_protocol_mean": np.nanmean(nll),
            "legacy_protocol_n": len(nll),
            "pkg_mean_on_checked": rows["nll_pkg"][checked].mean(),
            "v1_legacy_mean_on_checked": nll[checked].mean(),
            "max_abs_diff_pkg_vs_v1_defined": gaps.max(),
            "mean_abs_diff_pkg_vs_v1_defined": gaps.mean(),
        },
        "temporal": {
            "common": temporal(common),
            "defined": temporal(every),
            "check_grid_vs_nll_compensator": {
                "median_rel_err": np.median(off_grid / rows["d_lambda"]),
                "p99_rel_err": np.quantile(off_grid / rows["d_lambda"], 0.99),
                "max_abs_err": off_grid.max(),
            },
        },
        "samples": {"K": K, "ctx_stride": 1, "n_contexts_sampled": len(nll)}
        | {"common": samples(common), "all_sampled": samples(every)},
        "intensity": {"slice_pearson_mean": 0.4, "log_rmse": 3.0, "grid": 32, "slices": 50}
        | {"mass_ratio_model_over_true": 0.5, "mass_ratio_true_over_events": 180 / len(nll)}
        | {"per_sequence": windows},
        "rollout": {"H": 4, "M": 4, "n_starts": 3, "start_indices": [49]}
        | {"frac_invalid": 0.25, "es_time_h1": 1.1},
    }
    write(folder / "summary.json", summary)
    write(folder / "rollout_rows.json", starts)
    np.savez_compressed(folder / "per_context.npz", **rows)


def calibration(folder):
    every, index = poisson_rows(), targets()
    common = every["target"] >= 20
    rows = {name: values[common] for name, values in every.items()}
    waits, pit, crps = rows["d_lambda"] / RATE, rows["pit_exact"], rows["crps_exact"]
    n, nll = len(pit), rows["nll_v1"].mean()
    q10, q50, q90 = stats.expon.ppf([0.1, 0.5, 0.9], scale=1 / RATE)
    errors, off_grid = np.abs(waits - q50), np.abs(rows["lambda_grid_at_y"] - rows["d_lambda"])
    results = {
        "pit": {"ks": ks(pit) | {"ks_crit_95": 1.358 / math.sqrt(n)}, "hist20": histogram(pit)}
        | {"tails": tails(pit), "mean": pit.mean(), "n_finite": n, "n_nonfinite": 0},
        "crps": {
            "crps_c_mean_raw": crps.mean(),
            "crps_c_mean_hours": 24 * crps.mean(),
            "crps_c_median_hours": 24 * np.median(crps),
            "n": n,
            "surv_at_c_mean": math.exp(-RATE * C),
            "frac_y_above_c": np.mean(waits > C),
        },
        "point_forecast": {
            "median_abs_error_raw_mean": errors.mean(),
            "median_abs_error_hours_mean": 24 * errors.mean(),
            "median_abs_error_hours_median": 24 * np.median(errors),
            "observed_wait_hours_mean": 24 * waits.mean(),
            "observed_wait_hours_median": 24 * np.median(waits),
            "n": n,
            "frac_median_censored_beyond_grid": 0.0,
            "coverage_q10": np.mean(pit <= 0.1),
            "coverage_q90": np.mean(pit <= 0.9),
            "central80_coverage": np.mean(abs(pit - 0.5) <= 0.4),
        },
    }
    summary = results | {
        "calibration_version": "1.0.0",
        "preset": "model",
        "nll_path": "closed_form",
        "evaluation_binding": {"test_split_sha256": "0" * 64},
        "campaign_binding": {"test_split_sha256": "0" * 64},
        "hours_per_raw_unit": 24.0,
        **{"c_raw": C, "c_hours": 24 * C, "tau_max_raw": 4 * C, "tau_grid_n": 5, "tau_factor": 4.0},
        "crps_scope": {"n_crps_targets": n},
        "all_targets": results | {"n_selected": n},
        "campaign_raw_next_event_nll": nll,
        "campaign_nll_reproduction": {"n": n, "n_nonfinite_here": 0, "mean_abs_diff": 0.0}
        | {"mean_nll_here": nll, "mean_nll_stored": nll},
        "check_grid_vs_nll_compensator": {
            "n": n,
            "max_abs": off_grid.max(),
            "median_rel": np.median(off_grid / rows["d_lambda"]),
            "max_rel": np.max(off_grid / rows["d_lambda"]),
        },
        "checks_max": {"check_temporal_nll": 0.0},
        **{"n_targets_total": n, "n_targets_scored": n, "errors": []},
    }
    write(folder / "summary.json", summary)
    np.savez_compressed(
        folder / "per_target.npz",
        **{name: rows[name] for name in ("d_lambda", "lambda_grid_at_y", "surv_at_c")},
        **{f"q{p}_raw": np.full(n, q) for p, q in ((10, q10), (50, q50), (90, q90))},
        sequence_index=rows["seq"],
        target_event_index=(np.cumsum([0, *LENGTHS])[index["seq"]] + index["target"])[common],
        crps_subset_mask=rows["defined"],
        nll_campaign_path=rows["nll_v1"],
        y_raw=waits,
        pit=pit,
        crps_raw=crps,
        tau_grid_raw=4 * C * np.array([0, 1, 4, 9, 16]) / 16,
    )


def metrics(folder):
    index, rng = targets(), np.random.default_rng(3)
    n, waits = len(index["seq"]), index["time"] - index["start"]
    drawn, places = rng.exponential(1 / RATE, (n, K)), rng.normal(size=(n, K, 2))
    misses = np.linalg.norm(places - index["place"][:, None], axis=2)
    rows = {
        "nll": np.where(index["target"] < 20, np.nan, poisson_rows()["nll_v1"]),
        "temporal_crps": [
            abs(x - y).mean() - np.mean([abs(a - b) for a, b in product(x, x)]) / 2
            for x, y in zip(drawn, waits, strict=True)
        ],
        "temporal_pit": np.clip((drawn < waits[:, None]).mean(axis=1), 1e-6, 1 - 1e-6),
        "temporal_rmse": abs(drawn.mean(axis=1) - waits),
        "spatial_energy_score": 2 * misses.mean(axis=1)
        - np.linalg.norm(places[:, ::2] - places[:, 1::2], axis=2).mean(axis=1),
        "spatial_nll_sample_kde": [
            -math.log(max(stats.gaussian_kde(x.T)(y)[0], 1e-8))
            for x, y in zip(places, index["place"], strict=True)
        ],
    }
    values = {name: np.nanmean(each) for name, each in rows.items()}
    values["temporal_pit"] = ks(rows["temporal_pit"])["ks"]
    values["temporal_rmse"] = math.sqrt(np.mean(rows["temporal_rmse"] ** 2))
    report = {
        name: {"value": each, "method": "native", "available": True}
        for name, each in values.items()
    }
    report["mmd"] = {"value": None, "method": "exact", "available": False, "reason": "not planned"}
    write(folder / "metrics.json", report)
    for name, each in rows.items():
        np.save(folder / f"{name}_per_event.npy", each)

    task = {"n_sequences": 3, "n_contexts": n, "n_last_contexts": 3, "n_sampling_failures": 0}
    manifest = {
        "schema_version": 2,
        "source_run": {"preset": "model", "nll_kind": "exact", "nll_report_space": "raw"},
        "data": {"n_sequences": 3, "n_events": sum(LENGTHS)},
        "metrics": {
            "result_names": list(report),
            "value_array_files": [{"metric_name": name, "path": "/moved/away"} for name in rows],
        },
        "artifacts": {"artifact_resolution": {"predictive_samples": {"key": "0a"}}},
        "execution": {"k_pred": K},
        "evaluation_task": task,
        "predictive_benchmark_outputs": {"summary_json": "/moved/away"},
    }
    write(folder / "evaluation_manifest.json", manifest)
    contexts = {
        "sequence_index": index["seq"],
        "target_event_index": index["target"],
        "history_length": index["target"],
        "is_last_context": index["target"] == np.array(LENGTHS)[index["seq"]] - 1,
        "sampling_succeeded": np.ones(n, bool),
    }
    np.savez(folder / "next_event_context_index.npz", **contexts)
    (draws := folder / "artifacts/predictive_samples/0a").mkdir(parents=True)
    np.savez(
        draws / "predictive_samples.npz",
        **contexts,
        next_times=index["start"][:, None] + drawn,
        next_locs=places,
        true_next_times=index["time"],
        true_next_locs=index["place"],
        history_end_times=index["start"],
    )

    crps = np.array(rows["temporal_crps"])
    means = np.array([crps[index["seq"] == seq].mean() for seq in range(3)])
    last = crps[contexts["is_last_context"]]
    (folder / "scores").mkdir()
    kinds = {"per_context": crps, "per_sequence_mean": means, "last_context_per_sequence": last}
    for kind, each in kinds.items():
        np.save(folder / f"scores/temporal_crps_{kind}.npy", each)
    block = {"all_context_count": n, "all_context_missing_count": 0}
    block |= {"per_sequence_count": 3, "last_context_sequence_count": 3}
    for stem, each in {
        "all_context": crps,
        "per_sequence_mean": means,
        "last_context": last,
    }.items():
        block |= {f"{stem}_mean": each.mean(), f"{stem}_std": each.std()}
    summary = {"schema_version": 1, "evaluation_task": task, "metrics": {"temporal_crps": block}}
    write(folder / "next_event_benchmark_summary.json", summary)


def run_result(**changes):
    """Scales of e, e and e make the log Jacobian 3."""
    n = sum(LENGTHS) - len(LENGTHS)
    return {
        **{"preset": "model", "dataset_id": "data", "seed": 0, "test_nll": 4.51},
        **{"nll_kind": "exact", "nll_report_space": "raw", "test_nll_method": "exact_next_event"},
        **{"test_nll_contexts": n, "test_nll_scored_contexts": n, "test_nll_missing_contexts": 0},
        **{"native_test_nll": 1.5, "temporal_nll": 0.5, "spatial_nll": 1.0},
        "norm_stats": {"normalize": True, "coordinate_space": "zscore", "time_mean": 0.0}
        | {"time_std": math.e, "loc_mean": [0.0, 0.0], "loc_std": [math.e, math.e]},
        "extra_metrics": {"raw_space_nll": 4.5, "raw_reporting_correction": 3.0},
    } | changes


def bench(folder):
    sampler = {"preset": "sampler", "nll_kind": "approx", "test_nll": 6.0}
    runs = [run_result(test_nll=4.4), run_result(seed=1, test_nll=4.6)]
    runs += [run_result(**sampler), run_result(seed=1, **sampler)]
    write(folder / "results.json", runs)
    keys = ("preset", "dataset_id", "seed", "native_test_nll")
    write(folder / "cell_index.json", [{key: run[key] for key in keys} for run in runs])
    meta = {"presets": ["model", "sampler"], "datasets": ["data"], "seeds": [0, 1]}
    write(folder / "bench_meta.json", meta)
    exact = "preset,data\nmodel,4.5000 ± 0.1414\n"
    (folder / "table_test_nll_exact.csv").write_text(exact, encoding="utf-8")
    (folder / "table_test_nll_all.csv").write_text(exact + "sampler,6.0000‡\n", encoding="utf-8")
